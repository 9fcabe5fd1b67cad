#include "line.h"

#include "simt/lanes.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A byte keeps this many unordered accesses of one kind: the latest. */
    PEER_LIMIT = 64,
    /* A line with this many records takes no more from the block that added the last, until its next barrier,
     * unless they are stores, reach new bytes or may conflict. */
    FULL_LINE = 64,
    RECORD_LIMIT = 1 << 15
};

static bool is_store(unsigned kind) {
    return kind == RECORD_WRITE || kind == RECORD_STRONG_WRITE;
}

static unsigned offset_of(const access_record *record, unsigned lane) {
    return record->first + record->step * (unsigned)__builtin_popcount(record->lanes & ((1U << lane) - 1));
}

static uint64_t bytes_of(const access_record *record, uint32_t lanes) {
    lanes &= record->lanes;
    if (!record->step || lanes == record->lanes)
        return lanes ? record->bytes : 0;
    uint64_t bytes = 0;
    FOR_LANES(lane, lanes)
        bytes |= byte_run(offset_of(record, lane), record->step);
    return bytes & record->bytes;
}

uint32_t mock_lanes_at(const access_record *record, unsigned byte) {
    uint32_t lanes = record->lanes;
    if (!record->step)
        return lanes;
    for (unsigned skipped = (byte - record->first) / record->step; skipped; skipped--)
        lanes &= lanes - 1;
    return lanes & -lanes;
}

static bool in_one_warp(const access_record *a, const access_record *b) {
    return a->block == b->block && a->warp == b->warp;
}

/* Whether each byte belongs to the same threads in both. */
static bool have_one_shape(const access_record *a, const access_record *b) {
    return in_one_warp(a, b) && a->lanes == b->lanes && a->step == b->step &&
           (!a->step || a->first == b->first);
}

static uint32_t unordered_lanes(const access_record *old, const line_comparison *with, clock_kind order) {
    return old->lanes & ~mock_lanes_before(&with->view, order, old->block, old->warp, old->time);
}

/* The bytes that one of `old_lanes` has in common with another thread of `added`. */
static uint64_t shared_bytes(const access_record *old, uint32_t old_lanes, const access_record *added) {
    uint64_t bytes = bytes_of(old, old_lanes) & added->bytes;
    if (!bytes || !in_one_warp(old, added))
        return bytes;
    if (old->step && have_one_shape(old, added))
        return 0;
    /* A byte that several lanes have on either side always has a pair of different ones. */
    if ((!old->step && (old_lanes & (old_lanes - 1))) ||
        (!added->step && (added->lanes & (added->lanes - 1))))
        return bytes;
    FOR_LANES(lane, old_lanes & added->lanes)
        bytes &= ~(bytes_of(old, 1U << lane) & bytes_of(added, 1U << lane));
    return bytes;
}

/* Values */

/* Other threads of the host may write this memory meanwhile, if the program has a race between streams. */
__attribute__((no_sanitize("thread"))) static uint64_t differences(const volatile unsigned char *a,
                                                                   const unsigned char *b, uint32_t size) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < size; i++)
        bytes |= (uint64_t)(a[i] != b[i]) << i;
    return bytes;
}

static const unsigned char *value_of(const simt_warp_access *access, unsigned lane) {
    return access->values + (size_t)lane * access->size;
}

/* The bytes to which a store gives new values. Its earlier lanes have yet to write theirs. */
static uint64_t changed_bytes(const access_record *added, const line_comparison *with) {
    const simt_warp_access *access = with->access;
    uint64_t bytes = 0;
    unsigned offset = added->first;
    FOR_LANES(lane, added->step ? added->lanes : added->lanes & -added->lanes) {
        const unsigned char *before = (const unsigned char *)access->hosts[lane];
        FOR_LANES(other, with->earlier_lanes)
            if (access->addresses[other] == access->addresses[lane])
                before = value_of(access, other);
        bytes |= differences(before, value_of(access, lane), access->size) << offset;
        offset += added->step;
    }
    return bytes;
}

/* For lanes that store to one address in one instruction. */
static void compare_lanes(const access_record *added, line_comparison *with) {
    const simt_warp_access *access = with->access;
    FOR_LANES(lane, added->lanes & (added->lanes - 1)) {
        if (memcmp(value_of(access, lane), value_of(access, first_lane(added->lanes)), access->size) == 0)
            continue;
        racing_access earlier = racing_access_of(added, added->lanes),
                      later = racing_access_of(added, 1U << lane);
        with->found(with, &earlier, &later, added->bytes);
        return;
    }
}

/* Comparing */

