#include "fixture.h"

#include <pthread.h>

static cushim_context current(void) {
    cushim_context context;
    assert_ok(cushim_context_get_current(&context));
    return context;
}

static void describes_a_device_without_a_context(void **state) {
    (void)state;
    int count;
    int value;
    cushim_device_info info = CUSHIM_DEVICE_INFO();
    assert_ok(cushim_device_count(&count));
    assert_ok(cushim_device_get_info(count - 1, &info));
    assert_true(*info.name && info.memory_bytes >= 1 << 30);
    assert_ok(cushim_device_get_attribute(count - 1, &value, CUSHIM_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
    assert_int_equal(value, info.capability_major);
    assert_ok(cushim_device_find(&value, &info.uuid));
    assert_int_equal(value, count - 1);
    assert_null(current());

    assert_fails(cushim_device_find(&value, &(cushim_uuid){{0xab}}), CUSHIM_ERROR_INVALID_DEVICE,
                 "GPU-ab000000-0000-0000-0000-000000000000");
    assert_fails(cushim_device_get_info(count, &info), CUSHIM_ERROR_INVALID_DEVICE, "ordinal");
    assert_int_equal(info.memory_bytes, 0);
    assert_refused(cushim_device_get_attribute(0, &value, 9999), "`attribute`");
}

static void *allocate_on_a_new_thread(void *out) {
    return cushim_alloc(out, 64) == CUSHIM_OK ? out : NULL;
}

static void every_thread_gets_the_primary_context_by_default(void **state) {
    (void)state;
    cushim_ptr pointers[8];
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, allocate_on_a_new_thread, &pointers[i]), 0);
    cushim_context primary;
    assert_ok(cushim_context_retain_primary(&primary, 0));
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *result;
        cushim_pointer_info info = CUSHIM_POINTER_INFO();
        pthread_join(threads[i], &result);
        assert_non_null(result);
        assert_ok(cushim_pointer_get_info(pointers[i], &info));
        assert_ptr_equal(info.context, primary);
        assert_ok(cushim_free(pointers[i]));
    }
    assert_null(current());
    assert_ok(cushim_context_release_primary(0));
}

static void the_default_can_be_another_device_or_none(void **state) {
    (void)state;
    USE_MOCK(.devices = 2);
    int ordinal;
    cushim_ptr ptr;
    assert_fails(cushim_device_set_default(2), CUSHIM_ERROR_INVALID_DEVICE, "ordinal 2");
    assert_ok(cushim_device_set_default(CUSHIM_DEVICE_NONE));
    assert_fails(cushim_alloc(&ptr, 1), CUSHIM_ERROR_INVALID_CONTEXT, "cushim_device_use");
    assert_ok(cushim_device_set_default(1));
    assert_ok(cushim_device_get_current(&ordinal));
    assert_int_equal(ordinal, 1);

    USE_MOCK(.devices = 2);
    assert_ok(cushim_device_get_current(&ordinal));
    assert_int_equal(ordinal, 0);
}

static void using_a_device_holds_one_reference_and_revives_it(void **state) {
    (void)state;
    USE_MOCK();
    bool active;
    unsigned flags;
    assert_ok(cushim_context_set_primary_flags(0, CUSHIM_CONTEXT_SCHED_BLOCKING_SYNC));
    for (int i = 0; i < 3; i++)
        assert_ok(cushim_device_use(0));
    assert_ok(cushim_context_get_primary_state(0, &flags, &active));
    assert_true(active && flags == CUSHIM_CONTEXT_SCHED_BLOCKING_SYNC);
    for (int by_reset = 0; by_reset < 2; by_reset++) {
        assert_ok(by_reset ? (cushim_status)cuDevicePrimaryCtxReset(0) : cushim_context_release_primary(0));
        assert_fails(cushim_context_synchronize(), CUSHIM_ERROR_CONTEXT_IS_DESTROYED, "cushim_device_use");
        assert_ok(cushim_device_use(0));
        assert_ok(cushim_context_synchronize());
    }
}

static void created_contexts_stack_up(void **state) {
    (void)state;
    cushim_context own;
    cushim_context popped;
    assert_refused(cushim_context_create(&own, 0, 3), "more than one");
    assert_refused(cushim_context_create(&own, 0, 0x1000), "`flags`");
    assert_ok(cushim_device_use(0));
    cushim_context primary = current();
    assert_ok(cushim_context_create(&own, 0, CUSHIM_CONTEXT_SCHED_YIELD));
    assert_ptr_equal(current(), own);
    assert_ok(cushim_context_pop(&popped));
    assert_true(popped == own && current() == primary);
    assert_ok(cushim_context_push(own));
    assert_ok(cushim_context_destroy(own));
    assert_ptr_equal(current(), primary);
    assert_ok(cushim_context_destroy(NULL));
}

