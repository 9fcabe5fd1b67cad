/* A staged copy. Each chunk makes two trips: the processors copy it, a piece each, and the link carries it.
 * An upload takes them in that order, and a download in the other. */
#include "state.h"

/* What the workers read. It does not change while they do. */
typedef struct job {
    const transfer *copy;
    chunking cut;
    size_t slot_offset;
    size_t piece_bytes;
    size_t pieces_per_chunk;
    uint64_t first_piece;
    line_streamer streamer;
    bool populate;
} job;

static char *slot_memory(const lane_set *set, const lane *ring, size_t chunk) {
    return ring->memory + chunk % set->slot_count * set->slot_bytes + ring->job->slot_offset;
}

static lane_slot *slot_for(const lane_set *set, lane *ring, size_t chunk) {
    return &ring->slots[chunk % set->slot_count];
}

static bool copy_piece(const lane_set *set, lane *ring) {
    uint64_t piece = ring->claimed;
    do {
        if (piece >= ring->offered)
            return false;
    } while (!atomic_compare_exchange_weak(&ring->claimed, &piece, piece + 1));
    const job *work = ring->job;
    size_t index = (piece - work->first_piece) / work->pieces_per_chunk;
    size_t from = (piece - work->first_piece) % work->pieces_per_chunk * work->piece_bytes;
    transfer chunk = cushim_transfer_chunk(work->copy, &work->cut, index);
    size_t to = least_of(from + work->piece_bytes, bytes_of(&chunk));
    if (from < to) {
        if (work->populate)
            cushim_host_populate(chunk.host + from, to - from);
        cushim_host_copy(&chunk, slot_memory(set, ring, index), from, to, work->streamer);
    }
    slot_for(set, ring, index)->pieces_left--;
    return true;
}

bool cushim_pipeline_work(void *copier) {
    lane_set *set = &((cushim_copier *)copier)->staging;
    bool worked = false;
    for (size_t i = 0; i < set->count; i++)
        worked |= copy_piece(set, &set->lanes[i]);
    return worked;
}

void cushim_pipeline_prepare(cushim_copier *copier, const transfer *copy) {
    size_t share = least_of(BYTES_PER_WORKER, copier->staging.slot_bytes);
    size_t most = copy->upload ? WORKER_LIMIT : DOWNLOAD_THREADS;
    cushim_workers_rouse(&copier->workers, (int)least_of(bytes_of(copy) / share, most));
}

static job plan(const cushim_copier *copier, lane *ring, const transfer *copy) {
    enum { ALIGNMENT = 4096, LEAST_PIECES = 2 };
    size_t bytes = bytes_of(copy);
    size_t slot_bytes = copier->staging.slot_bytes;
    size_t chunk_bytes = divide_up(bytes, CHUNKS_PER_COPY * ALIGNMENT) * ALIGNMENT;
    chunk_bytes = least_of(greatest_of(chunk_bytes, LEAST_CHUNK_BYTES), slot_bytes);
    job work = {.copy = copy, .cut = cushim_transfer_cut(copy, chunk_bytes), .first_piece = ring->offered};
    /* Short chunks move along their slots from copy to copy, away from the lines that cores still hold. */
    work.slot_offset = ring->unused_offset + chunk_bytes <= slot_bytes ? ring->unused_offset : 0;
    ring->unused_offset = work.slot_offset + chunk_bytes;

    bool gapless = copy->host_pitch == copy->width;
    work.populate = !copy->upload && gapless && cushim_host_is_untouched(copy);
    work.piece_bytes =
        work.populate ? UNTOUCHED_PIECE_BYTES : least_of(PIECE_BYTES, chunk_bytes / LEAST_PIECES);
    work.pieces_per_chunk = divide_up(work.cut.width * work.cut.height, work.piece_bytes);
    bool runs_ahead = copy->upload && gapless && bytes >= CACHED_UPLOAD_BYTES &&
                      copier->workers.count >= CACHED_UPLOAD_THREADS;
    /* A page that was just faulted in is in the cache already. */
    work.streamer = runs_ahead || work.populate ? NULL : copier->streamer;
    return work;
}

