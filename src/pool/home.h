/* The context that an object lives in: entering it from any thread, and noticing that it has gone. */
#ifndef CUSHIM_SRC_POOL_HOME_H
#define CUSHIM_SRC_POOL_HOME_H

#include "call.h"

/* A destroyed context's handle must not reach the driver, and a primary context that was reset keeps its
 * handle. So we watch a byte of pinned memory that dies with the context, by its unique buffer number. */
typedef struct {
    CUcontext context;
    void *witness;
    unsigned long long witness_id;
    unsigned long long id;
    bool has_ids; /* of contexts and streams: from CUDA 12.0 on */
    unsigned generation;
} context_home;

/* Settles in this thread's context, or the default one. */
cushim_status cushim_home_open(const char *call, context_home *home);
/* Only while the context exists. */
cushim_status cushim_home_close(const char *call, context_home *home);

cushim_status cushim_home_switch(const char *call, const context_home *home, bool *pushed);

/* Makes the context current, if it still exists. Pair it with home_leave(), whatever it returns. */
static inline cushim_status home_enter(const char *call, const context_home *home, bool *pushed) {
    unsigned long long id;
    *pushed = false;
    if (home->has_ids && home->generation == cushim_generation &&
        DRIVER(cuCtxGetId)(NULL, &id) == CUDA_SUCCESS && id == home->id)
        return CUSHIM_OK;
    return cushim_home_switch(call, home, pushed);
}

static inline void home_leave(bool pushed) {
    if (pushed)
        DRIVER(cuCtxPopCurrent_v2)(&(CUcontext){0});
}

/* Whether the context has taken all its resources with it. A context that has faulted has not. */
static inline bool home_is_gone(cushim_status status) {
    return status == CUSHIM_ERROR_CONTEXT_IS_DESTROYED || status == CUSHIM_ERROR_DEINITIALIZED;
}

/* Refuses a stream of another context. Call inside the context. */
cushim_status cushim_home_check_stream(const char *call, const context_home *home, CUstream stream);

static inline cushim_status out_of_host_memory(const char *call) {
    cushim_fail(CUSHIM_ERROR_OUT_OF_MEMORY, call, "the host has no memory for the bookkeeping");
    return CUSHIM_ERROR_OUT_OF_MEMORY;
}

/* Keeps the first failure of a series of steps that all must run. */
static inline void keep_first(cushim_status *first, cushim_status next) {
    if (*first == CUSHIM_OK)
        *first = next;
}

#endif
