/* The pipeline of a staged copy. The copy is cut into chunks, and each chunk is copied twice: by CPU threads,
 * a task each, between the caller's memory and a slot of the ring; and by the device, between that slot and
 * its own memory. An upload does them in that order, and a download in the other.
 *
 * The calling thread makes every driver call, on the caller's own stream, so a staged copy is in stream order
 * like any other. The workers only move bytes between the caller's memory and the staging rings. */
#ifndef CUSHIM_COPIER_PIPELINE_H
#define CUSHIM_COPIER_PIPELINE_H

#include "state.h"

/* One chunk's part of a slot. */
typedef struct {
    size_t index;
    char *memory;
    cushim_ptr on_device; /* the address of `memory` for a kernel */
} staged_chunk;

/* A staged copy of either kind: rows, or a batch. Each kind embeds this struct in one of its own. */
typedef struct staged_job {
    /* Decides what the next chunk holds, and returns whether it is the last. Runs on the calling thread, when
     * the slot is free. */
    bool (*plan_chunk)(struct staged_job *job, staged_chunk chunk);
    /* One task of the CPU's half. Runs on any thread. */
    void (*copy_on_host)(const struct staged_job *job, staged_chunk chunk, size_t task);
    /* Queues the device's half. Runs on the calling thread. */
    driver_result (*queue_on_device)(const struct staged_job *job, staged_chunk chunk);

    cushim_copier *copier;
    bool upload;
    CUstream stream;
    size_t bytes;
    size_t cpu_cost; /* of the whole copy, as the number of contiguous bytes that would take as long */
    size_t tasks_per_chunk;

    /* Set by cushim_pipeline_shape(). */
    size_t chunk_bytes;
    size_t slot_count;      /* of the ring's slots, how many it uses */
    line_copier copy_lines; /* null stands for memcpy() */

    /* Set by the pipeline. */
    size_t slot_offset;
    uint64_t first_task;
} staged_job;

/* Decides how a job uses the ring. `staging_bytes` is what all its chunks take together, and `has_gaps` tells
 * that its host side is rows with gaps between them. */
void cushim_pipeline_shape(staged_job *job, size_t staging_bytes, bool has_gaps);

/* Starts waking the workers that a copy can use. */
void cushim_pipeline_wake(cushim_copier *copier, bool upload, size_t cpu_cost);

/* Waits for the work that comes before a copy. Call it before a ring is taken, so that a stalled stream does
 * not keep one from other copies. */
driver_result cushim_pipeline_wait_for_stream(CUstream stream, bool upload);

/* Makes a copy that has been checked, through `ring`, and gives the ring back. An upload's last chunks may
 * still be queued on return. */
driver_result cushim_pipeline_run(staging_ring *ring, staged_job *job);

/* The workers' function: does one task for any ring, or returns false if there is none. */
bool cushim_pipeline_work(void *copier);

#endif
