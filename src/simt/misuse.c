#include "misuse.h"

#include "announce.h"
#include "lanes.h"

#include <inttypes.h>
#include <stdio.h>

static void announce(simt_warp *warp, const simt_op *op, uint32_t lanes, simt_fault *misuse) {
    simt_place_fault(misuse, warp, op, first_lane(lanes));
    ANNOUNCE(warp->block, misused, misuse, (unsigned)__builtin_popcount(lanes));
}

void simt_misuse_bounds(simt_warp *warp, const simt_op *op, uint32_t lanes, int32_t distance) {
    const simt_bounds *bounds = (const simt_bounds *)(uintptr_t)op->detail;
    simt_fault misuse = {.status = SIMT_ILLEGAL_ADDRESS,
                         .space = bounds->variable->space,
                         .address = (uint64_t)(int64_t)distance,
                         .size = bounds->access_size,
                         .is_write = bounds->is_write,
                         .variable = bounds->variable,
                         .variable_size = size_within(bounds, warp)};
    size_t used = simt_describe_access(&misuse);
    snprintf(misuse.cause + used, sizeof misuse.cause - used, ", which is out of bounds of its variable");
    announce(warp, op, lanes, &misuse);
}

void simt_misuse_mask(simt_warp *warp, const simt_op *op, uint32_t lanes, uint32_t mask) {
    simt_fault misuse = {.status = SIMT_LANE_NOT_IN_MASK};
    snprintf(misuse.cause, sizeof misuse.cause,
             "lane %u executes %s, and is not in its own mask 0x%08" PRIx32, first_lane(lanes),
             op->instruction->opcode->text, mask);
    announce(warp, op, lanes, &misuse);
}

void simt_misuse_shuffle(simt_warp *warp, const simt_op *op, uint32_t lanes, uint32_t source) {
    unsigned lane = first_lane(lanes);
    simt_fault misuse = {.status = SIMT_ABSENT_SOURCE_LANE};
    snprintf(misuse.cause, sizeof misuse.cause, "lane %u shuffles from lane %" PRIu32 ", which %s", lane,
             source, warp->alive >> source & 1 ? "does not take part" : "has exited or does not exist");
    simt_place_fault(&misuse, warp, op, lane);
    ANNOUNCE(warp->block, shuffled_undefined, &misuse, (unsigned)__builtin_popcount(lanes));
}
