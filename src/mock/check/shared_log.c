#include "shared_log.h"

#include "board.h"

static mock_access outline(const mock_logged_access *entry, mock_clock *clock) {
    return (mock_access){
        .span = entry->span, .action = entry->party.action, .stamp = {clock, entry->timeline, entry->tick}};
}

static mock_logged_access *place_for(mock_shared_log *log) {
    if (log->count < LOG_LIMIT)
        return &log->entries[log->count++];
    mock_logged_access *oldest = log->entries;
    for (mock_logged_access *entry = log->entries; entry < log->entries + LOG_LIMIT; entry++)
        if (entry->sequence < oldest->sequence)
            oldest = entry;
    return oldest;
}

bool mock_log_access(mock_shared_log *log, const mock_logged_access *access, mock_clock *clock,
                     mock_logged_access *other, mock_span *common) {
    uint64_t owner = 0;
    if (!atomic_compare_exchange_strong(&log->board_id, &owner, board->id) && owner != board->id)
        return false;
    mock_access later = outline(access, clock);
    bool races = false;
    mock_board_lock();
    for (unsigned i = log->count; i-- > 0;) {
        mock_logged_access *entry = &log->entries[i];
        mock_access old = outline(entry, NULL);
        if (mock_is_before(&old.stamp, &later.stamp)) {
            if (mock_access_supersedes(&later, &old))
                *entry = log->entries[--log->count];
        } else if (!races && (entry->view != access->view || entry->party.process != access->party.process) &&
                   mock_actions_conflict(old.action, later.action) &&
                   mock_spans_overlap(common, &old.span, &later.span) &&
                   !mock_tick_is_orphaned(entry->timeline, entry->tick)) {
            races = true;
            *other = *entry;
        }
    }
    *place_for(log) = *access;
    mock_board_unlock();
    return races;
}
