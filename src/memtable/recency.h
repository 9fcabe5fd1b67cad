/* The order of eviction. Moving an array in the list writes to its neighbours, and among many arrays those
 * are cache misses. So an acquire leaves its array there, and a release only fetches the neighbours, and
 * leaves the move to the next. */
#ifndef CUSHIM_SRC_MEMTABLE_RECENCY_H
#define CUSHIM_SRC_MEMTABLE_RECENCY_H

#include "state.h"

static inline void unlist(table_entry *entry) {
    if (entry->link.next)
        list_remove(&entry->link);
    entry->link.next = NULL;
}

static inline void list_latest(cushim_memtable *table) {
    if (!table->latest)
        return;
    unlist(table->latest);
    list_append(&table->by_age, &table->latest->link);
    table->latest = NULL;
}

/* Makes a resident array the last to be evicted. */
static inline void recency_touch(table_entry *entry) {
    cushim_memtable *table = entry->table;
    if (table->latest == entry)
        return;
    __builtin_prefetch(entry->link.next, 1);
    __builtin_prefetch(entry->link.previous, 1);
    list_latest(table);
    table->latest = entry;
}

static inline void recency_forget(table_entry *entry) {
    if (entry->table->latest == entry)
        entry->table->latest = NULL;
    unlist(entry);
}

/* The least recently used array that no stream holds, or null. A held one comes back with its release. */
static inline table_entry *recency_oldest(cushim_memtable *table) {
    list_latest(table);
    table_entry *entry;
    while ((entry = list_first(&table->by_age)) && entry->stream_holds)
        unlist(entry);
    return entry;
}

#endif
