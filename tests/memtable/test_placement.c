/* Where a table with a large budget places arrays: small ones do not pin large segments. The arrays are only
 * written on the device and never written back, so their host memory stays untouched. */
#include "common.h"
#include "pages.h"

#define BUDGET (480 * MIB)

typedef struct {
    cushim_memtable_entry *entry;
    void *host; /* not from malloc(), which fills it under the MALLOC_PERTURB_ that Meson sets */
    size_t bytes;
} array;

static cushim_memtable *new_table(size_t budget) {
    cushim_memtable *table;
    assert_ok(cushim_memtable_create(&table, TABLE_OPTIONS(.budget_bytes = budget, .copier = &small_copier)));
    return table;
}

static array add_array(cushim_memtable *table, size_t bytes) {
    array added = {.host = new_pages(bytes), .bytes = bytes};
    assert_ok(cushim_memtable_add(table, &added.entry, added.host, bytes));
    return added;
}

static array add_resident(cushim_memtable *table, size_t bytes) {
    array added = add_array(table, bytes);
    assert_ok(cushim_memtable_acquire(added.entry, &(cushim_ptr){0}, WRITE, NULL));
    assert_ok(cushim_memtable_release(added.entry, NULL));
    assert_ok(cushim_memtable_invalidate(added.entry));
    return added;
}

static void remove_array(array removed) {
    assert_ok(cushim_context_synchronize());
    assert_ok(cushim_memtable_remove(removed.entry, false));
    free_pages(removed.host, removed.bytes);
}

static void a_small_array_does_not_pin_the_segment_of_a_removed_one(void **state) {
    (void)state;
    const size_t sizes[] = {400 * MIB, BUDGET};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        USE_MOCK(.memory_bytes = 512 * MIB);
        cushim_memtable *table = new_table(BUDGET);
        remove_array(add_resident(table, sizes[i]));
        array small = add_resident(table, 256);
        cushim_ptr other;
        assert_ok(cushim_alloc(&other, 500 * MIB));
        assert_ok(cushim_free(other));
        assert_int_equal(table_stats(table).evictions, 0);
        remove_array(small);
        assert_ok(cushim_memtable_destroy(table, false));
    }
}

/* The first array leaves a segment behind, which may be all that the budget or the device allows. */
static void nor_one_that_other_arrays_have_reused(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int bound_by_device = 0; bound_by_device < 2; bound_by_device++) {
        USE_MOCK(.memory_bytes = bound_by_device ? BUDGET : 2 * BUDGET);
        cushim_memtable *table = new_table(BUDGET + (bound_by_device ? 32 * MIB : 0));
        for (int round = 0; round < 40; round++) {
            remove_array(add_resident(table, BUDGET - random_below(&seed, 4) * 64 * MIB));
            array large =
                add_resident(table, (8 * MIB << random_below(&seed, 6)) + random_below(&seed, 8 * MIB));
            array small = add_resident(table, 256 << random_below(&seed, 13));
            remove_array(large);
            assert_ok(cushim_memtable_reclaim(table, SIZE_MAX));
            assert_in_range(table_stats(table).reserved_bytes, 256, 64 * MIB);
            remove_array(small);
            assert_ok(cushim_memtable_reclaim(table, SIZE_MAX));
        }
        assert_int_equal(table_stats(table).evictions, 0);
        assert_ok(cushim_memtable_destroy(table, false));
    }
}

static void nor_a_segment_that_many_arrays_have_filled(void **state) {
    (void)state;
    USE_MOCK(.memory_bytes = 2 * BUDGET);
    const size_t sizes[] = {2 * MIB, 20 * MIB};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        cushim_memtable *table = new_table(2 * BUDGET);
        array arrays[BUDGET / (2 * MIB)];
        size_t count = BUDGET / sizes[i];
        for (size_t n = 0; n < count; n++)
            arrays[n] = add_resident(table, sizes[i]);
        array small = add_resident(table, 256);
        while (count)
            remove_array(arrays[--count]);
        assert_ok(cushim_memtable_reclaim(table, SIZE_MAX));
        assert_in_range(table_stats(table).reserved_bytes, 256, 64 * MIB);
        remove_array(small);
        assert_ok(cushim_memtable_destroy(table, false));
    }
}

static void large_arrays_share_a_large_segment(void **state) {
    (void)state;
    USE_MOCK();
    cushim_memtable *table = new_table(BUDGET);
    remove_array(add_resident(table, 400 * MIB));
    array arrays[4];
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        arrays[i] = add_resident(table, 40 * MIB * (i + 1));
    assert_int_equal(table_stats(table).reserved_bytes, 400 * MIB);
    assert_int_equal(table_stats(table).evictions, 0);
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        remove_array(arrays[i]);
    assert_ok(cushim_memtable_destroy(table, false));
}

static void small_and_large_arrays_fill_the_budget_together(void **state) {
    (void)state;
    USE_MOCK();
    cushim_memtable *table = new_table(BUDGET);
    uint64_t seed = 2;
    for (int round = 0; round < 40; round++) {
        enum { COUNT = 6 };
        array arrays[COUNT];
        cushim_memtable_use uses[COUNT];
        size_t left = BUDGET;
        for (size_t i = 0; i < COUNT; i++) {
            size_t bytes = i < COUNT - 1 ? (size_t)256 << random_below(&seed, 19) : left;
            left -= bytes;
            arrays[i] = random_below(&seed, 2) ? add_resident(table, bytes) : add_array(table, bytes);
            uses[(i + (size_t)round) % COUNT] =
                (cushim_memtable_use){.entry = arrays[i].entry, .access = WRITE};
        }
        assert_ok(cushim_memtable_acquire_many(uses, COUNT, NULL));
        assert_ok(cushim_memtable_release_many(uses, COUNT, NULL));
        assert_int_equal(table_stats(table).resident_bytes, BUDGET);
        for (size_t i = 0; i < COUNT; i++)
            remove_array(arrays[i]);
    }
    assert_int_equal(table_stats(table).peak_bytes, BUDGET);
    assert_ok(cushim_memtable_destroy(table, false));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_small_array_does_not_pin_the_segment_of_a_removed_one),
        TEST(nor_one_that_other_arrays_have_reused),
        TEST(nor_a_segment_that_many_arrays_have_filled),
        TEST(large_arrays_share_a_large_segment),
        TEST(small_and_large_arrays_fill_the_budget_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
