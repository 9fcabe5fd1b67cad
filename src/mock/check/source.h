/* Notices the host changing the pinned source of a copy too early. The mock cannot see the host's stores, so
 * it compares hashes: at the call, when the copy runs, and when the host learns that it has. */
#ifndef CUSHIM_MOCK_SOURCE_H
#define CUSHIM_MOCK_SOURCE_H

#include "mock/address.h"
#include "mock/engine.h"

/* Whether this is a source to watch. */
static inline bool mock_source_is_watched(const mock_range *range) {
    return mock_checks(CUSHIM_MOCK_CHECK_RACES) && range->region && range->region->kind > REGION_MANAGED;
}

uint64_t mock_source_hash(const mock_range *range);

/* For a copy that is running. `hash` is the source's at the call, or null if none was taken. */
void mock_source_watch(const mock_op *copy, const mock_range *range, const uint64_t *hash);

/* A stream is about to change these bytes itself, so this is the last chance for a look. */
void mock_sources_before_write(const mock_range *range);

/* Ends the watches of the copies that the host knows to have finished, after a last look or without. */
void mock_sources_settle(bool look);
/* Looks at all, and ends their watches. */
void mock_sources_finish(void);
void mock_sources_forget(mock_stream *stream);

#endif
