#include "system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* dlopen() maps a cut-off library without complaint, and then dies of SIGBUS. */
static bool is_truncated(const char *path, off_t size) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool truncated = false;
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    if (read(file, &header, sizeof header) == sizeof header && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
        header.e_phentsize == sizeof segment)
        for (size_t i = 0; i < header.e_phnum && !truncated; i++)
            truncated = pread(file, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) !=
                            sizeof segment ||
                        (segment.p_type == PT_LOAD && segment.p_offset + segment.p_filesz > (size_t)size);
    close(file);
    return truncated;
}

/* Says why the file must not be given to dlopen(), or returns null. */
static const char *inspect(opened_library *out, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR ? "no such file" : strerror(errno);
    out->exists = true;
    if (!S_ISREG(status.st_mode))
        return "not a regular file";
    return is_truncated(path, status.st_size) ? "the file is truncated" : NULL;
}

void cushim_system_open(opened_library *out, const char *path) {
    *out = (opened_library){0};
    const char *error = strchr(path, '/') ? inspect(out, path) : NULL;
    if (!error) {
        out->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        if (out->handle)
            return;
        error = dlerror();
        /* The message starts with the name as given, unless the search found a file. */
        size_t length = strlen(path);
        if (strncmp(error, path, length) == 0 && strncmp(error + length, ": ", 2) == 0)
            error += length + 2;
        else
            out->exists = true;
    }
    snprintf(out->error, sizeof out->error, "%s", error);
}

void cushim_system_close(void *handle) {
    dlclose(handle);
}

void *cushim_system_symbol(void *handle, const char *name) {
    return dlsym(handle, name);
}

const char *cushim_system_file_of(const void *address) {
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fname : NULL;
}

const char *cushim_system_variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void (*fork_handler)(void);
static bool forked;

void cushim_system_lock(void) {
    pthread_mutex_lock(&lock);
}

void cushim_system_unlock(void) {
    pthread_mutex_unlock(&lock);
}

/* The lock is not taken before a fork, because cuInit itself may fork while we hold it. */
static void after_fork(void) {
    pthread_mutex_init(&lock, NULL);
    forked = true;
    fork_handler();
}

void cushim_system_on_fork(void (*handler)(void)) {
    if (fork_handler)
        return;
    fork_handler = handler;
    pthread_atfork(NULL, NULL, after_fork);
}

/* The kernel's flag covers a parent that used the GPU through another library, before we ran. */
static bool kernel_says_forked(void) {
    enum { FLAGS_FIELD = 7, FORKED_WITHOUT_EXEC = 0x40 };
    char text[512] = "";
    int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const char *field = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    for (int i = 0; field && i < FLAGS_FIELD; i++)
        field = strchr(field + 1, ' ');
    return field && (strtoul(field, NULL, 10) & FORKED_WITHOUT_EXEC);
}

bool cushim_system_is_fork(void) {
    return forked || kernel_says_forked();
}

extern void __asan_init(void) __attribute__((weak)); /* NOLINT(bugprone-reserved-identifier) */

bool cushim_system_has_address_sanitizer(void) {
    return __asan_init != NULL;
}

uint64_t cushim_system_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}
