#include "stand_in.h"

#include "check/knowledge.h"
#include "check/lifetime.h"
#include "pool.h"
#include "transfer.h"

#include <setjmp.h>

typedef struct registered {
    struct registered *next;
    cushim_mock_kernel kernel;
    char name[];
} registered;

static registered *stand_ins;

bool mock_stand_in_add(const cushim_mock_kernel *kernel) {
    size_t size = strlen(kernel->name) + 1;
    registered *added = malloc(sizeof *added + size);
    if (!added)
        return false;
    added->next = stand_ins;
    added->kernel = *kernel;
    added->kernel.name = memcpy(added->name, kernel->name, size);
    stand_ins = added;
    return true;
}

const cushim_mock_kernel *mock_stand_in_find(const char *name) {
    for (const registered *one = stand_ins; one; one = one->next)
        if (strcmp(one->name, name) == 0)
            return &one->kernel;
    for (const cushim_mock_kernel *kernel = mock.options.kernels; kernel && kernel->name; kernel++)
        if (strcmp(kernel->name, name) == 0)
            return kernel;
    return NULL;
}

void mock_stand_ins_clear(void) {
    while (stand_ins) {
        registered *first = stand_ins;
        stand_ins = first->next;
        free(first);
    }
}

typedef struct {
    mock_op op;
    cushim_mock_launch launch;
    void (*run)(const cushim_mock_launch *);
    mock_function *function;
    jmp_buf *escape;
    mock_region **opened; /* held while it runs */
    size_t opened_count;
    bool has_flag;            /* by which it may talk with the host */
    _Alignas(16) char data[]; /* the arguments, and then their addresses */
} kernel_op;

static kernel_op *op_of(const cushim_mock_launch *launch) {
    return (kernel_op *)((uintptr_t)launch - offsetof(kernel_op, launch));
}

/* Call under the lock. */
_Noreturn static void trap(kernel_op *kernel, CUresult fault) {
    mock_fault(kernel->op.stream->object.context, fault);
    pthread_mutex_unlock(&mock_lock);
    longjmp(*kernel->escape, 1);
}

static void raise_fault(const cushim_mock_launch *launch, cushim_status status) {
    pthread_mutex_lock(&mock_lock);
    trap(op_of(launch), cushim_result_is_sticky(status) ? (CUresult)status : CUDA_ERROR_LAUNCH_FAILED);
}

static const void *find_argument(const cushim_mock_launch *launch, size_t index, size_t bytes) {
    const mock_symbol *symbol = op_of(launch)->function->symbol;
    if (index < symbol->argument_count && symbol->arguments[index].size == bytes)
        return launch->arguments[index];
    mock_say("the stand-in for \"%s\" reads %zu bytes of argument %zu, but the kernel has %zu arguments, and "
             "that one %u bytes",
             launch->name, bytes, index, symbol->argument_count,
             index < symbol->argument_count ? symbol->arguments[index].size : 0);
    pthread_mutex_lock(&mock_lock);
    trap(op_of(launch), CUDA_ERROR_LAUNCH_FAILED);
}

static cushim_ptr find_global(const cushim_mock_launch *launch, const char *name) {
    pthread_mutex_lock(&mock_lock);
    const mock_symbol *symbol = mock_symbol_find(&op_of(launch)->function->module->image, name, strlen(name));
    if (!symbol || symbol->is_kernel) {
        mock_say("the kernel \"%s\" asked for the global \"%s\", which its module lacks", launch->name, name);
        trap(op_of(launch), CUDA_ERROR_ILLEGAL_ADDRESS);
    }
    pthread_mutex_unlock(&mock_lock);
    return symbol->made;
}

static bool is_in_reach(const mock_context *context, const mock_region *region) {
    if (region->kind == REGION_POOLED)
        return mock_pool_is_open_to(region->pool, context->device);
    bool needs_peer_access = region->kind == REGION_DEVICE || region->kind == REGION_GLOBAL;
    return !needs_peer_access || region->device == context->device || (context->peers >> region->device & 1);
}

static bool keep_open(kernel_op *kernel, mock_region *region) {
    for (size_t i = 0; i < kernel->opened_count; i++)
        if (kernel->opened[i] == region)
            return true;
    mock_region **opened = realloc(kernel->opened, (kernel->opened_count + 1) * sizeof(void *));
    if (!opened)
        return false;
    kernel->opened = opened;
    opened[kernel->opened_count++] = mock_hold(region);
    if (region->storage)
        region->storage->kernels++;
    return true;
}

