/* A stream cache holds the blocks of one stream: the free ones in bins by size, and the live ones in a hash
 * table by address. Nothing here calls the driver.
 *
 * Call these functions with the cache locked. A block moves to another cache only under the pool's mutex. */
#ifndef CUSHIM_POOL_CACHE_H
#define CUSHIM_POOL_CACHE_H

#include "bins.h"
#include "os/memory.h"
#include "os/spinlock.h"
#include "stream_key.h"

/* A small live block between two large free ones keeps them from merging. So small blocks are cut from slabs
 * of their own. A slab that is wholly free becomes an ordinary large block again. */
enum { SMALL_BLOCK = 512 << 10, SLAB = 2 << 20 };

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the padding keeps the two parts apart. */
struct stream_cache {
    /* Every thread that looks for a cache reads these, so they lie apart from the fields that change often.
     */
    _Atomic stream_key key; /* 0 while no stream has this cache */
    stream_cache *_Atomic next_in_directory;
    stream_cache *next; /* in the pool's list of all caches */

    _Alignas(CACHE_LINE_PAIR) os_spinlock lock; /* never held across a driver call */
    unsigned bucket_shift;
    pool_block **buckets;
    pool_block *spare; /* unused records */
    size_t live_blocks;
    size_t live_bytes;
    size_t grown_bytes; /* of the shared segments made for it; under the pool's mutex */
    size_t small_bytes; /* the largest block that goes into a slab */
    /* The largest dedicated segment that a smaller block may reuse; see cushim_placement_loose_limit(). It is
     * the same in all caches, and changes only under the pool's mutex. */
    size_t loose_limit;
    bool was_drained; /* another stream has taken all its free blocks; under the pool's mutex */
    pool_bins bins[BLOCK_KINDS];
};

static inline void cache_lock(stream_cache *cache) {
    cushim_os_spin_lock(&cache->lock);
}

static inline void cache_unlock(stream_cache *cache) {
    cushim_os_spin_unlock(&cache->lock);
}

static inline void cache_add_spare(stream_cache *cache, pool_block *record) {
    record->next = cache->spare;
    cache->spare = record;
}

static inline pool_block *cache_take_spare(stream_cache *cache) {
    pool_block *record = cache->spare;
    cache->spare = record->next;
    return record;
}

/* Whether there are records enough for an allocation, which may cut a slab and then a block. */
static inline bool cache_has_records(const stream_cache *cache) {
    return cache->spare && cache->spare->next;
}

/* Whether a segment, given by its first block, is one free block of this cache. */
static inline bool is_free_segment(const stream_cache *cache, const pool_block *segment) {
    return segment->cache == cache && segment->in_bin && !segment->after;
}

/* Whether a block of `size` fills at least two thirds of a segment that holds it. */
static inline bool fills_most_of(size_t segment, size_t size) {
    return segment - size <= size / 2;
}

/* Null if the host has no memory. */
stream_cache *cushim_cache_new(void);
void cushim_cache_delete(stream_cache *cache);

/* Returns a free block of at least `size`, or null. Of dedicated segments it considers only whole ones that
 * `size` would fill to two thirds, or above `loose_limit` exactly. Unlike bin_fit() it overlooks none, and so
 * may take longer. */
pool_block *cushim_cache_search(const stream_cache *cache, size_t size);

/* Turns a wholly free dedicated segment into a shared one. */
void cushim_cache_share_segment(stream_cache *cache, pool_block *segment);

/* Takes the first `size` bytes of a free block out of the bins. Needs a spare record for the remainder. */
void cushim_cache_cut(stream_cache *cache, pool_block *block, size_t size);

/* Allocates a block of `size`. Returns 0 if none fits, or if records are lacking. With `thorough` it searches
 * as cushim_cache_search() does; otherwise it takes constant time. */
cushim_ptr cushim_cache_alloc(stream_cache *cache, size_t size, bool thorough);

/* Allocates the first `size` bytes of a free block. Needs a spare record. */
cushim_ptr cushim_cache_alloc_from(stream_cache *cache, pool_block *block, size_t size);

/* The same for its last `size` bytes. */
cushim_ptr cushim_cache_alloc_from_end(stream_cache *cache, pool_block *block, size_t size);

/* Frees the live block at this address. Returns false if there is none, or if it has `needs_slow_free`. */
bool cushim_cache_free(stream_cache *cache, cushim_ptr address);

/* Adopts a block that is in no list as a free one, and merges it with its neighbours. */
void cushim_cache_add_free(stream_cache *cache, pool_block *block);

pool_block *cushim_cache_find_live(stream_cache *cache, cushim_ptr address);
void cushim_cache_remove_live(stream_cache *cache, pool_block *block);

/* Empties the bins into a list of blocks that have no cache. */
pool_block *cushim_cache_take_all_free(stream_cache *cache);

/* Moves the live blocks and spare records. Both caches are locked. */
void cushim_cache_move_live(stream_cache *to, stream_cache *from);

#endif
