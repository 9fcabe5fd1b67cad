/* Giving a pool's idle segments back for the sake of an allocation elsewhere. That can happen at any moment
 * and on any thread, when the pool's user may be destroying a stream or beginning a capture on it. So nothing
 * here touches a stream: cuMemFree() itself waits for the work in the context, and leaves captures alone. */
#include "state.h"

static bool has_no_live_block(const pool_block *segment) {
    for (const pool_block *block = segment; block; block = block->after)
        if (!block->in_bin && !cushim_pool_is_pending(block))
            return false;
    return true;
}

static void disown_blocks(pool_block *segment) {
    for (pool_block *block = segment; block; block = block->after) {
        if (block->in_bin)
            bin_remove(&block->cache->bins[block->kind], block);
        block->cache = NULL;
    }
}

/* The orphan cache has no fast path, so the mutex is enough to give it the records. */
static void join_blocks(cushim_pool *pool, pool_block *segment) {
    segment->cache = pool->orphans;
    for (pool_block *block; (block = segment->after);) {
        segment->size += block->size;
        segment->after = block->after;
        cache_add_spare(pool->orphans, block);
    }
}

/* Returns a list of the segments with no live block. The blocks of one segment may be in several caches, so
 * all caches are locked at once. Only a holder of the mutex ever locks more than one. */
static pool_block *take_idle_segments(cushim_pool *pool) {
    for (stream_cache *cache = pool->caches; cache; cache = cache->next)
        cache_lock(cache);
    for (size_t i = 0; i < pool->segment_count; i++)
        if (has_no_live_block(pool->segments[i].first))
            disown_blocks(pool->segments[i].first);
    for (stream_cache *cache = pool->caches; cache; cache = cache->next)
        cache_unlock(cache);
    cushim_pool_drop_disowned(pool);

    pool_block *list = NULL;
    for (size_t i = pool->segment_count; i-- > 0;)
        if (!pool->segments[i].first->cache) {
            join_blocks(pool, pool->segments[i].first);
            cushim_pool_begin_release(pool, i, &list);
        }
    return list;
}

/* For a list of segments that the driver has not freed. We no longer know which streams have work on them, so
 * they can be reused only after all the context's work. If that wait fails too, they stay out of use until
 * the pool is destroyed. */
static void keep_segments(const pool_request *request, pool_block *list) {
    char saved[ERROR_TEXT_SIZE];
    cushim_error_save(saved);
    bool reusable = cushim_owner_wait(request->call, &request->pool->owner) == CUSHIM_OK;
    cushim_error_restore(saved);
    for (pool_block *segment = list, *next; segment; segment = next) {
        next = segment->next;
        cushim_pool_cancel_release(request, segment, reusable);
    }
}

static cushim_status release_in_context(const pool_request *request, size_t *freed) {
    cushim_pool *pool = request->pool;
    cushim_os_lock(&pool->mutex);
    /* What other threads are giving back must have arrived when we return. */
    while (pool->releasing)
        cushim_os_wait(&pool->released, &pool->mutex);
    pool_block *list = take_idle_segments(pool);
    cushim_os_unlock(&pool->mutex);

    for (pool_block *segment = list, *next; segment; segment = next) {
        next = segment->next;
        size_t size = segment->size;
        cushim_status status = cushim_pool_free_segment(request, segment);
        if (status != CUSHIM_OK) {
            keep_segments(request, segment);
            return status;
        }
        *freed += size;
    }
    return CUSHIM_OK;
}

cushim_status cushim_pool_release_idle(const char *call, device_cache *registration, size_t *freed) {
    cushim_pool *pool = CONTAINER_OF(registration, cushim_pool, registration);
    owner_scope scope;
    cushim_status status = cushim_owner_enter_primary(call, &pool->owner, &scope);
    if (status == CUSHIM_OK)
        status = release_in_context(&(pool_request){call, pool, pool->orphans}, freed);
    owner_leave(scope);
    return owner_is_gone(status) ? CUSHIM_OK : status;
}
