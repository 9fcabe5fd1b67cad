#include "ipc_event.h"

#include <sys/mman.h>
#include <unistd.h>

static mock_signal *signals;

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
    return mock_share_create(&ticket, sizeof(mock_signal_page)) ? adopt(&ticket, ticket.descriptor) : NULL;
}

mock_signal *mock_signal_open(const mock_ticket *ticket) {
    for (mock_signal *signal = signals; signal; signal = signal->next)
        if (signal->ticket.nonce == ticket->nonce) {
            signal->references++;
            return signal;
        }
    int file = mock_share_open(ticket);
    return file < 0 ? NULL : adopt(ticket, file);
}

void mock_signal_drop(mock_signal *signal) {
    if (!signal || --signal->references)
        return;
    mock_signal **link = &signals;
    while (*link != signal)
        link = &(*link)->next;
    *link = signal->next;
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

static void record_run(mock_op *op) {
    ((signal_op *)op)->signal->page->completed = ((signal_op *)op)->awaited + 1;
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

#define SIGNAL_OP .ready = signal_ready, .blocked = signal_blocked, .release = signal_release, .polled = true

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
    static const mock_op_type type = {SIGNAL_OP};
    signal_op *op = new_op(call, &type, signal);
    if (op)
        op->awaited = number;
    return (mock_op *)op;
}

CUresult mock_signal_reach(mock_signal *signal, uint64_t number, bool block) {
    signal->references++;
    if (want(signal, number))
        mock_advance();
    while (block && signal->page->completed < number)
        mock_pause();
    bool reached = signal->page->completed >= number;
    mock_signal_drop(signal);
    return reached ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}
