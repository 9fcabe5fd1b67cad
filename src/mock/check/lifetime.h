/* Objects that are never released, or are used after that. */
#ifndef CUSHIM_MOCK_LIFETIME_H
#define CUSHIM_MOCK_LIFETIME_H

#include "mock/state.h"

/* Reports what the program has yet to release: in a context that is about to end, or with null in all. */
void mock_find_leaks(const mock_context *context);
/* A call that would have released this handle or address was made to fail, so it is no leak. */
void mock_excuse(uintptr_t subject);

/* The handle of an object is about to end, by mock.origin. */
void mock_note_end(const mock_object *object);
/* Something failed for want of this handle or address. Reports it if that is one that has ended. */
void mock_note_miss(uintptr_t subject, const mock_origin *origin, uintptr_t stream);
void mock_lifetimes_clear(void);

#endif
