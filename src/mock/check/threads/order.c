#include "order.h"

#include "simt/lanes.h"

#include <stdlib.h>
#include <string.h>

/* What the strong writes to one word have released. */
typedef struct {
    thread_clock *observed, *caused;
} release;

/* The bytes that a release takes, with its share of a table. */
enum { RELEASE_COST = 128 };

/* A store to shared memory that passes on nothing but the past of its own lanes. */
struct deferred_store {
    uint32_t warp, lanes, size, time, shuffled_at;
    uint32_t addresses[WARP_SIZE];
};

enum { DEFERRED_LIMIT = 2 * ORDER_WARPS };

typedef struct {
    lane_group arrived, completed;
} mbarrier;

void mock_order_budgets_init(order_budgets *budgets) {
    *budgets = (order_budgets){
        .observed = {.bytes_left = 16 << 20, .steps_left = 4 << 20, .has_failed = &budgets->has_failed},
        .caused = {.bytes_left = 128 << 20, .steps_left = 64 << 20, .has_failed = &budgets->has_failed}};
}

static clock_budget *budget_for(const block_order *order, clock_kind kind) {
    return kind == CLOCK_OBSERVED ? &order->budgets->observed : &order->budgets->caused;
}

static void *allocate(block_order *order, size_t size) {
    void *memory = calloc(1, size);
    if (!memory)
        order->budgets->has_failed = true;
    return memory;
}

/* The value of a key in a map, which starts as `size` zeros. Null if memory runs out. */
static void *entry_at(block_order *order, hash_map *map, uint64_t number, size_t size) {
    map_key key = cushim_key_number(number);
    void *value = cushim_map_get(map, key);
    if (value || !(value = allocate(order, size)) || cushim_map_put(map, key, value))
        return value;
    free(value);
    order->budgets->has_failed = true;
    return NULL;
}

/* Groups of lanes */

static void clear_group(lane_group *group) {
    for (clock_kind kind = 0; kind < CLOCK_KINDS; kind++)
        mock_thread_clock_drop(group->clocks[kind]);
    *group = (lane_group){0};
}

static void take_in(block_order *order, lane_group *group, clock_kind kind, thread_clock *clock) {
    mock_thread_clock_join(budget_for(order, kind), &group->clocks[kind], clock);
}

static void join_groups(block_order *order, lane_group *group, const lane_group *other) {
    for (clock_kind kind = 0; kind < CLOCK_KINDS; kind++)
        take_in(order, group, kind, other->clocks[kind]);
}

