#include "engine.h"

#include "check/hang.h"
#include "check/knowledge.h"

#include <signal.h>
#include <time.h>

enum {
    THREAD_LIMIT = 65,   /* the monitor, and stand-ins or callbacks that run at once */
    HELD_LIMIT = 1024,   /* operations that a stream holds back */
    POLL_NS = 50 * 1000, /* between looks at memory that others may write */
    TICK_NS = 5 * 1000 * 1000,
    PATIENCE_NS = 50 * 1000 * 1000
};

static struct {
    mock_stream *busy; /* the streams that have operations */
    uint64_t random;
    uint64_t progress_count;
    bool stopping;
    bool exiting;
    bool paused; /* a thread waits for one job, and will carry on afterwards */
    bool in_callback;
    unsigned polled; /* queued operations that need the monitor's attention */

    pthread_cond_t progress, jobs_waiting, monitor_needed;
    unsigned waiters;
    pthread_t threads[THREAD_LIMIT];
    unsigned thread_count, idle_workers;
    bool has_monitor;
    uint64_t monitor_period; /* of its present sleep; 0: until it is woken */
    mock_op *jobs[THREAD_LIMIT];
    unsigned job_count, running;
} engine;

uint64_t mock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static void sleep_on(pthread_cond_t *condition, uint64_t nanoseconds) {
    uint64_t end = mock_now() + nanoseconds;
    struct timespec deadline = {(time_t)(end / 1000000000U), (long)(end % 1000000000U)};
    pthread_cond_timedwait(condition, &mock_lock, &deadline);
}

static void await_progress(uint64_t nanoseconds) {
    mock_origin origin = mock.origin;
    engine.waiters++;
    mock.missed = 0;
    sleep_on(&engine.progress, nanoseconds);
    engine.waiters--;
    mock.origin = origin;
}

static uint64_t random_below(uint64_t limit) {
    engine.random = engine.random * 6364136223846793005U + 1442695040888963407U;
    return (engine.random >> 33) % limit;
}

void *mock_op_new(const mock_call *call, const mock_op_type *type, size_t size) {
    mock_op *op = malloc(size);
    if (!op)
        return NULL;
    memset(op + 1, 0, size - sizeof *op);
    *op = (mock_op){.type = type, .references = 1, .origin = call->origin};
    return op;
}

void *mock_op_hold(void *op) {
    ((mock_op *)op)->references++;
    return op;
}

void mock_op_drop(void *any) {
    mock_op *op = any;
    if (!op || --op->references)
        return;
    if (op->type->release)
        op->type->release(op);
    free(op);
}

static bool needs_polling(const mock_op *op) {
    return op->type->polled || op->type->wanted_elsewhere;
}

static bool want_through(mock_stream *stream, uint64_t number) {
    bool news = number > stream->wanted;
    if (news)
        stream->wanted = number;
    return news;
}

bool mock_want(const mock_op *op) {
    return !op->done && want_through(op->stream, op->number);
}

bool mock_want_all(bool (*test)(const mock_op *op, const void *user), const void *user) {
    bool news = false;
    for (mock_stream *stream = engine.busy; stream; stream = stream->next_busy)
        for (const mock_op *op = stream->head; op && stream->wanted < stream->queued; op = op->next)
            if (op->number > stream->wanted && (!test || test(op, user)))
                news |= mock_want(op);
    return news;
}

static void want_at_random(void) {
    for (mock_stream *stream = engine.busy; stream; stream = stream->next_busy)
        if (stream->wanted < stream->queued && random_below(4) == 0)
            stream->wanted += 1 + random_below(stream->queued - stream->wanted);
}

void mock_enqueue(mock_stream *stream, mock_op *op) {
    op->stream = stream;
    op->number = ++stream->queued;
    mock_note_queued(op);
    if (stream->head) {
        stream->tail->next = op;
    } else {
        stream->head = op;
        stream->next_busy = engine.busy;
        engine.busy = stream;
    }
    stream->tail = op;
    engine.polled += needs_polling(op);
    if (mock.options.schedule == CUSHIM_MOCK_SCHEDULE_EAGER) {
        stream->wanted = op->number;
        return;
    }
    op->queued_at = mock_now();
    if (op->number > HELD_LIMIT)
        want_through(stream, op->number - HELD_LIMIT);
    if (mock.options.schedule == CUSHIM_MOCK_SCHEDULE_RANDOM)
        want_at_random();
}

