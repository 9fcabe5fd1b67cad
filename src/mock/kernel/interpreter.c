#include "interpreter.h"

#include "cluster.h"
#include "heap.h"
#include "mock/exec/output.h"
#include "mock/instance/host.h"
#include "os/processors.h"
#include "texture.h"
#include "util/hash.h"
#include "util/list.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    STACK_LIMIT = 512 * 1024, /* of a thread, as on a GPU */
    /* Waking a worker takes longer than a tiny kernel does, so a grid of few warps starts on the thread that
     * submits it, for up to this many warp instructions. */
    FEW_WARPS = 64,
    BUDGET = 20000,
    /* With one thread every grid runs that way, to keep the order of all work the same from run to run. It
     * moves to a worker only if it waits for other work, or after this many. */
    REPEATABLE_BUDGET = 200 * 1000 * 1000
};

typedef struct mock_interpreter {
    simt_engine *engine; /* null until the first launch */
    list_link runs;
    uint64_t launches;
    bool stopping;
} mock_interpreter;

/* One grid in progress. */
typedef struct {
    list_link link;
    mock_grid *grid;
    mock_context *context;
    simt_grid *running;
} run;

/* What the interpreter asks of its host. These are called without the lock. */

static bool find_span(void *user, simt_span *out, uint64_t address) {
    const run *asking = user;
    const mock_function *function = asking->grid->launch->function;
    mock_lock();
    const mock_heap *heap = asking->context->heap;
    mock_window window = {0};
    if (mock_heap_holds(heap, address)) {
        /* To give each block by itself is slower, so it is done only for the check. */
        bool is_exact = !(mock.options.skip_checks & CUSHIM_MOCK_CHECK_FAULTS);
        mock_grid_check_host(asking->grid, mock_heap_open(&window, heap, address, is_exact));
        *out = (simt_span){heap->start + window.offset, window.size, window.bytes, true};
    } else {
        mock_region *region = mock_grid_open_window(asking->grid, &window, &out->is_writable, address);
        if (region) {
            bool is_writable = out->is_writable && region->start != function->module->constant_bank;
            *out = (simt_span){region->start + window.offset, window.size, window.bytes, is_writable};
            MOCK_NOTIFY(memory_opened, asking->grid->submission, mock_region_outer(address));
        }
    }
    mock_unlock();
    return window.bytes;
}

static const simt_texture *find_texture(void *user, uint64_t handle) {
    mock_lock();
    const simt_texture *found = mock_texture_find(((const run *)user)->grid->submission, handle);
    mock_unlock();
    return found;
}

static uint64_t allocate(void *user, uint64_t size) {
    mock_lock();
    CUdeviceptr address = mock_heap_allocate(((const run *)user)->context, size);
    mock_unlock();
    return address;
}

static bool release(void *user, uint64_t address) {
    mock_lock();
    bool was_live = mock_heap_free(((const run *)user)->context, address);
    mock_unlock();
    return was_live;
}

static void print(void *user, const char *text, size_t length, bool is_assertion) {
    (void)user;
    if (is_assertion) {
        fwrite(text, 1, length, stderr);
        return;
    }
    mock_lock();
    mock_output_add(text, length);
    mock_unlock();
}

/* Faults */

/* Says where an address lies, or which allocation it has just missed. */
static void explain_address(const run *faulted, CUdeviceptr address) {
    const mock_submission *submission = faulted->grid->submission;
    const mock_region *region = mock_region_nearest(address);
    if (region && region->kind == REGION_RESERVED && mock_region_at(address))
        region = mock_region_at(address);
    if (region)
        mock_print("that is byte %llu of an allocation of %zu, on device %d", address - region->start,
                   region->size, region->device);
    if (!mock_region_at(address))
        MOCK_NOTIFY(lookup_failed, address, &submission->origin, submission->stream);
}

