/* Creating and destroying a table, and what concerns it as a whole. */
#include "pool/sharing.h"
#include "state.h"

#include <stdlib.h>

enum { DEFAULT_TIMEOUT_MILLISECONDS = 10000 };

static cushim_status create_table_in_context(const char *call, cushim_memtable *table,
                                             const cushim_memtable_options *options) {
    size_t budget = options->budget_bytes;
    if (!budget) {
        /* The rest is for the kernels' code and stacks, and the program's own memory. */
        size_t available;
        TRY(CALL(call, cuMemGetInfo_v2, &available, &budget));
        budget -= budget / 16;
    }
    table->stats.budget_bytes = budget;
    cushim_copier_options copier;
    TRY(cushim_struct_read(call, &copier, options->copier, SIZE_THROUGH(cushim_copier_options, chunk_bytes),
                           sizeof copier));
    copier.struct_size = sizeof copier;
    copier.skip_kernel = true; /* The table copies only whole arrays. */
    TRY(cushim_timelines_open(call, &table->timelines));
    /* With large segments, arrays of mixed sizes seldom need cuMemFree(), which waits for the whole device.
     */
    size_t segment = MIN(budget / 4, LARGEST_BLOCK);
    cushim_pool_options pool = CUSHIM_POOL_OPTIONS(.limit_bytes = budget, .segment_bytes = segment);
    TRY(cushim_report_within(call, cushim_pool_create(&table->pool, &pool)));
    cushim_pool_share_large_segments(table->pool);
    return cushim_report_within(call, cushim_copier_create(&table->copier, &copier));
}

static cushim_status create_table_resources(const char *call, cushim_memtable *table,
                                            const cushim_memtable_options *options) {
    owner_scope scope;
    cushim_status status = cushim_owner_enter_primary(call, &table->owner, &scope);
    if (status == CUSHIM_OK)
        status = create_table_in_context(call, table, options);
    owner_leave(scope);
    return status;
}

static void delete_entries(cushim_memtable *table) {
    for (table_hold *hold = list_first(&table->holds), *next; hold; hold = next) {
        next = list_after(&table->holds, &hold->link);
        free(hold);
    }
    for (table_entry *entry; (entry = entry_from(table, 0));) {
        cushim_tree_remove(&table->index, &entry->node);
        cushim_entry_delete(entry);
    }
    for (table_entry *entry = list_first(&table->retired), *next; entry; entry = next) {
        next = list_after(&table->retired, &entry->link);
        cushim_entry_delete(entry);
    }
    for (table_hold *hold = table->spare_holds, *next; hold; hold = next) {
        next = hold->next;
        free(hold);
    }
}

static void free_struct(cushim_memtable *table) {
    /* In a forked child this would wait for the parent's threads. */
    if (!owner_is_inherited(&table->owner))
        cushim_os_condition_destroy(&table->changed);
    cushim_os_mutex_destroy(&table->sleep_mutex);
    free(table);
}

/* Waits for the context's work, so that nothing uses the caller's memory afterwards, and frees everything. By
 * now the data is either on the host or given up. A failure is not reported, since it would leave the caller
 * in doubt whether the table remains. */
static void delete_table(const char *call, cushim_memtable *table) {
    char saved[ERROR_TEXT_SIZE];
    cushim_error_save(saved);
    owner_scope scope;
    cushim_owner_begin_destroy(call, &table->owner, &scope);
    delete_entries(table);
    cushim_copier_destroy(table->copier);
    cushim_pool_destroy(table->pool);
    cushim_timelines_close(&table->timelines, table->owner.state != OWNER_GONE);
    cushim_owner_end_destroy(&table->owner, scope);
    free_struct(table);
    cushim_error_restore(saved);
}

static cushim_memtable *new_table(const cushim_memtable_options *options) {
    cushim_memtable *table = calloc(1, sizeof *table);
    if (!table)
        return NULL;
    cushim_os_condition_init(&table->changed);
    cushim_os_mutex_init(&table->sleep_mutex);
    list_init(&table->by_age);
    list_init(&table->retired);
    list_init(&table->holds);
    table->timeout_milliseconds =
        options->timeout_milliseconds ? options->timeout_milliseconds : DEFAULT_TIMEOUT_MILLISECONDS;
    return table;
}

