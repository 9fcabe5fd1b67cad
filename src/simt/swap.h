/* Recognises the atomics that programs and libraries build from a load and a loop of compare-and-swap. One on
 * a char or a short is made on the aligned word that encloses it, whose other bytes it leaves as they are. */
#ifndef CUSHIM_SIMT_SWAP_H
#define CUSHIM_SIMT_SWAP_H

#include "ptx/program.h"

/* Whether a compare-and-swap closely follows a load, which gives it its first guess. A stale guess only costs
 * a retry. `functions` are those of the instruction's program. */
bool simt_is_guess_for_swap(const ptx_function *functions, const ptx_instruction *load);

/* Whether it is a load that may stand for one of a char or a short: a guess of 32 bits, or a load as
 * libcu++'s atomics make it. */
bool simt_may_load_enclosing_word(const ptx_function *functions, const ptx_instruction *instruction);

/* The width of what an access moves, or of one element of a vector. */
static inline unsigned element_bits(const ptx_instruction *access) {
    ptx_handler handler = access->opcode->handler;
    bool is_typed = handler == PTX_HANDLER_load || handler == PTX_HANDLER_store ||
                    handler == PTX_HANDLER_atom || handler == PTX_HANDLER_red;
    return is_typed ? ptx_type_bits(access->opcode->types[0]) : 128;
}

static inline bool is_word_swap(const ptx_instruction *instruction) {
    return instruction->opcode->handler == PTX_HANDLER_atom &&
           instruction->opcode->types[0] == PTX_TYPE_b32 && PTX_HAS(instruction->opcode, cas);
}

/* A bit for each byte that a swap of these words leaves as it is. 0 if it changes both halves, since it then
 * stands for no narrower atomic. */
static inline uint8_t bytes_kept_by_swap(uint32_t expected, uint32_t desired) {
    uint32_t changed = expected ^ desired;
    if (changed >> 16 && changed << 16)
        return 0;
    uint8_t kept = 0;
    for (unsigned byte = 0; byte < 4; byte++)
        kept |= (uint8_t)(((changed >> 8 * byte & 0xff) == 0) << byte);
    return kept;
}

#endif
