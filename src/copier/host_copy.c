#include "host_copy.h"

#include "os/memory.h"
#include "tuning.h"

enum { LINE = 64 };

#if (defined(__x86_64__) || defined(_M_X64)) && !defined(OS_WITHOUT_CUDA)
#include <emmintrin.h>

static void stream_sse2(char *dst, const char *src, size_t bytes) {
    for (size_t at = 0; at < bytes; at += sizeof(__m128i))
        _mm_stream_si128((void *)(dst + at), _mm_loadu_si128((const void *)(src + at)));
}

#ifdef _MSC_VER
line_copier cushim_host_streamer(void) {
    return stream_sse2;
}

line_copier cushim_host_demoter(void) {
    return NULL;
}
#else
#include <cpuid.h>
#include <immintrin.h>

TARGET("avx") static void stream_avx(char *dst, const char *src, size_t bytes) {
    for (size_t at = 0; at < bytes; at += LINE) {
        __m256i low = _mm256_loadu_si256((const void *)(src + at));
        __m256i high = _mm256_loadu_si256((const void *)(src + at + sizeof low));
        _mm256_stream_si256((void *)(dst + at), low);
        _mm256_stream_si256((void *)(dst + at + sizeof low), high);
    }
}

TARGET("avx") static void demote_avx(char *dst, const char *src, size_t bytes) {
    for (size_t at = 0; at < bytes; at += LINE) {
        if (at + DEMOTE_PREFETCH_BYTES < bytes) {
            _mm_prefetch(src + at + DEMOTE_PREFETCH_BYTES, _MM_HINT_T1);
            PREFETCHW(dst + at + DEMOTE_PREFETCH_BYTES);
        }
        __m256i low = _mm256_loadu_si256((const void *)(src + at));
        __m256i high = _mm256_loadu_si256((const void *)(src + at + sizeof low));
        _mm256_store_si256((void *)(dst + at), low);
        _mm256_store_si256((void *)(dst + at + sizeof low), high);
        CLDEMOTE(dst + at);
    }
}

/* __builtin_cpu_supports() would bring a constructor into every program. */
TARGET("xsave") static bool has_avx(void) {
    enum { VECTOR_STATE = 0x6, NEEDED = bit_OSXSAVE | bit_AVX };
    unsigned a, b, c, d;
    return __get_cpuid(1, &a, &b, &c, &d) && (c & NEEDED) == NEEDED &&
           (_xgetbv(0) & VECTOR_STATE) == VECTOR_STATE;
}

line_copier cushim_host_streamer(void) {
    return has_avx() ? stream_avx : stream_sse2;
}

line_copier cushim_host_demoter(void) {
    enum { FEATURE_LEAF = 7, HAS_CLDEMOTE = 1 << 25 };
    unsigned a, b, c, d;
    return has_avx() && __get_cpuid_count(FEATURE_LEAF, 0, &a, &b, &c, &d) && c & HAS_CLDEMOTE ? demote_avx
                                                                                               : NULL;
}
#endif

/* Streaming stores need a fence of their own: no lock or atomic operation is promised to order them. */
static void finish_streaming(void) {
    _mm_sfence();
}
#else
line_copier cushim_host_streamer(void) {
    return NULL;
}

line_copier cushim_host_demoter(void) {
    return NULL;
}

static void finish_streaming(void) {
}
#endif

static void copy_bytes(char *dst, const char *src, size_t bytes, line_copier copy_lines) {
    if (!copy_lines || bytes < MIN_STREAMED_ROW) {
        memcpy(dst, src, bytes);
        return;
    }
    size_t head = -(uintptr_t)dst % LINE;
    size_t tail = (bytes - head) % LINE;
    if (head)
        memcpy(dst, src, head);
    copy_lines(dst + head, src + head, bytes - head - tail);
    if (tail)
        memcpy(dst + bytes - tail, src + bytes - tail, tail);
}

void cushim_host_copy(const transfer *chunk, char *packed, size_t from, size_t to, line_copier copy_lines) {
    bool gapless = chunk->height == 1 || chunk->host_pitch == chunk->width;
    size_t width = gapless ? to : chunk->width;
    /* The processor's own prefetcher loses track at each gap. */
    bool prefetch = !gapless && width < PREFETCH_BYTES && (chunk->upload || !copy_lines);
    size_t rows_ahead = PREFETCH_BYTES / width;
    for (size_t y = from / width, x = from % width; from < to; y++, x = 0) {
        size_t bytes = MIN(width - x, to - from);
        char *host = chunk->host + y * chunk->host_pitch + x;
        for (size_t at = 0; prefetch && y + rows_ahead < chunk->height && at < bytes; at += LINE)
            PREFETCH(host + rows_ahead * chunk->host_pitch + at, 0);
        if (chunk->upload)
            copy_bytes(packed + from, host, bytes, copy_lines);
        else
            copy_bytes(host, packed + from, bytes, copy_lines);
        from += bytes;
    }
    if (copy_lines)
        finish_streaming();
}

void cushim_host_copy_segments(const batch_segment *segments, size_t count, char *packed, bool upload,
                               line_copier copy_lines) {
    /* The table grows downwards, so this goes through the staging buffer upwards. */
    for (size_t i = count; i-- > 0;) {
        char *host = (char *)(uintptr_t)segments[i].host;
        if (i >= PREFETCH_SEGMENTS)
            PREFETCH((char *)(uintptr_t)segments[i - PREFETCH_SEGMENTS].host, 0);
        if (upload)
            copy_bytes(packed + segments[i].offset, host, segments[i].bytes, copy_lines);
        else
            copy_bytes(host, packed + segments[i].offset, segments[i].bytes, copy_lines);
    }
    if (copy_lines)
        finish_streaming();
}

bool cushim_host_is_untouched(const transfer *copy) {
    return cushim_os_is_untouched(copy->host + extent_of(copy, copy->host_pitch) / 2);
}

bool cushim_host_is_mapped(const transfer *copy) {
    if (cushim_os_is_mapped(copy->host, extent_of(copy, copy->host_pitch)))
        return true;
    /* Rows that lie a page or more apart may have unmapped pages between them. */
    if (copy->host_pitch - copy->width < cushim_os_page_size())
        return false;
    for (size_t row = copy->height; row-- > 0;)
        if (!cushim_os_is_mapped(copy->host + row * copy->host_pitch, copy->width))
            return false;
    return true;
}
