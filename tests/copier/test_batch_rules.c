/* What a batch refuses, when it waits, and what a failing driver does to it. */
#include "batches.h"

#include <cushim/memtable.h>
#include <cushim/pool.h>

#include <stdio.h>

enum { COUNT = 20, PIECE = 100, BYTES = COUNT * PIECE };

/* A copier with its kernel, and a batch from random bytes to zeros. */
typedef struct {
    cushim_copier *copier;
    cushim_stream stream;
    unsigned char *host;
    cushim_ptr device;
    pieces list;
} scene;

static scene open_scene(void) {
    scene s = {.copier = with_kernel(SMALL_COPIER())};
    s.stream = new_stream(CUSHIM_STREAM_NON_BLOCKING);
    s.host = random_pages(1, BYTES);
    s.device = zeroed_device(BYTES);
    s.list = tiles(s.device, s.host, COUNT, PIECE);
    return s;
}

static void close_scene(scene *s) {
    assert_ok(cushim_free(s->device));
    assert_ok(cushim_stream_destroy(s->stream));
    assert_ok(cushim_copier_destroy(s->copier));
    free_pages(s->host, BYTES);
}

static void refuses_bad_arguments(void **state) {
    (void)state;
    scene s = open_scene();
    const pieces *l = &s.list;
    const void *const *sources = (const void *const *)l->host;
    assert_fails(upload_pieces(NULL, l), CUSHIM_ERROR_INVALID_HANDLE,
                 "cushim_copier_upload_batch: `copier` is null");
    assert_refused(cushim_copier_upload_batch(s.copier, NULL, sources, l->bytes, 2), "`dst` is null");
    assert_refused(cushim_copier_upload_batch(s.copier, l->device, NULL, l->bytes, 2), "`src` is null");
    assert_refused(cushim_copier_download_batch(s.copier, NULL, l->device, l->bytes, 2), "`dst` is null");
    assert_refused(cushim_copier_download_batch(s.copier, l->host, NULL, l->bytes, 2), "`src` is null");
    assert_refused(cushim_copier_download_batch(s.copier, l->host, l->device, NULL, 2), "`bytes` is null");
    assert_refused(cushim_copier_upload_batch(s.copier, l->device, sources, l->bytes, SIZE_MAX), "`count`");
    assert_ok(cushim_copier_upload_batch(s.copier, NULL, NULL, NULL, 0));
    for (pieces empty = {.count = 1}; empty.count < 6; empty.count++)
        assert_ok(download_pieces(s.copier, &empty));
    close_scene(&s);
}

/* Puts a bad piece last into batches for each path. None of the good pieces may move. */
static void assert_piece_refused(const scene *s, cushim_ptr device, void *host, size_t bytes,
                                 const char *problem) {
    static const size_t good_counts[] = {1, 2, COUNT};
    static const unsigned char zeros[BYTES];
    unsigned char *same = random_pages(1, BYTES);
    for (size_t i = 0; i < COUNT_OF(good_counts); i++) {
        pieces list = s->list;
        list.count = good_counts[i];
        add_piece(&list, device, host, bytes);
        char index[32];
        snprintf(index, sizeof index, "piece %zu: ", good_counts[i]);
        assert_refused(upload_pieces(s->copier, &list), index);
        assert_contains(cushim_last_error(), problem);
        assert_refused(download_pieces(s->copier, &list), index);
        assert_refused(queue_upload(s->copier, &list, s->stream), index);
        assert_refused(queue_download(s->copier, &list, s->stream), index);
    }
    assert_ok(cushim_context_synchronize());
    assert_device_holds(s->device, zeros, BYTES);
    assert_memory_equal(s->host, same, BYTES);
    free_pages(same, BYTES);
}

