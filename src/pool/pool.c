/* Creating, trimming and destroying a pool. */
#include "core/annotations.h"
#include "core/current.h"
#include "loader/settings.h"
#include "sharing.h"
#include "state.h"

#include <stdlib.h>

static cushim_status create_in_context(const char *call, cushim_pool *pool) {
    pool->annotations = find_annotations();
    if (DRIVER_HAS(cuCtxGetDevice))
        TRY(CALL(call, cuCtxGetDevice, &pool->registration.device));
    CUevent scratch_event;
    TRY(CALL(call, cuEventCreate, &scratch_event, CU_EVENT_DISABLE_TIMING));
    pool->scratch_event = scratch_event;
    if (!(pool->caches = pool->orphans = cushim_cache_new()))
        return out_of_host_memory(call);
    CUstream stream;
    TRY(CALL(call, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING));
    pool->orphans->key = key_of(stream);
    return CUSHIM_OK;
}

static cushim_status create_resources(const char *call, cushim_pool *pool) {
    owner_scope scope;
    cushim_status status = cushim_owner_enter_primary(call, &pool->owner, &scope);
    if (status == CUSHIM_OK)
        status = create_in_context(call, pool);
    owner_leave(scope);
    return status;
}

/* Touches none of the caller's streams, which may be gone. */
static cushim_status free_resources(const char *call, cushim_pool *pool) {
    cushim_status status = CUSHIM_OK;
    for (size_t i = 0; i < pool->segment_count; i++)
        keep_first(&status, RELEASE(call, cuMemFree_v2, pool->segments[i].first->address));
    if (pool->segment_count) {
        cushim_log(CUSHIM_LOG_MEMORY, "pool %p: gave back all %zu bytes", (void *)pool,
                   pool->stats.reserved_bytes);
        cushim_cache_releases++;
    }
    for (const pool_use *use = pool->all_uses; use; use = use->next_in_pool)
        if (use->event)
            keep_first(&status, RELEASE(call, cuEventDestroy_v2, use->event));
    if (pool->scratch_event)
        keep_first(&status, RELEASE(call, cuEventDestroy_v2, pool->scratch_event));
    if (pool->orphans && pool->orphans->key)
        keep_first(&status, RELEASE(call, cuStreamDestroy_v2, stream_of_key(pool->orphans->key)));
    return status;
}

static cushim_status return_to_driver(const char *call, cushim_pool *pool) {
    owner_scope scope;
    cushim_status status = cushim_owner_begin_destroy(call, &pool->owner, &scope);
    /* Even if the wait has failed: cuMemFree() never frees memory that is in use. */
    if (pool->owner.state != OWNER_GONE)
        keep_first(&status, free_resources(call, pool));
    cushim_owner_end_destroy(&pool->owner, scope);
    return status;
}

/* In a forked child: whether a thread of the parent was changing the bookkeeping, which then cannot be
 * walked. */
static bool was_being_changed(cushim_pool *pool) {
    if (!cushim_os_try_lock(&pool->mutex))
        return true;
    cushim_os_unlock(&pool->mutex);
    for (stream_cache *cache = pool->caches; cache; cache = cache->next)
        if (cushim_os_spin_is_locked(&cache->lock))
            return true;
    return false;
}

static void delete_pool(cushim_pool *pool) {
    for (pool_use *use = pool->all_uses, *next; use; use = next) {
        next = use->next_in_pool;
        free(use);
    }
    cushim_pool_delete_caches(pool);
    free(pool->segments);
    /* In a forked child this would wait for the parent's threads. */
    if (!owner_is_inherited(&pool->owner))
        cushim_os_condition_destroy(&pool->released);
    cushim_os_mutex_destroy(&pool->mutex);
    cushim_os_mutex_destroy(&pool->annotation_mutex);
    free(pool);
}

