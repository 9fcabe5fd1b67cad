#include "verdict.h"

/* An access this close after a block's end is taken for an overrun of that block. */
enum { NEAR = 4096 };

static mock_block *nearest_before(const mock_declared_arena *arena, uint64_t epoch, CUdeviceptr address) {
    mock_block *nearest = NULL;
    FOR_EACH_BLOCK(block, arena, address - NEAR, address) {
        if (block_is_live_at(block, epoch))
            nearest = block;
    }
    return nearest;
}

static mock_block_verdict judge_in(const mock_declared_arena *arena, uint64_t epoch, CUdeviceptr start,
                                   size_t bytes, bool may_outwait) {
    mock_block *overrun = NULL;
    mock_block *freed = NULL;
    FOR_EACH_BLOCK(block, arena, start, start + 1) {
        bool is_live = block_is_live_at(block, epoch);
        if ((is_live || (may_outwait && block->born > epoch)) && bytes <= block->bytes.end - start)
            return (mock_block_verdict){ACCESS_IS_RIGHT, block, arena};
        if (is_live)
            overrun = block;
        else if (block->died <= epoch && (!freed || block->died > freed->died))
            freed = block;
    }
    if (!overrun && freed)
        return (mock_block_verdict){ACCESS_IS_AFTER_FREE, freed, arena};
    return (mock_block_verdict){ACCESS_IS_OUT_OF_BOUNDS,
                                overrun ? overrun : nearest_before(arena, epoch, start), arena};
}

mock_block_verdict mock_judge_access(uint64_t epoch, CUdeviceptr start, size_t bytes, bool may_outwait) {
    mock_block_verdict innermost = {ACCESS_IS_RIGHT, NULL, NULL};
    FOR_EACH_ARENA(arena, start, start + 1) {
        if (arena->born > epoch)
            continue;
        mock_block_verdict verdict = judge_in(arena, epoch, start, bytes, may_outwait);
        if (verdict.outcome != ACCESS_IS_RIGHT)
            return verdict;
        if (!innermost.arena || arena->born > innermost.arena->born)
            innermost = verdict;
    }
    return innermost;
}

void mock_report_block_access(const mock_block_verdict *verdict, const mock_origin *origin,
                              const mock_stream *stream, mock_action action, CUdeviceptr start, size_t bytes,
                              const mock_place *place) {
    bool is_freed = verdict->outcome == ACCESS_IS_AFTER_FREE;
    if (!mock_check_is_on(is_freed ? CUSHIM_MOCK_CHECK_HANDLES : CUSHIM_MOCK_CHECK_FAULTS))
        return;
    const mock_block *block = verdict->block;
    const tree_node *around = block ? &block->bytes : &verdict->arena->bytes;
    char summary[160];
    snprintf(summary, sizeof summary, "a %zu-byte %s at 0x%llx, which %s", bytes,
             action == ACTION_READ ? "read" : "write", start,
             is_freed ? "is in an allocator's block that was already freed"
             : block  ? "is out of bounds of an allocator's block"
                      : "is in an allocator's arena, but in no block");
    mock_pending_report pending = {
        .kind = is_freed ? CUSHIM_MOCK_FINDING_USE_AFTER_DESTROY : CUSHIM_MOCK_FINDING_FAULT,
        .summary = summary,
        .remedy =
            is_freed
                ? "queue all work on the block before the call that frees it, and then forget the pointer"
                : "check the size and the index against the size that the block was allocated with",
        .memory = {around->start, around->end - around->start, start - around->start, bytes},
        .site_count = 1,
        .sites = {mock_call_site_of(action, origin, stream ? stream->name : 0)}};
    if (place)
        pending.places[0] = *place;
    if (is_freed)
        pending.sites[pending.site_count++] = mock_call_site_of(ACTION_FREE, &block->freed, 0);
    if (block)
        pending.sites[pending.site_count++] = mock_call_site_of(ACTION_ALLOCATE, &block->allocated, 0);
    mock_report(&pending);
}
