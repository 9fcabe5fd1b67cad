/* The right bytes arrive, and no others change: for any size, offset, shape and kind of memory. */
#include "common.h"

#include <pthread.h>
#include <stdio.h>

enum { ARENA = 160 << 10 };

/* Host and device memory, each with a model of what it should hold. */
typedef struct {
    cushim_copier *copier;
    uint64_t seed;
    cushim_stream stream;
    cushim_ptr device;
    unsigned char *host;
    unsigned char device_model[ARENA], host_model[ARENA], seen[ARENA];
    const char *problem;
} world;

static world *open_world(cushim_copier *copier, uint64_t seed) {
    world *w = calloc(1, sizeof *w);
    assert_non_null(w);
    w->copier = copier;
    w->seed = seed;
    w->host = random_pages(seed, ARENA);
    memcpy(w->host_model, w->host, ARENA);
    random_fill(&w->seed, w->device_model, ARENA);
    assert_ok(cushim_upload_new(&w->device, w->device_model, ARENA));
    assert_ok(cushim_stream_create(&w->stream, seed % 2 ? CUSHIM_STREAM_NON_BLOCKING : 0));
    return w;
}

static void close_world(world *w) {
    if (w->problem)
        fail_msg("%s", w->problem);
    assert_ok(cushim_stream_destroy(w->stream));
    assert_ok(cushim_free(w->device));
    free_pages(w->host, ARENA);
    free(w);
}

/* From 1 to `limit`, of any magnitude, and often beside a power of two. */
static size_t random_size(world *w, size_t limit) {
    size_t power = (size_t)2 << random_below(&w->seed, 18);
    size_t size =
        random_below(&w->seed, 3) ? 1 + random_below(&w->seed, power) : power - 1 + random_below(&w->seed, 3);
    return size <= limit ? size : 1 + random_below(&w->seed, limit);
}

static size_t random_gap(world *w) {
    return random_below(&w->seed, 3) ? random_size(w, 300) : 0;
}

static cushim_rect random_rect(world *w, bool flat) {
    cushim_rect rect = CUSHIM_RECT(.width = random_size(w, flat ? ARENA - 600 : ARENA / 4), .height = 1);
    rect.dst_x = random_gap(w);
    rect.src_x = random_gap(w);
    rect.dst_pitch = rect.dst_x + rect.width + random_gap(w);
    rect.src_pitch = rect.src_x + rect.width + random_gap(w);
    size_t rows = ARENA / (rect.dst_pitch > rect.src_pitch ? rect.dst_pitch : rect.src_pitch);
    if (!flat)
        rect.height = 1 + random_below(&w->seed, rows);
    rect.dst_y = random_below(&w->seed, rows - rect.height + 1);
    rect.src_y = random_below(&w->seed, rows - rect.height + 1);
    return rect;
}

static cushim_status copy_somehow(world *w, bool upload, bool flat, const cushim_rect *r, bool blocking,
                                  cushim_stream stream) {
    cushim_copier *c = w->copier;
    size_t to = r->dst_y * r->dst_pitch + r->dst_x;
    size_t from = r->src_y * r->src_pitch + r->src_x;
    if (flat && upload)
        return blocking ? cushim_copier_upload(c, w->device + to, w->host + from, r->width)
                        : cushim_copier_upload_async(c, w->device + to, w->host + from, r->width, stream);
    if (flat)
        return blocking ? cushim_copier_download(c, w->host + to, w->device + from, r->width)
                        : cushim_copier_download_async(c, w->host + to, w->device + from, r->width, stream);
    if (upload)
        return blocking ? cushim_copier_upload_2d(c, w->device, w->host, r)
                        : cushim_copier_upload_2d_async(c, w->device, w->host, r, stream);
    return blocking ? cushim_copier_download_2d(c, w->host, w->device, r)
                    : cushim_copier_download_2d_async(c, w->host, w->device, r, stream);
}

