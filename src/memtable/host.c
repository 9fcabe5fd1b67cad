/* The host's side of an array: acquiring it there, flushing and invalidating. */
#include "holds.h"

cushim_status cushim_entry_settle(const table_call *call, table_entry *entry, bool fetch) {
    const timelines *lines = &call->table->lines;
    for (;;) {
        if (entry->busy)
            cushim_table_sleep(call->table);
        else if (fetch && entry->dirty && !is_reached(lines, entry->written))
            TRY(cushim_table_await_mark(call, entry->written));
        else if (fetch && entry->dirty)
            TRY(cushim_entry_write_back(call, entry, READBACKS));
        else if (!is_reached(lines, entry->transferred))
            TRY(cushim_table_await_mark(call, entry->transferred));
        else
            return CUSHIM_OK;
    }
}

/* Nothing may be in the way. With `keep` the hold is granted, and else it ends here. */
static cushim_status visit(const table_call *call, table_entry *entry, cushim_access access, bool keep) {
    TRY(cushim_hold_claim(call, entry, access, NULL));
    cushim_status status = cushim_entry_settle(call, entry, access & CUSHIM_ACCESS_READ);
    if (status == CUSHIM_OK && (access & CUSHIM_ACCESS_WRITE))
        entry->current = entry->dirty = false;
    table_hold **link = cushim_hold_find(call, entry, 0, false);
    if (status == CUSHIM_OK && keep)
        (*link)->granted = true;
    else
        hold_drop(entry, link, 0);
    table_wake(call->table);
    return status;
}

static cushim_status visit_in_turn(table_call *call, table_entry *entry, cushim_access access, bool keep) {
    cushim_table_give_way(call, entry);
    for (const table_hold *rival; (rival = cushim_hold_rival(call, entry, access, 0));)
        TRY(cushim_table_await_entry(call, entry, access, rival));
    return visit(call, entry, access, keep);
}

static cushim_status on_host(const char *name, table_entry *entry, cushim_access access, bool keep) {
    REQUIRE_AS(name, entry->host || !entry->bytes, "the entry is of foreign memory, and has no host array");
    table_call call;
    cushim_status status = begin_call(&call, name, entry->table);
    return end_call(&call, status == CUSHIM_OK ? visit_in_turn(&call, entry, access, keep) : status);
}

cushim_status cushim_memtable_acquire_host(cushim_memtable_entry *entry, cushim_access access) {
    REQUIRE_HANDLE(entry);
    REQUIRE_ACCESS(__func__, access);
    return on_host(__func__, entry, access, true);
}

cushim_status cushim_memtable_flush(cushim_memtable_entry *entry) {
    REQUIRE_HANDLE(entry);
    return on_host(__func__, entry, CUSHIM_ACCESS_READ, false);
}

cushim_status cushim_memtable_invalidate(cushim_memtable_entry *entry) {
    REQUIRE_HANDLE(entry);
    return on_host(__func__, entry, CUSHIM_ACCESS_WRITE, false);
}

/* Looks each entry up afresh after a wait, since it may have been removed. */
static cushim_status flush_all(table_call *call) {
    uintptr_t address = 0;
    for (table_entry *entry; (entry = cushim_index_find(call->table->index, address));) {
        if (entry->dirty || !is_reached(&call->table->lines, entry->transferred)) {
            const table_hold *rival = cushim_hold_rival(call, entry, CUSHIM_ACCESS_READ, 0);
            if (rival) {
                TRY(cushim_table_await_entry(call, entry, CUSHIM_ACCESS_READ, rival));
                continue;
            }
            TRY(visit(call, entry, CUSHIM_ACCESS_READ, false));
        }
        address = cushim_index_end(entry);
    }
    return CUSHIM_OK;
}

cushim_status cushim_memtable_flush_all(cushim_memtable *table) {
    REQUIRE_HANDLE(table);
    table_call call;
    cushim_status status = begin_call(&call, __func__, table);
    return end_call(&call, status == CUSHIM_OK ? flush_all(&call) : status);
}
