/* The subcommands of `cushim`, and what they share. */
#ifndef CUSHIM_CLI_H
#define CUSHIM_CLI_H

#include "os/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { EXIT_USAGE = 2, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

#define INFO_USAGE                                                                                           \
    "usage: cushim info [--json]\n"                                                                          \
    "         Say whether there is a GPU, and if not, why and what to do. Exits 0 if there is, else 1.\n"

/* Each gets the null-terminated arguments after its name, and returns the exit status. */
int run_info(char **arguments);
int run_mock(char **arguments);
int run_bench(char **arguments);

/* Whether a word is this option, such as "--skip-kernels", spelled as cushim_text_means() allows and with one
 * dash or two. The second form also accepts "=VALUE" after it. */
bool is_option(const char *word, const char *option);
bool is_option_with_value(const char *word, const char *option);

bool asks_for_help(const char *word);
/* Gives the exit status. */
int show_help(void);

/* Prints the complaint and returns EXIT_USAGE. */
PRINTF_LIKE(1) int usage_error(const char *format, ...);

/* Finds a file that belongs to the command: `built` is its path from the top of the build folder, and
 * `installed` its path within the private folder of an install. Returns a path to free, or null. */
char *locate(const char *built, const char *installed);

/* Makes the program and its children load our libcudart, whatever their own search paths say. */
void preload_runtime(void);
/* Prints a line if the program is linked to one of NVIDIA's libraries that cannot run on the mock. */
void explain_needed_libraries(const char *program, const char *path);

/* Finds the file that execvp() will run, and writes its path into PATH_MAX bytes. Gives 0, or the error that
 * execvp() would give. */
int find_program(char *path, const char *program);
/* Prints the error, and gives the status to exit with. */
int cannot_run(const char *program, int error);
/* Runs a program in place of this process, and on failure gives the status to exit with. */
int become(char **arguments);

/* A file that an option asks for. */
typedef struct {
    const char *option;
    const char *path; /* null if the option was not given */
    FILE *file;
    bool keeps_contents; /* the run adds to what it holds */
} output_file;
enum { OUTPUT_REPORT, OUTPUT_TRACE, OUTPUT_COVERAGE, OUTPUT_COUNT };

/* Whether two paths lead to one regular file. */
bool name_one_file(const char *first, const char *second);
/* Empties the files only once all of them have been accepted. Gives 0, or complains and gives the status to
 * exit with. */
int open_outputs(output_file outputs[OUTPUT_COUNT]);
/* Returns false, and has said why, if any was not written in full. */
bool close_outputs(output_file outputs[OUTPUT_COUNT]);

struct mock_suppressions;
/* Call these in order: the first takes the rules of an outer run, the second adds a file's, and the third
 * reads the variable if no option has named a file, and sets it for the program. The last two give 0, or
 * complain and give the status to exit with. */
void inherit_suppressions(void);
int read_suppressions(const char *named_by, const char *path);
int finish_suppressions(const struct mock_suppressions **out, const output_file outputs[OUTPUT_COUNT]);

/* What the command line asks of a run, beside the settings that travel in the environment. */
typedef struct {
    output_file *outputs; /* OUTPUT_COUNT of them */
    const struct mock_suppressions *suppressions;
    bool has_checks;
} run_options;

/* Runs a program, as a child if there is anything to gather from it, and gives the status to exit with. */
int supervise(char **arguments, const run_options *options);

#endif
