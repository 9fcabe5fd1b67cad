#include "pipeline.h"

static ring_slot *slot_for(staging_ring *ring, size_t chunk) {
    return &ring->slots[chunk % ring->job->slot_count];
}

static staged_chunk chunk_in(const staging_area *staging, const staging_ring *ring, size_t index) {
    size_t offset = index % ring->job->slot_count * staging->slot_bytes + ring->job->slot_offset;
    return (staged_chunk){index, ring->memory + offset, ring->on_device + offset};
}

static bool do_task(const staging_area *staging, staging_ring *ring) {
    uint64_t task = ring->claimed;
    do {
        if (task >= ring->offered)
            return false;
    } while (!atomic_compare_exchange_weak(&ring->claimed, &task, task + 1));
    cushim_os_annotate_acquire(&ring->offered);
    const staged_job *job = ring->job;
    size_t index = (size_t)((task - job->first_task) / job->tasks_per_chunk);
    job->copy_on_host(job, chunk_in(staging, ring, index),
                      (size_t)((task - job->first_task) % job->tasks_per_chunk));
    ring_slot *slot = slot_for(ring, index);
    cushim_os_annotate_release(&slot->tasks_left);
    slot->tasks_left--;
    return true;
}

bool cushim_pipeline_work(void *copier) {
    staging_area *staging = &((cushim_copier *)copier)->staging;
    bool worked = false;
    for (size_t i = 0; i < staging->count; i++)
        worked |= do_task(staging, &staging->rings[i]);
    return worked;
}

void cushim_pipeline_shape(staged_job *job, size_t staging_bytes, bool has_gaps) {
    enum { ALIGNMENT = 4096 };
    const cushim_copier *copier = job->copier;
    size_t chunks = job->upload ? CHUNKS_PER_UPLOAD : CHUNKS_PER_DOWNLOAD;
    size_t chunk_bytes = divide_up(staging_bytes, chunks * ALIGNMENT) * ALIGNMENT;
    job->chunk_bytes = MIN(MAX(chunk_bytes, MIN_CHUNK_BYTES), copier->staging.slot_bytes);
    job->slot_count = copier->staging.slot_count;
    job->copy_lines = copier->streamer;
    if (!job->upload || has_gaps || copier->workers.count < CACHED_UPLOAD_THREADS)
        return;
    if (copier->demoter && job->bytes >= MIN_DEMOTED_BYTES && job->bytes < MAX_DEMOTED_BYTES) {
        job->copy_lines = copier->demoter;
        job->chunk_bytes = MIN(job->chunk_bytes, (size_t)DEMOTED_CHUNK_BYTES);
        job->slot_count = MIN(job->slot_count, (size_t)DEMOTED_SLOTS);
    } else if (job->bytes >= CACHED_UPLOAD_BYTES) {
        job->copy_lines = NULL;
    }
}

void cushim_pipeline_wake(cushim_copier *copier, bool upload, size_t cpu_cost) {
    size_t share = MIN(BYTES_PER_WORKER, copier->staging.slot_bytes);
    size_t most = upload ? WORKER_LIMIT : DOWNLOAD_THREADS;
    cushim_workers_wake(&copier->workers, (int)MIN(cpu_cost / share, most));
}

driver_result cushim_pipeline_wait_for_stream(CUstream stream, bool upload) {
    driver_result last = DRIVER_RESULT(cuStreamSynchronize, stream);
    if (last.result != CUDA_SUCCESS || !upload || !stream)
        return last;
    /* A blocking stream also waits for work on the legacy stream, which may still be writing the source.
     * cuStreamSynchronize() on an empty stream ignores that work, but an event does not. */
    unsigned flags;
    last = DRIVER_RESULT(cuStreamGetFlags, stream, &flags);
    if (last.result != CUDA_SUCCESS || flags & CU_STREAM_NON_BLOCKING)
        return last;
    CUevent marker;
    last = DRIVER_RESULT(cuEventCreate, &marker, CU_EVENT_DISABLE_TIMING);
    if (last.result != CUDA_SUCCESS)
        return last;
    last = DRIVER_RESULT(cuEventRecord, marker, stream);
    if (last.result == CUDA_SUCCESS)
        last = DRIVER_RESULT(cuEventSynchronize, marker);
    keep_first_result(&last, DRIVER_RESULT(cuEventDestroy_v2, marker));
    return last;
}

/* The calling thread's state. It counts the chunks that have passed each step. */
typedef struct {
    staging_area *staging;
    staging_ring *ring;
    staged_job *job;
    size_t count;   /* SIZE_MAX until the last chunk is planned */
    size_t offered; /* to the CPU threads */
    size_t copied;  /* by the CPU threads */
    size_t queued;  /* with the driver */
    size_t moved;   /* by the device */
    driver_result last;
} progress;

