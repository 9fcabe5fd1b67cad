/* The bytes and the text of handles. None of this has a driver. */
#include "frames.h"
#include "random.h"

#include <ctype.h>
#include <stdio.h>

/* Format 1, as Python's struct and zlib write it. Every later release must read these. */
static const cushim_ipc_handle memory_handle = {
    {0x43, 0x53, 0x48, 0x48, 0x01, 0x00, 0x02, 0x00, 0x34, 0x12, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
     0x78, 0x56, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00, 0xa0, 0xa1, 0xa2, 0xa3, 0xa4, 0xa5, 0xa6, 0xa7,
     0xa8, 0xa9, 0xaa, 0xab, 0xac, 0xad, 0xae, 0xaf, 0x00, 0x01, 0x02, 0x03, 0x04, 0x05, 0x06, 0x07,
     0x08, 0x09, 0x0a, 0x0b, 0x0c, 0x0d, 0x0e, 0x0f, 0x10, 0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17,
     0x18, 0x19, 0x1a, 0x1b, 0x1c, 0x1d, 0x1e, 0x1f, 0x20, 0x21, 0x22, 0x23, 0x24, 0x25, 0x26, 0x27,
     0x28, 0x29, 0x2a, 0x2b, 0x2c, 0x2d, 0x2e, 0x2f, 0x30, 0x31, 0x32, 0x33, 0x34, 0x35, 0x36, 0x37,
     0x38, 0x39, 0x3a, 0x3b, 0x3c, 0x3d, 0x3e, 0x3f, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
     0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x59, 0x68, 0xcc, 0xee}};
static const char memory_text[] = "cushim-ipc:"
                                  "435348480100020034120000000000007856000001000000a0a1a2a3a4a5a6a7"
                                  "a8a9aaabacadaeaf000102030405060708090a0b0c0d0e0f1011121314151617"
                                  "18191a1b1c1d1e1f202122232425262728292a2b2c2d2e2f3031323334353637"
                                  "38393a3b3c3d3e3f00000000000000000000000000000000000000005968ccee";
static const char event_text[] = "cushim-ipc:"
                                 "435348480100010000000000000000000000000000000000a0a1a2a3a4a5a6a7"
                                 "a8a9aaabacadaeaf000102030405060708090a0b0c0d0e0f1011121314151617"
                                 "18191a1b1c1d1e1f202122232425262728292a2b2c2d2e2f3031323334353637"
                                 "38393a3b3c3d3e3f0000000000000000000000000000000000000000a4bfd852";

static void the_first_format_stays_readable(void **state) {
    (void)state;
    cushim_ipc_handle handle;
    cushim_ipc_info info = CUSHIM_IPC_INFO();
    char text[CUSHIM_IPC_TEXT_SIZE];
    assert_ok(cushim_ipc_handle_unpack(&info, &memory_handle));
    assert_true(info.kind == CUSHIM_IPC_MEMORY && info.offset == 0x1234 && info.bytes == 0x100005678);
    for (int i = 0; i < CUSHIM_IPC_RAW_SIZE; i++)
        assert_true(info.raw[i] == i && info.device.bytes[i % 16] == 0xa0 + i % 16);
    assert_ok(cushim_ipc_handle_pack(&handle, &info));
    assert_memory_equal(&handle, &memory_handle, sizeof handle);
    assert_ok(cushim_ipc_handle_format(text, &handle));
    assert_string_equal(text, memory_text);
    assert_ok(cushim_ipc_handle_parse(&handle, memory_text));
    assert_true(cushim_ipc_handle_equal(&handle, &memory_handle));

    assert_ok(cushim_ipc_handle_parse(&handle, event_text));
    assert_ok(cushim_ipc_handle_unpack(&info, &handle));
    assert_true(info.kind == CUSHIM_IPC_EVENT && !info.offset && !info.bytes && info.raw[63] == 63);
    assert_false(cushim_ipc_handle_equal(&handle, &memory_handle));
    assert_false(cushim_ipc_handle_equal(NULL, NULL));
}

