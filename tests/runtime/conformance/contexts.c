/* Which calls start a context, contexts that the program makes through the driver, resets, and forks. */
#include "../program.h"
#include "ask.h"

#include <pthread.h>
#include <sys/wait.h>

static test_program program;

static CUcontext current(void) {
    CUcontext found = NULL;
    (void)cuCtxGetCurrent(&found);
    return found;
}

/* 1 if the primary context is active, plus 10 if the thread has a current context. Or minus the error. */
static int context_state(void) {
    CUresult result = cuDevicePrimaryCtxGetState(0, &flags, &number);
    return result ? -(int)result : number + 10 * (current() != NULL);
}

#define THEN_STATE(call)                                                                                     \
    ASK(call);                                                                                               \
    SAY(context_state())

GROUP(lazy_start) {
    struct cudaDeviceProp properties;
    char text[64];
    SAY(context_state());
    THEN_STATE(cudaGetDeviceCount(&number));
    THEN_STATE(cudaGetDevice(&number));
    THEN_STATE(cudaGetDeviceProperties(&properties, 0));
    THEN_STATE(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 0));
    THEN_STATE(cudaDeviceGetPCIBusId(text, sizeof text, 0));
    THEN_STATE(cudaGetDeviceFlags(&flags));
    THEN_STATE(cudaDeviceCanAccessPeer(&number, 0, 0));
    THEN_STATE(cudaGetDriverEntryPointByVersion("cuInit", &pointer, 12000, 0, NULL));
    THEN_STATE(cudaDeviceReset());
    THEN_STATE(cudaSetDevice(99));
    THEN_STATE(cudaSetDeviceFlags(cudaDeviceScheduleAuto));
    THEN_STATE(cudaDeviceReset());
    THEN_STATE(cudaInitDevice(0, 0, 0));
    THEN_STATE(cudaSetDevice(0));
    THEN_STATE(cudaDeviceReset());
    THEN_STATE(cudaDeviceReset());
    THEN_STATE(cudaGetDevice(&number));
    THEN_STATE(cudaFree(NULL));
}

/* With no context current, each of these shows whether it makes the primary one current. */
GROUP(binding) {
    struct cudaPointerAttributes attributes;
    cudaMemPool_t pool;
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    char *memory = new_device(64);
    stream = new_stream(0);
    event = new_event(0);
#define BINDS(call)                                                                                          \
    MUST(cuCtxSetCurrent(NULL));                                                                             \
    THEN_STATE(call)
    BINDS(cudaGetDevice(&number));
    BINDS(cudaGetDeviceFlags(&flags));
    BINDS(cudaSetDeviceFlags(0));
    BINDS(cudaInitDevice(0, 0, 0));
    BINDS(cudaDeviceSynchronize());
    BINDS(cudaMalloc(&pointer, 0));
    BINDS(cudaPointerGetAttributes(&attributes, memory));
    SAY(attributes.devicePointer == memory);
    char *pinned = new_pinned(64);
    BINDS(cudaPointerGetAttributes(&attributes, pinned));
    SAY(attributes.devicePointer == pinned);
    BINDS(cudaHostGetFlags(&flags, pinned));
    BINDS(cudaHostGetDevicePointer(&pointer, pinned, 0));
    BINDS(cudaFreeHost(pinned));
    BINDS(cudaMemGetInfo(&size, &size));
    BINDS(cudaDeviceGetStreamPriorityRange(&number, &number));
    BINDS(cudaMemset(memory, 0, 64));
    MUST(cudaDeviceSynchronize());
    BINDS(cudaStreamQuery(stream));
    BINDS(cudaStreamGetFlags(stream, &flags));
    BINDS(cudaStreamQuery(NULL));
    BINDS(cudaStreamSynchronize(stream));
    BINDS(cudaEventRecord(event, stream));
    BINDS(cudaEventSynchronize(event));
    BINDS(cudaEventQuery(event));
    BINDS(cudaEventElapsedTime(&(float){0}, event, event));
    BINDS(cudaStreamWaitEvent(stream, event, 0));
    BINDS(cudaEventDestroy(event));
    BINDS(cudaStreamDestroy(stream));
    BINDS(cudaDeviceGetDefaultMemPool(&pool, 0));
    BINDS(cudaDeviceGetMemPool(&pool, 0));
    BINDS(cudaDeviceSetMemPool(0, pool));
    BINDS(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &size));
    BINDS(cudaMemPoolTrimTo(pool, 0));
    struct cudaMemPoolProps properties = {.allocType = cudaMemAllocationTypePinned,
                                          .location = {cudaMemLocationTypeDevice, 0}};
    BINDS(cudaMemPoolCreate(&pool, &properties));
    BINDS(cudaMemPoolDestroy(pool));
    cudaLibrary_t library;
    cudaKernel_t kernel;
    BINDS(cudaLibraryLoadData(&library, program_ptx, NULL, NULL, 0, NULL, NULL, 0));
    BINDS(cudaLibraryGetKernel(&kernel, library, "store"));
    BINDS(cudaLibraryUnload(library));
    BINDS(cudaGetKernel(&kernel, new_kernel(program_ptx, "store")));
    BINDS(cudaThreadExchangeStreamCaptureMode(&mode));
    BINDS(cudaFree(memory));
}

