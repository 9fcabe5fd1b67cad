/* The mock's objects and its one instance. All of it is guarded by one lock, which an entry point holds
 * from start to end, except while it waits. */
#ifndef CUSHIM_MOCK_STATE_H
#define CUSHIM_MOCK_STATE_H

#include "check/site.h"
#include "entries.h"
#include "settings.h"

#include <cushim/mock.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct mock_context mock_context;
typedef struct mock_stream mock_stream;
typedef struct mock_pool mock_pool;

/* The call that made an object or queued an operation. */
typedef struct {
    unsigned slot;
    const mock_trace *trace; /* may be null */
    const char *kernel;      /* that it launched, or null */
} mock_origin;

typedef enum {
    KIND_CONTEXT = 1,
    KIND_STREAM,
    KIND_EVENT,
    KIND_REGION,
    KIND_POOL,
    KIND_PHYSICAL,
    KIND_MODULE,
    KIND_FUNCTION,
    KIND_LINK
} mock_kind;

typedef struct mock_object mock_object;
typedef struct {
    mock_kind kind;
    void (*retire)(mock_object *object);  /* its handle has ended; may be null */
    void (*destroy)(mock_object *object); /* its last reference has gone; may be null */
} mock_class;

/* The first member of each object. A live handle is one reference. */
struct mock_object {
    const mock_class *class;
    uintptr_t handle; /* 0 once retired */
    unsigned references;
    bool excused;          /* it is not the program's to release, or has been reported */
    mock_context *context; /* whose end retires it; may be null */
    mock_origin origin;
};

enum { CONTEXT_LIMIT_COUNT = 7 };

struct mock_context {
    mock_object object;
    int device;
    bool primary;
    bool active; /* a primary context keeps its handle while it is released */
    unsigned flags;
    CUresult fault;
    mock_stream *legacy;
    mock_stream *streams; /* all, the destroyed ones too */
    uint64_t peers;       /* a bit for each device that its kernels may reach */
    size_t limits[CONTEXT_LIMIT_COUNT];
    CUfunc_cache cache;
};

typedef struct {
    int number; /* before CUDA_VISIBLE_DEVICES renumbers it */
    size_t used;
    mock_context *primary;
    CUresult fault; /* of any of its contexts; no new one starts after it */
    unsigned retains;
    unsigned primary_flags;
    mock_pool *default_pool;
    mock_pool *current_pool;
} mock_device;

typedef struct {
    uint64_t serial; /* of this instance; 0 if there is none */
    cushim_mock_options options;
    bool initialised;
    bool forked;
    CUresult refusal; /* what every call returns from now on */
    int device_count;
    mock_device devices[MOCK_DEVICE_LIMIT];
    bool said[CUSHIM_SLOT_COUNT];

    unsigned checks;    /* CUSHIM_MOCK_CHECK_* bits */
    mock_origin origin; /* of the call or operation that holds the lock */
    uintptr_t missed;   /* the last handle or address that it looked up in vain */
    uint64_t calls[CUSHIM_SLOT_COUNT];
    mock_failures failures;
    const char *failed_call;
} mock_instance;

extern mock_instance mock;
extern pthread_mutex_t mock_lock;

static inline bool mock_checks(unsigned check) {
    return mock.checks & check;
}

/* Turns the check off, and says why. */
void mock_give_up_races(const char *reason);

enum { CONTEXT_STACK_LIMIT = 256 };

typedef struct {
    uint64_t instance;
    uint64_t number; /* never reused */
    bool in_callback;
    CUstreamCaptureMode capture_mode;
    unsigned depth;
    CUcontext stack[CONTEXT_STACK_LIMIT];
} mock_thread;

/* This thread's state in this instance. */
mock_thread *mock_this_thread(void);

/* One call of an entry point. */
typedef struct {
    mock_origin origin;
    bool per_thread; /* the null stream means the per-thread one */
    const void *caller, *frame;
    uintptr_t released; /* the handle or address that it is to release, or 0 */
    mock_thread *thread;
    /* Held until the call returns, since it may wait while another thread destroys them. */
    mock_context *context; /* the current one, if the entry point needs it */
    mock_stream *stream;   /* the one that it has looked up */
} mock_call;

/* Prints a line on standard error. */
__attribute__((format(printf, 1, 2))) void mock_say(const char *format, ...);

/* Says, once per entry point, that something is not modelled, and gives CUDA_ERROR_NOT_SUPPORTED. */
CUresult mock_unmodelled(const mock_call *call, const char *what);

/* Returns a zeroed object with a handle, or null. */
void *mock_object_new(const mock_call *call, const mock_class *class, size_t size, mock_context *context);
/* Gives a retired object a new handle. */
bool mock_object_revive(const mock_call *call, mock_object *object);
/* Null unless this is a live handle of that kind. */
void *mock_object_find(const void *handle, mock_kind kind);
void mock_object_retire(void *any);
void *mock_hold(void *object);
void mock_drop(void *any);
/* Visits the live objects: `for (size_t at = 0; (object = mock_object_next(&at));)`. */
mock_object *mock_object_next(size_t *at);
/* Retires all that belongs to a context. */
void mock_objects_sweep(const mock_context *context);
void mock_objects_clear(void);

/* Kills a context, as a fault in a kernel does. */
void mock_fault(mock_context *context, CUresult fault);

#define HANDLE(of) ((void *)(of)->object.handle)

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
/* Stores an output that must not be null, and succeeds. */
#define GIVE(out, value) ((out) ? (*(out) = (value), CUDA_SUCCESS) : CUDA_ERROR_INVALID_VALUE)
#define GIVE_OPTIONAL(out, value) ((void)GIVE(out, value))

static inline size_t round_up(size_t value, size_t unit) {
    return (value + unit - 1) / unit * unit;
}

static inline size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* The first forms of the value writes and waits work only where the second ones do not exist yet. */
static inline bool mock_has_old_value_calls(void) {
    return mock.options.driver_version < cushim_slot_since(SLOT_cuStreamWaitValue32_v2);
}

static inline CUresult check_device(CUdevice device) {
    return device >= 0 && device < mock.device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

#endif
