/* A caching allocator of device memory, in stream order. It cuts blocks from large allocations of the
 * driver ("segments") and keeps its bookkeeping on the host, so allocating and freeing on one stream takes
 * constant time and makes no driver call. docs/pool.md is the manual.
 *
 * A block may be used on its stream from the moment it is allocated, and be freed while work on it is
 * still queued. Another stream that gets the block is made to wait for that work. The null stream is that of
 * the pool's context, and CUSHIM_STREAM_PER_THREAD means the calling thread's.
 *
 * Because the pool does not ask the driver about a stream, two rules are the caller's to keep:
 * - Call cushim_pool_forget_stream() before destroying a stream that the pool has seen, unless the pool
 *   is destroyed next. The end of a thread destroys its per-thread stream, and the end of a green
 *   context all its streams.
 * - Do not pass the pool a stream that is under graph capture. While a stream that it has seen is under
 *   capture, the pool leaves that stream alone, and cannot reuse or trim the blocks that depend on it. It
 *   checks for a capture just before it uses a stream, so do not begin one on such a stream at the moment
 *   when another thread is inside a call on the pool. */
#ifndef CUSHIM_POOL_H
#define CUSHIM_POOL_H

#include <cushim/status.h>

CUSHIM_BEGIN_DECLS

typedef struct cushim_pool cushim_pool;

typedef struct cushim_pool_options {
    size_t struct_size;
    size_t limit_bytes; /* the most to allocate from the driver; at least 256; default: no limit */
    /* A stream's segments double up to this size. A larger block gets a segment of its own, which much
     * smaller blocks do not reuse. Default: at most 64 MiB, and less as the limit or the device's free
     * memory requires, so that small blocks pin little. */
    size_t segment_bytes;
} cushim_pool_options;
CUSHIM_FIELDS_(cushim_pool_options, struct_size, limit_bytes, segment_bytes)
#define CUSHIM_POOL_OPTIONS(...) CUSHIM_SIZED(cushim_pool_options, __VA_ARGS__)

/* Creates an empty pool in this thread's context, or the default one. `options` may be null. The caller
 * destroys the pool. It needs a little pinned memory, as base.h says. */
CUSHIM_API cushim_status cushim_pool_create(cushim_pool **out, const cushim_pool_options *options);

/* Waits for the context's work, and frees all the pool's memory, live blocks included. The pool is gone
 * whatever this returns. Succeeds after the context is gone, and in a forked child. No other thread may be
 * using the pool. */
CUSHIM_API cushim_status cushim_pool_destroy(cushim_pool *pool);

/* A block for use on `stream`: aligned to 256 bytes, and not cleared. Zero bytes give null.
 * Only `bytes` of it may be used, although it counts with its size rounded up.
 * When the limit or the device leaves no room, it takes blocks cached for other streams, makes `stream`
 * wait for their work, and gives free segments back to the driver, on a full device those of other pools too;
 * only that last step blocks. Then it fails with CUSHIM_ERROR_OUT_OF_MEMORY, and the sizes in the message. As
 * it does not ask the driver first, it may serve a block from its cache after the context is gone. */
CUSHIM_API cushim_status cushim_pool_alloc(cushim_pool *pool, cushim_ptr *out, size_t bytes,
                                           cushim_stream stream);

/* Frees a block. It is reused only after the work queued so far on `stream`, on the stream it was allocated
 * on, and on those named to cushim_pool_declare_use(). Does not block. A pointer that is no live block of
 * this pool gets CUSHIM_ERROR_INVALID_VALUE. After any failure the pool is as it was. Succeeds after the
 * context is gone, and in a forked child, where it does nothing. */
CUSHIM_API cushim_status cushim_pool_free(cushim_pool *pool, cushim_ptr ptr, cushim_stream stream);

/* Declares that `stream` uses a live block too, so that freeing takes its work into account. The caller must
 * still make `stream` wait for the block's own stream before using the block there. */
CUSHIM_API cushim_status cushim_pool_declare_use(cushim_pool *pool, cushim_ptr ptr, cushim_stream stream);

/* Says that `stream` is about to be destroyed. Its cached blocks go to other streams, which wait for its
 * work. Its live blocks stay valid, and may be freed on any stream. Does not block. A stream that the pool
 * has not seen is no error. */
CUSHIM_API cushim_status cushim_pool_forget_stream(cushim_pool *pool, cushim_stream stream);

/* Gives segments with no live block back to the driver, until the pool holds at most `keep_bytes` or has
 * no more of them. Waits for the work on them. */
CUSHIM_API cushim_status cushim_pool_trim(cushim_pool *pool, size_t keep_bytes);

/* Makes every pool of this process on a device give its segments with no live block back to the driver,
 * whatever its context, and those inside memory tables too. cushim's own allocations do this by themselves
 * when the device is full; call it when another library's allocation has failed, and then repeat that.
 * `freed_bytes` may be null. It needs no context and touches no stream, but if there is anything to give
 * back, it waits for the work in that pool's context. If one pool fails, the others are still trimmed. */
CUSHIM_API cushim_status cushim_pool_trim_all(int ordinal, size_t *freed_bytes);

/* Blocks count with their size rounded up to 256 bytes. */
typedef struct cushim_pool_stats {
    size_t struct_size;
    size_t live_blocks;
    size_t live_bytes;      /* allocated, and not yet freed */
    size_t cached_bytes;    /* reserved, and not live */
    size_t reserved_bytes;  /* allocated from the driver */
    size_t peak_bytes;      /* the most that was ever reserved */
    uint64_t driver_allocs; /* calls of cuMemAlloc, failed ones included */
    uint64_t driver_frees;  /* calls of cuMemFree */
    uint64_t driver_events; /* events recorded to pass blocks between streams */
} cushim_pool_stats;
#define CUSHIM_POOL_STATS() CUSHIM_SIZED(cushim_pool_stats, )

/* Makes no driver call. */
CUSHIM_API cushim_status cushim_pool_get_stats(cushim_pool *pool, cushim_pool_stats *out);

CUSHIM_END_DECLS

#endif
