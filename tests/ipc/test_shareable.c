/* Allocations that travel as descriptors. */
#include "frames.h"

#include <fcntl.h>
#include <sys/wait.h>

enum { BYTES = 3 * MIB + 4 };

static cushim_shareable *filled(uint32_t value) {
    cushim_shareable *shareable;
    assert_ok(cushim_shareable_create(&shareable, BYTES));
    assert_ok(cushim_fill(cushim_shareable_ptr(shareable), &value, sizeof value, BYTES));
    assert_ok(cushim_context_synchronize());
    return shareable;
}

static void assert_holds(const cushim_shareable *shareable, uint32_t value) {
    assert_int_equal(cushim_shareable_bytes(shareable), BYTES);
    assert_int_equal(word_at(cushim_shareable_ptr(shareable) + BYTES - 4), value);
}

static void give_away(int socket, long value) {
    cushim_shareable *shareable = filled(value);
    assert_ok(cushim_shareable_send(shareable, socket, PATIENCE));
    put(socket, "after", 5);
    assert_ok(cushim_shareable_destroy(shareable));
}

static void change(int socket, long value) {
    cushim_shareable *shareable;
    assert_ok(cushim_shareable_receive(&shareable, socket, PATIENCE));
    assert_holds(shareable, 41);
    assert_ok(cushim_upload(cushim_shareable_ptr(shareable) + BYTES - 4, &(uint32_t){value}, 4));
    assert_ok(cushim_shareable_destroy(shareable));
}

static void it_outlives_its_exporter_and_can_be_passed_on(void **state) {
    (void)state;
    cushim_shareable *shareable;
    char after[5];
    peer_start(NULL);
    int socket = peer_run(give_away, 41);
    peer_await();
    peer_stop();
    assert_ok(cushim_shareable_receive(&shareable, socket, 0));
    assert_holds(shareable, 41);
    get(socket, after, sizeof after);
    assert_memory_equal(after, "after", sizeof after);
    assert_fails(cushim_shareable_receive(&(cushim_shareable *){0}, socket, -1), CUSHIM_ERROR_PEER_GONE,
                 "gone");
    assert_fails(cushim_shareable_send(shareable, socket, -1), CUSHIM_ERROR_PEER_GONE, "gone");
    close(socket);

    peer_start(NULL);
    socket = peer_run(change, 42);
    assert_ok(cushim_shareable_send(shareable, socket, PATIENCE));
    peer_await();
    peer_kill();
    assert_holds(shareable, 42);
    assert_ok(cushim_shareable_destroy(shareable));
    close(socket);
}

static void destroy_elsewhere(void *user) {
    cushim_shareable **shareable = user;
    if (cushim_shareable_destroy(*shareable) == CUSHIM_OK)
        *shareable = NULL;
}

static void descriptors_are_exported_and_imported(void **state) {
    (void)state;
    cushim_shareable *first = filled(5);
    cushim_shareable *second;
    int descriptor;
    assert_ok(cushim_shareable_export(first, &descriptor));
    assert_int_equal(fcntl(descriptor, F_GETFD), FD_CLOEXEC);
    assert_refused(cushim_shareable_import(&second, descriptor, 8 * MIB), "not the size");
    assert_refused(cushim_shareable_import(&second, descriptor, 1), "not the size");
    assert_ok(cushim_shareable_import(&second, descriptor, BYTES));
    assert_int_equal(close(descriptor), 0);
    assert_int_not_equal(cushim_shareable_ptr(first), cushim_shareable_ptr(second));

    /* Destroying waits for this, which would otherwise fault or be lost. */
    assert_ok(cushim_fill_async(cushim_shareable_ptr(first), &(uint32_t){6}, 4, BYTES, NULL));
    on_bare_thread(destroy_elsewhere, &first);
    assert_null(first);
    assert_holds(second, 6);
    assert_ok(cushim_shareable_destroy(second));
}

static void bad_arguments_are_named(void **state) {
    (void)state;
    cushim_shareable *shareable = (cushim_shareable *)state;
    int descriptor = 0;
    assert_ok(cushim_shareable_create(&shareable, 0));
    assert_true(!shareable && !cushim_shareable_ptr(NULL) && !cushim_shareable_bytes(NULL));
    assert_fails(cushim_shareable_export(NULL, &descriptor), CUSHIM_ERROR_INVALID_HANDLE,
                 "`shareable` is null");
    assert_int_equal(descriptor, -1);
    assert_fails(cushim_shareable_create(&shareable, (size_t)1 << 45), CUSHIM_ERROR_OUT_OF_MEMORY,
                 "35184372088832");
    assert_fails(cushim_shareable_create(&shareable, SIZE_MAX), CUSHIM_ERROR_OUT_OF_MEMORY,
                 "which is beyond the address space");
    assert_refused(cushim_shareable_import(&shareable, -1, 1), "`descriptor` is -1");
    assert_refused(cushim_shareable_import(&shareable, 999, 1), "Bad file descriptor");
    descriptor = open("/dev/null", O_RDWR);
    assert_refused(cushim_shareable_import(&shareable, descriptor, 0), "`bytes` is 0");
    assert_fails(cushim_shareable_import(&shareable, descriptor, 1), CUSHIM_ERROR_INVALID_HANDLE,
                 "not one of device");
    assert_refused(cushim_shareable_receive(&shareable, descriptor, 0), "not a connected Unix socket");
    close(descriptor);
}

