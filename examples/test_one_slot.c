/* A program's own unit test: the mock does the work, and one replaced slot runs out of memory on cue.
 *
 *     cc test_one_slot.c $(pkg-config --cflags --libs cushim-mock cmocka) -o test_one_slot
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <cushim/cushim.h>
#include <cushim/mock.h>

/* The code under test: it takes the largest buffer that it can get. */
static size_t allocate_up_to(cushim_ptr *out, size_t bytes) {
    while (cushim_alloc(out, bytes) == CUSHIM_ERROR_OUT_OF_MEMORY)
        bytes /= 2;
    return *out ? bytes : 0;
}

/* The comment on cushim_alloc() names the slot that it calls. */
static cushim_fn_cuMemAlloc_v2 working_alloc;

static CUresult scripted_alloc(CUdeviceptr *out, size_t bytes) {
    check_expected(bytes);
    return mock() ? working_alloc(out, bytes) : CUDA_ERROR_OUT_OF_MEMORY;
}

static void halves_its_request_when_memory_is_short(void **state) {
    (void)state;
    assert_int_equal(cushim_device_use(0), CUSHIM_OK);
    working_alloc = cushim_mock_table()->cuMemAlloc;
    cushim_mock_table()->cuMemAlloc = scripted_alloc;

    expect_value(scripted_alloc, bytes, 4096);
    will_return(scripted_alloc, false);
    expect_value(scripted_alloc, bytes, 2048);
    will_return(scripted_alloc, true);

    CUSHIM_AUTO_PTR buffer = 0;
    assert_int_equal(allocate_up_to(&buffer, 4096), 2048);
    assert_int_equal(cushim_memset(buffer, 0, 2048), CUSHIM_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(halves_its_request_when_memory_is_short, cushim_mock_setup,
                                        cushim_mock_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
