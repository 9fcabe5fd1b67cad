/* The decoder's state, and the memory and ops that its parts add to the code. When memory runs out they set
 * `failed` and carry on with harmless values, so only the end of a function checks. */
#ifndef CUSHIM_SIMT_DECODE_DECODER_H
#define CUSHIM_SIMT_DECODE_DECODER_H

#include "image.h"

typedef struct {
    uint32_t rows[2]; /* the second is the high half of 128 bits; 0 until it has them */
    /* A stretch is a basic block, or the part of one between calls. Positions count instructions. */
    uint32_t stretch, last_position;
    uint8_t write_count; /* up to 2 */
    bool is_read;
    bool is_written_first; /* in `stretch`, which is the first that names it, and by all lanes */
    bool is_in_one_stretch;
    bool is_preset; /* it only ever holds a preset row's values, and so is that row */
} decoder_register;

typedef struct {
    const simt_image *image;
    simt_code *code;
    bool is_observed;
    bool failed;

    hash_map presets[PRESET_SOURCES][ROW_KINDS];
    hash_map shared_offsets;           /* by variable */
    row_list free_rows[ROW_KINDS];     /* temporary ones */
    row_list expiring_rows[ROW_KINDS]; /* those that are free after this instruction */
    uint32_t next_predicate;           /* in the row that predicates are cut from */
    uint32_t next_site;

    struct simt_provenance *provenance; /* null unless it is observed */

    simt_function *function;
    decoder_register *registers;
    struct simt_speculation *speculation; /* for each instruction; null unless it is an observed kernel */

    const ptx_instruction *instruction;
    uint32_t position, guard, guard_flip;
    simt_op spare_op; /* stands in when memory has run out */
} decoder;

static inline bool is_in_kernel(const decoder *d) {
    return d->function == d->code->functions;
}

/* Adds an op with the current instruction's guard. It may move when the next is added. */
simt_op *simt_add_op(decoder *d);
void simt_add_step(decoder *d, simt_step step, uint32_t to, uint32_t from, int64_t offset);

/* Zeroed memory that lasts as long as the code. Null if there is none. */
void *simt_add_table(decoder *d, size_t size);

#endif
