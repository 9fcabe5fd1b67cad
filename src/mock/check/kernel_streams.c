#include "kernel_streams.h"

#include "ordering.h"
#include "race.h"
#include "threads/harmless.h"
#include "untracked.h"

/* A copy of no more bytes than this may set a flag that a kernel polls, or read one that a kernel sets. */
enum { FLAG_SIZE = 16, REPORT_LIMIT = 32 };

/* The pairs that one comparison has reported, so that a million lines with the same race cost one report. */
typedef struct {
    const void *pairs[REPORT_LIMIT][2];
    unsigned count;
} reported;

static bool is_news(reported *seen, const void *a, const void *b) {
    for (unsigned i = 0; i < seen->count; i++)
        if (seen->pairs[i][0] == a && seen->pairs[i][1] == b)
            return false;
    if (seen->count == REPORT_LIMIT)
        return false;
    seen->pairs[seen->count][0] = a;
    seen->pairs[seen->count++][1] = b;
    return true;
}

/* One of the two accesses in a report. */
typedef struct {
    mock_call_site site;
    mock_place place;
    uint64_t sequence;
} side;

static side side_of_kernel(const past_kernel *kernel, const access_record *record, uint64_t bytes) {
    racing_access access = racing_access_of(record, mock_lanes_at(record, (unsigned)__builtin_ctzll(bytes)));
    return (side){mock_call_site_of(mock_action_of_record(record->kind), &kernel->origin, kernel->stream),
                  mock_place_of_access(kernel->launch, &access), kernel->sequence};
}

/* The accesses are listed in the order of their calls. It names the first run of the line's `bytes`. */
static void report(const mock_launch *launch, const side *a, const side *b, uint64_t line_start,
                   uint64_t bytes) {
    mock_pending_report pending = {.site_count = 2};
    for (int i = 0; i < 2; i++) {
        const side *one = (a->sequence < b->sequence) == (i == 0) ? a : b;
        pending.sites[i] = one->site;
        pending.places[i] = one->place;
    }
    mock_report_kernel_memory(&pending, launch, PTX_SPACE_GLOBAL,
                              line_start + (unsigned)__builtin_ctzll(bytes), first_run_length(bytes));
    mock_report_stream_race(&pending);
}

static bool may_race(const mock_stamp *earlier, const mock_stamp *later) {
    return !mock_is_before(earlier, later) && !mock_untracked_may_have_seen(earlier);
}

mock_region *mock_region_used_by(const mock_grid *grid, uint64_t address) {
    mock_region *region = mock_region_outer(address);
    const map_entry *entry;
    for (size_t at = 0; !region && (entry = cushim_map_next(&grid->pinned, &at));) {
        mock_region *pinned = entry->value;
        if (address - pinned->start < pinned->size)
            region = pinned;
    }
    return region;
}

/* A kernel and a range */

/* An access of a range, whose span counts from `base`. */
typedef struct {
    const mock_access *access;
    uint64_t base;
} placed_access;

static uint64_t bytes_in_line(const placed_access *range, uint64_t line_start) {
    const mock_span *span = &range->access->span;
    uint64_t start = range->base + span->start, bytes = 0;
    if (span->height == 1)
        return bytes_between(line_start, start, start + span->width);
    for (uint64_t row = line_start > start ? (line_start - start) / span->pitch : 0;
         row < span->height && start + row * span->pitch < line_start + LINE_SIZE; row++)
        bytes |=
            bytes_between(line_start, start + row * span->pitch, start + row * span->pitch + span->width);
    return bytes;
}

static bool conflicts_with_range(record_kind kind, const mock_access *access) {
    mock_action action = access->action;
    if (!is_strong(kind))
        return kind == RECORD_WRITE || action != ACTION_READ;
    if (action == ACTION_ATOMIC || action == ACTION_VALUE_WRITE)
        return false;
    bool may_be_flag = mock_span_end(&access->span) - access->span.start <= FLAG_SIZE;
    if (action == ACTION_READ)
        return kind >= RECORD_ATOMIC || (kind == RECORD_STRONG_WRITE && !may_be_flag);
    return kind != RECORD_STRONG_READ || action != ACTION_WRITE || !may_be_flag;
}

