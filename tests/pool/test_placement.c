/* Where the pool places blocks: small ones do not pin large segments, and half of the capacity is always
 * served. */
#include "common.h"

#include <cushim/ipc.h>

#define GIB ((size_t)1 << 30)

typedef enum { BY_LIMIT, BY_DEVICE, BY_NEIGHBOUR, BOUNDS } bound;

/* A pool that can hold `capacity`, for one of three reasons. The caller frees `neighbour`. */
static cushim_pool *bounded_pool(bound how, size_t capacity, cushim_ptr *neighbour) {
    *neighbour = 0;
    if (how == BY_LIMIT)
        return NEW_POOL(.limit_bytes = capacity);
    USE_MOCK(.memory_bytes = how == BY_DEVICE ? capacity : 4 * capacity);
    cushim_pool *pool = NEW_POOL();
    if (how == BY_NEIGHBOUR)
        assert_ok(cushim_alloc(neighbour, 3 * capacity));
    return pool;
}

static void a_small_block_does_not_pin_a_large_segment(void **state) {
    (void)state;
    /* In thousandths of the capacity. After the second scratch block there is no room to grow. */
    const size_t scratch[] = {550, 1000};
    const size_t kept[] = {1, 40, 200};
    const size_t unit = 512 * KIB;
    for (bound how = 0; how < BOUNDS; how++)
        for (size_t i = 0; i < COUNT_OF(scratch) * COUNT_OF(kept); i++) {
            cushim_ptr neighbour;
            cushim_pool *pool = bounded_pool(how, 1000 * unit, &neighbour);
            size_t small = kept[i / 2] * unit;
            assert_ok(cushim_pool_free(pool, take(pool, scratch[i % 2] * unit, NULL), NULL));
            take(pool, small, NULL);
            assert_ok(cushim_pool_free(pool, take(pool, 790 * unit, NULL), NULL) | cushim_pool_trim(pool, 0));
            assert_in_range(pool_stats(pool).reserved_bytes, small, small + 2 * MIB);
            assert_ok(cushim_pool_destroy(pool) | cushim_free(neighbour));
        }
}

/* One large block is live at a time, and may reuse the segment of an earlier one. */
static void nor_one_that_a_smaller_large_block_has_reused(void **state) {
    (void)state;
    const size_t capacities[] = {GIB, 192 * MIB};
    for (unsigned i = 0; i < BOUNDS * COUNT_OF(capacities); i++) {
        size_t capacity = capacities[i / BOUNDS];
        uint64_t seed = i;
        cushim_ptr neighbour;
        cushim_pool *pool = bounded_pool(i % BOUNDS, capacity, &neighbour);
        cushim_stream streams[] = {NULL, new_stream()};
        for (int round = 0; round < 100; round++) {
            for (size_t n = 1 + random_below(&seed, 3); n > 0; n--) {
                size_t bytes = capacity / 24 / MIB * MIB * (4 + random_below(&seed, 20));
                cushim_stream stream = streams[random_below(&seed, 2)];
                assert_ok(cushim_pool_free(
                    pool, take(pool, random_below(&seed, 3) ? bytes : capacity, stream), stream));
            }
            cushim_ptr large = take(pool, capacity / 8 + random_below(&seed, capacity / 4 * 3), NULL);
            cushim_ptr small = take(pool, 256, streams[random_below(&seed, 2)]);
            assert_ok(cushim_pool_free(pool, large, NULL) | cushim_pool_trim(pool, 0));
            assert_in_range(pool_stats(pool).reserved_bytes, 256, capacity / 32);
            assert_ok(cushim_pool_free(pool, small, NULL) | cushim_pool_trim(pool, 0));
        }
        assert_ok(cushim_pool_destroy(pool) | cushim_free(neighbour) | cushim_stream_destroy(streams[1]));
    }
}

