/* Streams as queues of operations, and the scheduler that runs them.
 *
 * An operation runs once it is at the head of its queue, ready, and wanted. The eager schedule wants
 * everything; the lazy one what the host waits for, and what that waits for in turn. All order between
 * streams is a wait for a mark. */
#ifndef CUSHIM_MOCK_ENGINE_H
#define CUSHIM_MOCK_ENGINE_H

#include "check/clock.h"
#include "state.h"

typedef struct mock_op mock_op;

typedef enum { RUNS_INLINE, RUNS_AS_KERNEL, RUNS_AS_CALLBACK } mock_runner;

/* Any function may be null. */
typedef struct {
    bool (*ready)(mock_op *op);
    /* It is wanted but not ready: wants what it waits for, and says whether that was news. */
    bool (*blocked)(mock_op *op);
    /* Whether another process waits for it. */
    bool (*wanted_elsewhere)(const mock_op *op);
    /* Called under the lock. One that does not run inline is on a thread of its own, and may unlock. */
    void (*run)(mock_op *op);
    void (*release)(mock_op *op);
    mock_runner runner;
    bool polled;             /* it may become ready with no call of the driver */
    bool waits_for_anything; /* work that `blocked` does not know of may make it ready */
    bool only_orders;        /* it makes no access to memory */
    bool runs_after_fault;   /* the others are skipped in a dead context */
} mock_op_type;

/* The first member of each operation. */
struct mock_op {
    const mock_op_type *type;
    mock_op *next;
    mock_stream *stream;
    uint64_t number; /* its place in the stream, and its tick */
    uint64_t queued_at;
    uint64_t stalled_at; /* when the host was first seen waiting with it at the head */
    unsigned references;
    bool done;
    mock_origin origin;
    mock_clock *known; /* by the host, when it was queued */
    uint64_t sequence;
};

/* An operation that does nothing but note when it was reached. */
typedef struct {
    mock_op op;
    uint64_t time;
    mock_stamp stamp;
} mock_mark;

/* A context keeps its streams until it ends, and reuses the destroyed ones. */
struct mock_stream {
    mock_object object;
    mock_stream *next_in_context;
    unsigned flags;
    int priority;
    uint64_t thread; /* whose per-thread stream this is, or 0 */
    bool closed;     /* its context has ended */

    mock_op *head, *tail;
    uint64_t queued, wanted;
    bool running; /* the head is on another thread */
    mock_stream *next_busy;
    mock_mark *last_mark;

    /* The legacy stream's rules: counts of the program's own operations. */
    uint64_t work, work_legacy_follows, legacy_work_followed;

    /* The checks'. */
    uintptr_t name; /* for mock_name_stream() */
    unsigned timeline;
    mock_clock *clock;
    uint64_t host_version; /* that its clock has taken in */
    struct {
        struct mock_watch *first, *last;
        size_t count;
        bool listed;
        mock_stream *next_stream;
    } watches;
};

/* engine.c */
void mock_engine_start(void);
void mock_engine_stop(void);
void mock_engine_forget_threads(void);
/* Runs all that can run, and waits for it unless it stands still for the time of a hang. At the end of the
 * process, what callbacks need may be gone: without `callbacks` none starts again. */
void mock_engine_drain(bool callbacks);
/* The streams that have operations, linked by `next_busy`. */
mock_stream *mock_busy_streams(void);
/* Whether a stand-in or a callback is at work. */
bool mock_engine_is_running(void);
uint64_t mock_now(void);

/* Returns a zeroed operation with one reference, or null. */
void *mock_op_new(const mock_call *call, const mock_op_type *type, size_t size);
void *mock_op_hold(void *op);
void mock_op_drop(void *any);
/* Appends an operation as it is, taking over the reference. Follow with mock_advance(). */
void mock_enqueue(mock_stream *stream, mock_op *op);
void mock_advance(void);

bool mock_want(const mock_op *op);
/* Wants each queued operation that passes the test, or all, and says whether that was news. */
bool mock_want_all(bool (*test)(const mock_op *op, const void *user), const void *user);
/* Both want the operation. The first waits, with the lock released; the second says whether it is done. */
void mock_wait(mock_op *op);
bool mock_poll(mock_op *op);
/* Waits a little, with the lock released, or until an operation ends. */
void mock_pause(void);

/* order.c */
/* Sets call->stream from a handle, which may be a default stream's, if its context is in working order. */
CUresult mock_use_stream(mock_call *call, CUstream handle);
mock_stream *mock_stream_new(const mock_call *call, mock_context *context, unsigned flags, int priority);
void mock_streams_free(mock_context *context);
/* Per-thread streams no longer end with their threads. */
void mock_threads_forget(void);

/* Queues an operation of the program on call->stream, under the legacy stream's rules, and takes over
 * its reference, also on failure. `op` may be null, after a failed allocation. */
CUresult mock_submit(const mock_call *call, void *op);
/* For work that only takes its turn in the stream. */
CUresult mock_submit_nothing(const mock_call *call);
mock_mark *mock_mark_new(const mock_call *call);
/* A wait for a mark, to submit; or null. */
mock_op *mock_wait_new(const mock_call *call, mock_mark *mark);
/* Makes later work in `stream` wait for the work so far in `other`, each under the legacy stream's rules.
 * Follow with mock_advance(). */
CUresult mock_follow(const mock_call *call, mock_stream *stream, mock_stream *other);

/* The host waits for a mark, or asks about it, and so may learn that it has been reached. */
CUresult mock_reach(mock_mark *mark, const mock_context *context, bool block);
/* Waits for what has been submitted to call->stream. */
CUresult mock_finish(const mock_call *call);
/* Waits until new work on call->stream could start. Only with `promised` may the program count on that. */
CUresult mock_await_turn(const mock_call *call, bool promised);
CUresult mock_stream_reach(const mock_call *call, mock_stream *stream, bool block);
CUresult mock_context_reach(const mock_call *call, mock_context *context);

#endif