static void compare_with_range(const shadow_page *page, const placed_access *range, reported *seen) {
    const mock_access *access = range->access;
    for (uint64_t i = 0; i < PAGE_LINES; i++) {
        const shadow_line *line = page->lines[i];
        uint64_t start = page->start + i * LINE_SIZE;
        uint64_t bytes = !line                           ? 0
                         : access->action == ACTION_READ ? bytes_written(line)
                                                         : bytes_touched(line);
        if (!bytes || !(bytes &= bytes_in_line(range, start)))
            continue;
        for (const access_record *record = line->records; record < line->records + line->count; record++) {
            if (!(record->bytes & bytes) || !conflicts_with_range(record->kind, access) ||
                !is_news(seen, record->instruction, access))
                continue;
            side kernel = side_of_kernel(page->kernel, record, record->bytes & bytes);
            side other = {mock_call_site_of(access->action, &access->origin, access->stream),
                          .sequence = access->sequence};
            report(page->kernel->launch, &kernel, &other, start, record->bytes & bytes);
        }
    }
}

typedef struct {
    placed_access range;
    reported seen;
} range_comparison;

static void compare_past_page(shadow_page *page, void *user) {
    range_comparison *with = user;
    if (may_race(&page->kernel->stamp, &with->range.access->stamp))
        compare_with_range(page, &with->range, &with->seen);
}

static void compare_with_history(const mock_range *range, const mock_access *access) {
    range_comparison with;
    with.range = (placed_access){access, range->region->start};
    with.seen.count = 0;
    mock_history_visit(range->start, range->start + range_extent(range), compare_past_page, &with);
}

void mock_kernels_accessed(mock_submission *submission, const mock_range *range, mock_action action) {
    if (!mock_checks_races() || !mock.checker->kernel_history->count || !range->region ||
        submission->stream->closed)
        return;
    mock_history_prune();
    compare_with_history(range, &(mock_access){.span = mock_span_in(range),
                                               .action = action,
                                               .stamp = mock_stream_stamp(submission->stream),
                                               .sequence = submission_state_of(submission)->sequence,
                                               .stream = submission->stream->name,
                                               .origin = submission->origin});
}

void mock_kernels_memory_removed(const mock_call *call, const mock_range *range) {
    if (mock_checks_races())
        compare_with_history(range, &(mock_access){.span = mock_span_in(range),
                                                   .action = ACTION_FREE,
                                                   .stamp = {.clock = mock_host_clock()},
                                                   .sequence = UINT64_MAX,
                                                   .origin = call->origin});
}

/* A page of a kernel that is ending, on its way through the shadows of its regions. */
typedef struct {
    const shadow_page *page;
    mock_stream *stream;
    uint64_t base;
    reported *seen;
} page_comparison;

/* Registered ranges and a module's variables may share a page. Returns false if it is in no region. */
static bool visit_ranges(const mock_grid *grid, page_comparison *with,
                         bool (*visit)(mock_access *access, void *user)) {
    uint64_t end = with->page->start + SHADOW_PAGE_SIZE;
    for (uint64_t at = with->page->start; (at = next_touched(with->page, at)) < end;) {
        mock_region *region = mock_region_used_by(grid, at);
        if (!region)
            return false;
        with->base = region->start;
        mock_shadow_visit(&region_state_of(region)->shadow, at - region->start, end - region->start, visit,
                          with);
        at = region->start + region->size;
    }
    return true;
}

static bool compare_past_range(mock_access *access, void *user) {
    const page_comparison *with = user;
    if (may_race(&access->stamp, &with->page->kernel->stamp))
        compare_with_range(with->page, &(placed_access){access, with->base}, with->seen);
    return true;
}

/* Two kernels */

