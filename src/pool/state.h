/* The pool's state, and the functions of its slow path. The fast path takes only one stream cache's lock.
 * Everything else runs under the pool's mutex: unless a comment says otherwise, call a function here with
 * that mutex held, no cache locked, and the pool's context current. */
#ifndef CUSHIM_POOL_STATE_H
#define CUSHIM_POOL_STATE_H

#include "cache.h"
#include "core/owner.h"
#include "core/reclaim.h"
#include "os/lock.h"
#include "placement.h"
#include "util/numbers.h"

#include <cushim/annotate.h>
#include <cushim/pool.h>

enum { DIRECTORY_BITS = 8 };

/* A use of a block by a stream other than its own. Freeing the block records `event` on that stream. */
struct pool_use {
    stream_key key;
    CUevent event;
    bool recorded;  /* after the free: false while the record must wait for a capture on the stream to end */
    pool_use *next; /* in the block's list, or in the list of spare ones */
    pool_use *next_in_pool; /* in `all_uses` */
};

typedef struct record_batch record_batch;

typedef struct {
    pool_block *first;
    size_t bytes;
} pool_segment;

struct cushim_pool {
    /* A hash table of the caches, by stream. The fast path reads it with no lock. It confirms a hit under the
     * cache's lock, and the slow path confirms a miss under the mutex. */
    stream_cache *_Atomic directory[1 << DIRECTORY_BITS];

    owning_context owner;
    device_cache registration; /* by which other allocations get the pool's idle memory */

    /* Null unless the driver wants to hear of the blocks, which a real one does not. */
    const cushim_annotations *annotations;
    /* Held from a free to its annotation, so that another thread cannot announce the block's reuse first. */
    os_mutex annotation_mutex;

    os_mutex mutex;
    size_t limit;
    placement_rules placement;
    CUevent scratch_event; /* recorded on one stream, and at once awaited by another */

    stream_cache *caches;
    /* The orphan cache takes the blocks of forgotten streams. It has a stream of its own, which waits for
     * their work. */
    stream_cache *orphans;
    record_batch *batches;

    /* Blocks that were freed while other streams used them, oldest first. */
    pool_block *pending;
    pool_block **pending_end;
    pool_use *all_uses;
    pool_use *spare_uses;

    pool_segment *segments;
    size_t segment_count;
    size_t segment_capacity;
    unsigned releasing; /* threads that are giving segments back, outside the mutex */
    os_condition released;
    cushim_pool_stats stats; /* without the live and cached figures, which the caches count */
};

/* A public call on the slow path, and the cache for which it collects blocks. */
typedef struct {
    const char *call;
    cushim_pool *pool;
    stream_cache *cache;
} pool_request;

static inline size_t directory_slot(stream_key key) {
    return key * 0x9e3779b97f4a7c15U >> (64 - DIRECTORY_BITS);
}

/* Needs no lock, but without one the answer may be outdated. */
static inline stream_cache *find_cache(cushim_pool *pool, stream_key key) {
    stream_cache *cache = atomic_load_explicit(&pool->directory[directory_slot(key)], memory_order_acquire);
    while (cache && atomic_load_explicit(&cache->key, memory_order_relaxed) != key)
        cache = atomic_load_explicit(&cache->next_in_directory, memory_order_acquire);
    return cache;
}

/* caches.c */

cushim_status cushim_pool_open_cache(pool_request *request, cushim_stream stream);
/* Gives the cache's blocks to the orphan cache, whose stream must already wait for this cache's. */
void cushim_pool_close_cache(cushim_pool *pool, stream_cache *cache);
/* Gives a locked cache records enough for an allocation. Returns false if the host has no memory. */
bool cushim_pool_add_records(cushim_pool *pool, stream_cache *cache);
/* Adds a block that has left `from`, and is in no list, to the free blocks of `to`. */
void cushim_pool_move(stream_cache *to, stream_cache *from, pool_block *block);
/* The pool's figures, with those of the caches added up. Needs no context. In a forked child it takes no
 * lock. */
cushim_pool_stats cushim_pool_count(cushim_pool *pool);
void cushim_pool_delete_caches(cushim_pool *pool);

/* ordering.c */

/* Whether a stream must be left alone, because a graph is being captured on it. */
bool cushim_pool_is_capturing(stream_key key);
/* Makes the request's stream wait for what has been queued on another. */
cushim_status cushim_pool_wait_for_stream(const pool_request *request, stream_key other);

/* exchange.c. These skip the streams that are under capture. */

/* Takes a free block of at least `size` from another cache, if it has one. */
cushim_status cushim_pool_take(const pool_request *request, stream_cache *from, size_t size,
                               bool only_if_idle);
/* Takes every free and pending block. */
cushim_status cushim_pool_gather(const pool_request *request);

/* pending.c */

cushim_status cushim_pool_add_use(const pool_request *request, pool_block *block, stream_key key);
/* Frees a block that has `needs_slow_free`, on the stream `key`. If other streams use it, it becomes pending.
 */
cushim_status cushim_pool_free_after_uses(const pool_request *request, pool_block *block, stream_key key);
/* Returns the pending blocks whose uses have ended to their caches. */
cushim_status cushim_pool_collect_finished(const pool_request *request);
/* Takes the pending block at `**link`, and makes the request's stream wait for its uses. If a capture
 * prevents that, moves `*link` past the block. */
cushim_status cushim_pool_take_pending(const pool_request *request, pool_block ***link);
/* Whether a block is pending, with all its uses recorded. Its cache must be locked. */
bool cushim_pool_is_pending(const pool_block *block);
/* Removes the blocks whose `cache` has been set to null from the pending ones, and drops their uses. */
void cushim_pool_drop_disowned(cushim_pool *pool);

/* segments.c */

/* Adds a segment that holds `size`, if the limit and the device allow. */
cushim_status cushim_pool_grow(const pool_request *request, size_t size);
/* Gives the cache's wholly free segments back to the driver, down to `keep` reserved bytes. Unlocks the mutex
 * meanwhile. Sets `changed` if any segment was given back, by this thread or another. */
cushim_status cushim_pool_shrink(const pool_request *request, size_t keep, bool *changed);
/* Moves the segment at this index from the pool's array to a list of those that are to be given back. It must
 * be one block, in no bin. */
void cushim_pool_begin_release(cushim_pool *pool, size_t index, pool_block **list);
/* Frees such a segment, and leaves it to the caller if that fails. Call without the mutex. */
cushim_status cushim_pool_free_segment(const pool_request *request, pool_block *segment);
/* Puts a segment that could not be freed back in the array, and if `reusable`, in the request's cache. Call
 * without the mutex. */
void cushim_pool_cancel_release(const pool_request *request, pool_block *segment, bool reusable);

/* loose_fit.c. Each allocates a block from the request's cache, or gives 0. */

/* From a dedicated segment that the fast path leaves alone, but the placement rules allow. Needs no context.
 */
cushim_ptr cushim_pool_fit_by_rules(const pool_request *request, size_t size);
/* From a free dedicated segment that is too large for it, if the pool can afford that. */
cushim_ptr cushim_pool_fit_loosely(const pool_request *request, size_t size);
/* From any free block at all. */
cushim_ptr cushim_pool_fit_anywhere(const pool_request *request, size_t size);

/* idle.c */

/* The pool's release_idle() for the registry. Call without the mutex, in any context. */
cushim_status cushim_pool_release_idle(const char *call, device_cache *registration, size_t *freed);

#endif
