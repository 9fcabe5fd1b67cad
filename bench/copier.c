/* The copier against the plain calls, in turns, each timed until its data has arrived. The buffers move
 * through an arena far larger than any cache, and the workers are asleep when a copy starts. */
#include "bench.h"
#include "os/memory.h"
#include "os/processors.h"
#include "os/thread.h"

#include <cushim/copier.h>
#include <cushim/cushim.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

enum { OURS, PLAIN_COPY, PINNED, CONTENDERS, MOST_ROUNDS = 601, MOST_CALLERS = 8 };

/* The arena holds the same random words on the host and on the device, and every copy keeps it so. */
static struct {
    cushim_copier *copier;
    size_t bytes;
    char *host;
    cushim_ptr device;
    size_t cursor;
    size_t spare_bytes;
    char *pinned;
    cushim_ptr spare;
} arena;

typedef struct {
    const char *note;
    size_t width;
    size_t height; /* 0: a flat copy */
    size_t pitch;
    char *host; /* in place of the arena's, with `spare` as its device side */
    size_t host_bytes;
    bool untouched;
    bool against_pinned;
    size_t callers; /* 0: this thread alone */
} trial;

typedef struct {
    const trial *what;
    int contender;
    bool upload;
    char *host;
    cushim_ptr device;
} turn;