static void compare_lines(const shadow_page *page, const shadow_page *old_page, uint64_t index,
                          reported *seen) {
    const shadow_line *line = page->lines[index], *old_line = old_page->lines[index];
    if (!line || !old_line || !(bytes_spoilt_by(line, old_line) | bytes_spoilt_by(old_line, line)))
        return;
    for (const access_record *a = line->records; a < line->records + line->count; a++) {
        for (const access_record *b = old_line->records; b < old_line->records + old_line->count; b++) {
            uint64_t bytes = a->bytes & b->bytes & ~bytes_of_neighbours(a, b);
            if (!bytes || (is_reading(a->kind) && is_reading(b->kind)) ||
                (is_strong(a->kind) && is_strong(b->kind)))
                continue;
            racing_access one = racing_access_of(a, a->lanes), other = racing_access_of(b, b->lanes);
            const mock_launch *reader = (is_reading(a->kind) ? page : old_page)->kernel->launch;
            if (!is_news(seen, a->instruction, b->instruction) ||
                mock_is_harmless_load(reader->function->module->image->program->functions, &one, &other))
                continue;
            side ours = side_of_kernel(page->kernel, a, bytes);
            side theirs = side_of_kernel(old_page->kernel, b, bytes);
            report(page->kernel->launch, &ours, &theirs, page->start + index * LINE_SIZE, bytes);
        }
    }
}

void mock_kernel_compare(const mock_grid *grid, const past_kernel *kernel) {
    reported seen;
    seen.count = 0;
    for (const shadow_page *page = list_first(&kernel->pages); page;
         page = list_after(&kernel->pages, &page->link)) {
        /* The heap orders the uses of its blocks in ways that are not followed between launches. */
        if (!visit_ranges(grid, &(page_comparison){.page = page, .seen = &seen}, compare_past_range))
            continue;
        for (const shadow_page *old = mock_history_at(page->start); old; old = old->older) {
            bool is_unordered = may_race(&old->kernel->stamp, &kernel->stamp);
            for (uint64_t i = 0; is_unordered && i < PAGE_LINES; i++)
                compare_lines(page, old, i, &seen);
        }
    }
}

/* Signals */

static bool follow_range(mock_access *access, void *user) {
    const page_comparison *with = user;
    if (access->action == ACTION_READ)
        return true;
    for (uint64_t i = 0; i < PAGE_LINES; i++) {
        uint64_t polled = 0;
        if (!conflicts_with_range(RECORD_STRONG_READ, access))
            polled |= bytes_of_kind(with->page->lines[i], RECORD_STRONG_READ);
        if (!conflicts_with_range(RECORD_ATOMIC, access))
            polled |= bytes_of_kind(with->page->lines[i], RECORD_ATOMIC);
        if (polled && (polled & bytes_in_line(&(placed_access){access, with->base},
                                              with->page->start + i * LINE_SIZE))) {
            mock_stream_follows(with->stream, &access->stamp);
            break;
        }
    }
    return true;
}

/* Kernels that only share a counter, with no fence, exchange no signal. */
static bool has_signalled(const shadow_page *old, const shadow_page *page) {
    for (unsigned i = 0; i < PAGE_LINES; i++) {
        const shadow_line *line = page->lines[i], *old_line = old->lines[i];
        if (!line || !old_line)
            continue;
        uint64_t written = old_line->touched[RECORD_STRONG_WRITE];
        uint64_t released =
            old->kernel->has_released ? written : bytes_of_kind(old_line, RECORD_STRONG_WRITE);
        if ((line->touched[RECORD_STRONG_READ] & written) ||
            (released && (bytes_of_kind(line, RECORD_ATOMIC) & released)))
            return true;
    }
    return false;
}

void mock_kernel_follow_signals(const mock_grid *grid, const launch_footprint *footprint) {
    mock_stream *stream = grid->submission->stream;
    for (const shadow_page *page = list_first(&footprint->pages); page;
         page = list_after(&footprint->pages, &page->link)) {
        if (!is_polled(page))
            continue;
        visit_ranges(grid, &(page_comparison){.page = page, .stream = stream}, follow_range);
        for (const shadow_page *old = mock_history_at(page->start); old; old = old->older)
            if (has_signalled(old, page))
                mock_stream_follows(stream, &old->kernel->stamp);
    }
}

void mock_kernels_follow_writers(mock_stream *stream, const mock_range *word) {
    uint64_t offset = word->start % SHADOW_PAGE_SIZE;
    for (const shadow_page *page = mock_history_at(word->start - offset); page; page = page->older) {
        const shadow_line *line = page->lines[offset / LINE_SIZE];
        if (line && (bytes_written(line) & byte_run(offset % LINE_SIZE, word->width)))
            mock_stream_follows(stream, &page->kernel->stamp);
    }
}
