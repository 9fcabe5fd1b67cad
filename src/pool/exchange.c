/* Moving free blocks between streams. A block leaves its bin first, and the event is recorded afterwards:
 * so the event follows the free, whichever thread made it. The taker's stream waits at once, so that an event
 * recorded there later stands for the earlier streams too. */
#include "state.h"

cushim_status cushim_pool_follow(const pool_request *request, stream_key other) {
    cushim_pool *pool = request->pool;
    if (other == request->lane->key)
        return CUSHIM_OK;
    pool->stats.driver_events++;
    TRY(CALL(request->call, cuEventRecord, pool->baton, stream_behind(other)));
    return CALL(request->call, cuStreamWaitEvent, stream_behind(request->lane->key), pool->baton, 0);
}

/* Brings over a list of blocks that have left `from`, or puts them back. */
static cushim_status bring(const pool_request *request, pool_lane *from, pool_block *list) {
    cushim_status status = list ? cushim_pool_follow(request, from->key) : CUSHIM_OK;
    for (pool_block *block = list, *next; block; block = next) {
        next = block->next;
        cushim_pool_move(status == CUSHIM_OK ? request->lane : from, from, block);
    }
    return status;
}

cushim_status cushim_pool_take(const pool_request *request, pool_lane *from, size_t size, bool only_if_idle) {
    lane_lock(from);
    bool worth_taking = from != request->lane && cushim_lane_search(from, size);
    lane_unlock(from);
    if (worth_taking && only_if_idle)
        TRY(checked(request->call, SLOT_cuStreamQuery,
                    queried(DRIVER(cuStreamQuery)(stream_behind(from->key)), &worth_taking)));
    if (!worth_taking)
        return CUSHIM_OK;

    lane_lock(from);
    pool_block *block = cushim_pool_stock(request->pool, from) ? cushim_lane_search(from, size) : NULL;
    if (block) {
        /* With the whole block two streams would take it in turns; with less, each small request would
         * come back here. */
        size_t half = block_size_for(block->size / 2);
        cushim_lane_cut(from, block, size > half ? size : half);
        block->lane = NULL;
        block->next = NULL;
    }
    lane_unlock(from);
    return bring(request, from, block);
}

cushim_status cushim_pool_gather(const pool_request *request) {
    while (request->pool->pending)
        TRY(cushim_pool_take_pending(request));
    for (pool_lane *lane = request->pool->lanes; lane; lane = lane->next) {
        lane_lock(lane);
        /* The lane's own free blocks are merged already, except across the borders of plots. */
        bool wanted = lane != request->lane || lane->bins[true].rows;
        pool_block *list = wanted ? cushim_lane_take_all_free(lane) : NULL;
        lane_unlock(lane);
        TRY(bring(request, lane, list));
    }
    return CUSHIM_OK;
}
