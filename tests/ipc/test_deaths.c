/* One side dies. The other must learn of it, never see half a frame, and be able to go on using its GPU. */
#include "frames.h"
#include "kernels.h"
#include "random.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

static void *kill_after(void *microseconds) {
    usleep((useconds_t)(uintptr_t)microseconds);
    kill(peer_process(), SIGKILL);
    return NULL;
}

static pthread_t start_killer(uintptr_t microseconds) {
    pthread_t killer;
    assert_int_equal(pthread_create(&killer, NULL, kill_after, (void *)microseconds), 0);
    return killer;
}

/* Passes on one frame properly, and a second behind a gate that never opens. */
static void leave_a_record_pending(int socket, long role) {
    end self = end_attach(socket, role);
    cushim_channel_frame frame;
    assert_ok(end_pass(&self, 1));
    assert_ok(cushim_stream_synchronize(self.stream));
    assert_ok(end_take(&self, &frame, PATIENCE));
    gate_close(self.stream);
    assert_ok(role == PRODUCER ? end_give(&self, &frame)
                               : cushim_channel_release(self.channel, &frame, self.stream));
    signal_other();
    pause();
}

static void a_record_left_pending_hangs_nothing(void **state) {
    (void)state;
    for (cushim_channel_role role = PRODUCER; role <= CONSUMER; role++) {
        cushim_channel_frame held;
        int descriptor;
        peer_start(NULL);
        end self = end_against(leave_a_record_pending, role);
        assert_ok(end_pass(&self, role == PRODUCER ? RING : 0));
        await_other();
        assert_ok(end_take(&self, &held, PATIENCE));
        assert_fails(end_take(&self, &(cushim_channel_frame){0}, 0), CUSHIM_ERROR_TIMEOUT, "GPU work");
        pthread_t killer = start_killer(10000);
        assert_fails(end_take(&self, &(cushim_channel_frame){0}, -1), CUSHIM_ERROR_PEER_GONE, "killed");
        pthread_join(killer, NULL);
        peer_kill();

        /* The frame in hand is still there to be filled or checked. */
        assert_fails(end_give(&self, &held), CUSHIM_ERROR_PEER_GONE, "killed");
        assert_fails(end_take(&self, &held, 0), CUSHIM_ERROR_PEER_GONE, "killed");
        assert_ok(cushim_channel_get_descriptor(self.channel, &descriptor));
        assert_true(is_readable(descriptor, 0));
        end_destroy(&self);
    }
}

static void exit_with_a_frame_sent(int socket, long role) {
    end self = end_attach(socket, role);
    assert_ok(end_pass(&self, 2));
    await_other();
    _exit(0);
}

static void an_exit_is_noticed_by_a_call_that_only_writes(void **state) {
    (void)state;
    cushim_channel_frame held;
    peer_start(NULL);
    end self = end_against(exit_with_a_frame_sent, CONSUMER);
    assert_ok(end_take(&self, &held, PATIENCE));
    signal_other();
    peer_stop();
    assert_fails(end_give(&self, &held), CUSHIM_ERROR_PEER_GONE, "exited");
    assert_fails(end_take(&self, &held, 0), CUSHIM_ERROR_PEER_GONE, "exited");
    end_destroy(&self);
}

/* As after a fork() that left both ends of the pair open in both processes. */
static void a_death_is_noticed_though_the_socket_stays_open(void **state) {
    (void)state;
    for (int by_sending = 0; by_sending < 2; by_sending++) {
        int ends[2];
        int descriptor;
        cushim_channel_frame frames[RING];
        peer_start(NULL);
        assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
        peer_run_on(ends[1], job_idle, CONSUMER);
        end self = end_attach(ends[0], PRODUCER);
        for (int i = 0; i < RING; i++)
            assert_ok(end_take(&self, &frames[i], 0));
        assert_ok(cushim_channel_get_descriptor(self.channel, &descriptor));
        assert_false(is_readable(descriptor, 0));
        peer_kill();
        assert_true(is_readable(descriptor, 0));
        if (by_sending)
            usleep(110000);
        assert_status(by_sending ? end_give(&self, frames) : end_take(&self, frames, PATIENCE),
                      CUSHIM_ERROR_PEER_GONE);
        end_destroy(&self);
        close(ends[0]);
        close(ends[1]);
    }
}

