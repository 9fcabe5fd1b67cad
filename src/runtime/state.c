#include "state.h"

#include "os/lock.h"
#include "os/process.h"
#include "util/numbers.h"

#include <stdio.h>

static os_mutex lock = OS_MUTEX_INIT;
static atomic_uint generation;
static atomic_bool asked_for_annotations;
static const cushim_annotations *_Atomic annotations;
static atomic_int device_count; /* 0 until the driver is initialised */
static _Atomic cudaError_t start_error;
static CUcontext _Atomic retained[DEVICE_LIMIT];

rt_thread *rt_this_thread(void) {
    static _Thread_local rt_thread thread;
    if (thread.generation != generation)
        thread = (rt_thread){.generation = generation};
    return &thread;
}

static void lock_for_fork(void) {
    cushim_os_lock(&lock);
}

static void prepare_for_forks(void) {
    cushim_os_on_fork(lock_for_fork, rt_unlock, rt_unlock);
}

void rt_lock(void) {
    static os_once once = OS_ONCE_INIT;
    cushim_os_once(&once, prepare_for_forks);
    cushim_os_lock(&lock);
}

void rt_unlock(void) {
    cushim_os_unlock(&lock);
}

const cushim_annotations *rt_annotations(void) {
    void *found = NULL;
    if (!asked_for_annotations &&
        CALL_DRIVER(cuGetProcAddress_v2, CUSHIM_ANNOTATIONS_NAME, &found, 12000, 0, NULL) == cudaSuccess) {
        annotations = found;
        asked_for_annotations = true;
    }
    return annotations;
}

/* A test that ignores this error would fail later, for no visible reason. Version 0 means no driver. */
static cudaError_t refuse_old_driver(int version) {
    static atomic_flag said = ATOMIC_FLAG_INIT;
    if (version && !atomic_flag_test_and_set(&said))
        fprintf(stderr,
                "cushim runtime: calls fail with cudaErrorInsufficientDriver, since the driver is for CUDA "
                "%d.%d and "
                "this runtime needs %d.0 or later; see --driver-version\n",
                version / 1000, version % 1000 / 10, CUDART_VERSION / 1000);
    return cudaErrorInsufficientDriver;
}

static cudaError_t start_driver(void) {
    int version = 0;
    int count = 0;
    /* Where there is no driver at all, NVIDIA's runtime also calls it too old. */
    PASS_ON(replace_error(CALL_DRIVER(cuDriverGetVersion, &version), cudaErrorNoDevice, cudaSuccess));
    if (version / 1000 < CUDART_VERSION / 1000)
        return refuse_old_driver(version);
    PASS_ON(CALL_DRIVER(cuInit, 0));
    PASS_ON(CALL_DRIVER(cuDeviceGetCount, &count));
    FAIL_IF(count <= 0, NoDevice);
    device_count = MIN(count, DEVICE_LIMIT);
    return cudaSuccess;
}

cudaError_t rt_initialise(void) {
    if (device_count)
        return cudaSuccess;
    cudaError_t result = start_driver();
    start_error = result;
    return result;
}

cudaError_t rt_start_error(void) {
    return device_count ? cudaSuccess : start_error;
}

int rt_device_count(void) {
    return device_count;
}

cudaError_t rt_check_device(int device) {
    return device >= 0 && device < device_count ? cudaSuccess : cudaErrorInvalidDevice;
}

CUcontext _Atomic *rt_retained_context(int device) {
    return &retained[device];
}

void rt_state_forget(void) {
    generation++;
    asked_for_annotations = false;
    annotations = NULL;
    device_count = 0;
    start_error = cudaSuccess;
    for (int device = 0; device < DEVICE_LIMIT; device++)
        retained[device] = NULL;
}
