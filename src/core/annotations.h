/* Finds the driver's annotations: see <cushim/annotate.h>. */
#ifndef CUSHIM_CORE_ANNOTATIONS_H
#define CUSHIM_CORE_ANNOTATIONS_H

#include "call.h"

#include <cushim/annotate.h>

/* Null if the driver has none, as a real one does not. */
static inline const cushim_annotations *find_annotations(void) {
    void *found = NULL;
    if (!DRIVER_HAS(cuGetProcAddress_v2) ||
        DRIVER(cuGetProcAddress_v2)(CUSHIM_ANNOTATIONS_NAME, &found, 12000, 0, NULL) != CUDA_SUCCESS)
        return NULL;
    const cushim_annotations *annotations = found;
    return found && annotations->struct_size >= SIZE_THROUGH(cushim_annotations, ignore_hangs) ? found : NULL;
}

#endif
