#include "lane.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_BUCKET_BITS = 6 };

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

pool_block *cushim_lane_search(const pool_lane *lane, size_t size) {
    pool_block *block = NULL;
    for (const pool_bins *bins = lane->bins; bins < lane->bins + 2 && !block; bins++) {
        if (!(block = bin_fit(bins, size)))
            block = bins->first[bin_of(size)];
        while (block && block->size < size)
            block = block->next;
    }
    return block;
}

static inline void link_neighbours(pool_block *lower, pool_block *upper) {
    lower->after = upper;
    if (upper)
        atomic_store_explicit(&upper->before, lower, memory_order_release);
}

/* The block is in no bin. What it has beyond `size` goes into one. */
static inline void split(pool_lane *lane, pool_block *block, size_t size) {
    if (block->size == size)
        return;
    pool_block *rest = lane_take_spare(lane);
    rest->address = block->address + size;
    rest->size = block->size - size;
    rest->in_plot = block->in_plot;
    atomic_store_explicit(&rest->lane, lane, memory_order_relaxed);
    link_neighbours(rest, block->after);
    link_neighbours(block, rest);
    block->size = size;
    bin_insert(&lane->bins[rest->in_plot], rest);
}

void cushim_lane_cut(pool_lane *lane, pool_block *block, size_t size) {
    bin_remove(&lane->bins[block->in_plot], block);
    split(lane, block, size);
}

static inline bool can_merge(const pool_lane *lane, const pool_block *neighbour, bool in_plot) {
    return neighbour && atomic_load_explicit(&neighbour->lane, memory_order_relaxed) == lane &&
           neighbour->in_bin && neighbour->in_plot == in_plot;
}

static inline void absorb(pool_lane *lane, pool_block *lower, pool_block *upper) {
    lower->size += upper->size;
    link_neighbours(lower, upper->after);
    lane_add_spare(lane, upper);
}

static inline void merge_and_insert(pool_lane *lane, pool_block *block) {
    for (bool in_plot = block->in_plot;; block->in_plot = in_plot = false) {
        pool_bins *bins = &lane->bins[in_plot];
        pool_block *after = block->after;
        if (can_merge(lane, after, in_plot)) {
            bin_remove(bins, after);
            absorb(lane, block, after);
        }
        pool_block *before = atomic_load_explicit(&block->before, memory_order_acquire);
        if (can_merge(lane, before, in_plot)) {
            bin_remove(bins, before);
            absorb(lane, before, block);
            block = before;
        }
        if (!in_plot || block->size < PLOT) {
            bin_insert(bins, block);
            return;
        }
    }
}

void cushim_lane_add_free(pool_lane *lane, pool_block *block) {
    block->lane = lane;
    block->in_plot = false;
    merge_and_insert(lane, block);
}

pool_block *cushim_lane_take_all_free(pool_lane *lane) {
    pool_block *list = NULL;
    for (pool_block *block; (block = cushim_lane_search(lane, ALIGNMENT)); list = block) {
        bin_remove(&lane->bins[block->in_plot], block);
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

/* Takes a free block of at least `size` out of its bin, or gives null. */
static inline pool_block *take_fit(pool_lane *lane, size_t size, bool thorough) {
    bool small = size <= lane->small_bytes;
    pool_block *block = bin_fit(&lane->bins[small], size);
    if (!block && small && (block = bin_fit(&lane->bins[false], PLOT))) {
        cushim_lane_cut(lane, block, PLOT);
        block->in_plot = true;
        return block;
    }
    if (!block)
        block = thorough ? cushim_lane_search(lane, size) : bin_fit(&lane->bins[!small], size);
    if (block)
        bin_remove(&lane->bins[block->in_plot], block);
    return block;
}

cushim_ptr cushim_lane_alloc(pool_lane *lane, size_t size, bool thorough) {
    pool_block *block = lane_is_stocked(lane) ? take_fit(lane, size, thorough) : NULL;
    if (!block)
        return 0;
    split(lane, block, size);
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
