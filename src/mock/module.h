/* Loaded modules, their functions, and the stand-ins that launches call. */
#ifndef CUSHIM_MOCK_MODULE_H
#define CUSHIM_MOCK_MODULE_H

#include "image.h"

typedef struct {
    mock_object object;
    mock_image image;
} mock_module;

typedef struct {
    mock_object object;
    mock_module *module; /* held */
    const mock_symbol *symbol;
    int shared_limit;
} mock_function;

CUresult mock_function_of(CUfunction handle, mock_function **out);

/* How many blocks of this size one multiprocessor holds. */
int mock_active_blocks(const mock_function *function, int block, size_t shared);

/* The options of the JIT and the linker, of which the mock uses the logs. */
typedef struct {
    unsigned count;
    CUjit_option *names;
    void **values;
    size_t error_capacity;
} mock_jit_options;

CUresult mock_jit_begin(mock_jit_options *out, unsigned count, CUjit_option *names, void **values);
void mock_jit_report(const mock_jit_options *options, const char *errors);

/* Gives a file's bytes, for the caller to free. */
CUresult mock_read_file(char **out, size_t *size, const char *path);

bool mock_stand_in_add(const cushim_mock_kernel *kernel);
const cushim_mock_kernel *mock_stand_in_find(const char *name);
void mock_stand_ins_clear(void);

#endif
