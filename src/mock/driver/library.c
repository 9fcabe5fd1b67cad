/* The way in for unmodified programs: the mock as libcuda.so.1, set up from the environment. */
#include "engine.h"
#include "instance.h"

/* A wrong setting makes cuInit fail, which is louder than running with another than was meant. */
static bool read_environment(mock_settings *settings) {
    for (const mock_setting *setting = mock_setting_list; setting->option; setting++) {
        const char *text = secure_getenv(setting->variable);
        if (text && *text && !setting->parse(settings, text)) {
            mock_say("%s is \"%s\"; expected %s", setting->variable, text,
                     setting->expected ? setting->expected : "a boolean");
            return false;
        }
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

void mock_start_on_demand(void) {
    mock_settings settings = {0};
    bool good = read_environment(&settings);
    if (!good) {
        settings = (mock_settings){0};
        mock_options_complete(&settings.options);
    }
    mock_start(&settings.options);
    mock.refusal = good ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* The library is never unloaded, so this is the end of the process. Other processes may depend on work
 * that a real GPU would have run long ago. */
__attribute__((destructor)) static void shut_down(void) {
    pthread_mutex_lock(&mock_lock);
    if (mock.initialised && !mock.forked) {
        mock_engine_flush();
        mock.refusal = CUDA_ERROR_DEINITIALIZED;
    }
    pthread_mutex_unlock(&mock_lock);
}
