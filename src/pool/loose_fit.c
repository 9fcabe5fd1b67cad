/* Placing a block in a dedicated segment that is larger than it needs. That pins memory, so it takes a look
 * at the whole pool, which the fast path cannot afford. Only the request's cache is searched: after
 * cushim_pool_gather() it has all the free blocks. The static functions need that cache locked. */
#include "state.h"

/* The bytes of the segments that could be given back. */
static size_t free_segment_bytes(const pool_request *request) {
    const cushim_pool *pool = request->pool;
    size_t bytes = 0;
    for (size_t i = 0; i < pool->segment_count; i++)
        if (is_free_segment(request->cache, pool->segments[i].first))
            bytes += pool->segments[i].bytes;
    return bytes;
}

/* The bytes that are neither live nor in a segment that could be given back. */
static size_t pinned_waste(const pool_request *request, size_t cached) {
    return cached - MIN(cached, free_segment_bytes(request));
}

/* Whether a block of `size` may reuse a free dedicated segment, as far as later small blocks are concerned.
 * The other free segments count as room for them. */
static bool leaves_room(const pool_request *request, const pool_block *segment, size_t size) {
    const cushim_pool *pool = request->pool;
    /* In the second case, a new segment would be no smaller. */
    if (segment->size <= request->cache->loose_limit ||
        segment->size <= cushim_placement_dedicated_size(pool->limit, size))
        return true;
    size_t held = pool->stats.reserved_bytes - free_segment_bytes(request) + segment->size;
    return segment->size <= cushim_placement_loose_limit(&pool->placement, held);
}

static const pool_segment *segment_of(const cushim_pool *pool, const pool_block *block) {
    const pool_segment *segment = pool->segments;
    while (block->address - segment->first->address >= segment->bytes)
        segment++;
    return segment;
}

/* Cuts from the end of a free block that is nearer to an end of its segment. Once the segment's large block
 * is freed, the free memory is then in one piece. */
static cushim_ptr alloc_near_edge(const pool_request *request, pool_block *block, size_t size) {
    const pool_segment *segment = segment_of(request->pool, block);
    size_t below = (size_t)(block->address - segment->first->address);
    size_t above = segment->bytes - below - block->size;
    return below <= above ? cushim_cache_alloc_from(request->cache, block, size)
                          : cushim_cache_alloc_from_end(request->cache, block, size);
}

/* Of the blocks that are left over in dedicated segments and hold `size`, the one in the smallest segment, or
 * null. There may be very many, so it compares one from each bin. */
static pool_block *leftover_that_pins_least(const pool_request *request, size_t size) {
    const pool_bins *bins = &request->cache->bins[IN_DEDICATED];
    pool_block *best = NULL;
    size_t least = SIZE_MAX;
    for (pool_block *block = bin_search(bins, size); block && block->size < least;
         block = bin_fit(bins, block->size + ALIGNMENT)) {
        size_t pinned = segment_of(request->pool, block)->bytes;
        if (pinned < least) {
            best = block;
            least = pinned;
        }
    }
    return best;
}

static pool_block *well_filled_segment(const pool_request *request, size_t size) {
    pool_block *segment = bin_search(&request->cache->bins[WHOLE_DEDICATED], size);
    return segment && fills_most_of(segment->size, size) && leaves_room(request, segment, size) ? segment
                                                                                                : NULL;
}

/* The smallest free block that holds `size`, in a large segment that is not too large for it. */
static pool_block *block_in_large_segment(const pool_request *request, size_t size) {
    size_t largest = cushim_placement_largest_segment(size);
    const pool_bins *bins = &request->cache->bins[IN_DEDICATED];
    for (pool_block *block = bin_search(bins, size); block; block = bin_fit(bins, block->size + ALIGNMENT))
        if (segment_of(request->pool, block)->bytes <= largest)
            return block;
    pool_block *segment = bin_search(&request->cache->bins[WHOLE_DEDICATED], size);
    return segment && segment->size <= largest && leaves_room(request, segment, size) ? segment : NULL;
}

cushim_ptr cushim_pool_fit_by_rules(const pool_request *request, size_t size) {
    const placement_rules *rules = &request->pool->placement;
    if (rules->shares_all)
        return cushim_pool_fit_anywhere(request, size);
    stream_cache *cache = request->cache;
    cache_lock(cache);
    pool_block *block =
        rules->shares_large ? block_in_large_segment(request, size) : well_filled_segment(request, size);
    cushim_ptr address = block && cushim_pool_add_records(request->pool, cache)
                             ? cushim_cache_alloc_from(cache, block, size)
                             : 0;
    cache_unlock(cache);
    return address;
}

cushim_ptr cushim_pool_fit_loosely(const pool_request *request, size_t size) {
    cushim_pool *pool = request->pool;
    stream_cache *cache = request->cache;
    cushim_pool_stats stats = cushim_pool_count(pool);
    cushim_ptr address = 0;
    cache_lock(cache);
    pool_block *segment =
        cushim_pool_add_records(pool, cache) ? bin_search(&cache->bins[WHOLE_DEDICATED], size) : NULL;
    if (segment && cushim_placement_may_share(&pool->placement, segment->size, size)) {
        cushim_cache_share_segment(cache, segment);
        address = cushim_cache_alloc(cache, size, true);
    } else if (segment && leaves_room(request, segment, size) &&
               cushim_placement_may_waste(&pool->placement, segment->size, size, stats.live_bytes,
                                          pinned_waste(request, stats.cached_bytes))) {
        address = cushim_cache_alloc_from(cache, segment, size);
    }
    cache_unlock(cache);
    return address;
}

cushim_ptr cushim_pool_fit_anywhere(const pool_request *request, size_t size) {
    stream_cache *cache = request->cache;
    cache_lock(cache);
    pool_block *block = cushim_cache_search(cache, size);
    if (!block)
        block = leftover_that_pins_least(request, size);
    if (!block)
        block = bin_search(&cache->bins[WHOLE_DEDICATED], size);
    cushim_ptr address =
        block && cushim_pool_add_records(request->pool, cache) ? alloc_near_edge(request, block, size) : 0;
    cache_unlock(cache);
    return address;
}
