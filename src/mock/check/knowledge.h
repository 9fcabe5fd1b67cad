/* What happened before what: each stream's clock as its operations run, and what the host learns. All of
 * these do nothing unless races are checked. */
#ifndef CUSHIM_MOCK_KNOWLEDGE_H
#define CUSHIM_MOCK_KNOWLEDGE_H

#include "mock/engine.h"

void mock_timeline_open(mock_stream *stream);
void mock_timeline_close(mock_stream *stream);
/* Whether a destroyed stream may serve as a new one without ordering the two. */
bool mock_stream_is_known_finished(const mock_stream *stream);

/* An operation follows all that the host knew when it was queued. */
void mock_note_queued(mock_op *op);
void mock_note_started(const mock_op *op);

/* The operation that is running, or the last of an idle stream. The clock is not a reference. */
static inline mock_stamp mock_stream_stamp(const mock_stream *stream) {
    return (mock_stamp){stream->clock, stream->timeline,
                        stream->head ? stream->head->number : stream->queued};
}

/* The rest of the stream happens after `stamp`. */
void mock_stream_follows(mock_stream *stream, const mock_stamp *stamp);
/* The stream has waited for something that the host may have set off after queuing the rest of it. So the
 * rest happens after the host's stores until now; and with the second, after all that the host knows now. */
void mock_stream_passes_gate(mock_stream *stream);
void mock_stream_follows_host(mock_stream *stream);
void mock_host_learns(const mock_stamp *stamp);

/* What the host knew when the oldest unfinished access was queued. Nothing in it can race any more. */
const mock_clock *mock_settled_clock(void);

#endif
