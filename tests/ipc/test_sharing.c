/* Events and memory by handle. */
#include "peer.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

static cushim_ptr filled(size_t bytes, uint32_t value) {
    cushim_ptr ptr;
    assert_ok(cushim_alloc(&ptr, bytes));
    assert_ok(cushim_fill(ptr, &value, sizeof value, bytes));
    assert_ok(cushim_context_synchronize());
    return ptr;
}

static void put_memory(int socket, cushim_ptr ptr, size_t bytes) {
    cushim_ipc_handle handle;
    assert_ok(cushim_ipc_memory_export(&handle, ptr, bytes));
    put(socket, &handle, sizeof handle);
}

static cushim_ipc_handle get_handle(int socket) {
    cushim_ipc_handle handle;
    get(socket, &handle, sizeof handle);
    return handle;
}

static cushim_ptr opened(cushim_ipc_handle handle, size_t expected_bytes) {
    cushim_ptr ptr;
    size_t bytes;
    assert_ok(cushim_ipc_memory_open(&ptr, &bytes, &handle));
    assert_int_equal(bytes, expected_bytes);
    return ptr;
}

static void finish(int socket) {
    close(socket);
    signal_other();
    peer_await();
    peer_stop();
}

/* Exports memory that is full of 7, and keeps it until it is signalled. */
static void lend(int socket, long bytes) {
    cushim_ptr ptr = filled(bytes, 7);
    put_memory(socket, ptr, 0);
    await_other();
    assert_ok(cushim_free(ptr));
}

/* Records behind a gate, and lets the other process see the event pending before the gate opens. */
static void write_late(int socket, cushim_event event, cushim_ptr ptr, uint32_t value, cushim_stream stream) {
    void *gate = gate_close(stream);
    assert_ok(cushim_fill_async(ptr, &value, sizeof value, sizeof value, stream));
    assert_ok(cushim_event_record(event, stream));
    TELL(socket);
    AWAIT(socket);
    gate_open(gate);
}

static void read_in_time(int socket, cushim_event event, cushim_ptr ptr, uint32_t value,
                         cushim_stream stream) {
    bool finished;
    AWAIT(socket);
    assert_ok(cushim_event_query(event, &finished));
    assert_false(finished);
    assert_ok(cushim_stream_wait_event(stream, event));
    assert_ok(cushim_copy_async(ptr + 4, ptr, 4, stream));
    TELL(socket);
    assert_ok(cushim_event_synchronize(event));
    assert_int_equal(word_at(ptr), value);
    assert_ok(cushim_stream_synchronize(stream));
    assert_int_equal(word_at(ptr + 4), value);
}

static void use_an_opened_event(int socket, long unused) {
    (void)unused;
    cushim_stream stream;
    cushim_event event;
    cushim_ipc_handle handle = get_handle(socket);
    assert_ok(cushim_ipc_event_open(&event, &handle));
    assert_fails(cushim_ipc_event_export(&handle, event), CUSHIM_ERROR_INVALID_HANDLE,
                 "created in this process");
    cushim_ptr ptr = opened(get_handle(socket), 8);
    assert_ok(cushim_stream_create(&stream, CUSHIM_STREAM_NON_BLOCKING));
    read_in_time(socket, event, ptr, 11, stream);
    write_late(socket, event, ptr, 22, stream);
    assert_ok(cushim_ipc_memory_close(ptr) | cushim_event_destroy(event) | cushim_stream_destroy(stream));
}

static void either_process_records_waits_queries_and_blocks(void **state) {
    (void)state;
    cushim_stream stream;
    cushim_event event;
    cushim_ipc_handle handle;
    peer_start(NULL);
    int socket = peer_run(use_an_opened_event, 0);
    cushim_ptr ptr = filled(8, 0);
    assert_ok(cushim_stream_create(&stream, CUSHIM_STREAM_NON_BLOCKING));
    assert_ok(cushim_ipc_event_create(&event));
    assert_ok(cushim_ipc_event_export(&handle, event));
    put(socket, &handle, sizeof handle);
    put_memory(socket, ptr, 0);
    write_late(socket, event, ptr, 11, stream);
    read_in_time(socket, event, ptr, 22, stream);
    peer_await();
    peer_stop();
    close(socket);
    assert_ok(cushim_free(ptr) | cushim_event_destroy(event) | cushim_stream_destroy(stream));
}

static void export_elsewhere(void *user) {
    cushim_ipc_handle *handle = user;
    cushim_ptr ptr;
    memcpy(&ptr, handle, sizeof ptr);
    cushim_ipc_memory_export(handle, ptr, 0);
}

