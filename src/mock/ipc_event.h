/* The state of an interprocess event, in memory that its processes share. As on the real driver, records
 * complete in order, so one that a dead process left pending holds up all later ones for good. */
#ifndef CUSHIM_MOCK_IPC_EVENT_H
#define CUSHIM_MOCK_IPC_EVENT_H

#include "check/board.h"
#include "engine.h"
#include "share.h"

#include <stdatomic.h>

enum { CLOCKS_KEPT = 8 };

typedef struct {
    _Atomic uint64_t recorded;
    _Atomic uint64_t completed;
    _Atomic uint64_t wanted; /* the last record that any process waits for */

    uint64_t board_id;          /* on which its clocks count; 0 if its maker's board is private */
    _Atomic bool has_strangers; /* a process that is not on that board has opened it */
    _Atomic unsigned clock_size;
    _Atomic uint64_t clocks[TIMELINE_LIMIT][CLOCKS_KEPT]; /* of the last records, by their numbers */
} mock_signal_page;

typedef struct mock_signal mock_signal;
struct mock_signal {
    unsigned references;
    mock_signal *next;
    mock_ticket ticket;
    int file;
    mock_signal_page *page;
    mock_clock *recorded; /* all that this process's records have followed */
};

/* Both return one reference, or null. */
mock_signal *mock_signal_new(void);
mock_signal *mock_signal_open(const mock_ticket *ticket);
void mock_signal_drop(mock_signal *signal);

/* Operations to submit, or null. The first takes the next record's number, and gives it. */
mock_op *mock_signal_record_new(const mock_call *call, mock_signal *signal, uint64_t *number);
mock_op *mock_signal_wait_new(const mock_call *call, mock_signal *signal, uint64_t number);

/* The host waits for a record, or asks about it. */
CUresult mock_signal_reach(mock_signal *signal, uint64_t number, bool block);

/* Whether a process whose knowledge the checks cannot follow may have learnt, by an event, that this has
 * finished. */
bool mock_stranger_may_know(const mock_stamp *stamp);
bool mock_has_signals(void);
void mock_signals_clear(void);

#endif
