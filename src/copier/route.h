/* The choice of a path for one range or rectangle. */
#ifndef CUSHIM_COPIER_ROUTE_H
#define CUSHIM_COPIER_ROUTE_H

#include "state.h"

/* Makes the copy, staged or by the driver. Call inside the copier's context. An upload may still be on its
 * way on return, even a blocking one. */
cushim_status cushim_route_transfer(cushim_copier *copier, const transfer *copy);

/* The same as a whole call: in the copier's context, and with the wait that ends a blocking upload. */
cushim_status cushim_run_transfer(cushim_copier *copier, const transfer *copy);

#endif
