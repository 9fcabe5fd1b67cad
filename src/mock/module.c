#include "module.h"

#include "entry.h"
#include "transfer.h"

#include <stdio.h>
#include <sys/stat.h>

static void **jit_value(const mock_jit_options *options, CUjit_option name) {
    for (unsigned i = 0; i < options->count; i++)
        if (options->names[i] == name)
            return &options->values[i];
    return NULL;
}

static size_t write_log(const mock_jit_options *options, CUjit_option buffer, CUjit_option size,
                        size_t capacity, const char *text) {
    void **log = jit_value(options, buffer);
    void **length = jit_value(options, size);
    if (!log || !*log || !length)
        return 0;
    capacity = capacity ? capacity : (unsigned)(uintptr_t)*length;
    if (capacity)
        *length = (void *)smaller((size_t)snprintf(*log, capacity, "%s", text), capacity - 1);
    return capacity;
}

CUresult mock_jit_begin(mock_jit_options *out, unsigned count, CUjit_option *names, void **values) {
    enum { OPTION_LIMIT = 64 };
    VALID(count == 0 || (names && values));
    for (unsigned i = 0; i < count; i++)
        VALID((unsigned)names[i] < OPTION_LIMIT);
    *out = (mock_jit_options){count, names, values, 0};
    write_log(out, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, 0, "");
    out->error_capacity = write_log(out, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 0, "");
    void **time = jit_value(out, CU_JIT_WALL_TIME);
    if (time)
        *time = NULL;
    return CUDA_SUCCESS;
}

void mock_jit_report(const mock_jit_options *options, const char *errors) {
    if (options->error_capacity)
        write_log(options, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                  options->error_capacity, errors);
}

