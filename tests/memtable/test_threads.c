/* Threads that meet in a table: who waits for whom, and for how long. */
#include "common.h"

typedef struct {
    world *w;
    int array;
    int held_first; /* -1: none */
    pthread_barrier_t *meeting;
    cushim_status status;
    atomic_bool done;
} errand;

/* On a thread with no context. */
static void *write_array(void *argument) {
    errand *job = argument;
    cushim_memtable_entry **entries = job->w->entries;
    cushim_ptr ptr;
    if (job->held_first >= 0) {
        IN_THREAD(cushim_memtable_acquire(entries[job->held_first], &ptr, BOTH, CUSHIM_STREAM_PER_THREAD));
        pthread_barrier_wait(job->meeting);
    }
    job->status = cushim_memtable_acquire(entries[job->array], &ptr, BOTH, CUSHIM_STREAM_PER_THREAD);
    job->done = true;
    if (job->status == CUSHIM_OK)
        IN_THREAD(cushim_memtable_release(entries[job->array], CUSHIM_STREAM_PER_THREAD));
    if (job->held_first >= 0)
        IN_THREAD(cushim_memtable_release(entries[job->held_first], CUSHIM_STREAM_PER_THREAD));
    cushim_context current;
    IN_THREAD(cushim_context_get_current(&current));
    return current ? strdup("the thread was left with a context") : NULL;
}

static void a_write_back_that_waits_holds_no_lock(void **state) {
    (void)state;
    world w = open_world(2, PAGEABLE);
    increment(&w, 0, w.streams[0]);
    void *gate = gate_close(w.streams[0]);
    increment(&w, 0, w.streams[0]);
    hold(&w, 1, READ, w.streams[1]);
    errand job = {.w = &w, .array = 2, .held_first = -1};
    pthread_t thread = start(write_array, &job);
    usleep(20000);
    increment(&w, 1, w.streams[1]);
    assert_int_equal(table_stats(w.table).evictions, 0);
    assert_false(job.done);
    gate_open(gate);
    finish(thread);
    assert_ok(job.status);
    assert_array(&w, 0, 2);
    close_world(&w);
}

static void another_threads_hold_is_awaited_but_not_for_ever(void **state) {
    (void)state;
    /* The same array is a conflict, and another a lack of room. */
    for (int array = 0; array < 2; array++)
        for (int patient = 0; patient < 2; patient++) {
            world w = open_world_with(TABLE_OPTIONS(.budget_bytes = SIZE, .copier = &small_copier,
                                                    .timeout_milliseconds = patient ? 0 : 5),
                                      SIZE, PAGEABLE);
            hold(&w, 0, READ, NULL);
            errand job = {.w = &w, .array = array, .held_first = -1};
            pthread_t thread = start(write_array, &job);
            if (patient) {
                usleep(20000);
                assert_false(job.done);
                assert_ok(cushim_memtable_release(w.entries[0], NULL));
            }
            finish(thread);
            assert_status(job.status, patient ? CUSHIM_OK
                                      : array ? CUSHIM_ERROR_OUT_OF_MEMORY
                                              : CUSHIM_ERROR_TIMEOUT);
            close_world(&w);
        }
}

static world open_patient_world(size_t budget) {
    return open_world_with(TABLE_OPTIONS(.budget_bytes = budget, .copier = &small_copier,
                                         .timeout_milliseconds = CUSHIM_FOREVER),
                           SIZE, PAGEABLE);
}

static cushim_memtable_entry *add_array(const world *w, void *host, size_t bytes) {
    cushim_memtable_entry *entry;
    assert_ok(cushim_memtable_add(w->table, &entry, host, bytes));
    return entry;
}

/* Leaves a hold of another thread, whose release is always still to come. */
static void *hold_for_good(void *entry) {
    IN_THREAD(cushim_memtable_acquire(entry, &(cushim_ptr){0}, READ, NULL));
    return NULL;
}

static char small_array[256];

static void of_two_threads_in_a_deadlock_one_is_told(void **state) {
    (void)state;
    for (int round = 0; round < 4; round++) {
        bool for_room = round % 2;
        world w = open_patient_world(3 * SIZE - 1);
        if (round >= 2)
            finish(start(hold_for_good, add_array(&w, small_array, sizeof small_array)));
        pthread_barrier_t meeting;
        pthread_barrier_init(&meeting, NULL, 2);
        errand jobs[2];
        pthread_t threads[2];
        for (int i = 0; i < 2; i++) {
            jobs[i] = (errand){.w = &w, .array = for_room ? 2 + i : !i, .held_first = i, .meeting = &meeting};
            threads[i] = start(write_array, &jobs[i]);
        }
        finish(threads[0]);
        finish(threads[1]);
        assert_status(jobs[0].status + jobs[1].status,
                      for_room ? CUSHIM_ERROR_OUT_OF_MEMORY : CUSHIM_ERROR_NOT_PERMITTED);
        pthread_barrier_destroy(&meeting);
        close_world(&w);
    }
}

