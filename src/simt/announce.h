/* The interpreter's side of observer.h. */
#ifndef CUSHIM_SIMT_ANNOUNCE_H
#define CUSHIM_SIMT_ANNOUNCE_H

#include "address.h"

/* Calls a hook of each observer whose `spaces` has a bit of `wanted`, or of all if that is 0. */
#define ANNOUNCE_TO(wanted, block, hook, ...)                                                                \
    do {                                                                                                     \
        const simt_observers *all_ = &(block)->launch->launch.observers;                                     \
        for (unsigned i_ = 0; i_ < all_->count; i_++)                                                        \
            if (all_->items[i_].hooks->hook && (!(wanted) || (all_->items[i_].hooks->spaces & (wanted))))    \
                all_->items[i_].hooks->hook(all_->items[i_].user, __VA_ARGS__);                              \
    } while (0)

#define ANNOUNCE(block, hook, ...) ANNOUNCE_TO(0U, block, hook, (block)->observer_states[i_], __VA_ARGS__)
#define ANNOUNCE_PLAIN(block, hook) ANNOUNCE_TO(0U, block, hook, (block)->observer_states[i_])
#define ANNOUNCE_ACCESS(block, hook, access)                                                                 \
    ANNOUNCE_TO(1U << (access)->space, block, hook, (block)->observer_states[i_], access)

static inline simt_place place_of(const simt_warp *warp, const ptx_instruction *instruction, uint32_t lanes) {
    return (simt_place){instruction, warp->block->number, warp->index, lanes};
}

/* One lane's weak access, which simt_locate() has found good. */
typedef struct {
    const ptx_instruction *instruction;
    unsigned lane;
    simt_access_kind kind;
    simt_access access;
    char *host;
} simt_lane_access;

/* Announces the access, and makes it: from or to `bytes`. An issued copy is only announced. */
void simt_access_observed(simt_warp *warp, const simt_lane_access *one, void *bytes);

/* For a load, store, atomic or fence of a kernel that is decoded for observers. `detail` points to one of
 * these, whose `op` is the one that does the work. */
typedef struct {
    simt_op op;
    simt_access_kind kind;
    simt_semantics semantics;
    simt_scope scope;
    uint16_t unused_bytes;
    bool is_word_swap, may_be_enclosing_word;
} simt_observed_op;

void simt_select_observed(simt_op *op, simt_isa isa);
/* Announces a load that has already run. `detail` points to its simt_observed_op. The first row has the lanes
 * for which that is still to do. It is done for those whose bit in the second row differs from `offset`'s. */
void simt_select_deferred_load(simt_op *op, simt_isa isa);

#endif
