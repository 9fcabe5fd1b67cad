#include "harmless.h"

#include "simt/swap.h"

#include <string.h>

bool mock_is_harmless_load(const ptx_function *functions, const racing_access *a, const racing_access *b) {
    const racing_access *load = is_reading(a->kind) ? a : b, *other = load == a ? b : a;
    if (!is_reading(load->kind))
        return false;
    if (load->kind == RECORD_READ && PTX_HAS(other->instruction->opcode, cas) &&
        simt_is_guess_for_swap(functions, load->instruction))
        return true;
    /* A narrower write may be to a neighbour of the atomic. If it is not, it races with the swap too. */
    return element_bits(other->instruction) < element_bits(load->instruction) &&
           simt_may_load_enclosing_word(functions, load->instruction);
}

/* Thrust's unique() works in place, and each block reads the last key of the block before. If no key up to
 * there is removed, that block stores the key onto itself meanwhile. */
static bool is_key_before_tile(const char *kernel, const racing_access *read, const racing_access *write) {
    return read->block == write->block + 1 && strstr(kernel, "thrust") &&
           (strstr(kernel, "__unique") || strstr(kernel, "UniqueByKey") || strstr(kernel, "DeviceSelect"));
}

/* CUB's transform rounds a tile's bulk copy out to aligned addresses, and drops the padding. In place, the
 * padding is the output of a neighbouring block. */
static bool is_padding_of_tile(const char *kernel, const racing_access *read, const racing_access *write) {
    return read->instruction->opcode->handler == PTX_HANDLER_copy_bulk &&
           (read->block == write->block + 1 || write->block == read->block + 1) && strstr(kernel, "3cub") &&
           strstr(kernel, "transform_kernel");
}

/* CUB's NonTrivialRuns scatters the items that it discards to one slot for each warp, which nothing reads. */
static bool is_discarded_item(const char *kernel, const thread_race *race) {
    return race->space == PTX_SPACE_SHARED && race->earlier.kind == RECORD_WRITE &&
           race->later.kind == RECORD_WRITE && race->earlier.thread / 32 == race->later.thread / 32 &&
           strstr(kernel, "3cub") && strstr(kernel, "DeviceRleSweepKernel");
}

bool mock_is_harmless_in_library(const char *kernel, const thread_race *race) {
    const racing_access *read = race->earlier.kind == RECORD_READ ? &race->earlier : &race->later;
    const racing_access *write = read == &race->earlier ? &race->later : &race->earlier;
    if (read->kind != RECORD_READ)
        return is_discarded_item(kernel, race);
    return is_key_before_tile(kernel, read, write) || is_padding_of_tile(kernel, read, write);
}