/* Sets `problem` rather than asserting, so that any thread may call it. */
static void step(world *w) {
    bool upload = random_below(&w->seed, 2);
    bool flat = random_below(&w->seed, 2);
    bool blocking = random_below(&w->seed, 3) == 0;
    enum { CHOICES = 5 };
    cushim_stream streams[CHOICES] = {w->stream, w->stream, NULL, CUSHIM_STREAM_LEGACY,
                                      CUSHIM_STREAM_PER_THREAD};
    cushim_stream stream = streams[random_below(&w->seed, CHOICES)];
    cushim_rect r = random_rect(w, flat);
    for (size_t y = 0; y < r.height; y++)
        memcpy((upload ? w->device_model : w->host_model) + (r.dst_y + y) * r.dst_pitch + r.dst_x,
               (upload ? w->host_model : w->device_model) + (r.src_y + y) * r.src_pitch + r.src_x, r.width);
    if (copy_somehow(w, upload, flat, &r, blocking, stream) != CUSHIM_OK ||
        cushim_download_async(w->seen, w->device, ARENA, stream) != CUSHIM_OK)
        w->problem = strdup(cushim_last_error());
    else if (memcmp(w->seen, w->device_model, ARENA) != 0)
        w->problem = "the device holds the wrong bytes";
    else if (memcmp(w->host, w->host_model, ARENA) != 0)
        w->problem = "the host holds the wrong bytes";
}

static void *take_steps(void *argument) {
    world *w = argument;
    for (int i = 0; i < 60 && !w->problem; i++)
        step(w);
    return NULL;
}

static void random_copies_match_a_model(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 12; seed++) {
        static const size_t chunks[] = {256, 1000, CHUNK, 20000};
        size_t chunk = chunks[seed % COUNT_OF(chunks)];
        cushim_copier *copier = COPIER_WITH(.threads = 1 + (int)(seed % 7), .chunk_bytes = chunk,
                                            .staging_bytes = chunk * (2 + seed % 9));
        world *w = open_world(copier, seed);
        take_steps(w);
        close_world(w);
        assert_true(info_of(copier).staged_bytes > ARENA);
        assert_ok(cushim_copier_destroy(copier));
    }
}

/* The copies start inside, between and beyond the registered ranges. With the larger chunk none is staged. */
static void partly_registered_memory_works(void **state) {
    (void)state;
    for (size_t chunk = CHUNK; chunk <= 1 << 20; chunk *= 256) {
        cushim_copier *copier = COPIER_WITH(.threads = 2, .chunk_bytes = chunk);
        world *w = open_world(copier, chunk);
        assert_ok(cushim_host_register(w->host, 10000, CUSHIM_REGISTER_FLAGS(0)));
        assert_ok(cushim_host_register(w->host + 65536, 30000, CUSHIM_REGISTER_FLAGS(0)));
        assert_refused(cushim_upload(w->device, w->host, 10001), "within one allocation");
        take_steps(w);
        take_steps(w);
        assert_ok(cushim_host_unregister(w->host));
        assert_ok(cushim_host_unregister(w->host + 65536));
        close_world(w);
        assert_ok(cushim_copier_destroy(copier));
    }
}

static void eight_threads_share_a_copier(void **state) {
    (void)state;
    cushim_copier *copier = COPIER_WITH(.threads = 3, .chunk_bytes = CHUNK, .staging_bytes = 3 * RING);
    enum { THREADS = 8 };
    world *worlds[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        worlds[i] = open_world(copier, 100 + i);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, take_steps, worlds[i]), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < THREADS; i++)
        close_world(worlds[i]);
    assert_in_range(info_of(copier).pinned_bytes, RING, 3 * RING);
    assert_ok(cushim_copier_destroy(copier));
}

static void the_defaults_stage_large_copies_only(void **state) {
    (void)state;
    cushim_copier *copier = COPIER_WITH(.threads = 3);
    assert_int_equal(round_trip(copier, 1), 0);
    assert_int_equal(round_trip(copier, 100000), 0);
    /* Long enough to go round the ring, and for streaming stores. The first download faults its pages in. */
    size_t bytes = (35 << 20) + 77;
    assert_int_equal(round_trip(copier, bytes), 2 * bytes);
    unsigned char *sent = random_pages(1, bytes);
    unsigned char *received = memset(new_pages(bytes + 10), 0xee, bytes + 10);
    cushim_ptr device = zeroed_device(bytes);
    assert_ok(cushim_copier_upload(copier, device + 1, sent + 1, bytes - 1));
    assert_ok(cushim_copier_download(copier, received + 5, device + 1, bytes - 1));
    assert_true(memcmp(received + 5, sent + 1, bytes - 1) == 0);
    assert_true(received[4] == 0xee && received[bytes + 4] == 0xee);
    assert_ok(cushim_free(device));
    free_pages(sent, bytes);
    free_pages(received, bytes + 10);
    assert_ok(cushim_copier_destroy(copier));
}

