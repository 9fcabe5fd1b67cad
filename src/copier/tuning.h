/* The numbers that decide the copier's speed. `cushim bench copier batches` shows what a change does. */
#ifndef CUSHIM_COPIER_TUNING_H
#define CUSHIM_COPIER_TUNING_H

enum {
    DEFAULT_THREADS = 13,

    /* A ring should be larger than the private caches of a download's threads together: the device is slow to
     * overwrite a line that a core still holds, and the download then loses half its speed. */
    DOWNLOAD_THREADS = 11,
    DEFAULT_CHUNK_BYTES = 4 << 20,
    RING_SLOTS = 8,

    /* Below this, waking the workers costs what they save. */
    MIN_STAGED_BYTES = 1 << 20,

    /* The first chunk's first copy and the last chunk's second overlap with nothing, so a short copy gets
       short chunks. A short download gets one for each slot, so that it reuses none. */
    CHUNKS_PER_UPLOAD = 12,
    CHUNKS_PER_DOWNLOAD = RING_SLOTS,
    MIN_CHUNK_BYTES = 256 << 10,

    /* What a thread copies at a time. Untouched memory gets larger tasks, because threads that take page
       faults under one page table wait for its lock. */
    TASK_BYTES = 32 << 10,
    UNTOUCHED_TASK_BYTES = 2 << 20,

    BYTES_PER_WORKER = 256 << 10,
    WAKE_FANOUT = 5,
    SPIN_NANOSECONDS = 100000,
    CALLER_POLLS_FROM = 6, /* with this many workers awake, the caller of a download only polls */

    /* The device reads slowly from lines in a core's private cache. Streaming stores avoid that, but cost a
       write to memory. In a long upload with many threads, the threads run so far ahead that the lines reach
       the shared cache first, and ordinary stores are faster. */
    CACHED_UPLOAD_BYTES = 96 << 20,
    CACHED_UPLOAD_THREADS = 10,
    MIN_STREAMED_ROW = 256,
    PREFETCH_BYTES = 2048,

    /* CLDEMOTE sends a line to the shared cache at once. For one thread that is slower than a streaming
     * store. For many it is faster, since they no longer compete with the device for the memory's bandwidth.
     * The lines must stay in that cache although other programs use it too, so such an upload reuses a small
     * part of the ring. */
    MIN_DEMOTED_BYTES = 12 << 20,
    MAX_DEMOTED_BYTES = 512 << 20,
    DEMOTED_CHUNK_BYTES = 2 << 20,
    DEMOTED_SLOTS = 4,
    DEMOTE_PREFETCH_BYTES = 1024,
};

/* The numbers for batches and narrow rows. */
enum {
    /* A batch is packed if it has this many pieces, or several pieces and this many bytes. Each of the
     * driver's downloads into ordinary memory waits for the device, so packing repays itself sooner there. */
    MIN_PACKED_UPLOADS = 8,
    MIN_PACKED_UPLOAD_BYTES = 1536 << 10,
    MIN_PACKED_DOWNLOADS = 3,
    MIN_PACKED_DOWNLOAD_BYTES = 256 << 10,

    /* Above this size, the driver uploads ordinary memory faster piece by piece than as a batch. */
    GROUPED_ORDINARY_BYTES = 8 << 10,
    /* From this size, a piece of ordinary memory is a staged copy of its own, which needs no multiprocessor.
     */
    UNPACKED_BYTES = 16 << 20,
    /* Above this size, the CPU takes longer to copy a piece of pinned memory than the driver to queue it. */
    PACKED_PINNED_BYTES = 16 << 10,

    /* Once the check has looked up this many allocations, it takes the other pieces by their address, if
     * there are enough. It then looks each allocation up only once, and the driver finds it twice as fast. */
    LOOKUPS_BEFORE_SORTING = 64,
    MIN_SORTED_PIECES = 512,

    /* The most that one group of the kernel's threads copies. */
    SEGMENT_BYTES = 4096,
    /* Each load from the host takes over a microsecond, so it takes this many threads to keep the link busy.
     */
    THREADS_TO_FILL_LINK = 16384,
    /* A scattered piece costs the CPU a cache miss, which takes about as long as copying this many bytes. */
    BYTES_PER_CACHE_MISS = 256,
    PREFETCH_SEGMENTS = 8,

    /* The copy engine takes a fixed time for each row, so the kernel moves rows if they are narrow and many.
     */
    NARROW_ROW_BYTES = 128,
    MIN_NARROW_ROWS_UP = 16384,
    MIN_NARROW_ROWS_DOWN = 8192,
    /* Each row costs the CPU as much as this many more bytes would. */
    BYTES_PER_ROW = 64,
};

#endif