static void a_bad_piece_is_refused_by_its_index(void **state) {
    (void)state;
    scene s = open_scene();
    size_t page = page_size();
    unsigned char *pages = new_pages(2 * page);
    cushim_ptr small = zeroed_device(50);
    cushim_ptr managed;
    cushim_ptr ordered;
    char *pinned;
    assert_ok(cushim_managed_alloc(&managed, 30, CUSHIM_ATTACH_DEFAULT));
    assert_ok(cushim_alloc_async(&ordered, 30, NULL));
    assert_ok(CUSHIM_HOST_ALLOC(char, &pinned, 30, 0));

    assert_piece_refused(&s, small + 1, pages, 50, "(0x");
    assert_piece_refused(&s, s.device + BYTES - 1, pages, 2, "2 bytes) runs past the end of its allocation");
    assert_piece_refused(&s, managed, pages, 31, "runs past the end");
    assert_piece_refused(&s, ordered, pages, 4 << 20, "runs past the end");
    assert_piece_refused(&s, (uintptr_t)pages, pages + 8, 8, "is in no allocation");
    assert_piece_refused(&s, UINT64_MAX, pages, 8, "is in no allocation");
    assert_piece_refused(&s, 0, pages, 8, "is null");
    assert_piece_refused(&s, small, NULL, 8, "is null");
    assert_piece_refused(&s, small, pages, SIZE_MAX, "beyond the address space");
    assert_piece_refused(&s, small, pinned, 31, "runs past the end");
    assert_piece_refused(&s, small, (void *)(uintptr_t)managed, 31, "runs past the end");

    pieces one = {0};
    add_piece(&one, small + 1, pages, 50);
    assert_refused(upload_pieces(s.copier, &one), "piece 0");
    add_piece(&one, small + 2, pages, 50);
    assert_refused(download_pieces(s.copier, &one), "piece 0: `src[0]`");
    assert_int_equal(info_of(s.copier).staged_bytes, 0);
    assert_ok(cushim_host_free(pinned));
    assert_ok(cushim_free(managed));
    assert_ok(cushim_free(ordered));
    assert_ok(cushim_free(small));
    free_pages(pages, 2 * page);
    close_scene(&s);
}

static void a_hole_counts_only_within_a_piece(void **state) {
    (void)state;
    scene s = open_scene();
    size_t page = page_size();
    unsigned char *pages = commit_pages(reserve_pages_apart(3 * page), 3 * page);
    pieces list = {0};
    for (size_t i = 0; i < COUNT; i++)
        add_piece(&list, s.device + i, pages + i % 2 * 2 * page, 1);
    free_pages(pages + page, page);
    assert_ok(upload_pieces(s.copier, &list));
    list.host[4] = pages + page - 1;
    list.bytes[4] = 2;
    list.device[5] = 0;
    assert_refused(upload_pieces(s.copier, &list), "piece 4: `src[4]`");
    assert_contains(cushim_last_error(), "not all mapped");
    assert_int_equal(info_of(s.copier).staged_bytes, COUNT);
    free_pages(pages, page);
    free_pages(pages + 2 * page, page);
    close_scene(&s);
}

/* The check takes a piece for ordinary memory if it lies near one that is. So this allocates the kinds in
 * turns, to bring them as close together as the driver allows. */
static void ordinary_neighbours_hide_no_overrun(void **state) {
    (void)state;
    scene s = open_scene();
    unsigned char *ordinary[COUNT];
    char *pinned[COUNT];
    cushim_ptr managed[COUNT];
    pieces list = s.list;
    for (size_t i = 0; i < COUNT; i++) {
        list.host[i] = ordinary[i] = new_pages(PIECE);
        assert_ok(CUSHIM_HOST_ALLOC(char, &pinned[i], PIECE - 1, 0));
        assert_ok(cushim_managed_alloc(&managed[i], PIECE - 1, CUSHIM_ATTACH_DEFAULT));
    }
    for (size_t i = 0; i < COUNT; i++) {
        list.host[COUNT - 1] = pinned[i];
        assert_refused(upload_pieces(s.copier, &list), "piece 19: `src[19]`");
        list.host[COUNT - 1] = (void *)(uintptr_t)managed[i];
        assert_refused(download_pieces(s.copier, &list), "piece 19: `dst[19]`");
    }
    for (size_t i = 0; i < COUNT; i++) {
        free_pages(ordinary[i], PIECE);
        assert_ok(cushim_host_free(pinned[i]));
        assert_ok(cushim_free(managed[i]));
    }
    close_scene(&s);
}

