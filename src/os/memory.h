/* Host memory by the page, for buffers that are large, pinned, or mostly never touched. Sizes and addresses
 * need not be multiples of the page size unless a comment says so: a call covers every page that its range
 * touches. On failure errno says why. */
#ifndef CUSHIM_OS_MEMORY_H
#define CUSHIM_OS_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Processors fetch cache lines in pairs, so keep what different threads write this many bytes apart. */
enum { CACHE_LINE_PAIR = 128 };

size_t cushim_os_page_size(void);
/* The machine's memory, in bytes. */
uint64_t cushim_os_physical_memory(void);

/* malloc() with an alignment, a power of two. Windows needs the matching free. */
void *cushim_os_aligned_alloc(size_t alignment, size_t bytes);
void cushim_os_aligned_free(void *memory);

enum {
    /* Most pages will never be touched, so the system should set no memory aside for them. */
    OS_MAP_SPARSE = 1,
    /* The pages will be pinned: align them to a huge page, ask for huge pages, and leave them out of a forked
     * child. A fork would copy them, or on an old kernel part us from the pages that the device sees. */
    OS_MAP_FOR_PINNING = 2,
    /* Only the addresses are reserved. Any access faults until cushim_os_commit(). */
    OS_MAP_RESERVE = 4,
    /* A forked child shares the pages, and gets no copy. */
    OS_MAP_SHARED_WITH_FORKS = 8
};

/* Returns zeroed pages, or null. `flags` is a set of OS_MAP_* bits. */
void *cushim_os_map(size_t bytes, unsigned flags);
/* Puts zeroed, writable pages in place of whatever lies in part of a mapping. `start` is page-aligned. */
bool cushim_os_commit(void *start, size_t bytes);
/* Gives such pages back, and leaves their addresses reserved. */
void cushim_os_decommit(void *start, size_t bytes);
/* Releases a whole mapping, of either this header or os/shared_memory.h. */
void cushim_os_unmap(void *start, size_t bytes);

/* The rest take any host memory, also the program's own. */

/* False only if part of the range is certainly not mapped. */
bool cushim_os_is_mapped(const void *start, size_t bytes);
/* Whether the range could be read, or written, without a crash. It may take the range's page faults, and
 * leaves errno alone. Only the mock links it. */
bool cushim_os_can_access(uintptr_t start, size_t bytes, bool write);
/* True only if the page is certainly not in memory, as when it has never been touched. */
bool cushim_os_is_untouched(const void *address);
/* Takes the page faults of writing to the range now, all at once, where the system can. */
void cushim_os_populate(void *start, size_t bytes);

#endif
