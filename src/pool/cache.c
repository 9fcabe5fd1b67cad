#include "cache.h"
#include "os/sanitizer.h"

#include <string.h>

enum { FIRST_BUCKET_BITS = 6 };

/* The buckets are the only host memory that one thread may allocate and another free with only the cache's
 * lock between them. Annotating them, and not the lock, keeps that cost off the fast path. */
static pool_block **new_buckets(size_t count) {
    pool_block **buckets = cushim_os_aligned_alloc(CACHE_LINE_PAIR, count * sizeof(void *));
    if (!buckets)
        return NULL;
    memset(buckets, 0, count * sizeof(void *));
    cushim_os_annotate_release(buckets);
    return buckets;
}

static void free_buckets(pool_block **buckets) {
    cushim_os_annotate_acquire(buckets);
    cushim_os_aligned_free(buckets);
}

stream_cache *cushim_cache_new(void) {
    stream_cache *cache = cushim_os_aligned_alloc(CACHE_LINE_PAIR, sizeof *cache);
    if (!cache)
        return NULL;
    memset(cache, 0, sizeof *cache);
    cache->bucket_shift = 64 - FIRST_BUCKET_BITS;
    cache->buckets = new_buckets(1 << FIRST_BUCKET_BITS);
    if (cache->buckets)
        return cache;
    cushim_os_aligned_free(cache);
    return NULL;
}

void cushim_cache_delete(stream_cache *cache) {
    free_buckets(cache->buckets);
    cushim_os_aligned_free(cache);
}

/* Free blocks */

/* Passes on a free dedicated segment only if a block of `size` would fill most of it. */
static inline pool_block *if_well_filled(const stream_cache *cache, pool_block *segment, size_t size) {
    if (!segment || !fills_most_of(segment->size, size))
        return NULL;
    return segment->size <= cache->loose_limit || segment->size == size ? segment : NULL;
}

pool_block *cushim_cache_search(const stream_cache *cache, size_t size) {
    pool_block *block = bin_search(&cache->bins[IN_SHARED], size);
    if (!block)
        block = bin_search(&cache->bins[IN_SLAB], size);
    return block ? block : if_well_filled(cache, bin_search(&cache->bins[WHOLE_DEDICATED], size), size);
}

static inline void link_neighbours(pool_block *lower, pool_block *upper) {
    lower->after = upper;
    if (upper)
        atomic_store_explicit(&upper->before, lower, memory_order_release);
}

/* Shrinks a block that is in no bin to `size`, and puts the remainder in a bin. */
static inline void split(stream_cache *cache, pool_block *block, size_t size) {
    if (block->size == size)
        return;
    pool_block *rest = cache_take_spare(cache);
    rest->address = block->address + size;
    rest->size = block->size - size;
    rest->kind = block->kind;
    atomic_store_explicit(&rest->cache, cache, memory_order_relaxed);
    link_neighbours(rest, block->after);
    link_neighbours(block, rest);
    block->size = size;
    bin_insert(&cache->bins[rest->kind], rest);
}

void cushim_cache_cut(stream_cache *cache, pool_block *block, size_t size) {
    bin_remove(&cache->bins[block->kind], block);
    if (block->kind == WHOLE_DEDICATED)
        block->kind = IN_DEDICATED;
    split(cache, block, size);
}

static inline bool can_merge(const stream_cache *cache, const pool_block *neighbour, unsigned char kind) {
    return neighbour && atomic_load_explicit(&neighbour->cache, memory_order_relaxed) == cache &&
           neighbour->in_bin && neighbour->kind == kind;
}

static inline void absorb(stream_cache *cache, pool_block *lower, pool_block *upper) {
    lower->size += upper->size;
    link_neighbours(lower, upper->after);
    cache_add_spare(cache, upper);
}

/* Merges a free block with its free neighbours, and puts it in a bin. If that frees a whole slab, a second
 * pass merges the slab with the large blocks around it. */
static inline void merge_and_insert(stream_cache *cache, pool_block *block) {
    for (unsigned char kind = block->kind;; block->kind = kind = IN_SHARED) {
        pool_bins *bins = &cache->bins[kind];
        pool_block *after = block->after;
        if (can_merge(cache, after, kind)) {
            bin_remove(bins, after);
            absorb(cache, block, after);
        }
        pool_block *before = atomic_load_explicit(&block->before, memory_order_acquire);
        if (can_merge(cache, before, kind)) {
            bin_remove(bins, before);
            absorb(cache, before, block);
            block = before;
        }
        if (kind == IN_SLAB) {
            if (block->size >= SLAB)
                continue;
        } else if (UNLIKELY(kind != IN_SHARED) && is_whole_segment(block)) {
            block->kind = WHOLE_DEDICATED;
            bins = &cache->bins[WHOLE_DEDICATED];
        }
        bin_insert(bins, block);
        return;
    }
}

void cushim_cache_add_free(stream_cache *cache, pool_block *block) {
    block->cache = cache;
    block->kind = is_dedicated(block) ? IN_DEDICATED : IN_SHARED;
    merge_and_insert(cache, block);
}

void cushim_cache_share_segment(stream_cache *cache, pool_block *segment) {
    bin_remove(&cache->bins[WHOLE_DEDICATED], segment);
    segment->kind = IN_SHARED;
    bin_insert(&cache->bins[IN_SHARED], segment);
}

