#include "ipc_event.h"

#include "check/hang.h"
#include "check/knowledge.h"

#include <sys/mman.h>
#include <unistd.h>

static mock_signal *signals;
static mock_clock *shown_to_strangers; /* by the signals that are gone */

static mock_signal *adopt(const mock_ticket *ticket, int file) {
    mock_signal *signal = mock_share_size(file) == sizeof(mock_signal_page) ? malloc(sizeof *signal) : NULL;
    mock_signal_page *page = signal ? mock_share_map(file, 0, sizeof *page) : NULL;
    if (!page) {
        free(signal);
        close(file);
        return NULL;
    }
    *signal = (mock_signal){.references = 1, .next = signals, .ticket = *ticket, .file = file, .page = page};
    return signals = signal;
}

mock_signal *mock_signal_new(void) {
    mock_ticket ticket;
    mock_signal *signal =
        mock_share_create(&ticket, sizeof(mock_signal_page)) ? adopt(&ticket, ticket.descriptor) : NULL;
    if (signal && mock_checks(CUSHIM_MOCK_CHECK_RACES))
        signal->page->board_id = board->id;
    return signal;
}

static bool has_our_clocks(const mock_signal *signal) {
    return mock_checks(CUSHIM_MOCK_CHECK_RACES) && board->id && signal->page->board_id == board->id;
}

bool mock_stranger_may_know(const mock_stamp *stamp) {
    for (const mock_signal *signal = signals; signal; signal = signal->next)
        if (signal->page->has_strangers && stamp->tick <= mock_clock_at(signal->recorded, stamp->timeline))
            return true;
    return stamp->tick <= mock_clock_at(shown_to_strangers, stamp->timeline);
}

bool mock_has_signals(void) {
    return signals;
}

void mock_signals_clear(void) {
    mock_clock_drop(shown_to_strangers);
    shown_to_strangers = NULL;
}

/* Returns a reference. If the record is no longer kept, a later one's clock stands in. */
static mock_clock *clock_of(const mock_signal *signal, uint64_t number) {
    mock_clock *clock = NULL;
    for (unsigned i = number && has_our_clocks(signal) ? signal->page->clock_size : 0; i-- > 0;)
        mock_clock_raise(&clock, i, signal->page->clocks[i][number % CLOCKS_KEPT]);
    return clock;
}

static void keep_clock(const mock_signal *signal, uint64_t number, const mock_clock *clock) {
    if (!clock || !has_our_clocks(signal))
        return;
    for (unsigned i = 0; i < clock->count; i++)
        signal->page->clocks[i][number % CLOCKS_KEPT] = clock->ticks[i];
    if (clock->count > signal->page->clock_size)
        signal->page->clock_size = clock->count;
}

mock_signal *mock_signal_open(const mock_ticket *ticket) {
    for (mock_signal *signal = signals; signal; signal = signal->next)
        if (signal->ticket.nonce == ticket->nonce) {
            signal->references++;
            return signal;
        }
    int file = mock_share_open(ticket);
    mock_signal *signal = file < 0 ? NULL : adopt(ticket, file);
    if (signal && !has_our_clocks(signal))
        signal->page->has_strangers = true;
    return signal;
}

void mock_signal_drop(mock_signal *signal) {
    if (!signal || --signal->references)
        return;
    mock_signal **link = &signals;
    while (*link != signal)
        link = &(*link)->next;
    *link = signal->next;
    if (signal->page->has_strangers && mock_checks(CUSHIM_MOCK_CHECK_RACES))
        mock_clock_join(&shown_to_strangers, &(mock_stamp){.clock = signal->recorded});
    mock_clock_drop(signal->recorded);
    munmap(signal->page, sizeof *signal->page);
    close(signal->file);
    free(signal);
}

typedef struct {
    mock_op op;
    mock_signal *signal;
    uint64_t awaited; /* a record waits for the one before it */
} signal_op;

