/* Finding out what memory each piece of a batch is in. A question to the driver takes longer than copying a
 * small piece, so the answers are remembered for the length of the call. */
#ifndef CUSHIM_COPIER_BATCH_CHECK_H
#define CUSHIM_COPIER_BATCH_CHECK_H

#include "pieces.h"

/* Refuses the piece if its addresses and size cannot be right. Makes no driver call. */
cushim_status cushim_batch_check_numbers(const copy_batch *batch, size_t index);

/* Refuses the first piece that is not wholly within its allocations. `kinds` must have room for every piece.
 * With `for_packing` it asks the driver far less, but may take registered memory for ordinary. */
cushim_status cushim_batch_check(const cushim_copier *copier, copy_batch *batch, bool for_packing);

#endif
