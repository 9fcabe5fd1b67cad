/* What the rest of the mock needs of the stream-ordered allocator. */
#ifndef CUSHIM_MOCK_POOL_H
#define CUSHIM_MOCK_POOL_H

#include "address.h"

/* Each pool gives back what it holds beyond its threshold, as after any synchronisation. Returns `result`. */
CUresult mock_synchronized(CUresult result);

/* Gives back all that a device's pools hold unused, and says whether that was anything. */
bool mock_pools_trim(int device);

/* Whether kernels on a device may reach the pool's memory. */
bool mock_pool_is_open_to(const mock_pool *pool, int device);

#endif
