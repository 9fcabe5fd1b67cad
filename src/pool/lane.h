/* A lane: the blocks of one stream. Free ones lie in bins by size, as in TLSF, and live ones in a hash
 * table by address. Nothing here calls the driver.
 *
 * Every function but the lock's own is called with the lane locked. A block changes lane only under the
 * pool's mutex. */
#ifndef CUSHIM_SRC_POOL_LANE_H
#define CUSHIM_SRC_POOL_LANE_H

#include "sizes.h"
#include "stream_key.h"

#include <stdatomic.h>

enum {
    COLUMN_BITS = 5, /* a power of two is split into 32 bins */
    COLUMNS = 1 << COLUMN_BITS,
    ROWS = SIZE_BITS - ALIGNMENT_BITS - COLUMN_BITS + 2,
    CACHE_LINES = 128 /* processors fetch them in pairs */
};

typedef struct pool_lane pool_lane;
typedef struct pool_block pool_block;
typedef struct pool_use pool_use;

/* Neighbours in a segment may be of different lanes. Splitting and merging keep the lower record, so a lane
 * writes nothing of another's blocks but `before`, and reads nothing but `lane`. Records are freed only with
 * the pool, so a stale neighbour is still safe to ask for its lane. */
struct pool_block {
    cushim_ptr address;
    size_t size;
    pool_block *_Atomic before;
    pool_block *after;
    pool_lane *_Atomic lane; /* null on the way from one to another */
    pool_block *next;        /* in its bin, hash chain or other list */
    union {
        pool_block *previous; /* in its bin */
        pool_use *uses;       /* outside the bins: the other streams that use it */
    };
    bool in_bin;
    bool guarded; /* live, and known to the slow path: the fast one may not free it */
};

struct pool_lane {
    /* Read by all who look for a lane, so apart from what changes. */
    _Atomic stream_key key; /* 0 while the lane is vacant */
    pool_lane *_Atomic next_in_directory;
    pool_lane *next; /* of all the pool's */

    _Alignas(CACHE_LINES) atomic_bool locked;
    unsigned bucket_shift;
    pool_block **buckets;
    pool_block *spare; /* unused records */
    size_t live_blocks;
    size_t live_bytes;
    size_t grown_bytes; /* of the segments made for it; under the pool's mutex */
    uint64_t rows;      /* a bit for each that has a block */
    uint32_t columns[ROWS];
    pool_block *bins[ROWS * COLUMNS];
};

void cushim_lane_contend(pool_lane *lane);

/* A mutex would double the atomic operations, which are most of the fast path's time. The lock is never
 * held across a driver call. */
static inline void lane_lock(pool_lane *lane) {
    if (__builtin_expect(atomic_exchange_explicit(&lane->locked, true, memory_order_acquire), 0))
        cushim_lane_contend(lane);
}

static inline void lane_unlock(pool_lane *lane) {
    atomic_store_explicit(&lane->locked, false, memory_order_release);
}

static inline void lane_add_spare(pool_lane *lane, pool_block *record) {
    record->next = lane->spare;
    lane->spare = record;
}

static inline pool_block *lane_take_spare(pool_lane *lane) {
    pool_block *record = lane->spare;
    lane->spare = record->next;
    return record;
}

/* Null if the host has no memory. */
pool_lane *cushim_lane_new(void);
void cushim_lane_delete(pool_lane *lane);

/* A free block of at least `size`, or null. In constant time it may overlook one that is less than a
 * thirty-second larger; a thorough search does not. */
pool_block *cushim_lane_fit(const pool_lane *lane, size_t size, bool thorough);

/* Takes a free block out of its bin, and leaves there what it has beyond `size`. Needs a spare record. */
void cushim_lane_cut(pool_lane *lane, pool_block *block, size_t size);

/* Makes a live block of `size`. Gives 0 if none fits, or there is no spare record. */
cushim_ptr cushim_lane_alloc(pool_lane *lane, size_t size, bool thorough);

/* Frees a live block that is not guarded. Gives false if there is none at this address. */
bool cushim_lane_free(pool_lane *lane, cushim_ptr address);

/* Adopts a block that is in no list as a free one, and merges it with its neighbours. */
void cushim_lane_add_free(pool_lane *lane, pool_block *block);

pool_block *cushim_lane_find_live(pool_lane *lane, cushim_ptr address);
void cushim_lane_remove_live(pool_lane *lane, pool_block *block);

/* Empties the bins into a list of blocks that have no lane. */
pool_block *cushim_lane_take_all_free(pool_lane *lane);

/* Moves the live blocks and spare records. Both lanes are locked. */
void cushim_lane_hand_over(pool_lane *to, pool_lane *from);

#endif
