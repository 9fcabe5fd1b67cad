/* The state of one call of ptx_program_new(), which the parser's files and the linker share.
 *
 * The first error ends the call: ptx_fail() jumps back to it. So all memory belongs to an arena or to a
 * member of ptx_parser, and no function in between has anything to release. */
#ifndef CUSHIM_PTX_PARSER_H
#define CUSHIM_PTX_PARSER_H

#include "os/compiler.h"
#include "program.h"
#include "util/arena.h"
#include "util/array.h"
#include "util/map.h"

#include <setjmp.h>

/* A literal, or the value of a constant expression. */
typedef struct {
    enum { PTX_CONSTANT_SIGNED, PTX_CONSTANT_UNSIGNED, PTX_CONSTANT_F32, PTX_CONSTANT_F64 } kind;
    uint64_t bits;
} ptx_constant;

typedef struct {
    int kind; /* a ptx_token_kind, or the character of a one-character token */
    uint32_t line;
    const char *text;
    size_t length;
    ptx_constant constant; /* of a number */
} ptx_token;

typedef struct {
    const char *start, *at, *end; /* `at` is just past the token */
    uint32_t line;                /* at `at` */
    uint32_t previous_line;       /* of the token before this one */
    ptx_token token;
} ptx_lexer;

/* What a declaration says of a register, a variable or a parameter. */
typedef struct {
    ptx_token name;
    bool is_register;
    bool is_array;
    ptx_space space;
    ptx_type type;
    unsigned vector_length;
    uint32_t alignment;
    uint64_t size; /* 0 for an array of unknown length */
} ptx_declaration;

static inline uint64_t ptx_element_size(const ptx_declaration *declaration) {
    return (uint64_t)(ptx_type_bits(declaration->type) + 7) / 8 * declaration->vector_length;
}

typedef struct {
    const ptx_declaration *results, *parameters;
    uint32_t result_count, parameter_count;
} ptx_signature;

/* Of two definitions with one name, the linker takes the one that comes later here. */
typedef enum {
    PTX_LINKAGE_LOCAL,
    PTX_LINKAGE_EXTERN,
    PTX_LINKAGE_WEAK,
    PTX_LINKAGE_COMMON,
    PTX_LINKAGE_VISIBLE
} ptx_linkage;

/* A function or a variable as one source declares it. Until the program is linked, operands and relocations
 * hold the `index` of an entity. */
typedef struct ptx_entity ptx_entity;
struct ptx_entity {
    const char *name;
    uint32_t index;  /* in the parser's entities */
    uint32_t source; /* in the parser's sources */
    uint32_t line;
    ptx_linkage linkage;
    bool is_function, is_defined, is_used;
    ptx_entity *owner; /* the function that declares a variable, or null */
    ptx_entity *alias; /* the function that .alias makes this one stand for, or null */
    union {
        struct {
            ptx_function function;
            ptx_signature signature;
            size_t first_file_number; /* in the parser's file_numbers */
            uint64_t shared_size;     /* of the .shared variables that it declares */
        };
        struct {
            ptx_variable variable;
            ptx_declaration declaration;
            bool is_input, is_result; /* of a parameter */
        };
    };

    /* The linker's. */
    ptx_entity *definition; /* that the name stands for in the program; null if the source is left out */
    uint32_t final_index;   /* in the program's functions or variables */
};

typedef struct ptx_symbol ptx_symbol;

typedef struct {
    ptx_symbol *symbols; /* the last one declared */
    size_t first_label_use;
    /* In the stack frame: where its own last variable ends, and where those of its inner scopes too end. */
    uint32_t frame_top, frame_end;
} ptx_scope;

typedef struct {
    ptx_operand *operand;
    map_key name;
    uint32_t line;
} ptx_label_use;

typedef struct {
    ptx_location *location;
    uint64_t file_number;
} ptx_inlined_call;

/* An array that grows by PTX_APPEND(). */
#define PTX_ARRAY(type)                                                                                      \
    struct {                                                                                                 \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                                \
        size_t count, capacity;                                                                              \
    }

