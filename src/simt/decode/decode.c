#include "decode.h"

#include "bounds.h"
#include "instruction.h"
#include "loops.h"
#include "operands.h"
#include "provenance.h"
#include "rows.h"
#include "simt/address.h"
#include "simt/control/watch.h"
#include "speculation.h"

#include <stdlib.h>

/* Until the function is decoded, a branch's distances are the blocks that it goes to. */
static void add_branch(decoder *d, uint32_t target) {
    simt_op *op = simt_add_op(d);
    op->offset = target;
    simt_select_branch(op, d->image->isa);
}

static void add_indexed_branch(decoder *d, const block_layout *layout, uint32_t from) {
    const ptx_operand *labels = &d->instruction->operands[1];
    int64_t *targets = simt_add_table(d, labels->index * sizeof *targets);
    for (uint32_t i = 0; targets && i < labels->index; i++)
        targets[i] = route(layout, from, layout->block_at[labels->elements[i].index]);
    uint32_t index_row = simt_source_row(d, &d->instruction->operands[0], 0).row;
    simt_op *op = simt_add_op(d);
    op->rows[0] = index_row;
    op->detail = (uintptr_t)targets;
    simt_select_branch_indexed(op, d->image->isa);
}

/* `starts` has the first op of each block, and the end of the last. */
static void resolve_branches(decoder *d, const uint32_t *starts, uint32_t block_count) {
    simt_op plain, indexed;
    simt_select_branch(&plain, d->image->isa);
    simt_select_branch_indexed(&indexed, d->image->isa);
    for (uint32_t at = starts[0]; at < starts[block_count]; at++) {
        simt_op *op = &d->code->ops[at];
        if (op->run == plain.run)
            op->offset = (int64_t)starts[op->offset] - at;
        int64_t *targets = (int64_t *)(uintptr_t)op->detail;
        for (uint32_t i = 0; op->run == indexed.run && i < op->instruction->operands[1].index; i++)
            targets[i] = (int64_t)starts[targets[i]] - at;
    }
}

/* With no guard, the row of zeros is flipped. */
static void set_guard(decoder *d, const ptx_operand *guard) {
    /* The only other guard is %is_explicit_cluster, which is false. */
    bool is_register = guard && guard->kind == PTX_OPERAND_REGISTER;
    d->guard = is_register ? simt_use_register(d, guard->index)->rows[0] : SIMT_ZERO_ROW;
    d->guard_flip = !guard || guard->is_negated ? ALL_LANES : 0;
}

static void add_count(decoder *d, const ptx_operand *guard, _Atomic uint64_t *count) {
    set_guard(d, guard);
    simt_op *op = simt_add_op(d);
    op->detail = (uintptr_t)count;
    simt_select_count(op, d->image->isa);
}

static void count_instruction(decoder *d, uint32_t index, bool starts_block) {
    const ptx_function *function = d->function->source;
    simt_counts *counts = &d->image->counts[function - d->image->program->functions][index];
    const ptx_operand *guard = d->instruction->guard;
    if (starts_block || guard || simt_starts_line(function, index))
        add_count(d, NULL, &counts->reached);
    if (guard)
        add_count(d, guard, &counts->executed);
}

static void decode_block(decoder *d, const block_layout *layout, uint32_t place) {
    const basic_block *block = &layout->blocks[place];
    uint32_t next = block->next;
    d->instruction = &d->function->source->instructions[block->first];
    for (uint32_t i = block->first; i < block->end; i++) {
        const ptx_instruction *instruction = d->instruction = &d->function->source->instructions[i];
        d->position++;
        if (d->image->counts)
            count_instruction(d, i, i == block->first);
        set_guard(d, instruction->guard);
        simt_add_deferred_loads(d);
        if (d->provenance)
            simt_add_bounds_check(d);
        if (instruction->opcode->handler == PTX_HANDLER_branch_indexed)
            add_indexed_branch(d, layout, place);
        else if (instruction->opcode->handler != PTX_HANDLER_branch)
            simt_decode_instruction(d);
        else if (instruction->guard)
            add_branch(d, route(layout, place, layout->block_at[instruction->operands[0].index]));
        else
            next = layout->block_at[instruction->operands[0].index];
        simt_end_instruction(d);
    }
    set_guard(d, NULL);
    if (next != PTX_NO_INDEX && route(layout, place, next) != place + 1)
        add_branch(d, route(layout, place, next));
}