static void each_mapping_of_a_reserved_range_counts(void **state) {
    (void)state;
    skip_on_windows(); /* The mock has no cuMemCreate there. */
    scene s = open_scene();
    cushim_ptr base = reserve_partly_mapped_range();
    pieces list = tiles(base + MAPPING - BYTES / 2 - 1, s.host, COUNT, PIECE);
    assert_ok(upload_pieces(s.copier, &list));
    assert_device_holds(base + MAPPING - BYTES / 2 - 1, s.host, BYTES);
    assert_int_equal(info_of(s.copier).staged_bytes, BYTES);
    list.device[3] = base + 2 * MAPPING - 1;
    assert_refused(upload_pieces(s.copier, &list), "piece 3: `dst[3]`");
    assert_contains(cushim_last_error(), "does not allow");
    assert_ok(download_pieces(s.copier, &list));
    list.device[3] = base + 3 * MAPPING - 1;
    assert_refused(download_pieces(s.copier, &list), "piece 3: `src[3]`");
    free_partly_mapped_range(base);
    close_scene(&s);
}

static void another_contexts_memory_is_left_to_the_driver(void **state) {
    (void)state;
    scene s = open_scene();
    cushim_context own, other;
    assert_ok(cushim_context_get_current(&own));
    assert_ok(cushim_context_create(&other, 0, 0));
    cushim_ptr foreign = zeroed_device(BYTES);
    pieces list = tiles(foreign, s.host, COUNT, PIECE);
    assert_ok(upload_pieces(s.copier, &list));
    assert_device_holds(foreign, s.host, BYTES);
    assert_int_equal(info_of(s.copier).staged_bytes, 0);
    assert_ok(cushim_free(foreign));
    assert_ok(cushim_context_destroy(other));
    assert_ok(cushim_context_set_current(own));
    close_scene(&s);
}

static void fill_source(cushim_stream stream, cushim_status status, void *host) {
    (void)stream, (void)status;
    usleep(10000);
    memset(host, 0x33, BYTES);
}

static void a_batch_keeps_its_place_in_its_stream(void **state) {
    (void)state;
    scene s = open_scene();
    unsigned char expected[BYTES];
    cushim_ptr later = zeroed_device(BYTES);
    assert_ok(cushim_stream_add_callback(s.stream, fill_source, s.host));
    assert_ok(cushim_memset_async(s.device, 0x11, BYTES, s.stream));
    assert_ok(queue_upload(s.copier, &s.list, s.stream));
    memset(s.host, 0x44, BYTES);
    assert_ok(cushim_copy_async(later, s.device, BYTES, s.stream));
    assert_ok(cushim_memset_async(s.device, 0x55, BYTES, s.stream));
    assert_ok(queue_download(s.copier, &s.list, s.stream));
    assert_memory_equal(s.host, memset(expected, 0x55, BYTES), BYTES);
    assert_device_holds(later, memset(expected, 0x33, BYTES), BYTES);

    /* A blocking upload is there for a stream that is not ordered with it, on either path. */
    for (size_t count = 2; count <= COUNT; count += COUNT - 2) {
        pieces list = tiles(s.device, memset(s.host, (int)count, BYTES), count, PIECE);
        assert_ok(upload_pieces(s.copier, &list));
        assert_ok(cushim_download_async(expected, s.device, BYTES, s.stream));
        assert_memory_equal(expected, s.host, count * PIECE);
    }
    assert_int_equal(info_of(s.copier).staged_bytes, 3 * BYTES);
    assert_ok(cushim_free(later));
    close_scene(&s);
}

