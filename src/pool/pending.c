/* Blocks that several streams use. Such a block waits in a queue after it is freed, so that its own stream
 * need not wait for the others. */
#include "state.h"

#include <stdlib.h>

cushim_status cushim_pool_add_use(const char *call, cushim_pool *pool, pool_block *block, stream_key key) {
    if (key == block->lane->key)
        return CUSHIM_OK;
    for (const pool_use *use = block->uses; use; use = use->next)
        if (use->key == key)
            return CUSHIM_OK;
    TRY(cushim_home_check_stream(call, &pool->home, stream_behind(key)));
    pool_use *use = pool->spare_uses;
    if (use) {
        pool->spare_uses = use->next;
    } else {
        if (!(use = calloc(1, sizeof *use)))
            return out_of_host_memory(call);
        use->next_made = pool->uses_made;
        pool->uses_made = use;
    }
    use->key = key;
    use->next = block->uses;
    block->uses = use;
    return CUSHIM_OK;
}

cushim_status cushim_pool_defer(const char *call, cushim_pool *pool, pool_block *block) {
    for (pool_use *use = block->uses; use; use = use->next) {
        if (!use->event) {
            CUevent event;
            TRY(CALL(call, cuEventCreate, &event, CU_EVENT_DISABLE_TIMING));
            use->event = event;
        }
        pool->stats.driver_events++;
        TRY(CALL(call, cuEventRecord, use->event, stream_behind(use->key)));
    }
    pool_lane *lane = block->lane;
    lane_lock(lane);
    cushim_lane_remove_live(lane, block);
    lane_unlock(lane);
    if (!block->uses) {
        cushim_pool_move(lane, lane, block);
        return CUSHIM_OK;
    }
    block->next = NULL;
    *pool->pending_end = block;
    pool->pending_end = &block->next;
    return CUSHIM_OK;
}

static void drop_first_use(cushim_pool *pool, pool_block *block) {
    pool_use *use = block->uses;
    block->uses = use->next;
    use->key = 0;
    use->next = pool->spare_uses;
    pool->spare_uses = use;
}

static void dequeue(cushim_pool *pool, pool_block **link, pool_lane *to) {
    pool_block *block = *link;
    *link = block->next;
    if (!*link)
        pool->pending_end = link;
    /* A free on its old lane may be looking at it as a neighbour, and must not find it in another's bins. */
    pool_lane *from = block->lane;
    lane_lock(from);
    block->lane = NULL;
    lane_unlock(from);
    cushim_pool_move(to, from, block);
}

cushim_status cushim_pool_reap(const pool_request *request) {
    cushim_pool *pool = request->pool;
    stream_key behind = 0; /* A stream that has not reached one event has not reached its later ones. */
    for (pool_block **link = &pool->pending; *link;) {
        pool_block *block = *link;
        while (block->uses && block->uses->key != behind) {
            bool finished;
            TRY(checked(request->call, SLOT_cuEventQuery,
                        queried(DRIVER(cuEventQuery)(block->uses->event), &finished)));
            if (finished)
                drop_first_use(pool, block);
            else
                behind = block->uses->key;
        }
        if (block->uses)
            link = &block->next;
        else
            dequeue(pool, link, block->lane);
    }
    return CUSHIM_OK;
}

cushim_status cushim_pool_take_pending(const pool_request *request) {
    cushim_pool *pool = request->pool;
    pool_block *block = pool->pending;
    for (const pool_use *use = block->uses; use; use = use->next)
        TRY(CALL(request->call, cuStreamWaitEvent, stream_behind(request->lane->key), use->event, 0));
    TRY(cushim_pool_follow(request, block->lane->key));
    while (block->uses)
        drop_first_use(pool, block);
    dequeue(pool, &pool->pending, request->lane);
    return CUSHIM_OK;
}