static void releasing_creates_no_context(void **state) {
    (void)state;
    cushim_ptr ptr;
    void *host;
    cushim_stream stream;
    cushim_event event;
    assert_ok(cushim_alloc(&ptr, 64));
    assert_ok(cushim_host_alloc(&host, 64, 0));
    assert_ok(cushim_stream_create(&stream, 0));
    assert_ok(cushim_event_create(&event, 0));
    assert_ok(cushim_context_set_current(NULL));
    assert_ok(cushim_free(ptr));
    assert_ok(cushim_host_free(host));
    assert_ok(cushim_stream_destroy(stream));
    assert_ok(cushim_event_destroy(event));
    assert_null(current());
}

static cushim_fn_cuMemFree_v2 mock_free;

static CUresult free_needing_a_context(CUdeviceptr ptr) {
    return current() ? mock_free(ptr) : CUDA_ERROR_INVALID_CONTEXT;
}

static void a_driver_that_needs_a_context_to_free_gets_the_owner(void **state) {
    (void)state;
    USE_MOCK();
    mock_free = cushim_mock_table()->cuMemFree;
    cushim_mock_table()->cuMemFree = free_needing_a_context;
    cushim_ptr ptr;
    assert_ok(cushim_alloc(&ptr, 64));
    assert_ok(cushim_context_set_current(NULL));
    assert_ok(cushim_free(ptr));
    assert_null(current());
    assert_status(cushim_pointer_get_range(ptr, NULL, NULL), CUSHIM_ERROR_NOT_FOUND);
}

static CUresult shut_down(void) {
    return CUDA_ERROR_DEINITIALIZED;
}

static void releasing_after_shutdown_succeeds(void **state) {
    (void)state;
    USE_MOCK();
    cushim_driver *table = cushim_mock_table();
#define SHUT_DOWN(name) table->name = (cushim_fn_##name)(cushim_opaque_fn)shut_down
    SHUT_DOWN(cuMemFree_v2), SHUT_DOWN(cuMemFreeAsync), SHUT_DOWN(cuMemFreeHost),
        SHUT_DOWN(cuMemHostUnregister);
    SHUT_DOWN(cuStreamDestroy_v2), SHUT_DOWN(cuEventDestroy_v2), SHUT_DOWN(cuModuleUnload);
    SHUT_DOWN(cuCtxDestroy_v2), SHUT_DOWN(cuDevicePrimaryCtxRelease_v2), SHUT_DOWN(cuMemAlloc_v2);
    void *any = &table;
    assert_ok(cushim_free(256) | cushim_free_async(256, NULL) | cushim_host_free(any) |
              cushim_host_unregister(any));
    assert_ok(cushim_stream_destroy(any) | cushim_event_destroy(any) | cushim_module_unload(any));
    assert_ok(cushim_context_destroy(any) | cushim_context_release_primary(0));
    assert_fails(cushim_alloc(&(cushim_ptr){0}, 1), CUSHIM_ERROR_DEINITIALIZED, "shut down");
}

static void peers_copy_and_grant_access(void **state) {
    (void)state;
    USE_MOCK(.devices = 2);
    cushim_context contexts[2];
    cushim_ptr words[2];
    for (int i = 0; i < 2; i++) {
        assert_ok(cushim_device_use(i));
        contexts[i] = current();
        assert_ok(CUSHIM_UPLOAD_NEW_LIST(uint32_t, &words[i], NULL, 10 + i));
    }
    bool can;
    assert_ok(cushim_device_can_access_peer(1, &can, 0));
    assert_true(can);
    for (int i = 0; i < 2; i++)
        assert_ok(cushim_context_enable_peer_access(contexts[0]));
    for (int i = 0; i < 2; i++)
        assert_ok(cushim_context_disable_peer_access(contexts[0]));
    assert_status(cushim_context_enable_peer_access(contexts[1]), CUSHIM_ERROR_PEER_ACCESS_UNSUPPORTED);
    assert_ok(CUSHIM_COPY_PEER(uint32_t, words[1], contexts[1], words[0], contexts[0], 1));
    assert_int_equal(word_at(words[1]), 10);
    assert_ok(cushim_free(words[0]) | cushim_free(words[1]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(describes_a_device_without_a_context),
        TEST(every_thread_gets_the_primary_context_by_default),
        TEST(the_default_can_be_another_device_or_none),
        TEST(using_a_device_holds_one_reference_and_revives_it),
        TEST(created_contexts_stack_up),
        TEST(releasing_creates_no_context),
        TEST(a_driver_that_needs_a_context_to_free_gets_the_owner),
        TEST(releasing_after_shutdown_succeeds),
        TEST(peers_copy_and_grant_access),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