static void exports_compare_equal_and_are_not_for_their_own_process(void **state) {
    (void)state;
    cushim_ipc_handle handles[2];
    cushim_event event;
    cushim_ptr ptr = filled(4096, 1);
    assert_ok(cushim_ipc_memory_export(&handles[0], ptr, 4096));
    memcpy(&handles[1], &ptr, sizeof ptr);
    on_bare_thread(export_elsewhere, &handles[1]);
    assert_true(cushim_ipc_handle_equal(&handles[0], &handles[1]));
    assert_fails(cushim_ipc_memory_open(&(cushim_ptr){0}, NULL, &handles[0]), CUSHIM_ERROR_INVALID_CONTEXT,
                 "this process exported the memory itself");
    assert_refused(cushim_ipc_memory_close(ptr), "not from cushim_ipc_memory_open()");

    assert_ok(cushim_ipc_event_create(&event));
    assert_ok(cushim_ipc_event_export(&handles[0], event) | cushim_ipc_event_export(&handles[1], event));
    assert_true(cushim_ipc_handle_equal(&handles[0], &handles[1]));
    assert_fails(cushim_ipc_event_open(&(cushim_event){0}, &handles[0]), CUSHIM_ERROR_INVALID_CONTEXT,
                 "this process exported the event itself");
    assert_ok(cushim_free(ptr) | cushim_event_destroy(event));
}

static void what_cannot_be_exported_says_why(void **state) {
    (void)state;
    cushim_ipc_handle handle;
    cushim_event event;
    cushim_ptr managed;
    cushim_ptr ordered;
    void *pinned;
    cushim_shareable *shareable;
    cushim_ptr device = filled(1000, 1);
    assert_ok(cushim_managed_alloc(&managed, 64, CUSHIM_ATTACH_DEFAULT) | cushim_host_alloc(&pinned, 64, 0));
    assert_ok(cushim_alloc_async(&ordered, 64, NULL) | cushim_shareable_create(&shareable, 64));
    assert_refused(cushim_ipc_memory_export(&handle, managed, 0), "managed memory");
    assert_refused(cushim_ipc_memory_export(&handle, CUSHIM_FROM_POINTER(pinned), 0), "pinned host memory");
    assert_refused(cushim_ipc_memory_export(&handle, ordered, 0), "stream-ordered");
    assert_refused(cushim_ipc_memory_export(&handle, cushim_shareable_ptr(shareable), 0), "mapped memory");
    assert_refused(cushim_ipc_memory_export(&handle, CUSHIM_FROM_POINTER(&handle), 0), "not device memory");
    assert_refused(cushim_ipc_memory_export(&handle, 0, 0), "`ptr` is null");
    assert_refused(cushim_ipc_memory_export(&handle, device + 990, 11), "ends 10 bytes after");
    assert_refused(cushim_ipc_memory_export(&handle, device + 8, SIZE_MAX), "ends 992 bytes after");
    assert_ok(cushim_free(managed) | cushim_host_free(pinned) | cushim_free_async(ordered, NULL));
    assert_ok(cushim_shareable_destroy(shareable) | cushim_free(device));

    assert_ok(cushim_event_create(&event, CUSHIM_EVENT_DISABLE_TIMING));
    assert_fails(cushim_ipc_event_export(&handle, event), CUSHIM_ERROR_INVALID_HANDLE,
                 "CUSHIM_EVENT_INTERPROCESS and CUSHIM_EVENT_DISABLE_TIMING");
    assert_ok(cushim_event_destroy(event));
}

static void lend_parts(int socket, long unused) {
    (void)unused;
    cushim_ptr neighbour = filled(1000, 1);
    cushim_ptr ptr = filled(4000, 2);
    assert_ok(cushim_upload(ptr + 1236, &(uint32_t){3}, 4));
    put_memory(socket, ptr + 1236, 100);
    put_memory(socket, ptr + 1232, 0);
    put_memory(socket, neighbour, 0);
    await_other();
    assert_int_equal(word_at(ptr + 1240), 4);
    assert_ok(cushim_free(ptr) | cushim_free(neighbour));
}

static void close_elsewhere(void *user) {
    cushim_ptr *ptr = user;
    if (cushim_ipc_memory_close(*ptr) == CUSHIM_OK)
        *ptr = 0;
}