static void ones_own_hold_is_refused_at_once(void **state) {
    (void)state;
    world w = open_world(2, PAGEABLE);
    cushim_ptr ptr = hold(&w, 0, READ, w.streams[0]);
    assert_int_equal(hold(&w, 0, BOTH, w.streams[0]), ptr);
    assert_ok(launch_add(w.add, ptr, SIZE, 1, w.streams[0]));
    for (int holds = 2; holds > 0; holds--) {
        assert_fails(cushim_memtable_acquire(w.entries[0], &ptr, READ, w.streams[1]),
                     CUSHIM_ERROR_NOT_PERMITTED, "for writing on a stream; release it first");
        assert_status(cushim_memtable_flush_all(w.table), CUSHIM_ERROR_NOT_PERMITTED);
        assert_refused(cushim_memtable_release(w.entries[0], w.streams[1]), "not held");
        assert_ok(cushim_memtable_release(w.entries[0], w.streams[0]));
    }
    assert_ok(cushim_memtable_acquire_host(w.entries[0], READ));
    assert_true(is_all(w.hosts[0], SIZE, 1));
    touch(&w, 0, READ, NULL);
    assert_fails(cushim_memtable_remove(w.entries[0], true), CUSHIM_ERROR_NOT_PERMITTED,
                 "for reading on the host");
    close_world(&w);
}

static void *release_first(void *argument) {
    const world *w = argument;
    IN_THREAD(cushim_memtable_release(w->entries[0], NULL));
    return NULL;
}

static void another_thread_may_release(void **state) {
    (void)state;
    world w = open_world(1, PAGEABLE);
    assert_ok(launch_add(w.add, hold(&w, 0, BOTH, NULL), SIZE, 1, NULL));
    finish(start(release_first, &w));
    assert_array(&w, 0, 1);
    close_world(&w);
}

static void a_release_that_could_not_help_is_not_awaited(void **state) {
    (void)state;
    world w = open_patient_world(2 * SIZE - 1);
    finish(start(hold_for_good, add_array(&w, small_array, sizeof small_array)));
    hold(&w, 0, READ, NULL);
    assert_status(cushim_memtable_acquire(w.entries[1], &(cushim_ptr){0}, READ, NULL),
                  CUSHIM_ERROR_OUT_OF_MEMORY);
    close_world(&w);
}

static void a_hold_on_foreign_memory_keeps_no_set_from_fitting(void **state) {
    (void)state;
    static char large_array[15 * SIZE];
    world w = open_patient_world(16 * SIZE);
    cushim_ptr own;
    cushim_memtable_entry *foreign;
    assert_ok(cushim_alloc(&own, SIZE));
    assert_ok(cushim_memtable_add_foreign(w.table, &foreign, NULL, own, SIZE));
    finish(start(hold_for_good, foreign));
    touch(&w, 0, READ, NULL);
    cushim_memtable_use uses[] = {{.entry = w.entries[0], .access = READ},
                                  {.entry = add_array(&w, large_array, sizeof large_array), .access = WRITE}};
    assert_ok(cushim_memtable_acquire_many(uses, 2, NULL));
    close_world(&w);
    assert_ok(cushim_free(own));
}

typedef struct {
    cushim_memtable_entry *entry;
    atomic_uint acquires;
    atomic_bool stop;
} relay;

/* Each runner lets go only once another has the array too, or when none has come for a while. */
static void *run_relay(void *argument) {
    relay *team = argument;
    while (!team->stop) {
        IN_THREAD(cushim_memtable_acquire(team->entry, &(cushim_ptr){0}, READ, NULL));
        unsigned own = ++team->acquires;
        for (int naps = 0; team->acquires == own && naps < 200; naps++)
            usleep(250);
        IN_THREAD(cushim_memtable_release(team->entry, NULL));
    }
    return NULL;
}