static void bad_messages_are_refused_and_their_descriptors_closed(void **state) {
    (void)state;
    /* Format 1: 3 MiB and 4 bytes, on a device that is not stated. */
    cushim_ipc_handle sound = {{'C', 'S', 'H', 'H', 1, 0, 3, 0, [16] = 4, 0, 0x30}};
    seal(&sound);
    cushim_shareable *shareable = filled(9);
    cushim_shareable *received;
    int files[2];
    int ends[2];
    assert_ok(cushim_shareable_export(shareable, &files[0]) | cushim_shareable_export(shareable, &files[1]));
    for (int type = SOCK_STREAM; type; type = type == SOCK_STREAM ? SOCK_SEQPACKET : 0) {
        assert_int_equal(socketpair(AF_UNIX, type, 0, ends), 0);
        size_t before = open_descriptors();
#define assert_receives(status, why)                                                                         \
    assert_fails(cushim_shareable_receive(&received, ends[0], 5), status, why)
        assert_receives(CUSHIM_ERROR_TIMEOUT, "receiving");
        put(ends[1], &sound, PACKET);
        assert_receives(CUSHIM_ERROR_PROTOCOL, "without the descriptor");
        put_with(ends[1], &sound, PACKET, files, 2);
        assert_receives(CUSHIM_ERROR_PROTOCOL, "too many descriptors");
        put_with(ends[1], &sound, PACKET - 1, files, 1);
        assert_receives(CUSHIM_ERROR_PROTOCOL, "wrong length");
        put_with(ends[1], (char[PACKET]){"hello"}, PACKET, files, 1);
        assert_receives(CUSHIM_ERROR_PROTOCOL, "other bytes");
        assert_int_equal(open_descriptors(), before);

        put_with(ends[1], &sound, PACKET, files, 1);
        assert_ok(cushim_shareable_receive(&received, ends[0], 0));
        assert_holds(received, 9);
        assert_ok(cushim_shareable_destroy(received));
        while (send(ends[1], &sound, PACKET, MSG_DONTWAIT) > 0)
            continue;
        assert_fails(cushim_shareable_send(shareable, ends[1], 5), CUSHIM_ERROR_TIMEOUT, "sending");
        close(ends[0]);
        close(ends[1]);
    }
    close(files[0]);
    close(files[1]);
    assert_ok(cushim_shareable_destroy(shareable));
}

static void it_arrives_on_its_device_whatever_the_ordinal(void **state) {
    (void)state;
    cushim_shareable *shareable;
    int ordinal;
    use_devices("0,2,1");
    peer_start("2");
    int socket = peer_run(give_away, 43);
    assert_ok(cushim_shareable_receive(&shareable, socket, PATIENCE));
    assert_ok(cushim_device_get_current(&ordinal));
    assert_int_equal(ordinal, 1);
    assert_holds(shareable, 43);
    assert_ok(cushim_shareable_destroy(shareable));
    peer_await();
    peer_stop();
    close(socket);
}

static void it_may_outlive_its_context(void **state) {
    (void)state;
    for (int reset = 0; reset < 2; reset++) {
        USE_MOCK();
        cushim_context context = NULL;
        cushim_shareable *shareable;
        size_t left;
        size_t total;
        if (!reset)
            assert_ok(cushim_context_create(&context, 0, 0));
        assert_ok(cushim_shareable_create(&shareable, 64 * MIB));
        assert_ok(reset ? (cushim_status)cuDevicePrimaryCtxReset(0) : cushim_context_destroy(context));
        cushim_mock_clear_findings();
        assert_fails(cushim_shareable_export(shareable, &(int){0}), CUSHIM_ERROR_CONTEXT_IS_DESTROYED,
                     "destroyed or reset");
        assert_ok(cushim_shareable_destroy(shareable));
        assert_ok(cushim_device_use(0));
        assert_ok(cushim_memory_get_info(&left, &total));
        assert_true(total - left < 64 * MIB);
    }
}

static void a_forked_child_may_only_destroy_its_copy(void **state) {
    (void)state;
    USE_MOCK();
    cushim_shareable *shareable;
    int status;
    assert_ok(cushim_shareable_create(&shareable, 4));
    assert_ok(cushim_memset(cushim_shareable_ptr(shareable), 1, 4));
    pid_t child = fork();
    if (child == 0)
        _exit(cushim_shareable_export(shareable, &(int){0}) != CUSHIM_ERROR_NOT_INITIALIZED ||
              cushim_shareable_destroy(shareable) != CUSHIM_OK);
    assert_true(waitpid(child, &status, 0) == child && status == 0);
    assert_int_equal(word_at(cushim_shareable_ptr(shareable)), 0x01010101);
    assert_ok(cushim_shareable_destroy(shareable));
}

int main(int count, char **arguments) {
    peer_main(count, arguments);
    const struct CMUnitTest tests[] = {
        PEER_TEST(it_outlives_its_exporter_and_can_be_passed_on),
        PEER_TEST(descriptors_are_exported_and_imported),
        PEER_TEST(bad_arguments_are_named),
        PEER_TEST(bad_messages_are_refused_and_their_descriptors_closed),
        PEER_TEST(it_arrives_on_its_device_whatever_the_ordinal),
        PEER_TEST(it_may_outlive_its_context),
        PEER_TEST(a_forked_child_may_only_destroy_its_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