static ring_slot *slot_at(const progress *state, size_t chunk) {
    return slot_for(state->ring, chunk);
}

static void plan_chunk(progress *state, size_t index) {
    if (state->job->plan_chunk(state->job, chunk_in(state->staging, state->ring, index)))
        state->count = index + 1;
}

static void offer_chunk(progress *state) {
    size_t index = state->offered++;
    if (state->job->upload)
        plan_chunk(state, index);
    slot_at(state, index)->tasks_left = state->job->tasks_per_chunk;
    cushim_os_annotate_release(&state->ring->offered);
    state->ring->offered += state->job->tasks_per_chunk;
}

static void queue_chunk(progress *state) {
    size_t index = state->queued++;
    if (!state->job->upload)
        plan_chunk(state, index);
    state->last = state->job->queue_on_device(state->job, chunk_in(state->staging, state->ring, index));
    if (state->last.result == CUDA_SUCCESS)
        state->last = DRIVER_RESULT(cuEventRecord, slot_at(state, index)->moved, state->job->stream);
}

static bool note_copied(progress *state) {
    if (state->copied >= state->offered)
        return false;
    ring_slot *slot = slot_at(state, state->copied);
    if (slot->tasks_left)
        return false;
    cushim_os_annotate_acquire(&slot->tasks_left);
    state->copied++;
    return true;
}

/* Checks whether the device has moved the next chunk. Blocks for it only if the CPU threads have nothing left
 * to copy. */
static bool note_moved(progress *state) {
    if (state->moved == state->queued)
        return false;
    CUevent event = slot_at(state, state->moved)->moved;
    driver_result answer = state->copied == state->offered ? DRIVER_RESULT(cuEventSynchronize, event)
                                                           : DRIVER_RESULT(cuEventQuery, event);
    if (answer.result == CUDA_ERROR_NOT_READY)
        return false;
    state->last = answer;
    state->moved++;
    return true;
}

/* Takes one step, or returns false if none is possible yet. Queuing comes first, to keep the link to the
 * device busy. */
static bool advance(progress *state) {
    const staged_job *job = state->job;
    size_t slots = job->slot_count;
    if (state->queued < (job->upload ? state->copied : MIN(state->copied + slots, state->count))) {
        queue_chunk(state);
        return true;
    }
    if (note_copied(state))
        return true;
    if (state->offered < MIN(job->upload ? state->moved + slots : state->moved, state->count)) {
        offer_chunk(state);
        cushim_pipeline_wake(job->copier, job->upload, job->cpu_cost);
        return true;
    }
    return state->offered < state->count && note_moved(state);
}

static void attach_job(const staging_area *staging, staging_ring *ring, staged_job *job) {
    job->first_task = ring->offered;
    /* Chunks shorter than a slot use a different part of it in each copy, to avoid cache lines that cores
     * still hold. A copy that uses only some slots wants the same lines each time, from the shared cache. */
    bool moves_on = job->slot_count == staging->slot_count &&
                    ring->unused_offset + job->chunk_bytes <= staging->slot_bytes;
    job->slot_offset = moves_on ? ring->unused_offset : 0;
    ring->unused_offset = job->slot_offset + job->chunk_bytes;
    ring->job = job;
}

driver_result cushim_pipeline_run(staging_ring *ring, staged_job *job) {
    cushim_copier *copier = job->copier;
    progress state = {&copier->staging, ring, job, .count = SIZE_MAX, .last = SUCCEEDED};
    attach_job(state.staging, ring, job);
    const size_t *finished = job->upload ? &state.queued : &state.copied;
    unsigned turns = 0;
    while (*finished < state.count && state.last.result == CUDA_SUCCESS) {
        if (advance(&state))
            continue;
        /* A few workers keep up with a download. The caller then does more good by polling, to queue the next
         * chunk at once. */
        bool only_poll = !job->upload && workers_awake(&copier->workers) >= CALLER_POLLS_FROM;
        if (only_poll || !do_task(state.staging, ring))
            cushim_workers_spin(&turns);
    }
    /* After a failure, workers may still be using the caller's memory, and the device the ring. */
    while (state.copied < state.offered)
        if (!note_copied(&state) && !do_task(state.staging, ring))
            cushim_workers_spin(&turns);
    bool succeeded = state.last.result == CUDA_SUCCESS;
    if (succeeded) {
        ring->pending = job->upload ? slot_at(&state, state.queued - 1)->moved : NULL;
        copier->staged_bytes += job->bytes;
    }
    ring->job = NULL;
    /* If the device may still be using the ring, it stays taken. */
    if (succeeded || DRIVER(cuStreamSynchronize)(job->stream) == CUDA_SUCCESS)
        ring_give_back(ring);
    return state.last;
}
