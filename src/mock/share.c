#include "share.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_FORMAT "cushim-mock-%016" PRIx64
enum { SEALS = F_SEAL_SHRINK | F_SEAL_GROW };

bool mock_share_create(mock_ticket *out, size_t bytes) {
    *out = (mock_ticket){.process = getpid(), .descriptor = -1};
    if (getrandom(&out->nonce, sizeof out->nonce, 0) != sizeof out->nonce)
        return false;
    char name[32];
    snprintf(name, sizeof name, NAME_FORMAT, out->nonce);
    int file = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0)
        return false;
    if (fchmod(file, 0600) != 0 || ftruncate(file, (off_t)bytes) != 0 ||
        fcntl(file, F_ADD_SEALS, SEALS) != 0) {
        close(file);
        return false;
    }
    out->descriptor = file;
    return true;
}

static bool is_named(int process, int descriptor, const char *name, char path[64]) {
    char target[128] = "";
    snprintf(path, 64, "/proc/%d/fd/%d", process, descriptor);
    return readlink(path, target, sizeof target - 1) > 0 && strncmp(target, "/memfd:", 7) == 0 &&
           strncmp(target + 7, name, strlen(name)) == 0;
}

int mock_share_open(const mock_ticket *ticket) {
    char name[32];
    char path[64];
    snprintf(name, sizeof name, NAME_FORMAT, ticket->nonce);
    /* The number may by now be another file's, so look before opening, and again after. */
    if (!is_named(ticket->process, ticket->descriptor, name, path))
        return -1;
    int file = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file < 0 || is_named(getpid(), file, name, path))
        return file;
    close(file);
    return -1;
}

bool mock_share_maker_lives(const mock_ticket *ticket) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/exe", ticket->process);
    return readlink(path, &(char){0}, 1) > 0;
}

size_t mock_share_size(int descriptor) {
    struct stat status;
    return fcntl(descriptor, F_GET_SEALS) == SEALS && fstat(descriptor, &status) == 0 ? (size_t)status.st_size
                                                                                      : 0;
}

void *mock_share_map(int descriptor, size_t offset, size_t bytes) {
    void *view =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, descriptor, (off_t)offset);
    return view == MAP_FAILED ? NULL : view;
}
