#include "inject.h"

#include "mock/exec/scheduler.h"
#include "mock/report/shared_state.h"

void mock_lose_device(int device) {
    mock_object *object;
    for (size_t at = 0; (object = mock_object_next(&at));)
        if (object->class->kind == KIND_CONTEXT && ((mock_context *)object)->device == device)
            mock_fault((mock_context *)object, CUDA_ERROR_LAUNCH_FAILED);
    mock.devices[device].fault = CUDA_ERROR_DEVICE_UNAVAILABLE;
    mock_advance();
}

static CUresult fail(mock_call *call, unsigned function, cushim_status error) {
    mock.failed_call = mock_counted_name(function);
    if (call->released)
        MOCK_NOTIFY(left_unreleased, call->released);
    const mock_thread *thread = call->thread;
    mock_context *context =
        thread->depth ? mock_object_find(thread->stack[thread->depth - 1], KIND_CONTEXT) : NULL;
    call->not_found = 0;
    if (error == CUSHIM_MOCK_DEVICE_LOST) {
        mock_lose_device(context ? context->device : 0);
        return context ? CUDA_ERROR_LAUNCH_FAILED : CUDA_ERROR_DEVICE_UNAVAILABLE;
    }
    if (context && cushim_result_is_sticky(error)) {
        mock_fault(context, (CUresult)error);
        mock_advance();
    }
    return (CUresult)error;
}

CUresult mock_inject(mock_call *call, unsigned function) {
    mock_failures *failures = &mock.failures;
    cushim_status error = CUSHIM_OK;
    size_t kept = 0;
    for (size_t i = 0; i < failures->count; i++) {
        mock_failure *failure = &failures->list[i];
        bool counts = mock_slots_have(&failure->slots, function) &&
                      !(failure->slots.is_wildcard && call->is_part_of_counted_call);
        bool spent = counts && failure->nth && --failure->nth == 0;
        if (counts && failure->nth == 0) {
            mock_shared()->reached_failures |= failure->bit;
            error = error == CUSHIM_OK ? failure->error : error;
        }
        if (!spent)
            failures->list[kept++] = *failure;
    }
    failures->count = kept;
    return error == CUSHIM_OK ? CUDA_SUCCESS : fail(call, function, error);
}
