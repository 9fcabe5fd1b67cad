#include "check/knowledge.h"
#include "engine.h"
#include "entry.h"
#include "pool.h"

enum { LEAST_PRIORITY = 0, GREATEST_PRIORITY = -5 };

ENTRY(cuCtxGetStreamPriorityRange, CONTEXT, int *least, int *greatest) {
    GIVE_OPTIONAL(least, LEAST_PRIORITY);
    GIVE_OPTIONAL(greatest, GREATEST_PRIORITY);
    return CUDA_SUCCESS;
}

ENTRY(cuStreamCreateWithPriority, CONTEXT, CUstream *out, unsigned flags, int priority) {
    VALID(out && flags <= CU_STREAM_NON_BLOCKING);
    priority = priority > LEAST_PRIORITY      ? LEAST_PRIORITY
               : priority < GREATEST_PRIORITY ? GREATEST_PRIORITY
                                              : priority;
    mock_stream *stream = mock_stream_new(call, call->context, flags, priority);
    FAIL_IF(!stream, OUT_OF_MEMORY);
    return GIVE(out, HANDLE(stream));
}

ENTRY(cuStreamCreate, CONTEXT, CUstream *out, unsigned flags) {
    return mock_cuStreamCreateWithPriority(call, out, flags, 0);
}

ENTRY(cuStreamDestroy_v2, DRIVER, CUstream handle) {
    mock_stream *stream = mock_object_find(handle, KIND_STREAM);
    FAIL_IF(!stream, INVALID_HANDLE);
    PASS_ON(stream->object.context->fault);
    mock_object_retire(stream);
    return CUDA_SUCCESS;
}
ALIAS(cuStreamDestroy, cuStreamDestroy_v2)

ENTRY(cuStreamQuery, INIT, CUstream handle) {
    PASS_ON(mock_use_stream(call, handle));
    return mock_stream_reach(call, call->stream, false);
}

ENTRY(cuStreamSynchronize, DRIVER, CUstream handle) {
    PASS_ON(mock_use_stream(call, handle));
    return mock_synchronized(mock_stream_reach(call, call->stream, true));
}

ENTRY(cuStreamGetFlags, DRIVER, CUstream handle, unsigned *out) {
    PASS_ON(mock_use_stream(call, handle));
    return GIVE(out, call->stream->flags);
}

ENTRY(cuStreamGetPriority, DRIVER, CUstream handle, int *out) {
    PASS_ON(mock_use_stream(call, handle));
    return GIVE(out, call->stream->priority);
}

ENTRY(cuStreamGetId, DRIVER, CUstream handle, unsigned long long *out) {
    PASS_ON(mock_use_stream(call, handle));
    return GIVE(out, call->stream->object.handle);
}

ENTRY(cuStreamGetDevice, DRIVER, CUstream handle, CUdevice *out) {
    PASS_ON(mock_use_stream(call, handle));
    return GIVE(out, call->stream->object.context->device);
}

ENTRY(cuStreamGetCtx, DRIVER, CUstream handle, CUcontext *out) {
    PASS_ON(mock_use_stream(call, handle));
    return GIVE(out, HANDLE(call->stream->object.context));
}

ENTRY(cuStreamGetCtx_v2, DRIVER, CUstream handle, CUcontext *out, CUgreenCtx *green) {
    GIVE_OPTIONAL(green, NULL);
    return mock_cuStreamGetCtx(call, handle, out ? out : &(CUcontext){0});
}

/* A capture cannot begin on the mock, so "none" is the truth. */
ENTRY(cuStreamIsCapturing, DRIVER, CUstream handle, CUstreamCaptureStatus *out) {
    PASS_ON(mock_use_stream(call, handle));
    return GIVE(out, CU_STREAM_CAPTURE_STATUS_NONE);
}

ENTRY(cuThreadExchangeStreamCaptureMode, DRIVER, CUstreamCaptureMode *mode) {
    VALID(mode && (unsigned)*mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    CUstreamCaptureMode previous = call->thread->capture_mode;
    call->thread->capture_mode = *mode;
    return GIVE(mode, previous);
}

typedef struct {
    mock_op op;
    CUstreamCallback with_status;
    CUhostFn plain;
    CUstream handle;
    void *user;
} callback_op;

/* Programs pass callbacks whose status is an int, which is the same to the machine. */
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
static void
run_callback(mock_op *op) {
    const callback_op *callback = (callback_op *)op;
    CUresult status = op->stream->object.context->fault;
    mock_stamp stamp = mock_stream_stamp(op->stream);
    mock_host_learns(&stamp);
    pthread_mutex_unlock(&mock_lock);
    if (callback->with_status)
        callback->with_status(callback->handle, status, callback->user);
    else
        callback->plain(callback->user);
    pthread_mutex_lock(&mock_lock);
    mock_stream_follows_host(op->stream);
}

static CUresult queue_callback(mock_call *call, callback_op given) {
    static const mock_op_type types[] = {
        {.run = run_callback, .runner = RUNS_AS_CALLBACK},
        {.run = run_callback, .runner = RUNS_AS_CALLBACK, .runs_after_fault = true}};
    PASS_ON(mock_use_stream(call, given.handle));
    VALID(given.with_status || given.plain);
    callback_op *callback = mock_op_new(call, &types[given.with_status != NULL], sizeof *callback);
    FAIL_IF(!callback, OUT_OF_MEMORY);
    given.op = callback->op;
    *callback = given;
    return mock_submit(call, callback);
}

ENTRY(cuStreamAddCallback, DRIVER, CUstream handle, CUstreamCallback function, void *user, unsigned flags) {
    VALID(flags == 0);
    return queue_callback(call, (callback_op){.with_status = function, .handle = handle, .user = user});
}

ENTRY(cuLaunchHostFunc, DRIVER, CUstream handle, CUhostFn function, void *user) {
    return queue_callback(call, (callback_op){.plain = function, .handle = handle, .user = user});
}

/* The mode only says whether the driver's thread spins or sleeps. */
ENTRY(cuLaunchHostFunc_v2, DRIVER, CUstream handle, CUhostFn function, void *user, unsigned mode) {
    VALID(mode <= 1);
    return mock_cuLaunchHostFunc(call, handle, function, user);
}
