/* What an access or a fence is in PTX's memory model. */
#ifndef CUSHIM_SIMT_DECODE_SEMANTICS_H
#define CUSHIM_SIMT_DECODE_SEMANTICS_H

#include "simt/observer.h"

static inline simt_semantics semantics_of(const ptx_opcode *opcode) {
    if (PTX_HAS(opcode, acquire))
        return SIMT_ACQUIRE;
    if (PTX_HAS(opcode, release))
        return SIMT_RELEASE;
    if (PTX_HAS(opcode, acq_rel) || opcode->handler == PTX_HANDLER_fence)
        return SIMT_ACQUIRE_RELEASE;
    if (PTX_HAS(opcode, relaxed) || opcode->handler == PTX_HANDLER_atom || opcode->handler == PTX_HANDLER_red)
        return SIMT_RELAXED;
    bool skips_cache = PTX_HAS(opcode, cg) || PTX_HAS(opcode, cv) || PTX_HAS(opcode, wt);
    return PTX_HAS(opcode, volatile) || (skips_cache && !PTX_HAS(opcode, nc)) ? SIMT_VOLATILE : SIMT_WEAK;
}

static inline simt_scope scope_of(const ptx_opcode *opcode) {
    if (PTX_HAS(opcode, cta) || PTX_HAS(opcode, cluster))
        return SIMT_SCOPE_BLOCK;
    return PTX_HAS(opcode, sys) || semantics_of(opcode) == SIMT_VOLATILE ? SIMT_SCOPE_SYSTEM
                                                                         : SIMT_SCOPE_DEVICE;
}

#endif
