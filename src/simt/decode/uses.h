/* Follows the value of a load through the instructions that only compute with it, to those where a thread
 * depends on it: a store, a branch, an address, or a selection that picks it. */
#ifndef CUSHIM_SIMT_DECODE_USES_H
#define CUSHIM_SIMT_DECODE_USES_H

#include "ptx/program.h"

enum { SIMT_USE_LIMIT = 32 };

typedef struct {
    /* If this predicate is not null, only the lanes in which it equals `when` use the value. */
    const ptx_operand *condition;
    bool when;
    bool is_guard; /* the value decides the instruction's guard, so all lanes that reach it use the value */
    bool drops;  /* it is no use: the lanes that execute it synchronise, and never use the value afterwards */
    uint32_t at; /* in the function's instructions */
} simt_use;

typedef struct simt_use_finder simt_use_finder;

/* Null if memory runs out. */
simt_use_finder *simt_use_finder_new(const ptx_function *function);
void simt_use_finder_free(simt_use_finder *finder);

/* `load` is the index of a load that names a variable. Gives its uses and returns their number, if some lanes
 * may reach none of them, and no lane synchronises between the load and its first use. Otherwise it returns
 * 0, as it does if the value spreads too far to be followed. */
size_t simt_find_uses(simt_use_finder *finder, simt_use out[SIMT_USE_LIMIT], uint32_t load);

#endif
