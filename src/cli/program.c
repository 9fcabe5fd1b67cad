/* Finding and starting the program that `cushim mock` was given. */
#include "cli.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Gives 0, or the error that starting the file would give. */
static int why_not_executable(const char *path) {
    struct stat about;
    if (stat(path, &about) != 0)
        return errno;
    return S_ISREG(about.st_mode) && access(path, X_OK) == 0 ? 0 : EACCES;
}

int find_program(char *path, const char *program) {
    if (!*program)
        return ENOENT;
    if (strchr(program, '/')) {
        snprintf(path, PATH_MAX, "%s", program);
        return why_not_executable(program);
    }
    int error = ENOENT;
    const char *folders = getenv("PATH");
    for (const char *folder = folders ? folders : "/usr/local/bin:/bin:/usr/bin"; folder;) {
        int length = (int)strcspn(folder, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", program);
        int here = why_not_executable(path);
        if (here == 0)
            return 0;
        if (here == EACCES)
            error = here;
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return error;
}

int cannot_run(const char *program, int error) {
    fprintf(stderr, "cushim: mock: cannot run '%s': %s\n", program, strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int become(char **arguments) {
    execvp(arguments[0], arguments);
    return cannot_run(arguments[0], errno);
}
