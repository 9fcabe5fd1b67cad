#include "instance.h"

#include "address.h"
#include "check/board.h"
#include "check/flag.h"
#include "check/lifetime.h"
#include "check/race.h"
#include "check/source.h"
#include "engine.h"
#include "entry.h"
#include "inject.h"
#include "ipc_event.h"
#include "module.h"

static void before_fork(void) {
    pthread_mutex_lock(&mock_lock);
}

static void in_parent(void) {
    pthread_mutex_unlock(&mock_lock);
}

static void in_child(void) {
    if (mock.initialised) {
        mock.forked = true;
        mock.checks = 0;
        mock.refusal = CUDA_ERROR_NOT_INITIALIZED;
        mock_engine_forget_threads();
    }
    pthread_mutex_unlock(&mock_lock);
}

void mock_start(const cushim_mock_options *options) {
    static uint64_t instances;
    if (instances++ == 0)
        pthread_atfork(before_fork, in_parent, in_child);
    mock = (mock_instance){
        .serial = instances, .options = *options, .checks = ~options->skip_checks & MOCK_KNOWN_CHECKS};
    mock_engine_start();
}

void mock_conclude(bool callbacks) {
    if (mock.forked)
        return;
    mock_engine_drain(callbacks);
    mock_sources_finish();
    mock_find_leaks(NULL);
}

void mock_stop(void) {
    mock.refusal = CUDA_ERROR_DEINITIALIZED;
    mock.checks = 0;
    mock_engine_stop();
    mock_threads_forget();
    mock_object *object;
    for (size_t at = 0; (object = mock_object_next(&at));)
        if (object->class->kind == KIND_CONTEXT)
            mock_streams_free((mock_context *)object);
    mock_objects_clear();
    mock_addresses_clear();
    mock_storage_clear();
    mock_stand_ins_clear();
    mock_signals_clear();
    mock_flags_clear();
    mock_races_clear();
    mock_clocks_clear();
    mock_lifetimes_clear();
    mock_traces_clear();
    mock_board_close();
    mock.serial = 0;
    mock.initialised = false;
}

CUresult mock_current_context(const mock_call *call, mock_context **out) {
    const mock_thread *thread = call->thread;
    FAIL_IF(thread->depth == 0, INVALID_CONTEXT);
    *out = mock_object_find(thread->stack[thread->depth - 1], KIND_CONTEXT);
    FAIL_IF(!*out || !(*out)->active, CONTEXT_IS_DESTROYED);
    return (*out)->fault;
}

static CUresult check_needs(mock_call *call, mock_needs needs) {
    if (needs == NEEDS_NOTHING)
        return CUDA_SUCCESS;
    PASS_ON(mock.refusal);
    FAIL_IF(!mock.initialised, NOT_INITIALIZED);
    FAIL_IF(needs >= NEEDS_DRIVER && call->thread->in_callback, NOT_PERMITTED);
    if (needs != NEEDS_CONTEXT)
        return CUDA_SUCCESS;
    mock_context *context;
    PASS_ON(mock_current_context(call, &context));
    call->context = mock_hold(context);
    return CUDA_SUCCESS;
}

CUresult mock_enter(mock_call *call, mock_needs needs) {
    pthread_mutex_lock(&mock_lock);
    if (!mock.serial)
        mock_start_on_demand();
    FAIL_IF(!mock.serial, DEINITIALIZED);
    call->thread = mock_this_thread();
    if (mock.checks && needs != NEEDS_NOTHING)
        call->origin.trace = mock_trace_capture(call->caller, call->frame);
    mock.origin = call->origin;
    int since = cushim_slot_since(call->origin.slot);
    if (since > mock.options.driver_version) {
        if (!mock.said[call->origin.slot])
            mock_say("%s needs CUDA %d.%d, and this driver is %d.%d", cushim_slot_name(call->origin.slot),
                     VERSION_PARTS(since), VERSION_PARTS(mock.options.driver_version));
        mock.said[call->origin.slot] = true;
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    CUresult result = check_needs(call, needs);
    /* A library may try a call to learn whether it must set the driver up, and then make it again. */
    if (result == CUDA_ERROR_NOT_INITIALIZED || result == CUDA_ERROR_INVALID_CONTEXT)
        return result;
    mock.calls[call->origin.slot]++;
    if (mock.failures.count)
        PASS_ON(mock_inject(call));
    return result;
}

CUresult mock_leave(mock_call *call, CUresult result) {
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY && mock_checks(CUSHIM_MOCK_CHECK_HANDLES))
        mock_note_miss(mock.missed, &call->origin, call->stream ? call->stream->name : 0);
    mock.missed = 0;
    mock_drop(call->stream);
    mock_drop(call->context);
    pthread_mutex_unlock(&mock_lock);
    return result;
}

CUresult mock_unmodelled_entry(unsigned slot) {
    mock_call call = MOCK_CALL(slot, false, 0);
    const char *what =
        slot == SLOT_cuGetExportTable ? "the private interface that libcudart needs" : "this function";
    CUresult result = mock_enter(&call, NEEDS_NOTHING);
    return mock_leave(&call, result ? result : mock_unmodelled(&call, what));
}
