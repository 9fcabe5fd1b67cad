/* How messages name a stream. The name is a number, which outlasts the stream. */
#ifndef CUSHIM_MOCK_STREAM_NAME_H
#define CUSHIM_MOCK_STREAM_NAME_H

#include <stdint.h>

/* Any other stream's name is its handle. */
uintptr_t mock_per_thread_stream_name(uint64_t thread);

typedef struct {
    char text[48];
} mock_stream_name;
/* Turns a stream's `name` into words such as "the legacy stream". For 0 the text is empty. */
mock_stream_name mock_name_stream(uintptr_t name);

#endif
