#include "board.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

mock_board *board;

/* Its record locks are the board's: byte 0 for the contents, and a byte for each timeline. */
static int file = -1;
static mock_ticket ticket;
static ino_t inode;

bool mock_board_create_private(void) {
    void *pages =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    board = pages == MAP_FAILED ? NULL : pages;
    return board;
}

static ino_t inode_of(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

static bool map(int descriptor) {
    board =
        mock_share_size(descriptor) == sizeof *board ? mock_share_map(descriptor, 0, sizeof *board) : NULL;
    if (board)
        inode = inode_of(file = descriptor);
    else if (descriptor >= 0)
        close(descriptor);
    return board;
}

bool mock_board_create_shared(char name[64]) {
    if (!mock_share_create(&ticket, sizeof *board) || !map(ticket.descriptor))
        return false;
    board->id = ticket.nonce;
    snprintf(name, 64, "%" PRId32 ":%" PRId32 ":%" PRIu64, ticket.process, ticket.descriptor, ticket.nonce);
    return true;
}

bool mock_board_join(const char *name) {
    char *rest;
    ticket = (mock_ticket){.process = (int32_t)strtol(name, &rest, 10)};
    ticket.descriptor = (int32_t)strtol(rest + (*rest == ':'), &rest, 10);
    ticket.nonce = strtoull(rest + (*rest == ':'), NULL, 10);
    return map(mock_share_open(&ticket));
}

void mock_board_close(void) {
    if (board)
        munmap(board, sizeof *board);
    if (file >= 0)
        close(file);
    board = NULL;
    file = -1;
}

bool mock_board_is_shared(void) {
    return file >= 0;
}

/* Gives the lock's type as the call left it, or -1. */
static int lock_byte(int command, short type, unsigned byte) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    int saved = errno;
    /* The program may have closed descriptors that are not its own, and have used the number again. */
    if (inode_of(file) != inode)
        file = mock_share_open(&ticket);
    int result;
    do
        result = fcntl(file, command, &lock);
    while (result != 0 && errno == EINTR);
    errno = saved;
    return result == 0 ? lock.l_type : -1;
}

void mock_board_lock(void) {
    if (file >= 0)
        lock_byte(F_SETLKW, F_WRLCK, 0);
}

void mock_board_unlock(void) {
    if (file >= 0)
        lock_byte(F_SETLK, F_UNLCK, 0);
}

bool mock_board_claim(unsigned timeline) {
    return file < 0 || lock_byte(F_SETLK, F_WRLCK, timeline) == F_WRLCK;
}

bool mock_board_is_claimed_elsewhere(unsigned timeline) {
    return file >= 0 && lock_byte(F_GETLK, F_WRLCK, timeline) == F_WRLCK;
}
