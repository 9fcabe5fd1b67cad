/* What a unit test asks of the installed mock: its findings, its counts, and failures to order. */
#include "check/board.h"
#include "check/report.h"
#include "inject.h"
#include "installed.h"
#include "instance.h"

/* What has been handed out of each finding. */
static struct {
    cushim_mock_finding view;
    char *text;
} shown[FINDING_LIMIT];

size_t cushim_mock_finding_count(void) {
    pthread_mutex_lock(&mock_lock);
    size_t count = board ? board->finding_count : 0;
    pthread_mutex_unlock(&mock_lock);
    return count;
}

size_t cushim_mock_check(void) {
    pthread_mutex_lock(&mock_lock);
    if (mock.serial)
        mock_conclude(true);
    pthread_mutex_unlock(&mock_lock);
    return cushim_mock_finding_count();
}

static const cushim_mock_finding *show(size_t index) {
    const mock_finding *finding = &board->findings[index];
    if (!shown[index].text)
        shown[index].text = mock_finding_text(finding);
    shown[index].view =
        (cushim_mock_finding){.struct_size = sizeof(cushim_mock_finding),
                              .kind = finding->kind,
                              .count = finding->count,
                              .text = shown[index].text ? shown[index].text : finding->summary,
                              .functions = {finding->calls[0].function,
                                            finding->call_count > 1 ? finding->calls[1].function : NULL},
                              .allocation = finding->place.allocation,
                              .offset = finding->place.offset,
                              .bytes = finding->place.bytes};
    return &shown[index].view;
}

const cushim_mock_finding *cushim_mock_finding_at(size_t index) {
    pthread_mutex_lock(&mock_lock);
    const cushim_mock_finding *finding = board && index < board->finding_count ? show(index) : NULL;
    pthread_mutex_unlock(&mock_lock);
    return finding;
}

void cushim_mock_clear_findings(void) {
    pthread_mutex_lock(&mock_lock);
    for (size_t i = 0; board && i < board->finding_count; i++) {
        free(shown[i].text);
        shown[i].text = NULL;
    }
    if (board)
        board->finding_count = 0;
    pthread_mutex_unlock(&mock_lock);
}

cushim_status mock_add_failure(const char *caller, const mock_failure *failure) {
    if (failure->error <= 0 && failure->error != CUSHIM_MOCK_DEVICE_LOST)
        return cushim_set_last_error(CUSHIM_ERROR_INVALID_VALUE, caller,
                                     "`error` is no error of the driver's");
    pthread_mutex_lock(&mock_lock);
    bool fits = mock.failures.count < FAILURE_LIMIT;
    if (fits)
        mock.failures.list[mock.failures.count++] = *failure;
    pthread_mutex_unlock(&mock_lock);
    return fits
               ? CUSHIM_OK
               : cushim_set_last_error(CUSHIM_ERROR_INVALID_VALUE, caller, "64 failures are waiting already");
}

cushim_status mock_refuse_function(const char *caller, const char *function) {
    char text[256];
    snprintf(text, sizeof text, "the driver has no function \"%.200s\"", function);
    return cushim_set_last_error(CUSHIM_ERROR_NOT_FOUND, caller, text);
}

cushim_status cushim_mock_fail(const char *function, uint64_t nth, cushim_status error) {
    mock_failure failure = {.nth = nth, .error = error};
    if (!cushim_mock_table())
        return REFUSE(CUSHIM_ERROR_NOT_INITIALIZED, NO_MOCK_TEXT);
    if (!mock_slots_choose(&failure.slots, function, true))
        return mock_refuse_function(__func__, function);
    return mock_add_failure(__func__, &failure);
}

void cushim_mock_clear_failures(void) {
    pthread_mutex_lock(&mock_lock);
    mock.failures.count = 0;
    pthread_mutex_unlock(&mock_lock);
}

const char *cushim_mock_failed_call(void) {
    pthread_mutex_lock(&mock_lock);
    const char *name = mock.serial ? mock.failed_call : NULL;
    pthread_mutex_unlock(&mock_lock);
    return name;
}

cushim_status cushim_mock_lose_device(int ordinal) {
    if (!cushim_mock_table())
        return REFUSE(CUSHIM_ERROR_NOT_INITIALIZED, NO_MOCK_TEXT);
    pthread_mutex_lock(&mock_lock);
    bool exists = ordinal >= 0 && ordinal < (mock.initialised ? mock.device_count : mock.options.devices);
    if (exists)
        mock_lose_device(ordinal);
    pthread_mutex_unlock(&mock_lock);
    return exists ? CUSHIM_OK
                  : REFUSE(CUSHIM_ERROR_INVALID_DEVICE, "the mock has no device of that `ordinal`");
}

uint64_t cushim_mock_calls(const char *function) {
    mock_slot_set slots = {0};
    bool known = mock_slots_choose(&slots, function, true);
    uint64_t count = 0;
    if (!known)
        mock_refuse_function(__func__, function);
    pthread_mutex_lock(&mock_lock);
    if (!known && board)
        mock_report(&(mock_draft){.kind = CUSHIM_MOCK_FINDING_MISUSE,
                                  .summary = cushim_last_error(),
                                  .remedy = "correct the name"});
    for (unsigned slot = 0; mock.serial && slot < CUSHIM_SLOT_COUNT; slot++)
        count += mock_slots_have(&slots, slot) ? mock.calls[slot] : 0;
    pthread_mutex_unlock(&mock_lock);
    return count;
}
