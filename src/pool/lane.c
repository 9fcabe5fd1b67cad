#include "lane.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FIRST_BUCKET_BITS = 6 };

void cushim_lane_contend(pool_lane *lane) {
    enum { SPINS = 200, YIELDS = 50 };
    for (uint64_t tries = 0; atomic_load_explicit(&lane->locked, memory_order_relaxed) ||
                             atomic_exchange_explicit(&lane->locked, true, memory_order_acquire);
         tries++) {
        /* Yielding does not let an owner of lower priority run; sleeping does. */
        if (tries >= SPINS + YIELDS)
            nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
        else if (tries >= SPINS)
            sched_yield();
    }
}

static pool_block **new_buckets(size_t count) {
    pool_block **buckets = aligned_alloc(CACHE_LINES, count * sizeof(void *));
    return buckets ? memset(buckets, 0, count * sizeof(void *)) : NULL;
}

pool_lane *cushim_lane_new(void) {
    pool_lane *lane = aligned_alloc(CACHE_LINES, sizeof *lane);
    if (!lane)
        return NULL;
    memset(lane, 0, sizeof *lane);
    lane->bucket_shift = 64 - FIRST_BUCKET_BITS;
    lane->buckets = new_buckets(1 << FIRST_BUCKET_BITS);
    if (lane->buckets)
        return lane;
    free(lane);
    return NULL;
}

void cushim_lane_delete(pool_lane *lane) {
    free(lane->buckets);
    free(lane);
}

/* Free blocks */

static inline unsigned bin_of(size_t size) {
    size_t units = size >> ALIGNMENT_BITS;
    unsigned shift = (unsigned)(63 - COLUMN_BITS - __builtin_clzll(units | COLUMNS));
    return shift * COLUMNS + (unsigned)(units >> shift);
}

static inline void bin_insert(pool_lane *lane, pool_block *block) {
    unsigned bin = bin_of(block->size);
    block->in_bin = true;
    block->previous = NULL;
    block->next = lane->bins[bin];
    if (block->next)
        block->next->previous = block;
    lane->bins[bin] = block;
    lane->columns[bin / COLUMNS] |= 1U << bin % COLUMNS;
    lane->rows |= (uint64_t)1 << bin / COLUMNS;
}

static inline void bin_remove(pool_lane *lane, pool_block *block) {
    if (block->next)
        block->next->previous = block->previous;
    if (block->previous) {
        block->previous->next = block->next;
    } else {
        unsigned bin = bin_of(block->size);
        lane->bins[bin] = block->next;
        if (!block->next && !(lane->columns[bin / COLUMNS] &= ~(1U << bin % COLUMNS)))
            lane->rows &= ~((uint64_t)1 << bin / COLUMNS);
    }
    block->in_bin = false;
    block->uses = NULL;
}

static inline pool_block *fit(const pool_lane *lane, size_t size) {
    unsigned bin = bin_of(size);
    pool_block *first = lane->bins[bin];
    if (first && first->size >= size)
        return first;
    unsigned row = bin / COLUMNS;
    uint32_t columns = lane->columns[row] & (~1U << bin % COLUMNS);
    if (!columns) {
        uint64_t rows = lane->rows & (~(uint64_t)1 << row);
        if (!rows)
            return NULL;
        row = (unsigned)__builtin_ctzll(rows);
        columns = lane->columns[row];
    }
    return lane->bins[row * COLUMNS + (unsigned)__builtin_ctz(columns)];
}

pool_block *cushim_lane_fit(const pool_lane *lane, size_t size, bool thorough) {
    pool_block *block = fit(lane, size);
    if (block || !thorough)
        return block;
    block = lane->bins[bin_of(size)];
    while (block && block->size < size)
        block = block->next;
    return block;
}

static inline void link_neighbours(pool_block *lower, pool_block *upper) {
    lower->after = upper;
    if (upper)
        atomic_store_explicit(&upper->before, lower, memory_order_release);
}

static inline void cut(pool_lane *lane, pool_block *block, size_t size) {
    bin_remove(lane, block);
    if (block->size == size)
        return;
    pool_block *rest = lane_take_spare(lane);
    rest->address = block->address + size;
    rest->size = block->size - size;
    atomic_store_explicit(&rest->lane, lane, memory_order_relaxed);
    link_neighbours(rest, block->after);
    link_neighbours(block, rest);
    block->size = size;
    bin_insert(lane, rest);
}

