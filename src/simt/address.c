#include "address.h"

#include "combine.h"
#include "swap.h"
#include "util/numbers.h"

#include <inttypes.h>
#include <string.h>

/* The host may give an allocation in pieces at first, and larger ones later. */
static void widen_spans(simt_span *spans, size_t count, const simt_span *found) {
    for (simt_span *span = spans; span < spans + count; span++)
        if (span->start - found->start < found->size)
            *span = *found;
}

static bool find_device_span(simt_block *block, simt_span *out, uint64_t address) {
    for (uint32_t i = 0; i < MIN(block->recent_span_count, (uint32_t)RECENT_SPANS); i++) {
        *out = block->recent_spans[i];
        if (address - out->start < out->size)
            return true;
    }
    const simt_host *host = &block->launch->host;
    if (address >= SIMT_RESERVED_START || !host->find(host->user, out, address))
        return false;
    widen_spans(block->spans, SIMT_SPAN_SITES, out);
    widen_spans(block->recent_spans, RECENT_SPANS, out);
    block->recent_spans[block->recent_span_count++ % RECENT_SPANS] = *out;
    return true;
}

void simt_forget_spans(simt_block *block) {
    block->recent_span_count = 0;
    memset(block->spans, 0, sizeof block->spans);
}

bool simt_find_region(simt_warp *warp, simt_region *out, ptx_space space, uint64_t address) {
    simt_launch_state *launch = warp->block->launch;
    uint64_t window;
    out->lane_stride = 0;
    switch (true_space(&window, space, address)) {
    case PTX_SPACE_SHARED:
        out->span = (simt_span){window, warp->shared_size, warp->shared, true};
        return true;
    case PTX_SPACE_LOCAL:
        *out = (simt_region){{window, warp->local_size, warp->local, true}, warp->local_stride};
        return true;
    case PTX_SPACE_PARAM:
        out->span = (simt_span){window + SIMT_ARGUMENTS_START, launch->code->functions->source->argument_size,
                                (char *)launch->launch.arguments, false};
        return true;
    default:
        if (launch->launch.is_cooperative && is_in_window(address, SIMT_WORKSPACE_ADDRESS))
            out->span =
                (simt_span){SIMT_WORKSPACE_ADDRESS, sizeof launch->workspace, launch->workspace, true};
        else if (!find_device_span(warp->block, &out->span, address))
            return false;
        simt_stop_combining_in(warp->block, &out->span);
        return true;
    }
}

/* `span` is null if the address belongs to none. */
static void report(simt_warp *warp, const simt_op *op, unsigned lane, simt_access access, uint32_t alignment,
                   const simt_span *span) {
    uint64_t window, offset = span ? access.address - span->start : 0;
    access.space = true_space(&window, access.space, access.address);
    bool is_device_memory = access.space == PTX_SPACE_GLOBAL || access.space == PTX_SPACE_CONST;
    if (!is_device_memory)
        access.address = offset;

    if (access.address % alignment != 0)
        simt_fail_access(warp, op, lane, SIMT_MISALIGNED_ADDRESS, &access,
                         "which is not a multiple of %" PRIu32, alignment);
    else if (!span)
        simt_fail_access(warp, op, lane, SIMT_ILLEGAL_ADDRESS, &access, "which is in no allocation");
    else if (access.is_write && !span->is_writable)
        simt_fail_access(warp, op, lane, SIMT_ILLEGAL_ADDRESS, &access, "which is read-only");
    else if (is_device_memory)
        simt_fail_access(warp, op, lane, SIMT_ILLEGAL_ADDRESS, &access,
                         "past the %" PRIu64 " bytes at 0x%" PRIx64, span->size, span->start);
    else
        simt_fail_access(warp, op, lane, SIMT_ILLEGAL_ADDRESS, &access, "past its %" PRIu64 " bytes",
                         span->size);
}

/* The word that encloses an atomic char or short may pass the end of its allocation. On the host too it is
 * aligned, and so lies on the page of its first byte. `inside` counts its bytes before the end. */
static bool may_pass_end(const simt_warp *warp, const simt_op *op, unsigned lane, const simt_access *access,
                         uint64_t inside) {
    uint64_t window;
    ptx_space space = true_space(&window, access->space, access->address);
    if (space != PTX_SPACE_GLOBAL && space != PTX_SPACE_SHARED)
        return false;
    if (!is_word_swap(op->instruction))
        return simt_may_load_enclosing_word(warp->block->launch->code->program->functions, op->instruction);
    const char *registers = warp->registers;
    return !((ROW(const uint32_t, 2)[lane] ^ ROW(const uint32_t, 3)[lane]) >> 8 * inside);
}

char *simt_locate(simt_warp *warp, const simt_op *op, unsigned lane, const simt_access *access,
                  uint32_t alignment) {
    simt_access exact = *access;
    /* A GPU ignores the high half of a shared address. */
    if (exact.space == PTX_SPACE_SHARED)
        exact.address = (uint32_t)exact.address;
    simt_region region;
    bool is_found = simt_find_region(warp, &region, exact.space, exact.address);
    /* A remembered span may be that of a freed block of the heap, whose place a larger one has taken. */
    if (is_found && exact.address + exact.size > region.span.start + region.span.size) {
        simt_forget_spans(warp->block);
        is_found = simt_find_region(warp, &region, exact.space, exact.address);
    }
    if (!is_found) {
        report(warp, op, lane, exact, alignment, NULL);
        return NULL;
    }
    const simt_span *span = &region.span;
    uint64_t offset = exact.address - span->start;
    if ((exact.address & (alignment - 1)) || offset >= span->size ||
        (exact.size > span->size - offset && !may_pass_end(warp, op, lane, &exact, span->size - offset)) ||
        (exact.is_write && !span->is_writable)) {
        report(warp, op, lane, exact, alignment, span);
        return NULL;
    }
    return span->bytes + offset + (size_t)lane * region.lane_stride;
}