static bool conflict(const access_record *a, const access_record *b) {
    if (is_reading(a->kind) && is_reading(b->kind))
        return false;
    return !is_strong(a->kind) || !is_strong(b->kind) ||
           (a->block != b->block && (a->is_block_scoped || b->is_block_scoped));
}

/* The bytes where the line may have a record that conflicts. */
static uint64_t contested_bytes(const shadow_line *line, const access_record *added) {
    bool meets_strong = !is_strong(added->kind) || added->is_block_scoped || line->has_block_scope;
    uint64_t bytes = line->touched[RECORD_WRITE] | (meets_strong ? line->touched[RECORD_STRONG_WRITE] : 0);
    if (!is_reading(added->kind))
        bytes |= line->touched[RECORD_READ] | (meets_strong ? line->touched[RECORD_STRONG_READ] : 0);
    return bytes & added->bytes;
}

/* A strong write needs no fence to come before the threads that have seen it, as when the last block clears
 * the counter. It may have been seen only if something has polled its bytes. */
static bool needs_only_observing(const shadow_line *line, const access_record *old,
                                 const access_record *added) {
    if (!is_strong(old->kind) || is_strong(added->kind))
        return false;
    return old->kind == RECORD_ATOMIC ||
           (old->bytes & added->bytes &
            (line->touched[RECORD_STRONG_READ] | bytes_of_kind(line, RECORD_ATOMIC)));
}

/* Returns the bytes on which they race. */
static uint64_t compare(const shadow_line *line, const access_record *old, const access_record *added,
                        uint64_t changed, line_comparison *with) {
    if (!conflict(old, added))
        return 0;
    uint32_t lanes = unordered_lanes(old, with, is_reading(old->kind) ? CLOCK_OBSERVED : CLOCK_CAUSED);
    if (lanes && !is_reading(old->kind) && needs_only_observing(line, old, added))
        lanes = unordered_lanes(old, with, CLOCK_OBSERVED);
    uint64_t common = shared_bytes(old, lanes, added) & ~bytes_of_neighbours(old, added);
    bool may_be_equal = is_store(old->kind) && is_store(added->kind) && !old->is_overwritten;
    uint64_t bytes = may_be_equal ? common & changed : common;
    if (!bytes)
        return 0;
    unsigned byte = (unsigned)__builtin_ctzll(bytes);
    uint32_t theirs = mock_lanes_at(old, byte) & lanes, ours = mock_lanes_at(added, byte);
    if (in_one_warp(old, added) && first_lane(theirs) == first_lane(ours)) {
        uint32_t *several = ours & (ours - 1) ? &ours : &theirs;
        *several &= *several - 1;
    }
    racing_access earlier = racing_access_of(old, theirs), later = racing_access_of(added, ours);
    with->found(with, &earlier, &later, bytes_of(old, theirs & -theirs) & bytes_of(added, ours & -ours));
    return bytes;
}

void mock_line_compare(const shadow_line *line, const access_record *record, line_comparison *with) {
    if (!line || !contested_bytes(line, record))
        return;
    uint64_t changed = is_store(record->kind) ? changed_bytes(record, with) : 0;
    for (const access_record *old = line->records; old < line->records + line->count; old++)
        if (old->bytes & record->bytes)
            compare(line, old, record, changed, with);
}

/* Recording */

bool mock_line_append(shadow_line **place, const access_record *record) {
    shadow_line *line = *place;
    if (!line || line->count == line->capacity) {
        size_t capacity = line ? line->capacity + line->capacity / 2U + 1 : 1;
        line = capacity < RECORD_LIMIT ? realloc(line, sizeof *line + capacity * sizeof *record) : NULL;
        if (!line)
            return false;
        if (!*place)
            memset(line, 0, sizeof *line);
        line->capacity = (uint16_t)capacity;
        *place = line;
    }
    line->records[line->count++] = *record;
    line->touched[class_of(record->kind)] |= record->bytes;
    line->has_block_scope |= record->is_block_scoped;
    return true;
}

void mock_line_compact(shadow_line *line) {
    uint16_t kept = 0;
    for (unsigned i = 0; i < line->count; i++)
        if (line->records[i].bytes && kept++ != i)
            line->records[kept - 1] = line->records[i];
    line->count = kept;
}

void mock_line_erase(shadow_line *line, uint64_t bytes, unsigned classes) {
    FOR_LANES(class, classes)
        line->touched[class] &= ~bytes;
    line->crowded[0] &= ~bytes;
    line->crowded[1] &= ~bytes;
    for (unsigned i = 0; i < line->count; i++)
        if (classes >> class_of(line->records[i].kind) & 1)
            line->records[i].bytes &= ~bytes;
    mock_line_compact(line);
}