static void fault_while_filling(int socket, long role) {
    end self = end_attach(socket, role);
    cushim_channel_frame frame;
    cushim_module module;
    cushim_function fault;
    assert_ok(cushim_module_load(&module, test_ptx));
    assert_ok(cushim_module_get_function(module, &fault, "fault"));
    assert_ok(end_take(&self, &frame, PATIENCE));
    void *gate = gate_close(self.stream);
    assert_ok(cuLaunchKernel(fault, 1, 1, 1, 1, 1, 1, 0, self.stream, (void *[]){&(cushim_ptr){8}}, NULL));
    assert_ok(end_give(&self, &frame));
    gate_lift(gate);
    assert_status(cushim_stream_synchronize(self.stream), CUSHIM_ERROR_ILLEGAL_ADDRESS);
    signal_other();
    await_other();
    assert_status(cushim_channel_destroy(self.channel), CUSHIM_ERROR_ILLEGAL_ADDRESS);
    pause();
}

static void a_frame_whose_filling_faulted_is_never_received(void **state) {
    (void)state;
    cushim_channel_frame frame;
    peer_start(NULL);
    end self = end_against(fault_while_filling, CONSUMER);
    await_other();
    assert_fails(end_take(&self, &frame, 50), CUSHIM_ERROR_TIMEOUT, "GPU work has not finished");
    signal_other();
    assert_status(end_take(&self, &frame, PATIENCE), CUSHIM_ERROR_PEER_GONE);
    end_destroy(&self);
    peer_kill();
}

static uint64_t microseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static uint64_t time_to_join(void) {
    cushim_channel *channel;
    uint64_t start = microseconds_now();
    int socket = peer_run(job_pass_all, PRODUCER);
    assert_ok(cushim_channel_attach(&channel, CONSUMER, socket, NULL));
    uint64_t elapsed = microseconds_now() - start;
    assert_ok(cushim_channel_destroy(channel));
    peer_await();
    close(socket);
    return elapsed;
}

/* The delays scale with how long joining takes here, so that some kills fall into it and some after it. */
static void kills_at_random_points_end_in_peer_gone(void **state) {
    (void)state;
    uint64_t random = 5;
    peer_start(NULL);
    assert_ok(cushim_device_use(0));
    uint64_t joining = time_to_join();
    peer_stop();

    int rounds = on_mock() ? 48 : 24;
    int joined = 0;
    for (int round = 0; round < rounds; round++) {
        cushim_channel_role role = round % 2 ? PRODUCER : CONSUMER;
        bool early = round % 4 < 2;
        cushim_channel *channel;
        pthread_t killer;
        peer_start(NULL);
        int socket = peer_run(job_pass_all, OTHER(role));
        if (early)
            killer = start_killer(random_below(&random, joining >> round / 4 % 3 * 2));
        cushim_status status = cushim_channel_attach(&channel, role, socket, &ring_options);
        if (!early)
            killer = start_killer(random_below(&random, 10000));
        if (status == CUSHIM_OK) {
            end self = end_of(channel, role);
            status = end_pass(&self, LONG_MAX);
            end_destroy(&self);
            joined++;
        }
        pthread_join(killer, NULL);
        assert_status(status, CUSHIM_ERROR_PEER_GONE);
        peer_kill();
        close(socket);
    }
    print_message("%d of %d kills came during joining\n", rounds - joined, rounds);
    assert_true(joined >= rounds / 2);
}

int main(int count, char **arguments) {
    peer_main(count, arguments);
    const struct CMUnitTest tests[] = {
        PEER_TEST(a_record_left_pending_hangs_nothing),
        PEER_TEST(an_exit_is_noticed_by_a_call_that_only_writes),
        PEER_TEST(a_death_is_noticed_though_the_socket_stays_open),
        PEER_TEST(kills_at_random_points_end_in_peer_gone),
        PEER_TEST(a_frame_whose_filling_faulted_is_never_received),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
