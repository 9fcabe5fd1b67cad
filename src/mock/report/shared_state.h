/* The state that the checks of all processes in one run of `cushim mock` share: the findings, and which work
 * is known to have finished. It lies in shared memory that the command creates. A mock outside such a run has
 * a private one. */
#ifndef CUSHIM_MOCK_SHARED_STATE_H
#define CUSHIM_MOCK_SHARED_STATE_H

#include "finding.h"
#include "mock/instance/instance.h"
#include "stack.h"
#include "suppress.h"
#include "toolkit.h"

#include <stdatomic.h>

/* The variable through which the processes of a run find its shared state. */
#define MOCK_RUN_VARIABLE "CUSHIM_MOCK_RUN"
enum {
    RUN_NAME_SIZE = 64,
    TIMELINE_LIMIT = 4096,
    FINDING_LIMIT = 200,
    SUPPRESSED_KEY_LIMIT = 4096,
    TALLY_LIMIT = 256,
    BINARY_LIMIT = 1024,
    BINARY_PATH_SIZE = 1024
};

typedef struct {
    uint64_t key; /* a hash of the two texts */
    _Atomic uint64_t count;
    char name[256], what[128];
} mock_tally_entry;

/* How often something has happened, in all and under each of the first names. See summary.h. */
typedef struct {
    _Atomic uint64_t total;
    _Atomic unsigned entry_count;
    mock_tally_entry entries[TALLY_LIMIT];
} mock_tally;

typedef struct {
    uint64_t id;    /* of the run; 0 if the state is private */
    bool is_traced; /* see trace/log.h */
    os_shared_id trace_id;
    /* Hashes of the two variables as the command has set them, by which a nested command knows them. */
    uint64_t fail_variable, suppress_variable;
    _Atomic uint64_t sequence;         /* numbers submissions, in the order of their calls */
    _Atomic uint64_t version;          /* of `known` */
    _Atomic uint64_t progress;         /* changes while any process runs work */
    _Atomic uint64_t reached_failures; /* the bits of the entries of --fail whose calls were made */
    _Atomic unsigned timeline_count;
    _Atomic uint64_t known[TIMELINE_LIMIT];    /* the host's vector clock: see check/clock.h */
    _Atomic uint64_t calls[COUNTED_FUNCTIONS]; /* of the processes that have exited */
    _Atomic uint64_t modules_without_lines;    /* that the coverage leaves out */
    atomic_int coverage_error;                 /* the errno of a process that could not write its coverage */
    mock_tally refused_calls, skipped_kernels;

    /* The rest is guarded by mock_shared_state_lock(). */
    mock_advice advice;   /* the last that a process gave */
    uint64_t advice_file; /* the identity of that process's standard error */
    unsigned binary_count, finding_count;
    uint64_t findings_left_out;
    uint64_t nested_findings; /* with their repeats; they are also in `findings`, or left out */
    mock_finding findings[FINDING_LIMIT];
    mock_suppressions suppressions;
    uint64_t suppressed_count;
    size_t suppressed_key_count;
    uint64_t suppressed_keys[SUPPRESSED_KEY_LIMIT]; /* the latest, since describing a finding is slow */
    char binaries[BINARY_LIMIT][BINARY_PATH_SIZE];  /* the paths that stacks refer to */
    uint64_t binary_hashes[BINARY_LIMIT]; /* of those paths; unlike an index, the same in every run */
    struct {
        atomic_int stage;
        mock_stack stack;
        mock_described_call answer;
    } symbol_request; /* see symbols.h */
} mock_shared_data;

/* One process's access to it. */
typedef struct mock_shared_state {
    mock_shared_data *data;
    bool is_shared;
    os_shared_id file_id;
    int file;
    uint64_t file_identity;
} mock_shared_state;

/* All three return null on failure. The second gives the name that the third takes, in other processes. */
mock_shared_state *mock_shared_state_new_private(void);
mock_shared_state *mock_shared_state_create(char name[RUN_NAME_SIZE]);
mock_shared_state *mock_shared_state_join(const char *name);
/* Accepts null. */
void mock_shared_state_close(mock_shared_state *state);

/* This lock excludes other processes, and a process that is killed lets go of it. Threads exclude each other
 * by the mock's lock. */
void mock_shared_state_lock(mock_shared_state *state);
void mock_shared_state_unlock(mock_shared_state *state);

/* A process keeps a timeline that it has claimed until the process ends. Timelines count from 1. */
bool mock_timeline_claim(mock_shared_state *state, unsigned timeline);
bool mock_timeline_is_claimed_elsewhere(mock_shared_state *state, unsigned timeline);

/* These two are about the running instance. */
static inline mock_shared_data *mock_shared(void) {
    return mock.shared_state->data;
}

static inline bool mock_run_is_shared(void) {
    return mock.shared_state->is_shared;
}

/* Gives a binary's place in the list, adding it if need be; or -1 if there is no room. Call it locked. */
int mock_shared_binary_index(const char *path);

#endif