static void pasted_text_is_read(void **state) {
    (void)state;
    static const char *const spaces[] = {" ",        "\t",           "\r\n",        "\n    ",
                                         "\xc2\xa0", "\xe2\x80\x8b", "\xef\xbb\xbf"};
    uint64_t random = 1;
    for (int round = 0; round < 200; round++) {
        char text[2048];
        char *end = text;
        for (size_t at = 0; at < sizeof memory_text; at++) {
            if (random_below(&random, 8) == 0)
                end = stpcpy(end, spaces[random_below(&random, COUNT_OF(spaces))]);
            *end++ = (char)(random_below(&random, 2) ? toupper(memory_text[at]) : memory_text[at]);
        }
        cushim_ipc_handle handle;
        assert_ok(cushim_ipc_handle_parse(&handle, text));
        assert_true(cushim_ipc_handle_equal(&handle, &memory_handle));
    }
}

static void assert_unreadable(const char *text, const char *why) {
    cushim_ipc_handle handle = memory_handle;
    assert_fails(cushim_ipc_handle_parse(&handle, text), CUSHIM_ERROR_INVALID_HANDLE, why);
    assert_true(cushim_ipc_handle_equal(&handle, &(cushim_ipc_handle){{0}}));
}

static void bad_text_is_named(void **state) {
    (void)state;
    static char text[5000];
    for (int length = 0; length < CUSHIM_IPC_TEXT_SIZE - 1; length++) {
        snprintf(text, sizeof text, "%.*s", length, memory_text);
        assert_unreadable(text, length < 11 ? "does not start with" : "cut short");
    }
    snprintf(text, sizeof text, "%s00", memory_text);
    assert_unreadable(text, "too long: it has 258 digits");
    snprintf(text, sizeof text, "%s%4000s", memory_text, "");
    assert_unreadable(text, "longer than 4096 bytes");
    memcpy(text, memory_text, sizeof memory_text);
    text[100] = 'O';
    assert_unreadable(text, "byte 101 of `text` (0x4f)");
    text[100] = 'f';
    assert_unreadable(text, "checksum");
}

/* A call that reached the driver would fail with CUSHIM_ERROR_NO_DEVICE. */
static void assert_all_refuse(const cushim_ipc_handle *handle, cushim_status status, const char *why) {
    cushim_ipc_info info = CUSHIM_IPC_INFO(.offset = 1);
    cushim_event event = (cushim_event)&info;
    cushim_ptr ptr = 1;
    size_t bytes = 1;
    char text[CUSHIM_IPC_TEXT_SIZE] = "x";
    assert_fails(cushim_ipc_handle_unpack(&info, handle), status, why);
    assert_fails(cushim_ipc_handle_format(text, handle), status, why);
    assert_fails(cushim_ipc_event_open(&event, handle), status, why);
    assert_fails(cushim_ipc_memory_open(&ptr, &bytes, handle), status, why);
    assert_true(!info.offset && !*text && !event && !ptr && !bytes);
}