CUresult mock_read_file(char **out, size_t *size, const char *path) {
    VALID(path);
    struct stat status;
    FAIL_IF(stat(path, &status) != 0, FILE_NOT_FOUND);
    FAIL_IF(S_ISDIR(status.st_mode) || status.st_size > IMAGE_LIMIT, OUT_OF_MEMORY);
    FAIL_IF(status.st_size == 0, INVALID_IMAGE);
    FILE *file = fopen(path, "rbe");
    FAIL_IF(!file, FILE_NOT_FOUND);
    *out = malloc((size_t)status.st_size);
    *size = *out ? fread(*out, 1, (size_t)status.st_size, file) : 0;
    fclose(file);
    return *out ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static void retire_module(mock_object *object) {
    for (const mock_symbol *symbol = ((mock_module *)object)->image.symbols; symbol; symbol = symbol->next) {
        void *made = symbol->is_kernel ? mock_object_find((void *)symbol->made, KIND_FUNCTION)
                                       : mock_region_outer(symbol->made);
        if (made)
            mock_object_retire(made);
    }
}

static void destroy_module(mock_object *object) {
    mock_image_free(&((mock_module *)object)->image);
}

static void destroy_function(mock_object *object) {
    mock_drop(((mock_function *)object)->module);
}

static CUresult make_function(const mock_call *call, mock_module *module, mock_symbol *symbol) {
    static const mock_class class = {.kind = KIND_FUNCTION, .destroy = destroy_function};
    mock_function *function = mock_object_new(call, &class, sizeof *function, module->object.context);
    FAIL_IF(!function, OUT_OF_MEMORY);
    *function = (mock_function){function->object, mock_hold(module), symbol, 48 * 1024};
    symbol->made = function->object.handle;
    return CUDA_SUCCESS;
}

static CUresult make_global(const mock_call *call, mock_symbol *symbol) {
    mock_region *region = mock_region_allocate(call, call->context, REGION_GLOBAL, symbol->size);
    FAIL_IF(!region, OUT_OF_MEMORY);
    symbol->made = region->start;
    char *bytes =
        mock_range_open(&(mock_range){region, region->start, symbol->size, 1, symbol->size}, USE_OVERWRITE);
    FAIL_IF(!bytes, OUT_OF_MEMORY);
    memset(bytes, 0, symbol->size);
    if (symbol->initial)
        memcpy(bytes, symbol->initial, symbol->initial_size);
    return CUDA_SUCCESS;
}

static CUresult load(const mock_call *call, CUmodule *out, const void *bytes, size_t size,
                     const mock_jit_options *options) {
    static const mock_class class = {KIND_MODULE, retire_module, destroy_module};
    mock_module *module = mock_object_new(call, &class, sizeof *module, call->context);
    FAIL_IF(!module, OUT_OF_MEMORY);
    CUresult result = mock_image_read(&module->image, bytes, size);
    mock_jit_report(options, module->image.log);
    for (mock_symbol *symbol = module->image.symbols; symbol && result == CUDA_SUCCESS; symbol = symbol->next)
        if (symbol->is_kernel)
            result = make_function(call, module, symbol);
        else if (symbol->size)
            result = make_global(call, symbol);
    if (result == CUDA_SUCCESS)
        return GIVE(out, HANDLE(module));
    mock_object_retire(module);
    return result == CUDA_ERROR_INVALID_SOURCE ? CUDA_ERROR_INVALID_PTX : result;
}

ENTRY(cuModuleLoadDataEx, CONTEXT, CUmodule *out, const void *image, unsigned count, CUjit_option *names,
      void **values) {
    mock_jit_options options;
    VALID(out && mock_host_can_access((uintptr_t)image, 1, false));
    PASS_ON(mock_jit_begin(&options, count, names, values));
    return load(call, out, image, SIZE_MAX, &options);
}

ENTRY(cuModuleLoadData, CONTEXT, CUmodule *out, const void *image) {
    return mock_cuModuleLoadDataEx(call, out, image, 0, NULL, NULL);
}
ALIAS(cuModuleLoadFatBinary, cuModuleLoadData)

ENTRY(cuModuleLoad, CONTEXT, CUmodule *out, const char *path) {
    char *bytes;
    size_t size;
    VALID(out);
    PASS_ON(mock_read_file(&bytes, &size, path));
    CUresult result = load(call, out, bytes, size, &(mock_jit_options){0});
    free(bytes);
    return result;
}

static CUresult module_of(CUmodule handle, mock_module **out) {
    *out = mock_object_find(handle, KIND_MODULE);
    FAIL_IF(!*out, INVALID_HANDLE);
    return (*out)->object.context->fault;
}

ENTRY(cuModuleUnload, DRIVER, CUmodule handle) {
    mock_module *module;
    PASS_ON(module_of(handle, &module));
    mock_hold(module);
    CUresult result = mock_context_reach(call, module->object.context);
    if (result == CUDA_SUCCESS)
        mock_object_retire(module);
    mock_drop(module);
    return result;
}

ENTRY(cuModuleGetLoadingMode, DRIVER, CUmoduleLoadingMode *out) {
    return GIVE(out, CU_MODULE_EAGER_LOADING);
}

/* In a compressed module the stand-in has to say what the kernel is like. */
static CUresult assume_kernel(const mock_call *call, mock_module *module, mock_symbol **out,
                              const char *name) {
    const cushim_mock_kernel *stand_in = mock_stand_in_find(name);
    if (stand_in && !stand_in->argument_bytes) {
        mock_say("the module of \"%s\" is compressed: give the stand-in's argument_bytes, or compile with "
                 "nvcc --no-compress",
                 name);
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    PASS_ON(mock_symbol_add(&module->image, out, name, strlen(name), false));
    (*out)->is_kernel = true;
    for (const size_t *size = stand_in ? stand_in->argument_bytes : NULL; size && *size; size++)
        VALID(mock_symbol_add_argument(*out, *size, smaller(*size & -*size, 8)));
    return make_function(call, module, *out);
}

ENTRY(cuModuleGetFunction, DRIVER, CUfunction *out, CUmodule handle, const char *name) {
    mock_module *module;
    PASS_ON(module_of(handle, &module));
    VALID(out && name && *name);
    mock_symbol *symbol = mock_symbol_find(&module->image, name, strlen(name));
    if (!symbol && module->image.opaque)
        PASS_ON(assume_kernel(call, module, &symbol, name));
    FAIL_IF(!symbol || !symbol->is_kernel || !symbol->made, NOT_FOUND);
    return GIVE(out, (CUfunction)symbol->made);
}

ENTRY(cuModuleGetFunctionCount, DRIVER, unsigned *out, CUmodule handle) {
    mock_module *module;
    PASS_ON(module_of(handle, &module));
    if (module->image.opaque)
        return mock_unmodelled(call, "a compressed module");
    unsigned count = 0;
    for (const mock_symbol *symbol = module->image.symbols; symbol; symbol = symbol->next)
        count += symbol->is_kernel &&
                 symbol == mock_symbol_find(&module->image, symbol->name, strlen(symbol->name));
    return GIVE(out, count);
}

ENTRY(cuModuleGetGlobal_v2, DRIVER, CUdeviceptr *out, size_t *bytes, CUmodule handle, const char *name) {
    mock_module *module;
    PASS_ON(module_of(handle, &module));
    VALID((out || bytes) && name && *name);
    const mock_symbol *symbol = mock_symbol_find(&module->image, name, strlen(name));
    if (!symbol && module->image.opaque)
        return mock_unmodelled(call, "a global in a compressed module");
    FAIL_IF(!symbol, NOT_FOUND);
    VALID(!symbol->is_kernel);
    GIVE_OPTIONAL(out, symbol->made);
    GIVE_OPTIONAL(bytes, symbol->size);
    return CUDA_SUCCESS;
}
