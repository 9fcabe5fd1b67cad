#include "kernels.h"

#include "free_order.h"
#include "verdict.h"

/* Blocks with less than this between them are neighbours. */
enum { NEIGHBOUR_GAP = 512 };
enum { KNOWN_RANGES = 8, MISTAKE_LIMIT = 16 };

typedef struct {
    mock_grid *grid;
    CUdeviceptr lowest, highest; /* around the arenas */
    /* It has read a word that may point into an arena, and so may rightly use blocks that it was not given.
     */
    atomic_bool has_read_a_pointer;
    /* The instructions that have been reported; the lock guards adding one. */
    const ptx_instruction *_Atomic mistaken[MISTAKE_LIMIT];
} observed_launch;

typedef struct {
    CUdeviceptr start, end;
} address_range;

/* Ranges in which any access is right, so that only the first access to each needs the lock. */
typedef struct {
    address_range ranges[KNOWN_RANGES];
    unsigned next;
} known_ranges;

static bool has_argument_within(const mock_launch *launch, CUdeviceptr first, CUdeviceptr last) {
    for (size_t at = 0; at + sizeof(CUdeviceptr) <= launch->function->symbol->size; at += sizeof(uint32_t)) {
        CUdeviceptr word;
        memcpy(&word, launch->arguments + at, sizeof word);
        if (word >= first && word <= last)
            return true;
    }
    return false;
}

/* An allocator leaves no gap between blocks, so an overrun may land in a live one. That shows if the kernel
 * can have had no pointer to that block, but was given the start of the block before it. Gives that one, or
 * null. */
static mock_block *overrun_neighbour(observed_launch *observed, const mock_block_verdict *verdict,
                                     uint64_t epoch) {
    const mock_launch *launch = observed->grid->launch;
    const tree_node *hit = &verdict->block->bytes;
    if (observed->has_read_a_pointer || has_argument_within(launch, hit->start, hit->end))
        return NULL;
    FOR_EACH_BLOCK(block, verdict->arena, hit->start - NEIGHBOUR_GAP, hit->start) {
        if (block != verdict->block && block_is_live_at(block, epoch) &&
            has_argument_within(launch, block->bytes.start, block->bytes.start))
            return block;
    }
    return NULL;
}

static mock_place place_of(const mock_launch *launch, const simt_place *place, unsigned lane) {
    cushim_dim grid = launch->shape.grid;
    cushim_dim size = launch->shape.block;
    uint32_t number = 32 * place->warp + lane;
    uint32_t block[3] = {(uint32_t)(place->block % grid.x), (uint32_t)(place->block / grid.x % grid.y),
                         (uint32_t)(place->block / grid.x / grid.y)};
    uint32_t thread[3] = {number % size.x, number / size.x % size.y, number / size.x / size.y};
    return mock_place_of(place->instruction, block, thread);
}

/* Gives MISTAKE_LIMIT if the instruction has been reported, or too many others have. */
static size_t free_place_for(observed_launch *observed, const ptx_instruction *instruction) {
    size_t at = 0;
    for (const ptx_instruction *other; at < MISTAKE_LIMIT && (other = observed->mistaken[at]); at++)
        if (other == instruction)
            return MISTAKE_LIMIT;
    return at;
}

/* The addresses around one that lies in no arena. */
static address_range range_outside_arenas(CUdeviceptr address, size_t size) {
    const mock_region *region = mock_region_at(address);
    address_range range = region ? (address_range){region->start, region->start + region->size}
                                 : (address_range){address, address + size};
    FOR_EACH_ARENA(arena, range.start, range.end) {
        if (arena->bytes.end <= address)
            range.start = MAX(range.start, arena->bytes.end);
        else if (arena->bytes.start > address)
            range.end = MIN(range.end, arena->bytes.start);
    }
    return range;
}

/* All of the block, unless another arena lies within it. */
static address_range range_in_block(const mock_block_verdict *verdict, CUdeviceptr address, size_t size) {
    const tree_node *bytes = &verdict->block->bytes;
    FOR_EACH_ARENA(arena, bytes->start, bytes->end) {
        if (arena->born > verdict->arena->born)
            return (address_range){address, address + size};
    }
    return (address_range){bytes->start, bytes->end};
}

