/* Batches and narrow rows move exactly their bytes, whatever their sizes, alignments and kinds of memory. */
#include "batches.h"

#include <pthread.h>

enum { ARENA = 192 << 10 };
enum { ORDINARY, PINNED, REGISTERED, PARTLY_REGISTERED, HOST_MANAGED, HOST_KINDS };
enum { PLAIN, SECOND_PLAIN, STREAM_ORDERED, DEVICE_MANAGED, DEVICE_KINDS };

/* A buffer of each kind, and what each should hold. */
typedef struct {
    unsigned char *host[HOST_KINDS];
    cushim_ptr device[DEVICE_KINDS];
    unsigned char on_host[HOST_KINDS][ARENA];
    unsigned char on_device[DEVICE_KINDS][ARENA];
} arenas;

static arenas *open_arenas(uint64_t seed) {
    arenas *all = malloc(sizeof *all);
    assert_non_null(all);
    cushim_ptr managed;
    all->host[ORDINARY] = new_pages(ARENA);
    all->host[REGISTERED] = new_pages(ARENA);
    all->host[PARTLY_REGISTERED] = new_pages(ARENA);
    assert_ok(CUSHIM_HOST_ALLOC(unsigned char, &all->host[PINNED], ARENA, 0));
    assert_ok(cushim_host_register(all->host[REGISTERED], ARENA, CUSHIM_REGISTER_FLAGS(0)));
    assert_ok(cushim_host_register(all->host[PARTLY_REGISTERED], 20, CUSHIM_REGISTER_FLAGS(0)));
    assert_ok(cushim_managed_alloc(&managed, ARENA, CUSHIM_ATTACH_DEFAULT));
    all->host[HOST_MANAGED] = (unsigned char *)(uintptr_t)managed;
    assert_ok(cushim_alloc(&all->device[PLAIN], ARENA));
    assert_ok(cushim_alloc(&all->device[SECOND_PLAIN], ARENA));
    assert_ok(cushim_alloc_async(&all->device[STREAM_ORDERED], ARENA, NULL));
    assert_ok(cushim_managed_alloc(&all->device[DEVICE_MANAGED], ARENA, CUSHIM_ATTACH_DEFAULT));
    random_fill(&seed, all->on_host, sizeof all->on_host);
    random_fill(&seed, all->on_device, sizeof all->on_device);
    for (int kind = 0; kind < HOST_KINDS; kind++)
        memcpy(all->host[kind], all->on_host[kind], ARENA);
    for (int kind = 0; kind < DEVICE_KINDS; kind++)
        assert_ok(cushim_upload(all->device[kind], all->on_device[kind], ARENA));
    return all;
}

static void close_arenas(arenas *all) {
    assert_ok(cushim_host_free(all->host[PINNED]));
    assert_ok(cushim_free((uintptr_t)all->host[HOST_MANAGED]));
    assert_ok(cushim_host_unregister(all->host[REGISTERED]));
    assert_ok(cushim_host_unregister(all->host[PARTLY_REGISTERED]));
    free_pages(all->host[ORDINARY], ARENA);
    free_pages(all->host[REGISTERED], ARENA);
    free_pages(all->host[PARTLY_REGISTERED], ARENA);
    for (int kind = 0; kind < DEVICE_KINDS; kind++)
        assert_ok(cushim_free(all->device[kind]));
    free(all);
}

/* Mostly short, and now and then longer than a segment or a chunk. */
static size_t random_size(uint64_t *seed) {
    static const size_t limits[] = {4, 20, 20, 70, 70, 300, 300, 1100, 1100, 20000};
    return random_below(seed, limits[random_below(seed, COUNT_OF(limits))]);
}

