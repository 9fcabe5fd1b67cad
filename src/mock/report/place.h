/* A place in a kernel, for a report: the lines of its source, and the thread that was there. */
#ifndef CUSHIM_MOCK_PLACE_H
#define CUSHIM_MOCK_PLACE_H

#include <stdbool.h>
#include <stdint.h>

struct ptx_instruction;

enum { PLACE_DEPTH = 4 };

typedef struct {
    char file[256];
    uint32_t line;
} mock_source_line;

/* It holds no pointers, so it outlasts its module, and other processes can read it. Zero is no place. */
typedef struct {
    uint32_t ptx_line;
    bool has_thread;
    uint32_t block[3], thread[3];
    /* The user's own line comes first, and then the lines that called it. Lines of the toolkit's headers are
     * left out, unless there are no others. There are none at all without -lineinfo. */
    unsigned depth;
    bool is_in_toolkit;
    bool has_line_info; /* the compiler has named the instruction's file, though perhaps no line */
    mock_source_line lines[PLACE_DEPTH];
} mock_place;

/* A null instruction gives no place. `block` and `thread` may both be null. */
mock_place mock_place_of(const struct ptx_instruction *instruction, const uint32_t block[3],
                         const uint32_t thread[3]);

/* Adds a call instruction by which the thread got there. The innermost call comes first. */
void mock_place_add_caller(mock_place *place, const struct ptx_instruction *call);

/* Whether a source file is a header of the CUDA toolkit, the compiler or the system. */
bool mock_is_toolkit_header(const char *path);

#endif
