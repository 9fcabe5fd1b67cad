/* The way in for unmodified programs: the mock as libcuda.so.1, set up from the environment. */
#include "check/board.h"
#include "check/clock.h"
#include "instance.h"

#include <unistd.h>

/* A wrong setting makes cuInit fail, which is louder than running with another than was meant. */
static bool read_environment(mock_settings *settings) {
    const mock_setting *wrong = mock_settings_read(settings);
    if (wrong) {
        mock_say("%s is \"%s\"; expected %s", wrong->variable, secure_getenv(wrong->variable),
                 mock_setting_expects(wrong));
        return false;
    }
    const char *error = NULL;
    if (settings->kernel_library)
        settings->options.kernels = mock_open_kernels(settings->kernel_library, &error);
    if (!error)
        error = mock_options_complete(&settings->options);
    if (error)
        mock_say("CUSHIM_MOCK_KERNELS: %s", error);
    return !error;
}

static bool open_board(void) {
    const char *run = secure_getenv(MOCK_BOARD_VARIABLE);
    return (run && mock_board_join(run)) || mock_board_create_private();
}

void mock_start_on_demand(void) {
    static mock_settings settings = {.options.skip_checks = CUSHIM_MOCK_CHECK_ALL};
    bool good = read_environment(&settings) && open_board();
    if (!good) {
        settings = (mock_settings){.options.skip_checks = CUSHIM_MOCK_CHECK_ALL};
        mock_options_complete(&settings.options);
    }
    mock_start(&settings.options);
    mock.failures = settings.failures;
    mock.refusal = good ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* Whoever waits for this process to end knows that its work has too. */
static void publish_end(void) {
    for (unsigned slot = 0; slot < CUSHIM_SLOT_COUNT; slot++)
        board->calls[slot] += mock.calls[slot];
    mock_timelines_finish();
}

/* Other processes may depend on work that a real GPU would have run long ago. */
static void shut_down(int status, void *unused) {
    (void)status;
    (void)unused;
    pthread_mutex_lock(&mock_lock);
    bool is_ours = mock.initialised && !mock.forked;
    if (is_ours) {
        mock_conclude(false);
        publish_end();
        mock.refusal = CUDA_ERROR_DEINITIALIZED;
    }
    /* On a shared board, `cushim mock` gives the status. */
    bool fails = is_ours && !mock_board_is_shared() && board->finding_count;
    pthread_mutex_unlock(&mock_lock);
    if (fails) {
        fflush(NULL);
        _exit(MOCK_EXIT_FINDING);
    }
}

/* The library is never unloaded, so this is the end of the process. A handler that is added now runs after
 * the destructors of all other libraries. */
__attribute__((destructor)) static void schedule_shut_down(void) {
    if (on_exit(shut_down, NULL) != 0)
        shut_down(0, NULL);
}
