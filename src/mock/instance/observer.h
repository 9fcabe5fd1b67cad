/* Observers: how the mock announces what happens, without knowing who listens. Each check is an observer. An
 * observer fills in the hooks that it needs and leaves the others null. Hooks are called under the lock, in
 * the order in which the observers were added, and must not release it. */
#ifndef CUSHIM_MOCK_OBSERVER_H
#define CUSHIM_MOCK_OBSERVER_H

#include "instance.h"

struct mock_grid;
struct mock_image;
struct mock_object;
struct simt_observers;
struct simt_fault;
typedef struct mock_region mock_region;
typedef struct mock_range mock_range;
typedef struct mock_submission mock_submission;
typedef struct mock_ipc_event mock_ipc_event;

/* Whether a value, held in the top bits whatever the word's width, satisfies a value wait. */
typedef bool mock_value_test(const mock_submission *wait, uint64_t value);

/* It holds nothing but pointers to functions. */
typedef struct mock_observer {
    /* Calls and objects */
    void (*call_started)(mock_call *call);
    /* The call has succeeded, and is about to return. This hook alone may wait, and so release the lock. */
    void (*call_ending)(mock_call *call);
    void (*call_returned)(const mock_call *call, CUresult result);
    void (*call_refused)(const mock_call *call, const char *what); /* as not modelled */
    void (*kernel_skipped)(const char *name);
    /* A call or a kernel has failed because there is no such handle or address. `stream` may be null. */
    void (*lookup_failed)(uintptr_t subject, const mock_origin *origin, const mock_stream *stream);
    /* This handle or address is no leak: an annotation says so, or its release was made to fail. */
    void (*left_unreleased)(uintptr_t subject);
    void (*object_released)(const mock_call *call, const struct mock_object *object);
    /* The context's work has finished, and its objects are about to be retired. */
    void (*context_ending)(const mock_call *call, const mock_context *context);
    void (*context_faulted)(const mock_context *context);

    /* Memory */
    void (*region_exported)(mock_region *region);
    void (*region_destroyed)(mock_region *region);
    /* A call takes memory away at once, without waiting for all the work that might use it. */
    void (*memory_removed)(const mock_call *call, const mock_range *range);

    /* An allocator's annotations. The call's stream is null if it cannot be told. */
    void (*arena_added)(CUdeviceptr start, size_t bytes);
    void (*arena_removed)(CUdeviceptr start);
    void (*block_allocated)(const mock_call *call, CUdeviceptr start, size_t bytes);
    void (*block_shared)(const mock_call *call, CUdeviceptr start);
    void (*block_freed)(const mock_call *call, CUdeviceptr start);
    void (*access_declared)(const mock_call *call, CUdeviceptr start, size_t bytes, mock_action action);
    /* The check of blocks has found that no work can rightly use these bytes' contents again. */
    void (*contents_discarded)(const mock_range *range);

    /* Streams and their submissions */
    void (*stream_created)(mock_stream *stream);
    void (*stream_closed)(mock_stream *stream);
    /* Asked of an empty stream: true if the program has yet to synchronise with its past work. */
    bool (*stream_is_unsynchronised)(mock_stream *stream);
    void (*queued)(mock_submission *submission);
    /* An asynchronous copy, a fill or a value write has been queued. A copy names its source first. */
    void (*access_queued)(mock_submission *submission, const mock_range *range, mock_action action);
    void (*started)(mock_submission *submission);
    void (*accessed)(mock_submission *submission, const mock_range *range, mock_action action);
    /* The interpreter has opened a region to a kernel, which may now access any of it. */
    void (*memory_opened)(mock_submission *kernel, mock_region *region);
    /* The interpreter is about to run a grid. A check that wants to hear what happens in it calls
     * simt_add_observer(). The hooks of simt/observer.h are called without the lock, and may take it; the
     * grid lasts until the last of them has returned. */
    void (*grid_starting)(struct mock_grid *grid, struct simt_observers *observers);
    /* The mock is about to use a range's bytes, until the submission has finished. With no submission a check
     * is only reading them, until peek_ended(). */
    void (*range_opening)(mock_submission *submission, const mock_range *range, bool write);
    void (*peek_ended)(const mock_range *range);
    /* Before an interpreted kernel has finished: it has used all of this run of a host-addressed region. */
    void (*kernel_touched)(mock_submission *kernel, const mock_range *range, mock_action action);
    void (*finished)(mock_submission *submission);
    void (*submission_destroyed)(mock_submission *submission);
    /* A copy is about to move a slice, whose two sides have been announced as accesses. */
    void (*copied)(mock_submission *copy, const mock_range *to, const mock_range *from);
    /* For a copy that may outlast its call: it has been queued, and it has read a slice of its source. */
    void (*async_copy_queued)(mock_submission *copy, const mock_range *first_slice);
    void (*async_copy_read)(mock_submission *copy, const mock_range *slice, bool is_first);

    /* An image has been parsed, and no module has been loaded from it yet. */
    void (*image_loaded)(struct mock_image *image);
    /* Kernels. These two return true if the observer has told the user. */
    bool (*kernel_faulted)(const struct mock_grid *grid, const struct simt_fault *fault);
    bool (*launch_refused)(const mock_origin *origin, const mock_stream *stream, const char *why);

    /* Order among streams, and between streams and the host */
    void (*fence_reached)(mock_submission *fence);
    void (*stream_passed_fence)(mock_stream *stream, mock_submission *fence);
    void (*host_saw_fence)(mock_submission *fence);
    /* The host has found a stream empty, or a callback of the stream is starting. */
    void (*host_saw_stream)(mock_stream *stream);
    /* The race check may have raised the host's clock, or has stopped keeping it. */
    void (*host_learnt)(void);
    void (*callback_returned)(mock_stream *stream);
    void (*value_written)(mock_submission *write, const mock_range *word, uint64_t before, uint64_t after);
    void (*value_wait_met)(mock_submission *wait, const mock_range *word, uint64_t found,
                           mock_value_test *test);

    /* Interprocess events. `record` numbers the records of all processes, from 1. */
    void (*ipc_event_created)(mock_ipc_event *event);
    void (*ipc_event_opened)(mock_ipc_event *event);
    void (*ipc_event_closed)(mock_ipc_event *event);
    void (*ipc_record_reached)(mock_stream *stream, mock_ipc_event *event, uint64_t record);
    void (*stream_passed_ipc_record)(mock_stream *stream, mock_ipc_event *event, uint64_t record);
    /* `record` is 0 if the host has asked, and the record was not complete. */
    void (*host_saw_ipc_record)(mock_ipc_event *event, uint64_t record);

    /* A finding has been made that is neither a repeat nor suppressed. */
    void (*finding_made)(const char *kind, const char *summary);

    /* Progress */
    /* Called now and then while `count` submissions are running outside the lock. */
    void (*still_running)(unsigned count);
    /* The host has waited or polled in vain. Returns true if the observer has declared the wait hopeless. */
    bool (*host_stalled)(const mock_call *call, bool on_other_process);
} mock_observer;