/* Afterwards each group of the warp lies within `lanes` or outside them. */
static warp_order *split(block_order *order, unsigned index, uint32_t lanes) {
    warp_order *warp = &order->warps[index];
    if (!warp->groups && !(warp->groups = allocate(order, WARP_SIZE * sizeof *warp->groups)))
        return warp;
    order->has_clocks = true;
    if (!warp->group_count)
        warp->groups[warp->group_count++] = (lane_group){.lanes = ALL_LANES};
    for (unsigned i = warp->group_count; i-- > 0;) {
        lane_group *group = &warp->groups[i];
        if (!(group->lanes & lanes) || !(group->lanes & ~lanes))
            continue;
        lane_group *rest = &warp->groups[warp->group_count++];
        *rest = (lane_group){.lanes = group->lanes & ~lanes};
        for (clock_kind kind = 0; kind < CLOCK_KINDS; kind++)
            rest->clocks[kind] = mock_thread_clock_hold(group->clocks[kind]);
        group->lanes &= lanes;
    }
    return warp;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `group` is the name of a variable. */
#define FOR_GROUPS(group, warp, wanted)                                                                      \
    for (lane_group *group = (warp)->groups;                                                                 \
         (warp)->group_count && group < (warp)->groups + (warp)->group_count; group++)                       \
        if (group->lanes & (wanted))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Makes one group of these lanes, which knows all that any of them did. Null if memory runs out. */
static lane_group *merge(block_order *order, unsigned index, uint32_t lanes) {
    warp_order *warp = split(order, index, lanes);
    lane_group merged = {.lanes = lanes};
    if (!warp->groups)
        return NULL;
    for (unsigned i = warp->group_count; i-- > 0;) {
        lane_group *group = &warp->groups[i];
        if (group->lanes == lanes)
            return group;
        if (!(group->lanes & lanes))
            continue;
        join_groups(order, &merged, group);
        clear_group(group);
        if (i != --warp->group_count)
            *group = warp->groups[warp->group_count];
    }
    warp->groups[warp->group_count] = merged;
    return &warp->groups[warp->group_count++];
}

static void clear_warp(warp_order *warp) {
    FOR_GROUPS(group, warp, ALL_LANES)
    clear_group(group);
    warp->group_count = 0;
}

/* Adds to a clock the accesses of `lanes` until now, and those that the times of syncs put before them. A
 * clock that stays in the block can do without the time of the last barrier, which all its threads know. */
static void add_own_past(block_order *order, thread_clock **clock, clock_kind kind, unsigned index,
                         uint32_t lanes, bool stays_in_block) {
    clock_budget *budget = budget_for(order, kind);
    const warp_order *warp = &order->warps[index];
    if (*clock == mock_thread_clock_of_everything())
        return;
    thread_clock *own = mock_thread_clock_new(budget, order->block, index, lanes, ++order->time,
                                              kind == CLOCK_OBSERVED ? warp->shuffled_at : warp->synced_at);
    if (order->barrier_at && !stays_in_block) {
        thread_clock *block =
            mock_thread_clock_new(budget, order->block, WHOLE_BLOCK, 0, 0, order->barrier_at);
        mock_thread_clock_join(budget, &own, block);
        mock_thread_clock_drop(block);
    }
    mock_thread_clock_join(budget, clock, own);
    mock_thread_clock_drop(own);
}

/* Adds to a clock what `lanes` have in their clocks of one kind. */
static void add_clocks(block_order *order, thread_clock **clock, clock_kind kind, unsigned index,
                       uint32_t lanes) {
    FOR_GROUPS(group, &order->warps[index], lanes)
    mock_thread_clock_join(budget_for(order, kind), clock, group->clocks[kind]);
}

/* Adds to a clock all that comes before `lanes` in one of the two orders, and their own accesses. */
static void add_past(block_order *order, thread_clock **clock, clock_kind kind, unsigned index,
                     uint32_t lanes, bool stays_in_block) {
    add_clocks(order, clock, kind, index, lanes);
    add_own_past(order, clock, kind, index, lanes, stays_in_block);
}

static void arrive(block_order *order, lane_group *arrived, unsigned index, uint32_t lanes) {
    order->has_clocks = true;
    for (clock_kind kind = 0; kind < CLOCK_KINDS; kind++)
        if (kind <= CLOCK_CAUSED)
            add_past(order, &arrived->clocks[kind], kind, index, lanes, true);
        else
            add_clocks(order, &arrived->clocks[kind], kind, index, lanes);
}

/* Blocks */

void mock_release_table_clear(hash_map *table, order_budgets *budgets) {
    const map_entry *entry;
    for (size_t at = 0; table->count && (entry = cushim_map_next(table, &at));) {
        release *word = entry->value;
        mock_thread_clock_drop(word->observed);
        mock_thread_clock_drop(word->caused);
        free(word);
        mock_budget_charge(&budgets->observed, -RELEASE_COST);
    }
    cushim_map_clear(table);
}

static void clear_clocks(block_order *order) {
    if (!order->has_clocks)
        return;
    order->has_clocks = false;
    for (unsigned i = 0; i < ORDER_WARPS; i++)
        clear_warp(&order->warps[i]);
    for (unsigned i = 0; i < ORDER_BARRIERS; i++)
        clear_group(&order->arrived[i]);
    const map_entry *entry;
    for (size_t at = 0; (entry = cushim_map_next(&order->mbarriers, &at));) {
        mbarrier *barrier = entry->value;
        clear_group(&barrier->arrived);
        clear_group(&barrier->completed);
        free(barrier);
    }
    cushim_map_clear(&order->mbarriers);
    mock_release_table_clear(&order->releases, order->budgets);
}

void mock_block_order_start(block_order *order, order_budgets *budgets, uint32_t block) {
    clear_clocks(order);
    for (unsigned i = 0; order->time && i < ORDER_WARPS; i++)
        order->warps[i].synced_at = order->warps[i].shuffled_at = 0;
    order->budgets = budgets;
    order->block = block;
    order->time = order->barrier_at = order->deferred_count = 0;
}

void mock_block_order_free(block_order *order) {
    clear_clocks(order);
    for (unsigned i = 0; i < ORDER_WARPS; i++)
        free(order->warps[i].groups);
    free(order->deferred);
}

/* Synchronisation */

static bool acquires(simt_semantics semantics) {
    return semantics == SIMT_ACQUIRE || semantics == SIMT_ACQUIRE_RELEASE;
}

static bool releases(simt_semantics semantics) {
    return semantics == SIMT_RELEASE || semantics == SIMT_ACQUIRE_RELEASE;
}

/* As on a GPU, a fence covers all the lanes that execute it together. */
void mock_order_fence(block_order *order, const simt_place *place, simt_semantics semantics,
                      simt_scope scope) {
    warp_order *warp = split(order, place->warp, place->lanes);
    FOR_GROUPS(group, warp, acquires(semantics) ? place->lanes : 0) {
        take_in(order, group, CLOCK_CAUSED, group->clocks[CLOCK_FOUND_IN_BLOCK]);
        if (scope != SIMT_SCOPE_BLOCK)
            take_in(order, group, CLOCK_CAUSED, group->clocks[CLOCK_FOUND_IN_DEVICE]);
    }
    if (!releases(semantics))
        return;
    thread_clock *past = NULL;
    add_past(order, &past, CLOCK_CAUSED, place->warp, place->lanes, false);
    FOR_GROUPS(group, warp, place->lanes) {
        take_in(order, group, CLOCK_RELEASED_TO_BLOCK, past);
        if (scope != SIMT_SCOPE_BLOCK)
            take_in(order, group, CLOCK_RELEASED_TO_DEVICE, past);
    }
    mock_thread_clock_drop(past);
}

/* A shuffle or vote orders no write of its own lanes, but it does pass on what they have acquired. */
void mock_order_warp_sync(block_order *order, const simt_place *place, uint32_t members, bool orders_memory) {
    warp_order *warp = &order->warps[place->warp];
    members |= place->lanes;
    if (members == ALL_LANES) {
        warp->shuffled_at = ++order->time;
        if (orders_memory)
            warp->synced_at = order->time;
        if (warp->group_count > 1)
            merge(order, place->warp, members);
        return;
    }
    lane_group *group = merge(order, place->warp, members);
    thread_clock *now =
        mock_thread_clock_new(&order->budgets->caused, order->block, place->warp, members, ++order->time, 0);
    if (group)
        take_in(order, group, CLOCK_OBSERVED, now);
    if (group && orders_memory)
        take_in(order, group, CLOCK_CAUSED, now);
    mock_thread_clock_drop(now);
}

/* A warp that waits does nothing until the barrier completes, so its arrival is taken in then. */
void mock_order_barrier_reached(block_order *order, const simt_place *place, uint32_t barrier) {
    if (PTX_HAS(place->instruction->opcode, arrive))
        arrive(order, &order->arrived[barrier], place->warp, ALL_LANES);
}

void mock_order_barrier_completed(block_order *order, uint32_t barrier, uint32_t warps, bool is_whole_block) {
    lane_group *arrived = &order->arrived[barrier];
    if (is_whole_block) {
        order->barrier_at = ++order->time;
        order->deferred_count = 0;
        if (!order->has_clocks)
            return;
        mock_release_table_clear(&order->releases, order->budgets);
        for (unsigned i = 0; i < ORDER_WARPS; i++)
            FOR_GROUPS(group, &order->warps[i], ALL_LANES)
        join_groups(order, arrived, group);
    }
    FOR_LANES(index, is_whole_block ? 0 : warps)
        arrive(order, arrived, index, ALL_LANES);
    FOR_LANES(index, warps) {
        clear_warp(&order->warps[index]);
        lane_group *group = merge(order, index, ALL_LANES);
        if (group)
            join_groups(order, group, arrived);
    }
    clear_group(arrived);
}

void mock_order_mbarrier(block_order *order, const simt_place *place, uint32_t address,
                         simt_mbarrier_event event) {
    order->has_clocks = true;
    mbarrier *barrier = entry_at(order, &order->mbarriers, address, sizeof *barrier);
    if (!barrier)
        return;
    if (event == SIMT_MBARRIER_INITIALISED) {
        clear_group(&barrier->arrived);
        clear_group(&barrier->completed);
    } else if (event == SIMT_MBARRIER_ARRIVED) {
        arrive(order, &barrier->arrived, place->warp, place->lanes);
    } else if (event == SIMT_MBARRIER_PHASE_COMPLETED) {
        join_groups(order, &barrier->completed, &barrier->arrived);
    } else {
        warp_order *warp = split(order, place->warp, place->lanes);
        FOR_GROUPS(group, warp, place->lanes)
        join_groups(order, group, &barrier->completed);
    }
}

/* Strong accesses */

/* In the block's own table, the words of shared memory have numbers that no global one has. */
static uint64_t word_at(ptx_space space, uint64_t address) {
    return address / 4 | (uint64_t)(space == PTX_SPACE_SHARED) << 63;
}

static uint64_t first_word(const simt_warp_access *access, uint32_t lanes) {
    return word_at(access->space, access->addresses[first_lane(lanes)]);
}

/* A word keeps the releases of all its writes, as if each continued the release sequence of the one before.
 */
static void publish(block_order *order, hash_map *table, uint64_t first, uint32_t size, release given) {
    for (uint64_t at = first; (given.observed || given.caused) && at <= first + (size - 1) / 4; at++) {
        size_t count = table->count;
        release *word = entry_at(order, table, at, sizeof *word);
        if (!word)
            return;
        if (table->count != count)
            mock_budget_charge(&order->budgets->observed, RELEASE_COST);
        mock_thread_clock_join(&order->budgets->observed, &word->observed, given.observed);
        mock_thread_clock_join(&order->budgets->caused, &word->caused, given.caused);
        /* Releases that share one clock take no memory but the table's. */
        if (order->budgets->observed.bytes_left < -order->budgets->caused.bytes_left)
            order->budgets->caused.is_spent = true;
    }
}

static void publish_deferred(block_order *order) {
    clock_budget *budget = &order->budgets->observed;
    for (; order->deferred_count; order->deferred_count--) {
        const deferred_store *store = &order->deferred[order->deferred_count - 1];
        order->has_clocks = true;
        FOR_LANES(lane, budget->is_spent ? 0 : store->lanes) {
            thread_clock *past = mock_thread_clock_new(budget, order->block, store->warp, 1U << lane,
                                                       store->time, store->shuffled_at);
            publish(order, &order->releases, word_at(PTX_SPACE_SHARED, store->addresses[lane]), store->size,
                    (release){past, NULL});
            mock_thread_clock_drop(past);
        }
    }
}

bool mock_order_defer_write(block_order *order, const simt_warp_access *access) {
    const simt_place *place = &access->place;
    const warp_order *warp = &order->warps[place->warp];
    if (access->space != PTX_SPACE_SHARED || access->kind != SIMT_STORE || releases(access->semantics))
        return false;
    FOR_GROUPS(group, warp, place->lanes)
    if (group->clocks[CLOCK_OBSERVED] || group->clocks[CLOCK_RELEASED_TO_BLOCK])
        return false;
    if (!order->deferred && !(order->deferred = allocate(order, DEFERRED_LIMIT * sizeof *order->deferred)))
        return false;
    if (order->deferred_count == DEFERRED_LIMIT)
        publish_deferred(order);
    deferred_store *store = &order->deferred[order->deferred_count++];
    *store = (deferred_store){place->warp, place->lanes, access->size, ++order->time, warp->shuffled_at, {0}};
    FOR_LANES(lane, place->lanes)
        store->addresses[lane] = (uint32_t)access->addresses[lane];
    return true;
}

bool mock_order_read_finds_nothing(const block_order *order, const simt_warp_access *access) {
    return access->space == PTX_SPACE_SHARED && !order->releases.count && !order->deferred_count &&
           !order->budgets->observed.is_spent && !order->budgets->caused.is_spent;
}

/* atomicAdd() and its kin have no stated semantics. NVIDIA's own last-block reduction relies on them to
 * acquire. */
static bool acquires_by_itself(const simt_warp_access *access) {
    return acquires(access->semantics) || (access->kind == SIMT_ATOMIC && access->semantics == SIMT_RELAXED &&
                                           !PTX_HAS(access->place.instruction->opcode, relaxed));
}

static void find(block_order *order, const simt_warp_access *access, uint32_t lanes, const release *found,
                 clock_kind pending) {
    if (!found || (!found->observed && !found->caused))
        return;
    bool is_in_scope = pending == CLOCK_FOUND_IN_BLOCK || access->scope != SIMT_SCOPE_BLOCK;
    warp_order *warp = split(order, access->place.warp, lanes);
    FOR_GROUPS(group, warp, lanes) {
        take_in(order, group, CLOCK_OBSERVED, found->observed);
        if (is_in_scope && found->caused)
            take_in(order, group, acquires_by_itself(access) ? CLOCK_CAUSED : pending, found->caused);
    }
}

void mock_order_strong_read(block_order *order, const hash_map *table, const simt_warp_access *access,
                            uint32_t lanes) {
    if (!table)
        publish_deferred(order);
    thread_clock *everything = mock_thread_clock_of_everything();
    bool lacks_caused = order->budgets->caused.is_spent;
    if (lacks_caused || order->budgets->observed.is_spent)
        find(order, access, lanes, &(release){everything, lacks_caused ? everything : NULL},
             CLOCK_FOUND_IN_BLOCK);
    uint64_t first = first_word(access, lanes);
    for (uint64_t word = first; !lacks_caused && word <= first + (access->size - 1) / 4; word++) {
        map_key key = cushim_key_number(word);
        find(order, access, lanes, cushim_map_get(&order->releases, key), CLOCK_FOUND_IN_BLOCK);
        if (table)
            find(order, access, lanes, cushim_map_get(table, key), CLOCK_FOUND_IN_DEVICE);
    }
}

void mock_order_strong_write(block_order *order, hash_map *table, const simt_warp_access *access,
                             uint32_t lanes) {
    if (order->budgets->caused.is_spent)
        return;
    unsigned warp = access->place.warp;
    bool reaches_device = table && access->scope != SIMT_SCOPE_BLOCK;
    thread_clock *observed = NULL, *to_block = NULL, *to_device = NULL;
    if (!order->budgets->observed.is_spent)
        add_past(order, &observed, CLOCK_OBSERVED, warp, lanes, !table);
    if (releases(access->semantics))
        add_past(order, &to_block, CLOCK_CAUSED, warp, lanes, !reaches_device);
    if (reaches_device) {
        to_device = mock_thread_clock_hold(to_block);
        add_clocks(order, &to_device, CLOCK_RELEASED_TO_DEVICE, warp, lanes);
    }
    add_clocks(order, &to_block, CLOCK_RELEASED_TO_BLOCK, warp, lanes);

    order->has_clocks = true;
    uint64_t first = first_word(access, lanes);
    publish(order, &order->releases, first, access->size, (release){table ? NULL : observed, to_block});
    if (table)
        publish(order, table, first, access->size, (release){observed, to_device});
    mock_thread_clock_drop(observed);
    mock_thread_clock_drop(to_block);
    mock_thread_clock_drop(to_device);
}
