/* Compares each access to memory with the earlier ones. All of these do nothing unless races are checked. */
#ifndef CUSHIM_MOCK_RACE_H
#define CUSHIM_MOCK_RACE_H

#include "mock/address.h"
#include "mock/engine.h"

/* For the operation that is running. Ordinary host memory is passed over. */
void mock_note_access(const mock_op *op, const mock_range *range, mock_action action);
/* For a call that takes memory away at once, without waiting for the work that uses it. */
void mock_note_removal(const mock_call *call, const mock_range *range);
/* Lets other processes compare their accesses with those made before the memory was exported. */
void mock_note_export(mock_region *region);
void mock_races_clear(void);

static inline mock_range mock_whole(mock_region *region) {
    return (mock_range){region, region->start, region->size, 1, region->size};
}

static inline mock_span mock_span_in(const mock_range *range) {
    return mock_span_of(range->start - range->region->start, range->width, range->height, range->pitch);
}

#endif
