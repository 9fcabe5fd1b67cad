#include "entry.h"
#include "transfer.h"

typedef struct {
    mock_op op;
    mock_range range;
    size_t unit;
    uint32_t value;
} fill_op;

static void run_fill(mock_op *op) {
    const fill_op *fill = (fill_op *)op;
    mock_note_access(op, &fill->range, ACTION_WRITE);
    char *first = mock_op_open(op, &fill->range, USE_OVERWRITE);
    if (!first)
        return;
    size_t width = fill->range.width;
    memcpy(first, &fill->value, fill->unit);
    for (size_t done = fill->unit; done < width; done *= 2)
        memcpy(first + done, first, smaller(done, width - done));
    for (size_t row = 1; row < fill->range.height; row++)
        memcpy(first + row * fill->range.pitch, first, width);
}

static void release_fill(mock_op *op) {
    mock_drop(((fill_op *)op)->range.region);
}

static CUresult fill(mock_call *call, CUdeviceptr dst, size_t pitch, uint32_t value, size_t unit,
                     size_t count, size_t height, CUstream stream) {
    static const mock_op_type type = {.run = run_fill, .release = release_fill};
    PASS_ON(mock_use_stream(call, stream == BLOCKING ? NULL : stream));
    /* The product wraps round, as it does in the driver. */
    size_t width = count * unit;
    if (width == 0 || height == 0)
        return CUDA_SUCCESS;
    mock_range range = {mock_region_usable(dst), dst, width, height, height == 1 ? width : pitch};
    VALID(range.region && dst % unit == 0 && range.pitch % unit == 0 && range.pitch >= width);
    VALID(mock_range_fits(&range, -1, true));
    fill_op *op = mock_op_new(call, &type, sizeof *op);
    FAIL_IF(!op, OUT_OF_MEMORY);
    op->range = range;
    op->unit = unit;
    op->value = value;
    mock_hold(range.region);
    bool waits = stream == BLOCKING && mock_is_synchronous(range.region);
    PASS_ON(mock_submit(call, op));
    return waits ? mock_finish(call) : CUDA_SUCCESS;
}

ENTRY(cuMemsetD8_v2, DRIVER, CUdeviceptr dst, unsigned char value, size_t count) {
    return fill(call, dst, 0, value, 1, count, 1, BLOCKING);
}

ENTRY(cuMemsetD8Async, DRIVER, CUdeviceptr dst, unsigned char value, size_t count, CUstream stream) {
    return fill(call, dst, 0, value, 1, count, 1, stream);
}

ENTRY(cuMemsetD2D8_v2, DRIVER, CUdeviceptr dst, size_t pitch, unsigned char value, size_t count,
      size_t height) {
    return fill(call, dst, pitch, value, 1, count, height, BLOCKING);
}

ENTRY(cuMemsetD2D8Async, DRIVER, CUdeviceptr dst, size_t pitch, unsigned char value, size_t count,
      size_t height, CUstream stream) {
    return fill(call, dst, pitch, value, 1, count, height, stream);
}

ENTRY(cuMemsetD16_v2, DRIVER, CUdeviceptr dst, unsigned short value, size_t count) {
    return fill(call, dst, 0, value, 2, count, 1, BLOCKING);
}

ENTRY(cuMemsetD16Async, DRIVER, CUdeviceptr dst, unsigned short value, size_t count, CUstream stream) {
    return fill(call, dst, 0, value, 2, count, 1, stream);
}

ENTRY(cuMemsetD2D16_v2, DRIVER, CUdeviceptr dst, size_t pitch, unsigned short value, size_t count,
      size_t height) {
    return fill(call, dst, pitch, value, 2, count, height, BLOCKING);
}

ENTRY(cuMemsetD2D16Async, DRIVER, CUdeviceptr dst, size_t pitch, unsigned short value, size_t count,
      size_t height, CUstream stream) {
    return fill(call, dst, pitch, value, 2, count, height, stream);
}

ENTRY(cuMemsetD32_v2, DRIVER, CUdeviceptr dst, unsigned value, size_t count) {
    return fill(call, dst, 0, value, 4, count, 1, BLOCKING);
}

ENTRY(cuMemsetD32Async, DRIVER, CUdeviceptr dst, unsigned value, size_t count, CUstream stream) {
    return fill(call, dst, 0, value, 4, count, 1, stream);
}

ENTRY(cuMemsetD2D32_v2, DRIVER, CUdeviceptr dst, size_t pitch, unsigned value, size_t count, size_t height) {
    return fill(call, dst, pitch, value, 4, count, height, BLOCKING);
}

ENTRY(cuMemsetD2D32Async, DRIVER, CUdeviceptr dst, size_t pitch, unsigned value, size_t count, size_t height,
      CUstream stream) {
    return fill(call, dst, pitch, value, 4, count, height, stream);
}