static void a_full_pool_reuses_a_giant_segment_if_small_blocks_have_room(void **state) {
    (void)state;
    USE_MOCK(.memory_bytes = GIB);
    cushim_pool *pool = NEW_POOL();
    /* A new segment for the same size would be rounded up to the same pages. */
    for (int i = 0; i < 3; i++)
        assert_ok(cushim_pool_free(pool, take(pool, GIB - MIB, NULL), NULL));
    assert_int_equal(pool_stats(pool).driver_allocs, 1);
    assert_ok(cushim_pool_trim(pool, 0));

    cushim_ptr giant = take(pool, 900 * MIB, NULL);
    assert_ok(cushim_pool_free(pool, take(pool, 124 * MIB, NULL), NULL));
    assert_ok(cushim_pool_free(pool, giant, NULL));
    uint64_t calls = cushim_mock_calls(NULL);
    assert_int_equal(take(pool, 700 * MIB, NULL), giant);
    assert_int_equal(cushim_mock_calls(NULL), calls);
    assert_ok(cushim_pool_destroy(pool));
}

static void small_blocks_in_a_leftover_keep_the_rest_in_one_piece(void **state) {
    (void)state;
    cushim_pool *pool = NEW_POOL(.limit_bytes = GIB);
    assert_ok(cushim_pool_free(pool, take(pool, 900 * MIB, NULL), NULL));
    cushim_ptr large = take(pool, 600 * MIB, NULL);
    take(pool, 124 * MIB, NULL);
    uint64_t seed = 1;
    size_t rest = 900 * MIB;
    for (int round = 0; round < 50; round++) {
        size_t small = 256 * (1 + random_below(&seed, 1000));
        take(pool, small, NULL);
        rest -= small;
        assert_ok(cushim_pool_free(pool, large, NULL));
        assert_ok(cushim_pool_free(pool, take(pool, rest, NULL), NULL));
        large = take(pool, 100 * MIB + random_below(&seed, 700 * MIB), NULL);
    }
    assert_ok(cushim_pool_destroy(pool));
}

static void a_small_pool_does_not_put_a_small_block_behind_a_large_one(void **state) {
    (void)state;
    for (size_t bytes = 4 * MIB; bytes < 64 * MIB; bytes += 8 * MIB) {
        cushim_pool *pool = NEW_POOL(.limit_bytes = 64 * MIB);
        assert_ok(cushim_pool_free(pool, take(pool, 64 * MIB, NULL), NULL));
        cushim_ptr large = take(pool, bytes, NULL);
        take(pool, 256, NULL);
        assert_ok(cushim_pool_free(pool, large, NULL));
        take(pool, 62 * MIB, NULL);
        assert_ok(cushim_pool_destroy(pool));
    }
}

static void the_leftover_of_the_smallest_segment_is_used_first(void **state) {
    (void)state;
    cushim_pool *pool = NEW_POOL(.limit_bytes = GIB);
    assert_ok(cushim_pool_free(pool, take(pool, 900 * MIB, NULL), NULL));
    cushim_ptr giant = take(pool, 899 * MIB, NULL);
    assert_ok(cushim_pool_free(pool, take(pool, 124 * MIB, NULL), NULL));
    take(pool, 100 * MIB, NULL);
    take(pool, 256, NULL);
    assert_ok(cushim_pool_free(pool, giant, NULL) | cushim_pool_trim(pool, 0));
    assert_int_equal(pool_stats(pool).reserved_bytes, 124 * MIB);
    assert_ok(cushim_pool_destroy(pool));
}

static void a_large_segment_is_reused_without_the_driver(void **state) {
    (void)state;
    USE_MOCK();
    cushim_pool *pool = NEW_POOL();
    cushim_ptr first = take(pool, 300 * MIB, NULL);
    assert_ok(cushim_pool_free(pool, first, NULL));
    uint64_t calls = cushim_mock_calls(NULL);
    for (size_t bytes = 200 * MIB; bytes <= 300 * MIB; bytes += 10 * MIB) {
        assert_int_equal(take(pool, bytes, NULL), first);
        assert_int_equal(pool_stats(pool).live_bytes, bytes);
        assert_ok(cushim_pool_free(pool, first, NULL));
    }
    assert_int_equal(cushim_mock_calls(NULL), calls);
    assert_int_not_equal(take(pool, 199 * MIB, NULL), first);
    assert_ok(cushim_pool_destroy(pool));
}

