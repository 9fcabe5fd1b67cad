/* What a race detector tells its client. */
#ifndef CUSHIM_MOCK_THREADS_CLIENT_H
#define CUSHIM_MOCK_THREADS_CLIENT_H

#include "page.h"
#include "ptx/program.h"

typedef struct {
    racing_access earlier, later; /* as they ran */
    ptx_space space;
    uint64_t address, size;
    bool is_copy_in_flight; /* `earlier` is a cp.async that has not been waited for */
} thread_race;

typedef struct {
    list_link pages;    /* which the client must free */
    bool has_released;  /* it has executed a fence or a release that reaches beyond a block */
    bool is_incomplete; /* it synchronised too much for its order to be followed */
    bool has_failed;    /* memory ran out, and nothing was looked for from then on */
} launch_footprint;

/* Several threads may call the first two at once. */
typedef struct detector_client detector_client;
struct detector_client {
    /* Called at the first race of each pair of instructions, with a `count` of 1. When the launch ends it is
     * called again, with the number of the others. If it is null, the accesses are only gathered. */
    void (*found)(detector_client *client, const thread_race *race, uint64_t count);
    /* Called before the first strong access of each use to a page of global memory. */
    void (*signalling)(detector_client *client, uint64_t address, strong_use use);
    void (*ended)(detector_client *client, launch_footprint *footprint);
    const ptx_function *functions; /* of the kernel's program */
    /* The detector sets this before a release, or a strong store to global memory that is no atomic. Until
     * then the launch's atomics only count, and tell another launch's atomics nothing. */
    _Atomic bool signals_to_atomics;
};

#endif
