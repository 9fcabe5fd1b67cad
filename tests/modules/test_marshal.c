#include "fixture.h"
#include "random.h"

static void lists_and_new_arrays_round_trip(void **state) {
    (void)state;
    CUSHIM_AUTO_PTR ptr = 0;
    size_t length;
    int16_t *host;
    int evaluated = 0;
    assert_ok(CUSHIM_UPLOAD_NEW_LIST(int16_t, &ptr, &length, 1, 2, ++evaluated, 4));
    assert_true(length == 4 && evaluated == 1);
    assert_ok(CUSHIM_UPLOAD_LIST(int16_t, ptr, -7));
    assert_ok(CUSHIM_COPY(int16_t, ptr + 6, ptr + 2, 1));
    assert_ok(CUSHIM_DOWNLOAD_NEW(int16_t, &host, ptr, length));
    assert_memory_equal(host, ((int16_t[]){-7, 2, 1, 2}), 8);
    free(host);
    assert_refused(CUSHIM_DOWNLOAD_NEW(int16_t, &host, ptr, 5), "cushim_download_new");
    assert_null(host);
}

static void memcpy_goes_in_any_direction(void **state) {
    (void)state;
    CUSHIM_AUTO_PTR ptr = 0;
    CUSHIM_AUTO_HOST(char) pinned = NULL;
    char back[8] = "";
    assert_ok(cushim_alloc(&ptr, 16) | CUSHIM_HOST_ALLOC(char, &pinned, 8, 0));
    char *device = CUSHIM_TO_POINTER(char, ptr);
    assert_ok(cushim_memcpy(device, "abcdefg", 8));
    assert_ok(cushim_memset_async(ptr + 1, '-', 2, NULL));
    assert_ok(cushim_memcpy_async(device + 8, device, 8, NULL));
    assert_ok(cushim_memcpy_async(pinned, device + 8, 8, NULL));
    assert_ok(cushim_memcpy(back, pinned, 8));
    assert_string_equal(back, "a--defg");
}

/* The driver's own blocking calls would let the non-blocking stream read what was there before. */
static void every_stream_sees_a_blocking_call(void **state) {
    (void)state;
    enum { WORDS = 12 * 1024 };
    static uint32_t source[WORDS];
    CUSHIM_AUTO_PTR ptr = 0;
    CUSHIM_AUTO_PTR other = 0;
    CUSHIM_AUTO_STREAM stream = NULL;
    cushim_context context;
    assert_ok(CUSHIM_ALLOC(uint32_t, &ptr, WORDS) | CUSHIM_ALLOC(uint32_t, &other, WORDS));
    assert_ok(cushim_stream_create(&stream, CUSHIM_STREAM_NON_BLOCKING) |
              cushim_context_get_current(&context));
    cushim_rect rect = CUSHIM_RECT(.element_bytes = 4, .width = 1024, .height = WORDS / 1024);
    for (uint32_t round = 0; round < 160; round++) {
        uint32_t seen;
        source[WORDS - 1] = round;
        assert_ok(CUSHIM_FILL(uint32_t, other, round, WORDS));
        uint32_t way = round % 8;
        assert_ok(way == 0   ? cushim_upload(ptr, source, sizeof source)
                  : way == 1 ? cushim_copy(ptr, other, sizeof source)
                  : way == 2 ? CUSHIM_FILL(uint32_t, ptr, round, WORDS)
                  : way == 3 ? cushim_memcpy(CUSHIM_TO_POINTER(void, ptr), source, sizeof source)
                  : way == 4 ? cushim_copy_peer(ptr, context, other, context, sizeof source)
                  : way == 5 ? cushim_upload_2d(ptr, source, &rect)
                  : way == 6 ? cushim_copy_2d(ptr, other, &rect)
                             : cushim_fill_2d(ptr, &round, &rect));
        assert_ok(CUSHIM_DOWNLOAD_ASYNC(uint32_t, &seen, ptr + sizeof source - 4, 1, stream));
        assert_ok(cushim_stream_synchronize(stream));
        assert_int_equal(seen, round);
    }
}