/* The first piece is ordinary memory. The others are registered memory on the same page, which the stream has
 * yet to write. Most go to managed memory, so the check finds too few for the kernel. */
static void registered_sources_are_read_in_stream_order(void **state) {
    (void)state;
    scene s = open_scene();
    unsigned char expected[BYTES];
    unsigned char *host = new_pages(BYTES + 1);
    cushim_ptr managed;
    assert_ok(cushim_managed_alloc(&managed, BYTES, CUSHIM_ATTACH_DEFAULT));
    assert_ok(cushim_host_register(host + 1, BYTES, CUSHIM_REGISTER_FLAGS(0)));
    for (size_t count = 3; count <= COUNT; count++) {
        pieces list = {0};
        add_piece(&list, s.device, host, 1);
        for (size_t i = 1; i < count; i++)
            add_piece(&list, (i < 3 ? s.device : managed) + i * PIECE, host + 1 + i * PIECE, PIECE);
        memset(host, 0, BYTES + 1);
        assert_ok(cushim_stream_add_callback(s.stream, fill_source, host + 1));
        assert_ok(queue_upload(s.copier, &list, s.stream));
        assert_ok(cushim_stream_synchronize(s.stream));
        assert_device_holds(s.device + PIECE, memset(expected, 0x33, BYTES), 2 * PIECE);
    }
    /* Only the ordinary piece of each batch was a copy of its own. */
    assert_true(!on_mock() || cushim_mock_calls("cuMemcpyHtoDAsync") == COUNT - 2);
    assert_ok(cushim_host_unregister(host + 1));
    assert_ok(cushim_free(managed));
    free_pages(host, BYTES + 1);
    close_scene(&s);
}

static void the_first_batch_waits_for_no_other_stream(void **state) {
    (void)state;
    scene s = open_scene();
    cushim_stream stalled = new_stream(CUSHIM_STREAM_NON_BLOCKING);
    unsigned char received[BYTES];
    pieces back = tiles(s.device, received, COUNT, PIECE);
    void *gate = gate_close(stalled);
    assert_ok(queue_upload(s.copier, &s.list, s.stream));
    assert_ok(queue_download(s.copier, &back, s.stream));
    assert_memory_equal(received, s.host, BYTES);
    assert_int_equal(info_of(s.copier).staged_bytes, 2 * BYTES);
    gate_open(gate);
    assert_ok(cushim_stream_destroy(stalled));
    close_scene(&s);
}

static void creation_outlasts_a_stream_that_waits_for_its_caller(void **state) {
    (void)state;
    USE_MOCK(.hang_milliseconds =
                 300); /* shorter than creation's wait, and only the loader goes on waiting */
    cushim_stream stalled = new_stream(CUSHIM_STREAM_NON_BLOCKING);
    cushim_ptr device = zeroed_device(BYTES);
    unsigned char *host = random_pages(3, BYTES);
    pieces list = tiles(device, host, COUNT, PIECE);
    void *gate = gate_close(stalled);
    cushim_copier *copier = SMALL_COPIER();
    assert_false(info_of(copier).has_kernel);
    assert_ok(upload_pieces(copier, &list));
    assert_device_holds(device, host, BYTES);
    assert_int_equal(info_of(copier).staged_bytes, 0);
    gate_open(gate);
    assert_ok(upload_pieces(with_kernel(copier), &list));
    assert_int_equal(info_of(copier).staged_bytes, BYTES);
    assert_ok(cushim_copier_destroy(copier));
    assert_ok(cushim_free(device));
    assert_ok(cushim_stream_destroy(stalled));
    free_pages(host, BYTES);
}

static void destroying_behind_a_closed_gate_is_a_hang(void **state) {
    (void)state;
    USE_MOCK(.hang_milliseconds = 50);
    cushim_stream stalled = new_stream(CUSHIM_STREAM_NON_BLOCKING);
    gate_close(stalled);
    cushim_copier *copier = SMALL_COPIER();
    assert_int_equal(cushim_mock_finding_count(), 0);
    cushim_copier_destroy(copier);
    expect_findings(CUSHIM_MOCK_FINDING_HANG);
}

