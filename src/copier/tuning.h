/* The numbers that were settled by measurement. `cushim bench copier` shows what a change does. */
#ifndef CUSHIM_SRC_COPIER_TUNING_H
#define CUSHIM_SRC_COPIER_TUNING_H

enum {
    DEFAULT_THREADS = 11,
    DEFAULT_CHUNK_BYTES = 2 << 20,
    LANE_SLOTS = 8,
    LEAST_STAGED_BYTES = 1 << 20,
    LEAST_CHUNK_BYTES = 256 << 10,
    CHUNKS_PER_COPY = 8,
    PIECE_BYTES = 128 << 10,
    BYTES_PER_WORKER = 256 << 10,
    WAKE_FANOUT = 2,
    SPIN_NANOSECONDS = 100000,
    CALLER_HELPS_BELOW = 6,
    STREAM_UP_FROM = 0,
    STREAM_DOWN_FROM = 16 << 20,
    STREAM_ROW_BYTES = 256,
    STREAM_KIND = 2,
    PREFETCH_BYTES = 2048,
    POPULATE = 1,
    HUGE_STAGING = 1,
};

#endif
