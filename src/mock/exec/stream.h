/* Streams: each is a queue of submissions. A context keeps its streams until it ends, because a destroyed
 * stream still has to finish its work, and it reuses the destroyed ones. */
#ifndef CUSHIM_MOCK_STREAM_H
#define CUSHIM_MOCK_STREAM_H

#include "command.h"
#include "dependencies.h"
#include "launch_attributes.h"
#include "mock/instance/context.h"
#include "stream_name.h"

struct mock_stream {
    mock_object object;
    mock_stream *next_in_context;
    unsigned flags;
    mock_launch_attributes attributes;
    uint64_t thread; /* the number of the thread whose default stream this is, or 0 */
    uintptr_t name;  /* for messages: see mock_name_stream() */
    uintptr_t green; /* the handle of the green context that it was created in, or 0 */
    bool closed;     /* its context has ended */

    mock_submission *head, *tail;
    uint64_t queued;   /* the number of its last submission */
    uint64_t demanded; /* the submissions up to this number may run */
    bool running;      /* the head is running outside the lock */
    mock_stream *next_busy;
    mock_submission *last_fence;

    /* For the legacy stream's rules, which add a wait only where there is new work to wait for. */
    uint64_t work;                   /* how much the program has submitted to this stream */
    uint64_t work_awaited_by_legacy; /* `work` when the legacy stream last waited for this one */
    uint64_t legacy_work_awaited;    /* the legacy stream's `work` when this one last waited for it */
    uint64_t gate_work_awaited;      /* the same for its context's `gate` */

    struct mock_capture *capture;   /* that it is part of, or null */
    mock_dependencies dependencies; /* of its next captured node */
    CUstream *branches; /* the streams in which its graph launches run their branches; may be null */

    _Alignas(uint64_t) char attached[]; /* the observers' */
};

static inline bool mock_stream_is_blocking(const mock_stream *stream) {
    return !(stream->flags & CU_STREAM_NON_BLOCKING);
}

/* Whether a stream is in a green context. 0 stands for the whole context, and all green ones in it. */
static inline bool mock_stream_is_in(const mock_stream *stream, uintptr_t green) {
    return !green || stream->green == green;
}

/* Whether waiting for the stream would change nothing: it is empty, and the program knows that. */
static inline bool mock_stream_is_settled(mock_stream *stream) {
    return !stream->head && !mock_stream_is_unsynchronised(stream);
}

/* Returns null on failure. */
mock_stream *mock_stream_new(mock_call *call, mock_context *context, unsigned flags, int priority);

/* Sets call->stream from a handle, which may name a default stream. Fails if the context is dead,
 * or a capture forbids the call. */
CUresult mock_use_stream(mock_call *call, CUstream handle);

/* Frees the streams of a context that is ending. They must be empty. `call` may be null. */
void mock_streams_close(mock_call *call, mock_context *context);
/* Frees the streams of all contexts, at the end of the instance. */
void mock_streams_stop(void);

#endif
