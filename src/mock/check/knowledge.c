#include "knowledge.h"

#include "board.h"
#include "source.h"

void mock_timeline_open(mock_stream *stream) {
    if (mock_checks(CUSHIM_MOCK_CHECK_RACES))
        stream->timeline = mock_timeline_take(&stream->queued);
}

void mock_timeline_close(mock_stream *stream) {
    mock_sources_forget(stream);
    mock_timeline_give_back(stream->timeline);
    mock_clock_drop(stream->clock);
    stream->timeline = GATE;
    stream->clock = NULL;
}

bool mock_stream_is_known_finished(const mock_stream *stream) {
    return !mock_checks(CUSHIM_MOCK_CHECK_RACES) ||
           mock_clock_at(mock_host_clock(), stream->timeline) >= stream->queued;
}

void mock_note_queued(mock_op *op) {
    if (!mock_checks(CUSHIM_MOCK_CHECK_RACES))
        return;
    op->known = mock_clock_hold(mock_host_clock());
    op->sequence = ++board->sequence;
}

void mock_note_started(const mock_op *op) {
    if (op->known && op->known->version != op->stream->host_version) {
        op->stream->host_version = op->known->version;
        mock_stream_follows(op->stream, &(mock_stamp){.clock = op->known});
    }
}

void mock_stream_follows(mock_stream *stream, const mock_stamp *stamp) {
    if (mock_checks(CUSHIM_MOCK_CHECK_RACES) && !stream->closed)
        mock_clock_join(&stream->clock, stamp);
}

void mock_stream_passes_gate(mock_stream *stream) {
    if (mock_checks(CUSHIM_MOCK_CHECK_RACES) && !stream->closed)
        mock_clock_raise(&stream->clock, GATE, ++board->sequence);
}

void mock_stream_follows_host(mock_stream *stream) {
    if (mock_checks(CUSHIM_MOCK_CHECK_RACES))
        mock_stream_follows(stream, &(mock_stamp){.clock = mock_host_clock()});
    mock_stream_passes_gate(stream);
}

void mock_host_learns(const mock_stamp *stamp) {
    if (!mock_checks(CUSHIM_MOCK_CHECK_RACES))
        return;
    /* What another process learnt, this one may have heard of at any time since. */
    if (mock_board_is_shared())
        mock_sources_settle(false);
    if (mock_host_clock_join(stamp))
        mock_sources_settle(true);
}

const mock_clock *mock_settled_clock(void) {
    const mock_clock *oldest = mock_host_clock();
    for (const mock_stream *stream = mock_busy_streams(); stream && oldest; stream = stream->next_busy) {
        const mock_op *op = stream->head;
        while (op && op->type->only_orders)
            op = op->next;
        if (op && (!op->known || op->known->version < oldest->version))
            oldest = op->known;
    }
    return oldest;
}
