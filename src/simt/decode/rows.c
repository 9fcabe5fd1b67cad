#include "rows.h"

#include "util/array.h"

enum { REGISTER_FILE_LIMIT = 1 << 30, ENTRY_STRETCH = 1 };

static void note_register(decoder *d, const ptx_operand *operand, uint32_t stretch, bool is_write) {
    decoder_register *known = &d->registers[operand->index];
    if (!known->stretch) {
        known->stretch = stretch;
        known->is_in_one_stretch = true;
        known->is_written_first = is_write && !d->instruction->guard;
    }
    known->is_in_one_stretch &= known->stretch == stretch;
    known->last_position = d->position;
    known->is_read |= !is_write;
    if (is_write && known->write_count < 2)
        known->write_count++;
}

static void note_operand(decoder *d, const ptx_operand *operand, uint32_t stretch, bool is_write) {
    if (operand->kind == PTX_OPERAND_REGISTER)
        note_register(d, operand, stretch, is_write);
    for (uint32_t i = 0; operand->kind == PTX_OPERAND_LIST && i < operand->index; i++)
        if (operand->elements[i].kind == PTX_OPERAND_REGISTER)
            note_register(d, &operand->elements[i], stretch, is_write);
}

static void note_operands(decoder *d, uint32_t stretch, bool are_writes) {
    const ptx_instruction *instruction = d->instruction;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        bool is_write = instruction->opcode->handler == PTX_HANDLER_call
                            ? i == 0
                            : instruction->operands[i].is_destination;
        if (is_write == are_writes)
            note_operand(d, &instruction->operands[i], stretch, is_write);
    }
}

/* Calls and returns read and write these behind the instructions' backs. */
static void note_signature(decoder *d, const ptx_operand *operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (operands[i].kind == PTX_OPERAND_REGISTER)
            d->registers[operands[i].index] =
                (decoder_register){.stretch = UINT32_MAX, .write_count = 2, .is_read = true};
}

void simt_study_registers(decoder *d, const block_layout *layout) {
    const ptx_function *function = d->function->source;
    note_signature(d, function->parameters, function->parameter_count);
    note_signature(d, function->results, function->result_count);
    uint32_t stretch = ENTRY_STRETCH;
    d->position = 0;
    for (const basic_block *block = layout->blocks; block < layout->blocks + layout->count;
         block++, stretch++) {
        for (uint32_t i = block->first; i < block->end; i++) {
            d->instruction = &function->instructions[i];
            d->position++;
            note_operands(d, stretch, false);
            /* The callee uses the temporary rows too. The steps after a call still need its guard. */
            stretch += d->instruction->opcode->handler == PTX_HANDLER_call;
            if (d->instruction->guard)
                note_operand(d, d->instruction->guard, stretch, false);
            note_operands(d, stretch, true);
        }
    }
    d->position = 0;
}

static void append(decoder *d, row_list *list, uint32_t row) {
    if (ARRAY_RESERVE(list->rows, list->capacity, list->count + 1))
        list->rows[list->count++] = row;
    else
        d->failed = true;
}

static uint32_t grow_register_file(decoder *d, uint32_t size) {
    uint32_t row = d->code->register_file_size;
    if (row < REGISTER_FILE_LIMIT)
        d->code->register_file_size += size;
    else
        d->failed = true;
    return row;
}

uint32_t simt_new_row(decoder *d, row_kind kind) {
    if (kind != ROW_PREDICATE)
        return grow_register_file(d, row_size(kind));
    if (d->next_predicate % ROW32_SIZE == 0)
        d->next_predicate = grow_register_file(d, ROW32_SIZE);
    d->next_predicate += row_size(kind);
    return d->next_predicate - row_size(kind);
}

static uint32_t borrow_row(decoder *d, row_kind kind) {
    row_list *free_rows = &d->free_rows[kind];
    return free_rows->count ? free_rows->rows[--free_rows->count] : simt_new_row(d, kind);
}

uint32_t simt_temporary_row(decoder *d, row_kind kind) {
    uint32_t row = borrow_row(d, kind);
    append(d, &d->expiring_rows[kind], row);
    return row;
}

static uint32_t lasting_row(decoder *d, const decoder_register *known, row_kind kind) {
    row_list *shared = &d->code->function_rows[kind];
    if (!is_in_kernel(d) && d->function->row_counts[kind] < shared->count)
        return shared->rows[d->function->row_counts[kind]++];
    uint32_t row = simt_new_row(d, kind);
    if (!is_in_kernel(d)) {
        append(d, shared, row);
        d->function->row_counts[kind]++;
    }
    if (!is_in_kernel(d) || !known->is_written_first || known->stretch != ENTRY_STRETCH)
        append(d, &d->code->unset_rows[kind], row);
    return row;
}

const decoder_register *simt_use_register(decoder *d, uint32_t index) {
    decoder_register *known = &d->registers[index];
    ptx_type type = d->function->source->register_types[index];
    row_kind kind = row_kind_of(type);
    bool is_temporary = known->is_in_one_stretch && known->is_written_first && !known->is_preset;
    bool expires = is_temporary && known->last_position == d->position;
    for (unsigned half = 0; half < (type == PTX_TYPE_b128 ? 2U : 1U); half++) {
        if (!known->rows[half])
            known->rows[half] = is_temporary ? borrow_row(d, kind) : lasting_row(d, known, kind);
        if (expires)
            append(d, &d->expiring_rows[kind], known->rows[half]);
    }
    /* The instruction may name it again. */
    if (expires)
        known->last_position = 0;
    return known;
}

bool simt_alias_register(decoder *d, uint32_t index, uint32_t preset_row) {
    decoder_register *known = &d->registers[index];
    if (known->write_count != 1 || known->rows[0])
        return false;
    known->rows[0] = preset_row;
    known->is_preset = true;
    return true;
}

static bool differs_by_block(const simt_preset *preset) {
    return preset->source == PRESET_SPECIAL &&
           (preset->value == PTX_SPECIAL_ctaid || preset->value == PTX_SPECIAL_clusterid ||
            preset->value == PTX_SPECIAL_smid);
}

uint32_t simt_preset_row(decoder *d, simt_preset preset) {
    if (preset.source == PRESET_CONSTANT && !preset.value)
        return SIMT_ZERO_ROW;
    hash_map *known = &d->presets[preset.source][preset.kind];
    map_key key =
        cushim_key_number(preset.value ^ (uint64_t)preset.type << 40 ^ (uint64_t)preset.component << 48);
    preset.row = (uint32_t)(uintptr_t)cushim_map_get(known, key);
    if (preset.row)
        return preset.row;
    preset.row = simt_new_row(d, preset.kind);
    preset_list *list = differs_by_block(&preset) ? &d->code->block_presets : &d->code->launch_presets;
    if (cushim_map_put(known, key, (void *)(uintptr_t)preset.row) &&
        ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
        list->items[list->count++] = preset;
    else
        d->failed = true;
    return preset.row;
}

void simt_end_instruction(decoder *d) {
    for (row_kind kind = 0; kind < ROW_KINDS; kind++)
        while (d->expiring_rows[kind].count)
            append(d, &d->free_rows[kind], d->expiring_rows[kind].rows[--d->expiring_rows[kind].count]);
}
