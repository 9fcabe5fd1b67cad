#include "clock.h"

#include "board.h"
#include "mock/state.h"

/* Each owner of a timeline starts at the next multiple of this. */
#define TICKS_PER_OWNER ((uint64_t)1 << 36)

enum { NOT_OURS, IDLE, IN_USE };
static unsigned char timelines[TIMELINE_LIMIT];
static mock_clock *host;

mock_clock *mock_clock_hold(mock_clock *clock) {
    if (clock)
        clock->references++;
    return clock;
}

void mock_clock_drop(mock_clock *clock) {
    if (clock && --clock->references == 0)
        free(clock);
}

/* Makes the clock the caller's alone, with room for `count` timelines. */
static bool own(mock_clock **clock, unsigned count) {
    const mock_clock *old = *clock;
    if (old && old->references == 1 && old->count >= count)
        return true;
    unsigned kept = old ? old->count : 0;
    count = count > kept ? count : kept;
    mock_clock *made = malloc(sizeof *made + count * sizeof *made->ticks);
    if (!made) {
        mock_give_up_races("there is no host memory");
        return false;
    }
    *made = (mock_clock){.references = 1, .count = count};
    for (unsigned i = 0; i < count; i++)
        made->ticks[i] = i < kept ? old->ticks[i] : 0;
    mock_clock_drop(*clock);
    *clock = made;
    return true;
}

void mock_clock_raise(mock_clock **clock, unsigned timeline, uint64_t tick) {
    if (tick > mock_clock_at(*clock, timeline) && own(clock, timeline + 1))
        (*clock)->ticks[timeline] = tick;
}

void mock_clock_join(mock_clock **clock, const mock_stamp *stamp) {
    const mock_clock *other = stamp->clock;
    unsigned count = other ? other->count : 0;
    unsigned first = 0;
    while (first < count && other->ticks[first] <= mock_clock_at(*clock, first))
        first++;
    if (first < count && own(clock, count))
        for (unsigned i = first; i < count; i++)
            if (other->ticks[i] > (*clock)->ticks[i])
                (*clock)->ticks[i] = other->ticks[i];
    if (stamp->timeline != GATE)
        mock_clock_raise(clock, stamp->timeline, stamp->tick);
}

mock_clock *mock_host_clock(void) {
    uint64_t version = board->version;
    if ((host && host->version == version) || !own(&host, board->timeline_count + 1))
        return host;
    host->version = version;
    for (unsigned i = 0; i < host->count; i++)
        host->ticks[i] = board->known[i];
    return host;
}

static bool make_known(unsigned timeline, uint64_t tick) {
    uint64_t known = board->known[timeline];
    while (known < tick)
        if (atomic_compare_exchange_weak(&board->known[timeline], &known, tick))
            return true;
    return false;
}

bool mock_host_clock_join(const mock_stamp *stamp) {
    bool news = stamp->timeline != GATE && make_known(stamp->timeline, stamp->tick);
    for (unsigned i = GATE + 1; stamp->clock && i < stamp->clock->count; i++)
        news |= make_known(i, stamp->clock->ticks[i]);
    /* Another process may have just made it known, and not yet have said so. */
    if (news || mock_board_is_shared())
        board->version++;
    return news;
}

static unsigned find_timeline(void) {
    for (unsigned i = GATE + 1; i <= board->timeline_count; i++)
        if (timelines[i] == IDLE)
            return i;
    for (unsigned i = GATE + 1; i < TIMELINE_LIMIT; i++)
        if (timelines[i] == NOT_OURS && mock_board_claim(i))
            return i;
    return GATE;
}

unsigned mock_timeline_take(uint64_t *tick) {
    unsigned timeline = find_timeline();
    if (timeline == GATE) {
        mock_give_up_races("there are more than 4095 streams");
        return GATE;
    }
    timelines[timeline] = IN_USE;
    unsigned count = board->timeline_count;
    while (count < timeline && !atomic_compare_exchange_weak(&board->timeline_count, &count, timeline))
        continue;
    *tick = (board->known[timeline] / TICKS_PER_OWNER + 1) * TICKS_PER_OWNER;
    mock_host_clock_join(&(mock_stamp){.timeline = timeline, .tick = *tick});
    return timeline;
}

void mock_timeline_give_back(unsigned timeline) {
    if (timeline != GATE)
        timelines[timeline] = IDLE;
}

void mock_timelines_finish(void) {
    for (unsigned i = GATE + 1; i <= board->timeline_count; i++)
        if (timelines[i] != NOT_OURS)
            mock_host_clock_join(
                &(mock_stamp){.timeline = i, .tick = board->known[i] | (TICKS_PER_OWNER - 1)});
}

bool mock_tick_is_orphaned(unsigned timeline, uint64_t tick) {
    uint64_t known = board->known[timeline];
    return known / TICKS_PER_OWNER != tick / TICKS_PER_OWNER ||
           (known < tick && timelines[timeline] == NOT_OURS && !mock_board_is_claimed_elsewhere(timeline));
}

void mock_clocks_clear(void) {
    mock_clock_drop(host);
    host = NULL;
    memset(timelines, NOT_OURS, sizeof timelines);
}
