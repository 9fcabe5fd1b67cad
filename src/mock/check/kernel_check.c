#include "kernel_check.h"

#include "kernel_streams.h"
#include "ordering.h"
#include "race.h"
#include "threads/harmless.h"
#include "util/array.h"

/* How many runs of exported memory a kernel tells other processes of. */
enum { PUBLISHED_RUNS = 32 };

typedef struct {
    list_link link;
    detector_client client;
    mock_grid *grid;
    hash_map signal_pages; /* those with its strong writes */
    bool has_strong_access;
    /* Other work has waited for a word that it may have set, and counts as ordered after it though it has
     * not finished. What it does from then on cannot be told from what it did before. */
    bool is_followed;
} running_kernel;

static running_kernel *kernel_of(detector_client *client) {
    return CONTAINER_OF(client, running_kernel, client);
}

static void report_race(detector_client *client, const thread_race *race, uint64_t count) {
    const mock_grid *grid = kernel_of(client)->grid;
    mock_lock();
    if (mock_check_is_on(CUSHIM_MOCK_CHECK_KERNEL_RACES) &&
        !mock_is_harmless_in_library(grid->launch->function->symbol->name, race))
        mock_report_thread_race(grid, race, count);
    mock_unlock();
}

static bool checks_streams(const running_kernel *kernel) {
    return mock_checks_races() && !kernel->grid->submission->stream->closed;
}

/* Signals between a running kernel and other work */

static void exchange_with_host(mock_submission *submission, uint64_t address, strong_use use) {
    const mock_region *region = mock_region_outer(address);
    /* Counters in managed memory, with atomics of device scope, are hardly something that the host polls. */
    if (!region || !is_host_addressed(region) ||
        (region->kind == REGION_MANAGED && (use == STRONG_READ || use == STRONG_WRITE)))
        return;
    submission_state_of(submission)->uses_host_flag = true;
    if (use >= STRONG_WRITE)
        mock_order_host_saw_stream(submission->stream);
}

static void note_signalling(detector_client *client, uint64_t address, strong_use use) {
    running_kernel *kernel = kernel_of(client);
    mock_lock();
    kernel->has_strong_access = true;
    if (checks_streams(kernel)) {
        if (use >= STRONG_WRITE &&
            !cushim_map_put(&kernel->signal_pages, cushim_key_number(address - address % SHADOW_PAGE_SIZE),
                            kernel))
            mock_disable_race_check("there is no host memory");
        exchange_with_host(kernel->grid->submission, address, use);
    }
    mock_unlock();
}

static void follow_running(mock_stream *stream, running_kernel *kernel) {
    mock_stamp stamp = mock_stream_stamp(kernel->grid->submission->stream);
    mock_stream_follows(stream, &stamp);
    kernel->is_followed = true;
}

static void follow_value_writers(mock_submission *wait, const mock_range *word, uint64_t found,
                                 mock_value_test *meets) {
    (void)found, (void)meets;
    if (!mock_checks_races())
        return;
    mock_kernels_follow_writers(wait->stream, word);
    const list_link *running = &mock.checker->kernel_history->running;
    map_key region = cushim_key_number((uintptr_t)mock_region_at(word->start));
    for (running_kernel *kernel = list_first(running); kernel; kernel = list_after(running, &kernel->link))
        if (checks_streams(kernel) && cushim_map_get(&kernel->grid->pinned, region))
            follow_running(wait->stream, kernel);
}

/* Kernels that only share a counter, with no fence, exchange no signal. */
static bool may_have_signalled(const running_kernel *kernel, const shadow_page *page) {
    if (!is_polled(page) || !cushim_map_get(&kernel->signal_pages, cushim_key_number(page->start)))
        return false;
    bool may = kernel->client.signals_to_atomics;
    for (unsigned i = 0; i < PAGE_LINES && !may; i++)
        may = page->lines[i] && page->lines[i]->touched[RECORD_STRONG_READ];
    return may;
}

/* Returns true if there are any. */
static bool follow_running_signallers(mock_stream *stream, const launch_footprint *footprint) {
    const list_link *running = &mock.checker->kernel_history->running, *pages = &footprint->pages;
    bool has_followed = false;
    for (running_kernel *kernel = list_first(running); kernel; kernel = list_after(running, &kernel->link)) {
        const shadow_page *page =
            kernel->signal_pages.count && checks_streams(kernel) ? list_first(pages) : NULL;
        while (page && !may_have_signalled(kernel, page))
            page = list_after(pages, &page->link);
        if (page)
            follow_running(stream, kernel);
        has_followed |= page != NULL;
    }
    return has_followed;
}

/* Telling the host check and other processes, who take ranges */

typedef struct {
    const running_kernel *kernel;
    mock_range range; /* empty at first */
    mock_action action;
    unsigned published;
} run_builder;

static bool is_exported(const mock_region *region) {
    return mock_run_is_shared() && (region->kind == REGION_RESERVED || region->storage->header);
}

static void end_run(run_builder *run) {
    mock_submission *submission = run->kernel->grid->submission;
    run->range.pitch = run->range.width;
    if (!run->range.region || !run->range.width)
        return;
    if (is_host_addressed(run->range.region))
        MOCK_NOTIFY(kernel_touched, submission, &run->range, run->action);
    else if (is_exported(run->range.region) && !run->kernel->has_strong_access &&
             run->published++ < PUBLISHED_RUNS)
        mock_race_publish(submission, &run->range, run->action);
}

static void extend_run(run_builder *run, uint64_t start, uint64_t end) {
    while (start < end) {
        mock_range *range = &run->range;
        bool is_in_region = range->region && start - range->region->start < range->region->size;
        if (!is_in_region || start != range->start + range->width) {
            end_run(run);
            *range = (mock_range){
                is_in_region ? range->region : mock_region_used_by(run->kernel->grid, start), start, 0, 1, 0};
        }
        if (!range->region)
            return;
        start = MIN(end, (uint64_t)(range->region->start + range->region->size));
        range->width = start - range->start;
    }
}