/* Call it under the lock. Returns false if the access is wrong. */
static bool judge(observed_launch *observed, known_ranges *known, const simt_warp_access *access,
                  unsigned lane) {
    mock_grid *grid = observed->grid;
    CUdeviceptr address = access->addresses[lane];
    uint64_t epoch = *epoch_of(grid->submission);
    mock_action action = access->kind == SIMT_LOAD ? ACTION_READ : ACTION_WRITE;
    mock_block_verdict verdict = mock_judge_access(
        epoch, address, access->may_be_enclosing_word ? 1 : access->size, observed->has_read_a_pointer);
    mock_block *overrun = verdict.outcome == ACCESS_IS_RIGHT && verdict.block
                              ? overrun_neighbour(observed, &verdict, epoch)
                              : NULL;
    if (overrun)
        verdict = (mock_block_verdict){ACCESS_IS_OUT_OF_BOUNDS, overrun, verdict.arena};
    if (verdict.outcome == ACCESS_IS_RIGHT) {
        if (verdict.block)
            mock_block_note_use(verdict.block, grid->submission, action);
        known->ranges[known->next++ % KNOWN_RANGES] = verdict.block
                                                          ? range_in_block(&verdict, address, access->size)
                                                          : range_outside_arenas(address, access->size);
        return true;
    }
    size_t at = free_place_for(observed, access->place.instruction);
    if (at < MISTAKE_LIMIT) {
        observed->mistaken[at] = access->place.instruction;
        mock_place place = place_of(grid->launch, &access->place, lane);
        mock_report_block_access(&verdict, &grid->submission->origin, grid->submission->stream, action,
                                 address, access->size, &place);
    }
    return false;
}

/* The upper half of a pointer tells enough, and shows in a load of either width. It reads what other threads
 * of the kernel may be writing. */
__attribute__((no_sanitize("thread"))) static bool reads_a_pointer(const observed_launch *observed,
                                                                   const simt_warp_access *access) {
    typedef uint32_t __attribute__((aligned(1), may_alias)) word;
    uint32_t low = (uint32_t)(observed->lowest >> 32);
    uint32_t span = (uint32_t)(observed->highest >> 32) - low;
    for (uint32_t lanes = access->place.lanes; lanes; lanes &= lanes - 1) {
        const word *words = (const word *)access->hosts[__builtin_ctz(lanes)];
        for (uint32_t i = 0; i < access->size / sizeof(word); i++)
            if (words[i] - low <= span)
                return true;
    }
    return false;
}

static const address_range *find_known(const known_ranges *known, CUdeviceptr address, size_t size) {
    for (const address_range *range = known->ranges; range < known->ranges + KNOWN_RANGES; range++)
        if (address >= range->start && address + size <= range->end)
            return range;
    return NULL;
}

static void judge_lanes(observed_launch *observed, known_ranges *known, const simt_warp_access *access) {
    address_range last = {0};
    for (uint32_t lanes = access->place.lanes; lanes; lanes &= lanes - 1) {
        unsigned lane = (unsigned)__builtin_ctz(lanes);
        CUdeviceptr address = access->addresses[lane];
        if ((address >= last.start && address + access->size <= last.end) || address < observed->lowest ||
            address >= observed->highest)
            continue;
        const address_range *range = find_known(known, address, access->size);
        if (range) {
            last = *range;
            continue;
        }
        if (free_place_for(observed, access->place.instruction) == MISTAKE_LIMIT)
            return;
        mock_lock();
        bool is_right = judge(observed, known, access, lane);
        mock_unlock();
        if (!is_right)
            return;
    }
}

static void on_access(void *user, void *state, const simt_warp_access *access) {
    observed_launch *observed = user;
    if (access->space == PTX_SPACE_GLOBAL)
        judge_lanes(observed, state, access);
    if (access->kind != SIMT_STORE &&
        !atomic_load_explicit(&observed->has_read_a_pointer, memory_order_relaxed) &&
        reads_a_pointer(observed, access))
        observed->has_read_a_pointer = true;
}

void mock_blocks_observe_grid(mock_grid *grid, simt_observers *observers) {
    static const simt_observer hooks = {.block_state_size = sizeof(known_ranges),
                                        .spaces = 1U << PTX_SPACE_GLOBAL | 1U << PTX_SPACE_CONST,
                                        .access = on_access,
                                        .launch_ended = free};
    const mock_block_check *check = mock.block_check;
    observed_launch *observed = check->arenas.root ? calloc(1, sizeof *observed) : NULL;
    if (!observed)
        return;
    observed->grid = grid;
    observed->lowest = check->lowest;
    observed->highest = check->highest;
    simt_add_observer(observers, &hooks, observed);
}
