/* The help text. */
#include "cli.h"
#include "mock/instance/settings.h"

#include <stdio.h>

#define AFTER_SPACE(name, bit) " " name

static const char help[] = INFO_USAGE
    "       cushim mock [OPTION...] -- PROGRAM [ARGUMENT...]\n"
    "         Run a CUDA program, and its children, on a mock GPU. Exits as the program does,\n"
    "         or with 66 after a finding.\n"
    "           --devices N            how many GPUs (1)\n"
    "           --memory SIZE          of each, as 64M or 1.5GiB (80G)\n"
    "           --driver-version X.Y   hide newer entry points (13.0)\n"
    "           --capability X.Y       the GPUs' compute capability (9.0)\n"
    "           --threads N            that run a kernel; with 1, a seed repeats a run (all processors)\n"
    "           --schedule NAME        eager, lazy or random (eager)\n"
    "           --seed N               for the random schedule, and the order of warps (0)\n"
    "           --idle TIME            after which held-back work runs (100ms)\n"
    "           --kernels LIBRARY      C functions that stand in for some of the program's kernels\n"
    "           --skip-kernels         let a launch with no stand-in do nothing\n"
    "           --check LIST           all, none, as all,-leaks, or some of these (all):\n"
    "                                 " MOCK_CHECK_GROUPS(
        AFTER_SPACE) "\n"
                     "           --strict               also report what a correct program may do, and "
                     "refused calls\n"
                     "           --hang TIME            after which a wait counts as a hang (5s)\n"
                     "           --report FILE          write the findings and the counts of calls as JSON\n"
                     "           --suppress FILE        silence the findings that it lists, as "
                     "leak:libfoo.so; may be repeated\n"
                     "           --trace FILE           write a trace of calls, work and waits, for "
                     "Perfetto\n"
                     "           --coverage FILE        write line and branch coverage of kernels, for "
                     "genhtml\n"
                     "           --fail FUNCTION:N:ERROR  fail its Nth call, as cudaMalloc:3:OUT_OF_MEMORY; "
                     "may be repeated\n"
                     "       cushim bench [--json] [GROUP...]\n"
                     "         Measure cushim against its baselines. Groups: loader, modules, mock, kernels, "
                     "ipc,\n"
                     "         copier, batches, pool, memtable. Default: all.\n"
                     "       cushim -h | --help | -V | --version\n"
                     "\n"
                     "A wrong call exits 2. Environment: CUSHIM_LIBCUDA=FILE, CUSHIM_DISABLE=1, "
                     "CUSHIM_LOG=load,calls.\n";

int show_help(void) {
    return fputs(help, stdout) < 0;
}
