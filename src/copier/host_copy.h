/* The CPU's half of a staged copy: moving bytes between the caller's memory and a staging buffer, in which
 * rows or pieces are packed. */
#ifndef CUSHIM_COPIER_HOST_COPY_H
#define CUSHIM_COPIER_HOST_COPY_H

#include "kernel.h"

/* Copies whole cache lines to an aligned `dst`, and leaves none of them in the core's private cache. */
typedef void (*line_copier)(char *dst, const char *src, size_t bytes);

/* Each gives this CPU's way, or null if it has none. They are slow, so keep the answers. A streamer writes to
 * memory with streaming stores. A demoter moves the lines to the shared cache, with CLDEMOTE. */
line_copier cushim_host_streamer(void);
line_copier cushim_host_demoter(void);

/* Copies the range from `from` to `to` of `packed`: into it for an upload, and out of it for a download.
 * `copy_lines` may be null. */
void cushim_host_copy(const transfer *chunk, char *packed, size_t from, size_t to, line_copier copy_lines);

/* The same for `count` segments of a batch, whose offsets count from `packed`. */
void cushim_host_copy_segments(const batch_segment *segments, size_t count, char *packed, bool upload,
                               line_copier copy_lines);

/* Whether a download would take a page fault for each page, to judge by one of them. */
bool cushim_host_is_untouched(const transfer *copy);

/* Whether all the rows on the host are mapped. */
bool cushim_host_is_mapped(const transfer *copy);

#endif
