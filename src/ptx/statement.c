#include "statement.h"

#include "call.h"
#include "lexer.h"
#include "operand.h"
#include "scope.h"
#include "util/numbers.h"
#include "variable.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BARRIER_COUNT = 16, WARP_THREADS = 32, FIRST_TARGET_WITH_WIDE_VECTORS = 100 };

/* How far a list of operands got in one form. */
typedef struct {
    ptx_operand operands[PTX_OPERAND_LIMIT];
    unsigned used;         /* how many terms have fitted */
    ptx_mismatch mismatch; /* its term is null if the number of operands is wrong */
    bool lacks_operand;
} attempt;

/* The state space of an instruction's first, second or third address: cp.async names one for each. */
static ptx_space space_of_address(const ptx_opcode *opcode, unsigned address) {
    for (unsigned i = 0, named = 0; address && i < opcode->modifier_count; i++) {
        ptx_space space = ptx_modifiers[opcode->modifiers[i]].space;
        if (space && named++ == address)
            return space;
    }
    return opcode->space;
}

/* A scalar result may be `_` where the instruction has another result or another effect. */
static bool may_discard(const ptx_form *form) {
    return (form->operand_count > 1 && form->operands[1].follows_bar) || strcmp(form->opcode, "atom") == 0 ||
           strcmp(form->opcode, "mbarrier") == 0 || strcmp(form->opcode, "setp") == 0;
}

static bool try_form(ptx_parser *parser, const ptx_spelling *spelling, const ptx_terms *terms, attempt *out) {
    const ptx_form *form = spelling->form;
    unsigned addresses = 0;
    out->used = 0;
    out->lacks_operand = false;
    out->mismatch.term = NULL;
    for (unsigned i = 0; i < form->operand_count; i++) {
        ptx_place place = {.opcode = spelling->opcode, .rule = &form->operands[i]};
        const ptx_term *term = &terms->terms[out->used];
        if (out->used == terms->count || term->follows_bar != place.rule->follows_bar) {
            out->operands[i] = (ptx_operand){.type = (uint8_t)ptx_type_in(&place),
                                             .is_destination = place.rule->is_destination};
            out->lacks_operand = !place.rule->is_optional && !(out->used < terms->count && term->follows_bar);
            if (!place.rule->is_optional)
                return false;
            continue;
        }
        if (place.rule->kind == PTX_RULE_ADDRESS)
            place.space = space_of_address(spelling->opcode, addresses++);
        place.may_be_sink = term->operand.kind == PTX_OPERAND_SINK && may_discard(form);
        if (!ptx_fit_operand(parser, &place, term, &out->operands[i], &out->mismatch))
            return false;
        out->used++;
    }
    return out->used == terms->count;
}

/* Blames the form in which the operands got furthest. */
_Noreturn static void fail_forms(ptx_parser *parser, const ptx_spelling *first, const ptx_terms *terms) {
    attempt best = {0}, next;
    for (const ptx_spelling *spelling = first; spelling; spelling = spelling->next) {
        if (try_form(parser, spelling, terms, &next))
            ptx_require_form(parser, spelling);
        if (spelling == first || next.used > best.used)
            best = next;
    }
    const char *text = first->opcode->text;
    if (!best.mismatch.term)
        ptx_fail(parser, "'%s' has too %s operands", text, best.lacks_operand ? "few" : "many");
    char role[256];
    snprintf(role, sizeof role, "operand %u of '%s'", best.used + 1, text);
    ptx_fail_mismatch(parser, role, &best.mismatch);
}

static bool is_constant(const ptx_operand *operand) {
    return operand->kind == PTX_OPERAND_CONSTANT;
}

static void check_barrier(ptx_parser *parser, const ptx_instruction *instruction) {
    const ptx_operand *number = &instruction->operands[instruction->operands[0].is_destination];
    if (is_constant(number) && number->value >= BARRIER_COUNT)
        ptx_fail(parser, "a barrier's number must be below %d", BARRIER_COUNT);
    if (is_constant(&number[1]) && number[1].type != PTX_TYPE_pred && number[1].value % WARP_THREADS)
        ptx_fail(parser, "a barrier's count of threads must be a multiple of %d", WARP_THREADS);
}

