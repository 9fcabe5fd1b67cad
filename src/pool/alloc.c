/* Allocating: the fast path, and the steps that are tried in turn when a stream's own cache has no fitting
 * block. */
#include "state.h"

static cushim_status alloc_from_own_cache(const pool_request *request, cushim_ptr *out, size_t size,
                                          bool thorough) {
    cache_lock(request->cache);
    bool has_records = cushim_pool_add_records(request->pool, request->cache);
    *out = cushim_cache_alloc(request->cache, size, thorough);
    cache_unlock(request->cache);
    if (!*out && has_records)
        *out = cushim_pool_fit_by_rules(request, size);
    return has_records ? CUSHIM_OK : out_of_host_memory(request->call);
}

/* Runs a step that may add blocks to the stream's cache, and returns from the function if the allocation then
 * succeeds. */
#define TRY_STEP(step, thorough)                                                                             \
    do {                                                                                                     \
        TRY(step);                                                                                           \
        TRY(alloc_from_own_cache(request, out, size, thorough));                                             \
        if (*out)                                                                                            \
            return CUSHIM_OK;                                                                                \
    } while (0)

static cushim_status take_from_others(const pool_request *request, cushim_ptr *out, size_t size,
                                      bool only_if_idle) {
    for (stream_cache *cache = request->pool->caches; cache && !*out; cache = cache->next)
        TRY_STEP(cushim_pool_take(request, cache, size, only_if_idle), false);
    return CUSHIM_OK;
}

/* A stream that has lost its free blocks to another takes small ones back before it grows. Otherwise each
 * shortage would add shared segments, until small blocks pinned all the memory. */
static cushim_status refill_if_drained(const pool_request *request, cushim_ptr *out, size_t size) {
    const cushim_pool *pool = request->pool;
    if (!request->cache->was_drained ||
        !cushim_placement_should_refill(&pool->placement, pool->stats.reserved_bytes, size))
        return CUSHIM_OK;
    TRY(take_from_others(request, out, size, true));
    TRY(take_from_others(request, out, size, false));
    request->cache->was_drained = *out != 0;
    return CUSHIM_OK;
}

/* The steps that come before the pool counts as full. */
static cushim_status find_or_grow(const pool_request *request, cushim_ptr *out, size_t size) {
    TRY_STEP(cushim_pool_collect_finished(request), false);
    TRY_STEP(cushim_pool_take(request, request->pool->orphans, size, true), false);
    TRY(refill_if_drained(request, out, size));
    if (*out)
        return CUSHIM_OK;
    TRY_STEP(cushim_pool_grow(request, size), true);
    return take_from_others(request, out, size, true);
}

static cushim_status find_by_waiting(const pool_request *request, cushim_ptr *out, size_t size) {
    for (pool_block **link = &request->pool->pending; *link;)
        TRY_STEP(cushim_pool_take_pending(request, &link), false);
    TRY(take_from_others(request, out, size, false));
    if (*out)
        return CUSHIM_OK;
    TRY_STEP(cushim_pool_gather(request), true);
    *out = cushim_pool_fit_loosely(request, size);
    return CUSHIM_OK;
}

static bool exceeds_limit(cushim_pool *pool, size_t size) {
    return pool->limit != SIZE_MAX && size > pool->limit - cushim_pool_count(pool).live_bytes;
}

/* Gives free segments back to the driver: the pool's own, and if the device is full, other pools' too.
 * Unlocks the mutex meanwhile. Sets `changed` if there may be room now. */
static cushim_status make_room(const pool_request *request, size_t size, reclaim_attempts *attempts,
                               bool *changed) {
    cushim_pool *pool = request->pool;
    size_t reserved = pool->stats.reserved_bytes;
    if (size > pool->limit - reserved)
        return cushim_pool_shrink(request, pool->limit - size, changed);
    /* If the device should have had room by its own figures, we cannot tell how much is lacking, so all free
     * segments go. */
    size_t capacity = pool->placement.capacity;
    bool is_known = size <= capacity && capacity - size < reserved;
    TRY(cushim_pool_shrink(request, is_known ? capacity - size : 0, changed));
    cushim_os_unlock(&pool->mutex);
    *changed |= cushim_reclaim_for_retry(attempts, pool->registration.device, &pool->registration);
    cushim_os_lock(&pool->mutex);
    return CUSHIM_OK;
}

