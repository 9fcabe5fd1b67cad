/* The rules that order streams among each other and with the host. */
#include "check/knowledge.h"
#include "engine.h"
#include "entry.h"

static const mock_class stream_class = {.kind = KIND_STREAM};

static bool is_blocking(const mock_stream *stream) {
    return !(stream->flags & CU_STREAM_NON_BLOCKING);
}

/* The work of a new stream must not seem to follow an old one's, unless too many would pile up. */
static mock_stream *find_reusable(const mock_context *context) {
    enum { UNSYNCHRONISED_LIMIT = 256 };
    mock_stream *oldest = NULL;
    size_t count = 0;
    for (mock_stream *stream = context->streams; stream; stream = stream->next_in_context) {
        if (stream->object.references > 1 || stream->head)
            continue;
        if (mock_stream_is_known_finished(stream))
            return stream;
        oldest = stream;
        count++;
    }
    return count >= UNSYNCHRONISED_LIMIT ? oldest : NULL;
}

mock_stream *mock_stream_new(const mock_call *call, mock_context *context, unsigned flags, int priority) {
    mock_stream *stream = find_reusable(context);
    if (stream && !mock_object_revive(call, &stream->object))
        return NULL;
    if (!stream) {
        stream = mock_hold(mock_object_new(call, &stream_class, sizeof *stream, context));
        if (!stream)
            return NULL;
        stream->next_in_context = context->streams;
        context->streams = stream;
        mock_timeline_open(stream);
        stream->wanted = stream->queued;
    }
    stream->name = stream->object.handle;
    stream->flags = flags;
    stream->priority = priority;
    stream->legacy_work_followed = 0;
    return stream;
}

void mock_streams_free(mock_context *context) {
    while (context->streams) {
        mock_stream *stream = context->streams;
        context->streams = stream->next_in_context;
        stream->closed = true;
        mock_timeline_close(stream);
        mock_op_drop(stream->last_mark);
        stream->last_mark = NULL;
        mock_object_retire(stream);
        mock_drop(stream);
    }
    context->legacy = NULL;
}

static pthread_key_t thread_end;
static bool has_thread_end;

static void end_thread(void *thread) {
    pthread_mutex_lock(&mock_lock);
    mock_object *object;
    for (size_t at = 0; (object = mock_object_next(&at));)
        if (object->class == &stream_class &&
            ((mock_stream *)object)->thread == ((mock_thread *)thread)->number) {
            ((mock_stream *)object)->thread = 0;
            mock_object_retire(object);
        }
    pthread_mutex_unlock(&mock_lock);
}

void mock_threads_forget(void) {
    if (has_thread_end)
        pthread_key_delete(thread_end);
    has_thread_end = false;
}

static mock_stream *per_thread_stream(const mock_call *call, mock_context *context) {
    mock_stream *stream = context->streams;
    while (stream && stream->thread != call->thread->number)
        stream = stream->next_in_context;
    if (!stream && (stream = mock_stream_new(call, context, 0, 0))) {
        stream->thread = call->thread->number;
        stream->name = 16 * stream->thread + (uintptr_t)CU_STREAM_PER_THREAD;
        stream->object.excused = true;
        has_thread_end = has_thread_end || pthread_key_create(&thread_end, end_thread) == 0;
        if (has_thread_end)
            pthread_setspecific(thread_end, call->thread);
    }
    return stream;
}

CUresult mock_use_stream(mock_call *call, CUstream handle) {
    if (!handle)
        handle = call->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    mock_stream *stream;
    if (handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD) {
        mock_context *context;
        PASS_ON(mock_current_context(call, &context));
        stream = handle == CU_STREAM_LEGACY ? context->legacy : per_thread_stream(call, context);
        FAIL_IF(!stream, OUT_OF_MEMORY);
    } else {
        stream = mock_object_find(handle, KIND_STREAM);
        FAIL_IF(!stream, INVALID_HANDLE);
    }
    mock_drop(call->stream);
    call->stream = mock_hold(stream);
    return stream->object.context->fault;
}

static void run_mark(mock_op *op) {
    mock_mark *mark = (mock_mark *)op;
    mark->time = mock_now();
    mark->stamp = mock_stream_stamp(op->stream);
    mock_clock_hold(mark->stamp.clock);
}

static void release_mark(mock_op *op) {
    mock_clock_drop(((mock_mark *)op)->stamp.clock);
}

mock_mark *mock_mark_new(const mock_call *call) {
    static const mock_op_type type = {.run = run_mark, .release = release_mark, .only_orders = true};
    return mock_op_new(call, &type, sizeof(mock_mark));
}

/* A mark behind all that is in the stream now, or null. The stream holds the reference. */
static mock_mark *tail_mark(const mock_call *call, mock_stream *stream) {
    if (stream->last_mark && stream->last_mark->op.number == stream->queued)
        return stream->last_mark;
    mock_mark *mark = mock_mark_new(call);
    if (!mark)
        return NULL;
    mock_op_drop(stream->last_mark);
    stream->last_mark = mock_op_hold(mark);
    mock_enqueue(stream, &mark->op);
    return mark;
}

typedef struct {
    mock_op op;
    mock_mark *mark;
} wait_op;

static bool wait_ready(mock_op *op) {
    return ((wait_op *)op)->mark->op.done;
}

static bool wait_blocked(mock_op *op) {
    return mock_want(&((wait_op *)op)->mark->op);
}

static void wait_run(mock_op *op) {
    mock_stream_follows(op->stream, &((wait_op *)op)->mark->stamp);
}

static void wait_release(mock_op *op) {
    mock_op_drop(((wait_op *)op)->mark);
}

