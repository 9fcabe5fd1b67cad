/* The memory table lets a program work on more data than the GPU holds. It keeps device copies of host
 * arrays within a budget, and makes room by evicting the least recently used. docs/memtable.md is the manual.
 *
 *     cushim_memtable_add(table, &entry, host, bytes);
 *     cushim_memtable_acquire(entry, &device, CUSHIM_ACCESS_READ_WRITE, stream);
 *     ... queue work on `stream` that uses `device` ...
 *     cushim_memtable_release(entry, stream);
 *
 * From add to remove the host array is the table's: it must stay valid, and the program touches it only
 * between cushim_memtable_acquire_host() and cushim_memtable_release_host().
 *
 * Between acquire and release an array is held, as by a reader-writer lock: by any number of readers, or by
 * one writer. One thread may hold it several times over on one stream, or on the host. A call that meets
 * another thread's hold waits for its release, for at most `timeout_milliseconds`, and then fails with
 * CUSHIM_ERROR_TIMEOUT. Where the wait could never end, as for the caller's own hold, it fails at once with
 * CUSHIM_ERROR_NOT_PERMITTED. A hold belongs to the thread that acquired it, even if a worker is to release
 * it, so it counts as that thread's own. An acquire may pause for up to a second, to give priority to a call
 * that has waited long.
 *
 * If a write-back fails, the call that needed it fails, and the array stays resident and dirty.
 *
 * The table belongs to one context, and the null stream is that context's. Any thread may
 * call, with or without a current context. A stream may be destroyed once its holds are released; it must
 * not be under graph capture. The streams of a context that has gone may be named only to release holds. */
#ifndef CUSHIM_MEMTABLE_H
#define CUSHIM_MEMTABLE_H

#include <cushim/copier.h>

CUSHIM_BEGIN_DECLS

typedef struct cushim_memtable cushim_memtable;
typedef struct cushim_memtable_entry cushim_memtable_entry;

typedef enum cushim_access {
    CUSHIM_ACCESS_READ = 1,
    CUSHIM_ACCESS_WRITE = 2, /* of the whole array: nothing is copied, so its old contents are gone */
    CUSHIM_ACCESS_READ_WRITE = 3
} cushim_access;

typedef struct cushim_memtable_options {
    size_t struct_size;
    /* The most device memory to hold; at least 256. An array counts with its size rounded up to 256 bytes.
     * Default: 15/16 of the device's memory. If the device has less to give, the table evicts more. */
    size_t budget_bytes;
    const cushim_copier_options *copier; /* for the table's own copier; default: its defaults */
    int timeout_milliseconds;            /* for other threads' holds; zero: 10 s; negative: no limit */
} cushim_memtable_options;
CUSHIM_FIELDS_(cushim_memtable_options, struct_size, budget_bytes, copier, timeout_milliseconds)
#define CUSHIM_MEMTABLE_OPTIONS(...) CUSHIM_SIZED(cushim_memtable_options, __VA_ARGS__)

/* Creates an empty table in this thread's context, or the default one. `options` may be null. The caller
 * destroys the table. It needs a little pinned memory, as base.h says. */
CUSHIM_API cushim_status cushim_memtable_create(cushim_memtable **out,
                                                const cushim_memtable_options *options);

/* Waits for the context's work, writes every dirty array back if `write_back` is set, and frees the table
 * with its entries, held or not. No other thread may be using it.
 *
 * Without `write_back`, and in a forked child, it always frees the table and succeeds. Otherwise:
 * - CUSHIM_OK: the table is gone. That includes a dead context with nothing dirty.
 * - A failure for which cushim_status_is_context_dead() holds: the table is gone, and changes died with the
 *   context.
 * - Any other failure, whether of entering the context, of waiting for its work, or of a write-back: the
 *   table remains. Try again, or destroy it without `write_back`. */
CUSHIM_API cushim_status cushim_memtable_destroy(cushim_memtable *table, bool write_back);

/* Arrays */

/* Adds a host array, ordinary or pinned, that overlaps no other in the table. At most 128 TiB. Takes no
 * device memory yet, and does not block. The table owns the entry. An array of zero bytes has a null device
 * pointer. */
CUSHIM_API cushim_status cushim_memtable_add(cushim_memtable *table, cushim_memtable_entry **out, void *host,
                                             size_t bytes);

/* Adds the caller's own device memory, which the table orders like any array, but never evicts, frees or
 * counts. `device` holds the data, and earlier work on it must have finished. `host` is where it is written
 * back to, or null if it lives on the device alone. A range that is not within one allocation gives
 * CUSHIM_ERROR_INVALID_VALUE. */
CUSHIM_API cushim_status cushim_memtable_add_foreign(cushim_memtable *table, cushim_memtable_entry **out,
                                                     void *host, cushim_ptr device, size_t bytes);

/* Frees the entry, after writing the array back if it is dirty and `write_back` is set. Waits for holds and
 * for transfers, and for work on foreign memory: on return the caller's memory is the caller's again. Other
 * work may still be queued. After a failure the entry remains. */