static void report_fault(const run *faulted, simt_status status) {
    static const CUresult errors[] = {[SIMT_ILLEGAL_ADDRESS] = CUDA_ERROR_ILLEGAL_ADDRESS,
                                      [SIMT_MISALIGNED_ADDRESS] = CUDA_ERROR_MISALIGNED_ADDRESS,
                                      [SIMT_INVALID_ADDRESS_SPACE] = CUDA_ERROR_INVALID_ADDRESS_SPACE,
                                      [SIMT_ILLEGAL_INSTRUCTION] = CUDA_ERROR_ILLEGAL_INSTRUCTION,
                                      [SIMT_INVALID_PC] = CUDA_ERROR_ILLEGAL_INSTRUCTION,
                                      [SIMT_STACK_OVERFLOW] = CUDA_ERROR_ILLEGAL_ADDRESS,
                                      [SIMT_TRAP] = CUDA_ERROR_LAUNCH_FAILED,
                                      [SIMT_ASSERTION] = CUDA_ERROR_ASSERT,
                                      [SIMT_INVALID_HANDLE] = CUDA_ERROR_ILLEGAL_ADDRESS,
                                      [SIMT_OUTSIDE_SURFACE] = CUDA_ERROR_ILLEGAL_ADDRESS,
                                      [SIMT_DEADLOCK] = CUDA_ERROR_LAUNCH_TIMEOUT,
                                      [SIMT_ENDLESS_SPIN] = CUDA_ERROR_LAUNCH_TIMEOUT};
    const char *name = faulted->grid->launch->code.name;
    if (status == SIMT_NO_HOST_MEMORY) {
        mock_grid_check_host(faulted->grid, mock_host_limit(ENOMEM));
        mock_print("the kernel \"%.400s\" needs more memory than the host gives", name);
        return;
    }
    const simt_fault *fault = simt_grid_fault(faulted->running);
    if (mock_grid_announce_fault(faulted->grid, fault)) {
        mock_grid_fault(faulted->grid, errors[status]);
        return;
    }
    const ptx_instruction *at = fault->instruction;
    char place[512] = "";
    if (at && at->source.file && at->source.line)
        snprintf(place, sizeof place, ", at %s:%" PRIu32, at->source.file, at->source.line);
    else if (at)
        snprintf(place, sizeof place, ", at line %" PRIu32 " of its PTX", at->line);
    if (status != SIMT_ASSERTION) /* which has printed its own message */
        mock_print("the kernel \"%.400s\" faults in block (%u, %u, %u), thread (%u, %u, %u)%s: %s", name,
                   fault->block[0], fault->block[1], fault->block[2], fault->thread[0], fault->thread[1],
                   fault->thread[2], place, fault->cause);
    if (status == SIMT_ILLEGAL_ADDRESS && fault->space <= PTX_SPACE_GLOBAL)
        explain_address(faulted, fault->address);
    mock_grid_fault(faulted->grid, errors[status]);
}

/* A fault stops all kernels of its context. A null context stands for all. */
static void interrupt_runs(const mock_context *context) {
    const list_link *runs = &mock.interpreter->runs;
    for (run *one = list_first(runs); one; one = list_after(runs, &one->link))
        if (!context || one->context == context)
            simt_grid_interrupt(one->running);
}

/* Running */

static simt_grid *new_simt_grid(run *started) {
    mock_interpreter *interpreter = mock.interpreter;
    const mock_launch *launch = started->grid->launch;
    const mock_launch_shape *shape = &launch->shape;
    if (!interpreter->engine)
        interpreter->engine =
            simt_engine_new(mock.options.threads ? mock.options.threads : (unsigned)cushim_os_processors());
    interpreter->launches++;
    simt_launch description = {
        .kernel = launch->function->symbol->in_program,
        .grid = {shape->grid.x, shape->grid.y, shape->grid.z},
        .block = {shape->block.x, shape->block.y, shape->block.z},
        .dynamic_shared_size = (uint32_t)shape->shared_bytes,
        .stack_limit = (uint32_t)MIN(started->context->limits[CU_LIMIT_STACK_SIZE], (size_t)STACK_LIMIT),
        .multiprocessors = (uint32_t)ATTRIBUTE(MULTIPROCESSOR_COUNT),
        .capability = mock.options.capability,
        .is_cooperative = shape->cooperative,
        .arguments = launch->arguments,
        .id = interpreter->launches,
        .seed = mock.options.seed ? hash_number(mock.options.seed + interpreter->launches) : 0};
    MOCK_NOTIFY(grid_starting, started->grid, &description.observers);
    simt_host host = {find_span, allocate, release, print, started, find_texture};
    simt_engine *engine = interpreter->engine;
    /* The first launch of a kernel decodes it. */
    mock_unlock();
    simt_grid *made = simt_grid_new(engine, launch->function->module->code, &description, &host);
    mock_lock();
    return made;
}

/* Returns null, and has killed the context, if there is no memory. */
static run *start(mock_grid *grid) {
    run *started = malloc(sizeof *started);
    run failed = {.grid = grid};
    mock_lock();
    if (started) {
        *started = (run){.grid = grid, .context = grid->submission->stream->object.context};
        started->running = new_simt_grid(started);
    }
    if (started && started->running) {
        list_append(&mock.interpreter->runs, &started->link);
        if (mock.interpreter->stopping || started->context->fault)
            simt_grid_interrupt(started->running);
    } else {
        report_fault(&failed, SIMT_NO_HOST_MEMORY);
        free(started);
        started = NULL;
    }
    mock_unlock();
    return started;
}

static void finish(run *ended, simt_status status) {
    mock_lock();
    list_remove(&ended->link);
    if (status > SIMT_FINISHED && !ended->context->fault)
        report_fault(ended, status);
    mock_unlock();
    simt_grid_free(ended->running);
    free(ended);
}

static bool run_briefly(mock_grid *grid) {
    run *started = grid->state = start(grid);
    if (!started)
        return true;
    simt_status status =
        simt_grid_run(started->running, mock.options.threads == 1 ? REPEATABLE_BUDGET : BUDGET);
    if (status != SIMT_PAUSED)
        finish(started, status);
    return status != SIMT_PAUSED;
}