/* The first size leaves padding after each block. With the second, the overrun lands in the next block. */
static void a_packed_piece_that_leaves_its_pool_block_is_reported(void **state) {
    (void)state;
    USE_MOCK();
    scene s = open_scene();
    cushim_pool *pool;
    assert_ok(cushim_pool_create(&pool, NULL));
    for (size_t bytes = 240; bytes <= 256; bytes += 16) {
        cushim_ptr blocks[2];
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            assert_ok(cushim_pool_alloc(pool, &blocks[i], bytes, NULL));
        assert_int_equal(blocks[1], blocks[0] + 256);
        s.list.device[7] = blocks[0] + bytes - PIECE;
        assert_ok(upload_pieces(s.copier, &s.list));
        assert_int_equal(cushim_mock_finding_count(), 0);
        s.list.device[7]++;
        for (int upload = 1; upload >= 0; upload--) {
            assert_ok(upload ? upload_pieces(s.copier, &s.list) : download_pieces(s.copier, &s.list));
            assert_int_equal(cushim_mock_finding_count(), 1);
            assert_int_equal(cushim_mock_finding_at(0)->allocation, blocks[0]);
            assert_contains(cushim_mock_finding_at(0)->text, upload ? "byte write" : "byte read");
            expect_findings(CUSHIM_MOCK_FINDING_FAULT);
        }
    }
    assert_int_equal(info_of(s.copier).staged_bytes, 6 * BYTES);
    assert_ok(cushim_pool_destroy(pool));
    close_scene(&s);
}

static void a_memory_table_loads_no_kernel(void **state) {
    (void)state;
    USE_MOCK();
    cushim_memtable *table;
    cushim_copier_options copier = CUSHIM_COPIER_OPTIONS(.threads = 1, .chunk_bytes = CHUNK);
    assert_ok(
        cushim_memtable_create(&table, &(cushim_memtable_options)CUSHIM_MEMTABLE_OPTIONS(.copier = &copier)));
    assert_ok(cushim_memtable_destroy(table, false));
    assert_int_equal(cushim_mock_calls("cuModuleLoadDataEx"), 0);
}

static void pinned_pieces_do_not_block(void **state) {
    (void)state;
    scene s = open_scene();
    unsigned char *pinned;
    assert_ok(CUSHIM_HOST_ALLOC(unsigned char, &pinned, 2 * BYTES, 0));
    memcpy(pinned, s.host, BYTES);
    pieces up = tiles(s.device, pinned, COUNT, PIECE);
    pieces down = tiles(s.device, pinned + BYTES, COUNT, PIECE);
    void *gate = gate_close(s.stream);
    assert_ok(queue_upload(s.copier, &up, s.stream));
    assert_ok(queue_download(s.copier, &down, s.stream));
    gate_open(gate);
    assert_memory_equal(pinned + BYTES, s.host, BYTES);
    assert_int_equal(info_of(s.copier).staged_bytes, 0);
    assert_true(!on_mock() || cushim_mock_calls("cuMemcpyBatchAsync") == 2);
    /* A call that blocks anyway packs them. */
    assert_ok(upload_pieces(s.copier, &up));
    assert_int_equal(info_of(s.copier).staged_bytes, BYTES);
    assert_ok(cushim_host_free(pinned));
    close_scene(&s);
}

/* A GPU's cuMemcpyBatchAsync() would read the source later. The mock's does not, so its calls are counted. */
static void a_source_for_managed_memory_is_free_on_return(void **state) {
    (void)state;
    scene s = open_scene();
    unsigned char sent[BYTES];
    cushim_ptr managed;
    assert_ok(cushim_managed_alloc(&managed, BYTES, CUSHIM_ATTACH_DEFAULT));
    pieces list = tiles(managed, memcpy(sent, s.host, BYTES), COUNT, PIECE);
    assert_ok(queue_upload(s.copier, &list, s.stream));
    memset(sent, 0, BYTES);
    assert_ok(cushim_stream_synchronize(s.stream));
    assert_device_holds(managed, s.host, BYTES);
    assert_true(!on_mock() || cushim_mock_calls("cuMemcpyBatchAsync") == 0);
    assert_ok(cushim_free(managed));
    close_scene(&s);
}