pool_block *cushim_cache_take_all_free(stream_cache *cache) {
    pool_block *list = NULL;
    for (pool_bins *bins = cache->bins; bins < cache->bins + BLOCK_KINDS; bins++)
        for (pool_block *block; (block = bin_fit(bins, ALIGNMENT)); list = block) {
            bin_remove(bins, block);
            block->cache = NULL;
            block->next = list;
        }
    return list;
}

/* Live blocks */

static inline size_t bucket_count(const stream_cache *cache) {
    return (size_t)1 << (64 - cache->bucket_shift);
}

static inline pool_block **bucket_of(const stream_cache *cache, cushim_ptr address) {
    /* Folding first spreads blocks whose size is a large power of two. */
    return &cache->buckets[(address ^ address >> 17) * 0x9e3779b97f4a7c15U >> cache->bucket_shift];
}

static inline void chain(stream_cache *cache, pool_block *block) {
    pool_block **bucket = bucket_of(cache, block->address);
    block->next = *bucket;
    *bucket = block;
}

/* If the host has no memory, the chains just get longer. */
COLD NOINLINE static void double_buckets(stream_cache *cache) {
    size_t count = bucket_count(cache);
    pool_block **old = cache->buckets;
    pool_block **buckets = new_buckets(2 * count);
    if (!buckets)
        return;
    cache->buckets = buckets;
    cache->bucket_shift--;
    for (size_t i = 0; i < count; i++)
        for (pool_block *block = old[i], *next; block; block = next) {
            next = block->next;
            chain(cache, block);
        }
    free_buckets(old);
}

static inline void add_live(stream_cache *cache, pool_block *block) {
    chain(cache, block);
    cache->live_bytes += block->size;
    if (++cache->live_blocks > bucket_count(cache) / 2)
        double_buckets(cache);
}

static inline pool_block **link_to(const stream_cache *cache, cushim_ptr address) {
    pool_block **link = bucket_of(cache, address);
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    return link;
}

static inline pool_block *unlink_live(stream_cache *cache, pool_block **link) {
    pool_block *block = *link;
    *link = block->next;
    cache->live_blocks--;
    cache->live_bytes -= block->size;
    return block;
}

pool_block *cushim_cache_find_live(stream_cache *cache, cushim_ptr address) {
    return *link_to(cache, address);
}

void cushim_cache_remove_live(stream_cache *cache, pool_block *block) {
    unlink_live(cache, link_to(cache, block->address));
    block->needs_slow_free = false;
}

/* Takes a free block of at least `size` out of its bin, or gives null. */
static inline pool_block *take_fit(stream_cache *cache, size_t size, bool thorough) {
    bool small = size <= cache->small_bytes;
    pool_bins *bins = &cache->bins[small ? IN_SLAB : IN_SHARED];
    pool_block *block = bin_fit(bins, size);
    if (block) {
        bin_remove(bins, block);
        return block;
    }
    if (small && (block = bin_fit(&cache->bins[IN_SHARED], SLAB))) {
        bin_remove(&cache->bins[IN_SHARED], block);
        split(cache, block, SLAB);
        block->kind = IN_SLAB;
        return block;
    }
    block = if_well_filled(cache, bin_fit(&cache->bins[WHOLE_DEDICATED], size), size);
    if (UNLIKELY(block)) {
        bin_remove(&cache->bins[WHOLE_DEDICATED], block);
        block->kind = IN_DEDICATED;
        return block;
    }
    block = thorough ? cushim_cache_search(cache, size)
                     : bin_fit(&cache->bins[small ? IN_SHARED : IN_SLAB], size);
    if (block)
        cushim_cache_cut(cache, block, block->size);
    return block;
}

cushim_ptr cushim_cache_alloc(stream_cache *cache, size_t size, bool thorough) {
    pool_block *block = cache_has_records(cache) ? take_fit(cache, size, thorough) : NULL;
    if (!block)
        return 0;
    split(cache, block, size);
    add_live(cache, block);
    return block->address;
}

cushim_ptr cushim_cache_alloc_from(stream_cache *cache, pool_block *block, size_t size) {
    cushim_cache_cut(cache, block, size);
    add_live(cache, block);
    return block->address;
}

cushim_ptr cushim_cache_alloc_from_end(stream_cache *cache, pool_block *block, size_t size) {
    if (block->size == size)
        return cushim_cache_alloc_from(cache, block, size);
    cushim_cache_cut(cache, block, block->size - size);
    cushim_ptr address = cushim_cache_alloc_from(cache, block->after, size);
    bin_insert(&cache->bins[block->kind], block);
    return address;
}

bool cushim_cache_free(stream_cache *cache, cushim_ptr address) {
    pool_block **link = link_to(cache, address);
    if (!*link || (*link)->needs_slow_free)
        return false;
    merge_and_insert(cache, unlink_live(cache, link));
    return true;
}

void cushim_cache_move_live(stream_cache *to, stream_cache *from) {
    for (size_t i = 0; from->live_blocks; i++)
        while (from->buckets[i]) {
            pool_block *block = unlink_live(from, &from->buckets[i]);
            block->cache = to;
            add_live(to, block);
        }
    while (from->spare)
        cache_add_spare(to, cache_take_spare(from));
}
