/* A program that was written for -lcuda, made GPU-optional. Its cu*() calls are as they were. What is
 * new is the link line, one question to cushim in main(), and a loop for the CPU. Standard output is
 * the same either way; standard error says why there is no GPU. Exits 0 only if the result is right.
 *
 *     cc gpu_optional.c $(pkg-config --cflags --libs cushim-dropin) -o gpu_optional
 *     ./gpu_optional
 *     CUSHIM_DISABLE=1 ./gpu_optional    # as on a machine with no GPU */
#include <cuda.h>
#include <cushim/cushim.h>
#include <stdio.h>

enum { COUNT = 100000, BLOCK = 256 };

/* saxpy(unsigned count, float a, const float *x, float *y): y[i] += a * x[i], a thread for each i. */
static const char ptx[] = ".version 6.0\n"
                          ".target sm_50\n"
                          ".address_size 64\n"
                          ".visible .entry saxpy(.param .u32 count, .param .f32 a,\n"
                          "                      .param .u64 x, .param .u64 y) {\n"
                          "    .reg .pred %past;\n"
                          "    .reg .u32 %count, %block, %width, %i;\n"
                          "    .reg .u64 %x, %y;\n"
                          "    .reg .f32 %a, %xi, %yi;\n"
                          "    mov.u32 %block, %ctaid.x;\n"
                          "    mov.u32 %width, %ntid.x;\n"
                          "    mov.u32 %i, %tid.x;\n"
                          "    mad.lo.u32 %i, %block, %width, %i;\n"
                          "    ld.param.u32 %count, [count];\n"
                          "    setp.ge.u32 %past, %i, %count;\n"
                          "    @%past ret;\n"
                          "    ld.param.f32 %a, [a];\n"
                          "    ld.param.u64 %x, [x];\n"
                          "    ld.param.u64 %y, [y];\n"
                          "    mad.wide.u32 %x, %i, 4, %x;\n"
                          "    mad.wide.u32 %y, %i, 4, %y;\n"
                          "    ld.f32 %xi, [%x];\n"
                          "    ld.f32 %yi, [%y];\n"
                          "    fma.rn.f32 %yi, %a, %xi, %yi;\n"
                          "    st.f32 [%y], %yi;\n"
                          "    ret;\n"
                          "}\n";

/* A cu*() call goes straight to the driver, so its failure is not in cushim_last_error(). */
static bool succeeded(CUresult result, const char *call) {
    if (result != CUDA_SUCCESS) {
        const char *name = NULL;
        cuGetErrorName(result, &name);
        fprintf(stderr, "%s: %s\n", call, name ? name : "unknown error");
    }
    return result == CUDA_SUCCESS;
}
#define OK(call) succeeded(call, #call)

static bool saxpy_in_context(unsigned count, float a, const float *x, float *y) {
    size_t bytes = count * sizeof *x;
    unsigned blocks = (count + BLOCK - 1) / BLOCK;
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    CUdeviceptr device_x = 0, device_y = 0;
    void *arguments[] = {&count, &a, &device_x, &device_y};

    /* All of this is on the default stream, so the download waits for the kernel. */
    bool ok = OK(cuModuleLoadData(&module, ptx));
    ok = ok && OK(cuModuleGetFunction(&kernel, module, "saxpy"));
    ok = ok && OK(cuMemAlloc(&device_x, bytes));
    ok = ok && OK(cuMemAlloc(&device_y, bytes));
    ok = ok && OK(cuMemcpyHtoD(device_x, x, bytes));
    ok = ok && OK(cuMemcpyHtoD(device_y, y, bytes));
    ok = ok && OK(cuLaunchKernel(kernel, blocks, 1, 1, BLOCK, 1, 1, 0, NULL, arguments, NULL));
    ok = ok && OK(cuMemcpyDtoH(y, device_y, bytes));

    if (device_y)
        cuMemFree(device_y);
    if (device_x)
        cuMemFree(device_x);
    if (module)
        cuModuleUnload(module);
    return ok;
}

static bool saxpy_on_gpu(unsigned count, float a, const float *x, float *y) {
    CUdevice device = 0;
    CUcontext context = NULL;
    if (!OK(cuInit(0)) || !OK(cuDeviceGet(&device, 0)) || !OK(cuDevicePrimaryCtxRetain(&context, device)))
        return false;
    bool ok = OK(cuCtxSetCurrent(context)) && saxpy_in_context(count, a, x, y);
    cuDevicePrimaryCtxRelease(device);
    return ok;
}

static void saxpy_on_cpu(unsigned count, float a, const float *x, float *y) {
    for (unsigned i = 0; i < count; i++)
        y[i] += a * x[i];
}

int main(void) {
    /* Whole numbers below 2^24 are exact in a float, so both paths give the same bits. */
    static float x[COUNT], y[COUNT];
    for (unsigned i = 0; i < COUNT; i++) {
        x[i] = (float)i;
        y[i] = 1;
    }

    /* cuInit() would tell us that there is no GPU; this also tells the user what to do about it. */
    if (!cushim_available()) {
        fprintf(stderr, "using the CPU: %s\n", cushim_last_error());
        saxpy_on_cpu(COUNT, 2, x, y);
    } else if (!saxpy_on_gpu(COUNT, 2, x, y)) {
        return 1;
    }

    unsigned right = 0;
    for (unsigned i = 0; i < COUNT; i++)
        right += y[i] == (float)(2 * i + 1);
    printf("%u of %d values are right\n", right, COUNT);
    return right != COUNT;
}
