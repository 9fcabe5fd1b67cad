/* What each thread of a block knows to have happened before it. There are two orders:
 *
 * - The causality order of PTX's memory model, from barriers, warp syncs, and releases that are acquired.
 * - The observation order, which also has an edge from each strong write to the strong reads that see it, and
 *   between the lanes of a shuffle or vote. It orders what needs no fence: a read before a later write, and a
 *   strong write before those who have seen it.
 *
 * Barriers of the whole block and syncs of a whole warp are only noted as times. Clocks hold all the rest. */
#ifndef CUSHIM_MOCK_THREADS_ORDER_H
#define CUSHIM_MOCK_THREADS_ORDER_H

#include "simt/observer.h"
#include "thread_clock.h"
#include "util/map.h"

typedef enum {
    CLOCK_OBSERVED, /* it includes the next */
    CLOCK_CAUSED,
    /* What the last fence of this scope, or of a wider one, has readied for strong writes to release. */
    CLOCK_RELEASED_TO_BLOCK,
    CLOCK_RELEASED_TO_DEVICE,
    /* What strong reads have found released, and the next fence of this scope will acquire. */
    CLOCK_FOUND_IN_BLOCK,
    CLOCK_FOUND_IN_DEVICE,
    CLOCK_KINDS
} clock_kind;

/* Lanes of a warp that have the same clocks. */
typedef struct {
    uint32_t lanes;
    thread_clock *clocks[CLOCK_KINDS];
} lane_group;

typedef struct {
    uint32_t synced_at, shuffled_at; /* the times of the last such instructions that named all lanes */
    unsigned group_count;            /* 0 while no lane has a clock */
    lane_group *groups;
} warp_order;

/* A launch has one budget for each order. Once one is spent, a strong read acquires everything in that order,
 * which can hide a race but not invent one. */
typedef struct {
    clock_budget observed, caused;
    _Atomic bool has_failed; /* memory has run out */
} order_budgets;

enum { ORDER_WARPS = 32, ORDER_BARRIERS = 16 };

typedef struct deferred_store deferred_store;

typedef struct {
    order_budgets *budgets;
    uint32_t block;
    uint32_t time;       /* of the accesses that are made now */
    uint32_t barrier_at; /* the time of the last barrier of the whole block */
    bool has_clocks;
    warp_order warps[ORDER_WARPS];
    lane_group arrived[ORDER_BARRIERS]; /* from the warps that do not wait */
    hash_map releases;                  /* as a release table, for the readers in this block */
    hash_map mbarriers;
    deferred_store *deferred; /* since the last barrier, and not yet in `releases` */
    unsigned deferred_count;
} block_order;

void mock_order_budgets_init(order_budgets *budgets);

/* `order` is zero, or has served another block of the launch. */
void mock_block_order_start(block_order *order, order_budgets *budgets, uint32_t block);
void mock_block_order_free(block_order *order);

void mock_order_fence(block_order *order, const simt_place *place, simt_semantics semantics,
                      simt_scope scope);
void mock_order_warp_sync(block_order *order, const simt_place *place, uint32_t members, bool orders_memory);
void mock_order_barrier_reached(block_order *order, const simt_place *place, uint32_t barrier);
void mock_order_barrier_completed(block_order *order, uint32_t barrier, uint32_t warps, bool is_whole_block);
void mock_order_mbarrier(block_order *order, const simt_place *place, uint32_t address,
                         simt_mbarrier_event event);

/* Many kernels make their shared memory volatile, and still put a barrier between a store and its readers.
 * These two spare such kernels the clocks. Each takes a whole strong access, and returns true if it needs no
 * call of mock_order_strong_write() or mock_order_strong_read(), respectively. */
bool mock_order_defer_write(block_order *order, const simt_warp_access *access);
bool mock_order_read_finds_nothing(const block_order *order, const simt_warp_access *access);

/* The two halves of a strong access by `lanes`, which have one address. `table` maps each word of global
 * memory to what its strong writes have released. It is null for shared memory. */
void mock_order_strong_read(block_order *order, const hash_map *table, const simt_warp_access *access,
                            uint32_t lanes);
void mock_order_strong_write(block_order *order, hash_map *table, const simt_warp_access *access,
                             uint32_t lanes);
void mock_release_table_clear(hash_map *table, order_budgets *budgets);

/* A thread's standpoint, for asking about earlier accesses. */
typedef struct {
    const block_order *order;
    const lane_group *group; /* may be null */
    unsigned warp;
} order_view;

/* The lanes of a warp whose accesses at `time` come before the view's threads. A thread's own are not
 * counted. `kind` is CLOCK_OBSERVED or CLOCK_CAUSED. */
static inline uint32_t mock_lanes_before(const order_view *view, clock_kind kind, uint32_t block,
                                         unsigned warp, uint32_t time) {
    const block_order *order = view->order;
    const warp_order *own = &order->warps[view->warp];
    if (block == order->block &&
        (time < order->barrier_at ||
         (warp == view->warp && time < (kind == CLOCK_OBSERVED ? own->shuffled_at : own->synced_at))))
        return UINT32_MAX;
    return view->group ? mock_thread_clock_knows(view->group->clocks[kind], block, warp, time) : 0;
}

#endif
