#include "bounds.h"

#include "operands.h"
#include "provenance.h"
#include "rows.h"
#include "simt/misuse.h"
#include "simt/swap.h"
#include "util/numbers.h"

enum { MATRIX_ROW_SIZE = 16, ROWS_PER_MATRIX = 8 };

/* Sets what `out` says of the access, and returns its address. Null for an instruction that is not checked.
 */
static const ptx_operand *describe(simt_bounds *out, const ptx_instruction *instruction) {
    const ptx_opcode *opcode = instruction->opcode;
    const ptx_operand *operands = instruction->operands;
    *out = (simt_bounds){.lanes = ALL_LANES,
                         .is_write =
                             opcode->handler != PTX_HANDLER_load && opcode->handler != PTX_HANDLER_ldmatrix};
    switch (opcode->handler) {
    case PTX_HANDLER_load:
    case PTX_HANDLER_store:
    case PTX_HANDLER_atom:
    case PTX_HANDLER_red:
        out->access_size = opcode->vector_length * ptx_type_bits(opcode->types[0]) / 8;
        break;
    case PTX_HANDLER_ldmatrix:
    case PTX_HANDLER_stmatrix:
        out->access_size = MATRIX_ROW_SIZE;
        out->lanes >>= WARP_SIZE - ROWS_PER_MATRIX * (PTX_HAS(opcode, x4) ? 4 : PTX_HAS(opcode, x2) ? 2 : 1);
        break;
    case PTX_HANDLER_copy_async:
        out->access_size = (uint32_t)operands[2].value;
        break;
    default:
        return NULL;
    }
    return &operands[!operands[0].is_address];
}

static bool is_checkable(const ptx_variable *variable) {
    bool is_in_no_frame = variable->space == PTX_SPACE_LOCAL && variable->function == PTX_NO_INDEX;
    return !variable->is_opaque && !is_in_no_frame && variable->size <= INT32_MAX &&
           (variable->size || variable->is_dynamic_shared);
}

/* Gives the row that the object's address counts from, and `*offset` from that. */
static uint32_t find_start(decoder *d, int64_t *offset, const simt_object *object) {
    const ptx_variable *variable = &d->image->program->variables[object->variable];
    ptx_operand start = {.kind = PTX_OPERAND_VARIABLE, .index = object->variable, .value = object->offset};
    uint32_t row = simt_address_row(d, offset, &start, ROW_64);
    /* The kernel's frame starts at 0, also for the functions that it calls. */
    return variable->function == d->code->kernel->functions[0] ? SIMT_ZERO_ROW : row;
}

void simt_add_bounds_check(decoder *d) {
    const ptx_opcode *opcode = d->instruction->opcode;
    const ptx_program *program = d->image->program;
    simt_bounds bounds;
    simt_object object;
    const ptx_operand *address = describe(&bounds, d->instruction);
    if (!address || !simt_object_of(d->provenance, &object,
                                    (uint32_t)(d->function->source - program->functions), address))
        return;
    bounds.variable = &program->variables[object.variable];
    bounds.size = (uint32_t)object.size;
    if (!is_checkable(bounds.variable))
        return;
    uint32_t element_size = bounds.access_size / opcode->vector_length;
    /* A compiler may load three aligned elements as a vector of four. */
    if (!bounds.is_write && opcode->vector_length > 2 && bounds.variable->alignment >= bounds.access_size &&
        (bounds.size + element_size) % bounds.access_size == 0)
        bounds.slack = element_size;
    /* The word that encloses an atomic char or short need only start within the variable. */
    if (is_word_swap(d->instruction) || simt_may_load_enclosing_word(program->functions, d->instruction))
        bounds.slack = bounds.access_size - 1;
    if (address->kind == PTX_OPERAND_VARIABLE &&
        (bounds.variable->space == PTX_SPACE_PARAM ||
         (address->value < bounds.size && address->value + bounds.access_size <= bounds.size + bounds.slack)))
        return;

    int64_t start, offset;
    uint32_t start_row = find_start(d, &start, &object);
    bool is_narrow = start_row == SIMT_ZERO_ROW && address->kind == PTX_OPERAND_REGISTER &&
                     row_kind_of(register_type(d, address)) == ROW_32;
    uint32_t row = simt_address_row(d, &offset, address, is_narrow ? ROW_32 : ROW_64);
    simt_bounds *kept = simt_add_table(d, sizeof *kept);
    if (!kept)
        return;
    *kept = bounds;
    simt_op *op = simt_add_op(d);
    op->rows[0] = row;
    op->rows[1] = start_row;
    op->offset = (uint32_t)offset - (uint32_t)start;
    op->detail = (uintptr_t)kept;
    (is_narrow ? simt_select_bounds_32 : simt_select_bounds_64)(op, d->image->isa);
}