static uint64_t word_at(size_t index) {
    uint64_t mixed = (index + 1) * 0x9e3779b97f4a7c15U;
    return (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9U;
}

static char *map(size_t bytes) {
    char *memory = cushim_os_map(bytes, 0);
    bench_require(memory, "out of host memory");
    return memory;
}

static size_t bytes_of(const trial *what) {
    return what->width * (what->height ? what->height : 1);
}

static size_t extent_of(const trial *what) {
    return what->height ? what->pitch * what->height : what->width;
}

static cushim_status copy_pinned(bool upload, size_t bytes) {
    for (size_t step; bytes; bytes -= step) {
        step = bytes < arena.spare_bytes ? bytes : arena.spare_bytes;
        size_t at = arena.cursor % (arena.spare_bytes - step + 1) / 4096 * 4096;
        bench_check(upload ? cushim_upload_async(arena.spare + at, arena.pinned + at, step, NULL)
                           : cushim_download_async(arena.pinned + at, arena.spare + at, step, NULL));
    }
    return cushim_stream_synchronize(NULL);
}

static cushim_status copy(const turn *t) {
    const trial *what = t->what;
    cushim_copier *copier = t->contender == OURS ? arena.copier : NULL;
    if (t->contender == PINNED)
        return copy_pinned(t->upload, what->width);
    if (!what->height && t->upload)
        return copier ? cushim_copier_upload(copier, t->device, t->host, what->width)
                      : cushim_upload(t->device, t->host, what->width);
    if (!what->height)
        return copier ? cushim_copier_download(copier, t->host, t->device, what->width)
                      : cushim_download(t->host, t->device, what->width);
    cushim_rect rect = CUSHIM_RECT(.width = what->width, .height = what->height, .dst_pitch = what->pitch,
                                   .src_pitch = what->pitch);
    if (t->upload)
        return copier ? cushim_copier_upload_2d(copier, t->device, t->host, &rect)
                      : cushim_upload_2d(t->device, t->host, &rect);
    return copier ? cushim_copier_download_2d(copier, t->host, t->device, &rect)
                  : cushim_download_2d(t->host, t->device, &rect);
}

static turn next_turn(const trial *what, int contender, bool upload) {
    size_t extent = (extent_of(what) + 4095) / 4096 * 4096;
    if (arena.cursor + extent > (what->host_bytes ? what->host_bytes : arena.bytes))
        arena.cursor = 0;
    size_t at = arena.cursor;
    arena.cursor += extent;
    return (turn){what, contender, upload, (what->host_bytes ? what->host : arena.host) + at,
                  (what->host_bytes ? arena.spare : arena.device) + at};
}

/* Each of several callers has a stream of its own, and makes enough copies to hide its own start. */
enum { COPIES_PER_CALLER = 4 };
static void *call_repeatedly(void *argument) {
    const turn *turns = argument;
    cushim_stream stream;
    bench_check(cushim_stream_create(&stream, CUSHIM_STREAM_NON_BLOCKING));
    for (const turn *t = turns; t < turns + COPIES_PER_CALLER; t++) {
        size_t bytes = t->what->width;
        if (t->contender == OURS)
            bench_check(t->upload
                            ? cushim_copier_upload_async(arena.copier, t->device, t->host, bytes, stream)
                            : cushim_copier_download_async(arena.copier, t->host, t->device, bytes, stream));
        else
            bench_check(t->upload ? cushim_upload_async(t->device, t->host, bytes, stream)
                                  : cushim_download_async(t->host, t->device, bytes, stream));
    }
    bench_check(cushim_stream_synchronize(stream));
    bench_check(cushim_stream_destroy(stream));
    return NULL;
}

static double time_callers(const trial *what, int contender, bool upload) {
    turn turns[MOST_CALLERS][COPIES_PER_CALLER];
    os_thread threads[MOST_CALLERS];
    size_t callers = what->callers;
    double start = bench_now();
    for (size_t i = 0; i < callers; i++) {
        for (int j = 0; j < COPIES_PER_CALLER; j++)
            turns[i][j] = next_turn(what, contender, upload);
        bench_require(cushim_os_thread_start(&threads[i], "cushim-bench", call_repeatedly, turns[i]),
                      "cannot start a thread");
    }
    for (size_t i = 0; i < callers; i++)
        cushim_os_thread_join(threads[i]);
    return (bench_now() - start) / (double)(callers * COPIES_PER_CALLER);
}

static void verify_rows(const trial *what, const char *host, size_t arena_offset) {
    for (size_t row = 0; row < (what->height ? what->height : 1); row++)
        for (size_t x = 0, at = row * what->pitch; x < what->width; x += 8, at += 8) {
            uint64_t word = word_at((arena_offset + at) / 8);
            bench_require(what->width - x >= 8 ? memcmp(host + at, &word, 8) == 0
                                               : memcmp(host + at, &word, what->width - x) == 0,
                          "the copier moved the wrong bytes");
        }
}

/* Wipes each side in turn, and has the copier restore it from the other. */
static void verify(const trial *what) {
    turn t = next_turn(what, OURS, true);
    cushim_rect rect = CUSHIM_RECT(.width = what->width, .height = what->height ? what->height : 1,
                                   .dst_pitch = what->pitch);
    bench_check(cushim_fill_2d(t.device, "", &rect));
    bench_check(copy(&t));
    for (size_t row = 0; row < rect.height; row++)
        memset(t.host + row * what->pitch, 0, what->width);
    t.upload = false;
    bench_check(copy(&t));
    verify_rows(what, t.host, (size_t)(t.host - arena.host));
}

static double time_turn(const trial *what, int contender, bool upload) {
    if (what->callers)
        return time_callers(what, contender, upload);
    turn t = next_turn(what, contender, upload);
    if (what->untouched)
        t.host = map(what->width);
    if (bytes_of(what) >= MIB / 2 || what->height)
        bench_let_workers_sleep();
    double start = bench_now();
    bench_check(copy(&t));
    double elapsed = bench_now() - start;
    if (what->untouched) {
        verify_rows(what, t.host, t.device - arena.device);
        cushim_os_unmap(t.host, what->width);
    }
    return elapsed;
}

static void name_size(char out[24], size_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    int unit = 0;
    for (; bytes % KIB == 0 && unit < 3; bytes /= KIB)
        unit++;
    snprintf(out, 24, "%zu %s", bytes, units[unit]);
}

/* Gives the nanoseconds that the copier saves on each byte. */
static double compare(const trial *what, bool upload) {
    enum { BUDGET_NANOSECONDS = 150000000 };
    char size[24], rows[40] = "", name[96];
    name_size(size, bytes_of(what));
    if (what->height)
        snprintf(rows, sizeof rows, " in rows of %zu", what->width);
    snprintf(name, sizeof name, "%s %s%s%s", upload ? "upload" : "download", size, rows,
             what->note ? what->note : "");
    if (extent_of(what) > (what->host_bytes ? what->host_bytes : arena.bytes) ||
        what->width * what->callers * COPIES_PER_CALLER > arena.bytes) {
        bench_skip(name, "too little memory");
        return 0;
    }
    if (upload && !what->host_bytes)
        verify(what);
    static double times[CONTENDERS][MOST_ROUNDS];
    size_t contenders = what->against_pinned ? CONTENDERS : PINNED;
    size_t least_rounds = bytes_of(what) < GIB && what->against_pinned ? 11 : 3;
    size_t rounds = 0;
    for (double start = bench_now();
         rounds < least_rounds || (rounds < MOST_ROUNDS && bench_now() - start < BUDGET_NANOSECONDS);
         rounds++)
        for (size_t i = 0; i < contenders; i++) {
            size_t contender = rounds % 2 && i < PINNED ? 1 - i : i;
            times[contender][rounds] = time_turn(what, (int)contender, upload);
        }
    double bytes = (double)bytes_of(what);
    double ours = bench_median(times[OURS], rounds);
    for (size_t other = PLAIN_COPY; other < contenders; other++) {
        double theirs = bench_median(times[other], rounds);
        const char *baseline = other == PLAIN_COPY ? "the driver" : "pinned memory";
        bench_report(bytes_of(what) < 64 * KIB
                         ? (bench_row){name, "us", ours / 1e3, baseline, theirs / 1e3}
                         : (bench_row){name, "GB/s", bytes / ours, baseline, bytes / theirs});
    }
    return (bench_median(times[PLAIN_COPY], rounds) - ours) / bytes;
}

static void compare_both(trial what) {
    compare(&what, true);
    compare(&what, false);
}

static void open_arena(void) {
    size_t device_free;
    bench_check(cushim_memory_get_info(&device_free, NULL));
    uint64_t host_total = cushim_os_physical_memory();
    for (arena.bytes = 4 * GIB;
         arena.bytes > MIB && (arena.bytes > device_free / 2 || arena.bytes > host_total / 8);)
        arena.bytes /= 2;
    arena.spare_bytes = arena.bytes / 4;
    arena.host = map(arena.bytes);
    for (size_t i = 0; i < arena.bytes / 8; i++)
        memcpy(arena.host + 8 * i, &(uint64_t){word_at(i)}, 8);
    bench_check(cushim_upload_new(&arena.device, arena.host, arena.bytes));
    bench_check(cushim_alloc(&arena.spare, arena.spare_bytes));
    bench_check(CUSHIM_HOST_ALLOC(char, &arena.pinned, arena.spare_bytes, 0));
    memcpy(arena.pinned, arena.host, arena.spare_bytes);
}

/* Leaves the last one in the arena. */
static double time_creation(void) {
    double times[5];
    for (size_t i = 0; i < sizeof times / sizeof *times; i++) {
        bench_check(cushim_copier_destroy(arena.copier));
        double start = bench_now();
        bench_check(cushim_copier_create(&arena.copier, NULL));
        times[i] = bench_now() - start;
    }
    return bench_median(times, sizeof times / sizeof *times);
}

static void compare_sizes(double creation) {
    static const size_t sizes[] = {1,       64,       4 * KIB,  64 * KIB,  256 * KIB, MIB,    2 * MIB,
                                   4 * MIB, 16 * MIB, 64 * MIB, 256 * MIB, GIB,       4 * GIB};
    for (int upload = 1; upload >= 0; upload--)
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
            double saved = compare(&(trial){.width = sizes[i], .against_pinned = true}, upload);
            if (sizes[i] == 64 * MIB && saved > 0)
                bench_report((bench_row){.name = upload ? "break-even, up" : "break-even, down",
                                         .unit = "MiB",
                                         .value = creation / saved / (double)MIB});
        }
}

