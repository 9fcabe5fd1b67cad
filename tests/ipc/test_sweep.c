/* Each driver call fails in turn. Nothing may leak, descriptors included, and the peer may not be left
 * waiting. */
#include "frames.h"

/* Checks that a failure explains itself in the name of the function that was called. */
static cushim_status named(const char *function, cushim_status status) {
    if (status != CUSHIM_OK) {
        assert_int_equal(strncmp(cushim_last_error(), function, strlen(function)), 0);
        assert_int_equal(cushim_last_error()[strlen(function)], ':');
    }
    return status;
}
#define RUN(function, ...) named(#function, function(__VA_ARGS__))
#define STEP(...) (status = status ? status : RUN(__VA_ARGS__))

static cushim_status use_handles(void *user) {
    const cushim_ipc_handle *theirs = user;
    cushim_status status = CUSHIM_OK;
    cushim_ipc_handle handle;
    cushim_event events[2] = {0};
    cushim_ptr own = 0;
    cushim_ptr opened = 0;
    STEP(cushim_ipc_memory_open, &opened, NULL, &theirs[0]);
    STEP(cushim_ipc_event_open, &events[0], &theirs[1]);
    STEP(cushim_ipc_event_create, &events[1]);
    STEP(cushim_ipc_event_export, &handle, events[1]);
    STEP(cushim_alloc, &own, 64);
    STEP(cushim_context_set_current, NULL);
    STEP(cushim_ipc_memory_export, &handle, own, 0);
    /* A close that failed has changed nothing. */
    if (RUN(cushim_ipc_memory_close, opened) != CUSHIM_OK)
        assert_ok(cushim_ipc_memory_close(opened));
    if (cushim_free(own) != CUSHIM_OK)
        assert_ok(cushim_free(own));
    return status | cushim_event_destroy(events[0]) | cushim_event_destroy(events[1]);
}

static void lend(int socket, long unused) {
    (void)unused;
    cushim_ipc_handle handles[2];
    cushim_event event;
    cushim_ptr ptr;
    assert_ok(cushim_alloc(&ptr, 4096) | cushim_ipc_event_create(&event));
    assert_ok(cushim_ipc_memory_export(&handles[0], ptr + 8, 8) |
              cushim_ipc_event_export(&handles[1], event));
    put(socket, handles, sizeof handles);
    await_other();
    assert_ok(cushim_free(ptr) | cushim_event_destroy(event));
}

static void handles_survive_every_failure(void **state) {
    (void)state;
    cushim_ipc_handle handles[2];
    peer_start(NULL);
    int socket = peer_run(lend, 0);
    get(socket, handles, sizeof handles);
    close(socket);
    assert_true(sweep(use_handles, handles, NULL) > 50);
    signal_other();
    peer_await();
    peer_stop();
}

static cushim_status use_shareables(void *unused) {
    (void)unused;
    cushim_status status = CUSHIM_OK;
    cushim_shareable *all[3] = {0};
    int descriptor = -1;
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    STEP(cushim_shareable_create, &all[0], 100);
    STEP(cushim_shareable_send, all[0], ends[0], 0);
    STEP(cushim_shareable_receive, &all[1], ends[1], 0);
    STEP(cushim_shareable_export, all[1], &descriptor);
    STEP(cushim_shareable_import, &all[2], descriptor, 100);
    STEP(cushim_context_set_current, NULL);
    for (int i = 0; i < 3; i++)
        status |= RUN(cushim_shareable_destroy, all[i]);
    if (descriptor >= 0)
        close(descriptor);
    close(ends[0]);
    close(ends[1]);
    return status;
}

static void shareables_survive_every_failure(void **state) {
    (void)state;
    assert_true(sweep(use_shareables, NULL, NULL) > 60);
}

static void pass_until_gone(int socket, long role) {
    cushim_channel *channel;
    cushim_status status = cushim_channel_attach(&channel, role, socket, &ring_options);
    end self = {.role = role, .channel = channel};
    for (cushim_channel_frame frame; !status && !(status = end_take(&self, &frame, PATIENCE));)
        status = role == PRODUCER ? cushim_channel_send(channel, &frame, NULL, 0, NULL)
                                  : cushim_channel_release(channel, &frame, NULL);
    assert_status(status, CUSHIM_ERROR_PEER_GONE);
    assert_ok(cushim_channel_destroy(channel));
}

static cushim_status use_a_channel(void *user) {
    cushim_channel_role role = *(cushim_channel_role *)user;
    cushim_channel *channel;
    cushim_channel_frame frame;
    int socket = peer_run(pass_until_gone, OTHER(role));
    cushim_status status = RUN(cushim_channel_attach, &channel, role, socket, &ring_options);
    for (int i = 0; i <= RING; i++) {
        if (role == PRODUCER) {
            STEP(cushim_channel_acquire, channel, &frame, PATIENCE);
            STEP(cushim_channel_send, channel, &frame, NULL, 0, NULL);
        } else {
            STEP(cushim_channel_receive, channel, &frame, PATIENCE);
            STEP(cushim_channel_release, channel, &frame, NULL);
        }
    }
    status |= RUN(cushim_channel_destroy, channel);
    peer_await();
    close(socket);
    return status;
}

static void channels_survive_every_failure(void **state) {
    (void)state;
    /* How often a channel asks depends on the peer's pace. */
    static const char *const spare[] = {"cuEventQuery", NULL};
    peer_start(NULL);
    for (cushim_channel_role role = PRODUCER; role <= CONSUMER; role++)
        assert_true(sweep(use_a_channel, &role,
                          &(cushim_mock_sweep_options)CUSHIM_MOCK_SWEEP_OPTIONS(.spare = spare)) > 80);
    peer_stop();
}

static void a_frame_is_not_lost_to_a_failed_query_or_record(void **state) {
    (void)state;
    cushim_channel_frame frame;
    peer_start(NULL);
    end self = end_against(job_pass_all, CONSUMER);
    assert_ok(cushim_mock_fail("cuEventQuery", 1, CUSHIM_ERROR_UNKNOWN));
    assert_fails(end_take(&self, &frame, PATIENCE), CUSHIM_ERROR_UNKNOWN, "cuEventQuery");
    assert_ok(end_take(&self, &frame, PATIENCE));
    assert_ok(cushim_mock_fail("cuEventRecord", 1, CUSHIM_ERROR_UNKNOWN));
    assert_fails(end_give(&self, &frame), CUSHIM_ERROR_UNKNOWN, "cuEventRecord");
    assert_ok(end_give(&self, &frame));
    assert_ok(end_pass(&self, 2 * RING));
    end_destroy(&self);
    peer_await();
    peer_stop();
}

int main(int count, char **arguments) {
    peer_main(count, arguments);
    const struct CMUnitTest tests[] = {
        PEER_TEST(handles_survive_every_failure),
        PEER_TEST(shareables_survive_every_failure),
        PEER_TEST(channels_survive_every_failure),
        PEER_TEST(a_frame_is_not_lost_to_a_failed_query_or_record),
    };
    return on_mock() ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_SUCCESS;
}