/* Makes a batch whose pieces do not overlap, and applies it to what the buffers should hold. */
static void random_batch(pieces *list, uint64_t *seed, arenas *all, bool upload) {
    static const size_t counts[] = {1, 2, 3, 5, 40, 300};
    size_t count = counts[random_below(seed, COUNT_OF(counts))];
    bool mixed = random_below(seed, 3) == 0;
    size_t usual_host = random_below(seed, 2) ? ORDINARY : random_below(seed, HOST_KINDS);
    size_t host_used[HOST_KINDS] = {0};
    size_t device_used[DEVICE_KINDS] = {0};
    list->count = 0;
    while (list->count < count) {
        size_t h = mixed ? random_below(seed, HOST_KINDS) : usual_host;
        size_t d = random_below(seed, mixed ? DEVICE_KINDS : DEVICE_MANAGED);
        size_t host_at = host_used[h] + random_below(seed, 18);
        size_t device_at = device_used[d] + random_below(seed, 18);
        size_t bytes = random_size(seed);
        if (host_at + bytes > ARENA || device_at + bytes > ARENA)
            return;
        add_piece(list, all->device[d] + device_at, all->host[h] + host_at, bytes);
        if (upload)
            memcpy(all->on_device[d] + device_at, all->on_host[h] + host_at, bytes);
        else
            memcpy(all->on_host[h] + host_at, all->on_device[d] + device_at, bytes);
        host_used[h] = host_at + bytes;
        device_used[d] = device_at + bytes;
    }
}

static void run_random_batches(cushim_copier *copier, uint64_t seed, int rounds) {
    arenas *all = open_arenas(seed);
    enum { STREAMS = 4 };
    cushim_stream streams[STREAMS] = {NULL, new_stream(0), new_stream(CUSHIM_STREAM_NON_BLOCKING),
                                      CUSHIM_STREAM_PER_THREAD};
    pieces list;
    for (int round = 0; round < rounds; round++) {
        bool upload = random_below(&seed, 2);
        size_t way = random_below(&seed, STREAMS + 1);
        random_batch(&list, &seed, all, upload);
        if (way == STREAMS) {
            assert_ok(upload ? upload_pieces(copier, &list) : download_pieces(copier, &list));
        } else {
            assert_ok(upload ? queue_upload(copier, &list, streams[way])
                             : queue_download(copier, &list, streams[way]));
            assert_ok(cushim_stream_synchronize(streams[way]));
        }
        for (int kind = 0; kind < HOST_KINDS; kind++)
            assert_true(memcmp(all->host[kind], all->on_host[kind], ARENA) == 0);
        for (int kind = 0; kind < DEVICE_KINDS; kind++)
            assert_device_holds(all->device[kind], all->on_device[kind], ARENA);
    }
    assert_ok(cushim_stream_destroy(streams[1]));
    assert_ok(cushim_stream_destroy(streams[2]));
    close_arenas(all);
}

static void random_batches_match_memcpy(void **state) {
    (void)state;
    static const size_t chunk_sizes[] = {256, 1001, CHUNK, 0};
    for (size_t i = 0; i < COUNT_OF(chunk_sizes); i++) {
        cushim_copier *copier = with_kernel(COPIER_WITH(.threads = 2, .chunk_bytes = chunk_sizes[i]));
        run_random_batches(copier, i, 25);
        assert_true(info_of(copier).staged_bytes > 0);
        assert_ok(cushim_copier_destroy(copier));
    }
}

static void they_do_without_the_kernel(void **state) {
    (void)state;
    cushim_copier *copier = COPIER_WITH(.threads = 2, .skip_kernel = true);
    assert_false(info_of(copier).has_kernel);
    run_random_batches(copier, 5, 40);
    assert_int_equal(info_of(copier).staged_bytes, 0);
    assert_ok(cushim_copier_destroy(copier));
}

static void a_kernel_that_does_nothing_is_not_trusted(void **state) {
    (void)state;
    USE_MOCK(.skip_kernels = true);
    cushim_copier *copier = SMALL_COPIER();
    run_random_batches(copier, 6, 20);
    assert_false(info_of(copier).has_kernel);
    assert_ok(cushim_copier_destroy(copier));
    assert_int_equal(cushim_mock_calls("cuLaunchKernel"), 1);
}

