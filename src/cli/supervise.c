/* Runs a program under the mock's checks, and gathers the findings of all its processes. */
#include "cli.h"
#include "mock/check/board.h"
#include "mock/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int become(char **arguments) {
    execvp(arguments[0], arguments);
    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    fprintf(stderr, "cushim: mock: cannot run '%s': %s\n", arguments[0], strerror(errno));
    return status;
}

/* Gives the wait status, or -1. A signal that another process sends here is passed on; the terminal's reach
 * the program by themselves. */
static int run_child(char **arguments) {
    static const int passed[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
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
        if (sigwaitinfo(&signals, &sent) > 0 && sent.si_signo != SIGCHLD && sent.si_code <= 0)
            kill(child, sent.si_signo);
    }
    return status;
}

static bool write_report(FILE *out) {
    fputs("{\"findings\": [", out);
    for (unsigned i = 0; i < board->finding_count; i++) {
        fputs(i ? ",\n  " : "\n  ", out);
        mock_finding_json(out, &board->findings[i]);
    }
    fprintf(out, "],\n \"left_out\": %" PRIu64 ",\n \"calls\": {", board->findings_left_out);
    const char *separator = "";
    for (unsigned slot = 0; slot < CUSHIM_SLOT_COUNT; slot++)
        if (board->calls[slot]) {
            fprintf(out, "%s\"%s\": %" PRIu64, separator, cushim_slot_name(slot),
                    (uint64_t)board->calls[slot]);
            separator = ", ";
        }
    fputs("}}\n", out);
    bool written = !ferror(out);
    return fclose(out) == 0 && written;
}

static void sum_up(void) {
    uint64_t total = board->findings_left_out;
    for (unsigned i = 0; i < board->finding_count; i++)
        total += board->findings[i].count;
    fprintf(stderr, "cushim mock: %u finding%s", board->finding_count, board->finding_count == 1 ? "" : "s");
    if (total > board->finding_count)
        fprintf(stderr, ", %" PRIu64 " with %s", total,
                board->findings_left_out ? "repeats and those past the limit" : "repeats");
    fputc('\n', stderr);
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

int supervise(char **arguments, const char *report) {
    FILE *out = report ? fopen(report, "we") : NULL;
    if (report && !out)
        return usage_error("mock: --report: cannot write '%s': %s", report, strerror(errno));
    char name[64];
    bool ready = mock_board_create_shared(name) && setenv(MOCK_BOARD_VARIABLE, name, 1) == 0;
    int status = ready ? run_child(arguments) : -1;
    if (status == -1) {
        perror("cushim: mock: cannot start the program");
        if (out)
            fclose(out);
        return EXIT_CANNOT_RUN;
    }
    mock_board_lock();
    bool reported = !out || write_report(out);
    if (!reported)
        fprintf(stderr, "cushim: mock: cannot write '%s': %s\n", report, strerror(errno));
    const char *failures = getenv("CUSHIM_MOCK_FAIL");
    if (failures && *failures && !board->has_failed_a_call)
        fputs("cushim mock: no process made the calls that --fail names; --report counts those that they "
              "made\n",
              stderr);
    if (board->finding_count) {
        sum_up();
        return MOCK_EXIT_FINDING;
    }
    return reported ? end_as(status) : EXIT_FAILURE;
}