static void bad_copies_are_named_and_write_nothing(void **state) {
    (void)state;
    CUSHIM_AUTO_PTR ptr = 0;
    uint64_t host[16] = {0};
    assert_ok(cushim_upload_new(&ptr, host, 64));
    memset(host, 1, sizeof host);
    assert_refused(cushim_upload(ptr, NULL, 1), "`src`");
    assert_refused(cushim_download(NULL, ptr, 1), "`dst`");
    assert_refused(cushim_upload(ptr, host, 65), "`bytes` (65)");
    assert_refused(cushim_download(host, ptr + 60, 5), "`src` has only 4 bytes left");
    assert_refused(cushim_upload((uintptr_t)host, CUSHIM_TO_POINTER(void, ptr), 8),
                   "`dst` is ordinary host memory");
    assert_refused(cushim_copy(ptr + 7, ptr, 8), "overlap");
    assert_refused(cushim_copy_async(ptr, ptr, 8, NULL), "overlap");
    assert_refused(cushim_copy_peer(ptr, NULL, ptr + 8, NULL, 8), "`dst_context`");
    assert_refused(cushim_fill(ptr, host, 3, 3), "`value_bytes`");
    assert_refused(cushim_fill(ptr, host, 4, 6), "`bytes`");
    assert_refused(CUSHIM_FILL(uint64_t, ptr + 4, 1, 1), "`dst`");
    assert_refused(CUSHIM_FILL(uint64_t, ptr, 0x100000002, 9), "`dst`");
#define RECT(...) (&(cushim_rect)CUSHIM_RECT(.width = 8, .height = 2, __VA_ARGS__))
    assert_refused(cushim_upload_2d(ptr, host, RECT(.dst_pitch = 10, .dst_x = 3)), "`dst_pitch`");
    assert_refused(cushim_upload_2d(ptr, host, RECT(.src_pitch = 7)), "`src_pitch`");
    assert_refused(cushim_upload_2d(ptr, host, RECT(.dst_y = 1ULL << 61)), "`dst_y`");
    assert_refused(cushim_upload_2d(ptr, host, RECT(.element_bytes = 1ULL << 61)), "`element_bytes`");
    assert_refused(cushim_upload_2d(ptr, host, RECT(.dst_y = 7)), "`rect`");
    assert_refused(cushim_upload_2d(ptr, host, NULL), "`rect`");
    assert_refused(cushim_fill_2d(ptr, host, RECT(.element_bytes = 2, .dst_pitch = 17)), "`dst_pitch`");
    assert_ok(cushim_download(host, ptr, 64));
    assert_memory_equal(host, ((uint64_t[8]){0}), 64);
}

enum { ARENA = 8192 };

typedef struct {
    size_t base, pitch, x, y;
} placement;

static placement place(uint64_t *seed, size_t unit, size_t width) {
    placement made = {.base = unit * random_below(seed, 40), .x = random_below(seed, 4)};
    made.y = random_below(seed, 3);
    made.pitch = unit * (made.x + width + random_below(seed, 14));
    return made;
}

static size_t offset_of(placement side, size_t unit, size_t row, size_t byte) {
    return side.base + (side.y + row) * side.pitch + side.x * unit + byte;
}

