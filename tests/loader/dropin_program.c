/* A program that knows nothing of cushim. Its argument chooses the process's first driver call. It is
 * built as C and as C++, and with per-thread streams. */
#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>

#include <stdio.h>
#include <string.h>

#ifdef __cplusplus
extern "C"
#endif
    CUresult
    cuEGLApiInit(int a, int b); /* no header has a type for it */

static CUresult first_call(const char *which) {
    if (strcmp(which, "floats") == 0)
        return cuTexRefSetMipmapLevelClamp((CUtexref)5, 1.5F, -2.25F);
    if (strcmp(which, "stack") == 0)
        return cuLaunchKernel((CUfunction)1, 2, 3, 4, 5, 6, 7, 8, (CUstream)9, (void **)10, (void **)11);
    if (strcmp(which, "struct") == 0) {
        CUipcMemHandle handle;
        CUdeviceptr pointer;
        for (size_t i = 0; i < sizeof handle.reserved; i++)
            handle.reserved[i] = (char)('0' + i);
        return cuIpcOpenMemHandle(&pointer, handle, 1);
    }
    if (strcmp(which, "opaque") == 0)
        return cuEGLApiInit(12, 13);
    if (strcmp(which, "missing") == 0)
        return cuStreamQuery(NULL);
    return cuInit(0);
}

int main(int argc, char **argv) {
    const char *name = "?";
    const char *text = "?";
    CUresult result = first_call(argc > 1 ? argv[1] : "");
    cuGetErrorName(result, &name);
    cuGetErrorString(result, &text);
    printf("%s: %s\n", name, text);
    return 0;
}
