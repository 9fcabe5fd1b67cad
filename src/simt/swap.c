#include "swap.h"

#include <string.h>

/* How many instructions may lie between a load and the compare-and-swap that it guesses for. */
enum { GUESS_DISTANCE = 64 };

/* With -G, atomicCAS() is a function that is called. */
static bool is_swap(const ptx_function *functions, const ptx_instruction *instruction) {
    if (instruction->opcode->handler == PTX_HANDLER_atom)
        return PTX_HAS(instruction->opcode, cas);
    return instruction->opcode->is_call && instruction->operands[1].kind == PTX_OPERAND_FUNCTION &&
           strstr(functions[instruction->operands[1].index].name, "tomicCAS");
}

bool simt_is_guess_for_swap(const ptx_function *functions, const ptx_instruction *load) {
    /* Every function ends with a ret that has no guard. */
    const ptx_instruction *next = load;
    for (int i = 0; i < GUESS_DISTANCE && (next->opcode->handler != PTX_HANDLER_return || next->guard); i++)
        if (is_swap(functions, ++next))
            return true;
    return false;
}

bool simt_may_load_enclosing_word(const ptx_function *functions, const ptx_instruction *instruction) {
    const ptx_opcode *opcode = instruction->opcode;
    if (opcode->handler != PTX_HANDLER_load || opcode->vector_length != 1)
        return false;
    if (PTX_HAS(opcode, relaxed) || PTX_HAS(opcode, acquire))
        return opcode->types[0] == PTX_TYPE_b16 || opcode->types[0] == PTX_TYPE_b32;
    return element_bits(instruction) == 32 && simt_is_guess_for_swap(functions, instruction);
}
