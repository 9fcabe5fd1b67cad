/* Wraps the ops that observers hear of: loads, stores, atomics and fences. */
#include "locate.h"

#include "simt/announce.h"
#include "simt/swap.h"

static const simt_observed_op *observed_of(const simt_op *op) {
    return (const simt_observed_op *)(uintptr_t)op->detail;
}

/* Lays out what each lane stores as it will lie in memory. */
static const unsigned char *gather_values(unsigned char *out, const simt_op *op, const char *registers) {
    const ptx_opcode *opcode = op->instruction->opcode;
    uint32_t size = detail_of(op)->size, count = element_count(opcode), part = size / count;
    if (count == 1 && size >= sizeof(uint32_t))
        return ROW(const unsigned char, 1);
    for (uint32_t i = 0; i < count; i++) {
        const unsigned char *row = ROW(const unsigned char, 1 + i);
        unsigned char *to = out + (size_t)i * part;
        FOR_ALL_LANES(lane) {
            if (part == 8)
                __builtin_memcpy(to + (size_t)lane * size, row + (size_t)lane * 8, 8);
            else if (part == 4)
                __builtin_memcpy(to + (size_t)lane * size, row + (size_t)lane * 4, 4);
            else if (part == 2)
                __builtin_memcpy(to + (size_t)lane * size, row + (size_t)lane * 4, 2);
            else
                to[(size_t)lane * size] = row[(size_t)lane * 4];
        }
    }
    return out;
}

/* Gives each lane's address in its own space, and the lanes of each space. Returns a bit for each space. */
ALWAYS_INLINE unsigned sort_into_spaces(uint64_t *restrict addresses, uint32_t *lanes_in, const simt_op *op,
                                        const char *registers, uint32_t lanes) {
    ptx_space space = detail_of(op)->space;
    lanes_in[space == PTX_SPACE_GENERIC ? PTX_SPACE_GLOBAL : space] = lanes;
    if (space == PTX_SPACE_SHARED) {
        const uint32_t *row = (const uint32_t *)address_row(op, registers);
        FOR_ALL_LANES(lane)
            addresses[lane] = row[lane] + (uint32_t)op->offset;
        return 1U << space;
    }
    const uint64_t *row = (const uint64_t *)address_row(op, registers);
    uint64_t in_windows = 0;
    FOR_ALL_LANES(lane) {
        addresses[lane] = row[lane] + (uint64_t)op->offset;
        in_windows |= (SIMT_RESERVED_START - 1 - addresses[lane]) & lane_mask64(lanes, lane);
    }
    if (!(in_windows >> 63) && space != PTX_SPACE_PARAM)
        return 1U << (space == PTX_SPACE_GENERIC ? PTX_SPACE_GLOBAL : space);
    unsigned spaces = 0;
    for (ptx_space each = 0; each <= PTX_SPACE_PARAM; each++)
        lanes_in[each] = 0;
    FOR_LANES(lane, lanes) {
        uint64_t window;
        ptx_space own = true_space(&window, space, addresses[lane]);
        addresses[lane] -= window;
        lanes_in[own] |= 1U << lane;
        spaces |= 1U << own;
    }
    return spaces;
}

/* `run` makes the access. */
ALWAYS_INLINE bool announce_around(simt_handler run, const simt_observed_op *observed, char *registers,
                                   uint32_t lanes, simt_warp *warp) {
    const simt_op *op = &observed->op;
    simt_block *block = warp->block;
    _Alignas(32) uint64_t addresses[WARP_SIZE];
    uint32_t lanes_in[PTX_SPACE_PARAM + 1];
    unsigned spaces =
        sort_into_spaces(addresses, lanes_in, op, registers, lanes) & block->launch->observed_spaces;
    if (!spaces)
        return run(op, registers, lanes, warp);

    _Alignas(32) uintptr_t hosts[WARP_SIZE];
    unsigned char values[WARP_SIZE * 16];
    if (!locate_lanes(hosts, op, registers, lanes, warp))
        return false;
    simt_warp_access access = {.place = place_of(warp, op->instruction, lanes),
                               .kind = observed->kind,
                               .semantics = observed->semantics,
                               .scope = observed->scope,
                               .size = detail_of(op)->size,
                               .unused_bytes = observed->unused_bytes,
                               .may_be_enclosing_word = observed->may_be_enclosing_word,
                               .addresses = addresses,
                               .hosts = hosts};
    if (access.kind == SIMT_STORE)
        access.values = gather_values(values, op, registers);
    if (UNLIKELY(observed->is_word_swap)) {
        FOR_ALL_LANES(lane)
            values[lane] = bytes_kept_by_swap(ROW(uint32_t, 2)[lane], ROW(uint32_t, 3)[lane]);
        access.kept_bytes = values;
    }
    FOR_LANES(space, spaces) {
        access.space = space;
        access.place.lanes = lanes_in[space];
        ANNOUNCE_ACCESS(block, access, &access);
    }
    bool goes_on = run(op, registers, lanes, warp);
    FOR_LANES(space, spaces) {
        access.space = space;
        access.place.lanes = lanes_in[space];
        ANNOUNCE_ACCESS(block, access_done, &access);
    }
    return goes_on;
}

static bool observe_access(const simt_op *wrapper, char *registers, uint32_t lanes, simt_warp *warp) {
    const simt_observed_op *observed = observed_of(wrapper);
    return announce_around(observed->op.run, observed, registers, lanes, warp);
}

static bool do_nothing(const simt_op *op, char *registers, uint32_t lanes, simt_warp *warp) {
    (void)op, (void)registers, (void)lanes, (void)warp;
    return true;
}

static bool observe_deferred_load(const simt_op *op, char *registers, uint32_t lanes, simt_warp *warp) {
    lanes &= *ROW(uint32_t, 0) & (*ROW(uint32_t, 1) ^ (uint32_t)op->offset);
    *ROW(uint32_t, 0) &= ~lanes;
    return !lanes || announce_around(do_nothing, observed_of(op), registers, lanes, warp);
}

SIMT_HOT_SELECTOR(deferred_load) {
    op->run = observe_deferred_load;
}

static bool observe_fence(const simt_op *wrapper, char *registers, uint32_t lanes, simt_warp *warp) {
    const simt_observed_op *observed = observed_of(wrapper);
    simt_place place = place_of(warp, wrapper->instruction, lanes);
    ANNOUNCE(warp->block, fence, &place, observed->semantics, observed->scope);
    return observed->op.run(&observed->op, registers, lanes, warp);
}

SIMT_HOT_SELECTOR(observed) {
    op->run = op->instruction->opcode->handler == PTX_HANDLER_fence ? observe_fence : observe_access;
}
