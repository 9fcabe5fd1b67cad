#include "hang.h"

#include "board.h"
#include "mock/engine.h"
#include "report.h"

/* A host that has not asked for this long was doing something else, or was stopped. */
#define GAP_NS 2500000000U

static struct { uint64_t instance, progress, since, last; } stall;

static void report(const mock_op *held) {
    char summary[128];
    snprintf(summary, sizeof summary, "a wait was not met in %u ms, during which no work ran",
             mock.options.hang_milliseconds);
    mock_draft draft = {
        .kind = CUSHIM_MOCK_FINDING_HANG,
        .summary = summary,
        .remedy = held && held->type->waits_for_anything
                      ? "write the value from the host, or from a stream that is not itself behind the wait"
                      : "see that the process which recorded the event lives until the record has run"};
    if (held)
        draft.parties[draft.party_count++] = mock_party_of(ACTION_WAIT, &held->origin, held->stream->name);
    draft.parties[draft.party_count++] = mock_party_of(ACTION_LEARN, &mock.origin, 0);
    mock_report(&draft);
}

void mock_note_progress(void) {
    /* Any change will do, so processes may overwrite each other. */
    if (mock_checks(CUSHIM_MOCK_CHECK_HANGS))
        atomic_store_explicit(&board->progress, board->progress + 1, memory_order_relaxed);
}

/* Other work may yet meet such a wait, so this is no finding. */
static void remark_on_long_waits(uint64_t now, uint64_t limit) {
    for (mock_stream *stream = mock_busy_streams(); stream; stream = stream->next_busy) {
        mock_op *held = stream->head;
        if (!held->type->waits_for_anything || held->stalled_at == UINT64_MAX)
            continue;
        if (!held->stalled_at)
            held->stalled_at = now;
        if (now - held->stalled_at < 2 * limit)
            continue;
        mock_say("%s on %s has not been met for %u ms, while other work runs",
                 cushim_slot_name(held->origin.slot), mock_name_stream(stream->name).text,
                 2 * mock.options.hang_milliseconds);
        held->stalled_at = UINT64_MAX;
    }
}

bool mock_note_stall(bool elsewhere) {
    if (!mock_checks(CUSHIM_MOCK_CHECK_HANGS))
        return false;
    uint64_t now = mock_now();
    uint64_t limit = (uint64_t)mock.options.hang_milliseconds * 1000000U;
    if (mock_engine_is_running())
        mock_note_progress();
    uint64_t progress = board->progress;
    if (stall.instance != mock.serial || stall.progress != progress || now - stall.last > GAP_NS)
        stall.since = now;
    stall.instance = mock.serial;
    stall.progress = progress;
    stall.last = now;
    if (now - stall.since < limit) {
        remark_on_long_waits(now, limit);
        return false;
    }
    stall.since = now;
    bool found = false;
    for (const mock_stream *stream = mock_busy_streams(); stream; stream = stream->next_busy)
        if (stream->head->type->polled) {
            report(stream->head);
            mock_fault(stream->object.context, CUDA_ERROR_LAUNCH_TIMEOUT);
            found = true;
        }
    if (elsewhere && !found)
        report(NULL);
    return found || elsewhere;
}
