#include "fixture.h"

static bool is_finished(cushim_stream stream) {
    bool finished;
    assert_ok(cushim_stream_query(stream, &finished));
    return finished;
}

static void a_stream_keeps_its_flags_and_clamps_its_priority(void **state) {
    (void)state;
    CUSHIM_AUTO_STREAM stream = NULL;
    int greatest;
    int priority;
    unsigned flags;
    cushim_context contexts[2];
    assert_refused(cushim_stream_create(&stream, 0x40), "`flags`");
    assert_refused(cushim_stream_create(NULL, 0), "`out`");
    assert_ok(cushim_stream_create_with_priority(&stream, CUSHIM_STREAM_NON_BLOCKING, -1000));
    assert_ok(cushim_context_get_priority_range(NULL, &greatest));
    assert_ok(cushim_stream_get_priority(stream, &priority));
    assert_true(priority == greatest && greatest < 0);
    assert_ok(cushim_stream_get_flags(stream, &flags));
    assert_int_equal(flags, CUSHIM_STREAM_NON_BLOCKING);
    assert_ok(cushim_stream_get_context(stream, &contexts[0]));
    assert_ok(cushim_context_get_current(&contexts[1]));
    assert_ptr_equal(contexts[0], contexts[1]);
    assert_true(CUSHIM_STREAM_LEGACY == CU_STREAM_LEGACY && CUSHIM_STREAM_PER_THREAD == CU_STREAM_PER_THREAD);
}

static void events_order_streams_and_not_ready_is_no_error(void **state) {
    (void)state;
    cushim_stream first;
    CUSHIM_AUTO_STREAM second = NULL;
    CUSHIM_AUTO_EVENT start = NULL;
    CUSHIM_AUTO_EVENT end = NULL;
    CUSHIM_AUTO_PTR words = 0;
    float milliseconds = 1;
    bool finished = true;
    assert_ok(cushim_stream_create(&first, CUSHIM_STREAM_NON_BLOCKING));
    assert_ok(cushim_stream_create(&second, CUSHIM_STREAM_NON_BLOCKING));
    assert_ok(cushim_event_create(&start, 0) | cushim_event_create(&end, CUSHIM_EVENT_BLOCKING_SYNC));
    assert_ok(CUSHIM_UPLOAD_NEW_LIST(uint32_t, &words, NULL, 0, 0));
    assert_fails(cushim_event_elapsed(&milliseconds, start, end), CUSHIM_ERROR_INVALID_HANDLE, "recorded");

    assert_ok(cushim_event_record(start, first));
    void *gate = gate_close(first);
    assert_ok(cushim_stream_write32(first, words, 7, 0));
    assert_ok(cushim_event_record(end, first));
    assert_ok(cushim_stream_destroy(first));
    assert_ok(cushim_stream_wait_event(second, end));
    assert_ok(CUSHIM_COPY_ASYNC(uint32_t, words + 4, words, 1, second));
    assert_ok(cushim_event_query(end, &finished));
    assert_false(finished || is_finished(second));
    assert_contains(cushim_last_error(), "cushim_event_elapsed");
    assert_status(cushim_event_elapsed(&milliseconds, start, end), CUSHIM_ERROR_NOT_READY);
    gate_open(gate);

    assert_ok(cushim_event_synchronize(end));
    assert_true(is_finished(second));
    assert_ok(cushim_event_elapsed(&milliseconds, start, end));
    assert_true(milliseconds > 0);
    assert_int_equal(word_at(words + 4), 7);
}

static void bad_events_are_named(void **state) {
    (void)state;
    cushim_event event;
    assert_refused(cushim_event_create(&event, CUSHIM_EVENT_INTERPROCESS), "CUSHIM_EVENT_DISABLE_TIMING");
    assert_refused(cushim_event_create(&event, 8), "`flags`");
    assert_fails(cushim_event_record(NULL, NULL), CUSHIM_ERROR_INVALID_HANDLE, "`event`");
    assert_refused(cushim_event_query(NULL, NULL), "`finished`");
}

typedef struct {
    const uint32_t *word;
    uint32_t found;
    cushim_stream stream;
    cushim_status status;
} sighting;

static void look(cushim_stream stream, cushim_status status, void *user) {
    sighting *seen = user;
    *seen = (sighting){seen->word, *seen->word, stream, status};
}

static void a_callback_runs_in_stream_order(void **state) {
    (void)state;
    CUSHIM_AUTO_STREAM stream = NULL;
    CUSHIM_AUTO_HOST(uint32_t) word = NULL;
    assert_ok(cushim_stream_create(&stream, 0) | CUSHIM_HOST_ALLOC(uint32_t, &word, 1, 0));
    sighting seen = {.word = word, .status = -1};
    assert_ok(cushim_stream_write32(stream, CUSHIM_FROM_POINTER(word), 1, CUSHIM_WRITE_NO_MEMORY_BARRIER));
    assert_ok(cushim_stream_add_callback(stream, look, &seen));
    assert_ok(cushim_stream_write32(stream, CUSHIM_FROM_POINTER(word), 2, 0));
    assert_ok(cushim_stream_synchronize(stream));
    assert_true(seen.found == 1 && seen.stream == stream && seen.status == CUSHIM_OK && *word == 2);
    assert_refused(cushim_stream_add_callback(stream, NULL, NULL), "`callback`");
}

