/* What the memory table's suites share. */
#ifndef CUSHIM_TESTS_MEMTABLE_COMMON_H
#define CUSHIM_TESTS_MEMTABLE_COMMON_H

#include "../pool/common.h"
#include "kernels.h"

#include <cushim/memtable.h>

#include <stdatomic.h>
#include <unistd.h>

#define READ CUSHIM_ACCESS_READ
#define WRITE CUSHIM_ACCESS_WRITE
#define BOTH CUSHIM_ACCESS_READ_WRITE
#define TABLE_OPTIONS(...) (&(cushim_memtable_options)CUSHIM_MEMTABLE_OPTIONS(__VA_ARGS__))

enum { SIZE = 4096, ARRAYS = 6 };
typedef enum { PAGEABLE, PINNED, KINDS } memory_kind;

/* With chunks so small that the tests' arrays are staged. */
static const cushim_copier_options small_copier =
    CUSHIM_COPIER_OPTIONS(.threads = 2, .chunk_bytes = 2048, .staging_bytes = 64 << 10);

static inline cushim_status launch_add(cushim_function add, cushim_ptr ptr, size_t bytes, uint32_t value,
                                       cushim_stream stream) {
    uint32_t count = (uint32_t)bytes;
    void *arguments[] = {&ptr, &count, &value};
    cushim_launch_options launch =
        CUSHIM_LAUNCH_OPTIONS(.grid = {.x = 1}, .block = {.x = 256}, .arguments = arguments);
    return cushim_launch(add, &launch, stream);
}

static inline bool is_all(const void *memory, size_t bytes, int value) {
    const unsigned char *at = memory;
    return !bytes || (at[0] == (unsigned char)value && memcmp(at, at + 1, bytes - 1) == 0);
}

/* A table of arrays that each start out full of ten times their number. */
typedef struct {
    cushim_memtable *table;
    cushim_memtable_entry *entries[ARRAYS];
    unsigned char *hosts[ARRAYS];
    size_t bytes;
    memory_kind kind;
    cushim_stream streams[2];
    cushim_module module;
    cushim_function add;
} world;

static inline world open_world_with(cushim_memtable_options *options, size_t bytes, memory_kind kind) {
    world w = {.bytes = bytes, .kind = kind, .streams = {new_stream(), new_stream()}};
    assert_ok(cushim_module_load(&w.module, test_ptx));
    assert_ok(cushim_module_get_function(w.module, &w.add, "add"));
    assert_ok(cushim_memtable_create(&w.table, options));
    for (int i = 0; i < ARRAYS; i++) {
        if (kind == PINNED)
            assert_ok(cushim_host_alloc((void **)&w.hosts[i], bytes, 0));
        else
            w.hosts[i] = test_malloc(bytes);
        memset(w.hosts[i], 10 * i, bytes);
        assert_ok(cushim_memtable_add(w.table, &w.entries[i], w.hosts[i], bytes));
    }
    return w;
}

/* With a budget of `room` arrays. */
static inline world open_world(size_t room, memory_kind kind) {
    return open_world_with(TABLE_OPTIONS(.budget_bytes = room * SIZE, .copier = &small_copier), SIZE, kind);
}

static inline void close_world(world *w) {
    assert_ok(cushim_memtable_destroy(w->table, true));
    for (int i = 0; i < ARRAYS; i++)
        if (w->kind == PINNED)
            assert_ok(cushim_host_free(w->hosts[i]));
        else
            test_free(w->hosts[i]);
    assert_ok(cushim_stream_destroy(w->streams[0]) | cushim_stream_destroy(w->streams[1]) |
              cushim_module_unload(w->module));
}

static inline cushim_memtable_stats table_stats(cushim_memtable *table) {
    cushim_memtable_stats stats = CUSHIM_MEMTABLE_STATS();
    assert_ok(cushim_memtable_get_stats(table, &stats));
    return stats;
}

static inline cushim_ptr hold(const world *w, int array, cushim_access access, cushim_stream stream) {
    cushim_ptr ptr;
    assert_ok(cushim_memtable_acquire(w->entries[array], &ptr, access, stream));
    return ptr;
}

static inline cushim_ptr touch(const world *w, int array, cushim_access access, cushim_stream stream) {
    cushim_ptr ptr = hold(w, array, access, stream);
    assert_ok(cushim_memtable_release(w->entries[array], stream));
    return ptr;
}

static inline void increment(const world *w, int array, cushim_stream stream) {
    assert_ok(launch_add(w->add, hold(w, array, BOTH, stream), w->bytes, 1, stream));
    assert_ok(cushim_memtable_release(w->entries[array], stream));
}

#define assert_array(w, array, value)                                                                        \
    do {                                                                                                     \
        assert_ok(cushim_memtable_acquire_host((w)->entries[array], READ));                                  \
        assert_int_equal((w)->hosts[array][0], value);                                                       \
        assert_true(is_all((w)->hosts[array], (w)->bytes, value));                                           \
        assert_ok(cushim_memtable_release_host((w)->entries[array]));                                        \
    } while (0)

#define assert_copies(w, up, down)                                                                           \
    do {                                                                                                     \
        assert_int_equal(table_stats((w)->table).uploads, up);                                               \
        assert_int_equal(table_stats((w)->table).write_backs, down);                                         \
    } while (0)

#endif
