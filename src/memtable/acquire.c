/* Acquiring a set of arrays on a stream. The call waits, holding nothing, until it can claim all of them. It
 * then allocates device memory for them, uploads them, orders the stream after their earlier uses, and grants
 * the holds. */
#include "holds.h"
#include "ordering.h"
#include "pool/sharing.h"

typedef struct {
    table_call call;
    cushim_memtable_use *uses;
    size_t count;
    stream_key key;
    bool prefetch; /* uses the upload stream, and gives up rather than wait for a hold */
    stream_timeline *timeline;
    bool claimed;
    size_t misses;
} table_set;

#define FOR_EACH_USE(set)                                                                                    \
    for (cushim_memtable_use *use = (set)->uses; use < (set)->uses + (set)->count; use++)

static bool needs_upload(const cushim_memtable_use *use) {
    return (use->access & CUSHIM_ACCESS_READ) && !use->entry->device_valid && use->entry->bytes;
}

/* The budget that the set takes, counting each array once: of those that are not resident, or of all. */
static size_t bytes_of_set(const table_set *set, bool only_missing) {
    size_t bytes = 0;
    FOR_EACH_USE(set) {
        if (!only_missing || needs_room(use->entry))
            bytes += count_once(use->entry);
    }
    FOR_EACH_USE(set) {
        use->entry->counted = false;
    }
    return bytes;
}

/* Waits until nothing keeps the set from being claimed. A prefetch may give up instead. */
static cushim_status wait_until_claimable(table_set *set, bool *claimable) {
    for (size_t i = 0; i < set->count;) {
        const table_entry *entry = set->uses[i].entry;
        const table_hold *conflict =
            entry->holds ? cushim_hold_find_conflict(&set->call, entry, set->uses[i].access, set->key) : NULL;
        if (!conflict && !entry->busy && !(needs_room(entry) && set->call.table->making_room)) {
            i++;
            continue;
        }
        if (conflict && set->prefetch)
            return CUSHIM_OK;
        TRY(cushim_table_await_entry(&set->call, entry, set->uses[i].access, conflict));
        i = 0;
    }
    *claimable = true;
    return CUSHIM_OK;
}

static cushim_status claim_set(table_set *set) {
    set->claimed = true;
    set->misses = 0;
    FOR_EACH_USE(set) {
        TRY(cushim_hold_claim(&set->call, use->entry, use->access, set->timeline));

        set->misses += needs_room(use->entry) || needs_upload(use);
    }
    return CUSHIM_OK;
}

static void unclaim(table_set *set) {
    FOR_EACH_USE(set) {
        for (table_hold *hold; (hold = cushim_hold_find_claim(&set->call, use->entry));)
            hold_drop(use->entry, hold, 0);
    }
    set->claimed = false;
    table_wake(set->call.table);
}

static cushim_status allocate_each(table_set *set, bool *allocated) {
    FOR_EACH_USE(set) {
        if (needs_room(use->entry))
            TRY(cushim_entry_allocate(&set->call, use->entry));
        if (needs_room(use->entry))
            return CUSHIM_OK;
    }
    *allocated = true;
    return CUSHIM_OK;
}

static bool is_movable(const table_set *set, const table_entry *entry) {
    for (const table_hold *hold = entry->holds; hold; hold = hold->next)
        if (hold->timeline && (hold->granted || hold->thread != set->call.thread))
            return false;
    return is_evictable(entry);
}

/* The set's own resident arrays may be what splits the free memory. This evicts them, then allocates and
 * frees one block for the whole set, which makes the pool merge its memory. */
static cushim_status defragment(table_set *set) {
    cushim_memtable *table = set->call.table;
    FOR_EACH_USE(set) {
        while (use->entry->busy)
            cushim_table_sleep(table);
        if (is_movable(set, use->entry))
            TRY(cushim_entry_evict(&set->call, use->entry));
    }
    size_t bytes = bytes_of_set(set, true);
    CUstream stream = own_stream(table, UPLOADS);
    cushim_ptr hole;
    table_unlock(table);
    if (cushim_pool_alloc(table->pool, &hole, bytes, stream) == CUSHIM_OK)
        cushim_pool_free(table->pool, hole, stream);
    table_lock(table);
    return CUSHIM_OK;
}

