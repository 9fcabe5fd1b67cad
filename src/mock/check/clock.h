/* Vector clocks. Each stream has a timeline, on which its operations are ticks; a clock holds, for each
 * timeline, the last tick that happened before. What the host knows is one clock, on the board. */
#ifndef CUSHIM_MOCK_CLOCK_H
#define CUSHIM_MOCK_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* In place of a timeline: the board's sequence number when the host last let work go on that was already
 * queued, as by a callback or a flag. As a stream's timeline it means that the stream has none. */
enum { GATE = 0 };

/* Shared, and copied when one of several holders changes it. Null is the clock that knows nothing. */
typedef struct mock_clock {
    unsigned references;
    unsigned count;
    uint64_t version; /* of the board's clock, if this is a copy of that */
    uint64_t ticks[];
} mock_clock;

/* An operation, and with `clock` all that happened before it. */
typedef struct {
    mock_clock *clock;
    unsigned timeline;
    uint64_t tick;
} mock_stamp;

static inline uint64_t mock_clock_at(const mock_clock *clock, unsigned timeline) {
    return clock && timeline < clock->count ? clock->ticks[timeline] : 0;
}

static inline bool mock_is_before(const mock_stamp *earlier, const mock_stamp *later) {
    return earlier->tick <= (earlier->timeline == later->timeline
                                 ? later->tick
                                 : mock_clock_at(later->clock, earlier->timeline));
}

mock_clock *mock_clock_hold(mock_clock *clock);
void mock_clock_drop(mock_clock *clock);
void mock_clock_raise(mock_clock **clock, unsigned timeline, uint64_t tick);
void mock_clock_join(mock_clock **clock, const mock_stamp *stamp);

/* What the host knows now. Not a reference. */
mock_clock *mock_host_clock(void);
/* Says whether that was news. */
bool mock_host_clock_join(const mock_stamp *stamp);

/* Returns a timeline and the tick before its first, or GATE if there is none left. */
unsigned mock_timeline_take(uint64_t *tick);
void mock_timeline_give_back(unsigned timeline);
/* This process is ending, so all on its timelines counts as known. */
void mock_timelines_finish(void);
/* Whether another process ended, without a word, while this was not known to have finished. */
bool mock_tick_is_orphaned(unsigned timeline, uint64_t tick);
void mock_clocks_clear(void);

#endif