static void interior_pointers_keep_their_place_and_opens_are_counted(void **state) {
    (void)state;
    peer_start(NULL);
    int socket = peer_run(lend_parts, 0);
    cushim_ipc_handle handle = get_handle(socket);
    cushim_ptr part = opened(handle, 100);
    cushim_ptr rest = opened(get_handle(socket), 4000 - 1232);
    cushim_ptr neighbour = opened(get_handle(socket), 1000);
    assert_true(word_at(part) == 3 && word_at(rest) == 2 && rest + 4 == part && word_at(neighbour) == 1);
    assert_int_equal(opened(handle, 100), part);
    assert_ok(cushim_upload(part + 4, &(uint32_t){4}, 4));
    assert_refused(cushim_ipc_memory_export(&handle, part, 0), "opened from a handle");

    assert_ok(cushim_ipc_memory_close(part));
    on_bare_thread(close_elsewhere, &rest);
    assert_true(rest == 0 && word_at(part) == 3);
    cushim_context other;
    cushim_context current;
    assert_ok(cushim_context_create(&other, 0, 0));
    assert_ok(cushim_ipc_memory_close(part));
    assert_ok(cushim_context_get_current(&current));
    assert_ptr_equal(current, other);
    assert_ok(cushim_context_destroy(other));
    assert_refused(cushim_ipc_memory_close(part), "closed as often as opened");
    assert_int_equal(word_at(neighbour), 1);
    on_bare_thread(close_elsewhere, &neighbour);
    assert_int_equal(neighbour, 0);
    finish(socket);
}

static void *open_and_close(void *handle) {
    for (unsigned i = 0; i < 300; i++) {
        cushim_ptr ptr;
        uint32_t word = 0;
        if (cushim_ipc_memory_open(&ptr, NULL, handle) || cushim_download(&word, ptr, sizeof word) ||
            word != 7 || cushim_ipc_memory_close(ptr))
            return strdup(cushim_last_error());
        /* The pauses make it common that no thread has the memory open. */
        if (!on_mock())
            usleep(i * 37 % 1500);
    }
    return NULL;
}

static void the_last_close_may_race_a_new_open(void **state) {
    (void)state;
    pthread_t threads[4];
    peer_start(NULL);
    int socket = peer_run(lend, 4 * MIB);
    cushim_ipc_handle handle = get_handle(socket);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, open_and_close, &handle), 0);
    void *failures[COUNT_OF(threads)];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], &failures[i]);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        if (failures[i])
            fail_msg("%s", (char *)failures[i]);
    cushim_ptr ptr = opened(handle, 4 * MIB);
    assert_ok(cushim_ipc_memory_close(ptr));
    assert_refused(cushim_ipc_memory_close(ptr), "closed as often as opened");
    finish(socket);
}

static cushim_driver plain_slots;
static atomic_int opens_running;

/* A real driver refuses like this now and then, in the test above. */
static CUresult open_that_refuses_an_overlap(CUdeviceptr *out, CUipcMemHandle handle, unsigned flags) {
    bool overlaps = opens_running++ > 0;
    sched_yield();
    CUresult result =
        overlaps ? CUDA_ERROR_ALREADY_MAPPED : plain_slots.cuIpcOpenMemHandle(out, handle, flags);
    opens_running--;
    return result;
}

static void no_two_opens_reach_the_driver_at_once(void **state) {
    if (!on_mock())
        skip();
    plain_slots = *cushim_mock_table();
    cushim_mock_table()->cuIpcOpenMemHandle = open_that_refuses_an_overlap;
    the_last_close_may_race_a_new_open(state);
}

static void lend_one_after_another(int socket, long bytes) {
    for (uint32_t value = 1; value <= 3; value++) {
        cushim_ptr ptr = filled(bytes + 4 * value, value);
        put_memory(socket, ptr, 0);
        AWAIT(socket);
        assert_ok(cushim_free(ptr));
    }
    TELL(socket);
}

static void a_reused_address_is_never_stale(void **state) {
    (void)state;
    cushim_ipc_handle handle;
    peer_start(NULL);
    for (long bytes = 1024; bytes <= 4 * MIB; bytes *= 4096) {
        cushim_ptr mappings[3];
        int socket = peer_run(lend_one_after_another, bytes);
        for (uint32_t i = 0; i < 3; i++) {
            handle = get_handle(socket);
            mappings[i] = opened(handle, bytes + 4 * (i + 1));
            assert_int_equal(word_at(mappings[i] + bytes + 4 * i), i + 1);
            /* The second is still open when the third comes. */
            if (i == 0)
                assert_ok(cushim_ipc_memory_close(mappings[0]));
            TELL(socket);
        }
        AWAIT(socket);
        assert_ok(cushim_ipc_memory_close(mappings[1]));
        assert_ok(cushim_ipc_memory_close(mappings[2]));
        peer_await();
        close(socket);
    }
    cushim_status status = cushim_ipc_memory_open(&(cushim_ptr){0}, NULL, &handle);
    assert_true(status == CUSHIM_ERROR_NOT_PERMITTED || status == CUSHIM_ERROR_INVALID_VALUE);
    assert_contains(cushim_last_error(), "the exporter has freed the memory");
    peer_kill();
    assert_fails(cushim_ipc_memory_open(&(cushim_ptr){0}, NULL, &handle), CUSHIM_ERROR_INVALID_HANDLE,
                 "has exited");
}

