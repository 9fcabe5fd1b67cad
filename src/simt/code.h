/* A kernel after decoding: its ops and those of the functions that it may call, and the layout of a warp's
 * register file. It is immutable, and all threads and launches share it.
 *
 * The kernel's registers have rows of their own. All device functions share one set of rows, which a call
 * saves and restores. A register that lives within one basic block borrows a temporary row. No two rows
 * overlap, so lanes that are at different places in the code never touch each other's values. */
#ifndef CUSHIM_SIMT_CODE_H
#define CUSHIM_SIMT_CODE_H

#include "handler.h"
#include "simt.h"

#include "util/map.h"

typedef enum { ROW_PREDICATE, ROW_32, ROW_64, ROW_KINDS } row_kind;

enum { ROW32_SIZE = 4 * WARP_SIZE, ROW64_SIZE = 8 * WARP_SIZE };

/* The rows that every register file starts with, after SIMT_CARRY_ROW. Each is large enough for any kind. */
enum {
    SIMT_ZERO_ROW = 1 * ROW64_SIZE,
    SIMT_SINK_ROW = 2 * ROW64_SIZE,
    SIMT_FRAME_ROW = 3 * ROW64_SIZE, /* the local address of the running function's stack frame */
    SIMT_FIXED_ROWS_END = 4 * ROW64_SIZE
};

static inline row_kind row_kind_of(ptx_type type) {
    return type == PTX_TYPE_pred ? ROW_PREDICATE : ptx_type_bits(type) <= 32 ? ROW_32 : ROW_64;
}

static inline uint32_t row_size(row_kind kind) {
    return kind == ROW_PREDICATE ? sizeof(uint32_t) : kind == ROW_32 ? ROW32_SIZE : ROW64_SIZE;
}

/* For the rare steps that take any kind of row. */
static inline uint64_t row_get(const char *row, row_kind kind, unsigned lane) {
    if (kind == ROW_PREDICATE)
        return *(const uint32_t *)row >> lane & 1;
    return kind == ROW_32 ? ((const uint32_t *)row)[lane] : ((const uint64_t *)row)[lane];
}

static inline void row_set(char *row, row_kind kind, unsigned lane, uint64_t value) {
    if (kind == ROW_PREDICATE)
        *(uint32_t *)row = (*(uint32_t *)row & ~(1U << lane)) | (uint32_t)(value & 1) << lane;
    else if (kind == ROW_32)
        ((uint32_t *)row)[lane] = (uint32_t)value;
    else
        ((uint64_t *)row)[lane] = value;
}

typedef struct {
    uint32_t *rows;
    size_t count, capacity;
} row_list;

typedef enum { PRESET_CONSTANT, PRESET_ARGUMENT, PRESET_SPECIAL, PRESET_SOURCES } preset_source;

/* A row that is set before a warp starts, and that no op writes. */
typedef struct {
    uint64_t value; /* a constant's bits, an argument's offset, or a ptx_special */
    uint32_t row;
    row_kind kind;
    preset_source source;
    uint8_t type;      /* an argument's ptx_type */
    uint8_t component; /* of a special register */
} simt_preset;

typedef struct {
    simt_preset *items;
    size_t count, capacity;
} preset_list;

/* Where an argument, a parameter or a result lies. */
typedef struct {
    bool is_in_frame;
    row_kind kind;
    uint32_t places[2]; /* the offset in the frame; or the row, and that of the high half of 128 bits */
    uint32_t size;
} simt_slot;

/* The results come first in `slots`, and then the parameters or arguments. */
typedef struct {
    const simt_slot *slots;
    uint32_t result_count, parameter_count;
} simt_signature;

typedef struct {
    const ptx_function *source;
    simt_signature signature;
    uint32_t entry;                 /* in the ops */
    uint32_t row_counts[ROW_KINDS]; /* how many of the functions' shared rows it uses */
    uint32_t local_size;            /* of its .local variables */
} simt_function;

/* A call has this in its op's `detail`. The pointer of an indirect call is in its first row. */
typedef struct {
    const simt_function *callee; /* null if the call is indirect */
    simt_signature signature;
} simt_call;

/* How many spans a block remembers: one for each op that reaches global memory, until they repeat. */
enum { SIMT_SPAN_SITES = 32 };

typedef struct {
    const ptx_program *program;
    const ptx_kernel *kernel;
    simt_op *ops;
    size_t op_count, op_capacity;
    simt_function *functions;      /* the kernel first */
    hash_map functions_by_address; /* all but the kernel */

    uint32_t register_file_size;
    preset_list launch_presets, block_presets; /* the second kind differs from block to block */
    row_list function_rows[ROW_KINDS];
    row_list unset_rows[ROW_KINDS]; /* of the registers that a warp may read before it writes them */

    uint64_t constant_start, constant_size; /* the addresses of the module's .const variables */
    bool polls;                             /* it may wait in a loop for another thread or for the clock */
    bool orders_memory;                     /* it has a fence, an access that acts as one, or a free() */
    bool uses_stack;
    bool uses_reserved_shared;

    void **allocations; /* the tables that ops point to */
    size_t allocation_count, allocation_capacity;
} simt_code;

/* The ops that the decoder adds around an instruction, with a destination row and a source row. The decoder
 * puts the step in `detail`, and then calls the selector. */
typedef enum {
    STEP_COPY_PREDICATE = ROW_PREDICATE,
    STEP_COPY_32 = ROW_32,
    STEP_COPY_64 = ROW_64,
    STEP_NOT_PREDICATE,
    STEP_NARROW,         /* from 64 bits to 32 */
    STEP_ZERO_EXTEND_32, /* `offset` counts the bits of the source, which is a 32-bit row */
    STEP_SIGN_EXTEND_32,
    STEP_ZERO_EXTEND_64,
    STEP_SIGN_EXTEND_64,
    STEP_ADD_OFFSET_32,
    STEP_ADD_OFFSET_64
} simt_step;

void simt_select_step(simt_op *op, simt_isa isa);
/* Reads %clock or one of its kin into a 64-bit row. `detail` is the ptx_special. */
void simt_select_clock(simt_op *op, simt_isa isa);

/* Whether it is a load that sees what other threads store meanwhile. */
static inline bool is_polling_load(const ptx_opcode *opcode) {
    return PTX_HAS(opcode, volatile) || PTX_HAS(opcode, relaxed) || PTX_HAS(opcode, acquire) ||
           PTX_HAS(opcode, cv) || PTX_HAS(opcode, cg);
}

static inline const uint32_t *rows_of(const simt_op *op) {
    return op->all_rows ? op->all_rows : op->rows;
}

#endif