static void readers_that_overlap_starve_nobody(void **state) {
    (void)state;
    world w = open_world(1, PAGEABLE);
    relay team = {.entry = w.entries[0]};
    pthread_t runners[] = {start(run_relay, &team), start(run_relay, &team), start(run_relay, &team)};
    cushim_status status = CUSHIM_OK;
    for (int need = 0; need < 3; need++) {
        for (unsigned before = team.acquires; team.acquires < before + 10;)
            usleep(1000);
        /* The array itself, its room, and its host's side. */
        if (need < 2)
            status |= cushim_memtable_acquire(w.entries[need], &(cushim_ptr){0}, BOTH, NULL) ||
                      cushim_memtable_release(w.entries[need], NULL);
        else
            status |= cushim_memtable_invalidate(w.entries[0]);
    }
    team.stop = true;
    for (size_t i = 0; i < COUNT_OF(runners); i++)
        finish(runners[i]);
    assert_ok(status);
    close_world(&w);
}

static void *read_first_twice(void *argument) {
    const world *w = argument;
    for (int i = 0; i < 2; i++) {
        IN_THREAD(cushim_memtable_acquire(w->entries[0], &(cushim_ptr){0}, READ, NULL));
        IN_THREAD(cushim_memtable_release(w->entries[0], NULL));
        usleep(15000);
    }
    return NULL;
}

static void a_reader_that_a_holder_waits_for_gets_past_a_waiting_writer(void **state) {
    (void)state;
    world w = open_patient_world(SIZE);
    hold(&w, 0, READ, NULL);
    errand job = {.w = &w, .array = 0, .held_first = -1};
    pthread_t writer = start(write_array, &job);
    usleep(30000);
    finish(start(read_first_twice, &w));
    assert_false(job.done);
    assert_ok(cushim_memtable_release(w.entries[0], NULL));
    finish(writer);
    assert_ok(job.status);
    close_world(&w);
}

/* The table's lock is free while the pool explains its failure. */
static __typeof__(cuMemGetInfo) *plain_get_info;
static cushim_memtable_entry *doomed;
static CUresult remove_and_get_info(size_t *available, size_t *total) {
    cushim_mock_table()->cuMemGetInfo = plain_get_info;
    return cushim_memtable_remove(doomed, false) == CUSHIM_OK ? plain_get_info(available, total)
                                                              : CUDA_ERROR_UNKNOWN;
}

static void room_that_a_removal_makes_meanwhile_is_found(void **state) {
    (void)state;
    USE_MOCK(.memory_bytes = 3 * SIZE / 2);
    world w = open_world(8, PAGEABLE);
    touch(&w, 0, READ, NULL);
    assert_ok(cushim_context_synchronize());
    doomed = w.entries[0];
    plain_get_info = cushim_mock_table()->cuMemGetInfo;
    cushim_mock_table()->cuMemGetInfo = remove_and_get_info;
    touch(&w, 1, READ, NULL);
    assert_true(table_stats(w.table).arrays == ARRAYS - 1 && table_stats(w.table).evictions == 0);
    close_world(&w);
}

static void *reclaim_all(void *table) {
    IN_THREAD(cushim_memtable_reclaim(table, 0));
    return NULL;
}

/* Else it could take away the hole that a set has just made for itself. */
static void no_room_is_made_while_memory_goes_back(void **state) {
    (void)state;
    world w = open_world(4, PINNED);
    increment(&w, 0, w.streams[0]);
    void *gate = gate_close(w.streams[0]);
    increment(&w, 0, w.streams[0]);
    pthread_t reclaimer = start(reclaim_all, w.table);
    while (table_stats(w.table).evictions == 0)
        usleep(1000);
    errand job = {.w = &w, .array = 1, .held_first = -1};
    pthread_t taker = start(write_array, &job);
    usleep(20000);
    size_t resident = table_stats(w.table).resident_bytes;
    gate_lift(gate);
    finish(reclaimer);
    finish(taker);
    gate_open(gate);
    assert_int_equal(resident, 0);
    assert_ok(job.status);
    close_world(&w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_write_back_that_waits_holds_no_lock),
        TEST(another_threads_hold_is_awaited_but_not_for_ever),
        TEST(of_two_threads_in_a_deadlock_one_is_told),
        TEST(ones_own_hold_is_refused_at_once),
        TEST(another_thread_may_release),
        TEST(a_release_that_could_not_help_is_not_awaited),
        TEST(a_hold_on_foreign_memory_keeps_no_set_from_fitting),
        TEST(readers_that_overlap_starve_nobody),
        TEST(a_reader_that_a_holder_waits_for_gets_past_a_waiting_writer),
        TEST(room_that_a_removal_makes_meanwhile_is_found),
        TEST(no_room_is_made_while_memory_goes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
