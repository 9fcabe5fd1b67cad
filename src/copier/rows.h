/* The staged copy of one range or rectangle. */
#ifndef CUSHIM_COPIER_ROWS_H
#define CUSHIM_COPIER_ROWS_H

#include "pipeline.h"

/* Whether the kernel should move these rows, if it can reach them. Makes no driver call. */
static inline bool rows_suit_kernel(const cushim_copier *copier, const transfer *copy) {
    size_t enough = copy->upload ? MIN_NARROW_ROWS_UP : MIN_NARROW_ROWS_DOWN;
    return copy->height >= enough && copy->width <= NARROW_ROW_BYTES && copy->device_pitch != copy->width &&
           kernel_is_ready(&copier->kernel);
}

/* The number of contiguous bytes that the CPU would take as long to copy. */
static inline size_t rows_cpu_cost(const transfer *copy) {
    return bytes_of(copy) + MIN(copy->height, (SIZE_MAX - bytes_of(copy)) / BYTES_PER_ROW) * BYTES_PER_ROW;
}

/* cushim_pipeline_run() for a transfer. */
driver_result cushim_rows_stage(cushim_copier *copier, staging_ring *ring, const transfer *copy);

#endif
