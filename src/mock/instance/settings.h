/* The mock's settings as text: the options of `cushim mock`, and the variables that carry them. */
#ifndef CUSHIM_MOCK_SETTINGS_H
#define CUSHIM_MOCK_SETTINGS_H

#include "failure.h"
#include "os/library.h"

enum { MOCK_DEVICE_LIMIT = 64, MOCK_EXIT_FINDING = 66 };

#define MOCK_FAIL_VARIABLE "CUSHIM_MOCK_FAIL"
#define MOCK_SUPPRESS_VARIABLE "CUSHIM_MOCK_SUPPRESS"
#define MOCK_COVERAGE_VARIABLE "CUSHIM_MOCK_COVERAGE"

/* The groups of checks, each with its name for --check and the end of its CUSHIM_MOCK_CHECK_* bit's name. */
#define MOCK_CHECK_GROUPS(X)                                                                                 \
    X("races", RACES)                                                                                        \
    X("kernel-races", KERNEL_RACES)                                                                          \
    X("host", HOST)                                                                                          \
    X("leaks", LEAKS)                                                                                        \
    X("handles", HANDLES)                                                                                    \
    X("hangs", HANGS)                                                                                        \
    X("faults", FAULTS)

#define X(name, bit) | CUSHIM_MOCK_CHECK_##bit
enum { MOCK_KNOWN_CHECKS = 0 MOCK_CHECK_GROUPS(X) };
#undef X

typedef struct {
    cushim_mock_options options;
    const char *kernel_library;
    const char *coverage_file;
    mock_failures failures;
    const char *expected; /* set by a parser that can tell which part of a value is wrong */
} mock_settings;

typedef struct {
    const char *option;
    const char *variable;
    const char *expected; /* null for an option that takes no value */
    bool (*parse)(mock_settings *settings, const char *text);
} mock_setting;

/* Ends with a null option. */
extern const mock_setting mock_setting_list[];

/* What a setting's value should have been, after it has failed to parse into these settings. */
static inline const char *mock_setting_expects(const mock_setting *setting, const mock_settings *settings) {
    if (settings->expected)
        return settings->expected;
    return setting->expected ? setting->expected : "a boolean";
}

/* Reads the variables. Returns the first whose value is wrong, or null. */
const mock_setting *mock_settings_read(mock_settings *settings);

/* Fills in the defaults. Returns what is wrong with the options, or null. */
const char *mock_options_complete(cushim_mock_options *options);

/* What is wrong with a stand-in, or null. */
const char *mock_kernel_problem(const cushim_mock_kernel *kernel);

/* Drops the blanks and quotes around a path, unless a file really has that name. */
const char *mock_path_as_meant(char trimmed[PATH_SIZE], const char *path);

/* Takes the next path of a list that has one on each line. Returns false at its end, or if it is null. */
bool mock_next_path(char path[PATH_SIZE], const char **list);

/* Opens a library of stand-ins, which is never closed. Returns null, and points `error` at the cause, on
 * failure. */
const cushim_mock_kernel *mock_open_kernels(const char *path, const char **error);

#endif
