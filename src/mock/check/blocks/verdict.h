/* Judging one access to an arena, and reporting a wrong one. */
#ifndef CUSHIM_MOCK_VERDICT_H
#define CUSHIM_MOCK_VERDICT_H

#include "arena.h"

typedef enum { ACCESS_IS_RIGHT, ACCESS_IS_OUT_OF_BOUNDS, ACCESS_IS_AFTER_FREE } mock_block_outcome;

typedef struct {
    mock_block_outcome outcome;
    /* The block that it lies in, that was freed, or that it has missed. Null outside arenas, or if none is
     * near. */
    mock_block *block;
    const mock_declared_arena *arena;
} mock_block_verdict;

/* With `may_outwait`, the work may be handed a block that is allocated after it was queued. */
mock_block_verdict mock_judge_access(uint64_t epoch, CUdeviceptr start, size_t bytes, bool may_outwait);

/* `place` is in the kernel. It and `stream` may be null. */
void mock_report_block_access(const mock_block_verdict *verdict, const mock_origin *origin,
                              const mock_stream *stream, mock_action action, CUdeviceptr start, size_t bytes,
                              const mock_place *place);

#endif
