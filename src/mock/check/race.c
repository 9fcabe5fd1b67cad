#include "race.h"

#include "board.h"
#include "knowledge.h"
#include "mock/ipc_event.h"
#include "shared_log.h"
#include "source.h"

static mock_stamp host_stamp; /* of the host's own accesses */

static void advise(char *out, size_t size, const mock_party *first, const mock_party *second) {
    mock_stream_name one = mock_name_stream(first->stream);
    mock_stream_name other = mock_name_stream(second->stream);
    const char *before = cushim_slot_name(first->slot);
    const char *after = cushim_slot_name(second->slot);
    if (!first->stream)
        snprintf(out, size, "queue no work on memory after %s", before);
    else if (!second->stream)
        snprintf(out, size, "call cuStreamSynchronize on %s before %s", one.text, after);
    else
        snprintf(
            out, size,
            "record an %sevent on %s after %s, and make %s wait for it with cuStreamWaitEvent before %s; "
            "or synchronise %s in between",
            first->process == second->process ? "" : "interprocess ", one.text, before, other.text, after,
            one.text);
}

static const char *summary_of(mock_action first, mock_action second) {
    if (first == ACTION_FREE || second == ACTION_FREE)
        return "memory is freed while other work may still use it";
    if (first == ACTION_ALLOCATE || second == ACTION_ALLOCATE)
        return "memory may be used before its stream has allocated it";
    if (first == ACTION_READ)
        return "a write is not ordered after a read of the same bytes";
    return second == ACTION_READ ? "a read is not ordered after a write of the same bytes"
                                 : "two writes of the same bytes are not ordered";
}

static mock_party party_of(const mock_access *access) {
    return mock_party_of(access->action, &access->origin, access->stream);
}

/* The two are told in the order of their calls, whichever ran first. */
static void report(const mock_region *region, const mock_span *common, const mock_access *access,
                   const mock_party *other, uint64_t other_sequence) {
    char remedy[512];
    mock_draft draft = {.kind = CUSHIM_MOCK_FINDING_RACE,
                        .remedy = remedy,
                        .place = {region->start, region->size, common->start, common->width},
                        .party_count = 3};
    bool is_second = other_sequence < access->sequence;
    draft.parties[is_second] = party_of(access);
    draft.parties[!is_second] = *other;
    draft.parties[2] = mock_party_of(ACTION_ALLOCATE, &region->object.origin, 0);
    draft.summary = summary_of(draft.parties[0].action, draft.parties[1].action);
    advise(remedy, sizeof remedy, &draft.parties[0], &draft.parties[1]);
    mock_report(&draft);
}

typedef struct {
    mock_region *region;
    const mock_stamp *stamp;
    mock_access access;
    mock_access *stored;
} comparison;

static bool compare(mock_access *old, void *user) {
    comparison *with = user;
    mock_access *access = &with->access;
    bool conflict = mock_actions_conflict(old->action, access->action);
    old->crossed |= conflict && old->stamp.timeline != access->stamp.timeline;
    if (!mock_is_before(&old->stamp, with->stamp)) {
        mock_span common;
        if (conflict && mock_spans_overlap(&common, &old->span, &access->span) &&
            !mock_stranger_may_know(&old->stamp)) {
            mock_party other = party_of(old);
            report(with->region, &common, access, &other, old->sequence);
            access->crossed = true;
        }
        return true;
    }
    if (!mock_access_supersedes(access, old))
        return true;
    if (with->stored || old->span.start != access->span.start ||
        mock_span_end(&old->span) != mock_span_end(&access->span))
        return false;
    with->stored = old;
    return true;
}

static bool is_unsettled(mock_access *access, void *settled) {
    return access->stamp.tick > mock_clock_at(*(const mock_clock **)settled, access->stamp.timeline);
}

