/* Runs a program under the mock's checks, and gathers the findings of all its processes. */
#include "cli.h"
#include "mock/instance/host.h"
#include "mock/instance/settings.h"
#include "mock/report/summary.h"
#include "mock/report/symbols.h"
#include "mock/trace/chrome.h"
#include "nested.h"
#include "util/text.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Gives the wait status, or -1. A signal that another process sends here is passed on. Signals from the
 * terminal are not, since the program gets them too. */
static int run_child(mock_shared_state *state, char **arguments) {
    static const int passed[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                 SIGTERM, SIGUSR1, SIGUSR2, SYMBOL_REQUEST_SIGNAL};
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof passed / sizeof *passed; i++)
        sigaddset(&signals, passed[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &before, NULL);
        _exit(getppid() == parent ? become(arguments) : EXIT_CANNOT_RUN);
    }
    int status = -1;
    while (child > 0 && waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t sent;
        int number = sigwaitinfo(&signals, &sent);
        if (number == SYMBOL_REQUEST_SIGNAL)
            mock_symbols_serve(state);
        else if (number > 0 && number != SIGCHLD && sent.si_code <= 0)
            kill(child, number);
    }
    return status;
}

static int end_as(int status) {
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

/* Gives the wait status, or -1. `*trace` is null if none is wanted. */
static int run_in(mock_shared_state *state, const char *name, char **arguments, const output_file *outputs,
                  mock_trace_log **trace) {
    *trace = outputs[OUTPUT_TRACE].file ? mock_trace_log_create(state->data) : NULL;
    if (outputs[OUTPUT_TRACE].file && !*trace) {
        mock_host_limit(errno);
        return -1;
    }
    link_to_outer_run(state->data);
    return setenv(MOCK_RUN_VARIABLE, name, 1) == 0 ? run_child(state, arguments) : -1;
}

/* An inherited list is left to the outer command, since another of its processes may make the calls. */
static void name_unreached_failures(const mock_shared_data *run) {
    const char *list = getenv(MOCK_FAIL_VARIABLE);
    if (!list || cushim_text_is(list, "") || inherits_fail_variable())
        return;
    for (uint64_t bit = 1; *list; bit <<= 1) {
        int length = (int)strcspn(list, ",");
        if (!(run->reached_failures & bit))
            mock_print(
                "no process made the call that --fail %.*s names; --report counts the calls that were made",
                length, list);
        list += length + (list[length] == ',');
    }
}

/* The summary has the other reasons for which coverage may be missing. */
static void explain_empty_coverage(const output_file *coverage, const mock_shared_data *run) {
    struct stat about;
    if (coverage->path && !coverage->keeps_contents && !run->modules_without_lines && !run->coverage_error &&
        stat(coverage->path, &about) == 0 && about.st_size == 0)
        mock_print("the coverage is empty: no process loaded kernels of its own and then exited normally");
}

/* Under a tight limit of the host there is no shared state. */
static int run_unsupervised(char **arguments, const run_options *options) {
    if (options->has_checks && mock_host_limit(errno) != CUDA_SUCCESS)
        mock_print("each process is checked alone, and exits with %d after a finding of its own",
                   MOCK_EXIT_FINDING);
    return become(arguments);
}

static bool has_something_to_gather(const run_options *options) {
    bool gathers = options->has_checks || options->suppressions->size || has_outer_run();
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        gathers |= options->outputs[i].path != NULL;
    return gathers;
}

int supervise(char **arguments, const run_options *options) {
    if (!has_something_to_gather(options))
        return become(arguments);
    output_file *outputs = options->outputs;
    char name[RUN_NAME_SIZE];
    /* It lasts as long as this process, and its lock keeps stragglers from adding findings after the report.
     */
    static mock_shared_state *state;
    state = mock_shared_state_create(name);
    if (!state && !outputs[OUTPUT_REPORT].file && !outputs[OUTPUT_TRACE].file)
        return run_unsupervised(arguments, options);
    if (state)
        memcpy(&state->data->suppressions, options->suppressions,
               offsetof(mock_suppressions, rules) + options->suppressions->size);
    else
        mock_host_limit(errno);
    mock_trace_log *trace = NULL;
    int status = state ? run_in(state, name, arguments, outputs, &trace) : -1;
    if (status == -1) {
        perror("cushim: mock: cannot start the program");
        return EXIT_CANNOT_RUN;
    }
    /* The program has ended, so a limit on the size of files need not end this process too. */
    signal(SIGXFSZ, SIG_IGN);
    mock_shared_state_lock(state);
    const mock_shared_data *run = state->data;
    mock_program_end end = {WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                            WIFEXITED(status) ? 0 : WTERMSIG(status), strsignal(WTERMSIG(status))};
    hand_over_to_outer_run(run, trace, &outputs[OUTPUT_COVERAGE]);
    if (outputs[OUTPUT_REPORT].file)
        mock_summary_json(outputs[OUTPUT_REPORT].file, run, end);
    if (trace)
        mock_trace_write(outputs[OUTPUT_TRACE].file, trace);
    bool reported = close_outputs(outputs);
    name_unreached_failures(run);
    explain_empty_coverage(&outputs[OUTPUT_COVERAGE], run);
    mock_print_summary(run, end);
    if (mock_run_has_own_findings(run))
        return MOCK_EXIT_FINDING;
    return reported && !run->coverage_error ? end_as(status) : EXIT_FAILURE;
}
