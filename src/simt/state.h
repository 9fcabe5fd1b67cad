/* The state of a running kernel: of the launch, of a block, and of a warp. A block belongs to one host thread
 * at a time, so only the launch's state needs atomics. A warp is plain data, and can stop after any op. */
#ifndef CUSHIM_SIMT_STATE_H
#define CUSHIM_SIMT_STATE_H

#include "code.h"

#include <stdatomic.h>

enum { MAX_WARPS = 32, BARRIER_COUNT = 16, RECENT_SPANS = 16, RESERVED_SHARED_SIZE = 1024 };

/* What registers, shared memory and stacks hold before they are written. */
enum { GARBAGE_BYTE = 0xcd };

enum { RECENT_TEXTURES = 32 };

/* A warp instruction takes about this long. With one thread, it drives the clocks. */
enum { NANOSECONDS_PER_INSTRUCTION = 4 };

/* The host memory that the blocks of one launch may take. */
#define SIMT_MEMORY_LIMIT (INT64_C(4) << 30)

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps cache lines apart. */
typedef struct {
    simt_launch launch;
    simt_host host;
    const simt_code *code;
    uint32_t shared_size;     /* static and dynamic */
    uint32_t stack_limit;     /* for each thread */
    unsigned observed_spaces; /* of all observers */
    bool observes_shuffles;   /* an observer has the hook `shuffled_undefined` */
    bool has_virtual_time;    /* the clocks count instructions, so that a run repeats */
    uint64_t slept;           /* the virtual time that nanosleep has added in this run, in instructions */

    _Atomic int status; /* a simt_status: SIMT_PAUSED until the first fault */
    simt_fault fault;   /* written by the thread that sets `status` */

    _Atomic(const simt_texture *) textures[RECENT_TEXTURES];

    /* These are written while blocks run, so they keep off the cache lines that are only read. */
    _Alignas(64) _Atomic int64_t memory_left;
    _Alignas(16) char workspace[16]; /* of a cooperative grid's sync */
} simt_launch_state;

typedef enum {
    PATH_READY,
    PATH_YIELDED, /* it spins, and runs again when no other path can */
    /* In the other states, `op` is the one that waits. */
    PATH_AT_BARRIER,
    PATH_AT_WARP_SYNC,
    PATH_AT_ALIGNED
} path_state;

/* Lanes of a warp that are at the same op and the same depth of calls. */
typedef struct {
    const simt_op *op;
    uint32_t lanes, depth;
    path_state state;
} simt_path;

/* A cp.async that no wait has covered yet. */
typedef struct {
    char bytes[16];
    char *destination;
    const ptx_instruction *instruction;
    uint32_t group;
    uint8_t size, lane;
} simt_pending_copy;

/* Additions that a counter in global memory has yet to get. */
typedef struct {
    uint32_t *counter;
    uint32_t sum;
} simt_sum;

typedef struct simt_block simt_block;

struct simt_warp {
    /* The path that runs. It stops at `join`, where another path waits. No path runs if `active` is 0. */
    const simt_op *next, *join;
    uint32_t active, depth;

    uint32_t alive;
    uint32_t index; /* in the block */
    char *registers;
    simt_block *block;
    char *shared; /* the block's, repeated here for speed */
    uint32_t shared_size;
    bool is_observed; /* the launch has an observer */

    /* Each lane has `local_stride` bytes at `local`, and has used the first `local_size` of them. */
    uint32_t local_size, local_stride;
    char *local;

    uint64_t starved_for; /* instructions that have run while other lanes stood still */
    uint32_t poll_hash;   /* of what was polled since the last backward branch; 0 if nothing was */
    uint32_t path_count;
    simt_path paths[WARP_SIZE]; /* of the living lanes that are not active */

    /* For the path whose first lane this is: the last `poll_hash`, and how often it has repeated. */
    uint32_t last_poll_hash[WARP_SIZE];
    uint8_t poll_repeats[WARP_SIZE];

    uint32_t stack_top[WARP_SIZE];  /* a local address */
    uint32_t stack_used[WARP_SIZE]; /* the least that a GPU would need, which counts against the limit */
    /* Return addresses and saved registers, where a kernel cannot reach them. */
    uint64_t (*saved)[WARP_SIZE];
    uint32_t saved_capacity, saved_count[WARP_SIZE];

    simt_pending_copy *copies;
    uint32_t copy_count, copy_groups[WARP_SIZE];
};

typedef struct {
    uint32_t waiting_warps;  /* a bit for each */
    uint32_t arrived_warps;  /* a count, with those that do not wait */
    uint32_t expected_warps; /* 0 for all that live */
    uint32_t voters, votes;  /* threads of a bar.red, and those whose predicate is true */
} simt_barrier;

struct simt_block {
    simt_launch_state *launch;
    uint64_t number; /* in the grid */
    uint32_t index[3];
    uint32_t warp_count;
    uint32_t living_warps, runnable_warps, unstarted_warps; /* a bit for each */
    uint64_t instructions; /* that the host thread has executed, in this block and others */

    uint8_t order[MAX_WARPS]; /* in which the warps take turns */
    uint32_t turn;
    bool has_progressed;  /* in this round of turns, a warp did more than spin */
    bool has_seen_change; /* in this quantum, a loop's polls gave a new result */

    simt_barrier barriers[BARRIER_COUNT];
    simt_span spans[SIMT_SPAN_SITES];
    simt_span recent_spans[RECENT_SPANS];
    uint32_t recent_span_count;

    /* See combine.h. The span is empty unless the block combines additions. */
    simt_span combined_span;
    simt_sum *sums;
    uint64_t uncombined_additions;

    void *observer_states[SIMT_OBSERVER_LIMIT];

    simt_block *next; /* in a list of the thread that runs it */
    simt_warp warps[];
};

/* Counts host memory against the launch's limit. */
static inline bool charge_memory(simt_launch_state *launch, size_t bytes) {
    if (atomic_fetch_sub(&launch->memory_left, (int64_t)bytes) >= (int64_t)bytes)
        return true;
    atomic_fetch_add(&launch->memory_left, (int64_t)bytes);
    return false;
}

/* Notes the result of a poll, by which a backward branch tells a spin loop from one that gets somewhere. */
static inline void note_poll(simt_warp *warp, uint64_t address, uint64_t value) {
    uint64_t mixed = (warp->poll_hash + address + value * 0x9e3779b97f4a7c15U) * 0xbf58476d1ce4e5b9U;
    warp->poll_hash = (uint32_t)(mixed >> 32) | 1;
}

static inline void thread_index(uint32_t out[3], const simt_warp *warp, unsigned lane) {
    const uint32_t *size = warp->block->launch->launch.block;
    uint32_t thread = warp->index * WARP_SIZE + lane;
    out[0] = thread % size[0];
    out[1] = thread / size[0] % size[1];
    out[2] = thread / size[0] / size[1];
}

#endif
