/* Taking segments from the driver, and giving them back. */
#include "loader/settings.h"
#include "state.h"

#include <stdlib.h>

/* Call after a change to the reserved bytes or the capacity. */
static void update_loose_limit(cushim_pool *pool) {
    size_t limit = cushim_placement_loose_limit(&pool->placement, pool->stats.reserved_bytes);
    if (limit == pool->orphans->loose_limit)
        return;
    for (stream_cache *cache = pool->caches; cache; cache = cache->next) {
        cache_lock(cache);
        cache->loose_limit = limit;
        cache_unlock(cache);
    }
}

/* Also updates the pool's idea of its capacity, which others on the device may have changed. */
static segment_plan plan_segment(const pool_request *request, size_t size) {
    cushim_pool *pool = request->pool;
    stream_cache *cache = request->cache;
    size_t reserved = pool->stats.reserved_bytes;
    size_t available;
    if (DRIVER_HAS(cuMemGetInfo_v2) && DRIVER(cuMemGetInfo_v2)(&available, &(size_t){0}) == CUDA_SUCCESS)
        pool->placement.capacity = reserved + MIN(available, pool->limit - reserved);
    update_loose_limit(pool);
    cache_lock(cache);
    placement_usage usage = {.limit = pool->limit,
                             .reserved = reserved,
                             .stream_grown = cache->grown_bytes,
                             .stream_live = cache->live_bytes,
                             .stream_blocks = cache->live_blocks};
    cache_unlock(cache);
    return cushim_placement_plan(&pool->placement, &usage, size);
}

static bool reserve_slot(cushim_pool *pool) {
    /* A segment that is being freed keeps its place in the array, in case the driver refuses to free it. */
    if (pool->segment_count + pool->releasing < pool->segment_capacity)
        return true;
    size_t capacity = 2 * pool->segment_capacity + 16;
    pool_segment *segments = realloc(pool->segments, capacity * sizeof *segments);
    if (!segments)
        return false;
    pool->segments = segments;
    pool->segment_capacity = capacity;
    return true;
}

/* Allocates a segment, halving it while the device has no room. Sets its size to 0 if not even `size` bytes
 * fit. */
static cushim_status allocate_segment(const pool_request *request, pool_block *segment, size_t size) {
    for (;;) {
        request->pool->stats.driver_allocs++;
        CUresult result = DRIVER(cuMemAlloc_v2)(&segment->address, segment->size);
        if (result != CUDA_ERROR_OUT_OF_MEMORY)
            return checked(request->call, SLOT_cuMemAlloc_v2, result);
        if (segment->size == size) {
            segment->size = 0;
            return CUSHIM_OK;
        }
        segment->size = segment->size / 2 > size ? segment->size / 2 / size * size : size;
    }
}

cushim_status cushim_pool_grow(const pool_request *request, size_t size) {
    cushim_pool *pool = request->pool;
    stream_cache *cache = request->cache;
    if (pool->limit - pool->stats.reserved_bytes < size)
        return CUSHIM_OK;
    cache_lock(cache);
    pool_block *segment =
        reserve_slot(pool) && cushim_pool_add_records(pool, cache) ? cache_take_spare(cache) : NULL;
    cache_unlock(cache);
    if (!segment)
        return out_of_host_memory(request->call);

    segment_plan plan = plan_segment(request, size);
    segment->size = plan.bytes;
    segment->kind = plan.dedicated ? IN_DEDICATED : IN_SHARED;
    cushim_status status = allocate_segment(request, segment, size);
    if (status != CUSHIM_OK || !segment->size) {
        cache_lock(cache);
        cache_add_spare(cache, segment);
        cache_unlock(cache);
        return status;
    }
    if (pool->annotations)
        pool->annotations->add_arena(segment->address, segment->size);
    segment->before = segment->after = NULL;
    pool->segments[pool->segment_count++] = (pool_segment){segment, segment->size};
    if (!plan.dedicated)
        cache->grown_bytes += segment->size;
    pool->stats.reserved_bytes += segment->size;
    pool->stats.peak_bytes = MAX(pool->stats.peak_bytes, pool->stats.reserved_bytes);
    update_loose_limit(pool);
    cushim_log(CUSHIM_LOG_MEMORY, "pool %p: reserved %zu bytes at 0x%llx; it holds %zu", (void *)pool,
               segment->size, segment->address, pool->stats.reserved_bytes);
    cushim_pool_move(cache, cache, segment);
    return CUSHIM_OK;
}