/* Gives null if there is no room. */
static cushim_status find(const pool_request *request, cushim_ptr *out, size_t size) {
    reclaim_attempts attempts = reclaim_begin();
    for (bool changed = true; changed;) {
        TRY(find_or_grow(request, out, size));
        if (*out || exceeds_limit(request->pool, size))
            return CUSHIM_OK;
        TRY(find_by_waiting(request, out, size));
        if (*out)
            return CUSHIM_OK;
        TRY(make_room(request, size, &attempts, &changed));
    }
    *out = cushim_pool_fit_anywhere(request, size);
    return CUSHIM_OK;
}

static cushim_status no_room(const char *call, cushim_pool *pool, size_t bytes) {
    cushim_pool_stats stats = cushim_pool_count(pool);
    cushim_status status = cushim_fail(
        CUSHIM_ERROR_OUT_OF_MEMORY, call,
        "no room for %zu bytes; the pool has %zu bytes live, and %zu cached with no block that fits", bytes,
        stats.live_bytes, stats.cached_bytes);
    if (pool->limit != SIZE_MAX)
        cushim_add_detail(status, "its limit is %zu", pool->limit);
    size_t available;
    size_t total;
    if (DRIVER(cuMemGetInfo_v2)(&available, &total) == CUDA_SUCCESS)
        cushim_add_detail(status, "the device has %zu of %zu bytes free", available, total);
    return status;
}

static cushim_status alloc_in_context(pool_request *request, cushim_ptr *out, size_t bytes,
                                      cushim_stream stream) {
    if (!request->cache)
        TRY(cushim_pool_open_cache(request, stream));
    if (bytes <= LARGEST_BLOCK)
        TRY(find(request, out, block_size_for(bytes)));
    return *out ? CUSHIM_OK : no_room(request->call, request->pool, bytes);
}

NOINLINE static cushim_status alloc_slow_path(const char *call, cushim_pool *pool, cushim_ptr *out,
                                              size_t bytes, cushim_stream stream) {
    if (bytes == 0)
        return CUSHIM_OK;
    cushim_status status = CUSHIM_OK;
    cushim_os_lock(&pool->mutex);
    pool_request request = {call, pool, find_cache(pool, key_of(stream))};
    /* The fast path may have failed only for lack of block records, which is no reason to call the driver. */
    if (request.cache && bytes <= LARGEST_BLOCK)
        status = alloc_from_own_cache(&request, out, block_size_for(bytes), false);
    if (status == CUSHIM_OK && !*out) {
        owner_scope scope;
        status = cushim_owner_enter(call, &pool->owner, &scope);
        if (status == CUSHIM_OK)
            status = alloc_in_context(&request, out, bytes, stream);
        owner_leave(scope);
    }
    cushim_os_unlock(&pool->mutex);
    return status;
}

static inline cushim_status hand_out_block(const char *call, cushim_pool *pool, cushim_ptr *out, size_t bytes,
                                           cushim_stream stream) {
    stream_key key = key_of(stream);
    stream_cache *cache = find_cache(pool, key);
    if (cache && bytes - 1 < LARGEST_BLOCK) {
        cache_lock(cache);
        cushim_ptr address = cache->key == key ? cushim_cache_alloc(cache, block_size_for(bytes), false) : 0;
        cache_unlock(cache);
        *out = address;
        if (address)
            return CUSHIM_OK;
    }
    return alloc_slow_path(call, pool, out, bytes, stream);
}

NOINLINE static cushim_status hand_out_and_annotate(const char *call, cushim_pool *pool, cushim_ptr *out,
                                                    size_t bytes, cushim_stream stream) {
    TRY(hand_out_block(call, pool, out, bytes, stream));
    cushim_os_lock(&pool->annotation_mutex);
    pool->annotations->begin_call(call, RETURN_ADDRESS, NULL);
    pool->annotations->alloc_block(*out, bytes, stream);
    pool->annotations->end_call();
    cushim_os_unlock(&pool->annotation_mutex);
    return CUSHIM_OK;
}

cushim_status cushim_pool_alloc(cushim_pool *pool, cushim_ptr *out, size_t bytes, cushim_stream stream) {
    CLEAR_OUTPUT(out);
    REQUIRE_HANDLE(pool);
    TRY(owner_check_driver(__func__, &pool->owner));
    if (UNLIKELY(pool->annotations))
        return hand_out_and_annotate(__func__, pool, out, bytes, stream);
    return hand_out_block(__func__, pool, out, bytes, stream);
}
