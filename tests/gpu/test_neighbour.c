/* A memory table beside a process that takes the device's memory. Only a real GPU shares its memory between
 * processes, and nothing else may run on it meanwhile. */
#include "../ipc/peer.h"
#include "../memtable/common.h"

#define ARRAY_BYTES (32 * MIB)

/* Takes all but `spared` bytes, in whatever pieces the driver gives, until it is told to stop. */
static void occupy(int socket, long spared) {
    cushim_ptr spare, taken[256];
    size_t count = 0;
    assert_ok(cushim_alloc(&spare, (size_t)spared));
    for (size_t bytes = (size_t)1 << 40; bytes >= 2 * MIB && count < sizeof taken / sizeof *taken;)
        if (cushim_alloc(&taken[count], bytes) == CUSHIM_OK)
            count++;
        else
            bytes /= 2;
    assert_ok(cushim_free(spare));
    TELL(socket);
    AWAIT(socket);
    while (count)
        assert_ok(cushim_free(taken[--count]));
}

static int crowd(size_t spared) {
    int socket = peer_run(occupy, (long)spared);
    AWAIT(socket);
    return socket;
}

static void make_way(int socket) {
    TELL(socket);
    peer_await();
    close(socket);
}

/* Gives the evictions of two passes. */
static uint64_t update_twice(const world *w) {
    uint64_t before = table_stats(w->table).evictions;
    for (int i = 0; i < 2 * ARRAYS; i++)
        increment(w, i % ARRAYS, w->streams[i % 2]);
    return table_stats(w->table).evictions - before;
}

static void memory_that_another_process_takes_only_causes_eviction(void **state) {
    (void)state;
    peer_start(NULL);
    for (memory_kind kind = 0; kind < KINDS; kind++) {
        world w = open_world_with(NULL, ARRAY_BYTES, kind);
        int socket = crowd(2 * ARRAY_BYTES);
        assert_in_range(update_twice(&w), 10, 11);
        make_way(socket);
        assert_int_equal(update_twice(&w), 0);

        assert_ok(cushim_memtable_reclaim(w.table, 0));
        socket = crowd(0);
        assert_fails(cushim_memtable_acquire(w.entries[0], &(cushim_ptr){0}, READ, w.streams[0]),
                     CUSHIM_ERROR_OUT_OF_MEMORY, "no room for a working set of 33554432 bytes");
        make_way(socket);
        assert_int_equal(update_twice(&w), 0);
        for (int i = 0; i < ARRAYS; i++)
            assert_array(&w, i, 10 * i + 6);
        close_world(&w);
    }
    peer_stop();
}

int main(int count, char **arguments) {
    peer_main(count, arguments);
    const struct CMUnitTest tests[] = {PEER_TEST(memory_that_another_process_takes_only_causes_eviction)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
