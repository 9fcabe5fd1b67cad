/* A compiler knows that a load from a variable's own address cannot fault. So it may hoist the load out of an
 * `if`, or turn `c ? f : 7` into a load and a selection, and lanes then read what the source never lets them.
 *
 * Observers therefore hear of such a load where a lane first uses its value. A row has the lanes that have
 * loaded the value and not used it yet. Only the kernel's own code is treated so, and no function that it
 * calls. */
#ifndef CUSHIM_SIMT_DECODE_SPECULATION_H
#define CUSHIM_SIMT_DECODE_SPECULATION_H

#include "decoder.h"
#include "simt/announce.h"

/* Finds these loads in the current function, and adds the ops that clear their rows. */
void simt_start_speculation(decoder *d);
void simt_end_speculation(decoder *d);

/* If the current instruction is such a load, keeps `observed` for its uses and returns true. */
bool simt_defer_load(decoder *d, const simt_observed_op *observed);

/* Adds the ops that announce the loads whose values the current instruction uses. */
void simt_add_deferred_loads(decoder *d);

#endif
