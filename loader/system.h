/* Everything that the loader asks of the operating system. A port replaces system.c. */
#ifndef CUSHIM_LOADER_SYSTEM_H
#define CUSHIM_LOADER_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PATH_SIZE = 4096, OPEN_ERROR_SIZE = 512 };

typedef struct {
    void *handle;
    bool exists; /* without a handle: there is such a file, but it cannot be loaded */
    char error[OPEN_ERROR_SIZE];
} opened_library;

void cushim_system_open(opened_library *out, const char *path);
void cushim_system_close(void *handle);
void *cushim_system_symbol(void *handle, const char *name);
/* The file that holds this address, or null. It lasts while the library is open. */
const char *cushim_system_file_of(const void *address);

/* Null when unset or empty, and in a set-user-ID program. */
const char *cushim_system_variable(const char *name);

/* One lock for loading and probing. A forked child finds it open. */
void cushim_system_lock(void);
void cushim_system_unlock(void);

/* Calls the handler in each forked child. Call under the lock; only the first call counts. */
void cushim_system_on_fork(void (*handler)(void));
/* Whether this process is a fork that has not called exec. */
bool cushim_system_is_fork(void);

bool cushim_system_has_address_sanitizer(void);
uint64_t cushim_system_nanoseconds(void);

#endif