static void check_copy_size(ptx_parser *parser, const ptx_instruction *instruction) {
    uint64_t size = instruction->operands[2].value;
    bool may_be_small = PTX_HAS(instruction->opcode, ca);
    if (size != 16 && !(may_be_small && (size == 4 || size == 8)))
        ptx_fail(parser, "'%s' copies %s bytes", instruction->opcode->text,
                 may_be_small ? "4, 8 or 16" : "16");
}

/* What ptxas asks of operands beyond what the table of forms can say. */
static void check_values(ptx_parser *parser, const ptx_instruction *instruction) {
    const ptx_opcode *opcode = instruction->opcode;
    const ptx_operand *operands = instruction->operands;
    unsigned widest = parser->target < FIRST_TARGET_WITH_WIDE_VECTORS ? 128 : 256;
    if (opcode->vector_length * ptx_type_bits(opcode->types[0]) > widest)
        ptx_fail(parser, "'%s' has a vector of more than %u bits, which the target lacks", opcode->text,
                 widest);
    if (opcode->handler == PTX_HANDLER_barrier)
        check_barrier(parser, instruction);
    if (opcode->handler == PTX_HANDLER_copy_async)
        check_copy_size(parser, instruction);
    if (opcode->handler == PTX_HANDLER_move && opcode->vector_length == 1 &&
        operands[0].kind == PTX_OPERAND_LIST && operands[1].kind == PTX_OPERAND_LIST)
        ptx_fail(parser, "'%s' cannot both pack and unpack", opcode->text);
}

/* Offsets and gradients need an element for each coordinate of the geometry. */
static void check_fetch(ptx_parser *parser, const ptx_instruction *instruction) {
    enum { AFTER_COORDINATES = 4 };
    const ptx_opcode *opcode = instruction->opcode;
    uint32_t needed = PTX_HAS(opcode, 1d) || PTX_HAS(opcode, a1d)   ? 1
                      : PTX_HAS(opcode, 2d) || PTX_HAS(opcode, a2d) ? 2
                                                                    : 4;
    for (uint32_t i = AFTER_COORDINATES; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == PTX_OPERAND_LIST && instruction->operands[i].index < needed)
            ptx_fail(parser, "'%s' needs offsets and gradients of %u elements", opcode->text, needed);
}

/* Whether it names a texture or surface reference, or a sampler, in place of an object's handle. */
static bool uses_reference(const ptx_terms *terms) {
    unsigned in_brackets = 0;
    for (const ptx_term *term = terms->terms; term < terms->terms + terms->count; term++) {
        in_brackets += term->follows_handle;
        if (term->operand.is_address && term->operand.kind == PTX_OPERAND_VARIABLE)
            return true;
    }
    return in_brackets > 1;
}

static void read_operands(ptx_parser *parser, const ptx_spelling *first, ptx_instruction *instruction) {
    ptx_terms terms;
    ptx_read_terms(parser, &terms, first->opcode);
    if (!ptx_at(parser, ';'))
        ptx_fail_expecting(parser, "',' or ';'");
    if (ptx_takes_handle(first->opcode) && uses_reference(&terms)) {
        ptx_opcode *unsupported = ptx_copy(parser, parser->kept, first->opcode, sizeof *unsupported);
        unsupported->handler = PTX_HANDLER_UNSUPPORTED;
        instruction->opcode = unsupported;
        return;
    }
    attempt found;
    const ptx_spelling *spelling = first;
    while (spelling &&
           !(ptx_form_is_available(parser, spelling->form) && try_form(parser, spelling, &terms, &found)))
        spelling = spelling->next;
    if (!spelling)
        fail_forms(parser, first, &terms);
    uint32_t count = spelling->form->operand_count;
    ptx_operand *operands = ptx_copy(parser, parser->kept, found.operands, count * sizeof *operands);
    for (uint32_t i = 0; i < count; i++)
        if (operands[i].kind == PTX_OPERAND_LABEL)
            ptx_use_label(parser, &operands[i], &terms.terms[i].token);
    instruction->opcode = spelling->opcode;
    instruction->operands = operands;
    instruction->operand_count = (uint16_t)count;
    check_values(parser, instruction);
    if (instruction->opcode->handler == PTX_HANDLER_tex)
        check_fetch(parser, instruction);
}

