#include "shared_shadow.h"

#include "pieces.h"
#include "util/array.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { LOG_LIMIT = 2048 };

typedef struct logged_access {
    access_record record; /* with all its lanes */
    uint16_t used_bytes;
    uint32_t addresses[WARP_SIZE];
} logged_access;

bool mock_shared_shadow_start(shared_shadow *shadow, uint32_t size) {
    size_t count = divide_up(size, LINE_SIZE);
    mock_shared_shadow_pass_barrier(shadow);
    if (shadow->line_count == count)
        return true;
    shadow->lines = calloc(2 * count, sizeof(shadow_line *));
    shadow->used = calloc(count, sizeof *shadow->used);
    if (!shadow->lines || !shadow->used) {
        mock_shared_shadow_free(shadow);
        return false;
    }
    shadow->copies = shadow->lines + count;
    shadow->line_count = count;
    return true;
}

void mock_shared_shadow_free(shared_shadow *shadow) {
    for (size_t i = 0; shadow->lines && i < 2 * shadow->line_count; i++)
        free(shadow->lines[i]);
    free(shadow->lines);
    free(shadow->used);
    free(shadow->log);
    *shadow = (shared_shadow){0};
}

void mock_shared_shadow_pass_barrier(shared_shadow *shadow) {
    for (size_t i = 0; i < shadow->used_count; i++) {
        shadow_line *line = shadow->lines[shadow->used[i]];
        memset(line->touched, 0, sizeof line->touched);
        line->count = 0;
    }
    shadow->used_count = shadow->log_count = shadow->classes = 0;
}

static bool add_to_line(shared_shadow *shadow, uint64_t start, const access_record *record,
                        line_comparison *with) {
    shadow_line **line = &shadow->lines[start / LINE_SIZE];
    bool was_used = *line && (*line)->count;
    if (!mock_line_access(line, record, with))
        return false;
    if (!was_used)
        shadow->used[shadow->used_count++] = (uint32_t)(start / LINE_SIZE);
    return true;
}

/* The order has moved on since these accesses, so none may be taken to come before another. */
static bool empty_log(shared_shadow *shadow) {
    static const block_order no_order;
    line_comparison with = {.view = {.order = &no_order}, .can_order_blocks = true};
    for (const logged_access *entry = shadow->log; shadow->log_count; entry++, shadow->log_count--) {
        access_record record = entry->record;
        uint64_t addresses[WARP_SIZE];
        FOR_ALL_LANES(lane)
            addresses[lane] = entry->addresses[lane];
        for (uint32_t lanes = record.lanes; lanes; lanes &= ~record.lanes)
            if (!add_to_line(shadow, cut_piece(&record, addresses, entry->used_bytes, lanes), &record, &with))
                return false;
    }
    return true;
}

bool mock_shared_shadow_defer(shared_shadow *shadow, bool *is_logged, const simt_warp_access *access,
                              const block_order *order) {
    enum {
        READS = 1 << RECORD_READ | 1 << RECORD_STRONG_READ,
        STRONG = 1 << RECORD_STRONG_READ | 1 << RECORD_STRONG_WRITE
    };
    access_record record = record_for(access, order);
    shadow->classes |= 1U << class_of(record.kind);
    *is_logged = !access->values && !shadow->copy_count &&
                 (!(shadow->classes & ~(unsigned)READS) || !(shadow->classes & ~(unsigned)STRONG));
    if ((!*is_logged || shadow->log_count == LOG_LIMIT) && shadow->log_count && !empty_log(shadow))
        return false;
    if (!*is_logged)
        return true;
    if (shadow->log_count == shadow->log_capacity &&
        !ARRAY_RESERVE(shadow->log, shadow->log_capacity, shadow->log_count + 1))
        return false;
    logged_access *entry = &shadow->log[shadow->log_count++];
    entry->record = record;
    entry->record.lanes = access->place.lanes;
    entry->used_bytes = (uint16_t)used_bytes_of(access);
    const uint64_t *addresses = access->addresses;
    FOR_ALL_LANES(lane)
        entry->addresses[lane] = (uint32_t)addresses[lane];
    return true;
}

static void complete_copy(shared_shadow *shadow, shadow_line *copies, const access_record *record) {
    for (access_record *copy = copies->records; copy < copies->records + copies->count; copy++) {
        if (copy->warp != record->warp || copy->lanes != record->lanes || copy->bytes != record->bytes)
            continue;
        *copy = copies->records[--copies->count];
        shadow->copy_count--;
        return;
    }
}

bool mock_shared_shadow_add(shared_shadow *shadow, uint64_t start, const access_record *record,
                            line_comparison *with) {
    shadow_line **copies = &shadow->copies[start / LINE_SIZE];
    if (with->access->kind == SIMT_COPY_ISSUED) {
        mock_line_compare(shadow->lines[start / LINE_SIZE], record, with);
        shadow->copy_count++;
        return mock_line_append(copies, record);
    }
    if (with->access->kind == SIMT_COPY_COMPLETED && *copies)
        complete_copy(shadow, *copies, record);
    return add_to_line(shadow, start, record, with);
}

const access_record *mock_copy_in_flight(const shared_shadow *shadow, uint64_t start, uint64_t bytes) {
    const shadow_line *copies = shadow->copies[start / LINE_SIZE];
    for (unsigned i = 0; copies && i < copies->count; i++)
        if (copies->records[i].bytes & bytes)
            return &copies->records[i];
    return NULL;
}