static void tell_runs(run_builder *run, const shadow_page **pages, size_t count, unsigned classes) {
    for (const shadow_page **page = pages; page < pages + count; page++) {
        for (uint64_t i = 0; i < PAGE_LINES; i++) {
            uint64_t bytes = 0;
            for (unsigned class = 0; (*page)->lines[i] && class < RECORD_CLASSES; class ++)
                bytes |= classes >> class & 1 ? (*page)->lines[i]->touched[class] : 0;
            /* Adding its lowest bit carries through the lowest run of a mask. */
            for (; bytes; bytes &= bytes + (bytes & -bytes)) {
                uint64_t start = (*page)->start + i * LINE_SIZE + (unsigned)__builtin_ctzll(bytes);
                extend_run(run, start, start + first_run_length(bytes));
            }
        }
    }
    end_run(run);
    run->range.width = 0;
}

static int by_start(const void *a, const void *b) {
    uint64_t one = (*(const shadow_page *const *)a)->start, other = (*(const shadow_page *const *)b)->start;
    return (one > other) - (one < other);
}

static void tell_ranges(const running_kernel *kernel, const list_link *list) {
    const shadow_page **pages = NULL;
    size_t count = 0, capacity = 0;
    for (const shadow_page *page = list_first(list); page; page = list_after(list, &page->link)) {
        const mock_region *region = mock_region_outer(next_touched(page, page->start));
        bool is_wanted = region && (is_host_addressed(region) || is_exported(region));
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
        if (is_wanted && ARRAY_RESERVE(pages, capacity, count + 1))
            pages[count++] = page;
    }
    if (!count)
        return;
    qsort(pages, count, sizeof(shadow_page *), by_start);
    run_builder run = {kernel, .action = ACTION_WRITE};
    tell_runs(&run, pages, count, 1 << RECORD_WRITE);
    run.action = ACTION_READ;
    tell_runs(&run, pages, count, 1 << RECORD_READ);
    run.action = ACTION_ATOMIC;
    tell_runs(&run, pages, count, 1 << RECORD_STRONG_READ | 1 << RECORD_STRONG_WRITE);
    free(pages);
}

/* The start and end of a grid */

static void check_between_streams(running_kernel *running, launch_footprint *footprint) {
    mock_submission *submission = running->grid->submission;
    if (submission_state_of(submission)->uses_host_flag)
        mock_stream_follows_host(submission->stream);
    mock_kernel_follow_signals(running->grid, footprint);
    bool has_followed = follow_running_signallers(submission->stream, footprint);
    tell_ranges(running, &footprint->pages);
    past_kernel *kernel = mock_past_kernel_new(running->grid, footprint);
    if (!kernel)
        return;
    bool has_signalled_host = kernel->stamp.tick <= mock_clock_at(mock_host_clock(), kernel->stamp.timeline);
    if (!running->is_followed && !has_followed && !has_signalled_host)
        mock_kernel_compare(running->grid, kernel);
    mock_history_add(kernel);
}

static void warn_of_limit(const mock_grid *grid, const char *cause) {
    if (!mock.checker->kernel_history->has_warned)
        mock_print("races in the kernel \"%.400s\" may go unreported: %s", grid->launch->code.name, cause);
    mock.checker->kernel_history->has_warned = true;
}

static void end_grid(detector_client *client, launch_footprint *footprint) {
    running_kernel *kernel = kernel_of(client);
    mock_lock();
    list_remove(&kernel->link);
    if (footprint->has_failed || footprint->is_incomplete)
        warn_of_limit(kernel->grid, footprint->has_failed
                                        ? "there is no host memory"
                                        : "its threads synchronise in too many ways to follow");
    if (checks_streams(kernel) && !list_is_empty(&footprint->pages))
        check_between_streams(kernel, footprint);
    mock_unlock();
    free_shadow_pages(&footprint->pages);
    cushim_map_clear(&kernel->signal_pages);
    free(kernel);
}

static void start_grid(mock_grid *grid, simt_observers *observers) {
    if (!mock_check_is_on(CUSHIM_MOCK_CHECK_RACES | CUSHIM_MOCK_CHECK_KERNEL_RACES))
        return;
    if (mock_checks_races())
        mock_history_prune();
    running_kernel *kernel = malloc(sizeof *kernel);
    if (kernel)
        *kernel = (running_kernel){
            .client = {.found = mock_check_is_on(CUSHIM_MOCK_CHECK_KERNEL_RACES) ? report_race : NULL,
                       .signalling = note_signalling,
                       .ended = end_grid,
                       .functions = grid->launch->function->module->image->program->functions},
            .grid = grid};
    if (kernel && mock_detector_attach(observers, &kernel->client)) {
        list_append(&mock.checker->kernel_history->running, &kernel->link);
        return;
    }
    free(kernel);
    warn_of_limit(grid, "there is no host memory");
}

bool mock_kernel_check_start(void) {
    static const mock_observer observer = {.grid_starting = start_grid,
                                           .accessed = mock_kernels_accessed,
                                           .memory_removed = mock_kernels_memory_removed,
                                           .value_wait_met = follow_value_writers,
                                           .region_destroyed = mock_history_forget};
    mock_kernel_history *history = mock.checker->kernel_history = calloc(1, sizeof *history);
    if (!history)
        return false;
    list_init(&history->kernels);
    list_init(&history->running);
    mock_observer_add(&observer);
    return true;
}

void mock_kernel_check_release(void) {
    if (mock.checker->kernel_history)
        mock_history_clear();
}
