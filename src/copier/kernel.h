/* The copier's kernel. It scatters many short runs of bytes from a staging buffer over device memory, or
 * gathers them into one. The runs are either a batch's segments, which a table lists, or the rows of a
 * rectangle. */
#ifndef CUSHIM_COPIER_KERNEL_H
#define CUSHIM_COPIER_KERNEL_H

#include "os/lock.h"
#include "os/sanitizer.h"
#include "transfer.h"

#include <cushim/annotate.h>

#include <stdatomic.h>

/* The kernel moves this many bytes at a time if both addresses of a run have the same remainder by it. */
enum { VECTOR_BYTES = 16 };

/* A piece of a batch, or a part of one. The kernel's PTX knows this layout. */
typedef struct {
    cushim_ptr device;
    uint32_t offset; /* in the staging buffer */
    uint32_t bytes;
    uint64_t host; /* for the CPU threads */
} batch_segment;

typedef struct {
    cushim_ptr packed;    /* the staging buffer */
    cushim_ptr table;     /* of the segments, or 0 for rows */
    cushim_ptr first_row; /* for rows, on the device */
    uint64_t pitch;       /* for rows, on the device */
    size_t count;         /* of the runs */
    size_t longest;       /* of the runs, in bytes */
    size_t bytes;         /* of all the runs */
    bool upload;
} kernel_work;

typedef struct {
    atomic_bool trusted; /* `function` is set, and its trial has moved the right bytes */
    CUmodule module;
    CUfunction function;

    CUcontext context;
    const cushim_annotations *annotations;
    bool loader_started;
    os_thread loader;
    os_mutex mutex;
    os_condition finished;
    bool loader_finished; /* under `mutex` */
} copy_kernel;

/* Loads the kernel into the context, and gives it a trial. The driver's load waits for all the work in the
 * context, which may itself be waiting for the caller. So a thread does it, and this waits only a short time
 * for that thread. `kernel` must be zeroed. */
void cushim_kernel_load(copy_kernel *kernel, CUcontext context, const cushim_annotations *annotations);

/* Waits for that thread, if there is one. */
void cushim_kernel_await_load(copy_kernel *kernel);

driver_result cushim_kernel_unload(copy_kernel *kernel);

static inline bool kernel_is_ready(const copy_kernel *kernel) {
    if (!kernel->trusted)
        return false;
    cushim_os_annotate_acquire((void *)&kernel->trusted);
    return true;
}

driver_result cushim_kernel_launch(const copy_kernel *kernel, const kernel_work *work, CUstream stream);

#endif
