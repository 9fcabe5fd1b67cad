#include "uninitialized.h"

#include "fault.h"
#include "mistakes.h"
#include "mock/check/checker.h"
#include "mock/report/kernel_memory.h"
#include "simt/lanes.h"
#include "written.h"

/* A struct's padding, and that of a pitched row, are shorter than this. */
enum { LONGEST_PADDING = 512 };

enum { REMEMBERED_REGIONS = 8, SMALLEST_ELEMENT = 4, USE_SEARCH_LIMIT = 4096 };

static const char remedy[] = "write or clear it first, or read only the part that was written";

/* Kernels that run as PTX */

typedef struct {
    uint64_t start, size;
    mock_bits *bits; /* null if all of it counts as written */
} known_memory;

typedef struct {
    known_memory shared;
    known_memory regions[REMEMBERED_REGIONS]; /* which the grid has pinned */
    unsigned next_region;
} block_state;

/* CUB and Thrust load whole tiles of shared memory, and then drop what lies past the data. Cooperative groups
 * use the shared memory that the driver reserves behind the kernel's own. */
static bool is_by_design(const mock_launch *launch, const simt_fault *read) {
    const mock_function *function = launch->function;
    const ptx_kernel *kernel = mock_image_kernel(function->module->image, function->symbol);
    const char *file = read->instruction->source.file, *name = function->symbol->name;
    return read->space == PTX_SPACE_SHARED &&
           (read->address >= kernel->shared_size + launch->shape.shared_bytes ||
            (file && (strstr(file, "/cub/") || strstr(file, "/thrust/"))) ||
            strstr(name, "_ZN3cub") == name || strstr(name, "_ZN6thrust") == name);
}

static void report_read(const mock_grid *grid, const simt_fault *read, uint64_t repeats) {
    if (is_by_design(grid->launch, read))
        return;
    mock_pending_report pending;
    mock_start_fault_report(&pending, CUSHIM_MOCK_FINDING_UNINITIALIZED, grid, read);
    char summary[128];
    snprintf(summary, sizeof summary, "a kernel reads %s memory that was never written",
             read->space == PTX_SPACE_SHARED ? "shared" : "device");
    pending.summary = summary;
    pending.remedy = remedy;
    pending.repeats = repeats;
    mock_report_kernel_memory(&pending, grid->launch, read->space, read->address, read->size);
    mock_report(&pending);
}

static const known_memory *memory_at(block_state *block, uint64_t address) {
    for (const known_memory *known = block->regions; known < block->regions + REMEMBERED_REGIONS; known++)
        if (address - known->start < known->size)
            return known;
    known_memory *found = &block->regions[block->next_region++ % REMEMBERED_REGIONS];
    mock_lock();
    mock_region *region = mock_region_outer(address);
    *found = region ? (known_memory){region->start, region->size, mock_written_bits(region)}
                    : (known_memory){address, 1, NULL};
    mock_unlock();
    return found;
}

/* Whether the code after a load computes with a register, and does not merely store it elsewhere. */
static bool is_computed_with(const ptx_instruction *load, uint32_t index) {
    for (const ptx_instruction *later = load + 1; later < load + USE_SEARCH_LIMIT; later++) {
        ptx_handler handler = later->opcode->handler;
        if (handler == PTX_HANDLER_return)
            break;
        for (uint32_t i = 0;
             handler != PTX_HANDLER_store && handler != PTX_HANDLER_move && i < later->operand_count; i++)
            if (later->operands[i].kind == PTX_OPERAND_REGISTER && later->operands[i].index == index &&
                !later->operands[i].is_destination)
                return true;
    }
    return false;
}

/* A wide load of partly written bytes may be the copy of a struct with its padding. So it counts only if a
 * whole element is unwritten, and is used. */
static bool uses_unwritten_element(const ptx_instruction *load, uint64_t written, uint32_t size) {
    const ptx_operand *targets = load->operands;
    if (load->opcode->handler != PTX_HANDLER_load || targets->kind != PTX_OPERAND_LIST)
        return false;
    uint32_t element = size / targets->index;
    for (uint32_t i = 0; element >= SMALLEST_ELEMENT && i < targets->index; i++)
        if (!(written >> i * element & low_bits(element)) &&
            targets->elements[i].kind == PTX_OPERAND_REGISTER &&
            is_computed_with(load, targets->elements[i].index))
            return true;
    return false;
}

static bool reads_memory(const simt_warp_access *access) {
    if (access->kind == SIMT_ATOMIC || access->kind == SIMT_REDUCTION)
        return access->kind == SIMT_ATOMIC || !PTX_HAS(access->place.instruction->opcode, exch);
    return access->kind == SIMT_LOAD;
}

static void note_reads(mock_mistakes *mistakes, const simt_warp_access *access, uint32_t lanes) {
    const mock_launch_shape *shape = &mistakes->grid->launch->shape;
    uint64_t block = access->place.block;
    uint32_t thread = access->place.warp * WARP_SIZE + first_lane(lanes);
    simt_fault read = {.instruction = access->place.instruction,
                       .block = {(uint32_t)(block % shape->grid.x),
                                 (uint32_t)(block / shape->grid.x % shape->grid.y),
                                 (uint32_t)(block / shape->grid.x / shape->grid.y)},
                       .thread = {thread % shape->block.x, thread / shape->block.x % shape->block.y,
                                  thread / shape->block.x / shape->block.y},
                       .space = access->space,
                       .address = access->addresses[first_lane(lanes)],
                       .size = access->size};
    mock_mistakes_add(mistakes, &read, (unsigned)__builtin_popcount(lanes));
}