/* The check has a quicker way through a run of similar pieces. */
static void a_bad_piece_is_found_anywhere_in_a_run(void **state) {
    (void)state;
    scene s = open_scene();
    for (size_t i = 0; i < COUNT; i++) {
        char index[32];
        snprintf(index, sizeof index, "piece %zu: ", i);
        const cushim_ptr wrong[] = {s.device + BYTES - PIECE + 1, s.device + BYTES, s.device - 1};
        for (size_t j = 0; j < COUNT_OF(wrong); j++) {
            pieces list = s.list;
            list.device[i] = wrong[j];
            assert_refused(upload_pieces(s.copier, &list), index);
        }
    }
    assert_int_equal(info_of(s.copier).staged_bytes, 0);
    close_scene(&s);
}

/* The check takes most of these pieces by their address, and not by their index. */
static void pieces_in_many_allocations_are_checked_as_if_in_order(void **state) {
    (void)state;
    enum { ALLOCATIONS = 35, EACH = MOST_PIECES / ALLOCATIONS * PIECE, ALL = MOST_PIECES * PIECE };
    scene s = open_scene();
    cushim_ptr devices[ALLOCATIONS];
    unsigned char *host = random_pages(2, ALL);
    pieces list = {0};
    for (size_t i = 0; i < ALLOCATIONS; i++)
        devices[i] = zeroed_device(EACH);
    for (size_t i = 0; i < MOST_PIECES; i++) {
        size_t allocation = i * 11 % ALLOCATIONS, offset = i / ALLOCATIONS * PIECE;
        add_piece(&list, devices[allocation] + offset, host + allocation * EACH + offset, PIECE);
    }
    uint64_t seed = 5;
    for (int round = 0; round < 50; round++) {
        pieces bad = list;
        size_t first = MOST_PIECES;
        uint16_t chosen[3];
        random_fill(&seed, chosen, sizeof chosen);
        for (size_t i = 0; i < COUNT_OF(chosen); i++) {
            size_t wrong = chosen[i] % MOST_PIECES;
            bad.device[wrong] = i ? devices[wrong % ALLOCATIONS] + EACH - 1 : 0;
            first = wrong < first ? wrong : first;
        }
        char index[32];
        snprintf(index, sizeof index, "piece %zu: ", first);
        assert_refused(upload_pieces(s.copier, &bad), index);
    }
    assert_int_equal(info_of(s.copier).staged_bytes, 0);

    uint64_t queries = on_mock() ? cushim_mock_calls("cuPointerGetAttributes") : 0;
    assert_ok(upload_pieces(s.copier, &list));
    assert_true(!on_mock() || cushim_mock_calls("cuPointerGetAttributes") - queries < MOST_PIECES / 5);
    for (size_t i = 0; i < ALLOCATIONS; i++) {
        assert_device_holds(devices[i], host + i * EACH, EACH);
        assert_ok(cushim_free(devices[i]));
    }
    free_pages(host, ALL);
    close_scene(&s);
}