CUSHIM_API cushim_status cushim_memtable_remove(cushim_memtable_entry *entry, bool write_back);

/* On the device */

/* Holds the array on `stream`, and gives its device address, valid for work queued there until the release.
 * The stream waits for the upload, if the device copy was missing or stale, and for conflicting uses on other
 * streams.
 *
 * The call blocks while it uploads or writes back an array in ordinary host memory, and before a write-back
 * it waits for that array's work. With pinned arrays it blocks only if sizes are mixed, and memory must go
 * back to the driver to get a block that suits. If the held arrays leave no room, it waits for other
 * threads' releases as above, and fails with CUSHIM_ERROR_OUT_OF_MEMORY and the sizes; at once, if no release
 * could help. */
CUSHIM_API cushim_status cushim_memtable_acquire(cushim_memtable_entry *entry, cushim_ptr *out,
                                                 cushim_access access, cushim_stream stream);

/* Ends a hold on `stream`. Later uses of the array wait for the work queued there so far. Blocks only if the
 * driver's queue for that stream is full, and other streams go on even then. Any thread may do it, except
 * that only its own thread can name CUSHIM_STREAM_PER_THREAD. After a failure the array is still held, unless
 * the context is dead. */
CUSHIM_API cushim_status cushim_memtable_release(cushim_memtable_entry *entry, cushim_stream stream);

typedef struct cushim_memtable_use {
    cushim_memtable_entry *entry;
    cushim_access access;
    cushim_ptr ptr;           /* out */
    const void *reserved_[2]; /* must be null: programs define arrays of this struct, so it cannot grow */
} cushim_memtable_use;

/* Acquires all of the arrays or none, and holds none while it waits, so threads cannot deadlock over their
 * order. They are of one table, at most 65,536, and may repeat; the time is linear in `count`. A set that is
 * within the budget fits if nothing else is held and the device has the memory. */
CUSHIM_API cushim_status cushim_memtable_acquire_many(cushim_memtable_use *uses, size_t count,
                                                      cushim_stream stream);

/* Releases all of the arrays or none, with one event. */
CUSHIM_API cushim_status cushim_memtable_release_many(const cushim_memtable_use *uses, size_t count,
                                                      cushim_stream stream);

/* Uploads the array ahead of its use, evicting others if need be. Blocks for copies as an acquire does, but
 * does nothing if it would have to wait for a hold. */
CUSHIM_API cushim_status cushim_memtable_prefetch(cushim_memtable_entry *entry);

/* On the host */

/* Holds the host array, so that the caller may read or change it. Blocks until it is up to date, unless the
 * access is CUSHIM_ACCESS_WRITE, and until no transfer uses it. Writing makes the device copy stale. */
CUSHIM_API cushim_status cushim_memtable_acquire_host(cushim_memtable_entry *entry, cushim_access access);

/* Ends such a hold. Does not block. */
CUSHIM_API cushim_status cushim_memtable_release_host(cushim_memtable_entry *entry);

/* Brings one host array, or all, up to date, and blocks until then. The device copies stay. The program may
 * read a flushed array with no hold, until it is next acquired for writing. */
CUSHIM_API cushim_status cushim_memtable_flush(cushim_memtable_entry *entry);
CUSHIM_API cushim_status cushim_memtable_flush_all(cushim_memtable *table);

/* Makes the device copy stale, and drops its changes if they were not yet written back. Blocks until no
 * transfer uses the host array. The program may then change that with no hold, until it is next acquired or
 * prefetched. */
CUSHIM_API cushim_status cushim_memtable_invalidate(cushim_memtable_entry *entry);

/* The whole table */

/* Evicts arrays that are not held until at most `keep_bytes` are resident, and gives the device memory that
 * is then unused back to the driver. With SIZE_MAX it evicts nothing. Blocks. */
CUSHIM_API cushim_status cushim_memtable_reclaim(cushim_memtable *table, size_t keep_bytes);

typedef struct cushim_memtable_stats {
    size_t struct_size;
    size_t arrays;
    size_t budget_bytes;
    size_t resident_bytes; /* of the device copies, as the budget counts them */
    size_t reserved_bytes; /* allocated from the driver */
    size_t peak_bytes;     /* the most that was ever reserved */
    uint64_t hits;         /* arrays acquired on a stream that needed neither room nor an upload */
    uint64_t misses;       /* the others */
    uint64_t evictions;
    uint64_t uploads;
    uint64_t uploaded_bytes;
    uint64_t write_backs;
    uint64_t written_back_bytes;
} cushim_memtable_stats;
#define CUSHIM_MEMTABLE_STATS() CUSHIM_SIZED(cushim_memtable_stats, )

/* Makes no driver call. */
CUSHIM_API cushim_status cushim_memtable_get_stats(cushim_memtable *table, cushim_memtable_stats *out);

CUSHIM_END_DECLS

#endif
