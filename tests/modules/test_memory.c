#include "fixture.h"

static cushim_pointer_info info_of(cushim_ptr ptr) {
    cushim_pointer_info info = CUSHIM_POINTER_INFO();
    assert_ok(cushim_pointer_get_info(ptr, &info));
    return info;
}

static void each_kind_of_memory_is_recognised(void **state) {
    (void)state;
    static float own[100];
    CUSHIM_AUTO_PTR device = 0;
    CUSHIM_AUTO_PTR managed = 0;
    CUSHIM_AUTO_HOST(float) pinned = NULL;
    assert_int_equal(info_of(CUSHIM_FROM_POINTER(own)).kind, CUSHIM_MEMORY_UNKNOWN);
    assert_ok(CUSHIM_ALLOC(float, &device, 100));
    assert_ok(CUSHIM_MANAGED_ALLOC(float, &managed, 100, CUSHIM_ATTACH_DEFAULT));
    assert_ok(CUSHIM_HOST_ALLOC(float, &pinned, 100, CUSHIM_HOST_PORTABLE | CUSHIM_HOST_DEVICE_MAP));
    assert_ok(CUSHIM_HOST_REGISTER(float, own, 100, CUSHIM_REGISTER_FLAGS(CUSHIM_REGISTER_DEVICE_MAP)));
    cushim_ptr starts[] = {device, managed, CUSHIM_FROM_POINTER(pinned), CUSHIM_FROM_POINTER(own)};
    cushim_memory_kind kinds[] = {CUSHIM_MEMORY_DEVICE, CUSHIM_MEMORY_MANAGED, CUSHIM_MEMORY_PINNED,
                                  CUSHIM_MEMORY_PINNED};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        cushim_pointer_info info = info_of(CUSHIM_OFFSET(float, starts[i], 99));
        assert_true(info.kind == kinds[i] && info.base == starts[i] && info.bytes == sizeof own &&
                    info.device == 0);
    }
    cushim_ptr found;
    size_t bytes;
    assert_ok(cushim_pointer_get_range(device + 9, &found, &bytes));
    assert_true(found == device && bytes == sizeof own);
    assert_ok(cushim_host_get_device_pointer(own + 1, &found));
    assert_ok(CUSHIM_FILL(float, found, 2.5F, 1));
    assert_true(own[0] == 0 && own[1] == 2.5F && own[2] == 0);
    assert_status(cushim_host_register(own, 4, CUSHIM_REGISTER_FLAGS(0)),
                  CUSHIM_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    assert_ok(cushim_host_unregister(own));
    assert_refused(cushim_host_get_device_pointer(own, &found), "not pinned");
    assert_int_equal(CUSHIM_OFFSET(float, device + 8, -2), device);
}

static void zero_bytes_and_null_succeed(void **state) {
    (void)state;
    cushim_ptr ptr = 1;
    void *host = &ptr;
    size_t pitch = 1;
    assert_ok(cushim_alloc(&ptr, 0) | cushim_host_alloc(&host, 0, 0) |
              cushim_alloc_pitched(&ptr, &pitch, 8, 0));
    assert_true(!ptr && !host && !pitch);
    assert_ok(cushim_free(0) | cushim_host_free(NULL) | cushim_free_async(0, NULL) |
              cushim_host_unregister(NULL));
    assert_ok(cushim_upload(0, NULL, 0) | cushim_download(NULL, 0, 0) | cushim_copy(0, 0, 0) |
              cushim_memset(0, 0, 0));
}

static void bad_allocations_are_named_and_zero_their_output(void **state) {
    (void)state;
    cushim_ptr ptr = 1;
    size_t pitch;
    double *host;
    assert_refused(cushim_alloc(NULL, 1), "`out`");
    assert_fails(cushim_alloc(&ptr, 1ULL << 50), CUSHIM_ERROR_OUT_OF_MEMORY, "1125899906842624 bytes");
    assert_int_equal(ptr, 0);
    /* This count times 8 is 8 again. */
    size_t wraps = (SIZE_MAX >> 3) + 2;
    assert_fails(CUSHIM_ALLOC(double, &ptr, wraps), CUSHIM_ERROR_OUT_OF_MEMORY, "`count` overflows");
    assert_fails(CUSHIM_HOST_ALLOC(double, &host, wraps, 0), CUSHIM_ERROR_OUT_OF_MEMORY, "`count` overflows");
    assert_refused(CUSHIM_UPLOAD(double, 256, &(double){0}, wraps), "`count` overflows");
    assert_refused(CUSHIM_FILL(double, 256, 0, wraps), "`count` overflows");
    assert_fails(cushim_alloc_pitched(&ptr, &pitch, 1ULL << 40, 1ULL << 40), CUSHIM_ERROR_OUT_OF_MEMORY,
                 "`height`");
    assert_refused(CUSHIM_HOST_ALLOC(double, &host, 1, 8), "`flags`");
    assert_refused(cushim_host_register(&ptr, 8, CUSHIM_REGISTER_FLAGS(0x10)), "`flags`");
    assert_refused(cushim_managed_alloc(&ptr, 8, CUSHIM_ATTACH_SINGLE), "`attach`");
    assert_ok(cushim_alloc(&ptr, 1024));
    assert_refused(cushim_free(ptr + 256), "`ptr`");
    assert_ok(cushim_free(ptr));
}

