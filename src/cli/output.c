/* The files that `cushim mock` writes. A mistake on the command line must not destroy one. */
#include "cli.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const struct stat *first, const struct stat *second) {
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

bool name_one_file(const char *first, const char *second) {
    struct stat one;
    struct stat other;
    return first && second && stat(first, &one) == 0 && S_ISREG(one.st_mode) && stat(second, &other) == 0 &&
           is_same_file(&one, &other);
}

/* The descriptor of the standard output or error if the path leads to its file, or else -1. */
static int standard_stream_at(const char *path) {
    struct stat file;
    struct stat stream;
    bool exists = stat(path, &file) == 0;
    for (int standard = STDOUT_FILENO; exists && standard <= STDERR_FILENO; standard++)
        if (fstat(standard, &stream) == 0 && is_same_file(&file, &stream))
            return standard;
    return -1;
}

/* An option whose value was forgotten takes the program's name for it. Some file systems mark every file as
 * executable, so that mark does not count on a file that starts as a report, a trace or coverage does. */
static bool is_program(const char *path) {
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || !about.st_size)
        return false;
    char start[SELFMAG + 1] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = file >= 0 && read(file, start, SELFMAG) > 0;
    if (file >= 0)
        close(file);
    if (is_read && (strcmp(start, ELFMAG) == 0 || strncmp(start, "#!", 2) == 0))
        return true;
    return about.st_mode & S_IXUSR && strncmp(start, "{\"", 2) != 0 && strncmp(start, "TN:", 3) != 0;
}

/* With standard error closed a new file would get its descriptor, and with it our messages. */
static int open_above_standard(const char *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return -1;
    int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(file);
    return moved;
}

static int cannot_write(const output_file *output) {
    return usage_error("mock: %s: cannot write '%s': %s", output->option, output->path, strerror(errno));
}

/* Opening /dev/stdout anew would write over the program's output, if that goes to a file. */
static int open_output(output_file *output) {
    int standard = standard_stream_at(output->path);
    if (standard < 0 && is_program(output->path))
        return usage_error(
            "mock: %s would overwrite the executable '%s'; it needs the path of a file to write",
            output->option, output->path);
    output->keeps_contents |= standard >= 0;
    int descriptor = standard >= 0 ? fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                   : open_above_standard(output->path);
    output->file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    return output->file ? 0 : cannot_write(output);
}

/* Each process reads the coverage and writes it anew, so it needs a file to itself. */
static bool suits_coverage(const char *path) {
    struct stat about;
    return stat(path, &about) != 0 || (S_ISREG(about.st_mode) && standard_stream_at(path) < 0);
}

static bool empty(FILE *file) {
    struct stat about;
    return fstat(fileno(file), &about) == 0 && (!S_ISREG(about.st_mode) || ftruncate(fileno(file), 0) == 0);
}

int open_outputs(output_file outputs[OUTPUT_COUNT]) {
    const output_file *coverage = &outputs[OUTPUT_COVERAGE];
    if (coverage->path && !suits_coverage(coverage->path))
        return usage_error(
            "mock: %s is '%s'; expected a regular file that is not the standard output or error",
            coverage->option, coverage->path);
    for (output_file *output = outputs; output < outputs + OUTPUT_COUNT; output++) {
        if (output->path && open_output(output) != 0)
            return EXIT_USAGE;
        for (const output_file *earlier = outputs; earlier < output; earlier++)
            if (name_one_file(earlier->path, output->path))
                return usage_error("mock: %s and %s name the same file", earlier->option, output->option);
    }
    for (const output_file *output = outputs; output < outputs + OUTPUT_COUNT; output++)
        if (output->file && !output->keeps_contents && !empty(output->file))
            return cannot_write(output);
    return 0;
}

bool close_outputs(output_file outputs[OUTPUT_COUNT]) {
    bool all_written = true;
    for (output_file *output = outputs; output < outputs + OUTPUT_COUNT; output++) {
        if (!output->file)
            continue;
        bool written = !ferror(output->file);
        if (fclose(output->file) != 0 || !written) {
            fprintf(stderr, "cushim: mock: cannot write '%s': %s\n", output->path, strerror(errno));
            all_written = false;
        }
        output->file = NULL;
    }
    return all_written;
}
