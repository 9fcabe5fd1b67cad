/* Random operations on shared arrays under a tiny budget. Each array is full of one value, which the model
 * keeps, and changes only while the array is held for writing. Every reader on a stream copies the array's
 * ends out, to be compared at the end. */
#include "common.h"

enum { SHARED = 10, THREADS = 4, STREAMS = 3, LARGEST = 6000, BUDGET = 20 << 10, SET = 3 };

typedef struct {
    cushim_memtable_entry *entry;
    unsigned char *host;
    size_t bytes;
    unsigned char value;
} array;

typedef struct {
    cushim_memtable *table;
    cushim_function add;
    array arrays[SHARED + THREADS]; /* then one for each thread alone, which it may remove */
} model;

typedef struct {
    model *m;
    array *own;
    uint64_t seed;
    size_t steps;
    cushim_stream streams[STREAMS];
    unsigned char *seen; /* pinned */
    unsigned char *expected;
    size_t checks;
} player;

static array *pick(player *p) {
    size_t index = random_below(&p->seed, SHARED + 1);
    return index < SHARED ? &p->m->arrays[index] : p->own;
}

static cushim_access pick_access(player *p) {
    return (cushim_access[]){READ, READ, BOTH, BOTH, WRITE}[random_below(&p->seed, 5)];
}

static cushim_status wrong(const char *what) {
    return cushim_set_last_error(CUSHIM_ERROR_UNKNOWN, "the model", what);
}

static cushim_status work_on(player *p, array *a, const cushim_memtable_use *use, cushim_stream stream) {
    for (size_t end = 0; end < 2 && (use->access & READ); end++) {
        PASS(cushim_download_async(p->seen + p->checks, use->ptr + end * (a->bytes - 1), 1, stream));
        p->expected[p->checks++] = a->value;
    }
    if (use->access == READ)
        return CUSHIM_OK;
    a->value += 3;
    return use->access == BOTH ? launch_add(p->m->add, use->ptr, a->bytes, 3, stream)
                               : cushim_memset_async(use->ptr, a->value, a->bytes, stream);
}

static cushim_status on_device(player *p) {
    cushim_stream stream = p->streams[random_below(&p->seed, STREAMS)];
    size_t count = 1 + random_below(&p->seed, SET);
    array *arrays[SET];
    cushim_memtable_use uses[SET];
    for (size_t i = 0; i < count; i++) {
        arrays[i] = pick(p);
        uses[i] = (cushim_memtable_use){.entry = arrays[i]->entry, .access = pick_access(p)};
    }
    PASS(cushim_memtable_acquire_many(uses, count, stream));
    for (size_t i = 0; i < count; i++)
        PASS(work_on(p, arrays[i], &uses[i], stream));
    return cushim_memtable_release_many(uses, count, stream);
}

static cushim_status on_host(player *p) {
    array *a = pick(p);
    cushim_access access = pick_access(p);
    PASS(cushim_memtable_acquire_host(a->entry, access));
    if ((access & READ) && !is_all(a->host, a->bytes, a->value))
        return wrong("the host has read stale data");
    if (access & WRITE)
        memset(a->host, a->value += 5, a->bytes);
    return cushim_memtable_release_host(a->entry);
}

static cushim_status renew(player *p) {
    array *a = p->own;
    bool write_back = random_below(&p->seed, 2);
    PASS(cushim_memtable_remove(a->entry, write_back));
    if (write_back && !is_all(a->host, a->bytes, a->value))
        return wrong("a removed array is stale");
    a->bytes = 1 + random_below(&p->seed, LARGEST);
    memset(a->host, ++a->value, a->bytes);
    return cushim_memtable_add(p->m->table, &a->entry, a->host, a->bytes);
}

