/* The order that the table keeps between streams, and what it lets overlap. */
#include "common.h"

static void readers_follow_the_writer_and_a_writer_all_readers(void **state) {
    (void)state;
    world w = open_world(2, PINNED);
    cushim_stream streams[] = {w.streams[0], w.streams[1], new_stream(), new_stream()};
    for (int stalled = 0; stalled < 3; stalled++) {
        increment(&w, 0, streams[3]);
        void *gate = gate_close(streams[stalled]);
        for (int i = 0; i < 6; i++) {
            assert_ok(
                cushim_download_async(w.hosts[5] + i, hold(&w, 0, READ, streams[i % 3]), 1, streams[i % 3]));
            assert_ok(cushim_memtable_release(w.entries[0], streams[i % 3]));
        }
        assert_ok(cushim_stream_synchronize(streams[(stalled + 1) % 3]));
        increment(&w, 0, streams[3]);
        assert_false(is_idle(streams[3]));
        gate_open(gate);
        assert_true(is_all(w.hosts[5], 6, 2 * stalled + 1));
    }
    assert_ok(cushim_stream_destroy(streams[2]) | cushim_stream_destroy(streams[3]));
    close_world(&w);
}

static void a_hit_costs_one_event_and_no_wait(void **state) {
    (void)state;
    USE_MOCK();
    world w = open_world(2, PINNED);
    increment(&w, 0, w.streams[0]);
    uint64_t records = cushim_mock_calls("cuEventRecord");
    uint64_t waits = cushim_mock_calls("cuStreamWaitEvent");
    for (int i = 0; i < 300; i++)
        touch(&w, 0, i % 2 ? READ : BOTH, w.streams[0]);
    assert_int_equal(cushim_mock_calls("cuEventRecord") - records, 300);
    assert_int_equal(cushim_mock_calls("cuStreamWaitEvent"), waits);
    /* Beside the record, one question in each call. */
    for (int which = 0; which < 3; which++) {
        cushim_stream stream = (cushim_stream[]){w.streams[1], NULL, CUSHIM_STREAM_PER_THREAD}[which];
        for (int i = 0; i < 100; i++)
            touch(&w, 0, BOTH, stream);
        uint64_t calls = cushim_mock_calls(NULL);
        touch(&w, 0, READ, stream);
        touch(&w, 0, BOTH, stream);
        assert_int_equal(cushim_mock_calls(NULL) - calls, 6);
    }
    close_world(&w);
}

static void a_use_older_than_the_ring_of_events_is_still_awaited(void **state) {
    (void)state;
    world w = open_world(2, PINNED);
    for (int later = 62; later < 67; later++) {
        touch(&w, 1, READ, w.streams[0]);
        touch(&w, 0, READ, w.streams[0]);
        void *gate = gate_close(w.streams[0]);
        increment(&w, 0, w.streams[0]);
        for (int i = 0; i < later; i++)
            touch(&w, 1, READ, w.streams[0]);
        increment(&w, 0, w.streams[1]);
        assert_false(is_idle(w.streams[1]));
        gate_open(gate);
    }
    assert_array(&w, 0, 10);
    close_world(&w);
}

static void pinned_victims_with_pending_work_block_nobody(void **state) {
    (void)state;
    world w = open_world(1, PINNED);
    increment(&w, 0, w.streams[0]);
    void *gate = gate_close(w.streams[0]);
    for (int i = 0; i < 2 * ARRAYS; i++)
        increment(&w, i % ARRAYS, w.streams[i % 2]);
    assert_false(is_idle(w.streams[1]));
    gate_open(gate);
    assert_array(&w, 0, 3);
    assert_array(&w, 5, 52);
    close_world(&w);
}

