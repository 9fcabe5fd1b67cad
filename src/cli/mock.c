/* `cushim mock`: runs a program with the mock as its libcuda.so.1. The settings travel in the environment,
 * so the program's children get them too. */
#include "cli.h"
#include "mock/instance/settings.h"
#include "nested.h"
#include "util/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const mock_setting *setting_for(const char *word) {
    for (const mock_setting *setting = mock_setting_list; setting->option; setting++)
        if (is_option_with_value(word, setting->option))
            return setting;
    return NULL;
}

/* The program may change its directory, so the path is made absolute. A bare name is also looked for
 * beside the program and among the built examples, and else left to the dynamic linker. */
static int choose_kernels(const mock_setting *setting, const char *name, const char *program) {
    char candidate[8192];
    char *path = realpath(name, NULL);
    const char *slash = strrchr(program, '/');
    if (!path && !strchr(name, '/') && slash) {
        snprintf(candidate, sizeof candidate, "%.*s/%s", (int)(slash - program), program, name);
        path = realpath(candidate, NULL);
    }
    if (!path && !strchr(name, '/')) {
        snprintf(candidate, sizeof candidate, "examples/%s", name);
        path = locate(candidate, name);
    }
    const char *error = NULL;
    const cushim_mock_kernel *kernels = mock_open_kernels(path ? path : name, &error);
    if (kernels && !(error = mock_options_complete(&(cushim_mock_options){.kernels = kernels})))
        setenv(setting->variable, path ? path : name, 1);
    free(path);
    return error ? usage_error("mock: --kernels is '%s': %s", name, error) : 0;
}

static output_file outputs[OUTPUT_COUNT] = {[OUTPUT_REPORT] = {.option = "--report"},
                                            [OUTPUT_TRACE] = {.option = "--trace"},
                                            [OUTPUT_COVERAGE] = {.option = "--coverage"}};

static output_file *output_for(const char *word) {
    for (output_file *output = outputs; output < outputs + OUTPUT_COUNT; output++)
        if (is_option_with_value(word, output->option))
            return output;
    return NULL;
}

static int choose_output(output_file *output, const char *path) {
    static char trimmed[OUTPUT_COUNT][PATH_SIZE];
    if (cushim_text_is(path, "") || cushim_text_is(path, "-"))
        return usage_error("mock: %s is '%s'; expected the path of a file", output->option, path);
    output->path = mock_path_as_meant(trimmed[output - outputs], path);
    return 0;
}

/* Each process adds its counts to the file, so its path is made absolute. The runtime is told to load all of
 * a program's kernels, so that those of a file that is never used count too. */
static int export_coverage(const output_file *coverage) {
    char *path = realpath(coverage->path, NULL);
    if (!path)
        return usage_error("mock: %s is '%s': %s", coverage->option, coverage->path, strerror(errno));
    setenv(MOCK_COVERAGE_VARIABLE, path, 1);
    setenv("CUDA_MODULE_LOADING", "EAGER", 0);
    free(path);
    return 0;
}

/* The coverage that the variable names is not this command's to empty: other commands may be adding to it. */
static int start_files(run_options *options) {
    static char trimmed[PATH_SIZE];
    output_file *coverage = &outputs[OUTPUT_COVERAGE];
    const char *inherited = getenv(MOCK_COVERAGE_VARIABLE);
    inherited = inherited && !cushim_text_is(inherited, "") ? mock_path_as_meant(trimmed, inherited) : NULL;
    coverage->keeps_contents = !coverage->path || name_one_file(coverage->path, inherited);
    if (!coverage->path)
        coverage->path = inherited;
    int status = finish_suppressions(&options->suppressions, outputs);
    if (status == 0)
        status = open_outputs(outputs);
    return status == 0 && coverage->path ? export_coverage(coverage) : status;
}

static int export(const mock_setting *setting, const char *value, bool append) {
    char *joined = NULL;
    if (append && asprintf(&joined, "%s,%s", getenv(setting->variable), value) < 0)
        return usage_error("mock: %s: %s", setting->option, strerror(errno));
    setenv(setting->variable, append ? joined : value, 1);
    free(joined);
    return 0;
}

/* The last --check counts, so that a caller can override a script's. But one who meant to add to the earlier
 * list would lose checks without knowing. */
