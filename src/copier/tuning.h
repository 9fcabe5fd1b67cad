/* The numbers that were settled by measurement. `cushim bench copier` shows what a change does. */
#ifndef CUSHIM_SRC_COPIER_TUNING_H
#define CUSHIM_SRC_COPIER_TUNING_H

enum {
    DEFAULT_THREADS = 13,

    /* A lane should outsize the private caches of a download's threads together: the device is slow to
     * overwrite a line that a core still holds, and the download then loses half its speed. */
    DOWNLOAD_THREADS = 11,
    DEFAULT_CHUNK_BYTES = 4 << 20,
    LANE_SLOTS = 8,

    /* Below this, waking the workers costs what they save. */
    LEAST_STAGED_BYTES = 1 << 20,

    /* Nothing overlaps a copy's first trip or its last, so a short copy gets short chunks. */
    CHUNKS_PER_COPY = 8,
    LEAST_CHUNK_BYTES = 256 << 10,

    /* What a thread copies at a time. Threads that fault pages in under one page table queue for its lock. */
    PIECE_BYTES = 64 << 10,
    UNTOUCHED_PIECE_BYTES = 2 << 20,

    BYTES_PER_WORKER = 256 << 10,
    WAKE_FANOUT = 3,
    SPIN_NANOSECONDS = 100000,
    CALLER_WATCHES_FROM = 6, /* workers that are awake */

    /* Streaming stores keep the link from reading lines out of private caches, but cost a trip to memory. In
     * a long upload many threads run far enough ahead for the lines to reach the shared cache first. */
    CACHED_UPLOAD_BYTES = 96 << 20,
    CACHED_UPLOAD_THREADS = 10,
    LEAST_STREAMED_ROW = 256,
    PREFETCH_BYTES = 2048,
};

#endif