static void note_access(kernel_op *kernel, const mock_range *range, cushim_mock_access access) {
    if (kernel->has_flag)
        mock_stream_follows_host(kernel->op.stream);
    mock_action action = access == CUSHIM_MOCK_ACCESS_READ     ? ACTION_READ
                         : access == CUSHIM_MOCK_ACCESS_ATOMIC ? ACTION_ATOMIC
                                                               : ACTION_WRITE;
    mock_note_access(&kernel->op, range, action);
    /* An array of counters in managed memory is hardly something that the host polls. */
    if (action == ACTION_ATOMIC && is_host_addressed(range->region) &&
        (range->region->kind != REGION_MANAGED || range_extent(range) <= sizeof(uint64_t))) {
        kernel->has_flag = true;
        mock_stamp stamp = mock_stream_stamp(kernel->op.stream);
        mock_host_learns(&stamp);
    }
}

static void *open_range(const cushim_mock_launch *launch, cushim_mock_access access, cushim_ptr start,
                        size_t width, size_t height, size_t pitch) {
    static max_align_t nothing;
    if (!width || !height)
        return &nothing;
    kernel_op *kernel = op_of(launch);
    pthread_mutex_lock(&mock_lock);
    const mock_context *context = kernel->op.stream->object.context;
    mock_range range = {mock_region_outer(start), start, width, height, height == 1 ? width : pitch};
    bool write = access != CUSHIM_MOCK_ACCESS_READ;
    void *view = NULL;
    if (range.region && range.pitch >= width && is_in_reach(context, range.region) &&
        mock_range_fits(&range, context->device, write) && keep_open(kernel, range.region))
        view = mock_range_open(&range, write ? USE_UPDATE : USE_READ);
    if (!view) {
        mock_say("the kernel \"%s\" faults: it cannot %s %zu bytes at 0x%llx", launch->name,
                 write ? "write" : "read", range_extent(&range), start);
        if (range.region)
            mock_say("that is byte %llu of an allocation of %zu, on device %d", start - range.region->start,
                     range.region->size, range.region->device);
        if (!range.region || !mock_region_at(start))
            mock_note_miss(start, &kernel->op.origin, kernel->op.stream->name);
        trap(kernel, CUDA_ERROR_ILLEGAL_ADDRESS);
    }
    note_access(kernel, &range, access);
    pthread_mutex_unlock(&mock_lock);
    return view;
}

static void call_stand_in(kernel_op *kernel) {
    jmp_buf escape;
    kernel->escape = &escape;
    if (setjmp(escape) == 0)
        kernel->run(&kernel->launch);
    kernel->escape = NULL;
}

static void run_kernel(mock_op *op) {
    kernel_op *kernel = (kernel_op *)op;
    pthread_mutex_unlock(&mock_lock);
    call_stand_in(kernel);
    pthread_mutex_lock(&mock_lock);
    if (kernel->has_flag)
        mock_stream_follows_host(op->stream);
}

static void release_kernel(mock_op *op) {
    kernel_op *kernel = (kernel_op *)op;
    for (size_t i = 0; i < kernel->opened_count; i++) {
        if (kernel->opened[i]->storage)
            kernel->opened[i]->storage->kernels--;
        mock_drop(kernel->opened[i]);
    }
    free(kernel->opened);
    mock_drop(kernel->function);
}

mock_op *mock_kernel_op_new(const mock_call *call, char **arguments, mock_function *function,
                            const cushim_mock_kernel *stand_in, const cushim_mock_launch *shape) {
    static const mock_op_type type = {.run = run_kernel, .release = release_kernel, .runner = RUNS_AS_KERNEL};
    const mock_symbol *symbol = function->symbol;
    size_t data_size = round_up(symbol->size, 16);
    kernel_op *kernel =
        mock_op_new(call, &type, sizeof *kernel + data_size + symbol->argument_count * sizeof(void *));
    if (!kernel)
        return NULL;
    void **addresses = (void **)(kernel->data + data_size);
    for (size_t i = 0; i < symbol->argument_count; i++)
        addresses[i] = kernel->data + symbol->arguments[i].offset;
    kernel->op.origin.kernel = stand_in->name;
    kernel->run = stand_in->run;
    kernel->function = mock_hold(function);
    kernel->launch = (cushim_mock_launch){.struct_size = sizeof kernel->launch,
                                          .name = symbol->name,
                                          .grid = shape->grid,
                                          .block = shape->block,
                                          .shared_bytes = shape->shared_bytes,
                                          .argument_count = symbol->argument_count,
                                          .arguments = addresses,
                                          .user = stand_in->user,
                                          .access_ = open_range,
                                          .global_ = find_global,
                                          .argument_ = find_argument,
                                          .fault_ = raise_fault};
    *arguments = kernel->data;
    return &kernel->op;
}
