#include "batch_pack.h"

#include "pipeline.h"

/* What a segment takes in a chunk beside its bytes, at most. */
enum { SEGMENT_OVERHEAD = sizeof(batch_segment) + VECTOR_BYTES };

typedef struct {
    size_t table_offset;
    size_t count;
    size_t bytes;
    size_t longest;
} chunk_contents;

typedef struct {
    staged_job job;
    const copy_batch *batch;
    size_t piece;                        /* the next to be planned */
    size_t planned;                      /* bytes of that piece */
    size_t pieces_left;                  /* to be packed, with that piece */
    chunk_contents contents[RING_SLOTS]; /* by a chunk's index, since no more are in use at once */
} packing_job;

static const chunk_contents *contents_of(const staged_job *job, staged_chunk chunk) {
    return &CONTAINER_OF(job, const packing_job, job)->contents[chunk.index % RING_SLOTS];
}

/* The next segment, if it started at `offset` or a little later. Its two addresses get the same alignment,
 * and it ends on a vector's boundary unless its piece ends first. */
static batch_segment next_segment(packing_job *packing, staged_chunk chunk, size_t offset) {
    const copy_batch *batch = packing->batch;
    while (!(batch->kinds[packing->piece] & PIECE_PACKABLE))
        packing->piece++;
    cushim_ptr device = batch->device[packing->piece] + packing->planned;
    size_t most = SEGMENT_BYTES - (size_t)(device % VECTOR_BYTES);
    return (batch_segment){.device = device,
                           .offset = (uint32_t)(offset + (device - chunk.on_device - offset) % VECTOR_BYTES),
                           .bytes = (uint32_t)MIN(batch->bytes[packing->piece] - packing->planned, most),
                           .host = (uintptr_t)batch->host[packing->piece] + packing->planned};
}

static bool plan_segments(staged_job *job, staged_chunk chunk) {
    packing_job *packing = CONTAINER_OF(job, packing_job, job);
    size_t table_end = job->chunk_bytes - (uintptr_t)(chunk.memory + job->chunk_bytes) % alignof(uint64_t);
    chunk_contents contents = {.table_offset = table_end};
    for (size_t used = 0; packing->pieces_left && used + SEGMENT_OVERHEAD < contents.table_offset;) {
        batch_segment segment = next_segment(packing, chunk, used);
        contents.table_offset -= sizeof segment;
        segment.bytes = (uint32_t)MIN(segment.bytes, contents.table_offset - segment.offset);
        memcpy(chunk.memory + contents.table_offset, &segment, sizeof segment);
        used = segment.offset + segment.bytes;
        contents.count++;
        contents.bytes += segment.bytes;
        contents.longest = MAX(contents.longest, segment.bytes);
        packing->planned += segment.bytes;
        if (packing->planned == packing->batch->bytes[packing->piece]) {
            packing->planned = 0;
            packing->piece++;
            packing->pieces_left--;
        }
    }
    packing->contents[chunk.index % RING_SLOTS] = contents;
    return !packing->pieces_left;
}

static void copy_segments_on_host(const staged_job *job, staged_chunk chunk, size_t task) {
    const chunk_contents *contents = contents_of(job, chunk);
    const batch_segment *table = (const void *)(chunk.memory + contents->table_offset);
    size_t share = divide_up(contents->count, job->tasks_per_chunk);
    size_t first = MIN(task * share, contents->count);
    cushim_host_copy_segments(table + first, MIN(share, contents->count - first), chunk.memory, job->upload,
                              job->copy_lines);
}

static driver_result queue_segments(const staged_job *job, staged_chunk chunk) {
    const chunk_contents *contents = contents_of(job, chunk);
    kernel_work work = {.packed = chunk.on_device,
                        .table = chunk.on_device + contents->table_offset,
                        .count = contents->count,
                        .longest = contents->longest,
                        .bytes = contents->bytes,
                        .upload = job->upload};
    return cushim_kernel_launch(&job->copier->kernel, &work, job->stream);
}

/* The kernel moves a piece in small parts, so a checker of blocks has to be told of the whole. */
static void annotate_pieces(const cushim_annotations *annotations, const copy_batch *batch) {
    const transfer *common = &batch->common;
    annotations->begin_call(common->call, batch->caller, NULL);
    for (size_t i = 0; i < batch->count; i++)
        if (batch->kinds[i] & PIECE_PACKABLE)
            annotations->check_bounds(batch->device[i], batch->bytes[i], common->upload, common->stream);
    annotations->end_call();
}

driver_result cushim_batch_pack(cushim_copier *copier, const copy_batch *batch, bool *packed) {
    const transfer *common = &batch->common;
    size_t cpu_cost = batch->packable_bytes + batch->packable_count * BYTES_PER_CACHE_MISS;
    cushim_pipeline_wake(copier, common->upload, cpu_cost);
    driver_result waited = cushim_pipeline_wait_for_stream(common->stream, common->upload);
    staging_ring *ring =
        waited.result == CUDA_SUCCESS ? cushim_staging_take(&copier->staging, cpu_cost) : NULL;
    *packed = ring != NULL;
    if (!ring)
        return waited;
    if (copier->annotations)
        annotate_pieces(copier->annotations, batch);

    packing_job packing = {.job = {.plan_chunk = plan_segments,
                                   .copy_on_host = copy_segments_on_host,
                                   .queue_on_device = queue_segments,
                                   .copier = copier,
                                   .upload = common->upload,
                                   .stream = common->stream,
                                   .bytes = batch->packable_bytes,
                                   .cpu_cost = cpu_cost},
                           .batch = batch,
                           .pieces_left = batch->packable_count};
    staged_job *job = &packing.job;
    size_t staging_bytes = batch->packable_bytes + batch->packable_count * SEGMENT_OVERHEAD;
    cushim_pipeline_shape(job, staging_bytes, false);
    job->tasks_per_chunk = divide_up(cpu_cost / divide_up(staging_bytes, job->chunk_bytes), TASK_BYTES);
    /* What a short download brings is better left in the cache. */
    if (!job->upload && job->bytes < MIN_STAGED_BYTES)
        job->copy_lines = NULL;
    return cushim_pipeline_run(ring, job);
}