static void note_repeated_check(const mock_settings *settings, const char *value) {
    static const char *earlier;
    static unsigned skipped_by_earlier;
    if (earlier && settings->options.skip_checks != skipped_by_earlier)
        mock_print("--check %s replaces --check %s; to combine lists, join them with a comma", value,
                   earlier);
    earlier = value;
    skipped_by_earlier = settings->options.skip_checks;
}

static int take_option(mock_settings *settings, char ***at) {
    const char *word = **at;
    const char *equals = strchr(word, '=');
    output_file *output = output_for(word);
    mock_setting of_output = {.option = output ? output->option : NULL, .expected = "the path of a file"};
    const mock_setting *setting = output ? &of_output : setting_for(word);
    if (!setting)
        return usage_error("mock: unknown option '%s'", word);
    const char *value = equals ? equals + 1 : setting->expected ? *++*at : "1";
    if (!value || (!equals && strncmp(value, "--", 2) == 0))
        return usage_error("mock: %s needs a value: %s", setting->option,
                           mock_setting_expects(setting, settings));
    if (output)
        return choose_output(output, value);
    size_t failures = settings->failures.count;
    if (!setting->parse(settings, value))
        return usage_error("mock: %s is '%s'; expected %s", setting->option, value,
                           mock_setting_expects(setting, settings));
    if (setting == setting_for("--check"))
        note_repeated_check(settings, value);
    if (setting == setting_for("--suppress"))
        return read_suppressions(setting->option, value);
    return export(setting, value, failures && settings->failures.count > failures);
}

/* Reads the variables as the program's mock will. If that refused one, a GPU-optional program would pass on
 * its CPU path. */
static int read_variables(mock_settings *settings, const char *program) {
    *settings = (mock_settings){0};
    const mock_setting *wrong = mock_settings_read(settings);
    if (wrong)
        return usage_error("mock: %s is '%s'; expected %s", wrong->variable, getenv(wrong->variable),
                           mock_setting_expects(wrong, settings));
    return settings->kernel_library
               ? choose_kernels(setting_for("--kernels"), settings->kernel_library, program)
               : 0;
}

static bool put_mock_first(void) {
    char *folder = locate("src/mock/driver", "mock");
    const char *others = getenv("LD_LIBRARY_PATH");
    char *library = NULL;
    char *search = NULL;
    bool done = folder && !strpbrk(folder, ":;") && asprintf(&library, "%s/libcuda.so.1", folder) > 0 &&
                access(library, R_OK) == 0 &&
                asprintf(&search, others && *others ? "%s:%s" : "%s", folder, others) > 0 &&
                setenv("LD_LIBRARY_PATH", search, 1) == 0 && setenv("CUSHIM_LIBCUDA", library, 1) == 0;
    if (!done)
        fprintf(
            stderr,
            "cushim: mock: the mock's libcuda.so.1 is missing, or its folder has ':' or ';' in its path\n");
    free(search);
    free(library);
    free(folder);
    return done;
}

int run_mock(char **arguments) {
    mock_settings settings = {0};
    run_options options = {.outputs = outputs};
    join_outer_run();
    inherit_suppressions();
    const mock_setting *check = setting_for("--check");
    const char *inherited = getenv(check->variable);
    if (!inherited || cushim_text_is(inherited, ""))
        export(check, "all", false);
    for (; *arguments && **arguments == '-' && strcmp(*arguments, "--") != 0; arguments++) {
        if (asks_for_help(*arguments))
            return show_help();
        int status = take_option(&settings, &arguments);
        if (status != 0)
            return status;
    }
    if (*arguments && strcmp(*arguments, "--") == 0)
        arguments++;
    if (!*arguments)
        return usage_error("mock: no program was given");
    int status = read_variables(&settings, *arguments);
    if (status != 0)
        return status;
    /* No output is emptied for a program that cannot start. */
    char program[PATH_MAX];
    int error = find_program(program, *arguments);
    if (error)
        return cannot_run(*arguments, error);
    if (!put_mock_first())
        return EXIT_CANNOT_RUN;
    status = start_files(&options);
    if (status != 0)
        return status;
    preload_runtime();
    /* PyCUDA compiles its kernels to cubins, which hold their PTX only with this flag. */
    setenv("PYCUDA_DEFAULT_NVCC_FLAGS", "-lineinfo", 0);
    explain_needed_libraries(*arguments, program);
    options.has_checks = (~settings.options.skip_checks & MOCK_KNOWN_CHECKS) || settings.options.strict;
    return supervise(arguments, &options);
}
