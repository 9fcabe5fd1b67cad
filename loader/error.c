#include "error.h"

#include "entries.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[ERROR_TEXT_SIZE];

const char *cushim_last_error(void) {
    return last_error;
}

cushim_status cushim_fail(cushim_status status, const char *call, const char *format, ...) {
    char text[ERROR_TEXT_SIZE];
    int used = snprintf(text, sizeof text, "%.100s: ", call);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, sizeof text - (size_t)used, format, arguments);
    va_end(arguments);
    cushim_error_restore(text);
    return status;
}

void cushim_error_save(char saved[ERROR_TEXT_SIZE]) {
    memcpy(saved, last_error, strlen(last_error) + 1);
}

void cushim_error_restore(const char saved[ERROR_TEXT_SIZE]) {
    memcpy(last_error, saved, strlen(saved) + 1);
}

const char *cushim_status_name(cushim_status status) {
    switch (status) {
    case CUSHIM_OK:
        return "CUSHIM_OK";
    case CUSHIM_ERROR_ALREADY_LOADED:
        return "CUSHIM_ERROR_ALREADY_LOADED";
    default: {
        const char *name = cushim_result_name(status);
        return name ? name : "CUSHIM_ERROR_UNRECOGNIZED";
    }
    }
}

bool cushim_status_is_context_dead(cushim_status status) {
    return status == CUSHIM_ERROR_DEINITIALIZED || status == CUSHIM_ERROR_CONTEXT_IS_DESTROYED ||
           cushim_result_is_sticky(status);
}

static size_t stated_size(const void *theirs) {
    size_t size;
    memcpy(&size, theirs, sizeof size);
    return size;
}

static cushim_status check_size(const char *call, size_t stated, size_t least) {
    REQUIRE_AS(call, stated >= least && stated <= STRUCT_SIZE_LIMIT,
               "`struct_size` is %zu; set the struct up with its initialiser macro", stated);
    return CUSHIM_OK;
}

cushim_status cushim_struct_read(const char *call, void *ours, const void *theirs, size_t least,
                                 size_t size) {
    memset(ours, 0, size);
    if (!theirs)
        return CUSHIM_OK;
    size_t stated = stated_size(theirs);
    TRY(check_size(call, stated, least));
    for (size_t at = size; at < stated; at++)
        if (((const char *)theirs)[at])
            return cushim_fail(CUSHIM_ERROR_NOT_SUPPORTED, call,
                               "the struct sets a field of a newer cushim; upgrade the library");
    memcpy(ours, theirs, stated < size ? stated : size);
    return CUSHIM_OK;
}

cushim_status cushim_struct_clear(const char *call, void *theirs, size_t least) {
    REQUIRE_AS(call, theirs, "`out` is null");
    size_t stated = stated_size(theirs);
    TRY(check_size(call, stated, least));
    memset((char *)theirs + sizeof stated, 0, stated - sizeof stated);
    return CUSHIM_OK;
}

void cushim_struct_write(void *theirs, const void *ours, size_t size) {
    size_t stated = stated_size(theirs);
    memcpy((char *)theirs + sizeof stated, (const char *)ours + sizeof stated,
           (stated < size ? stated : size) - sizeof stated);
}