static void finish_head(mock_stream *stream) {
    mock_op *op = stream->head;
    stream->head = op->next;
    stream->running = false;
    if (!stream->head) {
        mock_stream **link = &engine.busy;
        while (*link != stream)
            link = &(*link)->next_busy;
        *link = stream->next_busy;
    }
    engine.polled -= needs_polling(op);
    engine.progress_count++;
    mock_note_progress();
    op->done = true;
    mock_clock_drop(op->known);
    op->known = NULL;
    mock_op_drop(op);
    if (engine.waiters)
        pthread_cond_broadcast(&engine.progress);
}

static bool start_thread(void *(*body)(void *)) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV); /* A stand-in's own crash should reach the program's handler. */
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = engine.thread_count < THREAD_LIMIT &&
                   pthread_create(&engine.threads[engine.thread_count], NULL, body, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    engine.thread_count += started;
    return started;
}

static void run_job(mock_op *op) {
    mock_thread *thread = mock_this_thread();
    thread->in_callback = true;
    op->type->run(op);
    thread->in_callback = false;
    if (op->type->runner == RUNS_AS_CALLBACK)
        engine.in_callback = false;
    engine.running--;
    finish_head(op->stream);
}

static void *work(void *unused) {
    pthread_mutex_lock(&mock_lock);
    while (engine.job_count || !engine.stopping) {
        if (engine.job_count) {
            run_job(engine.jobs[--engine.job_count]);
            engine.idle_workers++;
            mock_advance();
        } else {
            pthread_cond_wait(&engine.jobs_waiting, &mock_lock);
        }
    }
    pthread_mutex_unlock(&mock_lock);
    return unused;
}

static void hand_over(mock_op *op) {
    op->stream->running = true;
    engine.running++;
    engine.in_callback |= op->type->runner == RUNS_AS_CALLBACK;
    if (engine.idle_workers) {
        engine.idle_workers--;
    } else if (!start_thread(work)) {
        run_job(op);
        return;
    }
    engine.jobs[engine.job_count++] = op;
    pthread_cond_signal(&engine.jobs_waiting);

    /* So that the order depends on the seed, and not on which thread is quicker. */
    if (mock.options.schedule != CUSHIM_MOCK_SCHEDULE_RANDOM)
        return;
    mock_op_hold(op);
    engine.paused = true;
    for (uint64_t end = mock_now() + PATIENCE_NS; !op->done && mock_now() < end;)
        await_progress(PATIENCE_NS);
    engine.paused = false;
    mock_op_drop(op);
}

static bool is_skipped(const mock_op *op) {
    return op->stream->object.context->fault && !op->type->runs_after_fault;
}

static bool can_start(mock_op *op) {
    if (op->stream->running || op->number > op->stream->wanted)
        return false;
    if (is_skipped(op))
        return true;
    /* Callbacks run one at a time, as on the real driver. */
    if (op->type->runner != RUNS_INLINE)
        return engine.running < THREAD_LIMIT - 1 &&
               !(op->type->runner == RUNS_AS_CALLBACK && (engine.in_callback || engine.exiting));
    return !op->type->ready || op->type->ready(op);
}

/* With nothing to start, wants what the wanted operations wait for; failing that, if one of them does not
 * know what it waits for, everything. */
static bool want_more(void) {
    bool news = false;
    bool unknown = false;
    for (mock_stream *stream = engine.busy; stream; stream = stream->next_busy) {
        mock_op *op = stream->head;
        if (op->number > stream->wanted || !op->type->blocked)
            continue;
        news |= op->type->blocked(op);
        unknown |= op->type->waits_for_anything;
    }
    return news || (unknown && !engine.running && mock_want_all(NULL, NULL));
}

static mock_stream *pick(void) {
    mock_stream *best = NULL;
    for (bool news = true; news && !best;) {
        uint64_t candidates = 0;
        for (mock_stream *stream = engine.busy; stream; stream = stream->next_busy)
            if (can_start(stream->head) && (mock.options.schedule == CUSHIM_MOCK_SCHEDULE_RANDOM
                                                ? ++candidates == 1 || random_below(candidates) == 0
                                                : !best || stream->priority <= best->priority))
                best = stream;
        news = !best && want_more();
    }
    return best;
}

