#include "placement.h"

#include "cache.h"
#include "util/numbers.h"

#define PAGE ((size_t)2 << 20) /* the unit in which the driver allocates */
#define DEFAULT_SEGMENT ((size_t)64 << 20)

/* Each is a fraction of the capacity: 3 means a third. */
enum {
    ROOMY_POOL = 3,       /* a pool that holds less than this is roomy, and otherwise crowded */
    ROOMY_BLOCK = 128,    /* the largest block that gets a shared segment in a roomy pool */
    CROWDED_BLOCK = 1024, /* the same in a crowded pool */
    SHARED_SEGMENT = 32,  /* the largest shared segment */
    GIANT_SEGMENT = 8     /* a dedicated segment is giant if it is larger than this */
};

/* With `shares_large`, a block pins at most this many times its size, or DEFAULT_SEGMENT. */
enum { PINNED_MULTIPLE = 16 };

placement_rules cushim_placement_rules(size_t limit, size_t segment_bytes) {
    return (placement_rules){.segment_limit = segment_bytes ? block_size_for(segment_bytes) : DEFAULT_SEGMENT,
                             .capacity = limit,
                             .adapts = !segment_bytes};
}

static bool is_crowded(const placement_rules *rules, size_t reserved) {
    return reserved >= rules->capacity / ROOMY_POOL;
}

static size_t largest_shared_block(const placement_rules *rules, size_t reserved) {
    if (!rules->adapts)
        return rules->segment_limit;
    return MIN(rules->segment_limit,
               rules->capacity / (is_crowded(rules, reserved) ? CROWDED_BLOCK : ROOMY_BLOCK));
}

static size_t largest_shared_segment(const placement_rules *rules, const placement_usage *usage,
                                     size_t size) {
    if (!rules->adapts)
        return rules->segment_limit;
    size_t most = MIN(rules->segment_limit, rules->capacity / SHARED_SEGMENT);
    /* A crowded pool adds small segments, since each may end up pinned by one tiny block. But a stream with
     * very many blocks gets room for an eighth more of them, which keeps the driver calls few. */
    if (is_crowded(rules, usage->reserved) && usage->stream_blocks / 8 < most / size)
        most = MIN(most, MAX(rules->capacity / CROWDED_BLOCK, usage->stream_blocks / 8 * size));
    return block_size_for(most);
}

/* It normally doubles what the stream has. */
static size_t shared_segment_size(const placement_rules *rules, const placement_usage *usage, size_t size) {
    size_t grown = usage->stream_grown;
    size_t wanted = MAX(grown, PAGE);
    wanted = MIN(wanted, largest_shared_segment(rules, usage, size));
    wanted = MIN(wanted, usage->limit - usage->reserved);
    wanted = MAX(wanted, size);
    /* Under a limit, use a multiple of `size`, so that blocks of one size can fill the limit exactly. */
    if (usage->limit != SIZE_MAX)
        return wanted / size * size;
    /* If the cache has much free memory and only lacks a large enough block, more spare room would just raise
     * the peak. */
    size_t unused = grown - MIN(grown, usage->stream_live);
    if (size > SMALL_BLOCK && unused > wanted && unused > grown / 12)
        wanted = size;
    return wanted < PAGE ? wanted : round_up(wanted, PAGE);
}

/* Whole pages let a slightly larger block reuse the segment. They are not worth it under a limit, which
 * blocks must be able to fill exactly, nor if they add more than an eighth. */
size_t cushim_placement_dedicated_size(size_t limit, size_t size) {
    size_t pages = round_up(size, PAGE);
    return limit == SIZE_MAX && pages - size <= size / 8 ? pages : size;
}

size_t cushim_placement_largest_segment(size_t size) {
    size_t multiple = MIN(size, SIZE_MAX / 2 / PINNED_MULTIPLE) * PINNED_MULTIPLE;
    return MAX(DEFAULT_SEGMENT, round_up(multiple, PAGE));
}

static segment_plan plan_sharing_large(placement_rules rules, placement_usage usage, size_t size) {
    size_t largest = cushim_placement_largest_segment(size);
    rules.segment_limit = MIN(rules.segment_limit, largest);
    /* `stream_grown` does not count the large segments, and they should double too. */
    if (largest > DEFAULT_SEGMENT)
        usage.stream_grown = usage.reserved;
    size_t bytes = shared_segment_size(&rules, &usage, size);
    return (segment_plan){bytes, bytes > DEFAULT_SEGMENT};
}

segment_plan cushim_placement_plan(const placement_rules *rules, const placement_usage *usage, size_t size) {
    if (rules->shares_large)
        return plan_sharing_large(*rules, *usage, size);
    if (size > largest_shared_block(rules, usage->reserved))
        return (segment_plan){cushim_placement_dedicated_size(usage->limit, size), true};
    return (segment_plan){shared_segment_size(rules, usage, size), false};
}

bool cushim_placement_should_refill(const placement_rules *rules, size_t reserved, size_t size) {
    return rules->adapts && is_crowded(rules, reserved) && size <= largest_shared_block(rules, reserved);
}

size_t cushim_placement_loose_limit(const placement_rules *rules, size_t held) {
    size_t room = rules->capacity - MIN(held, rules->capacity);
    if (room >= MIN(DEFAULT_SEGMENT, rules->capacity / SHARED_SEGMENT))
        return SIZE_MAX;
    /* With `shares_large`, the smaller segments were made for several blocks. */
    return rules->shares_large ? rules->segment_limit : rules->capacity / GIANT_SEGMENT;
}

/* In a small pool one segment may be most of the capacity, and still no larger than a large pool's shared
 * ones. What a small block leaves of it serves nearly every later request. A large block must not
 * share it, or the next small one would lie in the middle. */
bool cushim_placement_may_share(const placement_rules *rules, size_t segment, size_t size) {
    return rules->adapts && segment >= rules->capacity / 2 && segment <= rules->segment_limit &&
           size <= largest_shared_block(rules, 0);
}

/* At least half of the memory that is not live must stay available for blocks of any size. The second bound
 * leaves room for the live bytes to grow. */
bool cushim_placement_may_waste(const placement_rules *rules, size_t segment, size_t size, size_t live,
                                size_t waste) {
    size_t not_live = rules->capacity - MIN(live, rules->capacity);
    return segment / 4 <= size && waste + (segment - size) <= MIN(not_live / 2, rules->capacity / 4);
}
