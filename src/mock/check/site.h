/* Where a program called the driver from. */
#ifndef CUSHIM_MOCK_SITE_H
#define CUSHIM_MOCK_SITE_H

#include <stdint.h>

enum { TRACE_DEPTH = 14 };

/* A call stack, innermost first, in a form that any process on the board can read. */
typedef struct {
    uint32_t depth;
    uint16_t binaries[TRACE_DEPTH]; /* indices on the board */
    uint64_t offsets[TRACE_DEPTH];
} mock_trace;

/* The stack of the running entry point, whose return address and frame these are. It lasts until
 * mock_traces_clear(). Returns null on failure. */
const mock_trace *mock_trace_capture(const void *caller, const void *frame);
void mock_traces_clear(void);

#endif
