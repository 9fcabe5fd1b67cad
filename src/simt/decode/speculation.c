#include "speculation.h"

#include "operands.h"
#include "rows.h"
#include "semantics.h"
#include "uses.h"

#include <stdlib.h>

typedef struct {
    simt_observed_op observed;
    uint32_t row;
} deferred_load;

typedef struct deferred_use {
    simt_use use;
    deferred_load *load;
    const struct deferred_use *next;
} deferred_use;

/* For one instruction. */
typedef struct simt_speculation {
    deferred_load *load;
    const deferred_use *uses; /* the latest load first */
} simt_speculation;

static bool may_be_speculated(const decoder *d, const ptx_instruction *instruction) {
    const ptx_opcode *opcode = instruction->opcode;
    return opcode->handler == PTX_HANDLER_load &&
           (opcode->space == PTX_SPACE_SHARED || opcode->space == PTX_SPACE_GLOBAL) &&
           instruction->operands[1].kind == PTX_OPERAND_VARIABLE &&
           d->image->program->variables[instruction->operands[1].index].space == opcode->space &&
           semantics_of(opcode) == SIMT_WEAK;
}

static void study_load(decoder *d, simt_use_finder *finder, uint32_t at) {
    simt_use found[SIMT_USE_LIMIT];
    size_t count = simt_find_uses(finder, found, at);
    if (!count)
        return;
    deferred_load *load = simt_add_table(d, sizeof *load);
    deferred_use *uses = simt_add_table(d, count * sizeof *uses);
    if (!load || !uses)
        return;
    d->speculation[at].load = load;
    for (size_t i = 0; i < count; i++) {
        simt_speculation *user = &d->speculation[found[i].at];
        uses[i] = (deferred_use){found[i], load, user->uses};
        user->uses = &uses[i];
    }
    load->row = simt_new_row(d, ROW_PREDICATE);
    simt_add_step(d, STEP_COPY_PREDICATE, load->row, SIMT_ZERO_ROW, 0);
}

void simt_start_speculation(decoder *d) {
    const ptx_function *function = d->function->source;
    simt_use_finder *finder = simt_use_finder_new(function);
    d->speculation = calloc(function->instruction_count, sizeof *d->speculation);
    d->failed |= !finder || !d->speculation;
    d->instruction = function->instructions;
    d->guard = SIMT_ZERO_ROW;
    d->guard_flip = ALL_LANES;
    for (uint32_t at = 0; at < function->instruction_count && !d->failed; at++)
        if (may_be_speculated(d, &function->instructions[at]))
            study_load(d, finder, at);
    simt_use_finder_free(finder);
}

void simt_end_speculation(decoder *d) {
    free(d->speculation);
    d->speculation = NULL;
}

static simt_speculation current(const decoder *d) {
    return d->speculation ? d->speculation[d->instruction - d->function->source->instructions]
                          : (simt_speculation){0};
}

bool simt_defer_load(decoder *d, const simt_observed_op *observed) {
    deferred_load *load = current(d).load;
    if (!load)
        return false;
    load->observed = *observed;
    simt_add_step(d, STEP_NOT_PREDICATE, load->row, SIMT_ZERO_ROW, 0);
    return true;
}

/* In `a && b`, each of two loads could excuse the other. The source reads the first in any case. */
static const ptx_operand *condition_of(const deferred_use *all, const simt_use *use) {
    const ptx_operand *of_first_load = NULL;
    bool has_both_sides = false;
    for (const deferred_use *each = all; each; each = each->next)
        if (each->use.condition) {
            of_first_load = each->use.condition;
            has_both_sides |= of_first_load != use->condition;
        }
    return has_both_sides && use->condition == of_first_load ? NULL : use->condition;
}

void simt_add_deferred_loads(decoder *d) {
    for (const deferred_use *each = current(d).uses; each; each = each->next) {
        const simt_use *use = &each->use;
        if (use->drops) {
            simt_add_step(d, STEP_COPY_PREDICATE, each->load->row, SIMT_ZERO_ROW, 0);
            continue;
        }
        const ptx_operand *predicate = condition_of(current(d).uses, use);
        uint32_t condition = predicate ? simt_source_row(d, predicate, 0).row : SIMT_ZERO_ROW;
        simt_op *op = simt_add_op(d);
        op->rows[0] = each->load->row;
        op->rows[1] = condition;
        op->offset = predicate && use->when ? 0 : ALL_LANES;
        op->detail = (uintptr_t)&each->load->observed;
        if (use->is_guard) {
            op->guard = SIMT_ZERO_ROW;
            op->guard_flip = ALL_LANES;
        }
        simt_select_deferred_load(op, d->image->isa);
    }
}
