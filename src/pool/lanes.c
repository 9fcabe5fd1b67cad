/* The pool's set of lanes, and the records that they draw on. */
#include "state.h"

#include <stdlib.h>

enum { SLAB_RECORDS = 62 };

struct pool_slab {
    _Alignas(CACHE_LINES) pool_block records[SLAB_RECORDS];
    pool_slab *next;
};

cushim_status cushim_pool_open_lane(pool_request *request, cushim_stream stream) {
    cushim_pool *pool = request->pool;
    TRY(cushim_home_check_stream(request->call, &pool->home, stream));
    pool_lane *lane = pool->lanes;
    while (lane && lane->key)
        lane = lane->next;
    if (!lane) {
        if (!(lane = cushim_lane_new()))
            return out_of_host_memory(request->call);
        /* Plots lower the peak, but their ends would keep blocks from filling a limit. */
        lane->small_bytes = pool->limit == SIZE_MAX ? SMALL_BLOCK : 0;
        lane->next = pool->lanes;
        pool->lanes = lane;
    }
    lane->grown_bytes = 0;
    lane->key = key_of(stream);
    pool_lane *_Atomic *head = &pool->directory[directory_slot(lane->key)];
    lane->next_in_directory = *head;
    *head = lane;
    request->lane = lane;
    return CUSHIM_OK;
}

void cushim_pool_close_lane(cushim_pool *pool, pool_lane *lane) {
    pool_lane *_Atomic *link = &pool->directory[directory_slot(lane->key)];
    while (*link != lane)
        link = &(*link)->next_in_directory;
    *link = lane->next_in_directory;

    lane_lock(lane);
    lane_lock(pool->commons);
    lane->key = 0;
    for (pool_block *block = cushim_lane_take_all_free(lane), *next; block; block = next) {
        next = block->next;
        cushim_lane_add_free(pool->commons, block);
    }
    cushim_lane_hand_over(pool->commons, lane);
    for (pool_block *block = pool->pending; block; block = block->next)
        if (block->lane == lane)
            block->lane = pool->commons;
    lane_unlock(pool->commons);
    lane_unlock(lane);
}

bool cushim_pool_stock(cushim_pool *pool, pool_lane *lane) {
    /* The commons have no fast path, so the mutex is enough to take the records that they have inherited. */
    int wanted = lane == pool->commons || lane_is_stocked(lane) ? 0 : SLAB_RECORDS;
    for (int i = 0; i < wanted && pool->commons->spare; i++)
        lane_add_spare(lane, lane_take_spare(pool->commons));
    if (lane_is_stocked(lane))
        return true;
    pool_slab *slab = aligned_alloc(CACHE_LINES, sizeof *slab);
    if (!slab)
        return false;
    memset(slab, 0, sizeof *slab);
    slab->next = pool->slabs;
    pool->slabs = slab;
    for (int i = SLAB_RECORDS; i-- > 0;)
        lane_add_spare(lane, &slab->records[i]);
    return true;
}

void cushim_pool_move(pool_lane *to, pool_lane *from, pool_block *block) {
    lane_lock(to);
    cushim_lane_add_free(to, block);
    /* A record goes back for the one that came, or they would pile up where the blocks flow to. */
    pool_block *change = to != from && to->spare ? lane_take_spare(to) : NULL;
    lane_unlock(to);
    if (!change)
        return;
    lane_lock(from);
    lane_add_spare(from, change);
    lane_unlock(from);
}

void cushim_pool_delete_lanes(cushim_pool *pool) {
    for (pool_lane *lane = pool->lanes, *next; lane; lane = next) {
        next = lane->next;
        cushim_lane_delete(lane);
    }
    for (pool_slab *slab = pool->slabs, *next; slab; slab = next) {
        next = slab->next;
        free(slab);
    }
}
