#include "stream.h"

#include "capture.h"
#include "os/thread.h"

static void retire_stream(mock_call *call, mock_object *object) {
    (void)call;
    mock_stream *stream = (mock_stream *)object;
    if (stream->capture && stream->capture->origin == stream)
        mock_capture_end(stream->capture);
}

static void destroy_stream(mock_object *object) {
    free(((mock_stream *)object)->branches);
}

static const mock_class stream_class = {KIND_STREAM, retire_stream, destroy_stream};

/* Reusing a stream orders the new work after the old, which would hide races between the two. So a stream
 * that the program has not synchronised with is reused only if too many would pile up. */
static mock_stream *find_reusable(const mock_context *context) {
    enum { UNSYNCHRONISED_LIMIT = 256 };
    mock_stream *oldest = NULL;
    size_t count = 0;
    for (mock_stream *stream = context->streams; stream; stream = stream->next_in_context) {
        if (stream->object.references > 1 || stream->head)
            continue;
        if (mock_stream_is_settled(stream))
            return stream;
        oldest = stream;
        count++;
    }
    return count >= UNSYNCHRONISED_LIMIT ? oldest : NULL;
}

mock_stream *mock_stream_new(mock_call *call, mock_context *context, unsigned flags, int priority) {
    mock_stream *stream = find_reusable(context);
    if (stream && !mock_object_revive(call, &stream->object))
        return NULL;
    if (!stream) {
        size_t size = sizeof *stream + mock.attached_bytes[ATTACH_TO_STREAM];
        stream = mock_hold(mock_object_new(call, &stream_class, size, context));
        if (!stream)
            return NULL;
        stream->next_in_context = context->streams;
        context->streams = stream;
        MOCK_NOTIFY(stream_created, stream);
    }
    stream->name = stream->object.handle;
    stream->flags = flags;
    stream->attributes = (mock_launch_attributes){.priority = priority};
    stream->green = 0;
    stream->legacy_work_awaited = stream->gate_work_awaited = 0;
    return stream;
}

void mock_streams_close(mock_call *call, mock_context *context) {
    while (context->streams) {
        mock_stream *stream = context->streams;
        context->streams = stream->next_in_context;
        stream->closed = true;
        MOCK_NOTIFY(stream_closed, stream);
        mock_submission_drop(stream->last_fence);
        stream->last_fence = NULL;
        mock_object_retire(call, stream);
        mock_drop(stream);
    }
    context->legacy = context->gate = NULL;
}

void mock_streams_stop(void) {
    if (mock.has_thread_exit)
        cushim_os_exit_hook_destroy(mock.thread_exit);
    mock.has_thread_exit = false;
    mock_object *object;
    for (size_t at = 0; (object = mock_object_next(&at));)
        if (object->class->kind == KIND_CONTEXT)
            mock_streams_close(NULL, (mock_context *)object);
}

/* A thread's default streams end when the thread does. */
static void retire_streams_of(void *thread) {
    if (mock_is_interrupted())
        return;
    mock_lock();
    mock_object *object;
    for (size_t at = 0; (object = mock_object_next(&at));)
        if (object->class == &stream_class &&
            ((mock_stream *)object)->thread == ((mock_thread *)thread)->number) {
            ((mock_stream *)object)->thread = 0;
            mock_object_retire(NULL, object);
        }
    mock_unlock();
}

static mock_stream *per_thread_stream(mock_call *call, mock_context *context) {
    for (mock_stream *stream = context->streams; stream; stream = stream->next_in_context)
        if (stream->thread == call->thread->number)
            return stream;
    mock_stream *stream = mock_stream_new(call, context, 0, 0);
    if (!stream)
        return NULL;
    stream->thread = call->thread->number;
    stream->name = mock_per_thread_stream_name(stream->thread);
    stream->object.leak_exempt = true;
    if (!mock.has_thread_exit)
        mock.has_thread_exit = cushim_os_exit_hook_create(&mock.thread_exit, retire_streams_of);
    if (mock.has_thread_exit)
        cushim_os_exit_hook_set(mock.thread_exit, call->thread);
    return stream;
}

static mock_stream *green_null_stream(mock_call *call, mock_context *primary, mock_green_context *green) {
    mock_stream *stream = mock_object_find(green->null_stream, KIND_STREAM);
    if (stream || !(stream = mock_stream_new(call, primary, CU_STREAM_NON_BLOCKING, 0)))
        return stream;
    stream->green = green->object.handle;
    stream->object.leak_exempt = true;
    green->null_stream = HANDLE(stream);
    return stream;
}

CUresult mock_use_stream(mock_call *call, CUstream handle) {
    if (!handle)
        handle = call->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    mock_stream *stream;
    if (handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD) {
        mock_context *context;
        PASS_ON(mock_current_context(call, &context));
        mock_green_context *green = mock_current_green(call);
        FAIL_IF(green && handle == CU_STREAM_PER_THREAD, INVALID_HANDLE);
        stream = green                        ? green_null_stream(call, context, green)
                 : handle == CU_STREAM_LEGACY ? context->legacy
                                              : per_thread_stream(call, context);
        FAIL_IF(!stream, OUT_OF_MEMORY);
    } else {
        stream = mock_lookup(call, handle, KIND_STREAM);
        FAIL_IF(!stream, INVALID_HANDLE);
        FAIL_IF(stream->green && !mock_object_find((void *)stream->green, KIND_GREEN_CONTEXT),
                CONTEXT_IS_DESTROYED);
    }
    mock_drop(call->stream);
    call->stream = mock_hold(stream);
    PASS_ON(stream->object.context->fault);
    return mock.captures ? mock_capture_check_stream(call) : CUDA_SUCCESS;
}
