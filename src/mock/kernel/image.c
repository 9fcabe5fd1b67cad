#include "image.h"

#include "mock/instance/observer.h"
#include "os/demangle.h"

#include "util/array.h"

#include <stdio.h>

static mock_symbol *find(const mock_image *image, const char *name) {
    return cushim_map_get(&image->names, cushim_key_string(name));
}

const mock_symbol *mock_image_find(const mock_image *image, const char *name) {
    return find(image, name);
}

/* Several inputs of a link may each have a private symbol of one name. Only the one that `is_named` is found
 * by that name. */
static mock_symbol *add_symbol(mock_image *image, const char *name, bool is_named, size_t argument_count) {
    size_t length = strlen(name) + 1;
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
    if (!ARRAY_RESERVE(image->symbols, image->symbol_capacity, image->symbol_count + 1))
        return NULL;
    mock_symbol *symbol = calloc(1, sizeof *symbol + length);
    if (!symbol)
        return NULL;
    memcpy(symbol->name, name, length);
    symbol->index = image->symbol_count++;
    symbol->in_program = PTX_NO_INDEX;
    image->symbols[symbol->index] = symbol;
    symbol->argument_count = argument_count;
    if (argument_count && !(symbol->arguments = calloc(argument_count, sizeof *symbol->arguments)))
        return NULL;
    return !is_named || cushim_map_put(&image->names, cushim_key_string(symbol->name), symbol) ? symbol
                                                                                               : NULL;
}

static CUresult add_ptx_kernel(mock_image *image, uint32_t index) {
    const ptx_program *program = image->program;
    const ptx_function *function = &program->functions[index];
    if (!function->is_kernel || ptx_find_kernel(program, function->name) != index)
        return CUDA_SUCCESS;
    mock_symbol *symbol = add_symbol(image, function->name, true, function->parameter_count);
    FAIL_IF(!symbol, OUT_OF_MEMORY);
    image->kernel_count++;
    symbol->in_program = index;
    symbol->is_kernel = true;
    symbol->is_exported = function->is_exported;
    symbol->size = function->argument_size;
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        const ptx_variable *parameter = &program->variables[function->parameters[i].index];
        symbol->arguments[i] = (ptx_argument){parameter->offset, (uint32_t)parameter->size};
    }
    memcpy(symbol->max_threads, function->max_threads, sizeof symbol->max_threads);
    memcpy(symbol->required_threads, function->required_threads, sizeof symbol->required_threads);
    return CUDA_SUCCESS;
}

static CUresult add_ptx_variable(mock_image *image, uint32_t index) {
    const ptx_variable *variable = &image->program->variables[index];
    if (variable->space != PTX_SPACE_GLOBAL && variable->space != PTX_SPACE_CONST)
        return CUDA_SUCCESS;
    bool is_named = ptx_find_variable(image->program, variable->name) == index;
    mock_symbol *symbol = add_symbol(image, variable->name, is_named, 0);
    FAIL_IF(!symbol, OUT_OF_MEMORY);
    symbol->in_program = index;
    symbol->is_managed = variable->is_managed;
    symbol->is_constant = variable->space == PTX_SPACE_CONST;
    symbol->is_exported = variable->is_exported;
    symbol->size = variable->size;
    return CUDA_SUCCESS;
}

static CUresult add_machine_code_symbol(mock_image *image, mock_symbol **out, const ptx_cubin_symbol *found) {
    mock_symbol *symbol = *out = add_symbol(image, found->name, true, found->argument_count);
    FAIL_IF(!symbol, OUT_OF_MEMORY);
    image->kernel_count += found->is_kernel;
    symbol->is_kernel = found->is_kernel;
    symbol->is_managed = found->is_managed;
    symbol->is_constant = found->is_constant;
    symbol->is_exported = found->is_exported;
    symbol->size = found->size;
    for (size_t i = 0; i < found->argument_count; i++)
        symbol->arguments[i] = found->arguments[i];
    memcpy(symbol->max_threads, found->max_threads, sizeof symbol->max_threads);
    memcpy(symbol->required_threads, found->required_threads, sizeof symbol->required_threads);
    if (!found->initial)
        return CUDA_SUCCESS;
    symbol->initial = malloc(found->size);
    FAIL_IF(!symbol->initial, OUT_OF_MEMORY);
    memcpy(symbol->initial, found->initial, found->size);
    return CUDA_SUCCESS;
}

