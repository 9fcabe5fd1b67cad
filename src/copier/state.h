/* What a copier holds. */
#ifndef CUSHIM_COPIER_STATE_H
#define CUSHIM_COPIER_STATE_H

#include "core/owner.h"
#include "host_copy.h"
#include "kernel.h"
#include "staging.h"
#include "workers.h"

#include <cushim/copier.h>

struct cushim_copier {
    staging_area staging;
    owning_context owner;
    CUdevice device;
    const cushim_annotations *annotations; /* null on a real driver */
    size_t min_staged_bytes;               /* SIZE_MAX if the driver makes every copy */
    line_copier streamer;
    line_copier demoter;
    _Atomic uint64_t staged_bytes;
    copy_kernel kernel;
    worker_pool workers;
};

#endif
