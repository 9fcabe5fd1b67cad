/* The bytes behind an allocation. Device memory gets its RAM, and its garbage, a chunk at a time when it
 * is first touched. */
#ifndef CUSHIM_MOCK_STORAGE_H
#define CUSHIM_MOCK_STORAGE_H

#include "check/shared_log.h"
#include "share.h"
#include "state.h"

#include <stdatomic.h>

/* What an exported storage's file says about itself. */
typedef struct {
    uint64_t magic;
    uint64_t size;
    int32_t device_number;
    mock_shared_log log;
} mock_storage_header;

typedef enum {
    BACKED_BY_NOTHING,
    BACKED_BY_HEAP,
    BACKED_BY_PAGES,
    BACKED_BY_ARENA,
    BACKED_BY_FILE
} mock_backing;

typedef struct {
    unsigned references;
    size_t size;
    mock_backing backing; /* NOTHING: not touched yet, or the program's own memory */
    bool on_host;
    char *bytes;
    atomic_uchar *chunks; /* which hold data; null on the host */
    unsigned kernels;     /* stand-ins that have its address */

    int file;                    /* ARENA and FILE; else -1 */
    size_t file_offset;          /* of the bytes */
    mock_storage_header *header; /* FILE */
    mock_ticket ticket;          /* FILE, in the process that made it */
} mock_storage;

/* All return null on failure, and else one reference. */
mock_storage *mock_storage_on_device(size_t size);
/* With null `bytes` it allocates pages of its own. */
mock_storage *mock_storage_on_host(void *bytes, size_t size);
/* In a file, so that it can be mapped at several addresses, but with no descriptor of its own. */
mock_storage *mock_storage_mappable(size_t size);
/* Takes over the descriptor of an exported storage, also on failure. */
mock_storage *mock_storage_import(int file);

/* Moves device storage into a file of its own, if it is not in one yet. May wait, unlocked. */
bool mock_storage_export(mock_storage *storage, int device_number);

/* The ordinal, in this process, of an imported storage's device; -1 if it is not visible. */
int mock_storage_device(const mock_storage *storage);

void mock_storage_drop(mock_storage *storage);
void mock_storage_clear(void);

/* Readies a range for use. With `overwritten`, the caller is about to set every byte of it. */
bool mock_storage_touch(mock_storage *storage, size_t offset, size_t bytes, bool overwritten);

/* Whether the host could read, or write, a range of its own memory without a crash. */
bool mock_host_can_access(uintptr_t start, size_t bytes, bool write);

#endif
