/* A `cushim mock` that runs under another, as one for each test does under one for the whole test runner. The
 * inner command has a run of its own, with its own checks and exit status. It takes the outer run's
 * suppressions and trace, and at its end hands over its findings, its counts and its coverage. */
#ifndef CUSHIM_CLI_NESTED_H
#define CUSHIM_CLI_NESTED_H

#include "cli.h"
#include "mock/trace/log.h"

/* Looks for a run around this command. The other functions accept that there is none. */
void join_outer_run(void);
bool has_outer_run(void);

/* Null if there is no outer run. */
const mock_suppressions *outer_suppressions(void);
/* Whether the variable is as the outer command has set it. */
bool inherits_suppress_variable(void);
bool inherits_fail_variable(void);

/* Call it before the program starts, once the variables are set and the run has its own trace, if any. */
void link_to_outer_run(mock_shared_data *run);
/* Call it with the run locked. `trace` is null unless the run has one of its own. */
void hand_over_to_outer_run(const mock_shared_data *run, const mock_trace_log *trace,
                            const output_file *coverage);

#endif
