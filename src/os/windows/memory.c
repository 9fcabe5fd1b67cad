#include "os/memory.h"

#include "system.h"

#include <malloc.h>

size_t cushim_os_page_size(void) {
    SYSTEM_INFO info;
    GetSystemInfo(&info);
    return info.dwPageSize;
}

uint64_t cushim_os_physical_memory(void) {
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : 0;
}

void *cushim_os_aligned_alloc(size_t alignment, size_t bytes) {
    return _aligned_malloc(bytes, alignment);
}

void cushim_os_aligned_free(void *memory) {
    _aligned_free(memory);
}

/* Windows sets memory aside for all pages that can be touched, and gives huge ones only to privileged users.
 */
void *cushim_os_map(size_t bytes, unsigned flags) {
    void *pages = flags & OS_MAP_RESERVE
                      ? VirtualAlloc(NULL, bytes, MEM_RESERVE, PAGE_NOACCESS)
                      : VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    if (!pages)
        errno = ENOMEM;
    return pages;
}

bool cushim_os_commit(void *start, size_t bytes) {
    if (VirtualFree(start, bytes, MEM_DECOMMIT) && VirtualAlloc(start, bytes, MEM_COMMIT, PAGE_READWRITE))
        return true;
    errno = ENOMEM;
    return false;
}

void cushim_os_decommit(void *start, size_t bytes) {
    VirtualFree(start, bytes, MEM_DECOMMIT);
}

void cushim_os_unmap(void *start, size_t bytes) {
    (void)bytes;
    if (!VirtualFree(start, 0, MEM_RELEASE))
        UnmapViewOfFile(start);
}

bool cushim_os_is_mapped(const void *start, size_t bytes) {
    for (uintptr_t at = (uintptr_t)start; at - (uintptr_t)start < bytes;) {
        MEMORY_BASIC_INFORMATION run;
        if (!VirtualQuery((void *)at, &run, sizeof run) || run.State != MEM_COMMIT)
            return false;
        at = (uintptr_t)run.BaseAddress + run.RegionSize;
    }
    return true;
}

bool cushim_os_is_untouched(const void *address) {
    (void)address;
    return false;
}

void cushim_os_populate(void *start, size_t bytes) {
    (void)start;
    (void)bytes;
}
