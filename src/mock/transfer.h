/* What copies, fills and value operations share. */
#ifndef CUSHIM_MOCK_TRANSFER_H
#define CUSHIM_MOCK_TRANSFER_H

#include "address.h"
#include "check/race.h"
#include "engine.h"

/* In place of a stream, for a call that has none. */
#define BLOCKING ((CUstream)UINTPTR_MAX)

/* The region for an address that a new operation names; null for one that is being freed. */
static inline mock_region *mock_region_usable(CUdeviceptr address) {
    mock_region *region = mock_region_outer(address);
    if (region && !region->freed)
        return region;
    /* Beside a device address that is missing, an ordinary host address says nothing. */
    if (!mock_is_device_address(mock.missed))
        mock.missed = address;
    return NULL;
}

/* Opens a range for a running operation. On failure it kills the operation's context. */
static inline char *mock_op_open(mock_op *op, const mock_range *range, mock_use use) {
    char *bytes = mock_range_open(range, use);
    if (!bytes)
        mock_fault(op->stream->object.context, CUDA_ERROR_ILLEGAL_ADDRESS);
    return bytes;
}

/* Frees a region as the blocking calls do: after all the work in its context, if it has one. */
static inline CUresult mock_region_free(const mock_call *call, mock_region *region) {
    mock_hold(region);
    region->freed = true;
    CUresult result =
        region->object.context ? mock_context_reach(call, region->object.context) : CUDA_SUCCESS;
    region->freed = false;
    /* The wait does not cover pooled memory, nor the streams of other contexts. */
    if (result == CUDA_SUCCESS && (region->kind == REGION_POOLED || region->kind == REGION_DEVICE)) {
        mock_range whole = mock_whole(region);
        mock_note_removal(call, &whole);
    }
    if (result == CUDA_SUCCESS)
        mock_object_retire(region);
    mock_drop(region);
    return result;
}

/* Whether the driver's blocking calls wait until they are done with this memory. */
static inline bool mock_is_synchronous(const mock_region *region) {
    return !region || is_host_addressed(region) || region->sync_memops;
}

#endif