cushim_status cushim_memtable_create(cushim_memtable **out, const cushim_memtable_options *options) {
    CLEAR_OUTPUT(out);
    cushim_memtable_options given;
    TRY(cushim_struct_read(__func__, &given, options,
                           SIZE_THROUGH(cushim_memtable_options, timeout_milliseconds), sizeof given));
    REQUIRE(!given.budget_bytes || given.budget_bytes >= ALIGNMENT,
            "`budget_bytes` is %zu, and the smallest array takes %d", given.budget_bytes, ALIGNMENT);
    cushim_memtable *table = new_table(&given);
    if (!table)
        return out_of_host_memory(__func__);
    cushim_status status = cushim_owner_open(__func__, &table->owner);
    if (status != CUSHIM_OK) {
        free_struct(table);
        return status;
    }
    status = create_table_resources(__func__, table, &given);
    if (status == CUSHIM_OK)
        *out = table;
    else
        delete_table(__func__, table);
    return status;
}

#define FOR_EACH_ENTRY(table)                                                                                \
    for (table_entry *entry = entry_from(table, 0); entry; entry = entry_from(table, entry->node.end))

static cushim_status write_back_all(const table_call *call) {
    FOR_EACH_ENTRY(call->table) {
        cushim_status status = cushim_entry_sync_host(call, entry, true);
        /* A stream that still holds the array for writing may change it again, if this destroy fails. */
        for (const table_hold *hold = entry->holds; hold; hold = hold->next)
            entry->dirty |= hold->timeline && (hold->access & CUSHIM_ACCESS_WRITE) && entry->has_host;
        TRY(status);
    }
    return CUSHIM_OK;
}

static cushim_status save_all(const char *name, cushim_memtable *table) {
    /* Waiting for the whole context covers the holds that were never released, whose streams may be gone. */
    TRY(cushim_owner_wait(name, &table->owner));
    table_call call;
    cushim_status status = begin_call(&call, name, table);
    return end_call(&call, status == CUSHIM_OK ? write_back_all(&call) : status);
}

static size_t count_unsaved(const cushim_memtable *table) {
    size_t count = 0;
    FOR_EACH_ENTRY(table) {
        count += host_lacks_changes(entry);
    }
    return count;
}

cushim_status cushim_memtable_destroy(cushim_memtable *table, bool write_back) {
    if (!table)
        return CUSHIM_OK;
    /* A forked child loses nothing, since the parent still has the data. If a thread of the parent was
     * changing the bookkeeping, the child cannot walk it, and leaves its copy allocated. */
    bool inherited = owner_is_inherited(&table->owner);
    if (inherited && cushim_os_spin_is_locked(&table->lock))
        return CUSHIM_OK;
    char saved[ERROR_TEXT_SIZE];
    cushim_error_save(saved);
    cushim_status status = write_back && !inherited ? save_all(__func__, table) : CUSHIM_OK;
    if (status != CUSHIM_OK && !cushim_status_is_context_dead(status))
        return status;
    size_t lost = status == CUSHIM_OK ? 0 : count_unsaved(table);
    if (lost)
        cushim_add_detail(status, "the changes to %zu array%s may not have reached the host", lost,
                          lost == 1 ? "" : "s");
    else
        cushim_error_restore(saved);
    delete_table(__func__, table);
    return lost ? status : CUSHIM_OK;
}

static cushim_status reclaim(const table_call *call, size_t keep) {
    cushim_memtable *table = call->table;
    while (table->making_room)
        cushim_table_sleep(table);
    table->making_room = true;
    cushim_status status = cushim_table_evict_down_to(call, keep);
    /* Trim while `making_room` is still set, or this could free the block that another thread has just made
     * room for. */
    if (status == CUSHIM_OK) {
        table_unlock(table);
        status = cushim_report_within(call->name, cushim_pool_trim(table->pool, 0));
        table_lock(table);
    }
    table->making_room = false;
    table_wake(table);
    return status;
}

cushim_status cushim_memtable_reclaim(cushim_memtable *table, size_t keep_bytes) {
    REQUIRE_HANDLE(table);
    table_call call;
    cushim_status status = begin_call(&call, __func__, table);
    return end_call(&call, status == CUSHIM_OK ? reclaim(&call, keep_bytes) : status);
}

cushim_status cushim_memtable_get_stats(cushim_memtable *table, cushim_memtable_stats *out) {
    TRY(cushim_struct_clear(__func__, out, SIZE_THROUGH(cushim_memtable_stats, written_back_bytes)));
    REQUIRE_HANDLE(table);
    cushim_pool_stats pool = CUSHIM_POOL_STATS();
    TRY(cushim_pool_get_stats(table->pool, &pool));
    bool locks = !owner_is_inherited(&table->owner);
    if (locks)
        table_lock(table);
    cushim_memtable_stats stats = table->stats;
    if (locks)
        table_unlock(table);
    stats.reserved_bytes = pool.reserved_bytes;
    stats.peak_bytes = pool.peak_bytes;
    cushim_struct_write(out, &stats, sizeof stats);
    return CUSHIM_OK;
}
