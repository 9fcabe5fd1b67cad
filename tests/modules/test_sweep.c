/* Every thin module with each of its driver calls failing in turn. */
#include "fixture.h"
#include "kernels.h"

/* A failure must be reported, with a message. */
#define STEP(expression)                                                                                     \
    do {                                                                                                     \
        cushim_status status = (expression);                                                                 \
        if (status != CUSHIM_OK) {                                                                           \
            assert_non_null(cushim_mock_failed_call());                                                      \
            assert_contains(cushim_last_error(), "cushim_");                                                 \
            return status;                                                                                   \
        }                                                                                                    \
    } while (0)

static cushim_status use_contexts(void *unused) {
    (void)unused;
    cushim_device_info info = CUSHIM_DEVICE_INFO();
    cushim_context context;
    STEP(cushim_device_get_info(1, &info));
    STEP(cushim_device_set_default(1));
    STEP(cushim_context_get_priority_range(&(int){0}, &(int){0}));
    STEP(cushim_context_retain_primary(&context, 0));
    STEP(cushim_context_enable_peer_access(context));
    STEP(cushim_context_create(&context, 0, 0));
    cushim_status waited = cushim_context_synchronize();
    STEP(cushim_context_destroy(context));
    return waited;
}

static void do_nothing(cushim_stream stream, cushim_status status, void *user) {
    (void)stream, (void)status, (void)user;
}

static cushim_status use_streams(void *unused) {
    (void)unused;
    CUSHIM_AUTO_STREAM stream = NULL;
    CUSHIM_AUTO_EVENT event = NULL;
    CUSHIM_AUTO_PTR word = 0;
    STEP(cushim_stream_create_with_priority(&stream, CUSHIM_STREAM_NON_BLOCKING, -1));
    STEP(cushim_event_create(&event, 0));
    STEP(cushim_alloc(&word, 8));
    STEP(cushim_stream_write64(stream, word, 5, CUSHIM_WRITE_NO_MEMORY_BARRIER));
    STEP(cushim_stream_add_callback(stream, do_nothing, NULL));
    STEP(cushim_event_record(event, stream));
    STEP(cushim_stream_wait_event(NULL, event));
    STEP(cushim_stream_wait32(NULL, word, 5, CUSHIM_WAIT_EQ));
    STEP(cushim_event_synchronize(event));
    STEP(cushim_event_elapsed(&(float){0}, event, event));
    return CUSHIM_OK;
}

static cushim_status use_memory(void *unused) {
    (void)unused;
    static char ordinary[64];
    CUSHIM_AUTO_PTR pitched = 0;
    CUSHIM_AUTO_PTR managed = 0;
    CUSHIM_AUTO_HOST(char) pinned = NULL;
    cushim_pointer_info info = CUSHIM_POINTER_INFO();
    cushim_ptr pooled;
    STEP(cushim_alloc_pitched(&pitched, &(size_t){0}, 100, 3));
    STEP(CUSHIM_HOST_ALLOC(char, &pinned, 64, 0));
    STEP(cushim_managed_alloc(&managed, 64, CUSHIM_ATTACH_DEFAULT));
    STEP(cushim_managed_advise(managed, 64, CUSHIM_ADVISE_SET_READ_MOSTLY, 0));
    STEP(cushim_managed_prefetch_async(managed, 64, 0, NULL));
    STEP(cushim_pointer_get_info(pitched, &info));
    STEP(cushim_host_register(ordinary, sizeof ordinary, CUSHIM_REGISTER_FLAGS(0)));
    STEP(cushim_host_unregister(ordinary));
    STEP(cushim_alloc_async(&pooled, 64, NULL));
    STEP(cushim_free_async(pooled, NULL));
    return CUSHIM_OK;
}

static cushim_status fill_and_read(cushim_ptr ptr, size_t bytes, void *out) {
    cushim_rect rect = CUSHIM_RECT(.element_bytes = 8, .width = 1, .height = 2, .dst_pitch = 16);
    STEP(cushim_fill_2d(ptr, &(uint64_t){0x100000002}, &rect));
    STEP(cushim_copy(ptr + 8, ptr, 8));
    return cushim_download_new(out, ptr, bytes);
}

static cushim_status use_marshal(void *unused) {
    (void)unused;
    const uint64_t words[4] = {1, 2, 3, 4};
    const uint64_t expected[4] = {0x100000002, 0x100000002, 0x100000002, 4};
    CUSHIM_AUTO_PTR ptr = 0;
    STEP(cushim_upload_new(&ptr, words, sizeof words));
    STEP(cushim_fill(ptr, &expected[0], 8, sizeof words));
    void *result = NULL;
    cushim_status outcome = cushim_with_upload(words, sizeof words, fill_and_read, &result);
    if (outcome == CUSHIM_OK)
        assert_memory_equal(result, expected, sizeof expected);
    free(result);
    return outcome;
}

static cushim_status use_modules(void *unused) {
    (void)unused;
    CUSHIM_AUTO_MODULE module = NULL;
    cushim_function function;
    cushim_ptr counter;
    unsigned block;
    STEP(cushim_module_load(&module, test_ptx));
    STEP(cushim_module_get_function(module, &function, "fault"));
    STEP(cushim_module_get_global(module, &counter, NULL, "counter"));
    STEP(cushim_function_suggest_block_size(function, &(unsigned){0}, &block, 0));
    cushim_launch_options options =
        CUSHIM_LAUNCH_OPTIONS(.grid.x = 1, .block.x = block, .arguments = (void *[]){&counter});
    STEP(cushim_launch(function, &options, NULL));
    return CUSHIM_OK;
}

static void no_failure_leaks_or_races(void **state) {
    (void)state;
    cushim_mock_scenario scenarios[] = {use_contexts, use_streams, use_memory, use_marshal, use_modules};
    const cushim_status errors[] = {CUSHIM_ERROR_OUT_OF_MEMORY, CUSHIM_ERROR_INVALID_CONTEXT,
                                    CUSHIM_ERROR_NOT_SUPPORTED, CUSHIM_ERROR_ILLEGAL_ADDRESS,
                                    CUSHIM_MOCK_DEVICE_LOST};
    cushim_mock_options mock = CUSHIM_MOCK_OPTIONS(.devices = 2);
    for (size_t i = 0; i < COUNT_OF(scenarios) * COUNT_OF(errors); i++) {
        cushim_mock_sweep_options options =
            CUSHIM_MOCK_SWEEP_OPTIONS(.mock = &mock, .error = errors[i % COUNT_OF(errors)]);
        assert_true(sweep(scenarios[i / COUNT_OF(errors)], NULL, &options) >= 8);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(no_failure_leaks_or_races)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
