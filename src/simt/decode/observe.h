/* Decoding for a launch that has observers. */
#ifndef CUSHIM_SIMT_DECODE_OBSERVE_H
#define CUSHIM_SIMT_DECODE_OBSERVE_H

#include "decoder.h"

/* If the op is an access or a fence, makes it announce itself. Its selector must have been called. It may add
 * an op. */
void simt_observe_op(decoder *d, simt_op *op);

#endif
