#include "misuse.h"

#include "fault.h"
#include "mistakes.h"

static void report(const mock_grid *grid, const simt_fault *misuse, uint64_t repeats) {
    mock_pending_report pending;
    mock_start_fault_report(&pending, CUSHIM_MOCK_FINDING_FAULT, grid, misuse);
    pending.repeats = repeats;
    if (misuse->variable) {
        pending.variable = misuse->variable->name;
        pending.space = misuse->variable->space;
        pending.memory = (mock_finding_memory){0, misuse->variable_size, misuse->address, misuse->size};
    }
    mock_report(&pending);
}

static void misused(void *mistakes, void *state, const simt_fault *misuse, unsigned threads) {
    (void)state;
    mock_mistakes_add(mistakes, misuse, threads);
}

static void launch_ended(void *mistakes) {
    mock_mistakes_finish(mistakes);
    free(mistakes);
}

static void grid_starting(mock_grid *grid, simt_observers *observers) {
    static const simt_observer hooks = {.misused = misused, .launch_ended = launch_ended};
    static const simt_observer strict_hooks = {
        .misused = misused, .shuffled_undefined = misused, .launch_ended = launch_ended};
    mock_mistakes *mistakes = malloc(sizeof *mistakes);
    if (!mistakes)
        return;
    *mistakes = (mock_mistakes){.grid = grid, .report = report};
    simt_add_observer(observers, mock.options.strict ? &strict_hooks : &hooks, mistakes);
}

void mock_misuse_check_start(void) {
    static const mock_observer observer = {.grid_starting = grid_starting};
    mock_observer_add(&observer);
}
