#include "detector.h"

#include "pieces.h"
#include "shared_shadow.h"
#include "tally.h"
#include "util/numbers.h"

/* The pages of global memory are dealt to stripes, each with a lock. An access holds the locks of its stripes
 * until it has been made, so that values, records and releases always agree. */
enum { STRIPE_COUNT = 64 };

typedef struct {
    os_mutex lock;
    hash_map pages, releases;
    shadow_page *recent;
    char padding[32]; /* to keep the locks on separate cache lines */
} stripe;

typedef struct {
    detector_client *client;
    bool polls; /* without a strong read whose result is used, no strong write orders anything */
    _Atomic bool has_released, has_system_fence;
    order_budgets budgets;
    race_tally tally;
    stripe stripes[STRIPE_COUNT];
} detector;

typedef struct {
    block_order order;
    shared_shadow shared;
    uint64_t locked; /* a bit for each stripe */
} block_state;

/* One access on its way into the shadow. */
typedef struct {
    line_comparison with;
    detector *d;
    block_state *block;
    uint64_t line_start;
} visit;

static void check_memory(detector *d, bool is_enough) {
    if (!is_enough)
        d->budgets.has_failed = true;
}

static bool has_failed(const detector *d) {
    return atomic_load_explicit(&d->budgets.has_failed, memory_order_relaxed);
}

static void tally(visit *v, const racing_access *earlier, const racing_access *later, uint64_t bytes,
                  bool is_copy_in_flight) {
    if (!has_failed(v->d))
        mock_race_tally_add(&v->d->tally,
                            &(thread_race){*earlier, *later, v->with.access->space,
                                           v->line_start + (unsigned)__builtin_ctzll(bytes),
                                           (unsigned)__builtin_popcountll(bytes), is_copy_in_flight});
}

static void found(line_comparison *with, const racing_access *earlier, const racing_access *later,
                  uint64_t bytes) {
    tally(CONTAINER_OF(with, visit, with), earlier, later, bytes, false);
}

/* Global memory */

static unsigned stripe_of(uint64_t address) {
    return (unsigned)(address / SHADOW_PAGE_SIZE * UINT64_C(0x9e3779b97f4a7c15) >> 58);
}

static void lock_stripes(detector *d, block_state *block, const simt_warp_access *access) {
    uint64_t last = access->addresses[first_lane(access->place.lanes)], stripes = UINT64_C(1)
                                                                                  << stripe_of(last);
    FOR_LANES(lane, access->place.lanes)
        if ((access->addresses[lane] ^ last) >= SHADOW_PAGE_SIZE)
            stripes |= UINT64_C(1) << stripe_of(last = access->addresses[lane]);
    for (block->locked = stripes; stripes; stripes &= stripes - 1)
        cushim_os_lock(&d->stripes[__builtin_ctzll(stripes)].lock);
}

static void unlock_stripes(void *user, void *state, const simt_warp_access *access) {
    (void)access;
    detector *d = user;
    for (block_state *block = state; block->locked; block->locked &= block->locked - 1)
        cushim_os_unlock(&d->stripes[__builtin_ctzll(block->locked)].lock);
}

/* Null if memory runs out. */
static shadow_page *page_at(detector *d, uint64_t address) {
    stripe *s = &d->stripes[stripe_of(address)];
    uint64_t start = address - address % SHADOW_PAGE_SIZE;
    if (s->recent && s->recent->start == start)
        return s->recent;
    map_key key = cushim_key_number(start);
    shadow_page *page = s->recent = cushim_map_get(&s->pages, key);
    if (page || !(page = calloc(1, sizeof *page)))
        return page;
    page->start = start;
    if (cushim_map_put(&s->pages, key, page))
        return s->recent = page;
    free(page);
    return NULL;
}

static void announce(detector *d, shadow_page *page, uint64_t address, strong_use use) {
    if (page->uses >> use & 1)
        return;
    page->uses |= 1U << use;
    d->client->signalling(d->client, address, use);
}

static bool add_global(visit *v, const access_record *record) {
    detector *d = v->d;
    shadow_page *page = page_at(d, v->line_start);
    if (!page)
        return false;
    if (is_strong(record->kind)) {
        bool is_system = v->with.access->scope == SIMT_SCOPE_SYSTEM ||
                         atomic_load_explicit(&d->has_system_fence, memory_order_relaxed);
        if (record->kind == RECORD_STRONG_WRITE && !d->client->signals_to_atomics)
            d->client->signals_to_atomics = true;
        if (record->kind == RECORD_STRONG_READ || record->kind == RECORD_ATOMIC)
            announce(d, page, v->line_start + record->first, is_system ? STRONG_READ_BY_SYSTEM : STRONG_READ);
        if (record->kind != RECORD_STRONG_READ)
            announce(d, page, v->line_start + record->first,
                     is_system ? STRONG_WRITE_BY_SYSTEM : STRONG_WRITE);
    }
    shadow_line **line = &page->lines[v->line_start / LINE_SIZE % PAGE_LINES];
    if (d->client->found)
        return mock_line_access(line, record, &v->with);
    return (*line && !(record->bytes & ~(*line)->touched[class_of(record->kind)])) ||
           mock_line_append(line, record);
}

