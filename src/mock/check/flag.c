#include "flag.h"

#include "knowledge.h"
#include "race.h"

enum { HISTORY = 256 };

typedef struct {
    CUdeviceptr address;
    uint64_t before, after;
    mock_stamp stamp;
} flag_write;

static flag_write writes[HISTORY];
static size_t write_count;

/* The host or another process may read and write such a word where the mock cannot see it. */
static bool is_in_plain_view(const mock_range *word) {
    const mock_region *region = mock_region_at(word->start);
    return region && (is_host_addressed(region) || region->storage->header);
}

void mock_flag_written(const mock_op *op, const mock_range *word, uint64_t before, uint64_t after) {
    if (!mock_checks(CUSHIM_MOCK_CHECK_RACES))
        return;
    flag_write *write = &writes[write_count++ % HISTORY];
    mock_clock_drop(write->stamp.clock);
    *write = (flag_write){word->start, before, after, mock_stream_stamp(op->stream)};
    mock_clock_hold(write->stamp.clock);
    if (is_in_plain_view(word))
        mock_host_learns(&write->stamp);
}

/* A counter may have moved on since it first met the wait, but only that first write is sure to come before.
 */
static const flag_write *first_to_meet(const mock_op *op, CUdeviceptr address, uint64_t value,
                                       bool (*meets)(const mock_op *op, uint64_t value)) {
    const flag_write *first = NULL;
    for (size_t age = 1; age <= smaller(write_count, HISTORY) && meets(op, value); age++) {
        const flag_write *write = &writes[(write_count - age) % HISTORY];
        if (write->address != address)
            continue;
        if (write->after != value)
            return NULL; /* Something other than a value write has changed the word. */
        first = write;
        value = write->before;
    }
    return first;
}

typedef struct {
    mock_stream *stream;
    mock_span word;
} follower;

static bool follow_writer(mock_access *access, void *user) {
    const follower *waiting = user;
    if (access->action != ACTION_READ && mock_spans_overlap(&(mock_span){0}, &access->span, &waiting->word))
        mock_stream_follows(waiting->stream, &access->stamp);
    return true;
}

void mock_flag_met(const mock_op *op, const mock_range *word, uint64_t found,
                   bool (*meets)(const mock_op *op, uint64_t value)) {
    if (!mock_checks(CUSHIM_MOCK_CHECK_RACES))
        return;
    const flag_write *write = first_to_meet(op, word->start, found, meets);
    follower waiting = {op->stream, mock_span_in(word)};
    if (write)
        mock_stream_follows(op->stream, &write->stamp);
    else
        mock_shadow_visit(&word->region->shadow, waiting.word.start, mock_span_end(&waiting.word),
                          follow_writer, &waiting);
    if (!write || is_in_plain_view(word))
        mock_stream_follows_host(op->stream);
    else
        mock_stream_passes_gate(op->stream);
}

void mock_flags_clear(void) {
    for (size_t i = 0; i < smaller(write_count, HISTORY); i++) {
        mock_clock_drop(writes[i].stamp.clock);
        writes[i].stamp.clock = NULL;
    }
    write_count = 0;
}
