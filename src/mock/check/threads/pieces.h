/* Cuts a warp's access into records. */
#ifndef CUSHIM_MOCK_THREADS_PIECES_H
#define CUSHIM_MOCK_THREADS_PIECES_H

#include "line.h"
#include "simt/lanes.h"

/* The part of an access's records that is the same for all. Its lanes must agree in their `kept_bytes`. */
static inline access_record record_for(const simt_warp_access *access, const block_order *order) {
    bool is_weak = access->semantics == SIMT_WEAK;
    record_kind kind = access->kind == SIMT_LOAD        ? (is_weak ? RECORD_READ : RECORD_STRONG_READ)
                       : access->kind == SIMT_ATOMIC    ? RECORD_ATOMIC
                       : access->kind == SIMT_REDUCTION ? RECORD_REDUCTION
                       : is_weak                        ? RECORD_WRITE
                                                        : RECORD_STRONG_WRITE;
    return (access_record){
        .instruction = access->place.instruction,
        .block = order->block,
        .time = order->time,
        .warp = access->place.warp & 31,
        .kept_bytes = (access->kept_bytes ? access->kept_bytes[first_lane(access->place.lanes)] : 0U) & 15U,
        .kind = kind & 7,
        .is_block_scoped =
            !is_weak && access->scope == SIMT_SCOPE_BLOCK && access->space == PTX_SPACE_GLOBAL};
}

/* Fills in a record for the first of `lanes`, and for as many of the next as fit. `one` has the bytes
 * of each lane, counted from its address. Returns the line's address. */
static inline uint64_t cut_piece(access_record *record, const uint64_t *addresses, uint64_t one,
                                 uint32_t lanes) {
    uint64_t address = addresses[first_lane(lanes)], offset = address % LINE_SIZE, start = address - offset;
    uint32_t rest = lanes & (lanes - 1);
    uint64_t step = rest ? addresses[first_lane(rest)] - address : 0;
    uint64_t bytes = one << offset;
    if (step >= LINE_SIZE - offset)
        step = 0;
    record->first = (uint8_t)offset;
    record->step = (uint8_t)step;
    for (; rest && (offset += step) < LINE_SIZE && addresses[first_lane(rest)] == start + offset;
         rest &= rest - 1)
        bytes |= one << offset;
    record->bytes = bytes;
    record->lanes = lanes & ~rest;
    return start;
}

#endif
