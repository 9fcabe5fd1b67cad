/* The bytes behind an allocation. Device memory gets its RAM, and its garbage, a chunk at a time when it
 * is first touched. */
#ifndef CUSHIM_MOCK_STORAGE_H
#define CUSHIM_MOCK_STORAGE_H

#include "host_pages.h"
#include "mock/instance/instance.h"

#include <stdatomic.h>

enum { STORAGE_CHUNK = 64 * 1024, STORAGE_OBSERVER_BYTES = 444 * 1024 };
enum { CHUNK_EMPTY, CHUNK_FILLING, CHUNK_READY };

/* The start of an exported storage's file. Its layout is the same whichever observers each process has. */
typedef struct {
    uint64_t magic;
    uint64_t size;
    int32_t device_number;
    atomic_bool has_bytes; /* false while they still lie in the exporter's private memory */
    _Alignas(uint64_t) char observers[STORAGE_OBSERVER_BYTES];
} mock_storage_header;

typedef enum {
    BACKED_BY_NOTHING,
    BACKED_BY_HEAP,
    BACKED_BY_PAGES,
    BACKED_BY_HOST_RANGE,
    BACKED_BY_ARENA,
    BACKED_BY_FILE
} mock_backing;

typedef struct {
    unsigned references;
    size_t size;
    mock_backing backing; /* NOTHING: not touched yet, or the program's own memory */
    bool on_host;
    bool starts_zeroed; /* as a module's variable does, where other device memory starts as garbage */
    char *bytes;
    atomic_uchar *chunks; /* the state of each chunk; null for host memory */
    unsigned pins;        /* kernels and copies that use `bytes` without the lock */

    mock_host_range *host_range; /* HOST_RANGE */
    struct mock_arena *arena;    /* ARENA */
    int file;                    /* ARENA, and once exported; else -1 */
    size_t file_offset;          /* of the bytes */
    mock_storage_header *header; /* once exported */
    os_shared_id file_id;        /* in the process that exported it, and in an imported pool */
} mock_storage;

/* All return null on failure, and else one reference. */
mock_storage *mock_storage_on_device(size_t size);
/* With null `bytes` it allocates pages of its own. */
mock_storage *mock_storage_on_host(void *bytes, size_t size);
/* In a file, so that it can be mapped at several addresses, but with no descriptor of its own. */
mock_storage *mock_storage_mappable(size_t size);
/* Takes over the descriptor of an exported storage, also on failure. */
mock_storage *mock_storage_import(int file);

/* Gives device storage a file of its own, if it has none yet. The bytes move there at once, or if the storage
 * is pinned, when the last pin goes. */
bool mock_storage_export(mock_storage *storage, int device_number);
void mock_storage_unpin(mock_storage *storage);

/* The ordinal, in this process, of an imported storage's device; -1 if it is not visible. */
int mock_storage_device(const mock_storage *storage);

void mock_storage_drop(mock_storage *storage);
void mock_storage_stop(void);

/* Gives the storage its addresses in the host, if it has none yet. Returns false, with errno set, on failure.
 */
bool mock_storage_back(mock_storage *storage);
/* The next three need that done. */

/* Whether a range lies in one chunk that has been touched before. */
static inline bool mock_storage_is_ready(const mock_storage *storage, size_t offset, size_t bytes) {
    return offset / STORAGE_CHUNK == (offset + bytes - 1) / STORAGE_CHUNK &&
           storage->chunks[offset / STORAGE_CHUNK] == CHUNK_READY;
}
/* About how much RAM it would take to touch a range. */
size_t mock_storage_untouched(const mock_storage *storage, size_t offset, size_t bytes);
/* Readies a range of device storage for use. With `overwritten`, the caller is about to set every byte of it.
 */
void mock_storage_touch(mock_storage *storage, size_t offset, size_t bytes, bool overwritten);

#endif
