/* Which frames of a stack are the program's own. A report leaves out the others: those of cushim, of the C
 * and C++ libraries, and of the code that nvcc generates or that the toolkit's headers hold. */
#ifndef CUSHIM_MOCK_FRAMES_H
#define CUSHIM_MOCK_FRAMES_H

#include "finding.h"

enum { PLAIN_NAME_SIZE = sizeof((mock_frame *)0)->function };

/* A C++ function's name without its return type, its template arguments and its parameters. */
void mock_plain_function_name(char out[PLAIN_NAME_SIZE], const char *name);

/* Whether a binary holds none of the program's code, by its path. */
bool mock_binary_is_hidden(const char *path);

/* Sets the call's frames from a whole stack, which ends with main() if it has that. If none of them is the
 * program's, all are kept. */
void mock_keep_own_frames(mock_described_call *out, const mock_frame *frames, size_t count);

#endif