static void call_without_a_context(void) {
    struct cudaPointerAttributes attributes;
    struct cudaMemPoolProps properties = {.allocType = cudaMemAllocationTypePinned,
                                          .location = {cudaMemLocationTypeDevice, 0}};
    cudaMemPool_t pool = NULL;
    cudaLibrary_t library = NULL;
    cudaKernel_t kernel;
    THEN_STATE(cudaPointerGetAttributes(&attributes, &number));
    THEN_STATE(cudaEventQuery(NULL));
    THEN_STATE(cudaDeviceGetDefaultMemPool(&pool, 0));
    THEN_STATE(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &(uint64_t){1}));
    THEN_STATE(cudaMemPoolCreate(&pool, &properties));
    THEN_STATE(cudaMemPoolDestroy(pool));
    THEN_STATE(cudaLibraryLoadData(&library, program_ptx, NULL, NULL, 0, NULL, NULL, 0));
    THEN_STATE(cudaLibraryGetKernelCount(&flags, library));
    THEN_STATE(cudaLibraryGetKernel(&kernel, library, "store"));
    THEN_STATE(cudaLibraryUnload(library));
    THEN_STATE(cudaGetKernel(&kernel, program.store));
    THEN_STATE(cudaFuncSetAttribute(program.store, cudaFuncAttributePreferredSharedMemoryCarveout, 50));
    THEN_STATE(cudaGetSymbolSize(&size, program.table));
}

GROUP(first_calls) {
    register_program(&program);
    call_without_a_context();
    MUST(cudaDeviceReset());
    call_without_a_context();
}

GROUP(driver_contexts) {
    CUcontext own;
    CUcontext owner;
    unsigned value = 4;
    register_program(&program);
    MUST(cuInit(0));
    MUST(cuCtxCreate(&own, NULL, CU_CTX_SCHED_YIELD, 0));
    THEN_STATE(cudaMalloc(&pointer, 64));
    MUST(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, (CUdeviceptr)pointer));
    SAY(owner == own);
    ASK(cudaGetDeviceFlags(&flags));
    SAY(flags);
    ASK(launch_one(program.store, ARGUMENTS(&pointer, &value), NULL));
    SAY(word_at(pointer));
    ASK(cudaMemcpyToSymbol(program.counter, &value, sizeof value, 0, cudaMemcpyHostToDevice));
    THEN_STATE(cudaDeviceReset());
    SAY(current() == own);
    SAY(word_at(pointer));
    THEN_STATE(cudaSetDeviceFlags(cudaDeviceScheduleSpin));
    SAY(current() == own);
    THEN_STATE(cudaSetDevice(0));
    SAY(current() == own);
    ASK(cudaMemcpyFromSymbol(&value, program.counter, sizeof value, 0, cudaMemcpyDeviceToHost));
    SAY(value);
    MUST(cuCtxSetCurrent(own));
    ASK(cudaMemcpyFromSymbol(&value, program.counter, sizeof value, 0, cudaMemcpyDeviceToHost));
    SAY(value);
    MUST(cuCtxDestroy(own));
    THEN_STATE(cudaMalloc(&pointer, 64));
    MUST(cuDevicePrimaryCtxReset(0));
    THEN_STATE(cudaMalloc(&pointer, 64));
    ASK(launch_one(program.store, ARGUMENTS(&pointer, &value), NULL));
    SAY(word_at(pointer));
}