static void compare_shapes(void) {
    static const size_t shapes[][2] = {
        {1, MIB},       {4, 64 * KIB},    {64, MIB},           {128, 16 * MIB}, {16, MIB},
        {16, 16 * MIB}, {256, 16 * KIB},  {256, MIB},          {256, 64 * MIB}, {1000, 125 * MIB},
        {4096, MIB},    {4096, 64 * MIB}, {4 * MIB, 256 * MIB}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        compare_both((trial){.width = shapes[i][0],
                             .height = shapes[i][1] / shapes[i][0],
                             .pitch = (2 * shapes[i][0] + 7) / 8 * 8});
}

/* With no wait for each copy, the copier's own cost shows most. */
static void queue_through_copier(void *stream, long count) {
    for (long i = 0; i < count; i++)
        bench_check(cushim_copier_upload_async(arena.copier, arena.spare, arena.pinned, 64, stream));
    bench_check(cushim_stream_synchronize(stream));
}

static void queue_plainly(void *stream, long count) {
    for (long i = 0; i < count; i++)
        bench_check(cushim_upload_async(arena.spare, arena.pinned, 64, stream));
    bench_check(cushim_stream_synchronize(stream));
}

static void compare_other_memory(void) {
    bench_compare("upload 64 B, pinned, async", queue_through_copier, "the driver", queue_plainly, NULL, 200);
    size_t managed_bytes = arena.spare_bytes / 16;
    cushim_ptr managed;
    bench_check(cushim_managed_alloc(&managed, managed_bytes, CUSHIM_ATTACH_DEFAULT));
    bench_check(cushim_copy(managed, arena.device, managed_bytes));
    for (size_t bytes = 64; bytes <= 16 * MIB; bytes = bytes < MIB ? MIB : 16 * bytes) {
        compare_both((trial){", pinned", bytes, .host = arena.pinned, .host_bytes = arena.spare_bytes});
        compare_both(
            (trial){", managed", bytes, .host = (char *)(uintptr_t)managed, .host_bytes = managed_bytes});
    }
    bench_check(cushim_free(managed));
}

static void compare_on_two_processors(void) {
    bench_require(cushim_os_limit_processors(2), "cannot set the affinity mask");
    time_creation();
    for (size_t bytes = MIB; bytes <= 256 * MIB; bytes *= 4)
        compare_both((trial){.note = ", 2 processors", .width = bytes});
}

void bench_copier(void) {
    if (!cushim_available()) {
        bench_skip("copies", cushim_last_error());
        return;
    }
    open_arena();
    double creation = time_creation();
    bench_report((bench_row){.name = "create", .unit = "ms", .value = creation / 1e6});
    compare_sizes(creation);
    compare(&(trial){.note = " into untouched memory", .width = GIB, .untouched = true}, false);
    compare_both((trial){", one buffer", MIB, .host = arena.host, .host_bytes = MIB});
    compare_shapes();
    compare_other_memory();
    for (size_t bytes = MIB; bytes <= 64 * MIB; bytes *= 8)
        compare_both((trial){.note = ", 8 callers", .width = bytes, .callers = MOST_CALLERS});
    compare_on_two_processors();
    bench_check(cushim_copier_destroy(arena.copier));
    bench_check(cushim_host_free(arena.pinned));
    bench_check(cushim_free(arena.spare));
    bench_check(cushim_free(arena.device));
    cushim_os_unmap(arena.host, arena.bytes);
}
