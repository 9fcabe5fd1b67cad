/* What the checks of all the processes under one `cushim mock` share: which work is known to have finished,
 * and the findings. A mock outside such a run has a board of its own. */
#ifndef CUSHIM_MOCK_BOARD_H
#define CUSHIM_MOCK_BOARD_H

#include "entries.h"
#include "finding.h"
#include "mock/share.h"

#include <stdatomic.h>

#define MOCK_BOARD_VARIABLE "CUSHIM_MOCK_RUN"
enum { TIMELINE_LIMIT = 4096, FINDING_LIMIT = 200, BINARY_LIMIT = 1024, BINARY_PATH_SIZE = 1024 };

typedef struct {
    uint64_t id;
    _Atomic uint64_t sequence; /* numbers operations, in the order of their calls */
    _Atomic uint64_t version;  /* of `known` */
    _Atomic uint64_t progress; /* changes while any process runs work */
    _Atomic bool has_failed_a_call;
    _Atomic unsigned timeline_count;
    _Atomic uint64_t known[TIMELINE_LIMIT];
    _Atomic uint64_t calls[CUSHIM_SLOT_COUNT]; /* of the processes that have exited */

    /* Under the board's lock. */
    unsigned binary_count, finding_count;
    uint64_t findings_left_out;
    mock_finding findings[FINDING_LIMIT];
    char binaries[BINARY_LIMIT][BINARY_PATH_SIZE];
} mock_board;

/* Null while there is none. */
extern mock_board *board;

/* Each sets `board`, or returns false. The second gives the text that the third takes, in other processes. */
bool mock_board_create_private(void);
bool mock_board_create_shared(char name[64]);
bool mock_board_join(const char *name);
void mock_board_close(void);
bool mock_board_is_shared(void);

/* Excludes other processes; threads exclude each other by the mock's lock. A process that is killed lets go.
 */
void mock_board_lock(void);
void mock_board_unlock(void);

/* A process keeps a timeline that it has claimed until it ends. */
bool mock_board_claim(unsigned timeline);
bool mock_board_is_claimed_elsewhere(unsigned timeline);

#endif