static void damage_is_refused_before_the_driver(void **state) {
    (void)state;
    cushim_ipc_handle handle;
    for (int bit = 0; bit < 8 * PACKET; bit++) {
        handle = memory_handle;
        handle.bytes[bit / 8] ^= 1 << bit % 8;
        assert_all_refuse(&handle, CUSHIM_ERROR_INVALID_HANDLE, bit < 32 ? "no cushim handle" : "checksum");
    }
    for (size_t length = 4; length < PACKET; length++) {
        memcpy(memset(&handle, 0, sizeof handle), &memory_handle, length);
        assert_all_refuse(&handle, CUSHIM_ERROR_INVALID_HANDLE, "cut short");
    }
    assert_all_refuse(NULL, CUSHIM_ERROR_INVALID_HANDLE, "`handle` is null");

    /* No version; no kind; an event with a range; unknown kinds; a huge offset; a huge size; a reserved byte.
     */
    static const unsigned char changes[][2] = {{4, 0}, {6, 0},    {6, 1},    {6, 4},
                                               {7, 1}, {15, 128}, {23, 255}, {110, 1}};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        handle = memory_handle;
        handle.bytes[changes[i][0]] = changes[i][1];
        seal(&handle);
        assert_all_refuse(&handle, CUSHIM_ERROR_INVALID_HANDLE, "malformed");
    }
    handle.bytes[4] = 2;
    seal(&handle);
    assert_all_refuse(&handle, CUSHIM_ERROR_NOT_SUPPORTED, "format 2");

    assert_fails(cushim_ipc_event_open(&(cushim_event){0}, &memory_handle), CUSHIM_ERROR_INVALID_HANDLE,
                 "names memory, not an event");
    assert_ok(cushim_ipc_handle_parse(&handle, event_text));
    assert_fails(cushim_ipc_memory_open(&(cushim_ptr){0}, NULL, &handle), CUSHIM_ERROR_INVALID_HANDLE,
                 "names an event, not memory");
}

static void packing_checks_its_fields(void **state) {
    (void)state;
#define PACK(...)                                                                                            \
    cushim_ipc_handle_pack(&(cushim_ipc_handle){{0}}, &(cushim_ipc_info)CUSHIM_IPC_INFO(__VA_ARGS__))
    assert_refused(PACK(), "`kind` is 0");
    assert_refused(PACK(.kind = 3, .bytes = 1), "`kind` is 3");
    assert_refused(PACK(.kind = CUSHIM_IPC_EVENT, .bytes = 1), "an event has no");
    assert_refused(PACK(.kind = CUSHIM_IPC_MEMORY, .offset = 1, .bytes = PTRDIFF_MAX), "address space");
    assert_refused(cushim_ipc_handle_pack(&(cushim_ipc_handle){{0}}, &(cushim_ipc_info){0}), "struct_size");
    assert_refused(cushim_ipc_handle_pack(&(cushim_ipc_handle){{0}}, NULL), "`info` is null");
    assert_refused(cushim_ipc_handle_parse(&(cushim_ipc_handle){{0}}, NULL), "`text` is null");
    assert_refused(cushim_ipc_handle_parse(NULL, memory_text), "`out` is null");
}

/* With the checksum mended, so that the fields are reached. Whatever is accepted has one form only. */
static void fuzzed_bytes_are_refused_or_round_trip(void **state) {
    (void)state;
    uint64_t random = 2;
    int accepted = 0;
    for (int round = 0; round < 20000; round++) {
        cushim_ipc_handle handle = memory_handle;
        cushim_ipc_handle again;
        cushim_ipc_info info = CUSHIM_IPC_INFO();
        for (size_t changes = 1 + random_below(&random, 4); changes--;)
            handle.bytes[random_below(&random, round % 2 ? 24 : PACKET)] =
                (unsigned char)random_next(&random);
        seal(&handle);
        cushim_status status = cushim_ipc_handle_unpack(&info, &handle);
        if (status != CUSHIM_OK) {
            assert_true(status == CUSHIM_ERROR_INVALID_HANDLE || status == CUSHIM_ERROR_NOT_SUPPORTED);
            continue;
        }
        accepted++;
        assert_ok(cushim_ipc_handle_pack(&again, &info));
        assert_memory_equal(&again, &handle, sizeof handle);
    }
    assert_in_range(accepted, 2000, 18000);
}

