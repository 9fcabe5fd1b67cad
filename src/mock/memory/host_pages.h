/* The pages of pinned and managed memory. The driver keeps these in address ranges of its own, so that no
 * ordinary memory lies within the same aligned 2 MiB as any of them. The mock does the same. */
#ifndef CUSHIM_MOCK_HOST_PAGES_H
#define CUSHIM_MOCK_HOST_PAGES_H

#include <stddef.h>

typedef struct mock_host_range mock_host_range;

/* Returns zeroed pages and the range that they are in, or null with errno set. */
char *mock_host_pages_new(mock_host_range **range, size_t bytes);
void mock_host_pages_free(mock_host_range *range, char *pages, size_t bytes);

void mock_host_pages_stop(void);

#endif