/* Call these two when the instance starts, before there is any object. */
void mock_observer_add(const mock_observer *observer);
/* Reserves zeroed space in every object of a kind, and returns its offset in the object's `attached`. */
size_t mock_observer_attach(mock_attach_kind kind, size_t bytes);

/* Warns, once per entry point, that something is not modelled, tells the observers, and returns
 * CUDA_ERROR_NOT_SUPPORTED. */
CUresult mock_unmodelled(const mock_call *call, const char *what);

/* Loops over the observers that have a hook. */
#define FOR_EACH_OBSERVER(hook)                                                                              \
    for (const mock_observer *const *observer =                                                              \
             mock.observers[offsetof(mock_observer, hook) / sizeof(cushim_opaque_fn)];                       \
         *observer; observer++)

#define MOCK_NOTIFY(hook, ...)                                                                               \
    do {                                                                                                     \
        FOR_EACH_OBSERVER(hook) {                                                                            \
            (*observer)->hook(__VA_ARGS__);                                                                  \
        }                                                                                                    \
    } while (0)

/* These ask the hook of the same name, and say whether any observer answered true. */
static inline bool mock_stream_is_unsynchronised(mock_stream *stream) {
    FOR_EACH_OBSERVER(stream_is_unsynchronised) {
        if ((*observer)->stream_is_unsynchronised(stream))
            return true;
    }
    return false;
}

static inline bool mock_host_stalled(const mock_call *call, bool on_other_process) {
    if (call->thread && call->thread->ignores_hangs)
        return false;
    FOR_EACH_OBSERVER(host_stalled) {
        if ((*observer)->host_stalled(call, on_other_process))
            return true;
    }
    return false;
}

#endif