static void fuzzed_text_never_gives_another_handle(void **state) {
    (void)state;
    static const char likely[] = "0123456789abcdefABCDEF :-\n\xc2\xa0\xe2\x80\xef\xbb";
    uint64_t random = 3;
    int accepted = 0;
    for (int round = 0; round < 20000; round++) {
        /* On the heap and no larger than it must be, so that a sanitizer sees a read past its end. */
        size_t at = random_below(&random, sizeof memory_text);
        size_t removed = random_below(&random, 3);
        char added[3] = {
            (char)(round % 4 ? likely[random_below(&random, sizeof likely)] : (char)random_next(&random)),
            (char)(round % 3 ? 0 : likely[random_below(&random, sizeof likely)])};
        char *text;
        assert_true(asprintf(&text, "%.*s%s%s", (int)at, memory_text, added,
                             at + removed < sizeof memory_text ? memory_text + at + removed : "") > 0);
        cushim_ipc_handle handle;
        cushim_status status = cushim_ipc_handle_parse(&handle, text);
        free(text);
        accepted += status == CUSHIM_OK;
        assert_true(status ? status == CUSHIM_ERROR_INVALID_HANDLE
                           : cushim_ipc_handle_equal(&handle, &memory_handle));
    }
    assert_in_range(accepted, 100, 5000);
}

static void with_no_driver_every_call_fails_cleanly(void **state) {
    (void)state;
#define assert_no_gpu(function, ...)                                                                         \
    do {                                                                                                     \
        assert_status(function(__VA_ARGS__), CUSHIM_ERROR_NO_DEVICE);                                        \
        assert_memory_equal(cushim_last_error(), #function ": ", sizeof #function + 1);                      \
        assert_null(strstr(cushim_last_error(), ": cushim_"));                                               \
    } while (0)
    cushim_ipc_handle handle;
    cushim_event event;
    cushim_shareable *shareable;
    cushim_channel *channel;
    int ends[2];
    size_t before = open_descriptors();
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_ok(cushim_ipc_handle_parse(&handle, event_text));
    assert_no_gpu(cushim_ipc_event_open, &event, &handle);
    assert_no_gpu(cushim_ipc_event_create, &event);
    assert_no_gpu(cushim_ipc_event_export, &handle, (cushim_event)&event);
    assert_no_gpu(cushim_ipc_memory_export, &handle, 4096, 1);
    assert_no_gpu(cushim_ipc_memory_open, &(cushim_ptr){0}, NULL, &memory_handle);
    assert_no_gpu(cushim_ipc_memory_close, 4096);
    assert_no_gpu(cushim_shareable_create, &shareable, 1);
    assert_no_gpu(cushim_shareable_import, &shareable, ends[0], 1);
    assert_no_gpu(cushim_shareable_receive, &shareable, ends[0], -1);
    assert_no_gpu(cushim_channel_listen, &channel, PRODUCER, "@cushim-test-unused", &ring_options);
    assert_no_gpu(cushim_channel_connect, &channel, CONSUMER, "@cushim-test-unused", NULL);
    assert_no_gpu(cushim_channel_attach, &channel, CONSUMER, ends[0], NULL);
    assert_int_equal(read(ends[1], &handle, 1), 0);
    assert_ok(cushim_ipc_memory_close(0) | cushim_shareable_destroy(NULL) | cushim_channel_destroy(NULL));
    close(ends[0]);
    close(ends[1]);
    assert_int_equal(open_descriptors(), before);
    assert_string_equal(cushim_status_name(CUSHIM_ERROR_PEER_GONE), "CUSHIM_ERROR_PEER_GONE");
    assert_string_equal(cushim_status_name(CUSHIM_ERROR_PROTOCOL), "CUSHIM_ERROR_PROTOCOL");
}

int main(void) {
    setenv("CUSHIM_DISABLE", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_format_stays_readable),
        cmocka_unit_test(pasted_text_is_read),
        cmocka_unit_test(bad_text_is_named),
        cmocka_unit_test(damage_is_refused_before_the_driver),
        cmocka_unit_test(packing_checks_its_fields),
        cmocka_unit_test(fuzzed_bytes_are_refused_or_round_trip),
        cmocka_unit_test(fuzzed_text_never_gives_another_handle),
        cmocka_unit_test(with_no_driver_every_call_fails_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
