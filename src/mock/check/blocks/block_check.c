#include "block_check.h"

#include "free_order.h"
#include "kernels.h"
#include "mock/exec/scheduler.h"
#include "verdict.h"

static void on_block_allocated(const mock_call *call, CUdeviceptr start, size_t bytes) {
    mock_block *block = mock_block_add(start, bytes, &call->origin);
    if (block)
        mock_block_add_stream(block, call->stream);
}

static void on_block_shared(const mock_call *call, CUdeviceptr start) {
    mock_block *block = mock_block_find_live(start);
    if (block)
        mock_block_add_stream(block, call->stream);
}

static void on_block_freed(const mock_call *call, CUdeviceptr start) {
    mock_block *block = mock_block_find_live(start);
    if (!block)
        return;
    mock_block_add_stream(block, call->stream);
    mock_block_end(block, &call->origin);
    mock_order_block_free(block, call->stream);
    size_t bytes = block->bytes.end - start;
    if (!mock_busy_streams())
        MOCK_NOTIFY(contents_discarded, &(mock_range){mock_region_outer(start), start, bytes, 1, bytes});
}

static void on_queued(mock_submission *submission) {
    *epoch_of(submission) = mock.block_check->epoch;
}

static void on_accessed(mock_submission *submission, const mock_range *range, mock_action action) {
    if (!mock.block_check->arenas.root || !range->region || action == ACTION_ALLOCATE ||
        action == ACTION_FREE)
        return;
    size_t bytes = range_extent(range);
    mock_block_verdict verdict = mock_judge_access(*epoch_of(submission), range->start, bytes, false);
    if (verdict.outcome != ACCESS_IS_RIGHT)
        mock_report_block_access(&verdict, &submission->origin, submission->stream, action, range->start,
                                 bytes, NULL);
    else if (verdict.block)
        mock_block_note_use(verdict.block, submission, action);
}

/* Any other wrong access is reported when one of its parts is made. */
static void on_access_declared(const mock_call *call, CUdeviceptr start, size_t bytes, mock_action action) {
    uint64_t now = mock.block_check->epoch;
    mock_block_verdict verdict = mock_judge_access(now, start, bytes, false);
    if (verdict.outcome == ACCESS_IS_OUT_OF_BOUNDS && verdict.block && start < verdict.block->bytes.end &&
        mock_judge_access(now, verdict.block->bytes.end, 1, false).outcome == ACCESS_IS_RIGHT)
        mock_report_block_access(&verdict, &call->origin, call->stream, action, start, bytes, NULL);
}

static void on_object_released(const mock_call *call, const mock_object *object) {
    (void)call;
    const mock_region *region = (const mock_region *)object;
    /* The arenas of a reservation outlast its mappings. */
    if (object->class->kind == KIND_REGION && region->kind != REGION_MAPPED)
        mock_arenas_remove_within(region->start, region->start + region->size, 0);
}

bool mock_block_check_start(void) {
    static const mock_observer observer = {.arena_added = mock_arena_add,
                                           .arena_removed = mock_arena_remove,
                                           .block_allocated = on_block_allocated,
                                           .block_shared = on_block_shared,
                                           .block_freed = on_block_freed,
                                           .access_declared = on_access_declared,
                                           .queued = on_queued,
                                           .accessed = on_accessed,
                                           .grid_starting = mock_blocks_observe_grid,
                                           .finished = mock_frees_follow,
                                           .object_released = on_object_released};
    if (!mock_check_is_on(CUSHIM_MOCK_CHECK_FAULTS | CUSHIM_MOCK_CHECK_HANDLES | CUSHIM_MOCK_CHECK_RACES))
        return true;
    mock_block_check *check = mock.block_check = calloc(1, sizeof *check);
    if (!check)
        return false;
    check->in_submission = mock_observer_attach(ATTACH_TO_SUBMISSION, sizeof(uint64_t));
    check->in_stream = mock_observer_attach(ATTACH_TO_STREAM, sizeof(mock_awaited_frees));
    mock_observer_add(&observer);
    return true;
}

void mock_block_check_forget(void) {
    if (mock.block_check)
        mock_arenas_remove_within(0, UINT64_MAX, 0);
}

void mock_block_check_stop(void) {
    free(mock.block_check);
    mock.block_check = NULL;
}