/* The bytes of an old record of the same kind that are no longer needed, since whatever races with them there
 * races with a later record too. Stores of one value do not race, so a byte needs the stores of its present
 * value, and those of the value before. */
static uint64_t superseded_bytes(const access_record *old, const access_record *added, uint64_t changed,
                                 const line_comparison *with) {
    uint64_t bytes = added->bytes & ~(bytes_kept(added) & ~bytes_kept(old));
    if (is_store(added->kind))
        bytes &= old->is_overwritten ? changed : ~changed;
    if (!(bytes & old->bytes) || have_one_shape(old, added))
        return bytes;
    return bytes & ~shared_bytes(old, unordered_lanes(old, with, CLOCK_CAUSED), added);
}

static bool mark_overwritten(shadow_line **place, uint64_t changed) {
    for (unsigned i = 0, count = (*place)->count; i < count; i++) {
        access_record *old = &(*place)->records[i], part = *old;
        if (!is_store(old->kind) || old->is_overwritten || !(old->bytes & changed))
            continue;
        part.bytes &= changed;
        part.is_overwritten = true;
        if (part.bytes == old->bytes) {
            *old = part;
            continue;
        }
        old->bytes &= ~changed;
        if (!mock_line_append(place, &part))
            return false;
    }
    return true;
}

static bool can_take_lanes(const access_record *old, const access_record *added) {
    return in_one_warp(old, added) && old->instruction == added->instruction && old->time == added->time &&
           old->bytes == added->bytes && old->kept_bytes == added->kept_bytes && !old->step && !added->step &&
           !is_store(added->kind);
}

/* Null for the accesses that are never left out of a crowded byte. */
static uint64_t *crowd_of(shadow_line *line, const access_record *added, const line_comparison *with) {
    if (with->can_order_blocks || (added->kind != RECORD_READ && added->kind != RECORD_REDUCTION) ||
        added->is_block_scoped)
        return NULL;
    return &line->crowded[added->kind == RECORD_REDUCTION];
}

static bool is_full(const shadow_line *line, const access_record *added, const line_comparison *with) {
    if (line->count < FULL_LINE || is_store(added->kind) ||
        (added->bytes & ~line->touched[class_of(added->kind)]))
        return false;
    const access_record *last = &line->records[line->count - 1];
    return last->block == added->block && last->time >= with->view.order->barrier_at;
}

static bool compare_and_add(shadow_line **place, access_record added, uint64_t *crowd,
                            line_comparison *with) {
    shadow_line *line = *place;
    uint64_t changed =
        is_store(added.kind) && (bytes_written(line) & added.bytes) ? changed_bytes(&added, with) : 0;
    uint64_t wanted = added.bytes & ~(crowd ? *crowd : 0), of_other_blocks = 0;
    unsigned peers = 0;
    bool has_empty = false;
    for (access_record *old = line->records + line->count; old-- > line->records;) {
        if (!(old->bytes & added.bytes))
            continue;
        uint64_t racing = with->access ? compare(line, old, &added, changed, with) : 0;
        if (old->kind != added.kind || old->is_block_scoped != added.is_block_scoped)
            continue;
        if (can_take_lanes(old, &added)) {
            old->lanes |= added.lanes;
            of_other_blocks = wanted = 0;
            continue;
        }
        if (old->block != added.block)
            of_other_blocks |= old->bytes;
        /* Once two stores are known to race, one of them is enough. */
        old->bytes &= ~((superseded_bytes(old, &added, changed, with) | racing) & wanted);
        if ((old->bytes & wanted) && ++peers >= PEER_LIMIT)
            old->bytes &= ~wanted;
        has_empty |= !old->bytes;
    }
    if (crowd && peers < PEER_LIMIT)
        *crowd |= of_other_blocks & added.bytes;
    if (has_empty)
        mock_line_compact(line);
    added.bytes = wanted;
    return (!changed || mark_overwritten(place, changed)) && (!wanted || mock_line_append(place, &added));
}

bool mock_line_access(shadow_line **place, const access_record *record, line_comparison *with) {
    shadow_line *line = *place;
    if (record->kind == RECORD_WRITE && !record->step)
        compare_lanes(record, with);
    if (!line || !(bytes_touched(line) & record->bytes))
        return mock_line_append(place, record);
    uint64_t *crowd = crowd_of(line, record, with);
    if (!contested_bytes(line, record) &&
        ((crowd && !(record->bytes & ~*crowd)) || is_full(line, record, with)))
        return true;
    return compare_and_add(place, *record, crowd, with);
}