static void compare_in_process(comparison *with) {
    mock_shadow *shadow = &with->region->shadow;
    /* All that came before the last such access comes before this one, so only newcomers could race. */
    mock_access *last = mock_shadow_recall(shadow, &with->access);
    if (last && !last->crossed) {
        mock_shadow_replace(last, &with->access);
        return;
    }
    if (shadow->count > 2 * shadow->kept + 16) {
        const mock_clock *settled = mock_settled_clock();
        mock_shadow_visit(shadow, 0, UINT64_MAX, is_unsettled, &settled);
        shadow->kept = shadow->count;
    }
    mock_shadow_visit(shadow, with->access.span.start, mock_span_end(&with->access.span), compare, with);
    if (with->stored)
        mock_shadow_replace(with->stored, &with->access);
    else if (!mock_shadow_add(shadow, &with->access))
        mock_give_up_races("there is no host memory");
}

/* `part` is the allocation, or one mapping in a reservation. Spans in its log count from its own start. */
static void compare_in_log(const comparison *with, const mock_region *part, mock_span span) {
    if (!part->storage->header)
        return;
    mock_logged_access entry = {.span = span,
                                .timeline = with->stamp->timeline,
                                .tick = with->stamp->tick,
                                .sequence = with->access.sequence,
                                .view = part->buffer_id,
                                .party = party_of(&with->access)};
    mock_logged_access other;
    mock_span common;
    if (mock_log_access(&part->storage->header->log, &entry, with->stamp->clock, &other, &common))
        report(part, &common, &with->access, &other.party, other.sequence);
}

static void compare_across_processes(const comparison *with) {
    const mock_region *region = with->region;
    mock_span span = with->access.span;
    if (region->kind != REGION_RESERVED) {
        compare_in_log(with, region, span);
        return;
    }
    CUdeviceptr end = region->start + mock_span_end(&span);
    for (CUdeviceptr at = region->start + span.start; at < end;) {
        const mock_region *mapping = mock_region_overlapping(at, 1);
        if (!mapping)
            return;
        size_t length = smaller(end - at, mapping->start + mapping->size - at);
        if (span.height == 1)
            compare_in_log(with, mapping, mock_span_of(at - mapping->start, length, 1, 0));
        else if (length == mock_span_end(&span) - span.start)
            compare_in_log(with, mapping,
                           mock_span_of(at - mapping->start, span.width, span.height, span.pitch));
        at += length;
    }
}

void mock_note_access(const mock_op *op, const mock_range *range, mock_action action) {
    if (!mock_checks(CUSHIM_MOCK_CHECK_RACES) || !range->region || op->stream->closed)
        return;
    if (action != ACTION_READ && range->region->watches)
        mock_sources_before_write(range);
    mock_stamp stamp = mock_stream_stamp(op->stream);
    comparison with = {
        .region = range->region,
        .stamp = &stamp,
        .access = {mock_span_in(range), action, stamp, op->sequence, op->stream->name, op->origin, false}};
    if (action == ACTION_READ)
        with.access.stamp.clock = NULL;
    compare_in_process(&with);
    /* A mapping in another process outlives the free. */
    if (mock_board_is_shared() && action != ACTION_FREE)
        compare_across_processes(&with);
}

void mock_note_removal(const mock_call *call, const mock_range *range) {
    if (mock_checks(CUSHIM_MOCK_CHECK_RACES) && host_stamp.timeline == GATE)
        host_stamp.timeline = mock_timeline_take(&host_stamp.tick);
    if (!mock_checks(CUSHIM_MOCK_CHECK_RACES))
        return;
    host_stamp.tick++;
    mock_host_clock_join(&host_stamp);
    mock_stamp stamp = {mock_host_clock(), host_stamp.timeline, host_stamp.tick};
    compare_in_process(&(comparison){
        .region = range->region,
        .stamp = &stamp,
        .access = {mock_span_in(range), ACTION_FREE, host_stamp, ++board->sequence, 0, call->origin, false}});
}

static bool publish(mock_access *access, void *region) {
    compare_across_processes(&(comparison){.region = region, .stamp = &access->stamp, .access = *access});
    return true;
}

void mock_note_export(mock_region *region) {
    if (mock_checks(CUSHIM_MOCK_CHECK_RACES) && mock_board_is_shared())
        mock_shadow_visit(&region->shadow, 0, UINT64_MAX, publish, region);
}

void mock_races_clear(void) {
    host_stamp = (mock_stamp){0};
}
