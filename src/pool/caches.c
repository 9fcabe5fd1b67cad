/* The pool's set of stream caches, and the block records that they use. */
#include "state.h"

enum { BATCH_RECORDS = 62 };

struct record_batch {
    _Alignas(CACHE_LINE_PAIR) pool_block records[BATCH_RECORDS];
    record_batch *next;
};

cushim_status cushim_pool_open_cache(pool_request *request, cushim_stream stream) {
    cushim_pool *pool = request->pool;
    TRY(cushim_owner_check_stream(request->call, &pool->owner, stream));
    stream_cache *cache = pool->caches;
    while (cache && cache->key)
        cache = cache->next;
    if (!cache) {
        if (!(cache = cushim_cache_new()))
            return out_of_host_memory(request->call);
        /* Slabs lower the peak, but their unused ends would keep blocks from filling a limit exactly. */
        cache->small_bytes = pool->limit == SIZE_MAX ? SMALL_BLOCK : 0;
        cache->loose_limit = pool->orphans->loose_limit;
        cache->next = pool->caches;
        pool->caches = cache;
    }
    cache->grown_bytes = 0;
    cache->was_drained = false;
    cache->key = key_of(stream);
    stream_cache *_Atomic *head = &pool->directory[directory_slot(cache->key)];
    cache->next_in_directory = *head;
    *head = cache;
    request->cache = cache;
    return CUSHIM_OK;
}

void cushim_pool_close_cache(cushim_pool *pool, stream_cache *cache) {
    stream_cache *_Atomic *link = &pool->directory[directory_slot(cache->key)];
    while (*link != cache)
        link = &(*link)->next_in_directory;
    *link = cache->next_in_directory;

    cache_lock(cache);
    cache_lock(pool->orphans);
    cache->key = 0;
    for (pool_block *block = cushim_cache_take_all_free(cache), *next; block; block = next) {
        next = block->next;
        cushim_cache_add_free(pool->orphans, block);
    }
    cushim_cache_move_live(pool->orphans, cache);
    for (pool_block *block = pool->pending; block; block = block->next)
        if (block->cache == cache)
            block->cache = pool->orphans;
    cache_unlock(pool->orphans);
    cache_unlock(cache);
}

bool cushim_pool_add_records(cushim_pool *pool, stream_cache *cache) {
    /* Reuse the records of forgotten streams first. The orphan cache has no fast path, so the mutex is enough
     * to take them. */
    int wanted = cache == pool->orphans || cache_has_records(cache) ? 0 : BATCH_RECORDS;
    for (int i = 0; i < wanted && pool->orphans->spare; i++)
        cache_add_spare(cache, cache_take_spare(pool->orphans));
    if (cache_has_records(cache))
        return true;
    record_batch *batch = cushim_os_aligned_alloc(CACHE_LINE_PAIR, sizeof *batch);
    if (!batch)
        return false;
    memset(batch, 0, sizeof *batch);
    batch->next = pool->batches;
    pool->batches = batch;
    for (int i = BATCH_RECORDS; i-- > 0;)
        cache_add_spare(cache, &batch->records[i]);
    return true;
}

void cushim_pool_move(stream_cache *to, stream_cache *from, pool_block *block) {
    cache_lock(to);
    cushim_cache_add_free(to, block);
    /* One spare record goes the other way. Otherwise records would pile up in the caches that receive blocks.
     */
    pool_block *spare = to != from && to->spare ? cache_take_spare(to) : NULL;
    cache_unlock(to);
    if (!spare)
        return;
    cache_lock(from);
    cache_add_spare(from, spare);
    cache_unlock(from);
}

cushim_pool_stats cushim_pool_count(cushim_pool *pool) {
    cushim_pool_stats stats = pool->stats;
    bool locks = !owner_is_inherited(&pool->owner);
    for (stream_cache *cache = pool->caches; cache; cache = cache->next) {
        if (locks)
            cache_lock(cache);
        stats.live_blocks += cache->live_blocks;
        stats.live_bytes += cache->live_bytes;
        if (locks)
            cache_unlock(cache);
    }
    stats.cached_bytes = stats.reserved_bytes - stats.live_bytes;
    return stats;
}

void cushim_pool_delete_caches(cushim_pool *pool) {
    for (stream_cache *cache = pool->caches, *next; cache; cache = next) {
        next = cache->next;
        cushim_cache_delete(cache);
    }
    for (record_batch *batch = pool->batches, *next; batch; batch = next) {
        next = batch->next;
        cushim_os_aligned_free(batch);
    }
}