static void *destroy_context(void *context) {
    MUST(cuCtxDestroy(context));
    return NULL;
}

/* A second context stands in for a second device. */
GROUP(two_contexts) {
    struct cudaFuncAttributes attributes = {0};
    CUcontext own;
    cudaKernel_t kernel;
    cudaFunction_t function;
    pthread_t thread;
    register_program(&program);
    char *memory = new_device(64);
    stream = new_stream(0);
    event = new_event(0);
    cudaLaunchConfig_t config = {.gridDim = DIM(1), .blockDim = DIM(1), .stream = stream};
    MUST(cudaFuncSetAttribute(program.dynamic, cudaFuncAttributeMaxDynamicSharedMemorySize, 70000));
    MUST(cudaGetKernel(&kernel, program.combine));
    MUST(cudaGetFuncBySymbol(&function, program.tiled));
    ASK(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
    ASK(cudaFuncGetAttributes(&attributes, function));
    SAY(attributes.maxDynamicSharedSizeBytes);
    ASK(cudaFuncSetCacheConfig(function, cudaFuncCachePreferL1));
    ASK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, function, 256, 0));
    ASK(cudaFuncGetAttributes(&attributes, program.tiled));
    SAY(attributes.maxDynamicSharedSizeBytes);

    MUST(cuCtxCreate(&own, NULL, 0, 0));
    ASK(cudaFuncGetAttributes(&attributes, program.dynamic));
    SAY(attributes.maxDynamicSharedSizeBytes);
    ASK(launch_one(program.combine, NULL, stream));
    ASK(launch_one(kernel, NULL, stream));
    MUST(__cudaGetKernel(&kernel, program.combine));
    ASK(__cudaLaunchKernel(kernel, DIM(1), DIM(1), NULL, 0, stream));
    ASK(cudaLaunchCooperativeKernel(program.combine, DIM(1), DIM(1), NULL, 0, stream));
    ASK(cudaLaunchKernelExC(&config, program.combine, NULL));
    ASK(cudaMemsetAsync(memory, 0, 64, stream));
    ASK(cudaMemcpyAsync(memory, memory + 32, 32, cudaMemcpyDeviceToDevice, stream));
    ASK(cudaEventRecord(event, NULL));
    ASK(cudaEventRecord(event, stream));
    ASK(cudaStreamWaitEvent(NULL, event, 0));
    ASK(cudaStreamSynchronize(stream));
    ASK(cudaMemcpyFromSymbol(&flags, program.counter, sizeof flags, 0, cudaMemcpyDeviceToHost));
    SAY(flags);
    ASK(cudaDeviceEnablePeerAccess(0, 0));
    ASK(cudaDeviceDisablePeerAccess(0));
    THEN_STATE(cudaInitDevice(0, 0, 0));
    THEN_STATE(cudaDeviceReset());

    pthread_create(&thread, NULL, destroy_context, own);
    pthread_join(thread, NULL);
    ASK(cudaGetDevice(&number));
    ASK(cudaMalloc(&pointer, 64));
    ASK(cudaSetDevice(0));
    ASK(cudaMalloc(&pointer, 64));
}