/* A kernel that is in the program too learns from its cubin what only the compiler knows. */
static CUresult add_symbols(mock_image *image, const ptx_image *contents) {
    for (uint32_t i = 0; image->program && i < image->program->function_count; i++)
        PASS_ON(add_ptx_kernel(image, i));
    for (uint32_t i = 0; image->program && i < image->program->variable_count; i++)
        PASS_ON(add_ptx_variable(image, i));
    for (size_t i = 0; i < contents->symbol_count; i++) {
        const ptx_cubin_symbol *found = &contents->symbols[i];
        mock_symbol *symbol = find(image, found->name);
        if (!symbol && (contents->lacks_ptx || !image->program))
            PASS_ON(add_machine_code_symbol(image, &symbol, found));
        if (!symbol)
            continue;
        symbol->registers = found->registers;
        symbol->shared_size = found->shared_size;
        symbol->local_size = found->local_size;
    }
    return CUDA_SUCCESS;
}

/* As 87 for PTX 8.7. CUDA 11.0 has PTX 7.0, and both count on together, but CUDA 12.6 stayed at 8.5. */
static unsigned newest_ptx_of(int driver_version) {
    unsigned major = (unsigned)driver_version / 1000;
    unsigned minor = (unsigned)driver_version % 1000 / 10;
    if (major < 11)
        return (major < 10 ? 60 : 63) + minor;
    return (major - 4) * 10 + MIN(major == 12 && minor >= 6 ? minor - 1 : minor, 9U);
}

static CUresult compile(mock_image *image, const ptx_image *contents, ptx_options options,
                        mock_image_use use) {
    ptx_status status = ptx_program_new(&image->program, &image->problem, contents->sources,
                                        contents->source_count, &options);
    image->is_runnable = status == PTX_OK && !options.is_partial;
    if (status == PTX_UNDEFINED && contents->lacks_ptx) {
        /* Machine code defines the rest. Stand-ins still need the kernels' arguments and the variables. */
        options.is_partial = true;
        status = ptx_program_new(&image->program, &image->problem, contents->sources, contents->source_count,
                                 &options);
    }
    bool has_cubins = true;
    for (size_t i = 0; i < contents->source_count; i++)
        has_cubins &= contents->sources[i].has_cubin;
    switch (status) {
    case PTX_OK:
        snprintf(
            image->problem.text, sizeof image->problem.text,
            "%s was compiled to machine code alone; compile with nvcc -lineinfo, which keeps the PTX, or "
            "add -gencode arch=compute_%u,code=compute_%u; NVRTC takes -lineinfo too",
            image->is_runnable || !contents->source_count ? "it" : "part of its module", options.capability,
            options.capability);
        return CUDA_SUCCESS;
    case PTX_NO_MEMORY:
        return CUDA_ERROR_OUT_OF_MEMORY;
    case PTX_DUPLICATE:
    case PTX_UNDEFINED:
        return use == IMAGE_TO_LOAD ? CUDA_ERROR_INVALID_PTX : CUDA_ERROR_INVALID_SOURCE;
    default:
        /* A GPU would load the machine code, and never read this PTX. */
        if (has_cubins)
            return CUDA_SUCCESS;
        return status == PTX_NEWER_VERSION ? CUDA_ERROR_UNSUPPORTED_PTX_VERSION : CUDA_ERROR_INVALID_PTX;
    }
}

/* The driver tells PTX from other bytes by its first directive. */
static bool starts_as_ptx(const ptx_source *source) {
    const char *at = source->text;
    const char *end = at + source->size;
    for (bool in_block = false, in_line = false; at < end; at++) {
        char next = (char)(at + 1 < end ? at[1] : 0);
        if (in_line) {
            in_line = *at != '\n';
        } else if (in_block ? *at == '*' && next == '/' : *at == '/' && (next == '*' || next == '/')) {
            in_line = !in_block && next == '/';
            in_block = !in_block && next == '*';
            at++;
        } else if (!in_block && !strchr(" \t\n\v\f\r", *at)) {
            break;
        }
    }
    return (size_t)(end - at) >= strlen(".version") && memcmp(at, ".version", strlen(".version")) == 0;
}

