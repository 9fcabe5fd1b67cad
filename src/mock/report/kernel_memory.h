/* Says in a report which variable, allocation or block of the heap a kernel has accessed. */
#ifndef CUSHIM_MOCK_KERNEL_MEMORY_H
#define CUSHIM_MOCK_KERNEL_MEMORY_H

#include "mock/kernel/launch.h"
#include "report.h"

/* `address` is the device's for global and constant memory. For shared memory it counts from the block's
 * first byte, and for parameters from the kernel's first. It may lie a little way past what it is meant for.
 * For an allocation this also adds the call that made it, so set the other sites first. */
void mock_report_kernel_memory(mock_pending_report *pending, const mock_launch *launch, ptx_space space,
                               uint64_t address, uint64_t bytes);

#endif
