#include "failure.h"

#include "util/text.h"

#include <string.h>

static bool is_form_of(const char *name, const char *function) {
    for (; *function && text_lower(*function) == text_lower(*name); function++)
        name++;
    return !*function && (!*name || *name == '_');
}

static bool only_tells_of_errors(unsigned slot) {
    return slot == SLOT_cuGetErrorName || slot == SLOT_cuGetErrorString ||
           strstr(mock_counted_name(slot), "LastError");
}

bool mock_slots_choose(mock_slot_set *set, const char *function, bool chosen) {
    bool all = !function || strcmp(function, "*") == 0;
    bool found = false;
    set->is_wildcard |= all && chosen;
    for (unsigned slot = 0; slot < COUNTED_FUNCTIONS; slot++) {
        if (all ? only_tells_of_errors(slot) : !is_form_of(mock_counted_name(slot), function))
            continue;
        unsigned bit = 1U << slot % 8;
        set->bits[slot / 8] =
            (unsigned char)(chosen ? set->bits[slot / 8] | bit : set->bits[slot / 8] & ~bit);
        found = true;
    }
    return found;
}

/* Also takes "out-of-memory" and "OOM". */
static bool parse_error(cushim_status *out, char *text) {
    for (char *hyphen = text; (hyphen = strchr(hyphen, '-'));)
        *hyphen = '_';
    *out = CUSHIM_ERROR_OUT_OF_MEMORY;
    if (cushim_text_is(text, "OOM"))
        return true;
    enum { LAST_RESULT = 999, PREFIX = sizeof "CUDA_ERROR_" - 1 };
    uint64_t number = 0;
    bool numeric = cushim_parse_count(&number, text);
    for (*out = 1; *out <= LAST_RESULT; ++*out) {
        const char *name = cushim_result_name(*out);
        const char *in_runtime = mock_runtime_error_name(*out);
        if (numeric ? number == (uint64_t)*out
                    : (name && (cushim_text_is(text, name) || cushim_text_is(text, name + PREFIX))) ||
                          (in_runtime && cushim_text_is(text, in_runtime)))
            return true;
    }
    *out = CUSHIM_MOCK_DEVICE_LOST;
    return cushim_text_is(text, "DEVICE_LOST");
}

#define FAILURE_FORM "FUNCTION:N:ERROR, such as cudaMalloc:3:OUT_OF_MEMORY"

static const char *parse_one(mock_failure *out, char *text) {
    *out = (mock_failure){0};
    char *function = text, *nth = strchr(function, ':'), *error = nth ? strchr(nth + 1, ':') : NULL;
    if (!error)
        return FAILURE_FORM;
    *nth++ = *error++ = '\0';
    size_t length;
    function += cushim_text_trim(function, &length) - function;
    function[length] = '\0';
    if (!mock_slots_choose(&out->slots, function, true))
        return "a function of the driver or the runtime before the first colon, such as cuMemAlloc or "
               "cudaMalloc, or *";
    if (!cushim_text_is(nth, "*") && !(cushim_parse_count(&out->nth, nth) && out->nth))
        return "the number of the call between the colons, counted from 1, or * for every call";
    if (!parse_error(&out->error, error))
        return "an error after the second colon, such as OUT_OF_MEMORY, cudaErrorMemoryAllocation or "
               "DEVICE_LOST";
    return NULL;
}

const char *mock_failures_parse(mock_failures *failures, const char *text) {
    for (;; text++) {
        char one[256] = "";
        size_t length = strcspn(text, ",");
        if (length >= sizeof one)
            return FAILURE_FORM;
        if (failures->count == FAILURE_LIMIT)
            return "at most 64 failures in all";
        const char *expected = parse_one(&failures->list[failures->count], memcpy(one, text, length));
        if (expected)
            return expected;
        failures->list[failures->count].bit = (uint64_t)1 << failures->count;
        failures->count++;
        text += length;
        if (!*text)
            return NULL;
    }
}
