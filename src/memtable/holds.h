/* Who holds an array now, and where the work of those who held it ends. What a hit needs is inline. */
#ifndef CUSHIM_SRC_MEMTABLE_HOLDS_H
#define CUSHIM_SRC_MEMTABLE_HOLDS_H

#include "state.h"

#include <stdlib.h>

/* A hold that forbids this one, or null. `key` is 0 for the host. */
const table_hold *cushim_hold_rival(const table_call *call, const table_entry *entry, cushim_access access,
                                    stream_key key);
/* The link to the hold that a release ends, or null. With `granted` false, to one that this call has added.
 */
table_hold **cushim_hold_find(const table_call *call, table_entry *entry, stream_key key, bool granted);
/* Some point of the device copy's uses that is not known to be reached, or 0. */
mark cushim_entry_unreached(const table_entry *entry);

static inline stream_key place_of(const table_hold *hold) {
    return hold->line ? hold->line->key : 0;
}

static inline bool is_listed_when_idle(const table_entry *entry) {
    return entry->device && !entry->foreign;
}

static inline cushim_status hold_add(const table_call *call, table_entry *entry, cushim_access access,
                                     timeline *line) {
    cushim_memtable *table = call->table;
    table_hold *hold = table->spare_holds;
    if (hold)
        table->spare_holds = hold->next;
    else if (!(hold = malloc(sizeof *hold)))
        return out_of_host_memory(call->name);
    *hold = (table_hold){.next = entry->holds, .line = line, .thread = call->thread, .access = access};
    entry->holds = hold;
    list_append(&table->holds, &hold->link);
    if (!line)
        return CUSHIM_OK;
    line->holds++;
    if (entry->stream_holds++ == 0) {
        table->held_bytes += charge_of(entry);
        if (is_listed_when_idle(entry))
            list_remove(&entry->link);
    }
    return CUSHIM_OK;
}

static inline void recycle(cushim_memtable *table, table_hold *hold) {
    hold->next = table->spare_holds;
    table->spare_holds = hold;
}

static inline void entry_forget_reads(table_entry *entry) {
    entry->read = 0;
    while (entry->more_reads) {
        table_hold *record = entry->more_reads;
        entry->more_reads = record->next;
        recycle(entry->table, record);
    }
}

/* Keeps one mark for each timeline. Gives whether it has kept the hold's record for that. */
static inline bool note_read(table_entry *entry, table_hold *hold, mark end) {
    for (table_hold *record = entry->more_reads; record; record = record->next)
        if (index_of(record->read) == index_of(end)) {
            record->read = end;
            return false;
        }
    if (index_of(entry->read) == index_of(end) || is_reached(&entry->table->lines, entry->read)) {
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
    if (hold->line) {
        hold->line->holds--;
        if (--entry->stream_holds == 0) {
            table->held_bytes -= charge_of(entry);
            if (is_listed_when_idle(entry))
                list_append(&table->idle, &entry->link);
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

/* Orders a stream behind the uses of the device copy that the access conflicts with. */
static inline cushim_status entry_follow(const char *call, table_entry *entry, timeline *line,
                                         cushim_access access) {
    const timelines *lines = &entry->table->lines;
    TRY(follow(call, lines, line, entry->written));
    if (access == CUSHIM_ACCESS_READ)
        return CUSHIM_OK;
    TRY(follow(call, lines, line, entry->read));
    for (const table_hold *record = entry->more_reads; record; record = record->next)
        TRY(follow(call, lines, line, record->read));
    return follow(call, lines, line, entry->transferred);
}

#endif
