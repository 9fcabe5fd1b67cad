#include "annotate.h"

#include "inject.h"
#include "mock/exec/stream.h"
#include "mock/memory/region.h"
#include "mock/report/stack.h"

#include <stdio.h>

/* The outermost annotated call that this thread is in. */
static _Thread_local struct {
    unsigned depth;
    uint64_t number;
    const char *name; /* null outside one */
    const void *return_address;
    bool is_counted;
} outer;

static cushim_status begin_outermost(const char *name, const void *released) {
    int number = mock_find_runtime_function(name);
    outer.is_counted = number >= 0;
    if (!outer.is_counted) {
        char copy[FUNCTION_NAME_SIZE];
        snprintf(copy, sizeof copy, "%s", name);
        outer.name = cushim_map_intern(&mock.annotated_names, copy);
        return CUSHIM_OK;
    }
    outer.name = mock_counted_name((unsigned)number);
    mock.calls[number]++;
    mock_call call = {.thread = mock_this_thread(), .released = (uintptr_t)released};
    return mock.failures.count ? (cushim_status)mock_inject(&call, (unsigned)number) : CUSHIM_OK;
}

static cushim_status begin_call(const char *name, const void *return_address, const void *released) {
    if (outer.depth++ > 0 || !name)
        return CUSHIM_OK;
    outer.return_address = return_address;
    outer.number++;
    mock_lock();
    cushim_status status = mock.serial && !mock.refusal ? begin_outermost(name, released) : CUSHIM_OK;
    mock_unlock();
    return status;
}

static void end_call(void) {
    if (outer.depth > 0 && --outer.depth == 0)
        outer.name = NULL;
}

static void ignore_leak(const void *handle_or_address) {
    mock_lock();
    if (mock.serial && !mock.refusal)
        MOCK_NOTIFY(left_unreleased, (uintptr_t)handle_or_address);
    mock_unlock();
}

static void not_modelled(const char *what) {
    mock_call call = {.frame = __builtin_frame_address(0), .caller = __builtin_return_address(0)};
    mock_apply_annotation(&call);
    mock_lock();
    if (mock.serial && !mock.refusal && outer.name && what)
        MOCK_NOTIFY(call_refused, &call, what);
    mock_unlock();
}

static void ignore_hangs(void) {
    mock_lock();
    mock_this_thread()->ignores_hangs = true;
    mock_unlock();
}

/* Allocators */

/* Takes the lock, and says whether an annotation can be heeded now. */
static bool lock_for_annotation(void) {
    bool is_interrupted = mock_is_interrupted();
    mock_lock();
    return mock.serial && !mock.refusal && !is_interrupted;
}

static void add_arena(cushim_ptr start, size_t bytes) {
    if (lock_for_annotation())
        MOCK_NOTIFY(arena_added, start, bytes);
    mock_unlock();
}

static void remove_arena(cushim_ptr start) {
    if (lock_for_annotation() && mock_region_outer(start))
        MOCK_NOTIFY(arena_removed, start);
    mock_unlock();
}

/* The null stream is that of the block's context, whichever is current. */
static void find_stream(mock_call *call, const mock_context *context, CUstream handle) {
    if (context && (!handle || handle == CU_STREAM_LEGACY))
        call->stream = mock_hold(context->legacy);
    else if (mock_use_stream(call, handle) == CUDA_SUCCESS && handle == CU_STREAM_PER_THREAD && context &&
             call->stream->object.context != context) {
        mock_drop(call->stream);
        call->stream = NULL;
    }
}

typedef enum { BLOCK_ALLOCATED, BLOCK_SHARED, BLOCK_FREED, BLOCK_READ, BLOCK_WRITTEN } block_event;

static void announce_block(mock_call *call, block_event event, cushim_ptr start, size_t bytes,
                           cushim_stream stream) {
    const mock_region *region = lock_for_annotation() ? mock_region_outer(start) : NULL;
    if (region && mock.block_check) {
        call->thread = mock_this_thread();
        call->origin.on_behalf_of = "an allocator";
        mock_apply_annotation(call);
        call->origin.stack = mock_stack_capture(call->caller, call->frame);
        find_stream(call, region->object.context, stream);
        if (event == BLOCK_ALLOCATED)
            MOCK_NOTIFY(block_allocated, call, start, bytes);
        else if (event == BLOCK_SHARED)
            MOCK_NOTIFY(block_shared, call, start);
        else if (event == BLOCK_FREED)
            MOCK_NOTIFY(block_freed, call, start);
        else
            MOCK_NOTIFY(access_declared, call, start, bytes,
                        event == BLOCK_READ ? ACTION_READ : ACTION_WRITE);
        mock_drop(call->stream);
    }
    mock_unlock();
}

#define THIS_CALL (&(mock_call){.caller = __builtin_return_address(0), .frame = __builtin_frame_address(0)})

static void alloc_block(cushim_ptr start, size_t bytes, cushim_stream stream) {
    announce_block(THIS_CALL, BLOCK_ALLOCATED, start, bytes, stream);
}

static void share_block(cushim_ptr start, cushim_stream stream) {
    announce_block(THIS_CALL, BLOCK_SHARED, start, 0, stream);
}

static void free_block(cushim_ptr start, cushim_stream stream) {
    announce_block(THIS_CALL, BLOCK_FREED, start, 0, stream);
}

static void check_bounds(cushim_ptr start, size_t bytes, bool write, cushim_stream stream) {
    announce_block(THIS_CALL, write ? BLOCK_WRITTEN : BLOCK_READ, start, bytes, stream);
}

const cushim_annotations mock_annotations = {.struct_size = sizeof mock_annotations,
                                             .begin_call = begin_call,
                                             .end_call = end_call,
                                             .ignore_leak = ignore_leak,
                                             .not_modelled = not_modelled,
                                             .add_arena = add_arena,
                                             .remove_arena = remove_arena,
                                             .alloc_block = alloc_block,
                                             .share_block = share_block,
                                             .free_block = free_block,
                                             .check_bounds = check_bounds,
                                             .ignore_hangs = ignore_hangs};

void mock_apply_annotation(mock_call *call) {
    if (!outer.name)
        return;
    call->origin.on_behalf_of = outer.name;
    call->annotated_call = outer.number;
    call->is_part_of_counted_call = outer.is_counted;
    if (outer.return_address)
        call->caller = outer.return_address;
}
