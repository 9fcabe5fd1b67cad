#include "cli.h"

#include <cushim/version.h>

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: cushim info [--json]\n"
    "         Say whether there is a GPU, and if not, why and what to do. Exits 0 if there is, else 1.\n"
    "       cushim mock [OPTION...] -- PROGRAM [ARGUMENT...]\n"
    "         Run a driver-API program, and its children, on a mock GPU. Exits as the program does,\n"
    "         or with 66 after a finding.\n"
    "           --devices N            how many GPUs (1)\n"
    "           --memory SIZE          of each, as 64M or 1.5GiB (80G)\n"
    "           --driver-version X.Y   hide newer entry points (13.0)\n"
    "           --schedule NAME        eager, lazy or random (eager)\n"
    "           --seed N               for the random schedule (0)\n"
    "           --idle MILLISECONDS    after which held-back work runs (100)\n"
    "           --kernels LIBRARY      the stand-ins for the program's kernels\n"
    "           --skip-kernels         let a launch with no stand-in do nothing\n"
    "           --check LIST           races,leaks,handles,hangs, or all or none (all)\n"
    "           --hang MILLISECONDS    after which a wait counts as never met (5000)\n"
    "           --report FILE          write the findings and the counts of calls as JSON\n"
    "           --fail FUNCTION:N:ERROR  fail its Nth call, as cuMemAlloc:3:OUT_OF_MEMORY; may be repeated\n"
    "       cushim bench [--json] [GROUP...]\n"
    "         Measure cushim against its baselines. Groups: loader, modules, mock, ipc, copier, pool,\n"
    "         memtable. Default: all.\n"
    "       cushim --help | --version\n"
    "\n"
    "A wrong call exits 2. Environment: CUSHIM_LIBCUDA=FILE, CUSHIM_DISABLE=1, CUSHIM_LOG=load,calls.\n";

int usage_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("cushim: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\nTry 'cushim --help'.\n", stderr);
    va_end(arguments);
    return EXIT_USAGE;
}

bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

int show_help(void) {
    return fputs(help, stdout) < 0;
}

static int run(char **arguments) {
    static const struct {
        const char *name;
        int (*run)(char **arguments);
    } commands[] = {{"info", run_info}, {"mock", run_mock}, {"bench", run_bench}};

    if (!arguments[0])
        return usage_error("no command was given");
    if (asks_for_help(arguments[0]) || strcmp(arguments[0], "help") == 0)
        return show_help();
    if (strcmp(arguments[0], "--version") == 0)
        return puts("cushim " CUSHIM_VERSION_STRING) < 0;
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strcmp(arguments[0], commands[i].name) == 0)
            return commands[i].run(arguments + 1);
    return usage_error("unknown command '%s'", arguments[0]);
}

int main(int count, char **arguments) {
    int status = run(arguments + (count > 0));
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fprintf(stderr, "cushim: cannot write the output: %s\n", strerror(errno));
    return EXIT_FAILURE;
}
