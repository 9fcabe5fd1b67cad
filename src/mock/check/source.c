#include "source.h"

#include "board.h"
#include "knowledge.h"
#include "mock/ipc_event.h"
#include "race.h"

/* A stream that gets further ahead of the host than this has its oldest watch ended. */
enum { WATCH_LIMIT = 4096, LOOK_BACK = 16 };

typedef struct mock_watch watch;
struct mock_watch {
    watch *next;
    watch *older, **link; /* among its allocation's; null once it has had its last look */
    mock_range range;
    uint64_t hash;
    mock_stamp stamp; /* of the copy */
    uintptr_t stream;
    mock_origin origin;
};

static mock_stream *watching;

/* It reads while the program may be writing, which is what it is there to notice. */
__attribute__((no_sanitize("address", "thread"), noinline)) static uint64_t
hash_row(uint64_t hash, const unsigned char *row, size_t bytes) {
    typedef uint64_t __attribute__((aligned(1), may_alias)) word;
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    uint64_t lanes[4] = {hash, 1, 2, 3};
    for (; bytes >= sizeof lanes; bytes -= sizeof lanes, row += sizeof lanes)
        for (int i = 0; i < 4; i++)
            lanes[i] = (lanes[i] ^ lanes[i] >> 32 ^ ((const word *)row)[i]) * odd;
    hash = lanes[0];
    for (int i = 1; i < 4; i++)
        hash = (hash ^ hash >> 32 ^ lanes[i]) * odd;
    for (; bytes >= sizeof(word); bytes -= sizeof(word), row += sizeof(word))
        hash = (hash ^ hash >> 32 ^ *(const word *)row) * odd;
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ row[i]) * odd;
    return hash;
}

uint64_t mock_source_hash(const mock_range *range) {
    const unsigned char *first = (const unsigned char *)mock_range_open(range, USE_READ);
    uint64_t hash = 0;
    for (size_t row = 0; first && row < range->height; row++)
        hash = hash_row(hash, first + row * range->pitch, range->width);
    return hash;
}

typedef struct {
    mock_span span;
    const mock_stamp *since;
    bool found;
} write_search;

static bool find_write(mock_access *access, void *user) {
    write_search *search = user;
    search->found |= access->action != ACTION_READ && !mock_is_before(&access->stamp, search->since) &&
                     mock_spans_overlap(&(mock_span){0}, &access->span, &search->span);
    return true;
}

/* A change may also be the work of a stream; if that was unordered, it has been reported as a race. */
static void judge_change(const watch *changed, const mock_stamp *since) {
    mock_region *region = changed->range.region;
    write_search search = {.span = mock_span_in(&changed->range), .since = since};
    mock_shadow_visit(&region->shadow, search.span.start, mock_span_end(&search.span), find_write, &search);
    /* Registered memory may be shared, and written by the streams of another process. */
    if (search.found || (region->kind == REGION_REGISTERED && mock_has_signals()) ||
        mock_stranger_may_know(&changed->stamp))
        return;
    char remedy[256];
    snprintf(remedy, sizeof remedy,
             "before changing it, call cuStreamSynchronize on %s, or cuEventSynchronize on an event recorded "
             "there after the copy",
             mock_name_stream(changed->stream).text);
    mock_report(&(mock_draft){
        .kind = CUSHIM_MOCK_FINDING_SOURCE_CHANGED,
        .summary = "the host changed the pinned source of a copy before it knew that the copy had finished",
        .remedy = remedy,
        .place = {region->start, region->size, search.span.start, range_extent(&changed->range)},
        .party_count = 2,
        .parties = {mock_party_of(ACTION_READ, &changed->origin, changed->stream),
                    mock_party_of(ACTION_ALLOCATE, &region->object.origin, 0)}});
}

static void conclude(watch *one, bool look) {
    if (!one->link)
        return;
    *one->link = one->older;
    if (one->older)
        one->older->link = one->link;
    one->link = NULL;
    if (look && one->range.region->object.handle && mock_source_hash(&one->range) != one->hash)
        judge_change(one, &one->stamp);
}

void mock_sources_before_write(const mock_range *range) {
    if (mock_board_is_shared())
        mock_sources_settle(false);
    mock_span written = mock_span_in(range);
    watch *one = range->region->watches;
    for (int i = 0; one && i < LOOK_BACK; i++) {
        watch *older = one->older;
        mock_span read = mock_span_in(&one->range);
        if (mock_spans_overlap(&(mock_span){0}, &read, &written))
            conclude(one, true);
        one = older;
    }
}

static void end_oldest(mock_stream *stream, bool look) {
    watch *oldest = stream->watches.first;
    stream->watches.first = oldest->next;
    stream->watches.count--;
    conclude(oldest, look);
    mock_clock_drop(oldest->stamp.clock);
    mock_drop(oldest->range.region);
    free(oldest);
}

void mock_source_watch(const mock_op *copy, const mock_range *range, const uint64_t *hash) {
    mock_stream *stream = copy->stream;
    watch *added = stream->closed ? NULL : malloc(sizeof *added);
    if (!added)
        return;
    *added = (watch){NULL,
                     range->region->watches,
                     &range->region->watches,
                     *range,
                     mock_source_hash(range),
                     mock_stream_stamp(stream),
                     stream->name,
                     copy->origin};
    if (added->older)
        added->older->link = &added->older;
    range->region->watches = added;
    mock_hold(range->region);
    mock_clock_hold(added->stamp.clock);
    if (hash && *hash != added->hash && mock_clock_at(stream->clock, GATE) < copy->sequence)
        judge_change(added, &(mock_stamp){.clock = copy->known});

    if (!stream->watches.listed) {
        stream->watches.listed = true;
        stream->watches.next_stream = watching;
        watching = stream;
    }
    *(stream->watches.first ? &stream->watches.last->next : &stream->watches.first) = added;
    stream->watches.last = added;
    if (++stream->watches.count > WATCH_LIMIT)
        end_oldest(stream, false);
}

void mock_sources_settle(bool look) {
    for (mock_stream **link = &watching; *link;) {
        mock_stream *stream = *link;
        while (stream->watches.first && stream->watches.first->stamp.tick <= board->known[stream->timeline])
            end_oldest(stream, look);
        stream->watches.listed = stream->watches.first;
        if (stream->watches.listed)
            link = &stream->watches.next_stream;
        else
            *link = stream->watches.next_stream;
    }
}

void mock_sources_finish(void) {
    mock_sources_settle(false);
    for (mock_stream *stream = watching; stream; stream = stream->watches.next_stream)
        while (stream->watches.first)
            end_oldest(stream, true);
}

void mock_sources_forget(mock_stream *stream) {
    while (stream->watches.first)
        end_oldest(stream, false);
    mock_sources_settle(false);
}
