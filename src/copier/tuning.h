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
    PIECE_BYTES = 64 << 10,
    BYTES_PER_WORKER = 256 << 10,
    WAKE_FANOUT = 3,
    SPIN_NANOSECONDS = 100000,
    CALLER_HELPS_BELOW = 6,
    STREAM_UP_FROM = 0,
    STREAM_DOWN_FROM = 0,
    STREAM_ROW_BYTES = 256,
    PREFETCH_BYTES = 2048,
    PAGE_TABLE_BYTES = 2 << 20,
};

#endif
