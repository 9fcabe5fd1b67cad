/* Mistakes that a GPU lets pass without a fault. The observers are told, and the kernel goes on. */
#ifndef CUSHIM_SIMT_MISUSE_H
#define CUSHIM_SIMT_MISUSE_H

#include "state.h"

/* What an access must stay within: the variable that its address was computed from. */
typedef struct {
    const ptx_variable *variable;
    uint32_t size; /* of the variable, or of one array of a stack frame; unused for dynamic shared memory */
    uint32_t access_size; /* in bytes, for each lane */
    uint32_t slack;       /* how far a compiler may have widened the access past the end */
    uint32_t lanes;       /* those whose addresses the instruction uses */
    bool is_write;
} simt_bounds;

/* Each makes an op that checks the next one's addresses. `detail` points to a simt_bounds. The address's
 * distance from the variable is the first row, plus `offset`, less the second row. The first row has 32 bits
 * for the first selector, which takes no second row, and 64 for the other. */
void simt_select_bounds_32(simt_op *op, simt_isa isa);
void simt_select_bounds_64(simt_op *op, simt_isa isa);

static inline uint32_t size_within(const simt_bounds *bounds, const simt_warp *warp) {
    return bounds->variable->is_dynamic_shared ? warp->block->launch->launch.dynamic_shared_size
                                               : bounds->size;
}

/* `distance` is that of the first of `lanes`. */
void simt_misuse_bounds(simt_warp *warp, const simt_op *op, uint32_t lanes, int32_t distance);
/* `lanes` execute an instruction with this member mask, which lacks them. */
void simt_misuse_mask(simt_warp *warp, const simt_op *op, uint32_t lanes, uint32_t mask);
/* `lanes` shuffle from lanes that do not take part. `source` is that of the first. */
void simt_misuse_shuffle(simt_warp *warp, const simt_op *op, uint32_t lanes, uint32_t source);

#endif