static void run_to_end(mock_grid *grid) {
    run *started = grid->state ? grid->state : start(grid);
    if (started)
        finish(started, simt_grid_run(started->running, 0));
}

static bool may_be_brief(const mock_launch_shape *shape) {
    double blocks = (double)shape->grid.x * shape->grid.y * shape->grid.z;
    size_t warps = divide_up(shape->block.x * shape->block.y * shape->block.z, (size_t)ATTRIBUTE(WARP_SIZE));
    return mock.options.threads == 1 || blocks * (double)warps <= FEW_WARPS;
}

/* Choosing this back end */

/* Whether it has an instruction by which a kernel may set, or wait for, a flag that the host shares. */
static bool may_signal(const ptx_program *program, const ptx_kernel *kernel) {
    static const char *const signs[] = {"atom.", "red.", "membar", "fence", ".volatile", ".sys"};
    for (uint32_t i = 0; i < kernel->function_count; i++) {
        const ptx_function *function = &program->functions[kernel->functions[i]];
        for (uint32_t at = 0; at < function->instruction_count; at++)
            for (size_t sign = 0; sign < COUNT_OF(signs); sign++) {
                const char *text = function->instructions[at].opcode->text;
                const char *found = strstr(text, signs[sign]);
                if (found && (found == text || *found == '.'))
                    return true;
            }
    }
    return false;
}

static CUresult refuse(const mock_call *call, mock_function *function, const char *why) {
    mock_origin origin = call->origin;
    origin.kernel = mock_function_name(function);
    bool is_told = false;
    FOR_EACH_OBSERVER(launch_refused) {
        is_told |= (*observer)->launch_refused(&origin, call->stream, why);
    }
    if (!is_told)
        mock_print("the kernel \"%.400s\" cannot run: %s; give it a stand-in, or pass --skip-kernels",
                   origin.kernel, why);
    return CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult check_runnable(const mock_call *call, mock_function *function, const ptx_kernel *kernel) {
    if (kernel->unsupported) {
        char why[200];
        snprintf(why, sizeof why, "`%s`, at line %" PRIu32 " of its PTX, is not modelled",
                 kernel->unsupported->opcode->text, kernel->unsupported->line);
        return refuse(call, function, why);
    }
    VALID(kernel->stack_size <= STACK_LIMIT);
    return CUDA_SUCCESS;
}

CUresult mock_interpreter_code(const mock_call *call, mock_kernel_code *out, mock_function *function,
                               const mock_launch_shape *shape) {
    const mock_image *image = function->module->image;
    if (!image->is_runnable || function->symbol->in_program == PTX_NO_INDEX)
        return refuse(call, function, image->problem.text);
    const ptx_kernel *kernel = mock_image_kernel(image, function->symbol);
    FAIL_IF(!kernel, OUT_OF_MEMORY);
    PASS_ON(check_runnable(call, function, kernel));
    if (mock_cluster_blocks(shape->cluster) > 1 && mock_uses_clusters(image->program, kernel))
        return refuse(call, function,
                      "it asks about its cluster, and clusters of several blocks are not modelled");
    if (!function->has_run) {
        function->may_signal = may_signal(image->program, kernel);
        for (uint32_t i = 0; i < kernel->function_count; i++)
            if (image->program->functions[kernel->functions[i]].builtin == PTX_BUILTIN_VPRINTF)
                function->object.context->has_launched_printf = true;
    }
    function->has_run = true;
    /* The driver raises the limit to what a kernel is known to need, and leaves it there. */
    size_t *stack_limit = &function->object.context->limits[CU_LIMIT_STACK_SIZE];
    *stack_limit = MAX(*stack_limit, (size_t)kernel->stack_size);
    *out = (mock_kernel_code){.run = run_to_end,
                              .run_briefly = may_be_brief(shape) ? run_briefly : NULL,
                              .name = mock_function_name(function)};
    return CUDA_SUCCESS;
}

/* Starting and stopping */

bool mock_interpreter_start(void) {
    static const mock_observer observer = {.context_faulted = interrupt_runs};
    mock.interpreter = calloc(1, sizeof *mock.interpreter);
    if (!mock.interpreter)
        return false;
    list_init(&mock.interpreter->runs);
    mock_observer_add(&observer);
    return true;
}

void mock_interpreter_interrupt(void) {
    if (!mock.interpreter)
        return;
    mock.interpreter->stopping = true;
    interrupt_runs(NULL);
}

void mock_interpreter_stop(void) {
    mock_interpreter *interpreter = mock.interpreter;
    if (!interpreter)
        return;
    /* A forked child has none of the engine's threads to join. */
    if (!mock.forked)
        simt_engine_free(interpreter->engine);
    free(interpreter);
    mock.interpreter = NULL;
}
