#include "address.h"
#include "attributes.h"
#include "entry.h"
#include "stand_in.h"

static bool within(unsigned value, int limit) {
    return value >= 1 && value <= (unsigned)limit;
}

static CUresult check_shape(const mock_function *function, const cushim_mock_launch *shape,
                            bool cooperative) {
    cushim_dim grid = shape->grid;
    cushim_dim block = shape->block;
    VALID(within(grid.x, ATTRIBUTE(MAX_GRID_DIM_X)) && within(grid.y, ATTRIBUTE(MAX_GRID_DIM_Y)) &&
          within(grid.z, ATTRIBUTE(MAX_GRID_DIM_Z)));
    VALID(within(block.x, ATTRIBUTE(MAX_BLOCK_DIM_X)) && within(block.y, ATTRIBUTE(MAX_BLOCK_DIM_Y)) &&
          within(block.z, ATTRIBUTE(MAX_BLOCK_DIM_Z)));
    unsigned threads = block.x * block.y * block.z;
    VALID(within(threads, ATTRIBUTE(MAX_THREADS_PER_BLOCK)) &&
          shape->shared_bytes <= (size_t)function->shared_limit);
    size_t resident = (size_t)mock_active_blocks(function, (int)threads, shape->shared_bytes) *
                      (size_t)ATTRIBUTE(MULTIPROCESSOR_COUNT);
    FAIL_IF(cooperative && (size_t)grid.x * grid.y * grid.z > resident, COOPERATIVE_LAUNCH_TOO_LARGE);
    return CUDA_SUCCESS;
}

/* The arguments come either by address, or packed in a buffer that `extra` names. */
static CUresult check_arguments(const mock_function *function, void **addresses, void **extra,
                                const void **packed, size_t *packed_size) {
    const mock_symbol *symbol = function->symbol;
    VALID(!addresses || !extra);
    for (size_t i = 0; !extra && i < symbol->argument_count; i++) {
        VALID(addresses && addresses[i]);
        if (mock_is_device_address((uintptr_t)addresses[i])) {
            mock_say("argument %zu of \"%s\" is a device pointer; pass the address of the pointer", i,
                     symbol->name);
            return CUDA_ERROR_INVALID_VALUE;
        }
    }
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        VALID(extra[1] &&
              (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER || extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE));
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            *packed = extra[1];
        else
            *packed_size = *(size_t *)extra[1];
    }
    VALID(!extra || *packed || symbol->size == 0);
    FAIL_IF(*packed_size > symbol->size && !function->module->image.opaque, LAUNCH_OUT_OF_RESOURCES);
    return CUDA_SUCCESS;
}

static CUresult launch(mock_call *call, CUfunction handle, const cushim_mock_launch *shape, bool cooperative,
                       CUstream stream, void **addresses, void **extra) {
    mock_function *function;
    const void *packed = NULL;
    size_t packed_size = 0;
    PASS_ON(mock_use_stream(call, stream));
    PASS_ON(mock_function_of(handle, &function));
    FAIL_IF(function->object.context != call->stream->object.context, INVALID_HANDLE);
    PASS_ON(check_shape(function, shape, cooperative));
    PASS_ON(check_arguments(function, addresses, extra, &packed, &packed_size));

    const mock_symbol *symbol = function->symbol;
    const cushim_mock_kernel *stand_in = mock_stand_in_find(symbol->name);
    if (!stand_in && mock.options.skip_kernels)
        return mock_submit_nothing(call);
    if (!stand_in) {
        mock_say(
            "the kernel \"%s\" has no stand-in: give one with --kernels, or in a unit test with the option "
            "`kernels`; or pass --skip-kernels",
            symbol->name);
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    char *captured;
    mock_op *op = mock_kernel_op_new(call, &captured, function, stand_in, shape);
    FAIL_IF(!op, OUT_OF_MEMORY);
    if (packed)
        memcpy(captured, packed, smaller(packed_size, symbol->size));
    for (size_t i = 0; addresses && i < symbol->argument_count; i++)
        memcpy(captured + symbol->arguments[i].offset, addresses[i], symbol->arguments[i].size);
    return mock_submit(call, op);
}

#define SHAPE                                                                                                \
    (&(cushim_mock_launch){                                                                                  \
        .grid = {grid_x, grid_y, grid_z}, .block = {block_x, block_y, block_z}, .shared_bytes = shared})

ENTRY(cuLaunchKernel, DRIVER, CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared, CUstream stream,
      void **arguments, void **extra) {
    return launch(call, function, SHAPE, false, stream, arguments, extra);
}

ENTRY(cuLaunchCooperativeKernel, DRIVER, CUfunction function, unsigned grid_x, unsigned grid_y,
      unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared, CUstream stream,
      void **arguments) {
    return launch(call, function, SHAPE, true, stream, arguments, NULL);
}

ENTRY(cuLaunchKernelEx, DRIVER, const CUlaunchConfig *config, CUfunction function, void **arguments,
      void **extra) {
    VALID(config && (config->attrs || config->numAttrs == 0));
    bool cooperative = false;
    for (unsigned i = 0; i < config->numAttrs; i++) {
        CUlaunchAttributeID id = config->attrs[i].id;
        if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            cooperative = config->attrs[i].value.cooperative;
        else if (id != CU_LAUNCH_ATTRIBUTE_IGNORE && id != CU_LAUNCH_ATTRIBUTE_PRIORITY)
            return mock_unmodelled(call, "a launch attribute other than cooperation and priority");
    }
    cushim_mock_launch shape = {.grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                                .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
                                .shared_bytes = config->sharedMemBytes};
    return launch(call, function, &shape, cooperative, config->hStream, arguments, extra);
}
