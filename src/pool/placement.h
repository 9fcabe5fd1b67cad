/* The rules for the size and kind of a pool's segments. Nothing here calls the driver.
 *
 * A segment can go back to the driver only when it has no live block. Shared segments need few driver calls
 * and pack blocks tightly, but a few small blocks can pin them all. A dedicated segment pins little more than
 * its one block needs, but has to be given back when other sizes are wanted. So a block is shared only while
 * it, and the pool, are small beside the capacity. */
#ifndef CUSHIM_POOL_PLACEMENT_H
#define CUSHIM_POOL_PLACEMENT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t segment_limit; /* the largest shared segment, and the largest block that is shared */
    /* The most that the pool could hold when it last tried to grow: its limit, or what the device had left
     * for it if that was less. */
    size_t capacity;
    bool adapts; /* the sizes also depend on `capacity`; not if the user has chosen `segment_limit` */
    /* See sharing.h. The large segments count as dedicated ones, which keeps the fast path from cutting small
     * blocks from them. */
    bool shares_large;
    bool shares_all;
} placement_rules;

/* What the pool holds, and the stream that needs the segment. */
typedef struct {
    size_t limit; /* SIZE_MAX for none */
    size_t reserved;
    size_t stream_grown; /* the bytes of the shared segments made for the stream */
    size_t stream_live;
    size_t stream_blocks;
} placement_usage;

typedef struct {
    size_t bytes;
    bool dedicated;
} segment_plan;

/* `segment_bytes` is the user's option. */
placement_rules cushim_placement_rules(size_t limit, size_t segment_bytes);

/* Plans a segment for a block of `size`, for which the limit has room. */
segment_plan cushim_placement_plan(const placement_rules *rules, const placement_usage *usage, size_t size);

/* With `shares_large`: the largest segment that a block of `size` should lie in. */
size_t cushim_placement_largest_segment(size_t size);

/* The size of a new dedicated segment for a block of `size`, under the pool's `limit`. */
size_t cushim_placement_dedicated_size(size_t limit, size_t size);

/* The largest dedicated segment that a smaller block may reuse, in a pool that holds `held` bytes. There is a
 * limit only if that leaves no room for a shared segment: the next small block would then have to go into
 * what the reuse leaves over, and would pin the whole segment. */
size_t cushim_placement_loose_limit(const placement_rules *rules, size_t held);

/* Whether a block of `size` would get a shared segment, in a pool that is too crowded to add one lightly. */
bool cushim_placement_should_refill(const placement_rules *rules, size_t reserved, size_t size);

/* These two are for a pool that cannot grow, and has a free dedicated segment that is too large for a block.
 * They say whether to use it, rather than block the caller to give it back. */

/* Whether the segment may become a shared one, for a block of `size`. */
bool cushim_placement_may_share(const placement_rules *rules, size_t segment, size_t size);
/* Whether a block of `size` may have it. `waste` is the free memory that live blocks pin already. */
bool cushim_placement_may_waste(const placement_rules *rules, size_t segment, size_t size, size_t live,
                                size_t waste);

#endif
