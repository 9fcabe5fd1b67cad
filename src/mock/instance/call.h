/* One call of a driver entry point, and the macros with which the mock validates its arguments. A call is
 * passed down to everything that works on its behalf, so that objects and queued work can say later which
 * call they came from. */
#ifndef CUSHIM_MOCK_CALL_H
#define CUSHIM_MOCK_CALL_H

#include "loader/entries.h"

#include <cushim/mock.h>

#include <stdint.h>
#include <string.h>

typedef struct mock_context mock_context;
typedef struct mock_stream mock_stream;

/* A node of a graph, by the numbers that cuGraphDebugDotPrint() shows. Graphs are numbered from 1. */
typedef struct {
    uint32_t graph, node;
} mock_node_id;

/* The call that created an object or queued work. */
typedef struct {
    unsigned slot;                  /* of the entry point, in the function table */
    const struct mock_stack *stack; /* null unless an observer records stacks */
    const char *kernel;             /* the kernel that it launched, or null */
    const char *on_behalf_of;       /* the annotated function that made it, such as "cudaMalloc", or null */
    mock_node_id node;              /* for the work of a graph's node, which the call has added; else zero */
} mock_origin;

enum { FUNCTION_NAME_SIZE = 64 };

/* The function that the program called. */
static inline const char *origin_name(const mock_origin *origin) {
    return origin->on_behalf_of ? origin->on_behalf_of : cushim_slot_name(origin->slot);
}

/* A program that calls the runtime gets advice in the runtime's terms. */
static inline bool is_runtime_function(const char *name) {
    return strncmp(name, "cuda", strlen("cuda")) == 0;
}

/* What a call, or the work that it queued, did to memory or to an object. */
typedef enum {
    ACTION_READ,
    ACTION_WRITE,
    ACTION_ATOMIC,
    ACTION_VALUE_WRITE, /* cuStreamWriteValue32 and its kin */
    ACTION_ALLOCATE,
    ACTION_FREE,
    ACTION_CREATE,
    ACTION_DESTROY,
    ACTION_USE,
    ACTION_WAIT,   /* queued a wait in a stream */
    ACTION_NOTICE, /* waited or polled on the host */
    ACTION_RUN     /* a kernel, in which something other than an access went wrong */
} mock_action;

enum { CONTEXT_STACK_LIMIT = 256 };

/* What the driver keeps for each host thread. */
typedef struct {
    uint64_t instance; /* the serial number of the instance that the rest belongs to */
    uint64_t number;   /* never reused */
    bool in_callback;
    bool ignores_hangs; /* by an annotation */
    CUstreamCaptureMode capture_mode;
    unsigned depth;
    CUcontext stack[CONTEXT_STACK_LIMIT];
} mock_thread;

/* What differs between the mock as libcuda.so.1 and the mock as a function table. */
typedef struct {
    const cushim_opaque_fn *entry_points; /* by slot */
    void (*start)(void);                  /* starts an instance at the first call; may be null */
} mock_front_end;

typedef struct mock_call mock_call;
typedef struct mock_command mock_command;
typedef struct mock_node_params mock_node_params;

/* Makes a command part of a graph's node, and takes over a reference to it, also on failure. `params`
 * describes the node, and is null if the command cannot be in one. */
typedef CUresult mock_command_taker(mock_call *call, mock_command *command, const mock_node_params *params);

struct mock_call {
    mock_origin origin;
    const mock_front_end *front_end;
    bool per_thread;                 /* the null stream means the per-thread default stream */
    const void *caller, *frame;      /* the entry point's return address and frame */
    uintptr_t released;              /* the handle or address that the call is meant to release, or 0 */
    uintptr_t not_found;             /* the last handle or address that it looked up in vain, or 0 */
    int errno_before, cancel_before; /* the thread's, which are put back when the call returns */
    mock_thread *thread;
    uint64_t annotated_call;      /* numbers the thread's annotated calls, from 1; 0 outside one */
    bool is_part_of_counted_call; /* of the runtime */
    /* The call holds a reference to these two, since another thread may destroy them while it waits. */
    mock_context *context; /* the current context, if the entry point needs one */
    mock_stream *stream;   /* the stream that it has looked up */

    unsigned capture_rules;           /* CAPTURE_RULE_* bits; set only while a capture is open */
    mock_command_taker *take_command; /* set while the call builds a node with no capture */
    struct mock_work *work;           /* of the node that it is building or capturing */
    bool holds_scheduler;             /* its submissions do not advance the scheduler */
};

#define FAIL_IF(condition, error)                                                                            \
    do {                                                                                                     \
        if (condition)                                                                                       \
            return CUDA_ERROR_##error;                                                                       \
    } while (0)
#define VALID(condition) FAIL_IF(!(condition), INVALID_VALUE)
#define PASS_ON(expression)                                                                                  \
    do {                                                                                                     \
        CUresult passed = (expression);                                                                      \
        if (passed != CUDA_SUCCESS)                                                                          \
            return passed;                                                                                   \
    } while (0)
/* Stores an output and gives CUDA_SUCCESS, or gives CUDA_ERROR_INVALID_VALUE if `out` is null. */
#define GIVE(out, value) ((out) ? (*(out) = (value), CUDA_SUCCESS) : CUDA_ERROR_INVALID_VALUE)
#define GIVE_OPTIONAL(out, value) ((void)GIVE(out, value))

#endif