/* The heap orders the last use of a block before the next. */
static void forget_heap_block(void *user, void *state, uint64_t address, uint64_t size) {
    (void)state;
    detector *d = user;
    for (uint64_t start = address - address % SHADOW_PAGE_SIZE; start < address + size;
         start += SHADOW_PAGE_SIZE) {
        stripe *s = &d->stripes[stripe_of(start)];
        cushim_os_lock(&s->lock);
        shadow_page *page = cushim_map_get(&s->pages, cushim_key_number(start));
        if (page)
            erase_from_page(page, address, address + size);
        cushim_os_unlock(&s->lock);
    }
}

/* Accesses */

static bool add_shared(visit *v, const access_record *record) {
    shared_shadow *shared = &v->block->shared;
    const access_record *copy = shared->copy_count && v->with.access->kind < SIMT_COPY_ISSUED
                                    ? mock_copy_in_flight(shared, v->line_start, record->bytes)
                                    : NULL;
    if (copy) {
        uint64_t bytes = copy->bytes & record->bytes;
        racing_access earlier = racing_access_of(copy, copy->lanes);
        racing_access later =
            racing_access_of(record, mock_lanes_at(record, (unsigned)__builtin_ctzll(bytes)));
        tally(v, &earlier, &later, bytes, true);
    }
    return mock_shared_shadow_add(shared, v->line_start, record, &v->with);
}

static void add_lanes(visit *v, uint32_t lanes) {
    const simt_warp_access *access = v->with.access;
    access_record record = record_for(access, &v->block->order);
    /* Lanes whose addresses ascend cannot store to the same one, and so need not be searched for it. */
    bool ascends = lanes == access->place.lanes;
    for (uint64_t last = 0; lanes; lanes &= ~record.lanes) {
        v->line_start = cut_piece(&record, access->addresses, used_bytes_of(access), lanes);
        ascends &= v->line_start + record.first >= last;
        last = v->line_start + LINE_SIZE - (unsigned)__builtin_clzll(record.bytes);
        uint32_t earlier = v->with.earlier_lanes;
        if (ascends)
            v->with.earlier_lanes = 0;
        check_memory(v->d,
                     access->space == PTX_SPACE_SHARED ? add_shared(v, &record) : add_global(v, &record));
        v->with.earlier_lanes = earlier | record.lanes;
    }
}

static void add_access(detector *d, block_state *block, const simt_warp_access *access) {
    bool is_logged = false;
    if (access->space == PTX_SPACE_SHARED)
        check_memory(d, mock_shared_shadow_defer(&block->shared, &is_logged, access, &block->order));
    if (is_logged)
        return;
    const warp_order *warp = &block->order.warps[access->place.warp];
    visit v = {.with = {.view = {&block->order, NULL, access->place.warp},
                        .access = access,
                        .can_order_blocks = d->polls || access->space == PTX_SPACE_SHARED,
                        .found = found},
               .d = d,
               .block = block};
    if (!warp->group_count)
        add_lanes(&v, access->place.lanes);
    for (unsigned i = 0; i < warp->group_count; i++) {
        v.with.view.group = &warp->groups[i];
        add_lanes(&v, access->place.lanes & warp->groups[i].lanes);
    }
}

/* A record has one `kept_bytes` for all its lanes. */
static void add_swaps(detector *d, block_state *block, const simt_warp_access *access) {
    simt_warp_access part = *access;
    for (uint32_t left = access->place.lanes; left; left &= ~part.place.lanes) {
        part.place.lanes = 0;
        FOR_LANES(lane, left)
            part.place.lanes |= (uint32_t)(access->kept_bytes[lane] == access->kept_bytes[first_lane(left)])
                                << lane;
        add_access(d, block, &part);
    }
}

/* Lanes with one address read, or write, as one. */
static void follow_strong(detector *d, block_state *block, const simt_warp_access *access, bool is_write) {
    if (is_write ? mock_order_defer_write(&block->order, access)
                 : mock_order_read_finds_nothing(&block->order, access))
        return;
    for (uint32_t left = access->place.lanes, lanes; left; left &= ~lanes) {
        uint64_t address = access->addresses[first_lane(left)];
        lanes = 0;
        FOR_LANES(lane, left)
            lanes |= (uint32_t)(access->addresses[lane] == address) << lane;
        hash_map *table = access->space == PTX_SPACE_SHARED ? NULL : &d->stripes[stripe_of(address)].releases;
        if (is_write)
            mock_order_strong_write(&block->order, table, access, lanes);
        if (!is_write || (access->kind == SIMT_ATOMIC && (lanes & (lanes - 1))))
            mock_order_strong_read(&block->order, table, access, lanes);
    }
}

static void note_release(detector *d, simt_semantics semantics, simt_scope scope) {
    if (semantics >= SIMT_RELEASE && scope != SIMT_SCOPE_BLOCK && !d->has_released)
        d->client->signals_to_atomics = d->has_released = true;
}

