/* Device memory shared by handle. As on the real driver, a mapping outlives the exporter's free and exit. */
#include "entry.h"
#include "transfer.h"

#include <unistd.h>

typedef struct {
    uint64_t magic;
    mock_ticket ticket;
} memory_handle;
#define MEMORY_MAGIC 0x79726f6d654d6b6dU

ENTRY(cuIpcGetMemHandle, CONTEXT, CUipcMemHandle *out, CUdeviceptr address) {
    mock_region *region = mock_region_usable(address);
    VALID(out && region && region->kind == REGION_DEVICE);
    mock_hold(region);
    bool is_new = !region->storage->header;
    bool exported = mock_storage_export(region->storage, mock.devices[region->device].number);
    if (exported && is_new)
        mock_note_export(region);
    memory_handle handle = {MEMORY_MAGIC, region->storage->ticket};
    mock_drop(region);
    FAIL_IF(!exported, OUT_OF_MEMORY);
    memset(out, 0, sizeof *out);
    memcpy(out, &handle, sizeof handle);
    return CUDA_SUCCESS;
}

static mock_region *already_open(const mock_context *context, const mock_ticket *ticket) {
    mock_object *object;
    for (size_t at = 0; (object = mock_object_next(&at));) {
        mock_region *region = (mock_region *)object;
        if (object->class->kind == KIND_REGION && object->context == context &&
            region->kind == REGION_IMPORTED && !region->freed &&
            region->imported.ticket.nonce == ticket->nonce)
            return region;
    }
    return NULL;
}

static CUresult import(const mock_call *call, const mock_ticket *ticket, mock_region **out) {
    int file = mock_share_open(ticket);
    if (file < 0)
        return mock_share_maker_lives(ticket) ? CUDA_ERROR_NOT_PERMITTED : CUDA_ERROR_INVALID_HANDLE;
    mock_storage *storage = mock_storage_import(file);
    VALID(storage);
    int device = mock_storage_device(storage);
    if (device < 0) {
        mock_storage_drop(storage);
        return CUDA_ERROR_INVALID_DEVICE;
    }
    *out = mock_region_new(call, call->context, device, REGION_IMPORTED, storage, storage->size, 0);
    FAIL_IF(!*out, OUT_OF_MEMORY);
    (*out)->imported.ticket = *ticket;
    return CUDA_SUCCESS;
}

ENTRY(cuIpcOpenMemHandle_v2, CONTEXT, CUdeviceptr *out, CUipcMemHandle bytes, unsigned flags) {
    memory_handle handle;
    memcpy(&handle, &bytes, sizeof handle);
    VALID(out && flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS && handle.magic == MEMORY_MAGIC);
    FAIL_IF(handle.ticket.process == getpid(), INVALID_CONTEXT);
    mock_region *region = already_open(call->context, &handle.ticket);
    if (!region)
        PASS_ON(import(call, &handle.ticket, &region));
    region->imported.opens++;
    return GIVE(out, region->start);
}
ALIAS(cuIpcOpenMemHandle, cuIpcOpenMemHandle_v2)

ENTRY(cuIpcCloseMemHandle, CONTEXT, CUdeviceptr address) {
    mock_region *region = mock_region_usable(address);
    VALID(region && region->kind == REGION_IMPORTED && region->start == address);
    if (region->imported.opens == 1)
        return mock_region_free(call, region);
    region->imported.opens--;
    return CUDA_SUCCESS;
}