static CUresult parse(mock_image *image, ptx_image *contents, const void *bytes, size_t size,
                      ptx_options options, mock_image_use use) {
    static const CUresult results[] = {[PTX_IMAGE_INVALID] = CUDA_ERROR_INVALID_IMAGE,
                                       [PTX_IMAGE_WRONG_TARGET] = CUDA_ERROR_NO_BINARY_FOR_GPU,
                                       [PTX_IMAGE_BAD_COMPRESSION] = CUDA_ERROR_UNKNOWN,
                                       [PTX_IMAGE_NO_DECOMPRESSOR] = CUDA_ERROR_NOT_SUPPORTED,
                                       [PTX_IMAGE_NO_MEMORY] = CUDA_ERROR_OUT_OF_MEMORY};
    ptx_image_status status = ptx_image_read(contents, bytes, size, options.capability);
    image->problem = contents->error;
    image->is_opaque = status == PTX_IMAGE_NO_DECOMPRESSOR;
    image->cubin_target = contents->cubin_target;
    image->has_linked_cubin = contents->has_linked_cubin;
    PASS_ON(results[status]);
    ptx_format format = ptx_format_of(bytes, size);
    image->needs_linking = (format == PTX_FORMAT_CUBIN || format == PTX_FORMAT_FATBIN) &&
                           contents->cubin_target && !contents->has_linked_cubin;
    options.is_partial |= image->needs_linking;
    if (format == PTX_FORMAT_TEXT && !starts_as_ptx(contents->sources)) {
        bool has_mark = contents->sources->size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0;
        snprintf(image->problem.text, sizeof image->problem.text, "%s",
                 has_mark
                     ? "the text starts with a byte-order mark, which the driver refuses; save it without one"
                     : "the image is no cubin or fatbin, and does not start with PTX's .version");
        return CUDA_ERROR_INVALID_IMAGE;
    }
    PASS_ON(compile(image, contents, options, use));
    return add_symbols(image, contents);
}

static bool has_mangled_names(const mock_image *image) {
    for (size_t i = 0; i < image->symbol_count; i++)
        if (cushim_os_is_mangled(image->symbols[i]->name))
            return true;
    for (uint32_t i = 0; image->program && i < image->program->variable_count; i++)
        if (cushim_os_is_mangled(image->program->variables[i].name))
            return true;
    return image->is_opaque;
}

CUresult mock_image_new(mock_image **out, const void *bytes, size_t size, mock_image_use use) {
    mock_image *image = *out = calloc(1, sizeof *image);
    FAIL_IF(!image, OUT_OF_MEMORY);
    image->references = 1;
    ptx_options options = {.capability = mock.options.capability,
                           .max_version = newest_ptx_of(mock.options.driver_version),
                           .is_partial = use == IMAGE_TO_ADD,
                           .is_link = use != IMAGE_TO_LOAD};
    ptx_image contents = {0};
    mock_unlock();
    CUresult result = parse(image, &contents, bytes, size, options, use);
    ptx_image_free(&contents);
    if (has_mangled_names(image))
        cushim_os_demangler_load();
    mock_lock();
    if (result == CUDA_SUCCESS && use == IMAGE_TO_LOAD)
        MOCK_NOTIFY(image_loaded, image);
    return result;
}

mock_image *mock_image_hold(mock_image *image) {
    image->references++;
    return image;
}

void mock_image_drop(mock_image *image) {
    if (!image || --image->references)
        return;
    for (size_t i = 0; i < image->symbol_count; i++) {
        free(image->symbols[i]->arguments);
        free(image->symbols[i]->initial);
        free(image->symbols[i]);
    }
    free(image->symbols);
    free(image->counts);
    cushim_map_clear(&image->names);
    ptx_program_free(image->program);
    free(image);
}

CUresult mock_image_assume_kernel(mock_image *image, const char *name, const size_t *argument_bytes) {
    size_t count = 0;
    size_t end = 0;
    for (; argument_bytes && argument_bytes[count]; count++) {
        size_t size = argument_bytes[count];
        VALID(size <= PTX_ARGUMENT_BYTES_LIMIT);
        end = round_up(end, MIN(size & -size, 8U)) + size;
        VALID(end <= PTX_ARGUMENT_BYTES_LIMIT);
    }
    mock_symbol *kernel = add_symbol(image, name, true, count);
    FAIL_IF(!kernel, OUT_OF_MEMORY);
    kernel->is_kernel = true;
    for (size_t i = 0; i < count; i++) {
        size_t size = argument_bytes[i];
        size_t offset = round_up(kernel->size, MIN(size & -size, 8U));
        kernel->arguments[i] = (ptx_argument){(uint32_t)offset, (uint32_t)size};
        kernel->size = offset + size;
    }
    return CUDA_SUCCESS;
}

const ptx_kernel *mock_image_kernel(const mock_image *image, const mock_symbol *kernel) {
    bool can_run = image->is_runnable && kernel->in_program != PTX_NO_INDEX;
    return can_run ? ptx_kernel_of(image->program, kernel->in_program) : NULL;
}
