/* The forms with 32-bit sizes and addresses. They work only in a context made by the first cuCtxCreate,
 * which is not modelled, so they answer as the driver does in any other. */
#include "entry.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

ENTRY(cuCtxPushCurrent, DRIVER, CUcontext context) {
    return CUDA_ERROR_INVALID_CONTEXT;
}

ENTRY(cuMemAlloc, DRIVER, unsigned *out, unsigned bytes) {
    return CUDA_ERROR_INVALID_CONTEXT;
}

ENTRY(cuMemAllocHost, DRIVER, void **out, unsigned bytes) {
    return CUDA_ERROR_INVALID_CONTEXT;
}

ENTRY(cuMemFree, DRIVER, unsigned pointer) {
    return CUDA_ERROR_INVALID_CONTEXT;
}

ENTRY(cuMemGetInfo, DRIVER, unsigned *free, unsigned *total) {
    return CUDA_ERROR_INVALID_CONTEXT;
}

ENTRY(cuMemsetD8, DRIVER, unsigned dst, unsigned char value, unsigned count) {
    return CUDA_ERROR_INVALID_CONTEXT;
}

ENTRY(cuMemcpyHtoD, DRIVER, unsigned dst, const void *src, unsigned bytes) {
    return CUDA_ERROR_INVALID_CONTEXT;
}

ENTRY(cuMemcpyDtoH, DRIVER, void *dst, unsigned src, unsigned bytes) {
    return CUDA_ERROR_INVALID_CONTEXT;
}

ENTRY(cuModuleGetGlobal, DRIVER, unsigned *out, unsigned *bytes, CUmodule module, const char *name) {
    return CUDA_ERROR_INVALID_CONTEXT;
}

/* NOLINTEND(misc-unused-parameters) */