static void rectangles_match_a_host_model(void **state) {
    (void)state;
    static unsigned char model[ARENA], host[ARENA], expected_host[ARENA], actual[ARENA];
    CUSHIM_AUTO_PTR device = 0;
    CUSHIM_AUTO_STREAM stream = NULL;
    uint64_t seed = 1;
    int refused = 0;
    int interleaved = 0;
    random_fill(&seed, model, ARENA);
    assert_ok(cushim_upload_new(&device, model, ARENA) |
              cushim_stream_create(&stream, CUSHIM_STREAM_NON_BLOCKING));
    for (int round = 0; round < 3000; round++) {
        enum { UP, DOWN, ACROSS, FILL } way = random_below(&seed, 4);
        bool async = random_below(&seed, 2);
        size_t unit = 1U << random_below(&seed, 4);
        size_t width = random_below(&seed, 9);
        size_t height = random_below(&seed, 12);
        placement dst = place(&seed, unit, width);
        placement src = place(&seed, unit, width);
        if (src.pitch > dst.pitch && random_below(&seed, 2))
            dst.pitch = src.pitch;
        cushim_rect rect = CUSHIM_RECT(.element_bytes = unit, .width = width, .height = height,
                                       .dst_pitch = dst.pitch, .dst_x = dst.x, .dst_y = dst.y,
                                       .src_pitch = src.pitch, .src_x = src.x, .src_y = src.y);
        random_fill(&seed, host, ARENA);
        memcpy(expected_host, host, ARENA);

        bool is_source[ARENA] = {0};
        bool overlaps = false;
        size_t bytes = width * unit;
        for (size_t i = 0; i < height * bytes; i++)
            is_source[offset_of(src, unit, i / bytes, i % bytes)] = true;
        for (size_t i = 0; i < height * bytes; i++)
            overlaps |= way == ACROSS && is_source[offset_of(dst, unit, i / bytes, i % bytes)];
        for (size_t i = 0; i < height * bytes && !overlaps; i++)
            (way == DOWN ? expected_host : model)[offset_of(dst, unit, i / bytes, i % bytes)] =
                way == FILL ? host[i % unit]
                            : (way == UP ? host : model)[offset_of(src, unit, i / bytes, i % bytes)];
        refused += overlaps;
        interleaved += way == ACROSS && !overlaps && height > 6 && width;

#define EITHER(name, ...) (async ? name##_async(__VA_ARGS__, &rect, stream) : name(__VA_ARGS__, &rect))
        assert_status(way == UP       ? EITHER(cushim_upload_2d, device + dst.base, host + src.base)
                      : way == DOWN   ? EITHER(cushim_download_2d, host + dst.base, device + src.base)
                      : way == ACROSS ? EITHER(cushim_copy_2d, device + dst.base, device + src.base)
                                      : EITHER(cushim_fill_2d, device + dst.base, host),
                      overlaps ? CUSHIM_ERROR_INVALID_VALUE : CUSHIM_OK);
        assert_ok(cushim_download_async(actual, device, ARENA, stream));
        assert_ok(cushim_stream_synchronize(stream));
        assert_true(memcmp(actual, model, ARENA) == 0 && memcmp(host, expected_host, ARENA) == 0);
    }
    assert_true(refused > 50 && interleaved > 10);
}

static void fills_match_a_host_model(void **state) {
    (void)state;
    static unsigned char model[ARENA], actual[ARENA];
    CUSHIM_AUTO_PTR device = 0;
    uint64_t seed = 2;
    assert_ok(cushim_upload_new(&device, model, ARENA));
    for (int round = 0; round < 500; round++) {
        size_t unit = 1U << random_below(&seed, 4);
        size_t first = unit * random_below(&seed, ARENA / unit);
        size_t bytes = unit * random_below(&seed, round % 3 ? (ARENA - first) / unit + 1 : 2);
        unsigned char value[8];
        random_fill(&seed, value, sizeof value);
        if (round % 5 == 0)
            memcpy(value + 4, value, 4);
        for (size_t i = 0; i < bytes; i++)
            model[first + i] = value[i % unit];
        assert_ok(cushim_fill(device + first, value, unit, bytes));
        assert_ok(cushim_download(actual, device, ARENA));
        assert_int_equal(memcmp(actual, model, ARENA), 0);
    }
}

static void pitches_and_offsets_are_64_bits_wide(void **state) {
    (void)state;
    const size_t pitch = (1ULL << 32) + 64;
    CUSHIM_AUTO_PTR device = 0;
    assert_ok(cushim_alloc(&device, pitch + 64));
    assert_ok(CUSHIM_FILL(uint32_t, device, 0, 32) | CUSHIM_FILL(uint32_t, device + pitch, 0, 16));
    cushim_rect rect = CUSHIM_RECT(.element_bytes = 8, .width = 1, .height = 2, .dst_pitch = pitch);
    assert_ok(cushim_upload_2d(device, (uint64_t[]){1, 2}, &rect));
    rect.dst_x = 1;
    assert_ok(cushim_fill_2d(device, &(uint64_t){0x400000003}, &rect));
    rect.height = 3;
    assert_refused(cushim_fill_2d(device, &(uint64_t){0}, &rect), "`dst`");
    uint64_t rows[4];
    assert_ok(cushim_download_2d(rows, device,
                                 &(cushim_rect)CUSHIM_RECT(.width = 16, .height = 2, .src_pitch = pitch)));
    assert_memory_equal(rows, ((uint64_t[]){1, 0x400000003, 2, 0x400000003}), sizeof rows);
    assert_int_equal(word_at(device + 64), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(lists_and_new_arrays_round_trip),      TEST(memcpy_goes_in_any_direction),
        TEST(every_stream_sees_a_blocking_call),    TEST(bad_copies_are_named_and_write_nothing),
        TEST(rectangles_match_a_host_model),        TEST(fills_match_a_host_model),
        TEST(pitches_and_offsets_are_64_bits_wide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
