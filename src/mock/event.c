#include "entry.h"
#include "ipc_event.h"
#include "pool.h"

#include <unistd.h>

typedef struct {
    mock_object object;
    unsigned flags;
    mock_mark *mark; /* this process's last record */
    mock_signal *signal;
    uint64_t mark_number; /* of that record among all processes' */
    bool imported;
} mock_event;

typedef struct {
    uint64_t magic;
    mock_ticket ticket;
} event_handle;
#define EVENT_MAGIC 0x746e6576456b636dU

static void destroy_event(mock_object *object) {
    mock_op_drop(((mock_event *)object)->mark);
    mock_signal_drop(((mock_event *)object)->signal);
}

/* Takes over the signal. */
static mock_event *new_event(const mock_call *call, unsigned flags, mock_signal *signal) {
    static const mock_class class = {.kind = KIND_EVENT, .destroy = destroy_event};
    mock_event *event = mock_object_new(call, &class, sizeof *event, call->context);
    if (!event) {
        mock_signal_drop(signal);
        return NULL;
    }
    event->flags = flags;
    event->signal = signal;
    return event;
}

static CUresult event_of(CUevent handle, mock_event **out) {
    *out = mock_object_find(handle, KIND_EVENT);
    FAIL_IF(!*out, INVALID_HANDLE);
    return (*out)->object.context->fault;
}

/* The number of the last record if that was not made through this event, and else 0. */
static uint64_t foreign_record(const mock_event *event) {
    uint64_t last = event->signal ? event->signal->page->recorded : 0;
    return last == event->mark_number ? 0 : last;
}

ENTRY(cuEventCreate, CONTEXT, CUevent *out, unsigned flags) {
    bool shared = flags & CU_EVENT_INTERPROCESS;
    VALID(out && flags <= 7 && (!shared || (flags & CU_EVENT_DISABLE_TIMING)));
    mock_signal *signal = shared ? mock_signal_new() : NULL;
    mock_event *event = signal || !shared ? new_event(call, flags, signal) : NULL;
    FAIL_IF(!event, OUT_OF_MEMORY);
    return GIVE(out, HANDLE(event));
}

ENTRY(cuEventDestroy_v2, DRIVER, CUevent handle) {
    mock_event *event;
    PASS_ON(event_of(handle, &event));
    mock_object_retire(event);
    return CUDA_SUCCESS;
}
ALIAS(cuEventDestroy, cuEventDestroy_v2)

static CUresult record(mock_call *call, mock_event *event) {
    uint64_t number = 0;
    if (event->signal)
        PASS_ON(mock_submit(call, mock_signal_record_new(call, event->signal, &number)));
    mock_mark *mark = mock_mark_new(call);
    FAIL_IF(!mark, OUT_OF_MEMORY);
    CUresult result = mock_submit(call, mock_op_hold(mark));
    mock_op_drop(result == CUDA_SUCCESS ? event->mark : mark);
    PASS_ON(result);
    event->mark = mark;
    event->mark_number = number;
    return CUDA_SUCCESS;
}

ENTRY(cuEventRecordWithFlags, DRIVER, CUevent handle, CUstream stream, unsigned flags) {
    mock_event *event;
    PASS_ON(mock_use_stream(call, stream));
    PASS_ON(event_of(handle, &event));
    VALID(flags <= CU_EVENT_RECORD_EXTERNAL);
    FAIL_IF(flags, ILLEGAL_STATE);
    FAIL_IF(event->object.context != call->stream->object.context, INVALID_HANDLE);
    CUresult result = record(call, mock_hold(event));
    mock_drop(event);
    return result;
}

ENTRY(cuEventRecord, DRIVER, CUevent handle, CUstream stream) {
    return mock_cuEventRecordWithFlags(call, handle, stream, 0);
}

ENTRY(cuStreamWaitEvent, DRIVER, CUstream stream, CUevent handle, unsigned flags) {
    mock_event *event;
    PASS_ON(mock_use_stream(call, stream));
    PASS_ON(event_of(handle, &event));
    VALID(flags <= CU_EVENT_WAIT_EXTERNAL);
    FAIL_IF(flags, ILLEGAL_STATE);
    uint64_t foreign = foreign_record(event);
    if (foreign)
        return mock_submit(call, mock_signal_wait_new(call, event->signal, foreign));
    return event->mark ? mock_submit(call, mock_wait_new(call, event->mark)) : CUDA_SUCCESS;
}

static CUresult reach(mock_call *call, CUevent handle, bool block) {
    mock_event *event;
    PASS_ON(event_of(handle, &event));
    call->context = mock_hold(event->object.context);
    uint64_t foreign = foreign_record(event);
    if (foreign)
        return mock_signal_reach(event->signal, foreign, block);
    return event->mark ? mock_reach(event->mark, call->context, block) : CUDA_SUCCESS;
}

ENTRY(cuEventQuery, INIT, CUevent handle) {
    return reach(call, handle, false);
}

ENTRY(cuEventSynchronize, DRIVER, CUevent handle) {
    return mock_synchronized(reach(call, handle, true));
}

ENTRY(cuEventElapsedTime_v2, DRIVER, float *out, CUevent start, CUevent end) {
    mock_event *events[2];
    PASS_ON(event_of(start, &events[0]));
    PASS_ON(event_of(end, &events[1]));
    FAIL_IF(!out || events[0]->object.context != events[1]->object.context, INVALID_HANDLE);
    for (int i = 0; i < 2; i++)
        FAIL_IF(!events[i]->mark || (events[i]->flags & CU_EVENT_DISABLE_TIMING), INVALID_HANDLE);
    call->context = mock_hold(events[0]->object.context);
    mock_mark *first = mock_op_hold(events[0]->mark);
    mock_mark *second = mock_op_hold(events[1]->mark);
    CUresult result = mock_poll(&second->op) ? mock_reach(first, call->context, false) : CUDA_ERROR_NOT_READY;
    if (result == CUDA_SUCCESS)
        result = mock_reach(second, call->context, false);
    if (result == CUDA_SUCCESS)
        *out = (float)((double)(int64_t)(second->time - first->time) / 1e6);
    mock_op_drop(first);
    mock_op_drop(second);
    return result;
}
ALIAS(cuEventElapsedTime, cuEventElapsedTime_v2)

ENTRY(cuIpcGetEventHandle, DRIVER, CUipcEventHandle *out, CUevent handle) {
    mock_event *event;
    PASS_ON(event_of(handle, &event));
    VALID(out);
    FAIL_IF(!event->signal || event->imported, INVALID_HANDLE);
    memset(out, 0, sizeof *out);
    memcpy(out, &(event_handle){EVENT_MAGIC, event->signal->ticket}, sizeof(event_handle));
    return CUDA_SUCCESS;
}

ENTRY(cuIpcOpenEventHandle, CONTEXT, CUevent *out, CUipcEventHandle bytes) {
    event_handle handle;
    memcpy(&handle, &bytes, sizeof handle);
    VALID(out);
    FAIL_IF(handle.magic != EVENT_MAGIC, MAP_FAILED);
    FAIL_IF(handle.ticket.process == getpid(), INVALID_CONTEXT);
    mock_signal *signal = mock_signal_open(&handle.ticket);
    FAIL_IF(!signal, MAP_FAILED);
    mock_event *event = new_event(call, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING, signal);
    FAIL_IF(!event, OUT_OF_MEMORY);
    event->imported = true;
    return GIVE(out, HANDLE(event));
}