static void what_a_large_block_leaves_over_is_used_last(void **state) {
    (void)state;
    cushim_pool *pool = NEW_POOL(.limit_bytes = 400 * MIB);
    cushim_stream other = new_stream();
    assert_ok(cushim_pool_free(pool, take(pool, 300 * MIB, NULL), NULL));
    cushim_ptr large = take(pool, 200 * MIB, NULL);
    assert_int_not_equal(take(pool, 100 * MIB, NULL), large + 200 * MIB);
    cushim_ptr rest = take(pool, 100 * MIB, other);
    assert_int_equal(rest, large + 200 * MIB);
    assert_ok(cushim_pool_free(pool, large, NULL) | cushim_pool_free(pool, rest, other));
    assert_int_equal(take(pool, 300 * MIB, NULL), large);
    assert_int_equal(pool_stats(pool).driver_frees, 0);
    assert_ok(cushim_pool_destroy(pool) | cushim_stream_destroy(other));
}

static void a_full_pool_wastes_a_little_rather_than_block(void **state) {
    (void)state;
    cushim_pool *pool = NEW_POOL(.limit_bytes = 256 * MIB);
    cushim_ptr blocks[8];
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = take(pool, 32 * MIB, NULL);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        assert_ok(cushim_pool_free(pool, blocks[i], NULL));
    /* Each wastes 16 MiB, and a quarter of the limit may be wasted. */
    for (uint64_t i = 1; i <= 5; i++) {
        take(pool, 16 * MIB, NULL);
        assert_int_equal(pool_stats(pool).driver_frees, i == 5);
    }
    assert_ok(cushim_pool_destroy(pool));
}

static void blocks_of_any_size_can_be_exported(void **state) {
    (void)state;
#ifndef __linux__
    skip();
#endif
    cushim_pool *pool = NEW_POOL(.limit_bytes = 512 * MIB);
    for (size_t bytes = 256; bytes <= 256 * MIB; bytes *= 16) {
        cushim_ipc_handle handle;
        cushim_ipc_info info = CUSHIM_IPC_INFO();
        assert_ok(cushim_ipc_memory_export(&handle, take(pool, bytes, NULL), bytes));
        assert_ok(cushim_ipc_handle_unpack(&info, &handle));
        assert_int_equal(info.bytes, bytes);
    }
    assert_ok(cushim_pool_destroy(pool));
}

/* Random traces */

enum { STREAMS = 8, REQUESTS = 1500 };

typedef enum {
    STEADY,
    FREED_ELSEWHERE, /* on a random stream */
    IN_PHASES,       /* large blocks, then small ones, then large ones */
    SMALL_ONES_LAST, /* they are seldom chosen to be freed */
    SHAPES
} shape;

typedef struct {
    cushim_ptr ptr;
    size_t bytes;
    cushim_stream stream;
} block;

typedef struct {
    cushim_pool *pool;
    size_t capacity;
    size_t most_live;
    unsigned octaves; /* of the sizes, below a sixteenth of the capacity */
    size_t stream_count;
    shape shape;
    int requests;
    uint64_t seed;
    cushim_stream streams[STREAMS];
    block *blocks;
    size_t count;
    size_t live;
} trace;

static size_t next_size(trace *t, int request) {
    size_t octave = random_below(&t->seed, t->octaves);
    if (t->shape == IN_PHASES)
        octave = request * 3 / t->requests == 1 ? 3 + octave % 4 : octave % 2;
    size_t most = t->capacity / 16 >> octave;
    return most - random_below(&t->seed, most / 2);
}

static cushim_status free_one(trace *t) {
    block *victim = &t->blocks[random_below(&t->seed, t->count)];
    if (t->shape == SMALL_ONES_LAST && victim->bytes < t->capacity / 1000 && random_below(&t->seed, 40))
        return CUSHIM_OK;
    cushim_stream stream =
        t->shape == FREED_ELSEWHERE ? t->streams[random_below(&t->seed, t->stream_count)] : victim->stream;
    PASS(cushim_pool_free(t->pool, victim->ptr, stream));
    t->live -= victim->bytes;
    *victim = t->blocks[--t->count];
    return CUSHIM_OK;
}

static cushim_status make_requests(trace *t) {
    for (int request = 0; request < t->requests; request++) {
        block next = {.bytes = next_size(t, request)};
        next.stream = t->streams[random_below(&t->seed, t->stream_count)];
        while (t->live + next.bytes > t->most_live)
            PASS(free_one(t));
        PASS(cushim_pool_alloc(t->pool, &next.ptr, next.bytes, next.stream));
        /* Some work keeps the streams busy under the lazy schedule, and lets the mock check the reuse. */
        if (request % 16 == 0)
            PASS(cushim_memset_async(next.ptr, 1, 1, next.stream));
        t->blocks[t->count++] = next;
        t->live += next.bytes;
    }
    return CUSHIM_OK;
}