static void each_condition_holds_a_stream_until_it_is_met(void **state) {
    (void)state;
    static const struct {
        unsigned condition;
        uint64_t value, unmet, met;
    } cases[] = {{CUSHIM_WAIT_GEQ, 1ULL << 40, 5, 1ULL << 41},
                 {CUSHIM_WAIT_EQ, 1ULL << 32, 0, 1ULL << 32},
                 {CUSHIM_WAIT_AND, 6, 9, 2},
                 {CUSHIM_WAIT_NOR, 1, ~1ULL, 0}};
    CUSHIM_AUTO_STREAM stream = NULL;
    CUSHIM_AUTO_HOST(uint64_t) word = NULL;
    assert_ok(cushim_stream_create(&stream, 0) | CUSHIM_HOST_ALLOC(uint64_t, &word, 1, 0));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        *word = cases[i].unmet;
        assert_ok(CUSHIM_STREAM_WAIT(uint64_t, stream, CUSHIM_FROM_POINTER(word), cases[i].value,
                                     cases[i].condition));
        assert_false(is_finished(stream));
        __atomic_store_n(word, cases[i].met, __ATOMIC_RELEASE);
        assert_ok(cushim_stream_synchronize(stream));
    }
}

static void the_type_chooses_the_width_of_a_value(void **state) {
    (void)state;
    CUSHIM_AUTO_PTR words = 0;
    assert_ok(CUSHIM_UPLOAD_NEW_LIST(uint32_t, &words, NULL, 1, 2, 3, 4));
    assert_ok(CUSHIM_STREAM_WRITE(float, NULL, words, 1.0F, 0));
    assert_ok(CUSHIM_STREAM_WRITE(int64_t, NULL, words + 8, -2, 0));
    uint32_t got[4];
    assert_ok(CUSHIM_DOWNLOAD(uint32_t, got, words, 4));
    assert_memory_equal(got, ((uint32_t[]){0x3f800000, 2, 0xfffffffe, 0xffffffff}), sizeof got);

    assert_refused(cushim_stream_write64(NULL, words + 4, 0, 0), "`dst`");
    assert_refused(cushim_stream_wait32(NULL, words + 2, 0, 0), "`src`");
    assert_refused(cushim_stream_write32(NULL, words, 0, 2), "`flags`");
    assert_refused(cushim_stream_wait64(NULL, words, 0, 4), "`flags`");
    assert_fails(cushim_stream_wait32(NULL, words, 0, CUSHIM_WAIT_FLUSH), CUSHIM_ERROR_NOT_SUPPORTED,
                 "FLUSH");
    assert_int_equal(word_at(words + 4), 2);
}

static void one_binary_works_on_drivers_from_11_4_on(void **state) {
    (void)state;
    static const int versions[] = {11040, 11070, 12000, 12020, 12080, 13000, 13020};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        USE_MOCK(.driver_version = versions[i]);
        CUSHIM_AUTO_EVENT event = NULL;
        CUSHIM_AUTO_PTR word = 0;
        CUSHIM_AUTO_PTR managed = 0;
        cushim_context context;
        assert_ok(cushim_device_get_info(0, &(cushim_device_info)CUSHIM_DEVICE_INFO()));
        assert_ok(cushim_context_create(&context, 0, 0));
        assert_ok(cushim_context_destroy(context));
        assert_ok(cushim_event_create(&event, 0) | cushim_alloc(&word, 8) |
                  cushim_managed_alloc(&managed, 64, 0));
        assert_ok(cushim_stream_write64(NULL, word, 5, 0));
        assert_ok(cushim_stream_wait32(NULL, word, 5, CUSHIM_WAIT_EQ));
        assert_ok(
            cushim_managed_advise(managed, 64, CUSHIM_ADVISE_SET_PREFERRED_LOCATION, CUSHIM_DEVICE_HOST));
        assert_ok(cushim_managed_prefetch_async(managed, 64, 0, NULL));
        assert_ok(cushim_event_record(event, NULL));
        assert_ok(cushim_context_synchronize());
        assert_ok(cushim_event_elapsed(&(float){0}, event, event));
        assert_int_equal(word_at(word), 5);
    }
    USE_MOCK(.driver_version = 11000);
    assert_fails(cushim_alloc_async(&(cushim_ptr){0}, 8, NULL), CUSHIM_ERROR_NOT_SUPPORTED,
                 "cuMemAllocAsync");
    assert_contains(cushim_last_error(), "CUDA 11.2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_stream_keeps_its_flags_and_clamps_its_priority),
        TEST(events_order_streams_and_not_ready_is_no_error),
        TEST(bad_events_are_named),
        TEST(a_callback_runs_in_stream_order),
        TEST(each_condition_holds_a_stream_until_it_is_met),
        TEST(the_type_chooses_the_width_of_a_value),
        TEST(one_binary_works_on_drivers_from_11_4_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
