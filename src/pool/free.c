/* Freeing, and what the caller tells the pool about streams. */
#include "state.h"

typedef cushim_status (*pool_step)(pool_request *request, cushim_ptr ptr, stream_key key);

/* Runs a step under the mutex and in the context. */
static cushim_status run(const char *call, cushim_pool *pool, pool_step step, cushim_ptr ptr,
                         stream_key key) {
    bool pushed;
    cushim_status status = home_enter(call, &pool->home, &pushed);
    if (status == CUSHIM_OK) {
        pthread_mutex_lock(&pool->mutex);
        status = step(&(pool_request){call, pool, pool->commons}, ptr, key);
        pthread_mutex_unlock(&pool->mutex);
    }
    home_leave(pushed);
    return status;
}

/* The same for a step that gives something up. Once the context has gone, there is no work left to order. */
__attribute__((noinline)) static cushim_status give_up(const char *call, cushim_pool *pool, pool_step step,
                                                       cushim_ptr ptr, stream_key key) {
    char saved[ERROR_TEXT_SIZE];
    cushim_error_save(saved);
    cushim_status status = run(call, pool, step, ptr, key);
    if (!home_is_gone(status))
        return status;
    cushim_error_restore(saved);
    return CUSHIM_OK;
}

/* Guards the block, so that a second free on another thread cannot take it from under us. Sets the last error
 * if there is none. */
static pool_block *find_live(const pool_request *request, cushim_ptr ptr) {
    for (pool_lane *lane = request->pool->lanes; lane; lane = lane->next) {
        lane_lock(lane);
        pool_block *block = cushim_lane_find_live(lane, ptr);
        if (block)
            block->guarded = true;
        lane_unlock(lane);
        if (block)
            return block;
    }
    cushim_fail(CUSHIM_ERROR_INVALID_VALUE, request->call,
                "`ptr` (0x%llx) is no live block of this pool: it was freed already, points inside a block, "
                "or came from elsewhere",
                ptr);
    return NULL;
}

static cushim_status free_anywhere(pool_request *request, cushim_ptr ptr, stream_key key) {
    pool_block *block = find_live(request, ptr);
    if (!block)
        return CUSHIM_ERROR_INVALID_VALUE;
    TRY(cushim_pool_add_use(request->call, request->pool, block, key));
    return cushim_pool_defer(request->call, request->pool, block);
}

cushim_status cushim_pool_free(cushim_pool *pool, cushim_ptr ptr, cushim_stream stream) {
    if (!ptr)
        return CUSHIM_OK;
    REQUIRE_HANDLE(pool);
    stream_key key = key_of(stream);
    pool_lane *lane = find_lane(pool, key);
    if (lane) {
        lane_lock(lane);
        bool freed = lane->key == key && cushim_lane_free(lane, ptr);
        lane_unlock(lane);
        if (freed)
            return CUSHIM_OK;
    }
    return give_up(__func__, pool, free_anywhere, ptr, key);
}

static cushim_status declare_use(pool_request *request, cushim_ptr ptr, stream_key key) {
    pool_block *block = find_live(request, ptr);
    return block ? cushim_pool_add_use(request->call, request->pool, block, key) : CUSHIM_ERROR_INVALID_VALUE;
}

cushim_status cushim_pool_declare_use(cushim_pool *pool, cushim_ptr ptr, cushim_stream stream) {
    REQUIRE_HANDLE(pool);
    return ptr ? run(__func__, pool, declare_use, ptr, key_of(stream)) : CUSHIM_OK;
}

static cushim_status forget(pool_request *request, cushim_ptr unused, stream_key key) {
    (void)unused;
    cushim_pool *pool = request->pool;
    pool_lane *lane = find_lane(pool, key);
    bool seen = lane;
    for (const pool_use *use = pool->uses_made; use && !seen; use = use->next_made)
        seen = use->key == key;
    if (!seen)
        return CUSHIM_OK;
    TRY(cushim_pool_follow(request, key));
    for (pool_use *use = pool->uses_made; use; use = use->next_made)
        if (use->key == key)
            use->key = pool->commons->key;
    if (lane)
        cushim_pool_close_lane(pool, lane);
    return CUSHIM_OK;
}

cushim_status cushim_pool_forget_stream(cushim_pool *pool, cushim_stream stream) {
    REQUIRE_HANDLE(pool);
    return give_up(__func__, pool, forget, 0, key_of(stream));
}
