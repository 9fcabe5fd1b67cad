/* `cushim mock`: runs a program with the mock as its libcuda.so.1. The settings travel in the environment,
 * so the program's children get them too. */
#include "cli.h"
#include "mock/check/board.h"
#include "mock/settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool names(const mock_setting *setting, const char *word) {
    size_t length = strcspn(word, "=");
    return strlen(setting->option) == length && strncmp(setting->option, word, length) == 0;
}

static const mock_setting *setting_for(const char *word) {
    for (const mock_setting *setting = mock_setting_list; setting->option; setting++)
        if (names(setting, word))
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
    if (mock_open_kernels(path ? path : name, &error))
        setenv(setting->variable, path ? path : name, 1);
    free(path);
    return error ? usage_error("mock: --kernels: %s", error) : 0;
}

static const mock_setting report_setting = {.option = "--report", .expected = "the path of a file"};

static int export(const mock_setting *setting, const char *value, bool append) {
    char *joined = NULL;
    if (append && asprintf(&joined, "%s,%s", getenv(setting->variable), value) < 0)
        return usage_error("mock: %s: %s", setting->option, strerror(errno));
    setenv(setting->variable, append ? joined : value, 1);
    free(joined);
    return 0;
}

static int take_option(mock_settings *settings, const char **report, char ***at) {
    const char *word = **at;
    const char *equals = strchr(word, '=');
    const mock_setting *setting = names(&report_setting, word) ? &report_setting : setting_for(word);
    if (!setting)
        return usage_error("mock: unknown option '%s'", word);
    const char *value = equals ? equals + 1 : setting->expected ? *++*at : "1";
    const char *expected = setting->expected ? setting->expected : "a boolean";
    if (!value || strcmp(value, "--") == 0)
        return usage_error("mock: %s needs a value: %s", setting->option, expected);
    if (setting == &report_setting) {
        *report = value;
        return 0;
    }
    size_t failures = settings->failures.count;
    if (!setting->parse(settings, value))
        return usage_error("mock: %s is '%s'; expected %s", setting->option, value, expected);
    return export(setting, value, failures && settings->failures.count > failures);
}

/* Exports each option, and leaves `*arguments` at the program. */
static int take_options(mock_settings *settings, const char **report, char ***arguments) {
    const mock_setting *check = setting_for("--check");
    const char *inherited = getenv(check->variable);
    if (!inherited || !*inherited)
        export(check, "all", false);
    char **at = *arguments;
    for (; *at && **at == '-' && strcmp(*at, "--") != 0; at++) {
        int status = take_option(settings, report, &at);
        if (status != 0)
            return status;
    }
    if (*at && strcmp(*at, "--") == 0)
        at++;
    if (!*at)
        return usage_error("mock: no program was given");
    *arguments = at;
    return settings->kernel_library ? choose_kernels(setting_for("--kernels"), settings->kernel_library, *at)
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
    const char *report = NULL;
    int status = take_options(&settings, &report, &arguments);
    if (status != 0)
        return status;
    if (!put_mock_first())
        return EXIT_CANNOT_RUN;
    unsetenv(MOCK_BOARD_VARIABLE);
    bool checks = ~settings.options.skip_checks & MOCK_KNOWN_CHECKS;
    return checks || report ? supervise(arguments, report) : become(arguments);
}
