/* Gives out the rows of the register file. PTX names a new register for nearly every result, so a row for
 * each would overflow the host's caches. Most are written and read within one basic block, and those share a
 * few rows. */
#ifndef CUSHIM_SIMT_DECODE_ROWS_H
#define CUSHIM_SIMT_DECODE_ROWS_H

#include "decoder.h"
#include "layout.h"

/* Finds out how the current function uses its registers. The instructions must then be decoded in the
 * layout's order, with `position` counting them from 1. */
void simt_study_registers(decoder *d, const block_layout *layout);

/* Gives a register its rows if it has none yet. */
const decoder_register *simt_use_register(decoder *d, uint32_t index);

/* Makes a register stand for a preset row, if that is all that is ever written to it. */
bool simt_alias_register(decoder *d, uint32_t index, uint32_t preset_row);

/* A row for the current instruction's own use. */
uint32_t simt_temporary_row(decoder *d, row_kind kind);

/* A row that is never given out again. */
uint32_t simt_new_row(decoder *d, row_kind kind);

/* Fills in the preset's row, which equal presets share, and returns it. */
uint32_t simt_preset_row(decoder *d, simt_preset preset);

/* Frees the rows that the current instruction was the last to use. */
void simt_end_instruction(decoder *d);

#endif
