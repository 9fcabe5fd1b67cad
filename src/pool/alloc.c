/* Allocating: the fast path, and what is tried in turn when a stream's own blocks do not do. */
#include "state.h"

cushim_pool_stats cushim_pool_count(cushim_pool *pool) {
    cushim_pool_stats stats = pool->stats;
    for (pool_lane *lane = pool->lanes; lane; lane = lane->next) {
        lane_lock(lane);
        stats.live_blocks += lane->live_blocks;
        stats.live_bytes += lane->live_bytes;
        lane_unlock(lane);
    }
    stats.cached_bytes = stats.reserved_bytes - stats.live_bytes;
    return stats;
}

static cushim_status from_own(const pool_request *request, cushim_ptr *out, size_t size, bool thorough) {
    lane_lock(request->lane);
    bool stocked = cushim_pool_stock(request->pool, request->lane);
    *out = cushim_lane_alloc(request->lane, size, thorough);
    lane_unlock(request->lane);
    return stocked ? CUSHIM_OK : out_of_host_memory(request->call);
}

/* Takes a step that may bring blocks, and returns if the request can now be met. */
#define ATTEMPT(step, thorough)                                                                              \
    do {                                                                                                     \
        TRY(step);                                                                                           \
        TRY(from_own(request, out, size, thorough));                                                         \
        if (*out)                                                                                            \
            return CUSHIM_OK;                                                                                \
    } while (0)

/* The steps that make the stream wait for no other. */
static cushim_status find_at_ease(const pool_request *request, cushim_ptr *out, size_t size) {
    ATTEMPT(cushim_pool_reap(request), false);
    ATTEMPT(cushim_pool_take(request, request->pool->commons, size, true), false);
    ATTEMPT(cushim_pool_grow(request, size), true);
    for (pool_lane *lane = request->pool->lanes; lane; lane = lane->next)
        ATTEMPT(cushim_pool_take(request, lane, size, true), false);
    return CUSHIM_OK;
}

static cushim_status find_by_waiting(const pool_request *request, cushim_ptr *out, size_t size) {
    while (request->pool->pending)
        ATTEMPT(cushim_pool_take_pending(request), false);
    for (pool_lane *lane = request->pool->lanes; lane; lane = lane->next)
        ATTEMPT(cushim_pool_take(request, lane, size, false), false);
    ATTEMPT(cushim_pool_gather(request), true);
    return CUSHIM_OK;
}

static bool is_hopeless(cushim_pool *pool, size_t size) {
    return pool->limit != SIZE_MAX && size > pool->limit - cushim_pool_count(pool).live_bytes;
}

/* Gives null if there is no room. */
static cushim_status find(const pool_request *request, cushim_ptr *out, size_t size) {
    for (bool changed = true; changed;) {
        TRY(find_at_ease(request, out, size));
        if (*out || is_hopeless(request->pool, size))
            return CUSHIM_OK;
        TRY(find_by_waiting(request, out, size));
        if (*out)
            return CUSHIM_OK;
        /* Against the limit we know how much must go. Against the device we do not. */
        const cushim_pool *pool = request->pool;
        bool at_limit = size > pool->limit - pool->stats.reserved_bytes;
        TRY(cushim_pool_shrink(request, at_limit ? pool->limit - size : 0, &changed));
    }
    return CUSHIM_OK;
}

static cushim_status no_room(const char *call, cushim_pool *pool, size_t bytes) {
    cushim_pool_stats stats = cushim_pool_count(pool);
    cushim_status status =
        cushim_fail(CUSHIM_ERROR_OUT_OF_MEMORY, call,
                    "no room for %zu bytes; the pool has %zu bytes live, and %zu cached that do not serve",
                    bytes, stats.live_bytes, stats.cached_bytes);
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
    if (!request->lane)
        TRY(cushim_pool_open_lane(request, stream));
    if (bytes <= LARGEST_BLOCK)
        TRY(find(request, out, block_size_for(bytes)));
    return *out ? CUSHIM_OK : no_room(request->call, request->pool, bytes);
}

__attribute__((noinline)) static cushim_status
alloc_slowly(const char *call, cushim_pool *pool, cushim_ptr *out, size_t bytes, cushim_stream stream) {
    if (bytes == 0)
        return CUSHIM_OK;
    cushim_status status = CUSHIM_OK;
    pthread_mutex_lock(&pool->mutex);
    pool_request request = {call, pool, find_lane(pool, key_of(stream))};
    /* The lane may only have been short of records, which is no reason to call the driver. */
    if (request.lane && bytes <= LARGEST_BLOCK)
        status = from_own(&request, out, block_size_for(bytes), false);
    if (status == CUSHIM_OK && !*out) {
        bool pushed;
        status = home_enter(call, &pool->home, &pushed);
        if (status == CUSHIM_OK)
            status = alloc_in_context(&request, out, bytes, stream);
        home_leave(pushed);
    }
    pthread_mutex_unlock(&pool->mutex);
    return status;
}

cushim_status cushim_pool_alloc(cushim_pool *pool, cushim_ptr *out, size_t bytes, cushim_stream stream) {
    CLEAR_OUTPUT(out);
    REQUIRE_HANDLE(pool);
    TRY(home_check_driver(__func__, &pool->home));
    stream_key key = key_of(stream);
    pool_lane *lane = find_lane(pool, key);
    if (lane && bytes - 1 < LARGEST_BLOCK) {
        lane_lock(lane);
        cushim_ptr address = lane->key == key ? cushim_lane_alloc(lane, block_size_for(bytes), false) : 0;
        lane_unlock(lane);
        *out = address;
        if (address)
            return CUSHIM_OK;
    }
    return alloc_slowly(__func__, pool, out, bytes, stream);
}
