#include "observe.h"

#include "semantics.h"
#include "simt/announce.h"
#include "simt/swap.h"
#include "speculation.h"

#include <string.h>

/* Compilers read .x, .y and .z with one load of four elements. nvcc marks the fourth by a .pragma, and clang
 * only never reads its register. A load of which nothing is used was not widened, and counts in full. */
static uint16_t unused_bytes_of(const decoder *d, const ptx_instruction *load) {
    const ptx_operand *targets = load->operands;
    uint32_t element_size = ptx_type_bits(load->opcode->types[0]) / 8, unused = load->unused_bytes;
    uint32_t all = (1U << element_size * load->opcode->vector_length) - 1;
    for (uint32_t i = 0; targets->kind == PTX_OPERAND_LIST && i < targets->index; i++)
        if (targets->elements[i].kind != PTX_OPERAND_REGISTER ||
            !d->registers[targets->elements[i].index].is_read)
            unused |= ((1U << element_size) - 1) << i * element_size;
    return (unused & all) == all ? 0 : (uint16_t)(unused & all);
}

void simt_observe_op(decoder *d, simt_op *op) {
    const ptx_opcode *opcode = op->instruction->opcode;
    simt_access_kind kind = SIMT_REDUCTION;
    switch (opcode->handler) {
    case PTX_HANDLER_load:
        kind = SIMT_LOAD;
        break;
    case PTX_HANDLER_store:
        kind = SIMT_STORE;
        break;
    case PTX_HANDLER_atom:
        kind = op->rows[0] == SIMT_SINK_ROW ? SIMT_REDUCTION : SIMT_ATOMIC;
        break;
    case PTX_HANDLER_red:
        break;
    case PTX_HANDLER_fence:
        /* A proxy fence orders nothing between threads. */
        if (strstr(opcode->text, ".proxy"))
            return;
        break;
    default:
        return;
    }
    simt_observed_op observed = {.op = *op,
                                 .kind = kind,
                                 .semantics = semantics_of(opcode),
                                 .scope = scope_of(opcode),
                                 .is_word_swap = is_word_swap(op->instruction)};
    observed.may_be_enclosing_word =
        observed.is_word_swap || simt_may_load_enclosing_word(d->image->program->functions, op->instruction);
    if (kind == SIMT_LOAD && observed.semantics == SIMT_WEAK)
        observed.unused_bytes = unused_bytes_of(d, op->instruction);
    if (opcode->space == PTX_SPACE_PARAM || simt_defer_load(d, &observed))
        return;
    simt_observed_op *kept = simt_add_table(d, sizeof *kept);
    if (!kept)
        return;
    *kept = observed;
    op->detail = (uintptr_t)kept;
    simt_select_observed(op, d->image->isa);
}
