/* A launch from start to end. It begins on the calling thread, and the engine's threads join in if it lasts.
 */
#include "module.h"
#include "worker.h"

#include "util/numbers.h"

#include <fenv.h>
#include <string.h>

/* Warp instructions before other threads are woken: a shorter launch would only wait for them. */
enum { SOLO_START = 1 << 13 };

/* A thread takes several small blocks at once, so that it seldom touches the shared counter. */
enum { WARPS_PER_CLAIM = 512, CLAIMS_PER_THREAD = 32 };

/* The most that any device's multiprocessor holds. */
enum { RESIDENT_BLOCKS = 32, RESIDENT_WARPS = 64, RESIDENT_SHARED = 228 << 10 };

static void help(simt_job *job) {
    simt_grid *grid = CONTAINER_OF(job, simt_grid, job);
    worker w = {.has_helpers = true};
    fesetenv(FE_DFL_ENV);
    simt_work(grid, &w, UINT64_MAX, false);
    if (has_work(&w))
        atomic_store(&grid->is_abandoned, true);
    simt_free_worker(&w);
}

static uint64_t unclaimed_blocks(simt_grid *grid) {
    return grid->block_count - MIN(atomic_load(&grid->next_number), grid->block_count);
}

static void work_with_helpers(simt_grid *grid) {
    worker *own = &grid->own;
    simt_work(grid, own, own->instructions + SOLO_START, false);
    uint64_t wanted = MIN((uint64_t)divide_up(unclaimed_blocks(grid), grid->claim_size),
                          (uint64_t)simt_engine_threads(grid->engine) - 1);
    if (must_stop(grid))
        return;
    own->has_helpers = wanted != 0;
    if (wanted) {
        grid->job = (simt_job){.help = help, .wanted = (unsigned)wanted};
        simt_offer_job(grid->engine, &grid->job);
    }
    simt_work(grid, own, UINT64_MAX, false);
    if (wanted)
        simt_withdraw_job(grid->engine, &grid->job);
}

simt_status simt_grid_run(simt_grid *grid, uint64_t budget) {
    worker *own = &grid->own;
    uint64_t start = own->instructions = simt_advance_time(grid->engine, 0);
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    if (budget)
        simt_work(grid, own, start + MIN(budget, UINT64_MAX - start), true);
    else
        work_with_helpers(grid);
    fesetenv(&callers);
    simt_advance_time(grid->engine, own->instructions - start + grid->state.slept);
    grid->state.slept = 0;

    if (has_failed(&grid->state))
        return (simt_status)atomic_load(&grid->state.status);
    return has_work(own) || unclaimed_blocks(grid) || atomic_load(&grid->is_abandoned) ? SIMT_PAUSED
                                                                                       : SIMT_FINISHED;
}

static void plan(simt_grid *grid) {
    const simt_launch_state *state = &grid->state;
    const simt_launch *launch = &state->launch;
    uint64_t warps = divide_up((size_t)launch->block[0] * launch->block[1] * launch->block[2], WARP_SIZE);
    grid->block_count = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];

    /* A block that waits for the one before it must not find that one unstarted in another thread's claim. */
    uint64_t fair_share = grid->block_count / CLAIMS_PER_THREAD / simt_engine_threads(grid->engine);
    grid->claim_size = state->code->polls ? 1 : MAX(MIN(WARPS_PER_CLAIM / warps, fair_share), UINT64_C(1));

    uint64_t by_shared = RESIDENT_SHARED / MAX(state->shared_size, 1U);
    uint64_t each = MAX(MIN(MIN(RESIDENT_WARPS / warps, by_shared), (uint64_t)RESIDENT_BLOCKS), UINT64_C(1));
    atomic_init(&grid->room,
                (int64_t)(launch->is_cooperative ? grid->block_count : each * launch->multiprocessors));
}

static void announce_end(const simt_observers *observers) {
    for (unsigned i = 0; i < observers->count; i++)
        if (observers->items[i].hooks->launch_ended)
            observers->items[i].hooks->launch_ended(observers->items[i].user);
}

simt_grid *simt_grid_new(simt_engine *engine, simt_module *module, const simt_launch *launch,
                         const simt_host *host) {
    const simt_code *code =
        engine ? simt_module_code(module, launch->kernel, launch->observers.count != 0) : NULL;
    simt_grid *grid = code ? cushim_os_aligned_alloc(_Alignof(simt_grid), sizeof *grid) : NULL;
    if (!grid) {
        announce_end(&launch->observers);
        return NULL;
    }
    memset(grid, 0, sizeof *grid);
    grid->engine = engine;
    simt_launch_state *state = &grid->state;
    state->launch = *launch;
    state->launch.multiprocessors = MAX(launch->multiprocessors, 1U);
    state->host = *host;
    state->code = code;
    for (unsigned i = 0; i < launch->observers.count; i++) {
        const simt_observer *hooks = launch->observers.items[i].hooks;
        state->observed_spaces |= hooks->spaces;
        state->observes_shuffles |= hooks->shuffled_undefined != NULL;
        if (hooks->launch_started)
            hooks->launch_started(launch->observers.items[i].user, code->polls);
    }
    state->shared_size = code->kernel->shared_size + launch->dynamic_shared_size;
    state->stack_limit =
        code->kernel->is_recursive ? MAX(launch->stack_limit, code->kernel->stack_size) : UINT32_MAX;
    state->has_virtual_time = simt_engine_threads(engine) == 1;
    atomic_init(&state->status, SIMT_PAUSED);
    atomic_init(&state->memory_left, SIMT_MEMORY_LIMIT);
    plan(grid);
    return grid;
}

void simt_grid_interrupt(simt_grid *grid) {
    atomic_store(&grid->is_interrupted, true);
}

const simt_fault *simt_grid_fault(const simt_grid *grid) {
    return &grid->state.fault;
}

void simt_grid_free(simt_grid *grid) {
    if (!grid)
        return;
    simt_free_worker(&grid->own);
    announce_end(&grid->state.launch.observers);
    cushim_os_aligned_free(grid);
}
