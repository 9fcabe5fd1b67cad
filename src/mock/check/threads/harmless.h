/* The races that compilers and NVIDIA's libraries have by design, and that change no result. */
#ifndef CUSHIM_MOCK_THREADS_HARMLESS_H
#define CUSHIM_MOCK_THREADS_HARMLESS_H

#include "client.h"

/* Whether one access is the load with which an atomic is built from a compare-and-swap, and the other cannot
 * spoil it. `functions` are those of the load's program. */
bool mock_is_harmless_load(const ptx_function *functions, const racing_access *a, const racing_access *b);

/* `kernel` is the mangled name. */
bool mock_is_harmless_in_library(const char *kernel, const thread_race *race);

#endif
