/* A struct that starts with struct_size may come from a program built against another release. `least` is
 * the struct's size in the first release that had it; `size` is its size in this one. */
#ifndef CUSHIM_LOADER_SIZED_H
#define CUSHIM_LOADER_SIZED_H

#include <cushim/status.h>

#include <string.h>

/* For `least`: the size of a struct up to and including a member. */
#define SIZE_THROUGH(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

#define UNSIZED_TEXT "`struct_size` is wrong; set the struct up with its initialiser macro"

static inline size_t stated_size(const void *theirs) {
    size_t size;
    memcpy(&size, theirs, sizeof size);
    return size;
}

static inline bool is_plausible_size(size_t stated, size_t least) {
    return stated >= least && stated <= 4096;
}

/* Copies the caller's struct, if any, over `ours`, and zeroes the rest. Refuses one that sets fields which
 * this release does not know. */
static inline cushim_status cushim_struct_copy(void *ours, const void *theirs, size_t least, size_t size,
                                               const char **problem) {
    memset(ours, 0, size);
    if (!theirs)
        return CUSHIM_OK;
    size_t stated = stated_size(theirs);
    *problem = UNSIZED_TEXT;
    if (!is_plausible_size(stated, least))
        return CUSHIM_ERROR_INVALID_VALUE;
    *problem = "the struct sets a field of a newer cushim; upgrade the library";
    for (size_t at = size; at < stated; at++)
        if (((const char *)theirs)[at])
            return CUSHIM_ERROR_NOT_SUPPORTED;
    memcpy(ours, theirs, stated < size ? stated : size);
    return CUSHIM_OK;
}

#endif