static void the_drivers_own_handle_goes_in_and_out(void **state) {
    (void)state;
    cushim_ipc_info info = CUSHIM_IPC_INFO();
    CUipcMemHandle raw;
    cushim_ptr ptr;
    peer_start(NULL);
    int socket = peer_run(lend, 4096);
    cushim_ipc_handle handle = get_handle(socket);
    assert_ok(cushim_ipc_handle_unpack(&info, &handle));
    memcpy(&raw, info.raw, sizeof raw);
    assert_ok(cushim_device_use(0));
    assert_ok(cuIpcOpenMemHandle(&ptr, raw, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    assert_int_equal(word_at(ptr + info.offset), 7);
    assert_ok(cuIpcCloseMemHandle(ptr));

    info = (cushim_ipc_info)CUSHIM_IPC_INFO(.kind = CUSHIM_IPC_MEMORY, .offset = 96);
    memcpy(info.raw, &raw, sizeof raw);
    assert_ok(cushim_ipc_handle_pack(&handle, &info));
    ptr = opened(handle, 4000);
    assert_int_equal(word_at(ptr), 7);
    info.bytes = 4001;
    assert_ok(cushim_ipc_handle_pack(&handle, &info));
    assert_fails(cushim_ipc_memory_open(&(cushim_ptr){0}, NULL, &handle), CUSHIM_ERROR_INVALID_HANDLE,
                 "has only 4096");
    assert_ok(cushim_ipc_memory_close(ptr));
    assert_refused(cushim_ipc_memory_close(ptr), "closed as often as opened");

    assert_ok(cushim_ipc_handle_pack(&handle, &(cushim_ipc_info)CUSHIM_IPC_INFO(.kind = CUSHIM_IPC_MEMORY)));
    assert_refused(cushim_ipc_memory_open(&ptr, NULL, &handle), "never named any");
    assert_ok(cushim_ipc_handle_pack(&handle, &(cushim_ipc_info)CUSHIM_IPC_INFO(.kind = CUSHIM_IPC_EVENT)));
    assert_fails(cushim_ipc_event_open(&(cushim_event){0}, &handle), CUDA_ERROR_MAP_FAILED,
                 "the event is gone");
    finish(socket);
}

static CUresult no_peers(int *can, CUdevice device, CUdevice peer) {
    *can = device == peer;
    return CUDA_SUCCESS;
}

static void assert_opens_on(cushim_ipc_handle handle, int expected) {
    int ordinal;
    cushim_ptr ptr = opened(handle, 4096);
    assert_ok(cushim_device_get_current(&ordinal));
    assert_true(ordinal == expected && word_at(ptr) == 7);
    assert_ok(cushim_ipc_memory_close(ptr));
}

static void the_device_is_found_whatever_its_ordinal(void **state) {
    (void)state;
    use_devices("1,0,2");
    peer_start("2,1");
    int socket = peer_run(lend, 4096);
    cushim_ipc_handle handle = get_handle(socket);
    assert_opens_on(handle, 2);
    assert_ok(cushim_device_use(1));
    assert_opens_on(handle, 1);
    cushim_mock_table()->cuDeviceCanAccessPeer = no_peers;
    assert_fails(cushim_ipc_memory_open(&(cushim_ptr){0}, NULL, &handle),
                 CUSHIM_ERROR_PEER_ACCESS_UNSUPPORTED, "cushim_device_use(2)");
    assert_ok(cushim_context_set_current(NULL) | cushim_device_set_default(CUSHIM_DEVICE_NONE));
    assert_fails(cushim_ipc_memory_open(&(cushim_ptr){0}, NULL, &handle), CUSHIM_ERROR_INVALID_CONTEXT,
                 "no default device");
    use_devices("0,1");
    assert_fails(cushim_ipc_memory_open(&(cushim_ptr){0}, NULL, &handle), CUSHIM_ERROR_INVALID_DEVICE,
                 "not visible to this process");
    finish(socket);
}

int main(int count, char **arguments) {
    peer_main(count, arguments);
    const struct CMUnitTest tests[] = {
        PEER_TEST(either_process_records_waits_queries_and_blocks),
        PEER_TEST(exports_compare_equal_and_are_not_for_their_own_process),
        PEER_TEST(what_cannot_be_exported_says_why),
        PEER_TEST(interior_pointers_keep_their_place_and_opens_are_counted),
        PEER_TEST(the_last_close_may_race_a_new_open),
        PEER_TEST(no_two_opens_reach_the_driver_at_once),
        PEER_TEST(a_reused_address_is_never_stale),
        PEER_TEST(the_drivers_own_handle_goes_in_and_out),
        PEER_TEST(the_device_is_found_whatever_its_ordinal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