static void the_oldest_driver_and_device_have_the_kernel(void **state) {
    (void)state;
    USE_MOCK(.driver_version = 11040, .capability = 50);
    cushim_copier *copier = with_kernel(SMALL_COPIER());
    run_random_batches(copier, 7, 20);
    assert_true(cushim_mock_calls("cuLaunchKernel") > 1);
    assert_ok(cushim_copier_destroy(copier));
}

/* The last piece of each batch ends where both its allocations do, so the mock sees any access past it. */
static void every_alignment_and_short_length(void **state) {
    (void)state;
    enum { STRIDE = 64, LENGTHS = 41, BYTES = LENGTHS * STRIDE };
    cushim_copier *copier = with_kernel(SMALL_COPIER());
    for (size_t offset = 0; offset < 16; offset++) {
        size_t end = BYTES - STRIDE + offset + LENGTHS - 1;
        unsigned char *sent = random_pages(offset, BYTES);
        unsigned char expected[BYTES] = {0};
        unsigned char received[BYTES] = {0};
        cushim_ptr device = zeroed_device(end);
        pieces up = {0};
        pieces down = {0};
        for (size_t bytes = 0; bytes < LENGTHS; bytes++) {
            size_t at = bytes * STRIDE + offset;
            add_piece(&up, device + at, sent + at + bytes % 7, bytes);
            add_piece(&down, device + at, received + at, bytes);
            memcpy(expected + at, sent + at + bytes % 7, bytes);
        }
        assert_ok(upload_pieces(copier, &up));
        assert_device_holds(device, expected, end);
        assert_ok(download_pieces(copier, &down));
        assert_memory_equal(received, expected, BYTES);
        assert_ok(cushim_free(device));
        free_pages(sent, BYTES);
    }
    assert_int_equal(info_of(copier).staged_bytes, 16 * LENGTHS * (LENGTHS - 1));
    assert_ok(cushim_copier_destroy(copier));
}

static void a_long_piece_is_a_staged_copy_of_its_own(void **state) {
    (void)state;
    enum { LONG = 16 << 20, SHORT_PIECES = 12 * 10 };
    cushim_copier *copier = with_kernel(COPIER_WITH(.threads = 2));
    unsigned char *host = random_pages(8, SHORT_PIECES + LONG);
    cushim_ptr device = zeroed_device(SHORT_PIECES + LONG);
    pieces list = tiles(device, host, 12, 10);
    add_piece(&list, device + SHORT_PIECES, host + SHORT_PIECES, LONG);
    assert_ok(upload_pieces(copier, &list));
    assert_device_holds(device, host, SHORT_PIECES + LONG);
    assert_int_equal(info_of(copier).staged_bytes, SHORT_PIECES + LONG);
    assert_true(!on_mock() || cushim_mock_calls("cuLaunchKernel") == 2);
    assert_ok(cushim_free(device));
    free_pages(host, SHORT_PIECES + LONG);
    assert_ok(cushim_copier_destroy(copier));
}

