/* What a unit test asks of the installed mock: its findings, its counts of calls, and fault injection. */
#include "installed.h"
#include "mock/api/inject.h"
#include "mock/api/lifecycle.h"
#include "mock/report/report.h"
#include "mock/report/shared_state.h"

/* What has been handed out of each finding. */
static struct {
    cushim_mock_finding view;
    char *text;
} shown[FINDING_LIMIT];

size_t cushim_mock_finding_count(void) {
    mock_lock();
    size_t count = mock.serial ? mock_shared()->finding_count : 0;
    mock_unlock();
    return count;
}

size_t cushim_mock_check(void) {
    bool interrupted = mock_is_interrupted();
    mock_lock();
    if (mock.serial && !interrupted)
        mock_conclude(true);
    mock_unlock();
    return cushim_mock_finding_count();
}

static const cushim_mock_finding *show(size_t index) {
    const mock_finding *finding = &mock_shared()->findings[index];
    if (!shown[index].text)
        shown[index].text = mock_finding_text(finding);
    shown[index].view =
        (cushim_mock_finding){.struct_size = sizeof(cushim_mock_finding),
                              .kind = finding->kind,
                              .count = finding->count,
                              .text = shown[index].text ? shown[index].text : finding->summary,
                              .functions = {finding->calls[0].function,
                                            finding->call_count > 1 ? finding->calls[1].function : NULL},
                              .allocation = finding->memory.allocation,
                              .offset = finding->memory.offset,
                              .bytes = finding->memory.bytes};
    return &shown[index].view;
}

const cushim_mock_finding *cushim_mock_finding_at(size_t index) {
    mock_lock();
    const cushim_mock_finding *finding =
        mock.serial && index < mock_shared()->finding_count ? show(index) : NULL;
    mock_unlock();
    return finding;
}

void cushim_mock_clear_findings(void) {
    mock_lock();
    for (size_t i = 0; mock.serial && i < mock_shared()->finding_count; i++) {
        free(shown[i].text);
        shown[i].text = NULL;
    }
    if (mock.serial)
        mock_shared()->finding_count = 0;
    mock_unlock();
}

cushim_status mock_add_failure(const char *caller, const mock_failure *failure) {
    if (failure->error <= 0 && failure->error != CUSHIM_MOCK_DEVICE_LOST)
        return cushim_set_last_error(CUSHIM_ERROR_INVALID_VALUE, caller,
                                     "`error` is no error of the driver's");
    mock_lock();
    bool fits = mock.failures.count < FAILURE_LIMIT;
    if (fits)
        mock.failures.list[mock.failures.count++] = *failure;
    mock_unlock();
    return fits
               ? CUSHIM_OK
               : cushim_set_last_error(CUSHIM_ERROR_INVALID_VALUE, caller, "64 failures are waiting already");
}

cushim_status mock_refuse_function(const char *caller, const char *function) {
    char text[256];
    snprintf(text, sizeof text, "the driver has no function \"%.200s\", nor has the runtime", function);
    return cushim_set_last_error(CUSHIM_ERROR_NOT_FOUND, caller, text);
}

static bool is_installed(void) {
    mock_lock();
    bool has_started = mock.serial != 0;
    mock_unlock();
    return has_started;
}

cushim_status cushim_mock_fail(const char *function, uint64_t nth, cushim_status error) {
    mock_failure failure = {.nth = nth, .error = error};
    if (!is_installed())
        return REFUSE(CUSHIM_ERROR_NOT_INITIALIZED, NO_MOCK_TEXT);
    if (!mock_slots_choose(&failure.slots, function, true))
        return mock_refuse_function(__func__, function);
    return mock_add_failure(__func__, &failure);
}

void cushim_mock_clear_failures(void) {
    mock_lock();
    mock.failures.count = 0;
    mock_unlock();
}

const char *cushim_mock_failed_call(void) {
    mock_lock();
    const char *name = mock.serial ? mock.failed_call : NULL;
    mock_unlock();
    return name;
}

cushim_status cushim_mock_lose_device(int ordinal) {
    if (!is_installed())
        return REFUSE(CUSHIM_ERROR_NOT_INITIALIZED, NO_MOCK_TEXT);
    mock_lock();
    bool exists = ordinal >= 0 && ordinal < (mock.initialised ? mock.device_count : mock.options.devices);
    if (exists)
        mock_lose_device(ordinal);
    mock_unlock();
    return exists ? CUSHIM_OK
                  : REFUSE(CUSHIM_ERROR_INVALID_DEVICE, "the mock has no device of that `ordinal`");
}

uint64_t cushim_mock_calls(const char *function) {
    mock_slot_set slots = {0};
    bool known = mock_slots_choose(&slots, function, true);
    uint64_t count = 0;
    if (!known)
        mock_refuse_function(__func__, function);
    mock_lock();
    if (!known && mock.serial)
        mock_report(&(mock_pending_report){.kind = CUSHIM_MOCK_FINDING_MISUSE,
                                           .summary = cushim_last_error(),
                                           .remedy = "correct the name"});
    unsigned end = slots.is_wildcard ? CUSHIM_SLOT_COUNT : COUNTED_FUNCTIONS;
    for (unsigned slot = 0; mock.serial && slot < end; slot++)
        count += mock_slots_have(&slots, slot) ? mock.calls[slot] : 0;
    mock_unlock();
    return count;
}
