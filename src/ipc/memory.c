/* Memory by handle. The driver counts the opens of each allocation under its own lock. A cache of ours on top
 * of it could only go stale, or race with the last close, so there is none. */
#include "handle.h"
#include "location.h"
#include "os/lock.h"

#include <cushim/memory.h>

static const char *why_not_exportable(const cushim_pointer_info *found) {
    switch (found->kind) {
    case CUSHIM_MEMORY_UNKNOWN:
        return "not device memory, or already freed";
    case CUSHIM_MEMORY_PINNED:
        return "pinned host memory, which processes share with mmap()";
    case CUSHIM_MEMORY_MANAGED:
        return "managed memory, which cannot leave its process";
    default:
        return found->context ? NULL : "stream-ordered or mapped memory, which has no handle of this kind";
    }
}

static cushim_status refuse_export(const char *call, cushim_ptr ptr, const char *why) {
    return cushim_fail(CUSHIM_ERROR_INVALID_VALUE, call,
                       "`ptr` (0x%llx) is %s; export memory from cushim_alloc(), or use "
                       "cushim_shareable_create()",
                       ptr, why);
}

cushim_status cushim_ipc_memory_export(cushim_ipc_handle *out, cushim_ptr ptr, size_t bytes) {
    CLEAR_STRUCT(out);
    REQUIRE_POINTER(ptr);
    cushim_pointer_info found = CUSHIM_POINTER_INFO();
    TRY(cushim_report_as(__func__, cushim_pointer_get_info(ptr, &found)));
    const char *why = why_not_exportable(&found);
    if (why)
        return refuse_export(__func__, ptr, why);
    size_t rest = found.base + found.bytes - ptr;
    REQUIRE(bytes <= rest, "`bytes` is %zu, but the allocation ends %zu bytes after `ptr`", bytes, rest);
    cushim_ipc_info info = {
        .kind = CUSHIM_IPC_MEMORY, .offset = ptr - found.base, .bytes = bytes ? bytes : rest};
    TRY(cushim_uuid_of(__func__, &info.device, found.device));

    CUipcMemHandle raw = {{0}};
    owner_scope scope = {.guard = guard_begin()};
    cushim_status status =
        checked(__func__, SLOT_cuCtxPushCurrent_v2, cushim_scope_push(&scope, found.context));
    if (status == CUSHIM_OK)
        status = CALL(__func__, cuIpcGetMemHandle, &raw, found.base);
    owner_leave(scope);
    if (status == CUSHIM_ERROR_INVALID_VALUE)
        return cushim_explain_no_sharing(
            refuse_export(__func__, ptr, "memory that was opened from a handle, or is a module's"), "memory",
            false);
    if (status == CUSHIM_ERROR_NOT_SUPPORTED)
        return cushim_explain_no_sharing(status, "memory", true);
    TRY(status);
    memcpy(info.raw, &raw, sizeof raw);
    cushim_handle_encode(out, &info);
    return CUSHIM_OK;
}

/* If two threads open the same memory at once and it is not yet mapped, the driver may refuse one of them
 * with CUDA_ERROR_ALREADY_MAPPED. Closes need no lock, and must not hold this one: the last waits for the
 * device. */
static CUresult open_under_lock(cushim_ptr *base, CUipcMemHandle raw) {
    static os_mutex opening = OS_MUTEX_INIT;
    cushim_os_lock(&opening);
    CUresult result = DRIVER(cuIpcOpenMemHandle_v2)(base, raw, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    cushim_os_unlock(&opening);
    return result;
}

static cushim_status open_allocation(const char *call, cushim_ptr *base, const cushim_ipc_info *info) {
    CUipcMemHandle raw;
    memcpy(&raw, info->raw, sizeof raw);
    cushim_status status;
    GUARDED(status = checked(call, SLOT_cuIpcOpenMemHandle_v2, open_under_lock(base, raw)));
    switch (status) {
    case CUSHIM_ERROR_INVALID_CONTEXT:
        return cushim_fail(status, call,
                           "this process exported the memory itself, and only another can open it");
    case CUSHIM_ERROR_NOT_PERMITTED:
        return cushim_add_detail(status, "the exporter has freed the memory, or is another user");
    case CUSHIM_ERROR_INVALID_HANDLE:
        cushim_fail(status, call, "the exporter has exited, or is on another machine");
        return cushim_explain_no_sharing(status, "memory", false);
    case CUSHIM_ERROR_NOT_SUPPORTED:
        return cushim_explain_no_sharing(status, "memory", true);
    case CUSHIM_ERROR_INVALID_VALUE:
        return cushim_add_detail(status, "the exporter has freed the memory, or the handle never named any");
    default:
        return status;
    }
}

cushim_status cushim_ipc_memory_open(cushim_ptr *out, size_t *bytes, const cushim_ipc_handle *handle) {
    SET_OPTIONAL(bytes, 0);
    CLEAR_OUTPUT(out);
    cushim_ipc_info info;
    TRY(cushim_handle_decode(__func__, &info, handle, CUSHIM_IPC_MEMORY));
    ipc_location where;
    TRY(cushim_location_for_opening(__func__, &where, &info.device, true));
    cushim_ptr base = 0;
    TRY(cushim_location_explain(&where, open_allocation(__func__, &base, &info)));

    size_t whole = 0;
    cushim_status status = CALL(__func__, cuMemGetAddressRange_v2, &(cushim_ptr){0}, &whole, base);
    if (status == CUSHIM_OK && (info.offset >= whole || info.bytes > whole - info.offset))
        status = FAIL(CUSHIM_ERROR_INVALID_HANDLE,
                      "the handle names %zu bytes at offset %zu, but the allocation has only %zu", info.bytes,
                      info.offset, whole);
    if (status != CUSHIM_OK) {
        GUARDED(DRIVER(cuIpcCloseMemHandle)(base));
        return status;
    }
    *out = base + info.offset;
    SET_OPTIONAL(bytes, info.bytes ? info.bytes : whole - info.offset);
    return CUSHIM_OK;
}

cushim_status cushim_ipc_memory_close(cushim_ptr ptr) {
    if (!ptr)
        return CUSHIM_OK;
    CUcontext owner = NULL;
    cushim_ptr base = 0;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR};
    CUresult result = DRIVER(cuPointerGetAttributes)(2, attributes, (void *[]){&owner, &base}, ptr);
    if (result != CUDA_SUCCESS)
        return checked_release(__func__, SLOT_cuPointerGetAttributes, result);

    cushim_status status = CUSHIM_ERROR_INVALID_VALUE;
    if (owner) {
        owner_scope scope = {.guard = guard_begin()};
        status = checked_release(__func__, SLOT_cuCtxPushCurrent_v2, cushim_scope_push(&scope, owner));
        if (status == CUSHIM_OK)
            status = checked_release(__func__, SLOT_cuIpcCloseMemHandle, DRIVER(cuIpcCloseMemHandle)(base));
        owner_leave(scope);
    }
    REQUIRE(status != CUSHIM_ERROR_INVALID_VALUE,
            "`ptr` (0x%llx) is not from cushim_ipc_memory_open(), or has been closed as often as opened",
            ptr);
    return status;
}