static void access(void *mistakes, void *state, const simt_warp_access *access) {
    block_state *block = state;
    const known_memory *memory = &block->shared;
    bool reads = reads_memory(access);
    uint64_t all = low_bits(access->size), used = used_bytes_of(access);
    uint32_t bad_lanes = 0;
    FOR_LANES(lane, access->place.lanes) {
        uint64_t address = access->addresses[lane];
        if (access->space == PTX_SPACE_GLOBAL &&
            (memory == &block->shared || address - memory->start >= memory->size))
            memory = memory_at(block, address);
        uint64_t written = memory->bits ? bits_get(memory->bits, address - memory->start, access->size) : all;
        if (!(used & ~written))
            continue;
        if (reads && (!(used & written) ||
                      uses_unwritten_element(access->place.instruction, written | ~used, access->size)))
            bad_lanes |= 1U << lane;
        if (access->kind != SIMT_LOAD)
            bits_put(memory->bits, address - memory->start, access->size, all);
    }
    if (bad_lanes)
        note_reads(mistakes, access, bad_lanes);
}

static void block_started(void *mistakes, void *state, uint64_t number, uint32_t shared_size) {
    (void)mistakes, (void)number;
    known_memory *shared = &((block_state *)state)->shared;
    size_t bytes = (shared_size / BITS_PER_WORD + 1) * sizeof(mock_bits);
    if (!shared->bits)
        shared->bits = malloc(bytes);
    if (shared->bits)
        memset(shared->bits, 0, bytes);
}

static void block_state_freed(void *mistakes, void *state) {
    (void)mistakes;
    free(((block_state *)state)->shared.bits);
}

static void mbarrier(void *mistakes, void *state, const simt_place *place, uint32_t address,
                     simt_mbarrier_event event) {
    (void)mistakes, (void)place;
    mock_bits *bits = ((block_state *)state)->shared.bits;
    if (bits && event == SIMT_MBARRIER_INITIALISED)
        mock_bits_fill(bits, address, sizeof(uint64_t), true);
}

static void heap_allocated(void *mistakes, void *state, uint64_t address, uint64_t size) {
    (void)mistakes;
    const known_memory *heap = memory_at(state, address);
    if (heap->bits)
        mock_bits_fill(heap->bits, address - heap->start, size, false);
}

static void launch_ended(void *mistakes) {
    mock_mistakes_finish(mistakes);
    free(mistakes);
}

static void grid_starting(mock_grid *grid, simt_observers *observers) {
    static const simt_observer hooks = {.block_state_size = sizeof(block_state),
                                        .spaces = 1U << PTX_SPACE_GLOBAL | 1U << PTX_SPACE_SHARED,
                                        .block_started = block_started,
                                        .block_state_freed = block_state_freed,
                                        .launch_ended = launch_ended,
                                        .access = access,
                                        .mbarrier = mbarrier,
                                        .heap_allocated = heap_allocated};
    mock_mistakes *mistakes = malloc(sizeof *mistakes);
    if (!mistakes)
        return;
    *mistakes = (mock_mistakes){.grid = grid, .report = report_read};
    simt_add_observer(observers, &hooks, mistakes);
}

/* Downloads and stand-ins, which read whole ranges, padding and all */

static void check_range(const mock_submission *reader, const mock_range *range, const char *summary) {
    size_t offset, length = mock_find_unwritten(&offset, range, LONGEST_PADDING);
    if (!length || !mock_check_is_on(CUSHIM_MOCK_CHECK_FAULTS))
        return;
    const mock_region *region = range->region;
    mock_report(&(mock_pending_report){
        .kind = CUSHIM_MOCK_FINDING_UNINITIALIZED,
        .summary = summary,
        .remedy = remedy,
        .memory = {region->start, region->size, offset, length},
        .site_count = 2,
        .sites = {mock_call_site_of(ACTION_READ, &reader->origin, reader->stream->name),
                  mock_call_site_of(ACTION_ALLOCATE, &region->object.origin, 0)}});
}

static void copied(mock_submission *copy, const mock_range *to, const mock_range *from) {
    if (!to->region || is_host_addressed(to->region))
        check_range(copy, from, "a download reads device memory that was never written");
}

static void accessed(mock_submission *submission, const mock_range *range, mock_action action) {
    bool is_stand_in = submission->command->kernel && ((const mock_launch *)submission->command)->code.data;
    if (is_stand_in && action == ACTION_READ)
        check_range(submission, range, "a stand-in reads device memory that was never written");
}

void mock_uninitialized_check_start(void) {
    static const mock_observer observer = {
        .grid_starting = grid_starting, .copied = copied, .accessed = accessed};
    mock_written_start();
    mock_observer_add(&observer);
}
