/* Which calls are to fail, as `--fail` and cushim_mock_fail() state it. api/inject.c acts on this. */
#ifndef CUSHIM_MOCK_FAILURE_H
#define CUSHIM_MOCK_FAILURE_H

#include "names.h"

#include <cushim/mock.h>

enum { FAILURE_LIMIT = 64 };

/* Functions, by the numbers of names.h. */
typedef struct {
    unsigned char bits[(COUNTED_FUNCTIONS + 7) / 8];
    bool is_wildcard; /* it started as all of them */
} mock_slot_set;

static inline bool mock_slots_have(const mock_slot_set *set, unsigned slot) {
    return set->bits[slot / 8] >> slot % 8 & 1;
}

/* Adds or removes a function in all its forms, or one versioned form of it; for null or "*", all but those
 * that name errors. Returns false if there is no such function. */
bool mock_slots_choose(mock_slot_set *set, const char *function, bool chosen);

typedef struct {
    mock_slot_set slots;
    uint64_t nth; /* 0: every call */
    cushim_status error;
    uint64_t bit; /* 1 << its position in --fail's list; 0 if it is from elsewhere */
} mock_failure;

typedef struct {
    size_t count;
    mock_failure list[FAILURE_LIMIT];
} mock_failures;

/* Adds those of "FUNCTION:N:ERROR,...". Returns null, or what was expected in place of the wrong part. */
const char *mock_failures_parse(mock_failures *failures, const char *text);

#endif
