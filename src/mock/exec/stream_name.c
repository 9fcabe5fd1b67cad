#include "stream_name.h"

#include "mock/instance/call.h"

#include <inttypes.h>
#include <stdio.h>

/* A per-thread stream's name is its thread's number times this, plus CU_STREAM_PER_THREAD. Handles are
 * multiples of it, so the two never clash. */
enum { NAME_STEP = 16 };

uintptr_t mock_per_thread_stream_name(uint64_t thread) {
    return NAME_STEP * thread + (uintptr_t)CU_STREAM_PER_THREAD;
}

mock_stream_name mock_name_stream(uintptr_t name) {
    mock_stream_name words = {""};
    if (name == (uintptr_t)CU_STREAM_LEGACY)
        words = (mock_stream_name){"the legacy stream"};
    else if (name % NAME_STEP == (uintptr_t)CU_STREAM_PER_THREAD)
        snprintf(words.text, sizeof words.text, "the stream of thread %" PRIuPTR, name / NAME_STEP);
    else if (name)
        snprintf(words.text, sizeof words.text, "stream 0x%" PRIxPTR, name);
    return words;
}
