/* Who holds an array now, and where the work of those who held it ends. What a hit needs is inline. */
#ifndef CUSHIM_SRC_MEMTABLE_HOLDS_H
#define CUSHIM_SRC_MEMTABLE_HOLDS_H

#include "recency.h"

/* Adds a hold that is not yet granted. `line` is null for the host. */
cushim_status cushim_hold_claim(const table_call *call, table_entry *entry, cushim_access access,
                                timeline *line);
/* A hold that forbids this one, or null. `key` is 0 for the host. */
const table_hold *cushim_hold_rival(const table_call *call, const table_entry *entry, cushim_access access,
                                    stream_key key);
/* The link to the hold that a release ends, or null. With `granted` false, to one that this call has added.
 */
table_hold **cushim_hold_find(const table_call *call, table_entry *entry, stream_key key, bool granted);
/* Orders a stream behind the uses of the device copy that the access conflicts with. */
cushim_status cushim_entry_follow(const char *call, table_entry *entry, timeline *line, cushim_access access);
/* Some point of the device copy's uses that is not known to be reached, or 0. */
mark cushim_entry_unreached(const table_entry *entry);

static inline stream_key place_of(const table_hold *hold) {
    return hold->line ? hold->line->key : 0;
}

static inline bool conflicts(const table_hold *hold, cushim_access access) {
    return (hold->access | access) & CUSHIM_ACCESS_WRITE;
}

static inline bool is_evictable(const table_entry *entry) {
    return LIKELY(entry->device) && LIKELY(!entry->foreign);
}

/* The table must have a spare record. */
static inline void hold_add(table_entry *entry, cushim_access access, timeline *line, stream_key thread) {
    cushim_memtable *table = entry->table;
    table_hold *hold = table->spare_holds;
    table->spare_holds = hold->next;
    hold->next = entry->holds;
    hold->line = line;
    hold->thread = thread;
    hold->access = access;
    hold->granted = false;
    hold->entry = entry;
    entry->holds = hold;
    list_append(&table->holds, &hold->link);
    if (!line)
        return;
    line->holds++;
    if (LIKELY(entry->stream_holds++ == 0))
        table->held_bytes += charge_of(entry);
}

static inline cushim_ptr hold_grant(table_entry *entry, table_hold *hold) {
    hold->granted = true;
    if (hold->access & CUSHIM_ACCESS_WRITE) {
        entry->current = true;
        entry->dirty = entry->host && entry->bytes;
    }
    return entry->device;
}

static inline void recycle(cushim_memtable *table, table_hold *hold) {
    hold->next = table->spare_holds;
    table->spare_holds = hold;
}

static inline void entry_forget_reads(table_entry *entry) {
    entry->read = 0;
    while (UNLIKELY(entry->more_reads)) {
        table_hold *record = entry->more_reads;
        entry->more_reads = record->next;
        recycle(entry->table, record);
    }
}

/* Keeps one mark for each timeline. Gives whether it has kept the hold's record for that. */
static inline bool note_read(table_entry *entry, table_hold *hold, mark end) {
    for (table_hold *record = entry->more_reads; UNLIKELY(record); record = record->next)
        if (index_of(record->read) == index_of(end)) {
            record->read = end;
            return false;
        }
    if (LIKELY(index_of(entry->read) == index_of(end)) || is_reached(&entry->table->lines, entry->read)) {
        entry->read = end;
        return false;
    }
    hold->read = end;
    hold->next = entry->more_reads;
    entry->more_reads = hold;
    return true;
}

/* `end`: the point at which its work ends; 0 if it had none. The caller wakes the sleepers. */
static inline void hold_drop(table_entry *entry, table_hold **link, mark end) {
    cushim_memtable *table = entry->table;
    table_hold *hold = *link;
    *link = hold->next;
    list_remove(&hold->link);
    if (LIKELY(hold->line)) {
        hold->line->holds--;
        if (LIKELY(--entry->stream_holds == 0)) {
            table->held_bytes -= charge_of(entry);
            if (is_evictable(entry))
                recency_touch(entry);
        }
    }
    if (end && hold->access == CUSHIM_ACCESS_READ) {
        if (note_read(entry, hold, end))
            return;
    } else if (end) {
        entry->written = end;
        entry_forget_reads(entry);
    }
    recycle(table, hold);
}

/* Whether cushim_entry_follow() is sure to have nothing to do. */
static inline bool entry_is_past(const table_entry *entry, const timeline *line, cushim_access access) {
    const timelines *lines = &entry->table->lines;
    return is_past(lines, line, entry->written) &&
           (access == CUSHIM_ACCESS_READ || (!entry->more_reads && is_past(lines, line, entry->read) &&
                                             is_past(lines, line, entry->transferred)));
}

#endif
