/* The accesses to an allocation that later ones may still race with, searchable by address. */
#ifndef CUSHIM_MOCK_SHADOW_H
#define CUSHIM_MOCK_SHADOW_H

#include "clock.h"
#include "report.h"
#include "span.h"

typedef struct {
    mock_span span; /* from the start of the allocation */
    mock_action action;
    mock_stamp stamp; /* only what changes memory keeps its clock, for a wait that it meets */
    uint64_t sequence;
    uintptr_t stream;
    mock_origin origin;
    bool crossed; /* an access of another timeline may conflict with it, and is not before it */
} mock_access;

static inline bool mock_actions_conflict(mock_action a, mock_action b) {
    if (a == ACTION_ATOMIC || b == ACTION_ATOMIC)
        return a != b && a != ACTION_SIGNAL && b != ACTION_SIGNAL;
    return a != ACTION_READ || b != ACTION_READ;
}

/* Whether all that races with `old` also races with `later`, which happened after it. */
static inline bool mock_access_supersedes(const mock_access *later, const mock_access *old) {
    return (later->action == old->action ||
            (later->action != ACTION_READ && mock_actions_conflict(later->action, ACTION_ATOMIC))) &&
           mock_span_covers(&later->span, &old->span);
}

typedef struct mock_shadow {
    struct mock_shadow_node *root;
    size_t count;
    size_t kept; /* by the last pruning */
} mock_shadow;

/* Both hold the access's clock. `old` is one in the shadow, with the same start and end. */
bool mock_shadow_add(mock_shadow *shadow, const mock_access *access);
void mock_shadow_replace(mock_access *old, const mock_access *access);

/* An access of the same timeline, action and bytes, if one is at hand; else null. */
mock_access *mock_shadow_recall(const mock_shadow *shadow, const mock_access *access);

/* Visits the accesses that start before `end` and end after `start`, and removes those for which the visitor
 * returns false. A visitor may replace the access. */
void mock_shadow_visit(mock_shadow *shadow, uint64_t start, uint64_t end,
                       bool (*visit)(mock_access *access, void *user), void *user);
void mock_shadow_clear(mock_shadow *shadow);

#endif
