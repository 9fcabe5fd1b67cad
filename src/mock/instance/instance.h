/* The mock's one instance: its options, its devices, and the state of every layer above this one. A unit test
 * gets a fresh instance each time, so whatever must not carry over from one test to the next belongs here.
 *
 * One lock guards all of it. An entry point holds the lock from start to end, except while it waits or moves
 * a large amount of data. Kernels and callbacks run without it. */
#ifndef CUSHIM_MOCK_INSTANCE_H
#define CUSHIM_MOCK_INSTANCE_H

#include "attributes.h"
#include "call.h"
#include "loader/entries.h"
#include "os/compiler.h"
#include "os/lock.h"
#include "os/shared_memory.h"
#include "settings.h"
#include "util/buffer.h"
#include "util/map.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

typedef struct mock_pool mock_pool;

typedef struct {
    int number; /* before CUDA_VISIBLE_DEVICES renumbers it */
    size_t used;
    mock_context *primary;
    CUresult fault; /* of any of its contexts; no new context starts after one */
    unsigned retains;
    unsigned primary_flags;
    mock_pool *graph_pool;
    cuuint64_t graph_memory_high; /* CU_GRAPH_MEM_ATTR_USED_MEM_HIGH */
} mock_device;

/* The kinds of object in which an observer can reserve space of its own. */
typedef enum {
    ATTACH_TO_REGION,
    ATTACH_TO_STREAM,
    ATTACH_TO_SUBMISSION,
    ATTACH_TO_IPC_EVENT,
    ATTACH_KINDS
} mock_attach_kind;

enum { HOOK_LIMIT = 80, OBSERVERS_PER_HOOK = 11 };

typedef struct {
    uint64_t serial; /* 0 while there is no instance */
    cushim_mock_options options;
    bool initialised;   /* cuInit has succeeded */
    bool loads_eagerly; /* by CUDA_MODULE_LOADING; it changes only what the mock reports */
    bool forked;        /* this process is a child that was forked after cuInit */
    bool in_unit_test;  /* the instance is a function table */
    CUresult refusal;   /* if set, what every call returns from now on */
    int device_count;
    int attributes[ATTRIBUTE_COUNT]; /* of every device, by their number in CUdevice_attribute */
    mock_device devices[MOCK_DEVICE_LIMIT];
    bool warned[CUSHIM_SLOT_COUNT]; /* each entry point prints at most one warning */

    uint64_t calls[COUNTED_FUNCTIONS];
    mock_failures failures;   /* that are yet to be injected */
    const char *failed_call;  /* the last call that was made to fail */
    hash_map annotated_names; /* a set of strings */

    unsigned char capture_rules[CUSHIM_SLOT_COUNT]; /* of each entry point; 0 until they are looked up */

    /* object.c */
    struct {
        struct mock_object **objects;
        uint32_t *vacant; /* indices in `objects` */
        size_t count, vacant_count, capacity;
    } handles;
    /* host.c */
    size_t host_memory_credit; /* how much more memory may be used before the host is asked what is left */
    unsigned limits_named;     /* a bit for each host limit that has had its message */
    /* observer.c */
    const struct mock_observer *observers[HOOK_LIMIT][OBSERVERS_PER_HOOK + 1]; /* each list ends with null */
    size_t attached_bytes[ATTACH_KINDS];

    /* memory/ */
    struct mock_address_space *address_space;
    struct mock_arena *arena;           /* where new mappable storage goes */
    struct mock_host_range *host_range; /* where small pinned and managed allocations go */
    mock_pool *pools;
    /* exec/ */
    struct mock_scheduler *scheduler;
    struct mock_ipc_event *ipc_events;
    os_exit_hook thread_exit; /* ends per-thread streams */
    bool has_thread_exit;
    byte_buffer output;            /* that kernels have printed */
    struct mock_capture *captures; /* that are open */
    uint64_t last_capture_id;
    /* kernel/ */
    struct mock_interpreter *interpreter;
    struct mock_stand_in *stand_ins;
    struct mock_textures *textures;
    hash_map kernel_names; /* a set of strings, for reports that outlast a module */
    /* graph/ */
    uint32_t last_graph_id;
    struct mock_user_object *due_destructors;
    /* report/ */
    struct mock_shared_state *shared_state;
    struct mock_stack_cache *stacks;
    bool holds_back_leaks; /* they are kept but not printed, since the program has failed */
    /* check/ */
    struct mock_checker *checker;
    struct mock_kernel_checker *kernel_checker;
    struct mock_host_check *host_check;
    struct mock_block_check *block_check;
} mock_instance;

extern mock_instance mock;

#define ATTRIBUTE(name) mock.attributes[CU_DEVICE_ATTRIBUTE_##name]

void mock_lock(void);
void mock_unlock(void);
/* Whether this thread is inside the mock already. Only a signal handler that has interrupted a call can find
 * that so, and with it the exit handlers if it calls exit(). Such code may take the lock, which then does
 * nothing, but it must neither change the instance nor wait: the interrupted call will never finish. */
bool mock_is_interrupted(void);
/* Lets other threads in while this one, which stays inside the mock, does `work`. That may take
 * the lock again for a while. */
void mock_without_lock(void (*work)(const void *user), const void *user);
/* Releases the lock until the condition is signalled or the time has passed. With 0 there is no time limit.
 */
void mock_sleep_on(os_condition *condition, uint64_t nanoseconds);

/* The calling thread's state in this instance. */
mock_thread *mock_this_thread(void);

/* Prints a line on standard error, after "cushim mock: ". */
PRINTF_LIKE(1) void mock_print(const char *format, ...);
/* The same for text that is known to be clean, and may have several lines. */
void mock_print_lines(const char *text);

/* The unsuffixed value writes and waits work only on drivers that are too old to have their _v2 forms. */
static inline bool mock_has_old_value_calls(void) {
    return mock.options.driver_version < cushim_slot_since(SLOT_cuStreamWaitValue32_v2);
}

/* The ordinal of a device in this process, or -1 if CUDA_VISIBLE_DEVICES hides it. */
static inline int mock_device_numbered(int number) {
    for (int device = 0; device < mock.device_count; device++)
        if (mock.devices[device].number == number)
            return device;
    return -1;
}

static inline CUresult check_device(CUdevice device) {
    return device >= 0 && device < mock.device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

#endif
