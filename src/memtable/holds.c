/* Who holds an array now, and where the work of those who held it ends. */
#include "state.h"

#include <stdlib.h>

static stream_key place_of(const table_hold *hold) {
    return hold->line ? hold->line->key : 0;
}

const table_hold *cushim_hold_rival(const table_call *call, const table_entry *entry, cushim_access access,
                                    stream_key key) {
    const table_hold *rival = NULL;
    for (const table_hold *hold = entry->holds; hold; hold = hold->next) {
        if (!((hold->access | access) & CUSHIM_ACCESS_WRITE))
            continue;
        if (hold->thread != call->thread)
            rival = hold;
        else if (place_of(hold) != key)
            return hold; /* This one is not worth waiting for. */
    }
    return rival;
}

static bool is_listed_when_idle(const table_entry *entry) {
    return entry->device && !entry->foreign;
}

cushim_status cushim_hold_add(const table_call *call, table_entry *entry, cushim_access access,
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

table_hold **cushim_hold_find(const table_call *call, table_entry *entry, stream_key key, bool granted) {
    table_hold **best = NULL;
    int best_rank = -1;
    for (table_hold **link = &entry->holds; *link; link = &(*link)->next) {
        const table_hold *hold = *link;
        bool own = hold->thread == call->thread;
        /* Of nested holds a writing one goes last, so that its mark covers all their work. */
        int rank = 2 * own + (hold->access == CUSHIM_ACCESS_READ);
        if (place_of(hold) == key && hold->granted == granted && (granted || own) && rank > best_rank) {
            best = link;
            best_rank = rank;
        }
    }
    return best;
}

static void recycle(cushim_memtable *table, table_hold *hold) {
    hold->next = table->spare_holds;
    table->spare_holds = hold;
}

void cushim_entry_forget_reads(table_entry *entry) {
    entry->read = 0;
    while (entry->more_reads) {
        table_hold *record = entry->more_reads;
        entry->more_reads = record->next;
        recycle(entry->table, record);
    }
}

/* Keeps one mark for each timeline. Gives whether it has kept the hold's record for that. */
static bool note_read(table_entry *entry, table_hold *hold, mark end) {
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

void cushim_hold_drop(table_entry *entry, table_hold **link, mark end) {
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
        cushim_entry_forget_reads(entry);
    }
    recycle(table, hold);
}

cushim_status cushim_entry_follow(const char *call, table_entry *entry, timeline *line,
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

mark cushim_entry_unreached(const table_entry *entry) {
    const timelines *lines = &entry->table->lines;
    for (const table_hold *record = entry->more_reads; record; record = record->next)
        if (!is_reached(lines, record->read))
            return record->read;
    if (!is_reached(lines, entry->read))
        return entry->read;
    return is_reached(lines, entry->written) ? 0 : entry->written;
}
