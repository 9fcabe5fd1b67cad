/* Every copy is a box of slices of rows. */
#include "check/source.h"
#include "entry.h"
#include "transfer.h"

/* An async copy of more ordinary host memory than this waits for its stream. The real driver takes
 * 256 KiB without waiting, and not 64 MiB. */
enum { STAGING_LIMIT = 1 << 20 };

typedef struct {
    CUmemorytype type;
    CUdeviceptr base;
    size_t x, y, z, pitch, rows;
} copy_side;

typedef struct {
    size_t width, height, depth;
} copy_size;

typedef struct {
    mock_range slice; /* the first one */
    size_t slice_pitch;
} box;

typedef struct {
    mock_op op;
    box dst, src;
    size_t depth;
    bool watched;  /* the source is pinned, and the call does not wait */
    uint64_t hash; /* of its first slice, at the call */
    char *staged;  /* ordinary host memory that was read during the call */
} copy_op;

static mock_range slice_of(const box *of, size_t z) {
    mock_range slice = of->slice;
    slice.start += z * of->slice_pitch;
    return slice;
}

static void copy_rows(char *dst, size_t dst_pitch, const char *src, const mock_range *shape) {
    if (dst_pitch == shape->width && shape->pitch == shape->width)
        memmove(dst, src, shape->width * shape->height);
    else
        for (size_t row = 0; row < shape->height; row++)
            memmove(dst + row * dst_pitch, src + row * shape->pitch, shape->width);
}

static void run_copy(mock_op *op) {
    const copy_op *copy = (copy_op *)op;
    for (size_t z = 0; z < copy->depth; z++) {
        mock_range from = slice_of(&copy->src, z);
        mock_range to = slice_of(&copy->dst, z);
        mock_note_access(op, &from, ACTION_READ);
        mock_note_access(op, &to, ACTION_WRITE);
        const char *src = mock_op_open(op, &from, USE_READ);
        char *dst = src ? mock_op_open(op, &to, USE_OVERWRITE) : NULL;
        if (!dst)
            return;
        copy_rows(dst, to.pitch, src, &from);
        if (copy->watched)
            mock_source_watch(op, &from, z == 0 ? &copy->hash : NULL);
    }
}

static void release_copy(mock_op *op) {
    copy_op *copy = (copy_op *)op;
    mock_drop(copy->dst.slice.region);
    mock_drop(copy->src.slice.region);
    free(copy->staged);
}

static bool stage(copy_op *copy) {
    mock_range *first = &copy->src.slice;
    size_t slice_bytes = first->width * first->height;
    copy->staged = malloc(slice_bytes * copy->depth);
    if (!copy->staged)
        return false;
    for (size_t z = 0; z < copy->depth; z++)
        copy_rows(copy->staged + z * slice_bytes, first->width,
                  (char *)(uintptr_t)slice_of(&copy->src, z).start, first);
    first->start = (uintptr_t)copy->staged;
    first->pitch = first->width;
    copy->src.slice_pitch = slice_bytes;
    return true;
}

/* The origin's arithmetic wraps round, as it does in the driver. */
static CUresult locate(const mock_call *call, box *out, copy_side side, copy_size size, bool write) {
    if (side.type == CU_MEMORYTYPE_ARRAY)
        return mock_unmodelled(call, "an array");
    VALID(side.type == CU_MEMORYTYPE_HOST || side.type == CU_MEMORYTYPE_DEVICE ||
          side.type == CU_MEMORYTYPE_UNIFIED);
    mock_region *region = mock_region_usable(side.base);
    VALID(region || (side.type != CU_MEMORYTYPE_DEVICE && side.base && !mock_is_device_address(side.base)));
    size_t pitch = side.pitch ? side.pitch : side.x + size.width;
    size_t rows = side.rows ? side.rows : side.y + size.height;
    /* In memory built on virtual mappings the driver lets the origin reach into the next row or slice. */
    bool lenient = region && (region->kind == REGION_POOLED || region->kind == REGION_RESERVED);
    VALID(size.width <= pitch && (lenient || !side.pitch || side.x <= pitch - size.width));
    VALID(size.height <= rows && (lenient || !side.rows || side.y <= rows - size.height));
    CUdeviceptr start = side.base + side.x + (side.y + side.z * rows) * pitch;
    *out = (box){{region, start, size.width, size.height, pitch}, rows * pitch};

    size_t last_slice;
    VALID(!__builtin_mul_overflow(size.depth - 1, rows, &last_slice) &&
          last_slice + size.height >= size.height);
    mock_range whole = {region, start, size.width, last_slice + size.height, pitch};
    VALID((!region || start - region->start < region->size) && mock_range_fits(&whole, -1, write));
    return CUDA_SUCCESS;
}

