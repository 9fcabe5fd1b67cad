#include "symbols.h"

#include "board.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool find_addr2line(char path[PATH_MAX]) {
    for (const char *folders = secure_getenv("PATH"); folders && *folders; folders += *folders == ':') {
        int length = (int)strcspn(folders, ":");
        if (*folders == '/' && snprintf(path, PATH_MAX, "%.*s/addr2line", length, folders) < PATH_MAX &&
            access(path, X_OK) == 0)
            return true;
        folders += length;
    }
    return false;
}

/* The program must not come upon our child in a wait() of its own, or get a SIGCHLD. Only a child that never
 * calls exec can be hidden so, and this one runs addr2line as its own child. It is a copy of a process that
 * may have threads, so it makes nothing but system calls. addr2line gets no environment, so that it loads
 * nothing of the program's and asks no debug server. */
static pid_t spawn_unseen(char **arguments, int output) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child != 0) {
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        return (pid_t)child;
    }
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
        syscall(SYS_dup3, output, STDOUT_FILENO, 0);
        syscall(SYS_close, STDERR_FILENO);
        syscall(SYS_execve, arguments[0], arguments, (char *[]){NULL});
    }
    syscall(SYS_wait4, -1, 0, 0, 0);
    return (pid_t)syscall(SYS_exit_group, 0);
}

/* Returns its output, or null. */
static FILE *start_addr2line(pid_t *child, char *binary, const uint64_t *offsets, unsigned count) {
    char path[PATH_MAX];
    char words[TRACE_DEPTH][24];
    char *arguments[TRACE_DEPTH + 4] = {path, (char[]){"-afiCe"}, binary};
    for (unsigned i = 0; i < count; i++) {
        snprintf(words[i], sizeof words[i], "0x%" PRIx64, offsets[i]);
        arguments[3 + i] = words[i];
    }
    int ends[2];
    if (!find_addr2line(path) || pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    *child = spawn_unseen(arguments, ends[1]);
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    if (!output)
        close(ends[0]);
    return output;
}

static bool read_line(char **line, FILE *from) {
    free(*line);
    *line = NULL;
    if (!from || getline(line, &(size_t){0}, from) <= 0)
        return false;
    (*line)[strcspn(*line, "\n")] = 0;
    return true;
}

static bool is_complete(const mock_described_call *call) {
    return call->depth == FRAME_LIMIT ||
           (call->depth && strcmp(call->frames[call->depth - 1].function, "main") == 0);
}

/* `where` is "FILE:LINE", perhaps with a remark after it. */
static void add_frame(mock_described_call *call, const char *function, const char *where, const char *binary,
                      uint64_t offset) {
    if (is_complete(call))
        return;
    mock_frame *frame = &call->frames[call->depth++];
    const char *colon = strrchr(where, ':');
    frame->line = colon ? (unsigned)strtoul(colon + 1, NULL, 10) : 0;
    frame->offset = offset;
    char *source = frame->line ? strndup(where, (size_t)(colon - where)) : NULL;
    char *plain = source ? realpath(source, NULL) : NULL;
    const char *file = plain ? plain : source ? source : binary;
    /* Of a long path the end says most. */
    size_t length = strlen(file);
    snprintf(frame->file, sizeof frame->file, "%s",
             file + (length < sizeof frame->file ? 0 : length - sizeof frame->file + 1));
    free(plain);
    free(source);
    snprintf(frame->function, sizeof frame->function, "%s", strcmp(function, "??") == 0 ? "" : function);
}

/* For each address it prints the address, and then two lines for each function that is inlined there. */
static void describe_part(mock_described_call *call, char *binary, const uint64_t *offsets, unsigned count) {
    pid_t child = 0;
    FILE *output = start_addr2line(&child, binary, offsets, count);
    char *function = NULL;
    char *where = NULL;
    unsigned seen = 0;
    while (read_line(&function, output))
        if (strncmp(function, "0x", 2) == 0)
            seen += seen < count;
        else if (read_line(&where, output) && seen)
            add_frame(call, function, where, binary, offsets[seen - 1]);
    for (; seen < count; seen++)
        add_frame(call, "", "", binary, offsets[seen]);
    free(function);
    free(where);
    if (output)
        fclose(output);
    while (child > 0 && waitpid(child, NULL, __WALL) < 0 && errno == EINTR)
        continue;
}

void mock_trace_describe(mock_described_call *out, const mock_trace *trace) {
    out->depth = 0;
    for (unsigned first = 0, end = 0; first < trace->depth && !is_complete(out); first = end) {
        while (end < trace->depth && trace->binaries[end] == trace->binaries[first])
            end++;
        describe_part(out, board->binaries[trace->binaries[first]], trace->offsets + first, end - first);
    }
}