static void share_all_segments(cushim_memtable *table, bool on) {
    table_unlock(table);
    cushim_pool_share_all_segments(table->pool, on);
    table_lock(table);
}

/* Call after defragment(). All the arrays must be cut from the block that it has freed, even those that are
 * much smaller. */
static cushim_status allocate_packed(table_set *set, bool *allocated) {
    cushim_memtable *table = set->call.table;
    share_all_segments(table, true);
    cushim_status status = allocate_each(set, allocated);
    share_all_segments(table, false);
    return status;
}

static table_need room_for(const table_set *set) {
    return (table_need){.uses = set->uses, .count = set->count};
}

static cushim_status allocate_set(table_set *set, bool *allocated) {
    cushim_memtable *table = set->call.table;
    *allocated = bytes_of_set(set, true) == 0;
    if (*allocated || table->held_bytes > table->stats.budget_bytes)
        return CUSHIM_OK;
    table->making_room = true;
    cushim_status status = allocate_each(set, allocated);
    if (status == CUSHIM_OK && !*allocated && set->count > 1 &&
        !cushim_wait_is_deadlock_free(&set->call, room_for(set)) && (status = defragment(set)) == CUSHIM_OK)
        status = allocate_packed(set, allocated);
    table->making_room = false;
    table_wake(table);
    return status;
}

/* Waits until the table's `releases` differs from the given count, or fails with the reason why there is no
 * room. */
static cushim_status await_room(table_set *set, uint64_t releases) {
    cushim_memtable *table = set->call.table;
    size_t bytes = bytes_of_set(set, false);
    size_t budget = table->stats.budget_bytes;
    if (bytes > budget)
        return cushim_fail(CUSHIM_ERROR_OUT_OF_MEMORY, set->call.name,
                           "a working set of %zu bytes exceeds the budget of %zu", bytes, budget);
    if (set->prefetch)
        return CUSHIM_OK;
    while (cushim_table_has_time(&set->call)) {
        if (table->releases != releases)
            return CUSHIM_OK;
        if (!cushim_wait_is_deadlock_free(&set->call, room_for(set)))
            break;
        cushim_table_await_release(&set->call, room_for(set));
    }
    cushim_status status = cushim_fail(
        CUSHIM_ERROR_OUT_OF_MEMORY, set->call.name,
        "no room for a working set of %zu bytes: arrays of %zu bytes are held, and the budget is %zu", bytes,
        table->held_bytes, budget);
    size_t available;
    size_t total;
    table_unlock(table);
    if (DRIVER(cuMemGetInfo_v2)(&available, &total) == CUDA_SUCCESS)
        cushim_add_detail(status, "the device has %zu of %zu bytes free", available, total);
    table_lock(table);
    return table->held_bytes ? cushim_add_detail(status, "release some, or acquire them together") : status;
}

static cushim_status upload_each(table_set *set, bool under_pressure) {
    background_write_back background = {0};
    cushim_status status = CUSHIM_OK;
    for (cushim_memtable_use *use = set->uses; use < set->uses + set->count && status == CUSHIM_OK; use++) {
        while (use->entry->busy && needs_upload(use))
            cushim_table_sleep(set->call.table);
        if (!needs_upload(use))
            continue;
        if (under_pressure && !background.entry)
            cushim_background_start(&background, &set->call);
        status = cushim_entry_upload(&set->call, use->entry);
    }
    cushim_background_join(&background);
    return status;
}

/* Makes the claimed arrays resident and up to date. If there is no room yet, drops the claims and waits, and
 * the caller tries again. */