mock_op *mock_wait_new(const mock_call *call, mock_mark *mark) {
    static const mock_op_type type = {.ready = wait_ready,
                                      .blocked = wait_blocked,
                                      .run = wait_run,
                                      .release = wait_release,
                                      .only_orders = true};
    wait_op *wait = mark ? mock_op_new(call, &type, sizeof *wait) : NULL;
    if (wait)
        wait->mark = mock_op_hold(mark);
    return (mock_op *)wait;
}

static CUresult wait_for_tail(const mock_call *call, mock_stream *stream, mock_stream *other) {
    if (other == stream || (!other->head && mock_stream_is_known_finished(other)))
        return CUDA_SUCCESS;
    mock_op *wait = mock_wait_new(call, tail_mark(call, other));
    FAIL_IF(!wait, OUT_OF_MEMORY);
    mock_enqueue(stream, wait);
    return CUDA_SUCCESS;
}

static CUresult follow_legacy_rules(const mock_call *call, mock_stream *stream) {
    const mock_context *context = stream->object.context;
    mock_stream *legacy = context->legacy;
    if (stream == legacy) {
        for (mock_stream *other = context->streams; other; other = other->next_in_context)
            if (is_blocking(other) && other->work != other->work_legacy_follows) {
                PASS_ON(wait_for_tail(call, legacy, other));
                other->work_legacy_follows = other->work;
            }
    } else if (is_blocking(stream) && stream->legacy_work_followed != legacy->work) {
        PASS_ON(wait_for_tail(call, stream, legacy));
        stream->legacy_work_followed = legacy->work;
    }
    return CUDA_SUCCESS;
}

CUresult mock_follow(const mock_call *call, mock_stream *stream, mock_stream *other) {
    if (stream == other || stream->closed || other->closed)
        return CUDA_SUCCESS;
    PASS_ON(follow_legacy_rules(call, other));
    stream->work++;
    return wait_for_tail(call, stream, other);
}

CUresult mock_submit(const mock_call *call, void *op) {
    mock_stream *stream = call->stream;
    FAIL_IF(!op, OUT_OF_MEMORY);
    CUresult result = stream->closed ? CUDA_ERROR_CONTEXT_IS_DESTROYED : follow_legacy_rules(call, stream);
    if (result == CUDA_SUCCESS) {
        stream->work++;
        mock_enqueue(stream, op);
    } else {
        mock_op_drop(op);
    }
    mock_advance();
    return result;
}

CUresult mock_submit_nothing(const mock_call *call) {
    static const mock_op_type type = {0};
    return mock_submit(call, mock_op_new(call, &type, sizeof(mock_op)));
}

CUresult mock_reach(mock_mark *mark, const mock_context *context, bool block) {
    FAIL_IF(!mark, OUT_OF_MEMORY);
    mock_op_hold(mark);
    if (block)
        mock_wait(&mark->op);
    bool reached = mock_poll(&mark->op);
    if (reached)
        mock_host_learns(&mark->stamp);
    mock_op_drop(mark);
    PASS_ON(context->fault);
    return reached ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

static CUresult reach_tail(const mock_call *call, mock_stream *stream, bool block) {
    const mock_context *context = stream->object.context;
    if (stream->head)
        return mock_reach(tail_mark(call, stream), context, block);
    mock_stamp stamp = mock_stream_stamp(stream);
    if (!mock_stream_is_known_finished(stream))
        mock_host_learns(&stamp);
    return context->fault;
}

CUresult mock_finish(const mock_call *call) {
    return reach_tail(call, call->stream, true);
}

CUresult mock_await_turn(const mock_call *call, bool promised) {
    PASS_ON(follow_legacy_rules(call, call->stream));
    if (promised)
        return mock_finish(call);
    if (call->stream->head) {
        mock_op *last = mock_op_hold(call->stream->tail);
        mock_wait(last);
        mock_op_drop(last);
    }
    return call->stream->object.context->fault;
}

/* Marks every chosen stream first, so that work queued while the host waits is not waited for. */
static CUresult reach_streams(const mock_call *call, mock_context *context, bool only_blocking, bool block) {
    size_t count = 0;
    for (const mock_stream *stream = context->streams; stream; stream = stream->next_in_context)
        count++;
    mock_mark **marks = calloc(count + 1, sizeof(void *));
    FAIL_IF(!marks, OUT_OF_MEMORY);
    CUresult result = context->fault;
    count = 0;
    for (mock_stream *stream = context->streams; stream; stream = stream->next_in_context) {
        if ((only_blocking && !is_blocking(stream)) ||
            (!stream->head && mock_stream_is_known_finished(stream)))
            continue;
        mock_mark *mark = tail_mark(call, stream);
        if (!mark) {
            result = CUDA_ERROR_OUT_OF_MEMORY;
            break;
        }
        mock_want(&mark->op);
        marks[count++] = mock_op_hold(mark);
    }
    /* A query that says "not yet" tells nothing about any one stream. */
    bool finished = true;
    for (size_t i = 0; i < count && !block; i++)
        finished &= mock_poll(&marks[i]->op);
    for (size_t i = 0; i < count; i++) {
        CUresult reached = finished ? mock_reach(marks[i], context, block) : CUDA_ERROR_NOT_READY;
        if (reached != CUDA_SUCCESS)
            result = reached;
        mock_op_drop(marks[i]);
    }
    free(marks);
    return context->fault ? context->fault : result;
}

CUresult mock_stream_reach(const mock_call *call, mock_stream *stream, bool block) {
    mock_context *context = stream->object.context;
    return stream == context->legacy ? reach_streams(call, context, true, block)
                                     : reach_tail(call, stream, block);
}

CUresult mock_context_reach(const mock_call *call, mock_context *context) {
    return reach_streams(call, context, false, true);
}
