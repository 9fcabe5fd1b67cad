#include "os/memory.h"

#include "os/cancel.h"
#include "os/platform.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

size_t cushim_os_page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

uint64_t cushim_os_physical_memory(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * cushim_os_page_size();
}

void *cushim_os_aligned_alloc(size_t alignment, size_t bytes) {
    void *memory;
    int error = posix_memalign(&memory, alignment < sizeof memory ? sizeof memory : alignment, bytes);
    if (error)
        errno = error;
    return error ? NULL : memory;
}

void cushim_os_aligned_free(void *memory) {
    free(memory);
}

static char *map(void *at, size_t bytes, unsigned flags) {
    int sharing = flags & OS_MAP_SHARED_WITH_FORKS ? MAP_SHARED : MAP_PRIVATE;
    int backing = 0;
#ifdef MAP_NORESERVE
    backing = flags & (OS_MAP_SPARSE | OS_MAP_RESERVE) ? MAP_NORESERVE : 0;
#endif
    void *pages = mmap(at, bytes, flags & OS_MAP_RESERVE ? PROT_NONE : PROT_READ | PROT_WRITE,
                       MAP_ANONYMOUS | sharing | backing | (at ? MAP_FIXED : 0), -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static void *map_for_pinning(size_t bytes, unsigned flags) {
    if (bytes > PTRDIFF_MAX) {
        errno = ENOMEM;
        return NULL;
    }
    bytes += -bytes % cushim_os_page_size();
    char *mapped = map(NULL, bytes + HUGE_PAGE, flags);
    if (!mapped)
        return NULL;
    size_t before = -(uintptr_t)mapped % HUGE_PAGE;
    char *aligned = mapped + before;
    if (before)
        munmap(mapped, before);
    munmap(aligned + bytes, HUGE_PAGE - before);
#ifdef OS_LINUX
    madvise(aligned, bytes, MADV_HUGEPAGE);
    madvise(aligned, bytes, MADV_DONTFORK);
#endif
    return aligned;
}

void *cushim_os_map(size_t bytes, unsigned flags) {
    return flags & OS_MAP_FOR_PINNING ? map_for_pinning(bytes, flags) : map(NULL, bytes, flags);
}

bool cushim_os_commit(void *start, size_t bytes) {
    return map(start, bytes, OS_MAP_SPARSE) != NULL;
}

void cushim_os_decommit(void *start, size_t bytes) {
    map(start, bytes, OS_MAP_RESERVE);
}

void cushim_os_unmap(void *start, size_t bytes) {
    munmap(start, bytes);
}

static size_t page_offset(const void *address) {
    return (uintptr_t)address % cushim_os_page_size();
}

/* On Linux this form of msync() only looks the range up. */
bool cushim_os_is_mapped(const void *start, size_t bytes) {
    size_t offset = page_offset(start);
    int cancel = cushim_os_cancel_defer();
    bool mapped = msync((char *)start - offset, bytes + offset, MS_ASYNC) == 0 || errno != ENOMEM;
    cushim_os_cancel_restore(cancel);
    return mapped;
}

bool cushim_os_is_untouched(const void *address) {
#ifdef OS_LINUX
    unsigned char resident;
    return mincore((char *)address - page_offset(address), 1, &resident) == 0 && !(resident & 1);
#else
    (void)address;
    return false;
#endif
}

void cushim_os_populate(void *start, size_t bytes) {
#ifdef OS_LINUX
    enum { POPULATE_WRITE = 23 }; /* since Linux 5.14; older headers lack the name */
    size_t offset = page_offset(start);
    madvise((char *)start - offset, bytes + offset, POPULATE_WRITE);
#else
    (void)start;
    (void)bytes;
#endif
}
