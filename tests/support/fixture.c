#include "fixture.h"

static bool driver_is(const char *name) {
    const char *chosen = getenv("CUSHIM_TEST_DRIVER");
    return chosen && strcmp(chosen, name) == 0;
}

bool on_mock(void) {
    return !driver_is("real");
}

static cushim_mock_options for_suite(cushim_mock_options options) {
    options.schedule = driver_is("lazy")     ? CUSHIM_MOCK_SCHEDULE_LAZY
                       : driver_is("random") ? CUSHIM_MOCK_SCHEDULE_RANDOM
                                             : CUSHIM_MOCK_SCHEDULE_EAGER;
    options.kernels = cushim_mock_kernels;
    return options;
}

static cushim_status install(cushim_mock_options options) {
    options = for_suite(options);
    return cushim_mock_install(&options);
}

int fixture_setup(void **state) {
    (void)state;
    return on_mock() ? install((cushim_mock_options)CUSHIM_MOCK_OPTIONS()) : cushim_context_set_current(NULL);
}

int fixture_teardown(void **state) {
    return cushim_mock_teardown(state);
}

void use_mock(cushim_mock_options options) {
    if (!on_mock())
        skip();
    assert_ok(cushim_mock_teardown(NULL));
    assert_ok(install(options));
}

size_t sweep(cushim_mock_scenario scenario, void *user, const cushim_mock_sweep_options *options) {
    if (!on_mock())
        skip();
    assert_ok(cushim_mock_teardown(NULL));
    cushim_mock_sweep_options chosen =
        options ? *options : (cushim_mock_sweep_options)CUSHIM_MOCK_SWEEP_OPTIONS();
    cushim_mock_options mock =
        for_suite(chosen.mock ? *chosen.mock : (cushim_mock_options)CUSHIM_MOCK_OPTIONS());
    chosen.mock = &mock;
    size_t runs;
    assert_ok(cushim_mock_sweep(&runs, scenario, user, &chosen));
    return runs;
}

void expect_findings(cushim_mock_finding_kind kind) {
    if (!on_mock())
        return;
    assert_true(cushim_mock_finding_count() > 0);
    for (size_t i = 0; i < cushim_mock_finding_count(); i++)
        assert_int_equal(cushim_mock_finding_at(i)->kind, kind);
    cushim_mock_clear_findings();
}

void *gate_close(cushim_stream stream) {
    uint32_t *word;
    assert_ok(CUSHIM_HOST_ALLOC(uint32_t, &word, 1, 0));
    *word = 0;
    assert_ok(cushim_stream_wait32(stream, CUSHIM_FROM_POINTER(word), 1, CUSHIM_WAIT_EQ));
    return word;
}

void gate_lift(void *gate) {
    __atomic_store_n((uint32_t *)gate, 1, __ATOMIC_RELEASE);
}

void gate_open(void *gate) {
    gate_lift(gate);
    assert_ok(cushim_context_synchronize());
    assert_ok(cushim_host_free(gate));
}

uint32_t word_at(cushim_ptr ptr) {
    uint32_t word;
    assert_ok(cushim_download(&word, ptr, sizeof word));
    return word;
}