static void narrow_rows_go_through_the_kernel(void **state) {
    (void)state;
    enum { ROWS = 16387 };
    /* Each is a width, the device's pitch, and the offset there. */
    static const size_t shapes[][3] = {{1, 2, 0},   {4, 12, 4},  {7, 9, 3},
                                       {16, 48, 0}, {24, 32, 8}, {128, 129, 1}};
    cushim_copier *copier = with_kernel(COPIER_WITH(.threads = 2, .chunk_bytes = 50001));
    uint64_t staged = 0;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        size_t width = shapes[i][0], pitch = shapes[i][1], offset = shapes[i][2];
        size_t host_pitch = width + i % 2;
        size_t extent = offset + (ROWS - 1) * pitch + width;
        unsigned char *sent = random_pages(i, ROWS * host_pitch);
        unsigned char *received = new_pages(ROWS * width);
        unsigned char *expected = new_pages(extent);
        cushim_ptr device = zeroed_device(extent);
        cushim_rect up =
            CUSHIM_RECT(.width = width, .height = ROWS, .dst_pitch = pitch, .src_pitch = host_pitch);
        cushim_rect down = CUSHIM_RECT(.width = width, .height = ROWS, .src_pitch = pitch);
        assert_ok(cushim_copier_upload_2d(copier, device + offset, sent, &up));
        assert_ok(cushim_copier_download_2d_async(copier, received, device + offset, &down, NULL));
        for (size_t row = 0; row < ROWS; row++) {
            memcpy(expected + offset + row * pitch, sent + row * host_pitch, width);
            assert_memory_equal(received + row * width, sent + row * host_pitch, width);
        }
        assert_device_holds(device, expected, extent);
        assert_refused(cushim_copier_upload_2d(copier, device + offset + 1, sent, &up),
                       "within one allocation");
        staged += 2 * ROWS * width;
        assert_ok(cushim_free(device));
        free_pages(sent, ROWS * host_pitch);
        free_pages(received, ROWS * width);
        free_pages(expected, extent);
    }
    assert_int_equal(info_of(copier).staged_bytes, staged);
    assert_true(!on_mock() || cushim_mock_calls("cuMemcpy2DAsync") == 0);
    assert_ok(cushim_copier_destroy(copier));
}

enum { CALLER_PIECES = 150, CALLER_PIECE_BYTES = 77, CALLER_BYTES = CALLER_PIECES * CALLER_PIECE_BYTES };
typedef struct {
    cushim_copier *copier;
    cushim_stream stream;
    cushim_ptr device;
    int mistakes;
} caller;

static void *call_in_turns(void *argument) {
    caller *self = argument;
    uint64_t seed = self->device;
    unsigned char sent[CALLER_BYTES];
    unsigned char received[CALLER_BYTES];
    pieces up = tiles(self->device, sent, CALLER_PIECES, CALLER_PIECE_BYTES);
    pieces down = tiles(self->device, received, CALLER_PIECES, CALLER_PIECE_BYTES);
    for (int round = 0; round < 6; round++) {
        random_fill(&seed, sent, CALLER_BYTES);
        self->mistakes += queue_upload(self->copier, &up, self->stream) != CUSHIM_OK ||
                          queue_download(self->copier, &down, self->stream) != CUSHIM_OK ||
                          memcmp(sent, received, CALLER_BYTES) != 0;
    }
    return NULL;
}

/* There are fewer rings than callers, so some batches go to the driver. */
static void many_threads_share_a_copier(void **state) {
    (void)state;
    cushim_copier *copier =
        with_kernel(COPIER_WITH(.threads = 2, .chunk_bytes = CHUNK, .staging_bytes = 2 * RING));
    caller callers[4];
    pthread_t threads[COUNT_OF(callers)];
    for (size_t i = 0; i < COUNT_OF(callers); i++)
        callers[i] = (caller){copier, new_stream(CUSHIM_STREAM_NON_BLOCKING), zeroed_device(CALLER_BYTES), 0};
    for (size_t i = 0; i < COUNT_OF(callers); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, call_in_turns, &callers[i]), 0);
    for (size_t i = 0; i < COUNT_OF(callers); i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_int_equal(callers[i].mistakes, 0);
        assert_ok(cushim_free(callers[i].device));
        assert_ok(cushim_stream_destroy(callers[i].stream));
    }
    assert_true(info_of(copier).staged_bytes > 0);
    assert_ok(cushim_copier_destroy(copier));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(random_batches_match_memcpy),
        TEST(they_do_without_the_kernel),
        TEST(a_kernel_that_does_nothing_is_not_trusted),
        TEST(the_oldest_driver_and_device_have_the_kernel),
        TEST(every_alignment_and_short_length),
        TEST(a_long_piece_is_a_staged_copy_of_its_own),
        TEST(narrow_rows_go_through_the_kernel),
        TEST(many_threads_share_a_copier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
