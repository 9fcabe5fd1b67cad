/* Runs a suite on the driver that CUSHIM_TEST_DRIVER names: the mock under the schedule "eager" (the
 * default), "lazy" or "random", or "real" for whatever libcuda.so.1 the loader finds. */
#ifndef CUSHIM_TESTS_FIXTURE_H
#define CUSHIM_TESTS_FIXTURE_H

#include "test.h"

#include <cushim/mock.h>

/* Each test starts on a thread with no context, and on the mock fails on any finding. */
int fixture_setup(void **state);
int fixture_teardown(void **state);
#define TEST(name) cmocka_unit_test_setup_teardown(name, fixture_setup, fixture_teardown)

bool on_mock(void);

/* Skips the test on a real driver; else replaces the mock with one that has these options, and the suite's
 * schedule and stand-ins. */
void use_mock(cushim_mock_options options);
#define USE_MOCK(...) use_mock((cushim_mock_options)CUSHIM_MOCK_OPTIONS(__VA_ARGS__))

/* Skips the test on a real driver; else runs cushim_mock_sweep() under the suite's schedule and stand-ins,
 * and asserts that it passes. Returns the number of runs with a failure. `options` may be null. */
size_t sweep(cushim_mock_scenario scenario, void *user, const cushim_mock_sweep_options *options);

/* For a test that makes a mistake on purpose: on the mock, asserts that there are findings so far, all of
 * this kind, and clears them. */
void expect_findings(cushim_mock_finding_kind kind);

/* Holds a stream until the gate is opened. Opening waits for the whole context, and frees the gate. */
void *gate_close(cushim_stream stream);
void gate_open(void *gate);
/* Only lets the stream go on: neither waits nor frees. */
void gate_lift(void *gate);

/* For a copy that a test expects to work. */
uint32_t word_at(cushim_ptr ptr);

#endif