static bool is_due(const mock_op *op, const void *now) {
    return *(const uint64_t *)now - op->queued_at >= (uint64_t)mock.options.idle_milliseconds * 1000000U ||
           (op->type->wanted_elsewhere && op->type->wanted_elsewhere(op));
}

static uint64_t monitor_period(void) {
    if (engine.polled)
        return POLL_NS;
    return engine.busy && mock.options.schedule != CUSHIM_MOCK_SCHEDULE_EAGER ? TICK_NS : 0;
}

/* Keeps things moving while the program makes no call. */
static void *monitor(void *unused) {
    pthread_mutex_lock(&mock_lock);
    while (!engine.stopping) {
        uint64_t now = mock_now();
        if (engine.running)
            mock_note_progress();
        mock_want_all(is_due, &now);
        mock_advance();
        engine.monitor_period = monitor_period();
        if (engine.monitor_period)
            sleep_on(&engine.monitor_needed, engine.monitor_period);
        else if (!engine.stopping)
            pthread_cond_wait(&engine.monitor_needed, &mock_lock);
    }
    pthread_mutex_unlock(&mock_lock);
    return unused;
}

void mock_advance(void) {
    if (engine.paused)
        return;
    for (mock_stream *stream; !engine.stopping && (stream = pick());) {
        mock_op *op = stream->head;
        bool runs = !is_skipped(op) && op->type->run;
        mock_note_started(op);
        if (runs && op->type->runner != RUNS_INLINE) {
            hand_over(op);
            continue;
        }
        if (runs)
            op->type->run(op);
        finish_head(stream);
    }
    uint64_t period = monitor_period();
    if (!period || engine.stopping || engine.exiting)
        return;
    if (!engine.has_monitor)
        engine.has_monitor = start_thread(monitor);
    else if (!engine.monitor_period || period < engine.monitor_period)
        pthread_cond_signal(&engine.monitor_needed);
}

bool mock_poll(mock_op *op) {
    if (mock_want(op) && mock.options.schedule == CUSHIM_MOCK_SCHEDULE_RANDOM)
        want_at_random();
    if (!op->done)
        mock_advance();
    if (!op->done && mock_note_stall(false))
        mock_advance();
    return op->done;
}

void mock_pause(void) {
    await_progress(POLL_NS);
}

void mock_wait(mock_op *op) {
    while (!mock_poll(op))
        await_progress(TICK_NS);
}

static void init_conditions(void) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&engine.progress, &monotonic);
    pthread_cond_init(&engine.jobs_waiting, &monotonic);
    pthread_cond_init(&engine.monitor_needed, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

void mock_engine_start(void) {
    memset(&engine, 0, sizeof engine);
    engine.random = mock.options.seed * 0x9e3779b97f4a7c15U;
    init_conditions();
}

void mock_engine_forget_threads(void) {
    engine.thread_count = engine.waiters = 0;
    engine.stopping = true;
    init_conditions();
}

mock_stream *mock_busy_streams(void) {
    return engine.busy;
}

bool mock_engine_is_running(void) {
    return engine.running;
}

void mock_engine_drain(bool callbacks) {
    engine.exiting = !callbacks;
    uint64_t seen = 0;
    for (uint64_t end = 0;;) {
        mock_want_all(NULL, NULL);
        mock_advance();
        if (!end || seen != engine.progress_count)
            end = mock_now() + (uint64_t)mock.options.hang_milliseconds * 1000000U;
        seen = engine.progress_count;
        if (engine.running <= (engine.exiting && engine.in_callback) || mock_now() > end)
            return;
        await_progress(TICK_NS);
    }
}

void mock_engine_stop(void) {
    engine.stopping = true;
    pthread_cond_broadcast(&engine.jobs_waiting);
    pthread_cond_broadcast(&engine.monitor_needed);
    pthread_mutex_unlock(&mock_lock);
    for (unsigned i = 0; i < engine.thread_count; i++)
        pthread_join(engine.threads[i], NULL);
    pthread_mutex_lock(&mock_lock);
    while (engine.busy)
        finish_head(engine.busy);
    pthread_cond_destroy(&engine.progress);
    pthread_cond_destroy(&engine.jobs_waiting);
    pthread_cond_destroy(&engine.monitor_needed);
}