/* With this many threads, a long upload writes the ring in another way on processors that have CLDEMOTE. */
static void many_threads_upload_a_long_buffer(void **state) {
    (void)state;
    cushim_copier *copier = COPIER_WITH(.threads = 10);
    size_t bytes = (13 << 20) + 77;
    assert_int_equal(round_trip(copier, bytes), 2 * bytes);
    assert_ok(cushim_copier_destroy(copier));
}

static void a_read_only_file_mapping_uploads(void **state) {
    (void)state;
#ifdef _WIN32
    skip();
#else
    cushim_copier *copier = SMALL_COPIER();
    unsigned char *data = random_pages(2, LARGE);
    FILE *file = tmpfile();
    assert_true(file && fwrite(data, 1, LARGE, file) == LARGE && fflush(file) == 0);
    void *mapped = mmap(NULL, LARGE, PROT_READ, MAP_SHARED, fileno(file), 0);
    assert_true(mapped != MAP_FAILED);
    cushim_ptr device = zeroed_device(LARGE);
    assert_ok(cushim_copier_upload(copier, device, mapped, LARGE));
    assert_device_holds(device, data, LARGE);
    assert_int_equal(info_of(copier).staged_bytes, LARGE);
    fclose(file);
    free_pages(mapped, LARGE);
    free_pages(data, LARGE);
    assert_ok(cushim_free(device));
    assert_ok(cushim_copier_destroy(copier));
#endif
}

static void stream_ordered_memory_is_staged(void **state) {
    (void)state;
    cushim_copier *copier = SMALL_COPIER();
    unsigned char *host = random_pages(3, LARGE);
    cushim_ptr device;
    assert_ok(cushim_alloc_async(&device, LARGE, NULL));
    assert_ok(cushim_copier_upload_async(copier, device, host, LARGE, NULL));
    assert_device_holds(device, host, LARGE);
    assert_int_equal(info_of(copier).staged_bytes, LARGE);
    assert_ok(cushim_free_async(device, NULL));
    free_pages(host, LARGE);
    assert_ok(cushim_copier_destroy(copier));
}

/* The host's rows have no memory between them, and the device's lie past what a driver promises to take. */
static void rows_may_lie_gigabytes_apart(void **state) {
    (void)state;
    const size_t pitch = ((size_t)1 << 32) + 65536;
    cushim_copier *copier = COPIER_WITH(.threads = 2, .chunk_bytes = 65536);
    unsigned char *host = reserve_pages(pitch + 65536);
    for (size_t at = 0; at <= pitch; at += pitch)
        random_fill(&(uint64_t){at}, commit_pages(host + at, 65536), 65536);
    free_pages(host + 65536, 65536);
    cushim_ptr device;
    assert_ok(cushim_alloc(&device, pitch + 65536));
    for (size_t width = 100; width <= 65536; width += 65436) {
        cushim_rect rect = CUSHIM_RECT(.width = width, .height = 2, .dst_pitch = pitch, .src_pitch = pitch);
        assert_ok(cushim_copier_upload_2d(copier, device, host, &rect));
        assert_device_holds(device, host, width);
        assert_device_holds(device + pitch, host + pitch, width);
    }
    assert_int_equal(info_of(copier).staged_bytes, 2 * 65536);
    free_pages(host, 65536);
    free_pages(host + 2 * 65536, pitch - 65536);
    assert_ok(cushim_free(device));
    assert_ok(cushim_copier_destroy(copier));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(random_copies_match_a_model),       TEST(partly_registered_memory_works),
        TEST(eight_threads_share_a_copier),      TEST(the_defaults_stage_large_copies_only),
        TEST(many_threads_upload_a_long_buffer), TEST(a_read_only_file_mapping_uploads),
        TEST(stream_ordered_memory_is_staged),   TEST(rows_may_lie_gigabytes_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
