/* The settings of a pool that only the memory table uses. */
#ifndef CUSHIM_POOL_SHARING_H
#define CUSHIM_POOL_SHARING_H

#include <cushim/pool.h>

/* Makes a new pool put several large blocks in one large segment, so that blocks of mixed sizes seldom need
 * cuMemFree(). Much smaller blocks stay out of such a segment while there is room elsewhere. */
void cushim_pool_share_large_segments(cushim_pool *pool);

/* While this is on, such a pool cuts a block from any free one before it takes or gives back a segment. */
void cushim_pool_share_all_segments(cushim_pool *pool, bool on);

#endif
