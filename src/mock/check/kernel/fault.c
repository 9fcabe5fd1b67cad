#include "fault.h"

#include "mock/check/checker.h"
#include "mock/check/lifetime.h"
#include "mock/kernel/heap.h"
#include "mock/report/kernel_memory.h"
#include "os/memory.h"

/* An address below this is taken to come from a null pointer. */
enum { NULL_PAGES = 1 << 16 };

static const char check_index[] =
    "check the index against the size, and the size against what the kernel needs";

static const char *remedy_for(const simt_fault *fault) {
    switch (fault->status) {
    case SIMT_ILLEGAL_ADDRESS:
        return fault->space == PTX_SPACE_SHARED ? "check the index against the size; for an extern array, "
                                                  "the launch gives the size in bytes"
                                                : check_index;
    case SIMT_MISALIGNED_ADDRESS:
        return "align the address to the size of the type, or use a narrower type";
    case SIMT_INVALID_ADDRESS_SPACE:
        return "use memory of a state space that the instruction allows";
    case SIMT_INVALID_PC:
        return "take a device function's address in device code of the same module, and check the index of a "
               "table";
    case SIMT_STACK_OVERFLOW:
        return "bound the recursion, or raise the stack size with cudaDeviceSetLimit or cuCtxSetLimit";
    case SIMT_INVALID_HANDLE:
        return "pass the kernel an object of that kind, and destroy it only after its last launch";
    case SIMT_OUTSIDE_SURFACE:
        return "check the coordinates, of which x counts bytes, or use the clamp or the zero boundary mode";
    case SIMT_DEADLOCK:
        return "let every thread that a barrier counts, or a mask names, arrive there";
    case SIMT_ENDLESS_SPIN:
        return "let a thread that is sure to run, or work that is not queued behind this kernel, change that "
               "memory. "
               "Only a cooperative launch is sure to run all its blocks at once";
    case SIMT_LANE_NOT_IN_MASK:
        return "name every lane that executes the instruction in its mask, or let only the named lanes "
               "execute it";
    case SIMT_ABSENT_SOURCE_LANE:
        return "the result is undefined: let all lanes take part, with a neutral value where they have no "
               "data, or make sure that the result is dropped";
    default:
        return "give the instruction operands that PTX allows";
    }
}

void mock_start_fault_report(mock_pending_report *out, cushim_mock_finding_kind kind, const mock_grid *grid,
                             const simt_fault *fault) {
    const mock_submission *kernel = grid->submission;
    mock_action action = fault->is_free    ? ACTION_FREE
                         : !fault->size    ? ACTION_RUN
                         : fault->is_write ? ACTION_WRITE
                                           : ACTION_READ;
    *out = (mock_pending_report){.kind = kind,
                                 .summary = fault->cause,
                                 .remedy = remedy_for(fault),
                                 .site_count = 1,
                                 .sites = {mock_call_site_of(action, &kernel->origin, kernel->stream->name)},
                                 .places = {mock_place_of(fault->instruction, fault->block, fault->thread)}};
    for (size_t i = 0; i < SIMT_CALLER_LIMIT && fault->callers[i]; i++)
        mock_place_add_caller(out->places, fault->callers[i]);
}

/* The next three complete a report about an address of the device, and return what is wrong with it. */

static const char *explain_heap(mock_pending_report *pending, const mock_heap *heap,
                                const simt_fault *fault) {
    mock_heap_block block = mock_heap_nearest(heap, fault->address);
    pending->memory =
        (mock_finding_memory){block.start, block.size, fault->address - block.start, fault->size};
    if (block.is_freed) {
        pending->kind = CUSHIM_MOCK_FINDING_USE_AFTER_DESTROY;
        pending->remedy = "let one thread call free() once, after all threads have finished with the block";
        return "is in a block of the device's heap that was already freed";
    }
    pending->remedy = fault->is_free ? "give free() the pointer that malloc() returned" : check_index;
    return fault->is_free ? "is not the start of a block of the device's heap"
                          : "is out of bounds of a block of the device's heap";
}

