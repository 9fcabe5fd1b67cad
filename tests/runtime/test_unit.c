/* What a unit test of cuda* code can rely on: a fresh state, replaced slots, failures, sweeps and findings.
 */
#include "unit.h"

/* main() runs it twice. */
static void each_test_starts_afresh(void **state) {
    struct cudaFuncAttributes attributes;
    int device = -1;
    (void)state;
    assert_success(cudaPeekAtLastError());
    assert_success(cudaGetDevice(&device));
    assert_int_equal(device, 0);
    assert_int_equal(counter_now(), 7);
    assert_success(cudaFuncGetAttributes(&attributes, program.dynamic));
    assert_int_equal(attributes.maxDynamicSharedSizeBytes, 48 * 1024);

    assert_success(launch_one(program.combine, NULL, NULL));
    assert_int_equal(counter_now(), 9);
    assert_success(cudaFuncSetAttribute(program.dynamic, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
    assert_success(cudaSetDevice(1));
    assert_error(cudaSetDevice(2), cudaErrorInvalidDevice);
}

/* nvcc's code asks for the variable until it has got it once, and for a kernel's handle only once. */
static void what_host_code_keeps_stays_valid(void **state) {
    static bool has_managed;
    static cudaKernel_t kernel;
    (void)state;
    if (!has_managed)
        has_managed = __cudaInitModule(program.file.handle);
    if (!kernel)
        assert_success(__cudaGetKernel(&kernel, program.combine));
    assert_int_equal(*program.managed, 5);
    *program.managed = 40;
    assert_success(__cudaLaunchKernel(kernel, DIM(1), DIM(1), NULL, 0, NULL));
    assert_success(cudaDeviceSynchronize());
    assert_int_equal(*program.managed, 42);
}

static void a_dead_context_ends_with_its_test(void **state) {
    (void)state;
    assert_success(launch_one(program.stop, NULL, NULL));
    assert_error(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
    cushim_mock_clear_findings();
}

static CUresult small_memory(size_t *free_bytes, size_t *total_bytes) {
    *free_bytes = 1;
    *total_bytes = 2;
    return CUDA_SUCCESS;
}

static CUresult no_memory(CUdeviceptr *out, size_t bytes) {
    (void)bytes;
    *out = 0;
    return CUDA_ERROR_OUT_OF_MEMORY;
}

static void a_replaced_slot_is_called(void **state) {
    size_t free_bytes;
    size_t total_bytes;
    void *memory;
    (void)state;
    assert_success(cudaFree(NULL));
    cushim_mock_table()->cuMemGetInfo = small_memory;
    cushim_mock_table()->cuMemAlloc = no_memory;
    assert_success(cudaMemGetInfo(&free_bytes, &total_bytes));
    assert_int_equal(total_bytes, 2);
    assert_error(cudaMalloc(&memory, 16), cudaErrorMemoryAllocation);
    assert_error(cudaGetLastError(), cudaErrorMemoryAllocation);
}

static void calls_are_counted_and_fail_by_either_name(void **state) {
    void *memory;
    (void)state;
    assert_ok(cushim_mock_fail("cudaMalloc", 2, (cushim_status)cudaErrorMemoryAllocation));
    assert_ok(cushim_mock_fail("cuMemAlloc", 2, CUSHIM_ERROR_INVALID_VALUE));
    assert_success(cudaMalloc(&memory, 16));
    assert_success(cudaFree(memory));
    assert_error(cudaMalloc(&memory, 16), cudaErrorMemoryAllocation);
    assert_string_equal(cushim_mock_failed_call(), "cudaMalloc");
    assert_error(cudaGetLastError(), cudaErrorMemoryAllocation);
    assert_error(cudaMalloc(&memory, 16), cudaErrorInvalidValue);
    assert_int_equal(cushim_mock_calls("cudaMalloc"), 3);
    assert_int_equal(cushim_mock_calls("cuMemAlloc"), 2);
}

static void every_form_of_a_launch_fails_under_one_name(void **state) {
    cudaKernel_t kernel;
    (void)state;
    assert_ok(cushim_mock_fail("cudaLaunchKernel", 0, (cushim_status)cudaErrorLaunchOutOfResources));
    assert_success(__cudaGetKernel(&kernel, program.combine));
    assert_error(__cudaLaunchKernel(kernel, DIM(1), DIM(1), NULL, 0, NULL), cudaErrorLaunchOutOfResources);
    assert_error(launch_one(program.combine, NULL, NULL), cudaErrorLaunchOutOfResources);
    assert_int_equal(counter_now(), 7);
}

/* NVIDIA's runtimes 12.9 and 13.0 gave these errors on a GPU. */
static void a_wrong_launch_gets_the_error_of_its_version(void **state) {
    static const dim3 wrong[][2] = {{{0, 1, 1}, {1, 1, 1}},  {{1, 65536, 1}, {1, 1, 1}},
                                    {{1, 1, 1}, {0, 1, 1}},  {{1, 1, 1}, {1025, 1, 1}},
                                    {{1, 1, 1}, {1, 1, 65}}, {{1, 1, 1}, {32, 32, 2}}};
    cudaError_t expected = CUDART_VERSION < 13000 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;
    (void)state;
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        cudaLaunchConfig_t config = {.gridDim = wrong[i][0], .blockDim = wrong[i][1]};
        assert_int_equal(cudaLaunchKernel(program.combine, wrong[i][0], wrong[i][1], NULL, 0, NULL),
                         expected);
        assert_int_equal(
            cudaLaunchCooperativeKernel(program.combine, wrong[i][0], wrong[i][1], NULL, 0, NULL), expected);
        assert_int_equal(cudaLaunchKernelExC(&config, program.combine, NULL), expected);
    }
    assert_error(cudaLaunchKernel(program.bounded, DIM(1), DIM(129), NULL, 0, NULL), cudaErrorInvalidValue);
}

static void an_injected_fault_sticks(void **state) {
    (void)state;
    assert_success(cudaFree(NULL));
    assert_ok(cushim_mock_fail("cudaStreamSynchronize", 1, (cushim_status)cudaErrorIllegalAddress));
    assert_error(cudaStreamSynchronize(NULL), cudaErrorIllegalAddress);
    assert_error(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

static void a_start_that_failed_is_tried_again(void **state) {
    int count = 0;
    (void)state;
    assert_ok(cushim_mock_fail("cuInit", 1, (cushim_status)CUDA_ERROR_NO_DEVICE));
    assert_error(cudaGetDeviceCount(&count), cudaErrorNoDevice);
    assert_success(cudaGetDeviceCount(&count));
    assert_int_equal(count, 1);
    assert_error(cudaGetLastError(), cudaErrorNoDevice);
    assert_success(cudaGetLastError());
}

static void a_driver_of_an_earlier_major_version_is_refused(void **state) {
    int version;
    (void)state;
    assert_error(cudaFree(NULL), cudaErrorInsufficientDriver);
    assert_success(cudaDriverGetVersion(&version));
    assert_int_equal(version, 11080);
}

static void what_a_failed_call_would_have_released_is_no_leak(void **state) {
    void *memory;
    cudaStream_t stream;
    (void)state;
    assert_success(cudaMalloc(&memory, 16));
    assert_success(cudaStreamCreate(&stream));
    assert_ok(cushim_mock_fail(NULL, 0, (cushim_status)cudaErrorUnknown));
    assert_error(cudaFree(memory), cudaErrorUnknown);
    assert_error(cudaStreamDestroy(stream), cudaErrorUnknown);
}

static void only_the_programs_objects_leak(void **state) {
    void *memory;
    (void)state;
    assert_success(launch_one(program.combine, NULL, cudaStreamPerThread));
    assert_success(cudaMallocAsync(&memory, 16, NULL));
    assert_success(cudaFreeAsync(memory, NULL));
    assert_success(cudaMalloc(&memory, 16));
    assert_int_equal(cushim_mock_check(), 1);
    assert_int_equal(cushim_mock_finding_at(0)->kind, CUSHIM_MOCK_FINDING_LEAK);
    assert_contains(cushim_mock_finding_at(0)->text, "cudaMalloc");
    assert_success(cudaFree(memory));
    cushim_mock_clear_findings();
}

static void a_reset_reports_only_the_programs_objects(void **state) {
    void *memory;
    (void)state;
    assert_success(launch_one(program.combine, NULL, cudaStreamPerThread));
    assert_success(cudaDeviceReset());
    assert_int_equal(counter_now(), 7);
    assert_int_equal(cushim_mock_finding_count(), 0);
    assert_success(cudaMalloc(&memory, 16));
    assert_success(cudaDeviceReset());
    assert_int_equal(cushim_mock_finding_count(), 1);
    assert_contains(cushim_mock_finding_at(0)->text, "destroyed by cudaDeviceReset");
    cushim_mock_clear_findings();
}

/* Seven calls. With `*leaks` it forgets the first buffer if it cannot have the second. */
static cushim_status round_trip(void *leaks) {
    void *device = NULL;
    unsigned *pinned = NULL;
    cudaError_t error = cudaMalloc(&device, sizeof *pinned);
    if (!error)
        error = cudaMallocHost((void **)&pinned, sizeof *pinned);
    if (error && *(bool *)leaks)
        return (cushim_status)error;
    if (!error)
        error = launch_one(program.store, ARGUMENTS(&device, &(unsigned){3}), NULL);
    if (!error)
        error = cudaDeviceSynchronize();
    if (!error)
        error = cudaMemcpy(pinned, device, sizeof *pinned, cudaMemcpyDeviceToHost);
    bool is_wrong = !error && *pinned != 3;
    (void)cudaFreeHost(pinned);
    (void)cudaFree(device);
    return is_wrong ? CUSHIM_ERROR_MOCK_FINDING : (cushim_status)error;
}

static void a_sweep_fails_each_call_in_turn(void **state) {
    size_t runs;
    (void)state;
    assert_ok(cushim_mock_sweep(&runs, round_trip, &(bool){false}, NULL));
    assert_int_equal(runs, 7);
    assert_fails(cushim_mock_sweep(&runs, round_trip, &(bool){true}, NULL), CUSHIM_ERROR_MOCK_FINDING,
                 "with call 2, cudaMallocHost, failing");
    cushim_mock_sweep_options options =
        CUSHIM_MOCK_SWEEP_OPTIONS(.spare = (const char *[]){"cudaMallocHost", NULL});
    assert_ok(cushim_mock_sweep(&runs, round_trip, &(bool){true}, &options));
    assert_int_equal(runs, 6);
}

/* A sweep leaves out the driver calls that the runtime makes, so this test fails each of those by name. */
static void the_runtime_survives_the_failure_of_its_own_calls(void **state) {
    static const char *const functions[] = {"cuDriverGetVersion",       "cuInit",          "cuDeviceGetCount",
                                            "cuDevicePrimaryCtxRetain", "cuCtxSetCurrent", "cuCtxGetId",
                                            "cuLibraryGetKernel",       "cuLaunchKernel"};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        assert_ok(cushim_mock_install(NULL));
        assert_ok(cushim_mock_fail(functions[i], 1, CUSHIM_ERROR_OUT_OF_MEMORY));
        round_trip(&(bool){false});
        assert_non_null(cushim_mock_failed_call());
        assert_ok(round_trip(&(bool){false}));
        assert_int_equal(cushim_mock_check(), 0);
        assert_ok(cushim_mock_remove());
    }
}

static void a_file_that_goes_takes_its_library_along(void **state) {
    test_program *plugin = calloc(1, sizeof *plugin);
    (void)state;
    assert_success(launch_one(program.combine, NULL, NULL));
    uint64_t before = cushim_mock_calls("cuLibraryLoadData");
    for (int round = 0; round < 5; round++) {
        unsigned value;
        register_program(plugin);
        assert_success(launch_one(plugin->combine, NULL, NULL));
        assert_success(cudaMemcpyFromSymbol(&value, plugin->counter, 4, 0, cudaMemcpyDeviceToHost));
        assert_int_equal(value, 9);
        __cudaUnregisterFatBinary(plugin->file.handle);
        assert_error(cudaGetSymbolSize(&(size_t){0}, plugin->counter), cudaErrorInvalidSymbol);
    }
    assert_int_equal(cushim_mock_calls("cuLibraryLoadData") - before, 5);
    assert_int_equal(cushim_mock_calls("cuLibraryUnload"), 4);
    free(plugin);
}

static void unloading_a_library_spoils_no_capture(void **state) {
    static test_program plugin;
    cudaGraph_t graph;
    (void)state;
    register_program(&plugin);
    assert_success(launch_one(plugin.combine, NULL, NULL));
    __cudaUnregisterFatBinary(plugin.file.handle);
    assert_success(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    assert_success(launch_one(program.bounded, NULL, cudaStreamPerThread));
    assert_int_equal(cushim_mock_calls("cuLibraryUnload"), 1);
    assert_success(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    assert_success(cudaGraphDestroy(graph));
}

/* Each file that instantiates a template kernel registers it under the same address. */
static void a_kernel_lasts_while_any_file_has_it(void **state) {
    static compiled_file files[3];
    static const char kernel[1];
    void *memory;
    (void)state;
    assert_success(cudaMalloc(&memory, 4));
    for (int i = 0; i < 3; i++) {
        register_ptx(&files[i], 75, program_ptx);
        register_kernel(&files[i], kernel, "store");
        register_end(&files[i]);
    }
    static const unsigned order[] = {1, 0, 2};
    for (int i = 0; i < 3; i++) {
        assert_success(launch_one(kernel, ARGUMENTS(&memory, (void *)&order[i]), NULL));
        assert_int_equal(word_at(memory), order[i]);
        __cudaUnregisterFatBinary(files[order[i]].handle);
    }
    assert_error(cudaGetFuncBySymbol(&(cudaFunction_t){0}, kernel), cudaErrorInvalidDeviceFunction);
    assert_success(cudaFree(memory));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITH(each_test_starts_afresh, .devices = 2),
        TEST(a_dead_context_ends_with_its_test),
        TEST_WITH(each_test_starts_afresh, .devices = 2),
        TEST(a_replaced_slot_is_called),
        TEST(calls_are_counted_and_fail_by_either_name),
        TEST(every_form_of_a_launch_fails_under_one_name),
        TEST(a_wrong_launch_gets_the_error_of_its_version),
        TEST(an_injected_fault_sticks),
        TEST(a_start_that_failed_is_tried_again),
        TEST_WITH(a_driver_of_an_earlier_major_version_is_refused, .driver_version = 11080),
        TEST(what_a_failed_call_would_have_released_is_no_leak),
        TEST(only_the_programs_objects_leak),
        TEST(a_reset_reports_only_the_programs_objects),
        cmocka_unit_test(a_sweep_fails_each_call_in_turn),
        cmocka_unit_test(the_runtime_survives_the_failure_of_its_own_calls),
        TEST(a_file_that_goes_takes_its_library_along),
        TEST(unloading_a_library_spoils_no_capture),
        TEST(a_kernel_lasts_while_any_file_has_it),
        /* From here on host code uses the managed variable, and the runtime prepares it for each new mock. */
        TEST(what_host_code_keeps_stays_valid),
        TEST(what_host_code_keeps_stays_valid),
        cmocka_unit_test(a_sweep_fails_each_call_in_turn),
        TEST(what_host_code_keeps_stays_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