cushim_status cushim_pool_create(cushim_pool **out, const cushim_pool_options *options) {
    CLEAR_OUTPUT(out);
    cushim_pool_options given;
    TRY(cushim_struct_read(__func__, &given, options, SIZE_THROUGH(cushim_pool_options, segment_bytes),
                           sizeof given));
    REQUIRE(!given.limit_bytes || given.limit_bytes >= ALIGNMENT,
            "`limit_bytes` is %zu, and the smallest block has %d", given.limit_bytes, ALIGNMENT);
    REQUIRE(given.segment_bytes <= LARGEST_BLOCK, "`segment_bytes` is %zu; the limit is %zu",
            given.segment_bytes, LARGEST_BLOCK);
    cushim_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return out_of_host_memory(__func__);
    cushim_os_mutex_init(&pool->mutex);
    cushim_os_mutex_init(&pool->annotation_mutex);
    cushim_os_condition_init(&pool->released);
    pool->pending_end = &pool->pending;
    pool->limit = given.limit_bytes ? given.limit_bytes : SIZE_MAX;
    pool->placement = cushim_placement_rules(pool->limit, given.segment_bytes);
    pool->registration.release_idle = cushim_pool_release_idle;

    cushim_status status = cushim_owner_open(__func__, &pool->owner);
    if (status == CUSHIM_OK && (status = create_resources(__func__, pool)) != CUSHIM_OK) {
        char saved[ERROR_TEXT_SIZE];
        cushim_error_save(saved);
        return_to_driver(__func__, pool);
        cushim_error_restore(saved);
    }
    if (status != CUSHIM_OK) {
        delete_pool(pool);
        return status;
    }
    cushim_reclaim_register(&pool->registration);
    *out = pool;
    return CUSHIM_OK;
}

void cushim_pool_share_large_segments(cushim_pool *pool) {
    cushim_os_lock(&pool->mutex);
    pool->placement.shares_large = true;
    cushim_os_unlock(&pool->mutex);
}

void cushim_pool_share_all_segments(cushim_pool *pool, bool on) {
    cushim_os_lock(&pool->mutex);
    pool->placement.shares_all = on;
    cushim_os_unlock(&pool->mutex);
}

cushim_status cushim_pool_destroy(cushim_pool *pool) {
    if (!pool || (owner_is_inherited(&pool->owner) && was_being_changed(pool)))
        return CUSHIM_OK;
    bool is_registered = !owner_is_inherited(&pool->owner);
    if (is_registered)
        cushim_reclaim_begin_unregister(&pool->registration);
    cushim_status status = return_to_driver(__func__, pool);
    if (is_registered)
        cushim_reclaim_end_unregister(&pool->registration);
    delete_pool(pool);
    return status;
}

static cushim_status trim(const pool_request *request, size_t keep) {
    if (request->pool->stats.reserved_bytes <= keep)
        return CUSHIM_OK;
    TRY(cushim_pool_gather(request));
    return cushim_pool_shrink(request, keep, &(bool){0});
}

cushim_status cushim_pool_trim(cushim_pool *pool, size_t keep_bytes) {
    REQUIRE_HANDLE(pool);
    owner_scope scope;
    cushim_status status = cushim_owner_enter(__func__, &pool->owner, &scope);
    if (status == CUSHIM_OK) {
        cushim_os_lock(&pool->mutex);
        status = trim(&(pool_request){__func__, pool, pool->orphans}, keep_bytes);
        cushim_os_unlock(&pool->mutex);
    }
    owner_leave(scope);
    return status;
}

cushim_status cushim_pool_trim_all(int ordinal, size_t *freed_bytes) {
    SET_OPTIONAL(freed_bytes, 0);
    CUdevice device;
    TRY(cushim_device_of(__func__, &device, ordinal));
    size_t freed = 0;
    TRY(cushim_reclaim(__func__, device, NULL, &freed));
    SET_OPTIONAL(freed_bytes, freed);
    return CUSHIM_OK;
}

cushim_status cushim_pool_get_stats(cushim_pool *pool, cushim_pool_stats *out) {
    TRY(cushim_struct_clear(__func__, out, SIZE_THROUGH(cushim_pool_stats, driver_events)));
    REQUIRE_HANDLE(pool);
    bool locks = !owner_is_inherited(&pool->owner);
    if (locks)
        cushim_os_lock(&pool->mutex);
    cushim_pool_stats stats = cushim_pool_count(pool);
    if (locks)
        cushim_os_unlock(&pool->mutex);
    cushim_struct_write(out, &stats, sizeof stats);
    return CUSHIM_OK;
}
