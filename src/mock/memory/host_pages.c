#include "host_pages.h"

#include "mock/instance/instance.h"
#include "os/memory.h"

enum { RANGE_ALIGNMENT = 2 << 20 };

/* Reserved addresses, which are handed out in order and never reused. */
struct mock_host_range {
    unsigned references;
    char *reserved;
    size_t reserved_bytes;
    char *next, *end;
};

static void drop_range(mock_host_range *range) {
    if (!range || --range->references)
        return;
    cushim_os_unmap(range->reserved, range->reserved_bytes);
    free(range);
}

static mock_host_range *new_range(size_t bytes) {
    bytes = round_up(bytes, (size_t)RANGE_ALIGNMENT);
    mock_host_range *range = malloc(sizeof *range);
    char *reserved = range ? cushim_os_map(bytes + RANGE_ALIGNMENT, OS_MAP_RESERVE) : NULL;
    if (!reserved) {
        free(range);
        return NULL;
    }
    char *start = reserved + -(uintptr_t)reserved % RANGE_ALIGNMENT;
    *range = (mock_host_range){1, reserved, bytes + RANGE_ALIGNMENT, start, start + bytes};
    return range;
}

/* Gives a reference. Small allocations share a range, and each large one has its own. */
static mock_host_range *range_with_room(size_t bytes) {
    if (bytes > RANGE_ALIGNMENT / 2)
        return new_range(bytes);
    if (!mock.host_range || bytes > (size_t)(mock.host_range->end - mock.host_range->next)) {
        drop_range(mock.host_range);
        mock.host_range = new_range(bytes);
    }
    if (mock.host_range)
        mock.host_range->references++;
    return mock.host_range;
}

char *mock_host_pages_new(mock_host_range **range, size_t bytes) {
    bytes = round_up(bytes, cushim_os_page_size());
    *range = range_with_room(bytes);
    if (!*range)
        return NULL;
    char *pages = (*range)->next;
    if (!cushim_os_commit(pages, bytes)) {
        drop_range(*range);
        return NULL;
    }
    (*range)->next += bytes;
    return pages;
}

void mock_host_pages_free(mock_host_range *range, char *pages, size_t bytes) {
    if (range->references > 1)
        cushim_os_decommit(pages, bytes);
    drop_range(range);
}

void mock_host_pages_stop(void) {
    drop_range(mock.host_range);
}
