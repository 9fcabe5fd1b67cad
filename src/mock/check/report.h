/* Making a finding: it is printed, and kept on the board. */
#ifndef CUSHIM_MOCK_REPORT_H
#define CUSHIM_MOCK_REPORT_H

#include "finding.h"
#include "mock/state.h"

typedef enum {
    ACTION_READ,
    ACTION_WRITE,
    ACTION_ATOMIC,
    ACTION_SIGNAL, /* a value write */
    ACTION_ALLOCATE,
    ACTION_FREE,
    ACTION_CREATE,
    ACTION_DESTROY,
    ACTION_USE,
    ACTION_WAIT,
    ACTION_LEARN
} mock_action;

/* A call that has a part in a finding, as plain bytes. */
typedef struct {
    mock_action action;
    unsigned slot;
    int process;
    uintptr_t stream; /* a handle, also a default stream's; 0: none */
    char kernel[KERNEL_NAME_SIZE];
    mock_trace trace;
} mock_party;

mock_party mock_party_of(mock_action action, const mock_origin *origin, uintptr_t stream);

typedef struct {
    char text[48];
} mock_stream_name;
mock_stream_name mock_name_stream(uintptr_t stream);

typedef struct {
    cushim_mock_finding_kind kind;
    const char *summary;
    const char *remedy;
    mock_place place;
    unsigned party_count;
    mock_party parties[PARTY_LIMIT];
} mock_draft;

/* A finding of the same kind, whose first two calls came from the same places, is only counted. */
void mock_report(const mock_draft *draft);

#endif