static const ptx_operand *read_guard(ptx_parser *parser) {
    static const ptx_opcode no_opcode = {.text = ""};
    static const ptx_operand_rule rule = {.type = PTX_TYPE_pred, .negation = '!'};
    ptx_terms terms;
    ptx_operand guard;
    ptx_mismatch mismatch;
    const ptx_term *term = ptx_read_term(parser, &terms, &no_opcode);
    if (!ptx_fit_operand(parser, &(ptx_place){.opcode = &no_opcode, .rule = &rule}, term, &guard, &mismatch))
        ptx_fail_mismatch(parser, "the guard", &mismatch);
    if (guard.kind == PTX_OPERAND_CONSTANT)
        ptx_fail(parser, "the guard must be a predicate register");
    return ptx_copy(parser, parser->kept, &guard, sizeof guard);
}

static void read_instruction(ptx_parser *parser, const ptx_token *name, const ptx_operand *guard) {
    const ptx_spelling *spelling = ptx_read_spelling(parser, name);
    const ptx_form *form = spelling->form;
    ptx_instruction instruction = {
        .opcode = spelling->opcode, .guard = guard, .unused_bytes = parser->unused_bytes, .line = name->line};
    parser->unused_bytes = 0;
    if (form->is_open) {
        ptx_require_form(parser, spelling);
        while (!ptx_at(parser, ';') && !ptx_at(parser, PTX_TOKEN_END))
            ptx_advance(parser);
    } else if (instruction.opcode->is_call) {
        ptx_read_call(parser, &instruction);
    } else {
        read_operands(parser, spelling, &instruction);
    }
    ptx_expect(parser, ';');
    ptx_add_instruction(parser, instruction);
}

static ptx_operand read_branch_targets(ptx_parser *parser) {
    parser->labels.count = 0;
    do {
        ptx_token name = ptx_expect_name(parser);
        uint32_t length = 1;
        bool is_range = ptx_read_range(parser, &length);
        for (uint32_t i = 0; i < length; i++) {
            ptx_token label = is_range ? ptx_name_in_range(parser, &name, i) : name;
            PTX_APPEND(parser, parser->labels, label);
        }
    } while (ptx_take(parser, ','));
    uint32_t count = (uint32_t)parser->labels.count;
    if (!count)
        ptx_fail(parser, "a .branchtargets needs a label");
    ptx_operand *labels = ptx_allocate(parser, parser->kept, count * sizeof *labels);
    for (uint32_t i = 0; i < count; i++)
        ptx_use_label(parser, &labels[i], &parser->labels.items[i]);
    return (ptx_operand){.kind = PTX_OPERAND_LIST, .index = count, .elements = labels};
}

/* A label names the next instruction, or the directive that follows it. */
static void read_labelled(ptx_parser *parser, const ptx_token *name) {
    if (ptx_take_word(parser, ".branchtargets")) {
        ptx_operand targets = read_branch_targets(parser);
        ptx_declare(parser, name, PTX_SYMBOL_BRANCH_TARGETS)->targets = targets;
    } else if (ptx_take_word(parser, ".callprototype")) {
        ptx_signature signature = ptx_read_call_prototype(parser);
        ptx_declare(parser, name, PTX_SYMBOL_PROTOTYPE)->signature = signature;
    } else if (ptx_take_word(parser, ".calltargets")) {
        ptx_signature signature = ptx_read_call_targets(parser);
        ptx_declare(parser, name, PTX_SYMBOL_PROTOTYPE)->signature = signature;
    } else {
        ptx_declare(parser, name, PTX_SYMBOL_LABEL)->instruction = (uint32_t)parser->instructions.count;
        return;
    }
    ptx_expect(parser, ';');
}

/* The latest .loc that has named a file, a line and a column. An `inlined_at` that names them means this one,
 * which may have been inlined in turn. */
typedef struct {
    const ptx_location *inlined_at;
    const ptx_location *kept; /* null until an `inlined_at` needs it */
} latest_location;

typedef struct {
    uint64_t file_number;
    uint32_t line;
    latest_location *latest;
} position;