typedef struct {
    jmp_buf on_error;
    ptx_status status;
    ptx_error *error;
    const ptx_options *options;
    const ptx_source *sources;
    size_t source_count;
    memory_arena *kept;   /* for what the program keeps */
    memory_arena scratch; /* for the rest */
    PTX_ARRAY(ptx_entity *) entities;
    size_t expanded_size; /* counted against PTX_EXPANSION_LIMIT */

    /* The source being read. */
    uint32_t source;
    ptx_lexer lexer;
    unsigned version, target;
    unsigned version_for_target; /* the first that has the target */
    uint32_t target_line;
    bool is_target_specific;
    hash_map spellings;               /* from an opcode's text to its ptx_spelling */
    hash_map files;                   /* from the number of a .file to its name */
    PTX_ARRAY(uint64_t) file_numbers; /* of each instruction's .loc: a .file may come after its uses */
    hash_map locations;               /* from a .loc's position to the latest one there */
    PTX_ARRAY(ptx_inlined_call) inlined_calls;
    hash_map names, ranges; /* from a name, and from the `%r` of %r<9>, to the innermost symbol */
    ptx_scope scopes[PTX_NESTING_LIMIT + 1];
    unsigned depth; /* 0 at module scope */

    /* The function being read. */
    ptx_entity *function;
    hash_map range_members; /* the registers of ranges that are in use */
    uint32_t range_count;
    PTX_ARRAY(uint8_t) register_types;
    PTX_ARRAY(ptx_instruction) instructions;
    PTX_ARRAY(ptx_label_use) label_uses; /* that are not resolved yet */
    uint32_t frame_floor;                /* where the last .local variable ends */
    uint16_t unused_bytes;               /* for the next instruction, from a .pragma */
    uint64_t file_number;
    ptx_location location; /* its file is named later */

    /* The declaration or statement being read. */
    PTX_ARRAY(ptx_declaration) parameters;
    PTX_ARRAY(unsigned char) initial;
    PTX_ARRAY(ptx_relocation) relocations;
    PTX_ARRAY(ptx_token) labels;
    PTX_ARRAY(ptx_operand) arguments;

    /* The linker's: from a name to the entity that defines it. */
    hash_map definitions, archive_definitions;
} ptx_parser;

/* Null if memory runs out. */
ptx_parser *ptx_parser_new(void);
void ptx_parser_free(ptx_parser *parser);

/* Ends the call with PTX_INVALID, at the line of the token that was taken last. */
PRINTF_LIKE(2) _Noreturn void ptx_fail(ptx_parser *parser, const char *format, ...);
/* Ends the call, at a line of the current source. Line 0 stands for the program as a whole. */
PRINTF_LIKE(4)
_Noreturn void ptx_fail_at(ptx_parser *parser, ptx_status status, uint32_t line, const char *format, ...);

/* These end the call if memory runs out. */
void ptx_check_memory(ptx_parser *parser, bool is_enough);
void *ptx_allocate(ptx_parser *parser, memory_arena *arena, size_t size);
void *ptx_copy(ptx_parser *parser, memory_arena *arena, const void *bytes, size_t size);
/* A copy that ends in a NUL, and that the program keeps. */
char *ptx_keep_text(ptx_parser *parser, const char *text, size_t length);
void ptx_put(ptx_parser *parser, hash_map *map, map_key key, void *value);
ptx_entity *ptx_entity_new(ptx_parser *parser, const ptx_token *name, ptx_linkage linkage);

#define PTX_APPEND(parser, array, ...)                                                                       \
    do {                                                                                                     \
        if ((array).count == (array).capacity)                                                               \
            ptx_check_memory(parser, ARRAY_RESERVE((array).items, (array).capacity, (array).count + 1));     \
        (array).items[(array).count++] = __VA_ARGS__;                                                        \
    } while (0)
#define PTX_COPY_ARRAY(parser, arena, array)                                                                 \
    ptx_copy(parser, arena, (array).items, (array).count * sizeof *(array).items)

#endif