static void pitched_and_stream_ordered_memory_hold_data(void **state) {
    (void)state;
    CUSHIM_AUTO_PTR rows = 0;
    CUSHIM_AUTO_STREAM stream = NULL;
    cushim_ptr scratch;
    size_t pitch;
    size_t sizes[2];
    assert_ok(CUSHIM_ALLOC_PITCHED(uint32_t, &rows, &pitch, 25, 3));
    assert_true(pitch >= 100 && pitch % 256 == 0);
    assert_ok(cushim_stream_create(&stream, CUSHIM_STREAM_NON_BLOCKING));
    assert_ok(CUSHIM_ALLOC_ASYNC(uint32_t, &scratch, 25, stream));
    assert_ok(CUSHIM_FILL_ASYNC(uint32_t, scratch, 9, 25, stream));
    assert_ok(CUSHIM_COPY_ASYNC(uint32_t, rows + 2 * pitch, scratch, 25, stream));
    assert_ok(cushim_free_async(scratch, stream));
    assert_ok(cushim_stream_synchronize(stream));
    assert_int_equal(word_at(rows + 2 * pitch + 96), 9);
    assert_ok(cushim_memory_get_info(&sizes[0], &sizes[1]));
    assert_true(sizes[0] > 0 && sizes[0] < sizes[1]);
}

static int range_attribute(cushim_ptr ptr, CUmem_range_attribute attribute) {
    int value;
    assert_ok(cuMemRangeGetAttribute(&value, sizeof value, attribute, ptr, 4096));
    return value;
}

static void managed_memory_takes_hints(void **state) {
    (void)state;
    CUSHIM_AUTO_PTR ptr = 0;
    CUSHIM_AUTO_STREAM stream = NULL;
    assert_ok(CUSHIM_MANAGED_ALLOC(uint32_t, &ptr, 1024, CUSHIM_ATTACH_HOST) |
              cushim_stream_create(&stream, 0));
    CUSHIM_TO_POINTER(uint32_t, ptr)[5] = 55;
    assert_ok(cushim_managed_attach_async(ptr, CUSHIM_ATTACH_GLOBAL, stream));
    assert_ok(cushim_managed_advise(ptr, 4096, CUSHIM_ADVISE_SET_PREFERRED_LOCATION, CUSHIM_DEVICE_HOST));
    assert_ok(CUSHIM_MANAGED_PREFETCH_ASYNC(uint32_t, ptr, 1024, 0, stream));
    assert_int_equal(word_at(ptr + 20), 55);
    assert_int_equal(range_attribute(ptr, CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION), CU_DEVICE_CPU);
    assert_int_equal(range_attribute(ptr, CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION), 0);
    assert_ok(cushim_managed_attach_async(ptr, CUSHIM_ATTACH_DEFAULT, stream));
    assert_refused(cushim_managed_attach_async(ptr, CUSHIM_ATTACH_SINGLE, NULL), "`stream`");
    assert_refused(cushim_managed_advise(ptr, 8, 7, 0), "`advice`");
    assert_refused(cushim_managed_prefetch_async(CUSHIM_FROM_POINTER(&ptr), 8, 0, stream), "managed");
}

static cushim_status note_and_fail(cushim_ptr ptr, size_t bytes, void *user) {
    *(cushim_ptr *)user = ptr;
    return bytes == 8 && word_at(ptr + 4) == 6 ? -77 : CUSHIM_OK;
}

static int leave_early(cushim_ptr *out) {
    CUSHIM_AUTO_PTR ptr = 0;
    if (cushim_alloc(&ptr, 64) == CUSHIM_OK) {
        *out = ptr;
        return 1;
    }
    return 0;
}

static void scopes_free_on_every_way_out(void **state) {
    (void)state;
    cushim_ptr used[3] = {0};
    assert_int_equal(CUSHIM_WITH_UPLOAD(uint32_t, ((uint32_t[]){5, 6}), 2, note_and_fail, &used[0]), -77);
    assert_ok(CUSHIM_WITH_ALLOC(uint32_t, 3, note_and_fail, &used[1]));
    assert_int_equal(leave_early(&used[2]), 1);
    for (size_t i = 0; i < COUNT_OF(used); i++)
        assert_true(used[i] && info_of(used[i]).kind == CUSHIM_MEMORY_UNKNOWN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_kind_of_memory_is_recognised),
        TEST(zero_bytes_and_null_succeed),
        TEST(bad_allocations_are_named_and_zero_their_output),
        TEST(pitched_and_stream_ordered_memory_hold_data),
        TEST(managed_memory_takes_hints),
        TEST(scopes_free_on_every_way_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