/* The calling thread's view. The counts are of chunks. */
typedef struct {
    cushim_copier *copier;
    lane *ring;
    job work;
    size_t offered; /* to the processors */
    size_t copied;  /* by them */
    size_t queued;  /* for the link */
    size_t moved;   /* over it */
    outcome last;
} progress;

static lane_slot *slot_at(const progress *state, size_t chunk) {
    return slot_for(&state->copier->staging, state->ring, chunk);
}

static void offer_chunk(progress *state) {
    slot_at(state, state->offered++)->pieces_left = state->work.pieces_per_chunk;
    state->ring->offered += state->work.pieces_per_chunk;
}

static void queue_chunk(progress *state) {
    size_t index = state->queued++;
    transfer chunk = cushim_transfer_chunk(state->work.copy, &state->work.cut, index);
    state->last =
        cushim_transfer_submit_packed(chunk, slot_memory(&state->copier->staging, state->ring, index));
    if (state->last.result == CUDA_SUCCESS)
        state->last = ATTEMPT(cuEventRecord, slot_at(state, index)->moved, chunk.stream);
}

static bool note_copied(progress *state) {
    bool copied = state->copied < state->offered && slot_at(state, state->copied)->pieces_left == 0;
    state->copied += copied;
    return copied;
}

/* Waits only if the processors have nothing to finish meanwhile. */
static bool note_moved(progress *state) {
    if (state->moved == state->queued)
        return false;
    CUevent event = slot_at(state, state->moved)->moved;
    outcome answer =
        state->copied == state->offered ? ATTEMPT(cuEventSynchronize, event) : ATTEMPT(cuEventQuery, event);
    if (answer.result == CUDA_ERROR_NOT_READY)
        return false;
    state->last = answer;
    state->moved++;
    return true;
}

/* Takes the most urgent step that is possible, if any: the link must never run dry. */
static bool advance(progress *state) {
    size_t count = state->work.cut.count;
    size_t slots = state->copier->staging.slot_count;
    bool upload = state->work.copy->upload;
    if (state->queued < (upload ? state->copied : least_of(state->copied + slots, count))) {
        queue_chunk(state);
        return true;
    }
    size_t ready = upload ? least_of(state->moved + slots, count) : state->moved;
    if (state->offered < ready) {
        while (state->offered < ready)
            offer_chunk(state);
        cushim_pipeline_prepare(state->copier, state->work.copy);
        return true;
    }
    return note_copied(state) || (state->offered < count && note_moved(state));
}

outcome cushim_pipeline_run(cushim_copier *copier, lane *ring, const transfer *copy) {
    progress state = {.copier = copier, .ring = ring, .work = plan(copier, ring, copy), .last = SUCCEEDED};
    ring->job = &state.work;
    const size_t *finished = copy->upload ? &state.queued : &state.copied;
    unsigned turns = 0;
    while (*finished < state.work.cut.count && state.last.result == CUDA_SUCCESS) {
        if (advance(&state))
            continue;
        /* A few workers keep up with a download, and the caller then does more good by watching the link. */
        bool watch = !copy->upload && workers_awake(&copier->workers) >= CALLER_WATCHES_FROM;
        if (watch || !copy_piece(&copier->staging, ring))
            cushim_workers_relax(&turns);
    }
    /* After a failure, workers may still be in the caller's memory, and the link in the lane's. */
    while (state.copied < state.offered)
        if (!note_copied(&state) && !copy_piece(&copier->staging, ring))
            cushim_workers_relax(&turns);
    ring->job = NULL;
    if (state.last.result == CUDA_SUCCESS) {
        ring->tail = copy->upload ? slot_at(&state, state.queued - 1)->moved : NULL;
        copier->staged_bytes += bytes_of(copy);
    } else if (DRIVER(cuStreamSynchronize)(copy->stream) != CUDA_SUCCESS) {
        return state.last; /* nobody knows when this lane is safe again, so it stays taken */
    }
    ring->taken = false;
    return state.last;
}