static cushim_status load_set(table_set *set) {
    cushim_memtable *table = set->call.table;
    char saved[ERROR_TEXT_SIZE];
    cushim_error_save(saved);
    uint64_t evictions = table->stats.evictions;
    uint64_t releases = table->releases;
    bool allocated;
    TRY(allocate_set(set, &allocated));
    if (allocated) {
        end_priority(&set->call);
        TRY(upload_each(set, table->stats.evictions != evictions));
    } else {
        unclaim(set);
        TRY(await_room(set, releases));
    }
    cushim_error_restore(saved);
    return CUSHIM_OK;
}

static cushim_status grant(table_set *set) {
    FOR_EACH_USE(set) {
        TRY(cushim_entry_order_stream(&set->call, use->entry, set->timeline, use->access));
    }
    FOR_EACH_USE(set) {
        for (table_hold *hold; (hold = cushim_hold_find_claim(&set->call, use->entry));)
            cushim_hold_grant(use->entry, hold);
        use->ptr = use->entry->device;
    }
    set->claimed = false;
    cushim_memtable *table = set->call.table;
    table->stats.hits += set->count - set->misses;
    table->stats.misses += set->misses;
    /* Threads that wait for a claim have no timeout. Wake them, so that they start one for the granted hold.
     */
    table_wake(table);
    return CUSHIM_OK;
}

static void yield_to_priority(const table_set *set) {
    if (set->prefetch || !set->call.table->priority.call || cushim_table_yield_to_priority(&set->call, NULL))
        return;
    FOR_EACH_USE(set) {
        if (cushim_table_yield_to_priority(&set->call, use->entry))
            return;
    }
}

static cushim_status try_until_granted(table_set *set) {
    yield_to_priority(set);
    do {
        bool claimable = false;
        TRY(wait_until_claimable(set, &claimable));
        if (!claimable)
            return CUSHIM_OK;
        TRY(claim_set(set));
        if (set->misses)
            TRY(load_set(set));
    } while (!set->claimed && !set->prefetch);
    return set->prefetch ? CUSHIM_OK : grant(set);
}

static cushim_status acquire_set(table_set *set) {
    cushim_status status = try_until_granted(set);
    if (set->claimed) {
        unclaim(set);
        set->call.table->releases++;
    }
    return status;
}

cushim_status cushim_uses_acquire(const char *call, cushim_memtable_use *uses, size_t count, stream_key key) {
    table_set set = {.uses = uses, .count = count, .key = key};
    cushim_status status = begin_call(&set.call, call, uses->entry->table);
    if (status == CUSHIM_OK)
        status = cushim_table_use_stream(&set.call, &set.timeline, key);
    if (status == CUSHIM_OK)
        status = acquire_set(&set);
    if (set.timeline)
        set.timeline->users--;
    return end_call(&set.call, status);
}

cushim_status cushim_memtable_acquire_many(cushim_memtable_use *uses, size_t count, cushim_stream stream) {
    if (count == 0)
        return CUSHIM_OK;
    TRY(cushim_uses_check_count(__func__, uses, count));
    for (size_t i = 0; i < count; i++)
        uses[i].ptr = 0;
    TRY(cushim_uses_check_entries(__func__, uses, count));
    for (size_t i = 0; i < count; i++)
        REQUIRE_ACCESS(__func__, uses[i].access);
    return cushim_uses_acquire(__func__, uses, count, key_of(stream));
}

cushim_status cushim_memtable_prefetch(cushim_memtable_entry *entry) {
    REQUIRE_HANDLE(entry);
    cushim_memtable_use use = {.entry = entry, .access = CUSHIM_ACCESS_READ};
    table_set set = {.uses = &use, .count = 1, .prefetch = true};
    cushim_status status = begin_call(&set.call, __func__, entry->table);
    if (status == CUSHIM_OK) {
        set.timeline = own_timeline(entry->table, UPLOADS);
        set.key = set.timeline->key;
        status = acquire_set(&set);
    }
    return end_call(&set.call, status);
}
