/* What is said about a whole run at its end: on standard error, and as the JSON of `--report`. Beside the
 * findings it sums up what the mock left undone, so that a run with no finding cannot hide that. */
#ifndef CUSHIM_MOCK_SUMMARY_H
#define CUSHIM_MOCK_SUMMARY_H

#include "shared_state.h"

/* How the program ended. At most one of the two is not 0. */
typedef struct {
    int exit_status, signal;
    const char *signal_name;
} mock_program_end;

/* Counts one more of this name. `what` tells apart the reasons for which one function is refused. */
void mock_tally_add(mock_tally *tally, const char *name, const char *what);

/* Adds what a nested run has to tell to the run around it. Call it with both locked. */
void mock_summary_merge(mock_shared_data *outer, const mock_shared_data *inner);
/* Leaves out those of nested runs, whose commands have answered for them with their own exit status. */
bool mock_run_has_own_findings(const mock_shared_data *run);

/* Prints why a library cannot run. Test runners such as CTest hide what a test prints, so the summary repeats
 * the line if its own standard error is another file. */
void mock_give_advice(const mock_advice *advice);

/* Prints the refused calls and the skipped kernels. Returns false if there are none. */
bool mock_print_tallies(const mock_shared_data *run);
/* Prints those, and then the last line. It prints nothing about a run in which there is nothing to tell. */
void mock_print_summary(const mock_shared_data *run, mock_program_end end);
void mock_summary_json(FILE *out, const mock_shared_data *run, mock_program_end end);

#endif