static cushim_status step(player *p) {
    switch (random_below(&p->seed, 40)) {
    case 0:
        return cushim_memtable_reclaim(p->m->table, random_below(&p->seed, BUDGET));
    case 1:
        return cushim_memtable_flush_all(p->m->table);
    case 2:
        return cushim_memtable_flush(pick(p)->entry);
    case 3:
        PASS(cushim_memtable_invalidate(p->own->entry));
        memset(p->own->host, ++p->own->value, p->own->bytes);
        return CUSHIM_OK;
    case 4:
    case 5:
        PASS(cushim_stream_destroy(p->streams[1]));
        return cushim_stream_create(&p->streams[1], CUSHIM_STREAM_NON_BLOCKING);
    case 6:
    case 7:
        return renew(p);
    case 8:
    case 9:
        return cushim_memtable_prefetch(pick(p)->entry);
    default:
        return random_below(&p->seed, 7) ? on_device(p) : on_host(p);
    }
}

static void *play(void *argument) {
    player *p = argument;
    IN_THREAD(cushim_stream_create(&p->streams[1], CUSHIM_STREAM_NON_BLOCKING));
    for (size_t i = 0; i < p->steps; i++)
        IN_THREAD(step(p));
    IN_THREAD(cushim_stream_destroy(p->streams[1]));
    return NULL;
}

static void run(size_t threads, uint64_t seed, size_t steps) {
    model m;
    cushim_module module;
    assert_ok(cushim_module_load(&module, test_ptx));
    assert_ok(cushim_module_get_function(module, &m.add, "add"));
    assert_ok(
        cushim_memtable_create(&m.table, TABLE_OPTIONS(.budget_bytes = BUDGET, .copier = &small_copier)));
    for (size_t i = 0; i < COUNT_OF(m.arrays); i++) {
        array *a = &m.arrays[i];
        *a = (array){.host = i % 2 ? NULL : test_malloc(LARGEST), .bytes = 1 + random_below(&seed, LARGEST)};
        if (!a->host)
            assert_ok(cushim_host_alloc((void **)&a->host, LARGEST, 0));
        memset(a->host, a->value, a->bytes);
        assert_ok(cushim_memtable_add(m.table, &a->entry, a->host, a->bytes));
    }
    cushim_stream common = new_stream();
    player players[THREADS];
    pthread_t running[THREADS];
    for (size_t i = 0; i < threads; i++) {
        players[i] = (player){.m = &m,
                              .own = &m.arrays[SHARED + (i + seed) % THREADS],
                              .seed = seed + 1000 * i,
                              .steps = steps,
                              .streams = {CUSHIM_STREAM_PER_THREAD, NULL, common},
                              .expected = test_malloc(2 * SET * steps)};
        assert_ok(cushim_host_alloc((void **)&players[i].seen, 2 * SET * steps, 0));
        running[i] = start(play, &players[i]);
    }
    for (size_t i = 0; i < threads; i++)
        finish(running[i]);
    cushim_memtable_stats stats = table_stats(m.table);
    assert_true(stats.peak_bytes <= BUDGET && stats.evictions > steps / 4 && stats.hits > steps / 8);
    assert_ok(cushim_stream_destroy(common) | cushim_memtable_destroy(m.table, true));

    for (const player *p = players; p < players + threads; p++) {
        assert_memory_equal(p->seen, p->expected, p->checks);
        assert_ok(cushim_host_free(p->seen));
        test_free(p->expected);
    }
    for (size_t i = 0; i < COUNT_OF(m.arrays); i++) {
        assert_true(is_all(m.arrays[i].host, m.arrays[i].bytes, m.arrays[i].value));
        if (i % 2)
            assert_ok(cushim_host_free(m.arrays[i].host));
        else
            test_free(m.arrays[i].host);
    }
    assert_ok(cushim_module_unload(module));
}

/* CUSHIM_TEST_SEEDS asks for a longer run. */
static uint64_t seeds(void) {
    const char *text = getenv("CUSHIM_TEST_SEEDS");
    return text ? strtoull(text, NULL, 10) : 3;
}

static void one_thread(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < seeds(); seed++)
        run(1, seed, 800);
}

static void four_threads(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < seeds(); seed++)
        run(THREADS, seed, 300);
}

static void on_an_old_driver_with_less_memory_than_the_budget(void **state) {
    (void)state;
    USE_MOCK(.driver_version = 11040, .memory_bytes = 19 << 10);
    run(2, 9, 400);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(one_thread), TEST(four_threads),
                                       TEST(on_an_old_driver_with_less_memory_than_the_budget)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