static void *play(void *argument) {
    trace *t = argument;
    IN_THREAD(cushim_device_use(0));
    for (size_t i = 0; i < t->stream_count; i++)
        IN_THREAD(cushim_stream_create(&t->streams[i], CUSHIM_STREAM_NON_BLOCKING));
    t->blocks = calloc((size_t)t->requests, sizeof *t->blocks);
    cushim_status status = t->blocks ? make_requests(t) : CUSHIM_ERROR_OUT_OF_MEMORY;
    free(t->blocks);
    IN_THREAD(status);
    for (size_t i = 0; i < t->stream_count; i++)
        IN_THREAD(cushim_pool_forget_stream(t->pool, t->streams[i]) | cushim_stream_destroy(t->streams[i]));
    return NULL;
}

/* The threads share half of the capacity. */
static void assert_all_served(bound how, size_t threads, trace settings) {
    cushim_ptr neighbour;
    settings.pool = bounded_pool(how, settings.capacity, &neighbour);
    settings.most_live = settings.capacity / 2 / threads;
    trace traces[4];
    pthread_t running[COUNT_OF(traces)];
    for (size_t i = 0; i < threads; i++) {
        traces[i] = settings;
        traces[i].seed += 1000 * i;
        running[i] = start(play, &traces[i]);
    }
    for (size_t i = 0; i < threads; i++)
        finish(running[i]);
    size_t peak = pool_stats(settings.pool).peak_bytes;
    assert_true(peak >= settings.most_live / 2 && (how != BY_LIMIT || peak <= settings.capacity));
    assert_ok(cushim_pool_destroy(settings.pool) | cushim_free(neighbour));
}

static void half_of_the_capacity_is_always_served(void **state) {
    (void)state;
    const size_t capacities[] = {32 * MIB, GIB, 24 * GIB};
    const unsigned octaves[] = {13, 2, 7, 13};
    for (unsigned i = 0; i < BOUNDS * SHAPES; i++)
        assert_all_served(i / SHAPES, 1,
                          (trace){.capacity = capacities[i % (on_mock() ? 3 : 2)],
                                  .octaves = octaves[(i + i / SHAPES) % COUNT_OF(octaves)],
                                  .stream_count = 1 + i * 3 % STREAMS,
                                  .shape = i % SHAPES,
                                  .requests = REQUESTS,
                                  .seed = i});
}

static void long_lived_small_blocks_do_not_spread_over_the_capacity(void **state) {
    (void)state;
    assert_all_served(BY_LIMIT, 1,
                      (trace){.capacity = 64 * MIB,
                              .octaves = 8,
                              .stream_count = STREAMS,
                              .shape = SMALL_ONES_LAST,
                              .requests = 4 * REQUESTS});
}

static void also_to_several_threads(void **state) {
    (void)state;
    for (bound how = BY_LIMIT; how <= BY_DEVICE; how++)
        assert_all_served(
            how, 4,
            (trace){.capacity = 256 * MIB, .octaves = 10, .stream_count = 2, .requests = REQUESTS / 2});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_small_block_does_not_pin_a_large_segment),
        TEST(nor_one_that_a_smaller_large_block_has_reused),
        TEST(a_full_pool_reuses_a_giant_segment_if_small_blocks_have_room),
        TEST(small_blocks_in_a_leftover_keep_the_rest_in_one_piece),
        TEST(a_small_pool_does_not_put_a_small_block_behind_a_large_one),
        TEST(the_leftover_of_the_smallest_segment_is_used_first),
        TEST(a_large_segment_is_reused_without_the_driver),
        TEST(what_a_large_block_leaves_over_is_used_last),
        TEST(a_full_pool_wastes_a_little_rather_than_block),
        TEST(blocks_of_any_size_can_be_exported),
        TEST(half_of_the_capacity_is_always_served),
        TEST(long_lived_small_blocks_do_not_spread_over_the_capacity),
        TEST(also_to_several_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
