#include "library.h"

#include "hide.h"
#include "mock/api/lifecycle.h"
#include "mock/check/checks.h"
#include "mock/coverage/coverage.h"
#include "mock/report/summary.h"
#include "os/process.h"

#include <unistd.h>

static const mock_settings default_settings = {.options.skip_checks = CUSHIM_MOCK_CHECK_ALL};

/* Leaves what is wrong in `problem`, or nothing. */
static void read_environment(mock_settings *settings, char *problem, size_t size) {
    const mock_setting *wrong = mock_settings_read(settings);
    if (wrong) {
        snprintf(problem, size, "%s is \"%s\"; expected %s", wrong->variable,
                 cushim_os_setting(wrong->variable), mock_setting_expects(wrong, settings));
        return;
    }
    const char *error = NULL;
    if (settings->kernel_library)
        settings->options.kernels = mock_open_kernels(settings->kernel_library, &error);
    if (!error)
        error = mock_options_complete(&settings->options);
    if (error)
        snprintf(problem, size, "CUSHIM_MOCK_KERNELS: %s", error);
}

/* Leaves what is wrong in `problem`, or nothing. */
static void read_suppressions(const char *list, char problem[SUPPRESSION_PROBLEM_SIZE]) {
    char path[PATH_SIZE];
    while (mock_next_path(path, &list))
        if (!mock_suppressions_read(&mock_shared()->suppressions, path, problem))
            return;
}

/* The settings are read without the lock, since loading the stand-ins runs their constructors, and waits for
 * other threads' constructors, which may be calling the driver. */
void mock_start_from_environment(void) {
    mock_settings settings = default_settings;
    char problem[1024] = "";
    read_environment(&settings, problem, sizeof problem);
    if (*problem) {
        settings = default_settings;
        mock_options_complete(&settings.options);
    }
    mock_lock();
    bool started = !mock.serial && mock_start(&settings.options, cushim_os_setting(MOCK_RUN_VARIABLE));
    if (started) {
        mock.failures = settings.failures;
        /* The command has read the files for all its processes. */
        if (!*problem && !mock_run_is_shared())
            read_suppressions(settings.options.suppress, problem);
        if (settings.coverage_file)
            mock_coverage_start(settings.coverage_file);
        /* A wrong setting makes cuInit fail, which is louder than running with another than was meant. */
        if (*problem) {
            mock_print("%s", problem);
            mock.refusal = CUDA_ERROR_INVALID_VALUE;
        }
    }
    mock_unlock();
    /* The program may have set the variable since it loaded this library. */
    if (started)
        mock_hide_entry_points_after(settings.options.driver_version);
}

/* A program may look symbols up before its first call. A wrong setting is reported at that call. */
__attribute__((constructor)) static void hide_newer_entry_points(void) {
    mock_settings settings = default_settings;
    if (mock_settings_read(&settings))
        settings = default_settings;
    mock_options_complete(&settings.options);
    mock_hide_entry_points_after(settings.options.driver_version);
}

static void publish_end(void) {
    for (unsigned slot = 0; slot < COUNTED_FUNCTIONS; slot++)
        mock_shared()->calls[slot] += mock.calls[slot];
    mock_checks_process_ending();
}

/* Other processes may depend on work that a real GPU would have run long ago. */
static void shut_down(int status, void *unused) {
    (void)unused;
    /* After an exit() in a signal handler, the call that it interrupted has left the instance half changed.
     */
    bool interrupted = mock_is_interrupted();
    mock_lock();
    bool is_ours = mock.initialised && !mock.forked;
    if (is_ours && !interrupted) {
        /* First, so that other threads cannot keep adding to the work that is waited for. */
        mock.refusal = CUDA_ERROR_DEINITIALIZED;
        /* A program that gives up leaks, and its own message says more. But --fail is there to find such
         * leaks. */
        mock.holds_back_leaks = (status & 0xff) && !mock.failed_call;
        mock_conclude(false);
        mock_coverage_save();
        publish_end();
    }
    /* Under `cushim mock`, the command sums up and gives the status. */
    bool is_alone = mock.serial && !mock.forked && !mock_run_is_shared();
    if (is_alone)
        mock_print_summary(mock_shared(), (mock_program_end){.exit_status = status & 0xff});
    bool has_findings = is_alone && mock_shared()->finding_count;
    bool has_lost_coverage = is_alone && mock_shared()->coverage_error;
    mock_unlock();
    if (has_findings || has_lost_coverage) {
        fflush(NULL);
        _exit(has_findings ? MOCK_EXIT_FINDING : EXIT_FAILURE);
    }
}

/* The library is never unloaded, so this is the end of the process. A handler that is added now runs after
 * the destructors of all other libraries. musl would not run it, and tells no handler the exit status. */
__attribute__((destructor)) static void schedule_shut_down(void) {
#ifdef __GLIBC__
    if (on_exit(shut_down, NULL) == 0)
        return;
#endif
    shut_down(0, NULL);
}
