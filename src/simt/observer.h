/* How the interpreter announces what a launch does, without knowing who listens. An observer fills in the
 * hooks that it needs, and leaves the others null. A launch with no observer runs code that announces
 * nothing.
 *
 * The hooks of one block are called by one thread at a time, in the order in which things happen. Those of
 * different blocks are called by several threads at once. */
#ifndef CUSHIM_SIMT_OBSERVER_H
#define CUSHIM_SIMT_OBSERVER_H

#include "ptx/instruction.h"

enum { SIMT_OBSERVER_LIMIT = 8 };

struct simt_fault;

/* The lanes of one warp that execute an instruction together. */
typedef struct {
    const ptx_instruction *instruction;
    uint64_t block; /* its number in the grid, where x counts fastest */
    uint32_t warp;  /* in the block. A lane's thread has the number 32 * warp + lane */
    uint32_t lanes; /* a bit for each, and never 0 */
} simt_place;

typedef enum {
    SIMT_LOAD,
    SIMT_STORE,
    SIMT_ATOMIC,    /* an atom whose result is used */
    SIMT_REDUCTION, /* a red, or an atom whose result is unused */
    /* The write of a cp.async is announced twice: when it is issued, and when its lane has waited for it. */
    SIMT_COPY_ISSUED,
    SIMT_COPY_COMPLETED
} simt_access_kind;

/* The semantics of PTX's memory model. An access that is not weak is strong. */
typedef enum {
    SIMT_WEAK,
    SIMT_VOLATILE, /* also ld.cg, ld.cv, st.cg and st.wt, by which older libraries pass flags */
    SIMT_RELAXED,
    SIMT_ACQUIRE,
    SIMT_RELEASE,
    SIMT_ACQUIRE_RELEASE
} simt_semantics;

/* A cluster is one block. */
typedef enum { SIMT_SCOPE_BLOCK, SIMT_SCOPE_DEVICE, SIMT_SCOPE_SYSTEM } simt_scope;

/* An access that does not fault. Matrix transfers, asynchronous copies and printf() come lane by lane. A load
 * that the compiler may have speculated comes later, and only for the lanes that use its value: see
 * decode/speculation.h. */
typedef struct {
    simt_place place;
    simt_access_kind kind;
    simt_semantics semantics;
    simt_scope scope; /* of a strong access */
    ptx_space space;  /* never generic: lanes in different spaces are announced apart */
    uint32_t size;    /* for each lane: 1 to 16 bytes, which never cross a multiple of 16 */
    /* Of a load: a bit for each of those bytes that the program does not use. Never all of them. */
    uint16_t unused_bytes;
    bool may_be_enclosing_word; /* of an atomic on a char or a short, so that it may pass the end of an array
                                 */
    /* These have an entry for each of the 32 lanes, of which only those of `place.lanes` mean anything. */
    const uint64_t *addresses;   /* in `space` */
    const uintptr_t *hosts;      /* where the bytes lie on the host */
    const unsigned char *values; /* `size` bytes for each lane, if it is a store or a copy; else null */
    /* For a compare-and-swap of 32 bits, what bytes_kept_by_swap() gives; else null. */
    const uint8_t *kept_bytes;
} simt_warp_access;

/* A bit for each byte of one lane's access that counts. */
static inline uint64_t used_bytes_of(const simt_warp_access *access) {
    return ((UINT64_C(1) << access->size) - 1) & ~(uint64_t)access->unused_bytes;
}

typedef enum {
    SIMT_MBARRIER_INITIALISED,
    SIMT_MBARRIER_ARRIVED,         /* or it has counted bytes */
    SIMT_MBARRIER_PHASE_COMPLETED, /* by the arrival that has just been announced */
    SIMT_MBARRIER_PASSED           /* a wait has found its phase complete */
} simt_mbarrier_event;

/* `user` is what the observer was added with. `state` is its `block_state_size` bytes for the block, which
 * are zero at first, and pass as they are from a block that has ended to one that starts. */
typedef struct {
    size_t block_state_size;
    unsigned spaces; /* 1 << ptx_space, for each space whose accesses it wants */

    /* `polls` says whether the kernel has an instruction by which a thread may wait for another: a strong
     * load, an atomic whose result is used, or a wait for an mbarrier. */
    void (*launch_started)(void *user, bool polls);
    void (*block_started)(void *user, void *state, uint64_t block, uint32_t shared_size);
    /* Not called for the blocks that a fault or an interruption leaves unfinished. */
    void (*block_ended)(void *user, void *state);
    void (*block_state_freed)(void *user, void *state);
    /* The last call, however the launch has ended, and also if it could not start. */
    void (*launch_ended)(void *user);

    /* Just before memory is touched, and just after. An observer may hold a lock from one to the other. */
    void (*access)(void *user, void *state, const simt_warp_access *access);
    void (*access_done)(void *user, void *state, const simt_warp_access *access);

    void (*fence)(void *user, void *state, const simt_place *place, simt_semantics semantics,
                  simt_scope scope);
    /* The lanes have met at an instruction whose member mask is `members`. `orders_memory` is true for
     * bar.warp.sync and around a matrix transfer, and false for shfl.sync, vote.sync and their kin. */
    void (*warp_synced)(void *user, void *state, const simt_place *place, uint32_t members,
                        bool orders_memory);
    void (*barrier_reached)(void *user, void *state, const simt_place *place, uint32_t barrier);
    /* `warps` has a bit for each that waited. `is_whole_block` says that all the others have exited. */
    void (*barrier_completed)(void *user, void *state, uint32_t barrier, uint32_t warps, bool is_whole_block);
    /* `address` is in shared memory. */
    void (*mbarrier)(void *user, void *state, const simt_place *place, uint32_t address,
                     simt_mbarrier_event event);
    /* The device's malloc() has given out this block. */
    void (*heap_allocated)(void *user, void *state, uint64_t address, uint64_t size);
    /* Some threads have made a mistake that does not stop a GPU. The record is about the first of them. */
    void (*misused)(void *user, void *state, const struct simt_fault *misuse, unsigned threads);
    /* The same for threads that shuffle from a lane which does not take part. They may drop the result. */
    void (*shuffled_undefined)(void *user, void *state, const struct simt_fault *misuse, unsigned threads);
    /* In a kernel that has a loop which only waits for memory to change, any loop goes round again.
     * `is_spinning` says that it is such a loop, and has read the same as last time. If the hook then returns
     * true, the launch stops with SIMT_ENDLESS_SPIN. */
    bool (*looped)(void *user, bool is_spinning);
} simt_observer;

typedef struct simt_observers {
    struct {
        const simt_observer *hooks;
        void *user;
    } items[SIMT_OBSERVER_LIMIT];
    unsigned count;
} simt_observers;

/* `hooks` must outlast the launch, and the list must have room. */
static inline void simt_add_observer(simt_observers *list, const simt_observer *hooks, void *user) {
    list->items[list->count].hooks = hooks;
    list->items[list->count++].user = user;
}

#endif