static void on_access(void *user, void *state, const simt_warp_access *access) {
    detector *d = user;
    if (has_failed(d))
        return;
    if (access->space == PTX_SPACE_GLOBAL)
        lock_stripes(d, state, access);
    bool orders = access->semantics != SIMT_WEAK && d->polls;
    note_release(d, access->semantics, access->scope);
    if (orders && (access->kind == SIMT_LOAD || access->kind == SIMT_ATOMIC))
        follow_strong(d, state, access, false);
    if (access->kept_bytes)
        add_swaps(d, state, access);
    else
        add_access(d, state, access);
    if (orders && access->kind != SIMT_LOAD)
        follow_strong(d, state, access, true);
}

/* Synchronisation */

static block_order *order_of(void *state) {
    return &((block_state *)state)->order;
}

static void on_fence(void *user, void *state, const simt_place *place, simt_semantics semantics,
                     simt_scope scope) {
    detector *d = user;
    note_release(d, semantics, scope);
    if (scope == SIMT_SCOPE_SYSTEM)
        d->has_system_fence = true;
    if (d->polls)
        mock_order_fence(order_of(state), place, semantics, scope);
}

static void on_warp_sync(void *user, void *state, const simt_place *place, uint32_t members,
                         bool orders_memory) {
    (void)user;
    mock_order_warp_sync(order_of(state), place, members, orders_memory);
}

static void on_barrier_reached(void *user, void *state, const simt_place *place, uint32_t barrier) {
    (void)user;
    mock_order_barrier_reached(order_of(state), place, barrier);
}

static void on_barrier_completed(void *user, void *state, uint32_t barrier, uint32_t warps,
                                 bool is_whole_block) {
    (void)user;
    mock_order_barrier_completed(order_of(state), barrier, warps, is_whole_block);
    if (is_whole_block)
        mock_shared_shadow_pass_barrier(&((block_state *)state)->shared);
}

static void on_mbarrier(void *user, void *state, const simt_place *place, uint32_t address,
                        simt_mbarrier_event event) {
    (void)user;
    mock_order_mbarrier(order_of(state), place, address, event);
}

/* Blocks and the launch */

static void start_launch(void *user, bool polls) {
    detector *d = user;
    d->polls = polls && d->client->found;
}

static void start_block(void *user, void *state, uint64_t number, uint32_t shared_size) {
    detector *d = user;
    block_state *block = state;
    mock_block_order_start(&block->order, &d->budgets, (uint32_t)number);
    check_memory(d, mock_shared_shadow_start(&block->shared, d->client->found ? shared_size : 0));
}

static void free_block(void *user, void *state) {
    (void)user;
    block_state *block = state;
    mock_block_order_free(&block->order);
    mock_shared_shadow_free(&block->shared);
}

static void end_launch(void *user) {
    detector *d = user;
    launch_footprint footprint = {{0}, d->has_released, d->budgets.caused.is_spent, d->budgets.has_failed};
    list_init(&footprint.pages);
    for (stripe *s = d->stripes; s < d->stripes + STRIPE_COUNT; s++) {
        cushim_os_mutex_destroy(&s->lock);
        if (!s->pages.count)
            continue;
        const map_entry *entry;
        for (size_t at = 0; (entry = cushim_map_next(&s->pages, &at));)
            list_append(&footprint.pages, entry->value);
        cushim_map_clear(&s->pages);
        mock_release_table_clear(&s->releases, &d->budgets);
    }
    mock_race_tally_finish(&d->tally);
    d->client->ended(d->client, &footprint);
    free(d);
}

#define GATHERING_HOOKS                                                                                      \
    .block_state_size = sizeof(block_state), .launch_started = start_launch, .block_started = start_block,   \
    .block_state_freed = free_block, .launch_ended = end_launch, .access = on_access,                        \
    .access_done = unlock_stripes, .fence = on_fence

bool mock_detector_attach(simt_observers *observers, detector_client *client) {
    static const simt_observer gathering = {GATHERING_HOOKS, .spaces = 1 << PTX_SPACE_GLOBAL};
    static const simt_observer checking = {GATHERING_HOOKS,
                                           .spaces = 1 << PTX_SPACE_GLOBAL | 1 << PTX_SPACE_SHARED,
                                           .warp_synced = on_warp_sync,
                                           .barrier_reached = on_barrier_reached,
                                           .barrier_completed = on_barrier_completed,
                                           .mbarrier = on_mbarrier,
                                           .heap_allocated = forget_heap_block};
    detector *d = calloc(1, sizeof *d);
    if (!d)
        return false;
    d->client = client;
    mock_order_budgets_init(&d->budgets);
    mock_race_tally_start(&d->tally, client);
    for (stripe *s = d->stripes; s < d->stripes + STRIPE_COUNT; s++)
        cushim_os_mutex_init(&s->lock);
    simt_add_observer(observers, client->found ? &checking : &gathering, d);
    return true;
}
