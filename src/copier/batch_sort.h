/* Sorts a batch's pieces by their device address. */
#ifndef CUSHIM_COPIER_BATCH_SORT_H
#define CUSHIM_COPIER_BATCH_SORT_H

#include "pieces.h"

/* Gives the indices from `first` on, in an array that the caller frees, or null if there is no memory. Only
 * the highest 22 bits in which the addresses differ count, so close neighbours may stay out of order. */
size_t *cushim_batch_sort(const copy_batch *batch, size_t first);

#endif
