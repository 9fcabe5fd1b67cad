#include "flag.h"

#include "board.h"
#include "knowledge.h"
#include "race.h"

enum { HISTORY = 4096 };

typedef struct {
    CUdeviceptr address;
    uint64_t before, after;
    mock_stamp stamp;
    size_t previous; /* the number of the write before it with the same hash, or 0 */
} flag_write;

/* Writes are numbered from 1. */
static flag_write writes[HISTORY];
static size_t latest[HISTORY], write_count;

static size_t *latest_at(CUdeviceptr address) {
    return &latest[address * 0x9e3779b97f4a7c15U >> 52];
}

/* The host, or a process that is not on the board, may use such a word where the checks cannot see it. */
static bool is_in_plain_view(const mock_region *region) {
    return region && (is_host_addressed(region) || (region->storage->header && !mock_board_is_shared()));
}

void mock_flag_written(const mock_op *op, const mock_range *word, uint64_t before, uint64_t after) {
    if (!mock_checks(CUSHIM_MOCK_CHECK_RACES))
        return;
    flag_write *write = &writes[++write_count % HISTORY];
    mock_clock_drop(write->stamp.clock);
    *write = (flag_write){word->start, before, after, mock_stream_stamp(op->stream), *latest_at(word->start)};
    *latest_at(word->start) = write_count;
    mock_clock_hold(write->stamp.clock);
    if (is_in_plain_view(mock_region_at(word->start)))
        mock_host_learns(&write->stamp);
}

/* A counter may have moved on since it first met the wait, and only the write that made it do so is sure to
 * come before. Returns false if the history does not go back that far. */
static bool follow_first_to_meet(const mock_op *op, CUdeviceptr address, uint64_t value,
                                 bool (*meets)(const mock_op *op, uint64_t value)) {
    for (size_t number = *latest_at(address); number; number = writes[number % HISTORY].previous) {
        const flag_write *write = &writes[number % HISTORY];
        if (write_count - number >= HISTORY)
            return false;
        if (write->address != address)
            continue;
        if (write->after != value)
            break; /* Something other than a value write has set it. */
        if (!meets(op, write->before)) {
            mock_stream_follows(op->stream, &write->stamp);
            break;
        }
        value = write->before;
    }
    return true;
}

typedef struct {
    mock_stream *stream;
    mock_span word;
    bool signals_too;
} follower;

static bool follow_writer(mock_access *access, void *user) {
    const follower *waiting = user;
    if (access->action != ACTION_READ && (access->action != ACTION_SIGNAL || waiting->signals_too) &&
        mock_spans_overlap(&(mock_span){0}, &access->span, &waiting->word))
        mock_stream_follows(waiting->stream, &access->stamp);
    return true;
}

void mock_flag_met(const mock_op *op, const mock_range *word, uint64_t found,
                   bool (*meets)(const mock_op *op, uint64_t value)) {
    if (!mock_checks(CUSHIM_MOCK_CHECK_RACES) || op->stream->closed)
        return;
    follower waiting = {op->stream, mock_span_in(word), !follow_first_to_meet(op, word->start, found, meets)};
    mock_shadow_visit(&word->region->shadow, waiting.word.start, mock_span_end(&waiting.word), follow_writer,
                      &waiting);
    const mock_region *region = mock_region_at(word->start);
    if (region && region->storage->header && mock_board_is_shared()) {
        mock_span span = mock_span_of(word->start - region->start, word->width, 1, 0);
        mock_log_follow_writers(&region->storage->header->log, &span, &op->stream->clock);
    }
    if (is_in_plain_view(region))
        mock_stream_follows_host(op->stream);
    else
        mock_stream_passes_gate(op->stream);
}

void mock_flags_clear(void) {
    for (size_t number = 1; number <= smaller(write_count, HISTORY); number++) {
        mock_clock_drop(writes[number % HISTORY].stamp.clock);
        writes[number % HISTORY].stamp.clock = NULL;
    }
    if (write_count)
        memset(latest, 0, sizeof latest);
    write_count = 0;
}