static void a_captured_batch_becomes_copy_nodes(void **state) {
    (void)state;
    scene s = open_scene();
    CUgraph graph;
    CUgraphExec runnable;
    size_t nodes;
    cushim_ptr scratch;
    pieces bad = s.list;
    bad.bytes[0]++;
    assert_ok(cuStreamBeginCapture(s.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_refused(queue_upload(s.copier, &bad, s.stream), "piece 0");
    assert_ok(cushim_alloc_async(&scratch, BYTES, s.stream));
    pieces list = tiles(scratch, s.host, COUNT, PIECE);
    assert_ok(queue_upload(s.copier, &list, s.stream));
    assert_ok(cushim_copy_async(s.device, scratch, BYTES, s.stream));
    assert_ok(cushim_free_async(scratch, s.stream));
    assert_ok(cuStreamEndCapture(s.stream, &graph));
    assert_ok(cuGraphGetNodes(graph, NULL, &nodes));
    assert_int_equal(nodes, COUNT + 3);
    assert_ok(cuGraphInstantiateWithFlags(&runnable, graph, 0));
    random_fill(&(uint64_t){4}, s.host, BYTES);
    assert_ok(cuGraphLaunch(runnable, s.stream));
    assert_ok(cushim_stream_synchronize(s.stream));
    assert_device_holds(s.device, s.host, BYTES);
    assert_ok(cuGraphExecDestroy(runnable));
    assert_ok(cuGraphDestroy(graph));
    close_scene(&s);
}

/* Each pair of calls that succeeds must have moved the right bytes, whatever failed on the way. */
static cushim_status life_with_batches(void *unused) {
    (void)unused;
    static unsigned char sent[BYTES];
    static unsigned char received[BYTES];
    static uint64_t seed;
    cushim_copier *copier = NULL;
    cushim_ptr device = 0;
    cushim_stream stream = NULL;
    cushim_copier_options options =
        CUSHIM_COPIER_OPTIONS(.threads = 1, .chunk_bytes = 1024, .staging_bytes = 2048);
    cushim_status status = cushim_copier_create(&copier, &options);
    status = status ? status : cushim_alloc(&device, BYTES);
    status = status ? status : cushim_stream_create(&stream, 0);
    for (size_t count = 3; count <= COUNT && status == CUSHIM_OK; count += COUNT - 3) {
        random_fill(&seed, sent, BYTES);
        pieces up = tiles(device, sent, count, PIECE);
        pieces down = tiles(device, received, count, PIECE);
        status = queue_upload(copier, &up, stream);
        status = status ? status : download_pieces(copier, &down);
        if (status == CUSHIM_OK)
            assert_memory_equal(sent, received, count * PIECE);
        else
            assert_contains(cushim_last_error(), "load_batch");
    }
    cushim_copier_destroy(copier);
    cushim_stream_destroy(stream);
    cushim_free(device);
    return status;
}

static void any_driver_call_may_fail(void **state) {
    (void)state;
    cushim_status errors[] = {CUSHIM_ERROR_OUT_OF_MEMORY, CUSHIM_ERROR_ILLEGAL_ADDRESS};
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        cushim_mock_sweep_options options = CUSHIM_MOCK_SWEEP_OPTIONS(.error = errors[i]);
        assert_true(sweep(life_with_batches, NULL, &options) > 60);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(refuses_bad_arguments),
        TEST(a_bad_piece_is_refused_by_its_index),
        TEST(a_hole_counts_only_within_a_piece),
        TEST(ordinary_neighbours_hide_no_overrun),
        TEST(each_mapping_of_a_reserved_range_counts),
        TEST(another_contexts_memory_is_left_to_the_driver),
        TEST(a_batch_keeps_its_place_in_its_stream),
        TEST(registered_sources_are_read_in_stream_order),
        TEST(the_first_batch_waits_for_no_other_stream),
        TEST(creation_outlasts_a_stream_that_waits_for_its_caller),
        TEST(destroying_behind_a_closed_gate_is_a_hang),
        TEST(a_packed_piece_that_leaves_its_pool_block_is_reported),
        TEST(a_memory_table_loads_no_kernel),
        TEST(pinned_pieces_do_not_block),
        TEST(a_source_for_managed_memory_is_free_on_return),
        TEST(a_bad_piece_is_found_anywhere_in_a_run),
        TEST(pieces_in_many_allocations_are_checked_as_if_in_order),
        TEST(a_captured_batch_becomes_copy_nodes),
        TEST(any_driver_call_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
