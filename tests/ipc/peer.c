#include "peer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { CONTROL_IN_PEER = 100 };

/* The two processes load the program at different addresses, so a job goes by its distance from here. */
typedef struct {
    uintptr_t distance;
    long argument;
} order;

static pid_t peer;
static int control = -1;
static size_t descriptors_before;

void put_with(int socket, const void *bytes, size_t count, const int *descriptors, size_t descriptor_count) {
    _Alignas(struct cmsghdr) char extra[CMSG_SPACE(4 * sizeof(int))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, count}, .msg_iovlen = 1};
    if (descriptor_count) {
        message.msg_control = extra;
        message.msg_controllen = CMSG_SPACE(descriptor_count * sizeof(int));
        struct cmsghdr *item = message.msg_control;
        *item = (struct cmsghdr){.cmsg_len = CMSG_LEN(descriptor_count * sizeof(int)),
                                 .cmsg_level = SOL_SOCKET,
                                 .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(item), descriptors, descriptor_count * sizeof(int));
    }
    assert_int_equal(sendmsg(socket, &message, MSG_NOSIGNAL), count);
}

void put(int socket, const void *bytes, size_t count) {
    put_with(socket, bytes, count, NULL, 0);
}

void get(int socket, void *bytes, size_t count) {
    assert_int_equal(recv(socket, bytes, count, MSG_WAITALL), count);
}

void signal_other(void) {
    TELL(control);
}

void await_other(void) {
    AWAIT(control);
}

static bool run_next_job(void) {
    order next;
    _Alignas(struct cmsghdr) char extra[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){&next, sizeof next},
                             .msg_iovlen = 1,
                             .msg_control = extra,
                             .msg_controllen = sizeof extra};
    if (recvmsg(control, &message, 0) != sizeof next)
        return false;
    int socket;
    memcpy(&socket, CMSG_DATA((struct cmsghdr *)extra), sizeof socket);
    ((peer_job)((uintptr_t)peer_main + next.distance))(socket, next.argument);
    close(socket);
    signal_other();
    return true;
}

void use_devices(const char *visible) {
    if (!on_mock())
        skip();
    setenv("CUDA_VISIBLE_DEVICES", visible, 1);
    USE_MOCK(.devices = 3);
    assert_true(cushim_available());
    unsetenv("CUDA_VISIBLE_DEVICES");
}

void peer_main(int count, char **arguments) {
    if (count < 2 || strcmp(arguments[1], "--peer") != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    control = CONTROL_IN_PEER;
    assert_int_equal(fixture_setup(NULL), 0);
    if (count > 2)
        use_devices(arguments[2]);
    else
        assert_ok(cushim_device_use(0));
    signal_other();
    while (run_next_job())
        continue;
    exit(fixture_teardown(NULL) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

void peer_start(const char *visible) {
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], CONTROL_IN_PEER);
    char *arguments[] = {program_invocation_name, "--peer", (char *)visible, NULL};
    assert_int_equal(posix_spawn(&peer, "/proc/self/exe", &actions, NULL, arguments, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    control = ends[0];
    await_other();
}

pid_t peer_process(void) {
    return peer;
}

void peer_run_on(int socket, peer_job job, long argument) {
    put_with(control, &(order){(uintptr_t)job - (uintptr_t)peer_main, argument}, sizeof(order), &socket, 1);
}

int peer_run(peer_job job, long argument) {
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    peer_run_on(ends[1], job, argument);
    close(ends[1]);
    return ends[0];
}

void peer_await(void) {
    await_other();
}

static int reap(void) {
    int status = -1;
    close(control);
    waitpid(peer, &status, 0);
    peer = 0;
    return status;
}

void peer_stop(void) {
    assert_int_equal(reap(), 0);
}

void peer_kill(void) {
    kill(peer, SIGKILL);
    assert_int_equal(reap(), SIGKILL);
}

size_t open_descriptors(void) {
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    assert_true(folder && closedir(folder) == 0);
    return count;
}

int peer_setup(void **state) {
    descriptors_before = open_descriptors();
    return fixture_setup(state);
}

int peer_teardown(void **state) {
    bool forgotten = peer != 0;
    if (forgotten) {
        kill(peer, SIGKILL);
        reap();
    }
    int failed = fixture_teardown(state);
    assert_false(forgotten);
    if (on_mock())
        assert_int_equal(open_descriptors(), descriptors_before);
    return failed;
}

typedef struct {
    void (*body)(void *);
    void *user;
    cushim_context left;
} bare_call;

static void *run_bare(void *any) {
    bare_call *call = any;
    call->body(call->user);
    cushim_context_get_current(&call->left);
    return NULL;
}

void on_bare_thread(void (*body)(void *), void *user) {
    bare_call call = {body, user, NULL};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_bare, &call), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_null(call.left);
}