static const char *explain_region(mock_pending_report *pending, const mock_grid *grid,
                                  const simt_fault *fault) {
    mock_report_kernel_memory(pending, grid->launch, PTX_SPACE_GLOBAL, fault->address, fault->size);
    const mock_region *region = mock_region_at(fault->address);
    if (region && region->kind == REGION_RESERVED) {
        pending->remedy = "map that part of the reserved range with cuMemMap, and call cuMemSetAccess on it";
        return "is reserved but not mapped";
    }
    if (region && fault->size <= region->start + region->size - fault->address) {
        bool is_remote = region->device != grid->submission->stream->object.context->device;
        pending->remedy = is_remote ? "enable peer access to that device, or copy the data to this one"
                                    : "give the device access to it, or use memory that kernels may write";
        return is_remote         ? "is on another device, to which this one has no such access"
               : fault->is_write ? "this device may not write"
                                 : "this device may not read";
    }
    if (pending->memory.bytes) {
        pending->remedy = check_index;
        return "is out of bounds";
    }
    if (fault->address < NULL_PAGES) {
        pending->remedy = "see that the pointer is set, and that its allocation has succeeded";
        return "is at or near a null pointer";
    }
    if (!mock_is_device_address(fault->address) && cushim_os_can_access(fault->address, 1, false)) {
        pending->remedy =
            "copy the data to device memory and pass that pointer, or use managed or pinned memory";
        return "is ordinary host memory";
    }
    pending->remedy = "see that the pointer is set, and check the index against the size";
    return "is in no allocation";
}

static const char *explain_address(mock_pending_report *pending, const mock_grid *grid,
                                   const simt_fault *fault) {
    const mock_heap *heap = grid->submission->stream->object.context->heap;
    if (mock_heap_holds(heap, fault->address))
        return explain_heap(pending, heap, fault);
    if (fault->is_free) {
        pending->remedy = "give free() only what malloc() has returned in a kernel";
        return "is not in the device's heap";
    }
    /* A graph's memory keeps its region between a free and the next launch. */
    const mock_region *region = mock_region_at(fault->address);
    bool is_there = region && (!region->graph.owner || region->graph.mappings > 0);
    if (is_there || !mock_describe_released(pending, fault->address))
        return explain_region(pending, grid, fault);
    pending->memory.bytes = fault->size;
    pending->remedy = "free the memory only after the last kernel that uses it, and then forget the pointer";
    return "was already freed";
}

static bool report_fault(const mock_grid *grid, const simt_fault *fault) {
    simt_status status = fault->status;
    bool hangs = status == SIMT_DEADLOCK || status == SIMT_ENDLESS_SPIN;
    if (status == SIMT_TRAP || status == SIMT_ASSERTION ||
        !mock_check_is_on(hangs ? CUSHIM_MOCK_CHECK_HANGS : CUSHIM_MOCK_CHECK_FAULTS))
        return false;
    mock_pending_report pending;
    mock_start_fault_report(&pending, hangs ? CUSHIM_MOCK_FINDING_HANG : CUSHIM_MOCK_FINDING_FAULT, grid,
                            fault);
    char summary[256];
    if (status == SIMT_ILLEGAL_ADDRESS && fault->space <= PTX_SPACE_CONST) {
        /* The cause starts with the access, up to a comma. */
        snprintf(summary, sizeof summary, "%.*s, which %s", (int)strcspn(fault->cause, ","), fault->cause,
                 explain_address(&pending, grid, fault));
        pending.summary = summary;
    } else if (status == SIMT_INVALID_HANDLE) {
        mock_describe_released(&pending, fault->address);
    } else if (fault->size) {
        mock_report_kernel_memory(&pending, grid->launch, fault->space, fault->address, fault->size);
    }
    mock_report(&pending);
    return true;
}

static bool report_refusal(const mock_origin *origin, const mock_stream *stream, const char *why) {
    if (!mock_check_is_on(CUSHIM_MOCK_CHECK_FAULTS))
        return false;
    char summary[256];
    snprintf(summary, sizeof summary, "the mock cannot run a kernel: %s", why);
    mock_report(
        &(mock_pending_report){.kind = CUSHIM_MOCK_FINDING_UNSUPPORTED,
                               .summary = summary,
                               .remedy = "give the kernel a stand-in, or pass --skip-kernels",
                               .site_count = 1,
                               .sites = {mock_call_site_of(ACTION_RUN, origin, stream ? stream->name : 0)}});
    return true;
}

void mock_fault_check_start(void) {
    static const mock_observer observer = {.kernel_faulted = report_fault, .launch_refused = report_refusal};
    mock_observer_add(&observer);
}
