#include "test.h"

#include "entry-list.h"

#include <cushim/driver.h>

/* Each slot lies at its place in the list, whichever headers are in use. */
#define X(index, name, since)                                                                                \
    _Static_assert(offsetof(cushim_driver, exact_##name) == (index) * sizeof(void *), #name);
CUSHIM_ENTRY_POINTS(X)
#undef X

#define HAS_TYPE(slot, ...)                                                                                  \
    _Static_assert(_Generic(((cushim_driver *)0)->slot, CUresult(*)(__VA_ARGS__) : 1), #slot)
HAS_TYPE(cuMemAlloc, CUdeviceptr *, size_t);
HAS_TYPE(exact_cuMemAlloc, unsigned *, unsigned);
HAS_TYPE(exact_cuCtxCreate_v2, CUcontext *, unsigned, CUdevice);
HAS_TYPE(exact_cuCtxCreate_v3, CUcontext *, CUexecAffinityParam *, int, unsigned, CUdevice);
HAS_TYPE(exact_cuGraphicsGLRegisterBuffer, CUgraphicsResource *, unsigned, unsigned);

static const char *const names[] = {
#define X(index, name, since) #name,
    CUSHIM_ENTRY_POINTS(X)
#undef X
};

static CUresult call_slot(const cushim_driver *table, size_t index) {
    cushim_opaque_fn function;
    memcpy(&function, (const char *)table + index * sizeof function, sizeof function);
    return ((CUresult(*)(void))function)();
}

static bool is_error_text(size_t index) {
    return strncmp(names[index], "cuGetError", 10) == 0;
}

static void with_no_driver_every_slot_says_no_device(void **state) {
    const cushim_driver *table = *state;
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        assert_int_equal(cushim_driver_has(table, names[index]), is_error_text(index));
        if (!is_error_text(index))
            assert_status(call_slot(table, index), CUDA_ERROR_NO_DEVICE);
    }
    const char *text;
    assert_ok(table->cuGetErrorName(CUDA_ERROR_OUT_OF_MEMORY, &text));
    assert_string_equal(text, "CUDA_ERROR_OUT_OF_MEMORY");
    assert_status(table->cuGetErrorString((CUresult)12345, &text), CUDA_ERROR_INVALID_VALUE);
    assert_null(text);
}

static CUresult version_12_0(int *version) {
    *version = 12000;
    return CUDA_SUCCESS;
}

static CUresult succeed(void) {
    return CUDA_SUCCESS;
}

/* With `user` it has every symbol; without, only the version. */
static void *resolve(void *user, const char *name) {
    if (strcmp(name, "cuDriverGetVersion") == 0)
        return __extension__(void *) version_12_0;
    return user ? __extension__(void *) succeed : NULL;
}

static void every_missing_slot_names_itself(void **state) {
    (void)state;
    cushim_driver *table;
    assert_ok(cushim_driver_resolve(&table, resolve, NULL));
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (cushim_driver_has(table, names[index]))
            continue;
        assert_status(call_slot(table, index), CUDA_ERROR_NOT_SUPPORTED);
        assert_memory_equal(cushim_last_error(), names[index], strlen(names[index]));
        assert_int_equal(cushim_last_error()[strlen(names[index])], ':');
    }
    assert_false(cushim_driver_has(table, "cuInit"));
    assert_ok(cushim_driver_destroy(table));
}

static void a_resolver_is_not_asked_for_what_is_newer_than_its_driver(void **state) {
    cushim_driver *table;
    assert_ok(cushim_driver_resolve(&table, resolve, state));
    assert_true(CUSHIM_DRIVER_HAS(table, cuMemAlloc));
    assert_true(cushim_driver_has(table, "cuMemAdvise"));
    assert_false(cushim_driver_has(table, "cuMemAdvise_v2"));
    assert_false(cushim_driver_has(table, "cuNoSuchThing"));
    assert_false(cushim_driver_has(table, NULL));
    assert_ok(cushim_driver_destroy(table));
}

static CUresult scripted_alloc(CUdeviceptr *out, size_t bytes) {
    check_expected(bytes);
    *out = 0x1000;
    return (CUresult)mock();
}

static void a_replaced_slot_serves_modules_and_drop_in(void **state) {
    cushim_driver *clone;
    const cushim_driver *previous;
    assert_ok(cushim_driver_clone(&clone, *state));
    clone->cuMemAlloc = scripted_alloc;
    assert_ok(cushim_driver_install(clone, &previous));
    assert_ptr_equal(previous, *state);
    assert_ptr_equal(cushim_driver_get(), clone);

    CUdeviceptr pointer;
    expect_value(scripted_alloc, bytes, 100);
    will_return(scripted_alloc, CUDA_SUCCESS);
    assert_ok(cuMemAlloc(&pointer, 100));
    assert_int_equal(pointer, 0x1000);
    expect_value(scripted_alloc, bytes, 200);
    will_return(scripted_alloc, CUDA_ERROR_OUT_OF_MEMORY);
    assert_fails(cushim_alloc(&pointer, 200), CUSHIM_ERROR_OUT_OF_MEMORY, "200 bytes");
    assert_int_equal(pointer, 0);

    assert_refused(cushim_driver_destroy(clone), "installed");
    assert_ok(cushim_driver_install(previous, NULL));
    assert_status(cuMemAlloc(&pointer, 100), CUDA_ERROR_NO_DEVICE);
    assert_ok(cushim_driver_destroy(clone));
}

static CUresult init(unsigned flags) {
    function_called();
    return (CUresult)flags;
}

static CUresult count_two(int *count) {
    *count = 2;
    return CUDA_SUCCESS;
}

static void installing_resets_the_cached_availability(void **state) {
    cushim_driver *clone;
    assert_ok(cushim_driver_clone(&clone, *state));
    clone->cuInit = init;
    clone->cuDeviceGetCount = count_two;
    assert_false(cushim_available());
    assert_contains(cushim_last_error(), "no-driver");

    assert_ok(cushim_driver_install(clone, NULL));
    expect_function_call(init);
    assert_true(cushim_available());
    cushim_diagnosis found = CUSHIM_DIAGNOSIS();
    assert_ok(cushim_diagnose(&found));
    assert_int_equal(found.state, CUSHIM_STATE_READY);
    assert_int_equal(found.device_count, 2);

    assert_ok(cushim_driver_install(*state, NULL));
    assert_false(cushim_available());
    assert_ok(cushim_driver_destroy(clone));
}

static void bad_arguments_are_named(void **state) {
    cushim_driver *table = *state;
    assert_refused(cushim_driver_clone(&table, NULL), "`source`");
    assert_null(table);
    assert_refused(cushim_driver_create_absent(NULL), "`out`");
    assert_refused(cushim_driver_resolve(&table, NULL, NULL), "`resolver`");
    assert_refused(cushim_diagnose(&(cushim_diagnosis){0}), "`struct_size`");
    assert_ok(cushim_driver_create_absent(&table));
    table->cuStreamQuery = NULL;
    assert_refused(cushim_driver_install(table, NULL), "cuStreamQuery");
    assert_ptr_equal(cushim_driver_get(), *state);
    assert_ok(cushim_driver_destroy(table));
    assert_ok(cushim_driver_destroy(NULL));
}

static void structs_of_a_later_release_work_as_far_as_they_are_known(void **state) {
    (void)state;
    struct {
        cushim_diagnosis known;
        size_t newer;
    } output = {{.struct_size = sizeof output}, 7};
    assert_refused(cushim_driver_create_absent(NULL), "`out`");
    assert_ok(cushim_diagnose(&output.known));
    assert_contains(cushim_last_error(), "cushim_driver_create_absent");
    assert_int_equal(output.known.state, CUSHIM_STATE_NO_DRIVER);
    assert_int_equal(output.newer, 0);

    struct {
        cushim_load_options known;
        size_t newer;
    } input = {{.struct_size = sizeof input}, 7};
    assert_fails(cushim_load(&input.known), CUSHIM_ERROR_NOT_SUPPORTED, "newer cushim");
}

static void any_status_has_a_name(void **state) {
    (void)state;
    assert_string_equal(cushim_status_name(CUSHIM_OK), "CUSHIM_OK");
    assert_string_equal(cushim_status_name(700), "CUDA_ERROR_ILLEGAL_ADDRESS");
    assert_string_equal(cushim_status_name(-12345), "CUSHIM_ERROR_UNRECOGNIZED");
    assert_true(cushim_status_is_context_dead(CUSHIM_ERROR_ILLEGAL_ADDRESS));
    assert_false(cushim_status_is_context_dead(CUSHIM_ERROR_OUT_OF_MEMORY));
}

static int install_no_driver(void **state) {
    cushim_driver *table;
    cushim_status status = cushim_driver_create_absent(&table);
    *state = table;
    return status || cushim_driver_install(table, NULL);
}

static int remove_table(void **state) {
    return cushim_driver_install(NULL, NULL) || cushim_driver_destroy(*state);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, install_no_driver, remove_table)
    const struct CMUnitTest tests[] = {
        TEST(with_no_driver_every_slot_says_no_device),
        TEST(every_missing_slot_names_itself),
        TEST(a_resolver_is_not_asked_for_what_is_newer_than_its_driver),
        TEST(a_replaced_slot_serves_modules_and_drop_in),
        TEST(installing_resets_the_cached_availability),
        TEST(bad_arguments_are_named),
        TEST(structs_of_a_later_release_work_as_far_as_they_are_known),
        TEST(any_status_has_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