static position read_position(ptx_parser *parser) {
    position read = {.file_number = ptx_expect_integer(parser)};
    read.line = (uint32_t)ptx_expect_integer(parser);
    uint64_t column = ptx_expect_integer(parser);
    map_key key = cushim_key_number(read.file_number << 48 ^ column << 32 ^ read.line);
    read.latest = cushim_map_get(&parser->locations, key);
    if (!read.latest) {
        read.latest = ptx_copy(parser, &parser->scratch, &(latest_location){0}, sizeof *read.latest);
        ptx_put(parser, &parser->locations, key, read.latest);
    }
    return read;
}

static const ptx_location *read_inlined_at(ptx_parser *parser) {
    position call = read_position(parser);
    if (!call.latest->kept) {
        ptx_location location = {.line = call.line, .inlined_at = call.latest->inlined_at};
        ptx_location *kept = ptx_copy(parser, parser->kept, &location, sizeof location);
        PTX_APPEND(parser, parser->inlined_calls, (ptx_inlined_call){kept, call.file_number});
        call.latest->kept = kept;
    }
    return call.latest->kept;
}

/* .loc 1 20 5, function_name $L__info_string0+4, inlined_at 1 30 9 */
static void read_location(ptx_parser *parser) {
    position here = read_position(parser);
    const ptx_location *inlined_at = NULL;
    while (ptx_take(parser, ',')) {
        if (ptx_take_word(parser, "function_name")) {
            if (!ptx_take(parser, PTX_TOKEN_DOTTED))
                ptx_expect_name(parser);
            if (ptx_take(parser, '+'))
                ptx_expect_integer(parser);
        } else if (ptx_take_word(parser, "inlined_at")) {
            inlined_at = read_inlined_at(parser);
        } else {
            ptx_fail_expecting(parser, "function_name or inlined_at");
        }
    }
    if (here.latest->inlined_at != inlined_at)
        *here.latest = (latest_location){.inlined_at = inlined_at};
    parser->file_number = here.file_number;
    parser->location = (ptx_location){.line = here.line, .inlined_at = inlined_at};
}

void ptx_name_inlining_files(ptx_parser *parser) {
    for (size_t i = 0; i < parser->inlined_calls.count; i++) {
        const ptx_inlined_call *call = &parser->inlined_calls.items[i];
        call->location->file = cushim_map_get(&parser->files, cushim_key_number(call->file_number));
    }
    parser->inlined_calls.count = 0;
    cushim_map_clear(&parser->locations);
}

/* A compiler puts "used_bytes_mask 4095" before a load that it has widened. Gives the other bytes. */
static uint16_t unused_bytes_in(const ptx_token *string) {
    static const char name[] = "used_bytes_mask ";
    char text[64];
    snprintf(text, sizeof text, "%.*s", (int)MIN(string->length, sizeof text), string->text);
    const char *found = strstr(text, name);
    if (!found)
        return 0;
    unsigned long used = strtoul(found + strlen(name), NULL, 0);
    return used ? (uint16_t)~used : 0;
}

bool ptx_take_pragma(ptx_parser *parser) {
    if (!ptx_take_word(parser, ".pragma"))
        return false;
    do {
        if (parser->depth && ptx_at(parser, PTX_TOKEN_STRING))
            parser->unused_bytes |= unused_bytes_in(&parser->lexer.token);
        if (!ptx_take(parser, PTX_TOKEN_STRING))
            ptx_fail_expecting(parser, "a string");
    } while (ptx_take(parser, ','));
    ptx_expect(parser, ';');
    return true;
}

void ptx_read_statement(ptx_parser *parser) {
    if (ptx_at(parser, PTX_TOKEN_NAME)) {
        ptx_token name = ptx_expect_name(parser);
        if (ptx_take(parser, ':'))
            read_labelled(parser, &name);
        else
            read_instruction(parser, &name, NULL);
    } else if (ptx_take(parser, '@')) {
        const ptx_operand *guard = read_guard(parser);
        ptx_token name = ptx_expect_name(parser);
        read_instruction(parser, &name, guard);
    } else if (ptx_take(parser, '{')) {
        ptx_open_scope(parser);
    } else if (ptx_take(parser, '}')) {
        ptx_close_scope(parser);
    } else if (ptx_take_word(parser, ".loc")) {
        read_location(parser);
    } else if (ptx_at_variables(parser)) {
        ptx_read_variables(parser, PTX_LINKAGE_LOCAL);
    } else if (!ptx_take_pragma(parser)) {
        ptx_fail_expecting(parser, "an instruction, a declaration or '}'");
    }
}