static void decode_function(decoder *d) {
    const ptx_function *source = d->function->source;
    block_layout layout;
    bool is_laid_out = simt_lay_out(&layout, source);
    uint32_t *starts = calloc((size_t)layout.count + 1, sizeof *starts);
    d->registers = calloc((size_t)source->register_count + 1, sizeof *d->registers);
    d->failed |= !is_laid_out || !starts || !d->registers;
    if (!d->failed) {
        simt_study_registers(d, &layout);
        if (!is_in_kernel(d))
            simt_decode_signature(d);
        d->function->entry = (uint32_t)d->code->op_count;
        if (is_in_kernel(d) && d->is_observed)
            simt_start_speculation(d);
        starts[0] = (uint32_t)d->code->op_count;
        for (uint32_t place = 0; place < layout.count; place++) {
            decode_block(d, &layout, place);
            starts[place + 1] = (uint32_t)d->code->op_count;
        }
    }
    if (!d->failed)
        resolve_branches(d, starts, layout.count);
    simt_end_speculation(d);
    free(d->registers);
    free(starts);
    simt_free_layout(&layout);
}

static bool list_symbols(decoder *d) {
    simt_code *code = d->code;
    const ptx_kernel *kernel = code->kernel;
    if (!(code->functions = simt_add_table(d, kernel->function_count * sizeof *code->functions)))
        return false;
    for (uint32_t i = 0; i < kernel->function_count; i++) {
        uint32_t index = kernel->functions[i];
        simt_function *function = &code->functions[i];
        function->source = &d->image->program->functions[index];
        function->local_size = d->image->local_sizes[index];
        code->orders_memory |= function->source->builtin == PTX_BUILTIN_FREE;
        bool can_be_called = !function->source->is_kernel &&
                             (function->source->builtin || function->source->instruction_count);
        if (can_be_called && !cushim_map_put(&code->functions_by_address,
                                             cushim_key_number(function_address(index)), function))
            return false;
    }
    for (uint32_t i = 0; i < kernel->shared_count; i++)
        if (!cushim_map_put(&d->shared_offsets, cushim_key_number(kernel->shared_variables[i]),
                            (void *)&kernel->shared_offsets[i]))
            return false;
    return true;
}

static void free_decoder(decoder *d) {
    for (row_kind kind = 0; kind < ROW_KINDS; kind++) {
        for (preset_source source = 0; source < PRESET_SOURCES; source++)
            cushim_map_clear(&d->presets[source][kind]);
        free(d->free_rows[kind].rows);
        free(d->expiring_rows[kind].rows);
    }
    cushim_map_clear(&d->shared_offsets);
    simt_provenance_free(d->provenance);
}

simt_code *simt_decode(const simt_image *image, uint32_t kernel, bool is_observed) {
    simt_code *code = malloc(sizeof *code);
    if (!code)
        return NULL;
    *code = (simt_code){.program = image->program,
                        .kernel = ptx_kernel_of(image->program, kernel),
                        .register_file_size = SIMT_FIXED_ROWS_END,
                        .constant_start = image->constant_start,
                        .constant_size = image->constant_size,
                        .uses_stack = image->program->functions[kernel].frame_size != 0};
    decoder d = {.image = image, .code = code, .is_observed = is_observed};
    d.failed = !code->kernel || !list_symbols(&d);
    if (is_observed && !d.failed)
        d.failed = !(d.provenance = simt_provenance_new(image->program, code->kernel));
    for (uint32_t i = 0; !d.failed && i < code->kernel->function_count; i++) {
        d.function = &code->functions[i];
        if (d.function->source->instruction_count && (i == 0 || !d.function->source->is_kernel))
            decode_function(&d);
    }
    if (is_observed && !d.failed)
        simt_watch_loops(&d);
    free_decoder(&d);
    if (!d.failed)
        return code;
    simt_code_free(code);
    return NULL;
}

void simt_code_free(simt_code *code) {
    if (!code)
        return;
    for (size_t i = 0; i < code->allocation_count; i++)
        free(code->allocations[i]);
    for (row_kind kind = 0; kind < ROW_KINDS; kind++) {
        free(code->function_rows[kind].rows);
        free(code->unset_rows[kind].rows);
    }
    cushim_map_clear(&code->functions_by_address);
    free(code->allocations);
    free(code->launch_presets.items);
    free(code->block_presets.items);
    free(code->ops);
    free(code);
}
