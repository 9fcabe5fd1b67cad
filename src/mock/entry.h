/* Defining entry points. generate.py reads the ENTRY() and ALIAS() lines, and wraps each model in a
 * function of the driver's signature that takes the lock and checks what the model needs:
 *
 *     ENTRY(cuMemAlloc_v2, CONTEXT, CUdeviceptr *out, size_t bytes) { ... `call` is in scope ... }
 *     ALIAS(cuCtxDestroy, cuCtxDestroy_v2)
 *
 * A model also serves its _ptds or _ptsz form. */
#ifndef CUSHIM_MOCK_ENTRY_H
#define CUSHIM_MOCK_ENTRY_H

#include "state.h"

typedef enum {
    NEEDS_NOTHING,
    NEEDS_INIT,   /* cuInit has succeeded */
    NEEDS_DRIVER, /* and this is no callback */
    NEEDS_CONTEXT /* and there is a current context in working order */
} mock_needs;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a parameter. */
#define NOTHING mock_call *call __attribute__((unused))
#define INIT NOTHING
#define DRIVER NOTHING
#define CONTEXT NOTHING
#define ENTRY(name, ...) CUresult mock_##name(__VA_ARGS__)
#define ALIAS(name, target)

#if CUDA_VERSION < 12050
typedef struct CUctxCreateParams_st CUctxCreateParams;
#endif
#if CUDA_VERSION < 12040
typedef struct CUgreenCtx_st *CUgreenCtx;
#endif

#include "mock-models.h"

/* The current context, if there is one in working order. */
CUresult mock_current_context(const mock_call *call, mock_context **out);

/* For the generated code. */

CUresult mock_enter(mock_call *call, mock_needs needs);
CUresult mock_leave(mock_call *call, CUresult result);
CUresult mock_unmodelled_entry(unsigned slot);
extern const cushim_opaque_fn mock_entry_points[CUSHIM_SLOT_COUNT];

#define MOCK_CALL(its_slot, is_per_thread, its_released)                                                     \
    {                                                                                                        \
        .origin.slot = (its_slot), .per_thread = (is_per_thread), .caller = __builtin_return_address(0),     \
        .frame = __builtin_frame_address(0), .released = (uintptr_t)(its_released)                           \
    }
#define CHECK_TYPE(type, function)                                                                           \
    _Static_assert(_Generic((type)0, cushim_opaque_fn : 1, __typeof__(&(function)) : 1), #function)
#ifdef MOCK_AS_LIBCUDA
#define EXPORTED_AS(name) __asm__(name) __attribute__((visibility("default")))
#else
#define EXPORTED_AS(name)
#endif

#endif
