/* The processor's half of a staged copy: between the caller's rows and a packed buffer. */
#ifndef CUSHIM_SRC_COPIER_HOST_COPY_H
#define CUSHIM_SRC_COPIER_HOST_COPY_H

#include "transfer.h"

/* Copies whole cache lines to an aligned `dst`, past the caches. */
typedef void (*line_streamer)(char *dst, const char *src, size_t bytes);

/* The best one for this processor, or null. Slow: ask once. */
line_streamer cushim_host_streamer(void);

/* Moves the bytes `from` to `to` of `packed` in the chunk's direction. `streamer` may be null. */
void cushim_host_copy(const transfer *chunk, char *packed, size_t from, size_t to, line_streamer streamer);

/* Whether a download would fault its pages in, to judge by a sample. */
bool cushim_host_is_untouched(const transfer *copy);

/* Faults in the pages of this range with one system call, where the kernel can. */
void cushim_host_populate(char *start, size_t bytes);

/* Whether every row lies in the address space. */
bool cushim_host_is_mapped(const transfer *copy);

#endif