static bool is_wanted_elsewhere(const mock_op *op, const void *unused) {
    (void)unused;
    return op->type->wanted_elsewhere && op->type->wanted_elsewhere(op);
}

static bool want(mock_signal *signal, uint64_t number) {
    uint64_t wanted = signal->page->wanted;
    while (wanted < number && !atomic_compare_exchange_weak(&signal->page->wanted, &wanted, number))
        continue;
    return mock_want_all(is_wanted_elsewhere, NULL);
}

static bool signal_ready(mock_op *op) {
    return ((signal_op *)op)->signal->page->completed >= ((signal_op *)op)->awaited;
}

static bool signal_blocked(mock_op *op) {
    return want(((signal_op *)op)->signal, ((signal_op *)op)->awaited);
}

static bool record_wanted(const mock_op *op) {
    return ((const signal_op *)op)->signal->page->wanted > ((const signal_op *)op)->awaited;
}

static void follow_awaited(mock_op *op) {
    mock_clock *clock = clock_of(((signal_op *)op)->signal, ((signal_op *)op)->awaited);
    mock_stream_follows(op->stream, &(mock_stamp){.clock = clock});
    mock_clock_drop(clock);
}

static void wait_run(mock_op *op) {
    follow_awaited(op);
    if (((signal_op *)op)->signal->page->has_strangers)
        mock_stream_follows_host(op->stream);
}

static void record_run(mock_op *op) {
    mock_signal *signal = ((signal_op *)op)->signal;
    uint64_t number = ((signal_op *)op)->awaited + 1;
    if (mock_checks(CUSHIM_MOCK_CHECK_RACES)) {
        follow_awaited(op);
        mock_stamp stamp = mock_stream_stamp(op->stream);
        mock_clock_join(&signal->recorded, &stamp);
        keep_clock(signal, number, signal->recorded);
    }
    signal->page->completed = number;
}

static void signal_release(mock_op *op) {
    mock_signal_drop(((signal_op *)op)->signal);
}

static signal_op *new_op(const mock_call *call, const mock_op_type *type, mock_signal *signal) {
    signal_op *op = mock_op_new(call, type, sizeof *op);
    if (op) {
        op->signal = signal;
        signal->references++;
    }
    return op;
}

#define SIGNAL_OP                                                                                            \
    .ready = signal_ready, .blocked = signal_blocked, .release = signal_release, .polled = true,             \
    .only_orders = true

mock_op *mock_signal_record_new(const mock_call *call, mock_signal *signal, uint64_t *number) {
    static const mock_op_type type = {SIGNAL_OP, .wanted_elsewhere = record_wanted, .run = record_run};
    signal_op *op = new_op(call, &type, signal);
    if (op) {
        op->awaited = signal->page->recorded++;
        *number = op->awaited + 1;
    }
    return (mock_op *)op;
}

mock_op *mock_signal_wait_new(const mock_call *call, mock_signal *signal, uint64_t number) {
    static const mock_op_type type = {SIGNAL_OP, .run = wait_run};
    signal_op *op = new_op(call, &type, signal);
    if (op)
        op->awaited = number;
    return (mock_op *)op;
}

CUresult mock_signal_reach(mock_signal *signal, uint64_t number, bool block) {
    signal->references++;
    if (want(signal, number))
        mock_advance();
    bool hung = false;
    while (signal->page->completed < number && !(hung = mock_note_stall(true)) && block)
        mock_pause();
    bool reached = signal->page->completed >= number;
    mock_clock *clock = reached ? clock_of(signal, number) : NULL;
    mock_host_learns(&(mock_stamp){.clock = clock});
    mock_clock_drop(clock);
    mock_signal_drop(signal);
    return reached ? CUDA_SUCCESS : hung ? CUDA_ERROR_LAUNCH_TIMEOUT : CUDA_ERROR_NOT_READY;
}
