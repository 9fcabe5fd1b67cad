/* The other process of a test: this program started afresh, with a driver of its own, which runs the jobs
 * that it is given. A failed assertion in a job aborts it, and so fails the test that waits for it. */
#ifndef CUSHIM_TESTS_IPC_PEER_H
#define CUSHIM_TESTS_IPC_PEER_H

#include "fixture.h"

#include <cushim/channel.h>
#include <cushim/ipc.h>

#include <sys/socket.h>
#include <unistd.h>

enum { MIB = 1 << 20, PATIENCE = 30000 /* milliseconds, for what must come */, PACKET = 128 };

/* Call first in main(). In a peer it does not return. */
void peer_main(int count, char **arguments);

/* With no peer left running, and no descriptor leaked on the mock. */
int peer_setup(void **state);
int peer_teardown(void **state);
#define PEER_TEST(name) cmocka_unit_test_setup_teardown(name, peer_setup, peer_teardown)

/* There is one peer at a time. It is started with a context, unless `visible` is given: then it has a mock of
 * three devices, and that as CUDA_VISIBLE_DEVICES. */
void peer_start(const char *visible);
pid_t peer_process(void);

/* The peer closes `socket` after the job. */
typedef void (*peer_job)(int socket, long argument);

/* Starts a job with one end of a new socket pair, and returns the other end. */
int peer_run(peer_job job, long argument);
/* The same with a socket that the caller keeps too. */
void peer_run_on(int socket, peer_job job, long argument);

/* Waits for the end of the job; for the peer to exit cleanly; for it to die of SIGKILL. */
void peer_await(void);
void peer_stop(void);
void peer_kill(void);

/* Talking over a socket. */
void put(int socket, const void *bytes, size_t count);
void put_with(int socket, const void *bytes, size_t count, const int *descriptors, size_t descriptor_count);
void get(int socket, void *bytes, size_t count);
#define TELL(socket) put(socket, "", 1)
#define AWAIT(socket) get(socket, &(char){0}, 1)

/* Between a job and its test, apart from the job's socket. */
void signal_other(void);
void await_other(void);

size_t open_descriptors(void);

/* Gives this process a mock of three devices, seen in this order. */
void use_devices(const char *visible);

/* Runs a function on a new thread, which has no context, and checks that it is left with none. */
void on_bare_thread(void (*body)(void *), void *user);

#endif