static void a_removed_arrays_memory_waits_for_its_work(void **state) {
    (void)state;
    world w = open_world(2, PINNED);
    increment(&w, 0, w.streams[0]);
    void *gate = gate_close(w.streams[0]);
    cushim_ptr block = touch(&w, 0, READ, w.streams[0]);
    increment(&w, 0, w.streams[0]);
    assert_ok(cushim_memtable_remove(w.entries[0], false));
    increment(&w, 1, w.streams[1]);
    assert_array(&w, 1, 11);
    assert_int_equal(touch(&w, 2, BOTH, w.streams[1]), block);
    assert_false(is_idle(w.streams[1]));
    gate_open(gate);
    assert_array(&w, 2, 20);
    assert_int_equal(table_stats(w.table).evictions, 0);
    close_world(&w);
}

/* A driver may give a new stream the handle of one that was destroyed. */
static cushim_driver *plain;
static CUstream alias_target;
#define ALIAS ((CUstream)0x1000)
#define REAL(stream) ((stream) == ALIAS ? alias_target : (stream))
static CUresult alias_record(CUevent event, CUstream stream) {
    return plain->cuEventRecord(event, REAL(stream));
}
static CUresult alias_wait(CUstream stream, CUevent event, unsigned flags) {
    return plain->cuStreamWaitEvent(REAL(stream), event, flags);
}
static CUresult alias_id(CUstream stream, unsigned long long *out) {
    return plain->cuStreamGetId(REAL(stream), out);
}
static CUresult alias_context(CUstream stream, CUcontext *out) {
    return plain->exact_cuStreamGetCtx(REAL(stream), out);
}

static void a_handle_that_is_reused_is_another_stream(void **state) {
    (void)state;
    int versions[] = {11040, 13000};
    for (size_t v = 0; v < COUNT_OF(versions); v++) {
        USE_MOCK(.driver_version = versions[v]);
        cushim_driver *table = cushim_mock_table();
        assert_ok(cushim_driver_clone(&plain, table));
        table->cuEventRecord = alias_record;
        table->cuStreamWaitEvent = alias_wait;
        table->exact_cuStreamGetCtx = alias_context;
        if (versions[v] >= 12000)
            table->cuStreamGetId = alias_id;
        world w = open_world(1, PINNED);
        void *gate = gate_close(w.streams[0]);
        for (int i = 0; i < 2; i++) {
            alias_target = w.streams[i];
            assert_ok(launch_add(w.add, hold(&w, 0, BOTH, ALIAS), SIZE, 1, alias_target));
            assert_ok(cushim_memtable_release(w.entries[0], ALIAS));
        }
        assert_false(is_idle(w.streams[1]));
        gate_open(gate);
        assert_array(&w, 0, 2);
        close_world(&w);
        assert_ok(cushim_driver_destroy(plain));
    }
}

static void large_ordinary_arrays_are_written_back_during_the_upload_before(void **state) {
    (void)state;
    for (memory_kind kind = 0; kind < KINDS; kind++) {
        world w = open_world_with(TABLE_OPTIONS(.budget_bytes = 8 * MIB), 4 * MIB, kind);
        for (int i = 0; i < 4; i++) {
            assert_ok(cushim_memset_async(hold(&w, i, BOTH, NULL), 100 + i, w.bytes, NULL));
            assert_ok(cushim_memtable_release(w.entries[i], NULL) | cushim_stream_synchronize(NULL));
        }
        assert_int_equal(table_stats(w.table).evictions, 2);
        assert_copies(&w, 4, kind == PAGEABLE ? 3 : 2);
        assert_ok(cushim_memset_async(hold(&w, 2, BOTH, NULL), 7, w.bytes, NULL));
        assert_ok(cushim_memtable_release(w.entries[2], NULL));
        for (int i = 0; i < 4; i++)
            assert_array(&w, i, i == 2 ? 7 : 100 + i);
        close_world(&w);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(readers_follow_the_writer_and_a_writer_all_readers),
        TEST(a_hit_costs_one_event_and_no_wait),
        TEST(a_use_older_than_the_ring_of_events_is_still_awaited),
        TEST(pinned_victims_with_pending_work_block_nobody),
        TEST(a_removed_arrays_memory_waits_for_its_work),
        TEST(a_handle_that_is_reused_is_another_stream),
        TEST(large_ordinary_arrays_are_written_back_during_the_upload_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