void cushim_pool_begin_release(cushim_pool *pool, size_t index, pool_block **list) {
    pool_block *segment = pool->segments[index].first;
    pool->segments[index] = pool->segments[--pool->segment_count];
    pool->releasing++;
    segment->next = *list;
    *list = segment;
}

static void end_release(cushim_pool *pool) {
    pool->releasing--;
    cushim_os_broadcast(&pool->released);
}

static void forget_segment(cushim_pool *pool, stream_cache *cache, pool_block *segment) {
    pool->stats.reserved_bytes -= segment->size;
    update_loose_limit(pool);
    if (!is_dedicated(segment))
        cache->grown_bytes -= MIN(cache->grown_bytes, segment->size);
    cushim_log(CUSHIM_LOG_MEMORY, "pool %p: gave back %zu bytes at 0x%llx; it holds %zu", (void *)pool,
               segment->size, segment->address, pool->stats.reserved_bytes);
    cache_lock(cache);
    cache_add_spare(cache, segment);
    cache_unlock(cache);
    cushim_cache_releases++;
    end_release(pool);
}

cushim_status cushim_pool_free_segment(const pool_request *request, pool_block *segment) {
    cushim_pool *pool = request->pool;
    /* Another thread may not yet have annotated its free of a block here. Let it finish before the address
     * can belong to somebody else. */
    if (pool->annotations) {
        cushim_os_lock(&pool->annotation_mutex);
        cushim_os_unlock(&pool->annotation_mutex);
    }
    cushim_status status = CALL(request->call, cuMemFree_v2, segment->address);
    cushim_os_lock(&pool->mutex);
    pool->stats.driver_frees++;
    if (status == CUSHIM_OK)
        forget_segment(pool, request->cache, segment);
    cushim_os_unlock(&pool->mutex);
    return status;
}

void cushim_pool_cancel_release(const pool_request *request, pool_block *segment, bool reusable) {
    cushim_pool *pool = request->pool;
    cushim_os_lock(&pool->mutex);
    pool->segments[pool->segment_count++] = (pool_segment){segment, segment->size};
    if (reusable)
        cushim_pool_move(request->cache, request->cache, segment);
    end_release(pool);
    cushim_os_unlock(&pool->mutex);
}

/* Removes wholly free segments from the cache and the pool's array, down to `keep` bytes, and returns them as
 * a list. */
static pool_block *take_free_segments(cushim_pool *pool, stream_cache *cache, size_t keep) {
    pool_block *list = NULL;
    size_t reserved = pool->stats.reserved_bytes;
    cache_lock(cache);
    for (size_t i = pool->segment_count; i-- > 0 && reserved > keep;) {
        pool_block *segment = pool->segments[i].first;
        if (!is_free_segment(cache, segment))
            continue;
        cushim_cache_cut(cache, segment, segment->size);
        reserved -= segment->size;
        cushim_pool_begin_release(pool, i, &list);
    }
    cache_unlock(cache);
    return list;
}

cushim_status cushim_pool_shrink(const pool_request *request, size_t keep, bool *changed) {
    cushim_pool *pool = request->pool;
    pool_block *list = take_free_segments(pool, request->cache, keep);
    *changed = list || pool->releasing;
    while (!list && pool->releasing)
        cushim_os_wait(&pool->released, &pool->mutex);
    if (!list)
        return CUSHIM_OK;

    /* Unlock first: the work that we wait for may itself depend on another thread that needs the pool. */
    CUstream stream = stream_of_key(request->cache->key);
    cushim_os_unlock(&pool->mutex);
    cushim_status status = CALL(request->call, cuStreamSynchronize, stream);
    for (pool_block *segment = list, *next; segment; segment = next) {
        next = segment->next;
        if (status == CUSHIM_OK)
            status = cushim_pool_free_segment(request, segment);
        if (status != CUSHIM_OK)
            cushim_pool_cancel_release(request, segment, true);
    }
    cushim_os_lock(&pool->mutex);
    return status;
}
