/* The latest accesses to exported memory, kept beside it, so that each process sees the others'. */
#ifndef CUSHIM_MOCK_SHARED_LOG_H
#define CUSHIM_MOCK_SHARED_LOG_H

#include "shadow.h"

enum { LOG_LIMIT = 512, CAUSE_LIMIT = 8 };

typedef struct {
    mock_span span;
    unsigned timeline;
    uint64_t tick;
    uint64_t sequence;
    uint64_t view; /* with the process, the mapping that it went through */
    mock_party party;
    /* For a wait that a write meets: what came before the write and is not on the board. */
    unsigned cause_count;
    struct {
        unsigned timeline;
        uint64_t tick;
    } causes[CAUSE_LIMIT];
} mock_logged_access;

/* All zero when empty. Guarded by the lock of the board whose processes use it first. */
typedef struct {
    _Atomic uint64_t board_id;
    unsigned count;
    mock_logged_access entries[LOG_LIMIT];
} mock_shared_log;

/* Adds an access, which `clock` happened before, in place of the oldest if need be. If it races with one that
 * went through another mapping, gives that one and their common bytes, and returns true. */
bool mock_log_access(mock_shared_log *log, const mock_logged_access *access, mock_clock *clock,
                     mock_logged_access *other, mock_span *common);

/* Takes into a clock the writes of other processes to a word, and what came before them. */
void mock_log_follow_writers(const mock_shared_log *log, const mock_span *word, mock_clock **clock);

#endif
