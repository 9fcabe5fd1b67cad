#include "holds.h"

#include <stdlib.h>

cushim_status cushim_hold_claim(const table_call *call, table_entry *entry, cushim_access access,
                                timeline *line) {
    if (!call->table->spare_holds && !(call->table->spare_holds = calloc(1, sizeof(table_hold))))
        return out_of_host_memory(call->name);
    hold_add(entry, access, line, call->thread);
    return CUSHIM_OK;
}

const table_hold *cushim_hold_rival(const table_call *call, const table_entry *entry, cushim_access access,
                                    stream_key key) {
    const table_hold *rival = NULL;
    for (const table_hold *hold = entry->holds; hold; hold = hold->next) {
        if (!conflicts(hold, access))
            continue;
        if (hold->thread != call->thread)
            rival = hold;
        else if (place_of(hold) != key)
            return hold; /* This one is not worth waiting for. */
    }
    return rival;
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

cushim_status cushim_entry_follow(const char *call, table_entry *entry, timeline *line,
                                  cushim_access access) {
    const timelines *lines = &entry->table->lines;
    TRY(cushim_timeline_follow(call, lines, line, entry->written));
    if (access == CUSHIM_ACCESS_READ)
        return CUSHIM_OK;
    TRY(cushim_timeline_follow(call, lines, line, entry->read));
    for (const table_hold *record = entry->more_reads; record; record = record->next)
        TRY(cushim_timeline_follow(call, lines, line, record->read));
    return cushim_timeline_follow(call, lines, line, entry->transferred);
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
