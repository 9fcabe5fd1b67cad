/* Asking the driver what the two ends of a copy are. Any doubt leaves the copy to the driver, which then
 * has the last word on whether it is valid. */
#ifndef CUSHIM_SRC_COPIER_INSPECT_H
#define CUSHIM_SRC_COPIER_INSPECT_H

#include "transfer.h"

/* Whether the host side starts in memory that the driver does not know. */
bool cushim_inspect_is_ordinary(const transfer *copy);

/* Whether it starts in a registered range and leaves it, which the driver refuses. */
bool cushim_inspect_is_partly_registered(const transfer *copy);

/* Whether the device side lies wholly in device memory that allows the copy. */
bool cushim_inspect_device(const transfer *copy);

/* Whether the stream belongs to this context, and is not being captured. */
bool cushim_inspect_stream(const transfer *copy, CUcontext context);

#endif
