/* The trace while it is being made: records in memory that all processes of a run share. A process that
 * crashes leaves its records behind, and the command turns them into a file at the end. */
#ifndef CUSHIM_MOCK_TRACE_LOG_H
#define CUSHIM_MOCK_TRACE_LOG_H

#include "mock/report/shared_state.h"

enum { TRACE_RECORD_LIMIT = 1 << 20 };
/* A thread's track is its number. The tracks of streams count on from here. */
enum { FIRST_STREAM_TRACK = 1 << 30 };

typedef enum {
    TRACE_UNFINISHED, /* its process has not filled it in yet, or died before it could */
    TRACE_PROCESS_NAME,
    TRACE_TRACK_NAME,
    TRACE_CALL,
    TRACE_WORK,
    TRACE_FINDING,
    TRACE_QUEUEING, /* an arrow from a call to its work */
    TRACE_WAIT      /* an arrow from work to a call or to other work that has waited for it */
} mock_trace_kind;

typedef struct {
    _Atomic uint32_t kind; /* set last */
    int32_t process;
    uint32_t track;
    int32_t result;       /* of a call */
    uint64_t start;       /* in nanoseconds */
    _Atomic uint64_t end; /* 0 while the call or the work goes on */
    /* An arrow starts at the record with this number, counted from 1. If that is 0, it starts at the last one
     * before it that has the same `key`. */
    uint64_t from, key;
    char name[208];
} mock_trace_record;

typedef struct mock_trace_log {
    _Atomic uint64_t count; /* also of the records for which there was no room */
    mock_trace_record records[TRACE_RECORD_LIMIT];
} mock_trace_log;

/* For the command: creates the log of a run, which lasts as long as the process. Returns null on failure. */
mock_trace_log *mock_trace_log_create(mock_shared_data *run);
/* For the run's processes. Returns null on failure. */
mock_trace_log *mock_trace_log_open(const mock_shared_data *run);
/* Copies the records of a run that has ended into a log that others may be writing. */
void mock_trace_log_append(mock_trace_log *to, const mock_trace_log *from);

#endif