static bool is_host_memory(const mock_region *region) {
    return !region || region->kind == REGION_PINNED || region->kind == REGION_REGISTERED;
}

/* With ordinary host memory as the source, the call must have read it before it returns. */
static CUresult upload_pageable(mock_call *call, copy_op *copy, bool blocking) {
    bool large = copy->src.slice.width * copy->src.slice.height * copy->depth > STAGING_LIMIT;
    bool eager = mock.options.schedule == CUSHIM_MOCK_SCHEDULE_EAGER;
    if (blocking || large)
        PASS_ON(mock_await_turn(call, blocking));
    FAIL_IF(!(eager && large) && !stage(copy), OUT_OF_MEMORY);
    PASS_ON(mock_submit(call, mock_op_hold(copy)));
    if (!copy->staged)
        mock_wait(&copy->op);
    return CUDA_SUCCESS;
}

static CUresult queue_copy(mock_call *call, copy_op *copy, bool blocking) {
    const mock_region *dst = copy->dst.slice.region;
    const mock_region *src = copy->src.slice.region;
    bool waits = !dst || (is_host_memory(dst) && is_host_memory(src)) ||
                 (blocking && (mock_is_synchronous(dst) || (src && mock_is_synchronous(src))));
    if (!src && !waits)
        return upload_pageable(call, copy, blocking);
    copy->watched = !waits && mock_source_is_watched(&copy->src.slice);
    if (copy->watched)
        copy->hash = mock_source_hash(&copy->src.slice);
    PASS_ON(mock_submit(call, mock_op_hold(copy)));
    return waits ? mock_finish(call) : CUDA_SUCCESS;
}

static CUresult copy_box(mock_call *call, copy_side dst, copy_side src, copy_size size, CUstream stream) {
    static const mock_op_type type = {.run = run_copy, .release = release_copy};
    PASS_ON(mock_use_stream(call, stream == BLOCKING ? NULL : stream));
    if (!size.width || !size.height || !size.depth)
        return CUDA_SUCCESS;
    box boxes[2];
    PASS_ON(locate(call, &boxes[0], dst, size, true));
    PASS_ON(locate(call, &boxes[1], src, size, false));
    copy_op *copy = mock_op_new(call, &type, sizeof *copy);
    FAIL_IF(!copy, OUT_OF_MEMORY);
    copy->dst = boxes[0];
    copy->src = boxes[1];
    copy->depth = size.depth;
    mock_hold(copy->dst.slice.region);
    mock_hold(copy->src.slice.region);
    CUresult result = queue_copy(call, copy, stream == BLOCKING);
    mock_op_drop(copy);
    return result;
}

#define HOST(pointer) ((copy_side){.type = CU_MEMORYTYPE_HOST, .base = (uintptr_t)(pointer)})
#define DEVICE(address) ((copy_side){.type = CU_MEMORYTYPE_DEVICE, .base = (address)})
#define ANY(address) ((copy_side){.type = CU_MEMORYTYPE_UNIFIED, .base = (address)})
#define LINE(bytes) ((copy_size){bytes, 1, 1})

ENTRY(cuMemcpyHtoD_v2, DRIVER, CUdeviceptr dst, const void *src, size_t bytes) {
    return copy_box(call, DEVICE(dst), HOST(src), LINE(bytes), BLOCKING);
}

ENTRY(cuMemcpyHtoDAsync_v2, DRIVER, CUdeviceptr dst, const void *src, size_t bytes, CUstream stream) {
    return copy_box(call, DEVICE(dst), HOST(src), LINE(bytes), stream);
}

ENTRY(cuMemcpyDtoH_v2, DRIVER, void *dst, CUdeviceptr src, size_t bytes) {
    return copy_box(call, HOST(dst), DEVICE(src), LINE(bytes), BLOCKING);
}

ENTRY(cuMemcpyDtoHAsync_v2, DRIVER, void *dst, CUdeviceptr src, size_t bytes, CUstream stream) {
    return copy_box(call, HOST(dst), DEVICE(src), LINE(bytes), stream);
}

ENTRY(cuMemcpyDtoD_v2, DRIVER, CUdeviceptr dst, CUdeviceptr src, size_t bytes) {
    return copy_box(call, DEVICE(dst), DEVICE(src), LINE(bytes), BLOCKING);
}

