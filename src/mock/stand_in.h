/* Running a kernel's stand-in. */
#ifndef CUSHIM_MOCK_STAND_IN_H
#define CUSHIM_MOCK_STAND_IN_H

#include "engine.h"
#include "module.h"

/* A launch to submit, or null. `shape` has the grid, the block and the shared bytes. The caller writes the
 * arguments, at their offsets, to `*arguments`. */
mock_op *mock_kernel_op_new(const mock_call *call, char **arguments, mock_function *function,
                            const cushim_mock_kernel *stand_in, const cushim_mock_launch *shape);

#endif
