#include "holds.h"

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

mark cushim_entry_unreached(const table_entry *entry) {
    const timelines *lines = &entry->table->lines;
    for (const table_hold *record = entry->more_reads; record; record = record->next)
        if (!is_reached(lines, record->read))
            return record->read;
    if (!is_reached(lines, entry->read))
        return entry->read;
    return is_reached(lines, entry->written) ? 0 : entry->written;
}