GROUP(shared_primary) {
    CUcontext primary;
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&primary, 0));
    MUST(cuCtxSetCurrent(primary));
    THEN_STATE(cudaMalloc(&pointer, 64));
    SAY(cuDevicePrimaryCtxRelease(0));
    SAY(context_state());
    ASK(cudaMemset(pointer, 1, 64));
    THEN_STATE(cudaDeviceReset());
    THEN_STATE(cudaMalloc(&pointer, 64));
    SAY(current() == primary);
}

static void *allocate_after_reset(void *barrier) {
    MUST(cudaFree(NULL));
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    ASK(cudaMalloc(&pointer, 64));
    return NULL;
}

GROUP(reset) {
    struct cudaPointerAttributes attributes;
    pthread_barrier_t barrier;
    pthread_t other;
    unsigned value;
    register_program(&program);
    char *memory = new_device(64);
    char *pinned = new_pinned(64);
    char *registered = new_pages(4096);
    MUST(cudaHostRegister(registered, 4096, 0));
    MUST(launch_one(program.combine, NULL, NULL));
    MUST(cudaFuncSetAttribute(program.dynamic, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&other, NULL, allocate_after_reset, &barrier);
    pthread_barrier_wait(&barrier);
    (void)cudaSetDevice(99);
    SAY_ERROR(cudaDeviceReset());
    SAY_ERROR(cudaPeekAtLastError());
    ASK(cudaPointerGetAttributes(&attributes, memory));
    SAY(attributes.type);
    ASK(cudaFree(memory));
    ASK(cudaFreeHost(pinned));
    ASK(cudaHostUnregister(registered));
    ASK(cudaMemcpyFromSymbol(&value, program.counter, sizeof value, 0, cudaMemcpyDeviceToHost));
    SAY(value);
    ASK(launch_one(program.combine, NULL, NULL));
    ASK(cudaMemcpyFromSymbol(&value, program.counter, sizeof value, 0, cudaMemcpyDeviceToHost));
    SAY(value);
    struct cudaFuncAttributes function;
    ASK(cudaFuncGetAttributes(&function, program.dynamic));
    SAY(function.maxDynamicSharedSizeBytes);
    ASK(cudaDeviceReset());
    pthread_barrier_wait(&barrier);
    pthread_join(other, NULL);
    ASK(cudaFree(pointer));
}

GROUP(forked) {
    int status;
    MUST(cudaMalloc(&pointer, 64));
    if (fork() == 0) {
        SAY_ERROR(cudaMalloc(&pointer, 64));
        SAY_ERROR(cudaGetLastError());
        SAY_ERROR(cudaGetLastError());
        SAY_ERROR(cudaGetDeviceCount(&number));
        SAY_ERROR(cudaGetDevice(&number));
        SAY_ERROR(cudaSetDevice(0));
        SAY_ERROR(cudaDeviceSynchronize());
        SAY_ERROR(cudaRuntimeGetVersion(&number));
        _exit(0);
    }
    wait(&status);
    SAY(status);
    ASK(cudaFree(pointer));
}

GROUP(no_device) {
    struct cudaDeviceProp properties;
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    number = 7;
    SAY_ERROR(cudaGetDeviceCount(&number));
    SAY(number);
    SAY_ERROR(cudaPeekAtLastError());
    SAY_ERROR(cudaGetLastError());
    SAY_ERROR(cudaGetLastError());
    SAY_ERROR(cudaGetDeviceCount(NULL));
    SAY_ERROR(cudaGetDevice(&number));
    SAY_ERROR(cudaSetDevice(0));
    SAY_ERROR(cudaGetDeviceProperties(&properties, 0));
    pointer = &pointer;
    SAY_ERROR(cudaMalloc(&pointer, 64));
    SAY(pointer == NULL);
    SAY_ERROR(cudaFree(NULL));
    SAY_ERROR(cudaDeviceSynchronize());
    SAY_ERROR(cudaDeviceReset());
    SAY_ERROR(cudaRuntimeGetVersion(&number));
    SAY_ERROR(cudaDriverGetVersion(&number));
    SAY(number / 1000);
}
