/* The state of an interprocess event, in memory that its processes share. As on the real driver, records
 * complete in order, so one that a dead process left pending holds up all later ones for good. */
#ifndef CUSHIM_MOCK_IPC_EVENT_H
#define CUSHIM_MOCK_IPC_EVENT_H

#include "engine.h"
#include "share.h"

#include <stdatomic.h>

typedef struct {
    _Atomic uint64_t recorded;
    _Atomic uint64_t completed;
    _Atomic uint64_t wanted; /* the last record that any process waits for */
} mock_signal_page;

typedef struct mock_signal mock_signal;
struct mock_signal {
    unsigned references;
    mock_signal *next;
    mock_ticket ticket;
    int file;
    mock_signal_page *page;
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

#endif
