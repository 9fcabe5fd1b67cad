#include "kernel.h"

#include "core/current.h"
#include "kernel_ptx.h"
#include "os/clock.h"
#include "os/thread.h"
#include "tuning.h"

_Static_assert(sizeof(batch_segment) == 24 && offsetof(batch_segment, offset) == 8, "the PTX reads these");

enum { WARP_SHIFT = 5, BLOCK_SHIFT = 8, BLOCK_THREADS = 1 << BLOCK_SHIFT };

/* Gives a run of the mean length a thread for each vector, and keeps any run to a few vectors for each
 * thread. Every warp reads its run's entry of the table, so a run gets several only in a small launch. */
static unsigned group_shift(const kernel_work *work) {
    enum { VECTORS_PER_THREAD = 8 };
    size_t bytes = MAX(work->bytes / work->count, work->longest / VECTORS_PER_THREAD);
    /* Rows that are not aligned are moved in smaller units. */
    uint64_t misalignment = work->table ? 0 : work->first_row | work->pitch | work->longest;
    size_t unit = misalignment % VECTOR_BYTES == 0 ? VECTOR_BYTES : misalignment % 4 == 0 ? 4 : 1;
    unsigned shift = 0;
    while (shift < BLOCK_SHIFT && unit << shift < bytes &&
           (shift < WARP_SHIFT || work->count << shift < THREADS_TO_FILL_LINK))
        shift++;
    return shift;
}

driver_result cushim_kernel_launch(const copy_kernel *kernel, const kernel_work *work, CUstream stream) {
    kernel_work given = *work;
    unsigned width = (unsigned)work->longest;
    unsigned count = (unsigned)work->count;
    unsigned shift = group_shift(work);
    unsigned upload = work->upload;
    unsigned blocks = (unsigned)divide_up(count, (size_t)BLOCK_THREADS >> shift);
    void *arguments[] = {&given.packed, &given.table, &given.first_row, &given.pitch,
                         &width,        &count,       &shift,           &upload};
    return DRIVER_RESULT(cuLaunchKernel, kernel->function, blocks, 1, 1, BLOCK_THREADS, 1, 1, 0, stream,
                         arguments, NULL);
}

/* The trial's memory, which is all pinned. Its one segment has a middle and two ends. */
enum { TRIAL_BYTES = 64, TRIAL_OFFSET = 3, TRIAL_SEGMENT_BYTES = 40 };
typedef struct {
    unsigned char packed[TRIAL_BYTES];
    unsigned char scattered[TRIAL_BYTES];
    batch_segment segment;
} trial_memory;

static bool moves_the_bytes(const copy_kernel *kernel, trial_memory *memory, CUstream stream) {
    cushim_ptr on_device;
    if (DRIVER(cuMemHostGetDevicePointer_v2)(&on_device, memory, 0) != CUDA_SUCCESS)
        return false;
    *memory = (trial_memory){.segment = {on_device + offsetof(trial_memory, scattered) + TRIAL_OFFSET,
                                         TRIAL_OFFSET, TRIAL_SEGMENT_BYTES, 0}};
    for (size_t i = 0; i < TRIAL_SEGMENT_BYTES; i++)
        memory->packed[TRIAL_OFFSET + i] = (unsigned char)(i + 1);
    kernel_work work = {.packed = on_device,
                        .table = on_device + offsetof(trial_memory, segment),
                        .count = 1,
                        .longest = TRIAL_SEGMENT_BYTES,
                        .bytes = TRIAL_SEGMENT_BYTES,
                        .upload = true};
    return cushim_kernel_launch(kernel, &work, stream).result == CUDA_SUCCESS &&
           DRIVER(cuStreamSynchronize)(stream) == CUDA_SUCCESS &&
           memcmp(memory->scattered, memory->packed, TRIAL_BYTES) == 0;
}

/* A launch can succeed and do nothing, as when a test has replaced its slot or skips kernels. */
static bool passes_trial(const copy_kernel *kernel) {
    void *memory;
    CUstream stream;
    bool passed = false;
    if (DRIVER(cuMemHostAlloc)(&memory, sizeof(trial_memory), CU_MEMHOSTALLOC_DEVICEMAP) != CUDA_SUCCESS)
        return false;
    if (DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS) {
        passed = moves_the_bytes(kernel, memory, stream);
        DRIVER(cuStreamDestroy_v2)(stream);
    }
    DRIVER(cuMemFreeHost)(memory);
    return passed;
}

static void load_and_try(copy_kernel *kernel) {
    CUmodule module;
    CUresult loaded;
    WITH_RECLAIM(loaded, CURRENT_DEVICE, DRIVER(cuModuleLoadDataEx)(&module, kernel_ptx, 0, NULL, NULL));
    if (loaded != CUDA_SUCCESS)
        return;
    kernel->module = module;
    if (DRIVER(cuModuleGetFunction)(&kernel->function, module, KERNEL_NAME) != CUDA_SUCCESS ||
        !passes_trial(kernel))
        return;
    cushim_os_annotate_release(&kernel->trusted);
    kernel->trusted = true;
}

static void *run_loader(void *argument) {
    copy_kernel *kernel = argument;
    if (kernel->annotations)
        kernel->annotations->ignore_hangs();
    if (DRIVER(cuCtxPushCurrent_v2)(kernel->context) == CUDA_SUCCESS) {
        GUARDED(load_and_try(kernel));
        DRIVER(cuCtxPopCurrent_v2)(&(CUcontext){0});
    }
    cushim_os_lock(&kernel->mutex);
    kernel->loader_finished = true;
    cushim_os_signal(&kernel->finished);
    cushim_os_unlock(&kernel->mutex);
    return NULL;
}

static void destroy_locks(copy_kernel *kernel) {
    cushim_os_condition_destroy(&kernel->finished);
    cushim_os_mutex_destroy(&kernel->mutex);
}

void cushim_kernel_load(copy_kernel *kernel, CUcontext context, const cushim_annotations *annotations) {
    enum { WAIT_NANOSECONDS = 1000000000 };
    kernel->context = context;
    kernel->annotations = annotations;
    cushim_os_mutex_init(&kernel->mutex);
    cushim_os_condition_init(&kernel->finished);
    kernel->loader_started = cushim_os_thread_start(&kernel->loader, "cushim-loader", run_loader, kernel);
    if (!kernel->loader_started) {
        destroy_locks(kernel);
        return;
    }
    uint64_t deadline = cushim_os_now() + WAIT_NANOSECONDS;
    cushim_os_lock(&kernel->mutex);
    while (!kernel->loader_finished && cushim_os_wait_until(&kernel->finished, &kernel->mutex, deadline))
        continue;
    bool finished = kernel->loader_finished;
    cushim_os_unlock(&kernel->mutex);
    if (finished)
        cushim_kernel_await_load(kernel);
}

void cushim_kernel_await_load(copy_kernel *kernel) {
    if (!kernel->loader_started)
        return;
    cushim_os_thread_join(kernel->loader);
    destroy_locks(kernel);
    kernel->loader_started = false;
}

driver_result cushim_kernel_unload(copy_kernel *kernel) {
    return kernel->module ? DRIVER_RESULT(cuModuleUnload, kernel->module) : SUCCEEDED;
}