void cushim_lane_cut(pool_lane *lane, pool_block *block, size_t size) {
    cut(lane, block, size);
}

static inline bool can_merge(const pool_lane *lane, const pool_block *neighbour) {
    return neighbour && atomic_load_explicit(&neighbour->lane, memory_order_relaxed) == lane &&
           neighbour->in_bin;
}

static inline void absorb(pool_lane *lane, pool_block *lower, pool_block *upper) {
    lower->size += upper->size;
    link_neighbours(lower, upper->after);
    lane_add_spare(lane, upper);
}

static inline void merge_and_insert(pool_lane *lane, pool_block *block) {
    pool_block *after = block->after;
    if (can_merge(lane, after)) {
        bin_remove(lane, after);
        absorb(lane, block, after);
    }
    pool_block *before = atomic_load_explicit(&block->before, memory_order_acquire);
    if (can_merge(lane, before)) {
        bin_remove(lane, before);
        absorb(lane, before, block);
        block = before;
    }
    bin_insert(lane, block);
}

void cushim_lane_add_free(pool_lane *lane, pool_block *block) {
    block->lane = lane;
    merge_and_insert(lane, block);
}

pool_block *cushim_lane_take_all_free(pool_lane *lane) {
    pool_block *list = NULL;
    for (pool_block *block; (block = fit(lane, ALIGNMENT)); list = block) {
        bin_remove(lane, block);
        block->lane = NULL;
        block->next = list;
    }
    return list;
}

/* Live blocks */

static inline size_t bucket_count(const pool_lane *lane) {
    return (size_t)1 << (64 - lane->bucket_shift);
}

static inline pool_block **bucket_of(const pool_lane *lane, cushim_ptr address) {
    /* Folding first spreads blocks whose size is a large power of two. */
    return &lane->buckets[(address ^ address >> 17) * 0x9e3779b97f4a7c15U >> lane->bucket_shift];
}

static inline void chain(pool_lane *lane, pool_block *block) {
    pool_block **bucket = bucket_of(lane, block->address);
    block->next = *bucket;
    *bucket = block;
}

/* If the host has no memory, the chains just get longer. */
__attribute__((cold, noinline)) static void double_buckets(pool_lane *lane) {
    size_t count = bucket_count(lane);
    pool_block **old = lane->buckets;
    pool_block **buckets = new_buckets(2 * count);
    if (!buckets)
        return;
    lane->buckets = buckets;
    lane->bucket_shift--;
    for (size_t i = 0; i < count; i++)
        for (pool_block *block = old[i], *next; block; block = next) {
            next = block->next;
            chain(lane, block);
        }
    free(old);
}

static inline void add_live(pool_lane *lane, pool_block *block) {
    chain(lane, block);
    lane->live_bytes += block->size;
    if (++lane->live_blocks > bucket_count(lane) / 2)
        double_buckets(lane);
}

static inline pool_block **link_to(const pool_lane *lane, cushim_ptr address) {
    pool_block **link = bucket_of(lane, address);
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    return link;
}

static inline pool_block *unlink_live(pool_lane *lane, pool_block **link) {
    pool_block *block = *link;
    *link = block->next;
    lane->live_blocks--;
    lane->live_bytes -= block->size;
    return block;
}

pool_block *cushim_lane_find_live(pool_lane *lane, cushim_ptr address) {
    return *link_to(lane, address);
}

void cushim_lane_remove_live(pool_lane *lane, pool_block *block) {
    unlink_live(lane, link_to(lane, block->address));
    block->guarded = false;
}

cushim_ptr cushim_lane_alloc(pool_lane *lane, size_t size, bool thorough) {
    pool_block *block = thorough ? cushim_lane_fit(lane, size, true) : fit(lane, size);
    if (!block || !lane->spare)
        return 0;
    cut(lane, block, size);
    add_live(lane, block);
    return block->address;
}

bool cushim_lane_free(pool_lane *lane, cushim_ptr address) {
    pool_block **link = link_to(lane, address);
    if (!*link || (*link)->guarded)
        return false;
    merge_and_insert(lane, unlink_live(lane, link));
    return true;
}

void cushim_lane_hand_over(pool_lane *to, pool_lane *from) {
    for (size_t i = 0; from->live_blocks; i++)
        while (from->buckets[i]) {
            pool_block *block = unlink_live(from, &from->buckets[i]);
            block->lane = to;
            add_live(to, block);
        }
    while (from->spare)
        lane_add_spare(to, lane_take_spare(from));
}
