#include "rows.h"

#include "inspect.h"

typedef struct {
    staged_job job;
    const transfer *copy;
    chunking cut;
    size_t task_bytes;
    bool populate;
    bool by_kernel;
} rows_job;

static const rows_job *rows_of(const staged_job *job) {
    return CONTAINER_OF(job, const rows_job, job);
}

static bool is_last_of_rows(staged_job *job, staged_chunk chunk) {
    return chunk.index + 1 == rows_of(job)->cut.count;
}

static void copy_rows_on_host(const staged_job *job, staged_chunk chunk, size_t task) {
    const rows_job *rows = rows_of(job);
    transfer part = cushim_transfer_chunk(rows->copy, &rows->cut, chunk.index);
    size_t from = task * rows->task_bytes;
    size_t to = MIN(from + rows->task_bytes, bytes_of(&part));
    if (from >= to)
        return;
    if (rows->populate)
        cushim_os_populate(part.host + from, to - from);
    cushim_host_copy(&part, chunk.memory, from, to, job->copy_lines);
}

static driver_result queue_rows(const staged_job *job, staged_chunk chunk) {
    const rows_job *rows = rows_of(job);
    transfer part = cushim_transfer_chunk(rows->copy, &rows->cut, chunk.index);
    if (!rows->by_kernel)
        return cushim_transfer_submit_packed(part, chunk.memory);
    kernel_work work = {.packed = chunk.on_device,
                        .first_row = part.device,
                        .pitch = part.device_pitch,
                        .count = part.height,
                        .longest = part.width,
                        .bytes = bytes_of(&part),
                        .upload = part.upload};
    return cushim_kernel_launch(&job->copier->kernel, &work, job->stream);
}

static bool kernel_reaches_rows(const cushim_copier *copier, const transfer *copy) {
    pointer_attributes found = cushim_inspect_address(copy->device);
    return found.result == CUDA_SUCCESS &&
           is_own_device_memory(&found, copier->owner.context, copier->device);
}

driver_result cushim_rows_stage(cushim_copier *copier, staging_ring *ring, const transfer *copy) {
    enum { MIN_TASKS = 2 };
    size_t bytes = bytes_of(copy);
    rows_job rows = {.job = {.plan_chunk = is_last_of_rows,
                             .copy_on_host = copy_rows_on_host,
                             .queue_on_device = queue_rows,
                             .copier = copier,
                             .upload = copy->upload,
                             .stream = copy->stream,
                             .bytes = bytes,
                             .cpu_cost = rows_cpu_cost(copy)},
                     .copy = copy,
                     .by_kernel = rows_suit_kernel(copier, copy) && kernel_reaches_rows(copier, copy)};

    bool gapless = copy->host_pitch == copy->width;
    cushim_pipeline_shape(&rows.job, bytes, !gapless);
    rows.cut = cushim_transfer_cut(copy, rows.job.chunk_bytes);
    rows.populate = !copy->upload && gapless && cushim_host_is_untouched(copy);
    size_t task_bytes = TASK_BYTES / (rows.job.cpu_cost / bytes);
    rows.task_bytes =
        rows.populate ? UNTOUCHED_TASK_BYTES : MIN(task_bytes, rows.job.chunk_bytes / MIN_TASKS);
    rows.job.tasks_per_chunk = divide_up(rows.cut.width * rows.cut.height, rows.task_bytes);
    /* A page that was just faulted in is in the cache already. */
    if (rows.populate)
        rows.job.copy_lines = NULL;
    return cushim_pipeline_run(ring, &rows.job);
}
