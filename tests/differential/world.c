#include "differential.h"
#include "kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Host memory has room behind it, for the overruns that a driver cannot see. */
enum { BUFFER_COUNT = 2 * KIND_COUNT, HOST_ROOM = 1 << 16, GRANULE = 2 << 20 };

CUcontext context;
CUfunction add_kernel;
CUstream streams[STREAM_COUNT] = {NULL, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
CUevent events[EVENT_COUNT];
const char *const kind_names[] = {"device",  "pitched", "pooled",     "mapped",
                                  "managed", "pinned",  "registered", "pageable"};

static buffer buffers[BUFFER_COUNT];
static _Alignas(4096) char host_memory[BUFFER_COUNT][HOST_ROOM];
static CUdeviceptr mappings[2];
static CUmodule module;
static CUevent handover;
CUstream last_stream;
static bool settled;

static void need(CUresult result) {
    if (result != CUDA_SUCCESS) {
        fprintf(stderr, "differential: setting up failed with %s\n",
                cushim_status_name((cushim_status)result));
        exit(2);
    }
}

void world_start(void) {
    need(cuInit(0));
    need(cuDevicePrimaryCtxRetain(&context, 0));
    need(cuCtxSetCurrent(context));
    need(cuModuleLoadData(&module, test_ptx));
    need(cuModuleGetFunction(&add_kernel, module, "add"));
    need(cuEventCreate(&handover, CU_EVENT_DISABLE_TIMING));
    CUmemAllocationProp where = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    for (int i = 0; i < 2; i++) {
        CUmemGenericAllocationHandle handle;
        need(cuMemAddressReserve(&mappings[i], 2 * GRANULE, 0, 0, 0));
        need(cuMemCreate(&handle, GRANULE, &where, 0));
        need(cuMemMap(mappings[i], GRANULE, 0, handle, 0));
        need(cuMemRelease(handle));
        need(cuMemSetAccess(mappings[i], GRANULE,
                            &(CUmemAccessDesc){where.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, 1));
    }
}

void world_end(void) {
    for (int i = 0; i < 2; i++) {
        need(cuMemUnmap(mappings[i], GRANULE));
        need(cuMemAddressFree(mappings[i], 2 * GRANULE));
    }
    need(cuEventDestroy(handover));
    need(cuModuleUnload(module));
}

void settle(void) {
    if (settled)
        return;
    size_t way = BELOW(3);
    if (way == 0)
        CHECK(cuCtxSynchronize());
    else if (way == 1)
        CHECK(cuStreamSynchronize(last_stream));
    else if (CHECK(cuEventRecord(handover, last_stream)))
        CHECK(cuEventSynchronize(handover));
    settled = true;
}

void use_stream(CUstream stream) {
    if (!settled && stream != last_stream) {
        if (ONE_IN(4))
            settle();
        else if (CHECK(cuEventRecord(handover, last_stream)))
            CHECK(cuStreamWaitEvent(stream, handover, 0));
    }
    last_stream = stream;
    settled = false;
}

CUstream next_stream(void) {
    use_stream(ONE_IN(2) ? last_stream : streams[BELOW(STREAM_COUNT)]);
    return last_stream;
}

static void create_buffer(size_t index) {
    buffer *made = &buffers[index];
    *made = (buffer){.kind = index % KIND_COUNT, .bytes = 1 + BELOW(BUFFER_LIMIT)};
    describe("new %s of %zu bytes", kind_names[made->kind], made->bytes);
    void *host = host_memory[index] + 8 * BELOW(8);
    unsigned flags = (unsigned)BELOW(4);
    size_t pitch = 0;
    switch (made->kind) {
    case DEVICE:
        CHECK(cuMemAlloc(&made->start, made->bytes));
        break;
    case PITCHED:
        CHECK(cuMemAllocPitch(&made->start, &pitch, made->bytes / 3 + 1, 2, 4));
        OBSERVE(pitch);
        made->bytes = 2 * pitch;
        break;
    case POOLED:
        CHECK_ON_STREAM(cuMemAllocAsync(&made->start, made->bytes, last_stream));
        break;
    case MAPPED: /* The end of a mapping, so that it can be overrun. */
        made->bytes += -made->bytes % 8;
        made->start = mappings[index / KIND_COUNT] + GRANULE - made->bytes;
        break;
    case MANAGED:
        CHECK(cuMemAllocManaged(&made->start, made->bytes, CU_MEM_ATTACH_GLOBAL));
        break;
    case PINNED:
        CHECK(cuMemHostAlloc(&host, made->bytes, flags));
        break;
    default:
        memset(host_memory[index], 0, HOST_ROOM);
        if (made->kind == REGISTERED)
            CHECK(cuMemHostRegister(host, made->bytes, flags));
    }
    if (made->kind >= PINNED)
        made->start = (CUdeviceptr)host;
    char contents[2 * BUFFER_LIMIT];
    random_fill(&seed, contents, made->bytes);
    if (made->kind >= MANAGED)
        memcpy((void *)made->start, contents, made->bytes);
    else
        CHECK_ON_STREAM(cuMemcpyHtoDAsync(made->start, contents, made->bytes, last_stream));
}

static void read_back(const buffer *read) {
    describe("reading %s of %zu bytes", kind_names[read->kind], read->bytes);
    char contents[2 * BUFFER_LIMIT] = "";
    if (read->kind >= MANAGED) {
        settle();
        memcpy(contents, (void *)read->start, read->bytes);
    } else {
        CHECK_ON_STREAM(cuMemcpyDtoHAsync(contents, read->start, read->bytes, last_stream));
    }
    observe_data("contents", contents, read->bytes);
}

static void destroy_buffer(const buffer *old) {
    read_back(old);
    if (old->kind == POOLED) {
        CHECK_ON_STREAM(cuMemFreeAsync(old->start, last_stream));
        return;
    }
    settle();
    if (old->kind == PINNED)
        CHECK(cuMemFreeHost((void *)old->start));
    else if (old->kind == REGISTERED)
        CHECK(cuMemHostUnregister((void *)old->start));
    else if (old->kind != MAPPED && old->kind != PAGEABLE)
        CHECK(cuMemFree(old->start));
}

static void create_stream(size_t index) {
    unsigned flags = (unsigned)BELOW(2);
    CHECK(cuStreamCreateWithPriority(&streams[index], flags, (int)BELOW(10) - 7));
}

static void create_event(size_t index) {
    CHECK(cuEventCreate(&events[index], (unsigned[]){0, 0, 1, 2, 6}[BELOW(5)]));
}

void world_fill(void) {
    last_stream = NULL;
    settled = true;
    for (size_t i = 3; i < STREAM_COUNT; i++)
        create_stream(i);
    for (size_t i = 0; i < EVENT_COUNT; i++)
        create_event(i);
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        create_buffer(i);
}

void world_clear(void) {
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        destroy_buffer(&buffers[i]);
    settle();
    for (size_t i = 0; i < EVENT_COUNT; i++)
        CHECK(cuEventDestroy(events[i]));
    for (size_t i = 3; i < STREAM_COUNT; i++)
        CHECK(cuStreamDestroy(streams[i]));
}

const buffer *any_buffer(void) {
    return &buffers[BELOW(BUFFER_COUNT)];
}

const buffer *other_buffer(const buffer *taken, bool on_host) {
    const buffer *picked;
    do
        picked = any_buffer();
    while (picked == taken || (on_host && picked->kind < MANAGED));
    return picked;
}

void read_buffer(void) {
    read_back(any_buffer());
}

void replace_buffer(void) {
    size_t index = BELOW(BUFFER_COUNT);
    destroy_buffer(&buffers[index]);
    create_buffer(index);
}

void replace_stream(void) {
    size_t index = 3 + BELOW(STREAM_COUNT - 3);
    use_stream(NULL);
    CHECK(cuStreamDestroy(streams[index]));
    create_stream(index);
}

void replace_event(void) {
    size_t index = BELOW(EVENT_COUNT);
    CHECK(cuEventDestroy(events[index]));
    create_event(index);
}
