#include "home.h"

#include "current.h"

/* Gives 0 for memory that the driver does not know. */
static cushim_status buffer_id(const char *call, unsigned long long *out, const void *memory) {
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_BUFFER_ID;
    void *output = out;
    *out = 0;
    return CALL(call, cuPointerGetAttributes, 1, &attribute, &output, (uintptr_t)memory);
}

static cushim_status identify(const char *call, context_home *home) {
    TRY(buffer_id(call, &home->witness_id, home->witness));
    TRY(CALL(call, cuCtxGetCurrent, &home->context));
    home->has_ids = DRIVER_HAS(cuCtxGetId) && DRIVER_HAS(cuStreamGetId);
    return home->has_ids ? CALL(call, cuCtxGetId, home->context, &home->id) : CUSHIM_OK;
}

cushim_status cushim_home_open(const char *call, context_home *home) {
    *home = (context_home){.generation = cushim_generation};
    cushim_status status;
    CALL_IN_CONTEXT(status, call, cuMemHostAlloc, &home->witness, 1, CU_MEMHOSTALLOC_PORTABLE);
    TRY(status);
    status = identify(call, home);
    if (status != CUSHIM_OK)
        DRIVER(cuMemFreeHost)(home->witness);
    return status;
}

cushim_status cushim_home_close(const char *call, context_home *home) {
    return RELEASE(call, cuMemFreeHost, home->witness);
}

cushim_status cushim_home_switch(const char *call, const context_home *home, bool *pushed) {
    if (home->generation != cushim_generation)
        return cushim_fail(CUSHIM_ERROR_CONTEXT_IS_DESTROYED, call,
                           "the object is from before a fork, or from under another driver table");
    unsigned long long id;
    TRY(buffer_id(call, &id, home->witness));
    if (id != home->witness_id)
        return cushim_fail(CUSHIM_ERROR_CONTEXT_IS_DESTROYED, call,
                           "the object's context was destroyed or reset; all that is left is to destroy it");
    CUcontext current;
    TRY(CALL(call, cuCtxGetCurrent, &current));
    if (current == home->context)
        return CUSHIM_OK;
    TRY(CALL(call, cuCtxPushCurrent_v2, home->context));
    *pushed = true;
    return CUSHIM_OK;
}

cushim_status cushim_home_check_stream(const char *call, const context_home *home, CUstream stream) {
    CUcontext context;
    TRY(CALL(call, cuStreamGetCtx, stream, &context));
    if (context != home->context)
        return cushim_fail(CUSHIM_ERROR_INVALID_CONTEXT, call,
                           "`stream` belongs to another context than the object");
    return CUSHIM_OK;
}
