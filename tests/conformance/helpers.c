#include "ask.h"
#include "kernels.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

CUcontext primary, context;
CUdeviceptr pointer, base;
CUstream stream;
CUevent event;
CUmodule module;
CUfunction function;
void *host;
size_t size;
unsigned flags;
int number;

static atomic_uint *gate;
static unsigned gate_value;
static pthread_t opener;
static int opener_delay;

void start(void) {
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&primary, 0));
    MUST(cuCtxSetCurrent(primary));
    gate = new_pinned(4096);
}

CUdeviceptr new_device(size_t bytes) {
    CUdeviceptr made;
    MUST(cuMemAlloc(&made, bytes));
    return made;
}

CUdeviceptr new_managed(size_t bytes) {
    CUdeviceptr made;
    MUST(cuMemAllocManaged(&made, bytes, CU_MEM_ATTACH_GLOBAL));
    return made;
}

void *new_pinned(size_t bytes) {
    static void *made;
    MUST(cuMemHostAlloc(&made, bytes, 0));
    return memset(made, 0, bytes);
}

char *new_pages(size_t bytes) {
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

CUstream new_stream(unsigned stream_flags) {
    CUstream made;
    MUST(cuStreamCreate(&made, stream_flags));
    return made;
}

CUevent new_event(unsigned event_flags) {
    CUevent made;
    MUST(cuEventCreate(&made, event_flags));
    return made;
}

CUfunction new_function(const char *name) {
    CUfunction found;
    MUST(cuModuleLoadData(&module, test_ptx));
    MUST(cuModuleGetFunction(&found, module, name));
    return found;
}

CUcontext current(void) {
    CUcontext found = NULL;
    cuCtxGetCurrent(&found);
    return found;
}

uint32_t word_at(CUdeviceptr address) {
    uint32_t word = 0;
    CUresult result = cuMemcpyDtoH(&word, address, sizeof word);
    return result ? 1000000 + result : word;
}

long long attribute_of(CUdeviceptr address, CUpointer_attribute attribute) {
    long long value[4] = {0};
    CUresult result = cuPointerGetAttribute(value, attribute, address);
    return result ? -(long long)result : value[0];
}

static void *open_later(void *unused) {
    for (int waited = 0; waited < opener_delay && !gate_is_open(); waited++)
        usleep(1000);
    *gate = gate_value;
    return unused;
}

void close_gate(CUstream held, int milliseconds) {
    MUST(cuStreamWaitValue32(held, (CUdeviceptr)gate, ++gate_value, CU_STREAM_WAIT_VALUE_GEQ));
    opener_delay = milliseconds;
    if (milliseconds)
        pthread_create(&opener, NULL, open_later, NULL);
}

void open_gate(void) {
    *gate = gate_value;
    if (opener_delay)
        pthread_join(opener, NULL);
    opener_delay = 0;
}

bool gate_is_open(void) {
    return *gate == gate_value;
}

CUresult settled(CUstream queried) {
    for (int i = 0; i < 100 && cuStreamQuery(queried) == CUDA_ERROR_NOT_READY; i++)
        usleep(2000);
    return cuStreamQuery(queried);
}
