#include "nested.h"

#include "mock/coverage/lcov.h"
#include "mock/instance/settings.h"
#include "mock/report/summary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static mock_shared_state *outer;
static char *outer_coverage; /* its path, or null */

void join_outer_run(void) {
    const char *name = getenv(MOCK_RUN_VARIABLE);
    const char *coverage = getenv(MOCK_COVERAGE_VARIABLE);
    outer = name && *name ? mock_shared_state_join(name) : NULL;
    if (name && *name && !outer)
        mock_print(
            "the outer 'cushim mock' will not get this run's findings or trace: it has ended, or it is "
            "another user's or of another version");
    outer_coverage = outer && coverage && *coverage ? strdup(coverage) : NULL;
    unsetenv(MOCK_RUN_VARIABLE);
}

bool has_outer_run(void) {
    return outer != NULL;
}

const mock_suppressions *outer_suppressions(void) {
    return outer ? &outer->data->suppressions : NULL;
}

static uint64_t hash_of_variable(const char *name) {
    const char *value = getenv(name);
    return cushim_key_string(value ? value : "").hash;
}

bool inherits_suppress_variable(void) {
    return outer && outer->data->suppress_variable == hash_of_variable(MOCK_SUPPRESS_VARIABLE);
}

bool inherits_fail_variable(void) {
    return outer && outer->data->fail_variable == hash_of_variable(MOCK_FAIL_VARIABLE);
}

void link_to_outer_run(mock_shared_data *run) {
    run->suppress_variable = hash_of_variable(MOCK_SUPPRESS_VARIABLE);
    run->fail_variable = hash_of_variable(MOCK_FAIL_VARIABLE);
    if (outer && !run->is_traced) {
        run->is_traced = outer->data->is_traced;
        run->trace_id = outer->data->trace_id;
    }
}

static void hand_over_trace(const mock_trace_log *trace) {
    mock_trace_log *log = mock_trace_log_open(outer->data);
    if (log)
        mock_trace_log_append(log, trace);
    else
        mock_print("this run is not in the outer command's trace: %s", strerror(errno));
}

static void hand_over_coverage(const char *path) {
    lcov_table table = {0};
    FILE *file = fopen(path, "re");
    int error = file ? 0 : errno;
    if (file) {
        mock_lcov_read(&table, file);
        fclose(file);
        error = mock_lcov_add_to_file(&table, outer_coverage);
    }
    if (error)
        outer->data->coverage_error = error;
    mock_lcov_clear(&table);
}

void hand_over_to_outer_run(const mock_shared_data *run, const mock_trace_log *trace,
                            const output_file *coverage) {
    if (!outer)
        return;
    if (trace && outer->data->is_traced)
        hand_over_trace(trace);
    /* A file whose contents were kept is the inherited one, to which the processes have added already. */
    if (outer_coverage && coverage->path && !coverage->keeps_contents)
        hand_over_coverage(coverage->path);
    if (inherits_fail_variable())
        outer->data->reached_failures |= run->reached_failures;
    mock_shared_state_lock(outer);
    mock_summary_merge(outer->data, run);
    mock_shared_state_unlock(outer);
}
