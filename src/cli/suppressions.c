/* The suppressions of a run. The command reads each file once, since it may be a pipe, and its processes get
 * the rules through the shared state. The variable serves those that cannot reach that. */
#include "cli.h"
#include "mock/instance/settings.h"
#include "nested.h"
#include "util/buffer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static mock_suppressions rules;
static bool has_read_a_file;
/* The absolute paths of those that are regular files, a line each. */
static byte_buffer paths;

static void add_paths(const char *lines) {
    cushim_buffer_printf(&paths, "%s%s", paths.bytes ? "\n" : "", lines);
}

void inherit_suppressions(void) {
    const mock_suppressions *inherited = outer_suppressions();
    if (inherited)
        memcpy(&rules, inherited, offsetof(mock_suppressions, rules) + inherited->size);
    const char *variable = getenv(MOCK_SUPPRESS_VARIABLE);
    if (variable && inherits_suppress_variable()) {
        add_paths(variable);
        unsetenv(MOCK_SUPPRESS_VARIABLE);
    }
}

int read_suppressions(const char *named_by, const char *path) {
    char problem[SUPPRESSION_PROBLEM_SIZE];
    has_read_a_file = true;
    if (!mock_suppressions_read(&rules, path, problem))
        return usage_error("mock: %s: %s", named_by, problem);
    char trimmed[PATH_SIZE];
    struct stat about;
    char *absolute = realpath(mock_path_as_meant(trimmed, path), NULL);
    if (absolute && stat(absolute, &about) == 0 && S_ISREG(about.st_mode) && !strchr(absolute, '\n'))
        add_paths(absolute);
    free(absolute);
    return 0;
}

int finish_suppressions(const mock_suppressions **out, const output_file outputs[OUTPUT_COUNT]) {
    *out = &rules;
    char path[PATH_SIZE];
    for (const char *list = has_read_a_file ? NULL : getenv(MOCK_SUPPRESS_VARIABLE);
         mock_next_path(path, &list);)
        if (read_suppressions(MOCK_SUPPRESS_VARIABLE, path) != 0)
            return EXIT_USAGE;
    for (const char *list = paths.bytes; mock_next_path(path, &list);)
        for (const output_file *output = outputs; output < outputs + OUTPUT_COUNT; output++)
            if (name_one_file(path, output->path))
                return usage_error("mock: --suppress and %s name the same file", output->option);
    if (paths.bytes)
        setenv(MOCK_SUPPRESS_VARIABLE, paths.bytes, 1);
    else
        unsetenv(MOCK_SUPPRESS_VARIABLE);
    return 0;
}
