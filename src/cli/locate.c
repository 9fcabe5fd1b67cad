#include "cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *existing(const char *folder, const char *middle, const char *name) {
    char *path;
    if (asprintf(&path, "%s/%s/%s", folder, middle, name) < 0)
        return NULL;
    char *resolved = realpath(path, NULL);
    free(path);
    return resolved;
}

char *locate(const char *built, const char *installed) {
    char *folder = realpath("/proc/self/exe", NULL);
    if (!folder)
        return NULL;
    *strrchr(folder, '/') = '\0';
    char *path = existing(folder, ".", built);
    if (!path)
        path = existing(folder, PRIVATE_FROM_BIN, installed);
    free(folder);
    return path;
}