ENTRY(cuMemcpyDtoDAsync_v2, DRIVER, CUdeviceptr dst, CUdeviceptr src, size_t bytes, CUstream stream) {
    return copy_box(call, DEVICE(dst), DEVICE(src), LINE(bytes), stream);
}

ENTRY(cuMemcpy, DRIVER, CUdeviceptr dst, CUdeviceptr src, size_t bytes) {
    return copy_box(call, ANY(dst), ANY(src), LINE(bytes), BLOCKING);
}

ENTRY(cuMemcpyAsync, DRIVER, CUdeviceptr dst, CUdeviceptr src, size_t bytes, CUstream stream) {
    return copy_box(call, ANY(dst), ANY(src), LINE(bytes), stream);
}

#define SIDE(side)                                                                                           \
    .type = copy->side##MemoryType, .x = copy->side##XInBytes, .y = copy->side##Y,                           \
    .pitch = copy->side##Pitch,                                                                              \
    .base = copy->side##MemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)copy->side##Host : copy->side##Device
#define DEEP_SIDE(side) ((copy_side){SIDE(side), .z = copy->side##Z, .rows = copy->side##Height})
#define DEEP_SIZE ((copy_size){copy->WidthInBytes, copy->Height, copy->Depth})

ENTRY(cuMemcpy2DAsync_v2, DRIVER, const CUDA_MEMCPY2D *copy, CUstream stream) {
    VALID(copy);
    return copy_box(call, (copy_side){SIDE(dst)}, (copy_side){SIDE(src)},
                    (copy_size){copy->WidthInBytes, copy->Height, 1}, stream);
}

ENTRY(cuMemcpy2D_v2, DRIVER, const CUDA_MEMCPY2D *copy) {
    return mock_cuMemcpy2DAsync_v2(call, copy, BLOCKING);
}
ALIAS(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2)

ENTRY(cuMemcpy3DAsync_v2, DRIVER, const CUDA_MEMCPY3D *copy, CUstream stream) {
    VALID(copy);
    return copy_box(call, DEEP_SIDE(dst), DEEP_SIDE(src), DEEP_SIZE, stream);
}

ENTRY(cuMemcpy3D_v2, DRIVER, const CUDA_MEMCPY3D *copy) {
    return mock_cuMemcpy3DAsync_v2(call, copy, BLOCKING);
}

/* A blocking peer copy also takes its turn in the legacy streams of both contexts. */
static CUresult copy_between(mock_call *call, CUcontext handles[2], copy_side dst, copy_side src,
                             copy_size size, CUstream stream) {
    PASS_ON(mock_use_stream(call, stream == BLOCKING ? NULL : stream));
    for (int i = 0; i < 2; i++) {
        mock_context *context = mock_object_find(handles[i], KIND_CONTEXT);
        FAIL_IF(handles[i] && (!context || !context->active), INVALID_CONTEXT);
        if (context && stream == BLOCKING)
            PASS_ON(mock_follow(call, call->stream, context->legacy));
    }
    PASS_ON(copy_box(call, dst, src, size, stream));
    for (int i = 0; i < 2 && stream == BLOCKING; i++) {
        mock_context *context = mock_object_find(handles[i], KIND_CONTEXT);
        if (context && context->active)
            PASS_ON(mock_follow(call, context->legacy, call->stream));
    }
    mock_advance();
    return CUDA_SUCCESS;
}

ENTRY(cuMemcpyPeerAsync, DRIVER, CUdeviceptr dst, CUcontext dst_context, CUdeviceptr src,
      CUcontext src_context, size_t bytes, CUstream stream) {
    return copy_between(call, (CUcontext[]){dst_context, src_context}, DEVICE(dst), DEVICE(src), LINE(bytes),
                        stream);
}

ENTRY(cuMemcpyPeer, DRIVER, CUdeviceptr dst, CUcontext dst_context, CUdeviceptr src, CUcontext src_context,
      size_t bytes) {
    return mock_cuMemcpyPeerAsync(call, dst, dst_context, src, src_context, bytes, BLOCKING);
}

ENTRY(cuMemcpy3DPeerAsync, DRIVER, const CUDA_MEMCPY3D_PEER *copy, CUstream stream) {
    VALID(copy);
    return copy_between(call, (CUcontext[]){copy->dstContext, copy->srcContext}, DEEP_SIDE(dst),
                        DEEP_SIDE(src), DEEP_SIZE, stream);
}

ENTRY(cuMemcpy3DPeer, DRIVER, const CUDA_MEMCPY3D_PEER *copy) {
    return mock_cuMemcpy3DPeerAsync(call, copy, BLOCKING);
}
