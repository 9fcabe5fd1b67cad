/* A PTX instruction after parsing: checked against the table of forms, with its names resolved and its
 * constants evaluated. forms/README.md describes the table. */
#ifndef CUSHIM_PTX_INSTRUCTION_H
#define CUSHIM_PTX_INSTRUCTION_H

#include "ptx-forms.h" /* generated from the table: the enumerations ptx_handler and ptx_modifier */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* X(name, bits). The floating-point types come last, from f16 on. */
/* clang-format off */
#define PTX_TYPES(X) \
    X(pred, 1) \
    X(b1, 1) X(b8, 8) X(b16, 16) X(b32, 32) X(b64, 64) X(b128, 128) \
    X(u2, 2) X(u4, 4) X(u8, 8) X(u16, 16) X(u32, 32) X(u64, 64) \
    X(s2, 2) X(s4, 4) X(s8, 8) X(s16, 16) X(s32, 32) X(s64, 64) \
    X(u16x2, 32) X(s16x2, 32) \
    X(f16, 16) X(f16x2, 32) X(bf16, 16) X(bf16x2, 32) X(tf32, 32) X(f32, 32) X(f64, 64) \
    X(e4m3, 8) X(e5m2, 8) X(e4m3x2, 16) X(e5m2x2, 16)
/* clang-format on */

typedef enum {
    PTX_TYPE_NONE,
#define X(name, bits) PTX_TYPE_##name,
    PTX_TYPES(X)
#undef X
        PTX_TYPE_COUNT
} ptx_type;

const char *ptx_type_name(ptx_type type);
/* PTX_TYPE_NONE for any other text. */
ptx_type ptx_type_named(const char *name, size_t length);
unsigned ptx_type_bits(ptx_type type);
/* Whether it is one of the .b types. */
bool ptx_type_is_untyped(ptx_type type);
/* Whether it is one of the .s types. */
bool ptx_type_is_signed(ptx_type type);
bool ptx_type_is_float(ptx_type type);

typedef enum {
    PTX_SPACE_GENERIC,
    PTX_SPACE_GLOBAL,
    PTX_SPACE_CONST,
    PTX_SPACE_SHARED,
    PTX_SPACE_LOCAL,
    PTX_SPACE_PARAM
} ptx_space;

/* ".global", or "generic". */
const char *ptx_space_name(ptx_space space);

/* As in "constant memory". A generic address is taken for a global one. */
const char *ptx_space_word(ptx_space space);

/* X(name, bits, components). With more than one component, the operand's `component` says which: .x, .y and
 * .z are 0, 1 and 2, and %envreg7 is 7. */
/* clang-format off */
#define PTX_SPECIAL_REGISTERS(X) \
    X(tid, 32, 4) X(ntid, 32, 4) X(ctaid, 32, 4) X(nctaid, 32, 4) \
    X(laneid, 32, 1) X(warpid, 32, 1) X(nwarpid, 32, 1) X(smid, 32, 1) X(nsmid, 32, 1) X(gridid, 64, 1) \
    X(lanemask_eq, 32, 1) X(lanemask_le, 32, 1) X(lanemask_lt, 32, 1) \
    X(lanemask_ge, 32, 1) X(lanemask_gt, 32, 1) \
    X(clock, 32, 1) X(clock_hi, 32, 1) X(clock64, 64, 1) \
    X(globaltimer, 64, 1) X(globaltimer_lo, 32, 1) X(globaltimer_hi, 32, 1) \
    X(pm, 64, 8) X(envreg, 32, 32) \
    X(total_smem_size, 32, 1) X(aggr_smem_size, 32, 1) X(dynamic_smem_size, 32, 1) \
    X(reserved_smem_offset_begin, 32, 1) X(reserved_smem_offset_end, 32, 1) \
    X(reserved_smem_offset_cap, 32, 1) X(reserved_smem_offset_, 32, 2) \
    X(current_graph_exec, 64, 1) \
    X(is_explicit_cluster, 1, 1) X(clusterid, 32, 4) X(nclusterid, 32, 4) \
    X(cluster_ctaid, 32, 4) X(cluster_nctaid, 32, 4) \
    X(cluster_ctarank, 32, 1) X(cluster_nctarank, 32, 1)
/* clang-format on */

typedef enum {
#define X(name, bits, components) PTX_SPECIAL_##name,
    PTX_SPECIAL_REGISTERS(X)
#undef X
        PTX_SPECIAL_COUNT
} ptx_special;

typedef enum {
    PTX_OPERAND_NONE,     /* an optional operand that is absent */
    PTX_OPERAND_SINK,     /* `_` */
    PTX_OPERAND_REGISTER, /* `index` is in the function's registers */
    PTX_OPERAND_SPECIAL,  /* `index` is a ptx_special */
    PTX_OPERAND_CONSTANT, /* `value` has the bits, already converted to the operand's type */
    PTX_OPERAND_VARIABLE, /* an address in the variable's own space; `index` is in the program's variables */
    PTX_OPERAND_FUNCTION, /* `index` is in the program's functions */
    PTX_OPERAND_LABEL,    /* `index` is in the function's instructions */
    PTX_OPERAND_LIST /* a vector, branch targets, or a call's results or arguments; `index` counts them */
} ptx_operand_kind;

typedef struct ptx_operand ptx_operand;
struct ptx_operand {
    uint8_t kind;      /* ptx_operand_kind */
    uint8_t type;      /* the ptx_type that the form gives it; for a list, that of each element.
                        * An address has u64, or the unsigned type of its register's width */
    uint8_t component; /* of a special register */
    bool is_destination : 1;
    bool is_address : 1; /* in brackets */
    bool is_negated : 1; /* by `!` or `-` */
    uint32_t index;
    union {
        uint64_t value;   /* a constant; or the offset that is added to an address or a variable */
        char selector[8]; /* of a video instruction's register: "b0", "h10", "b3210" or "" */
        const ptx_operand *elements;
    };
};

enum { PTX_TYPE_LIMIT = 4, PTX_MODIFIER_LIMIT = 12 };

/* An opcode with its suffixes. Instructions that are spelt alike share one. */
typedef struct {
    const char *text;      /* "add.rn.f32" */
    ptx_handler handler;   /* PTX_HANDLER_UNSUPPORTED for a form whose handler is `-` */
    ptx_space space;       /* that a modifier names, else PTX_SPACE_GENERIC */
    uint8_t vector_length; /* 1 without .v2, .v4 or .v8 */
    bool is_call;
    uint8_t types[PTX_TYPE_LIMIT];
    uint8_t modifier_count;
    uint16_t modifiers[PTX_MODIFIER_LIMIT]; /* in the order of the text */
} ptx_opcode;

bool ptx_opcode_has(const ptx_opcode *opcode, ptx_modifier modifier);
#define PTX_HAS(opcode, name) ptx_opcode_has(opcode, PTX_MODIFIER_##name)

/* From the .loc directive in force. */
typedef struct ptx_location {
    const char *file; /* null if there is none */
    uint32_t line;
    const struct ptx_location *inlined_at; /* the call that this line was inlined into, or null */
} ptx_location;

typedef struct ptx_instruction {
    const ptx_opcode *opcode;
    const ptx_operand *guard;    /* null if it has none */
    const ptx_operand *operands; /* one for each operand of the form */
    uint16_t operand_count;
    uint16_t unused_bytes; /* of a load: a bit for each byte that its .pragma "used_bytes_mask" leaves out */
    uint32_t line;         /* in the PTX text */
    ptx_location source;
} ptx_instruction;

#endif
