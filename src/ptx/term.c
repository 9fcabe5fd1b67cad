#include "term.h"

#include "expression.h"
#include "lexer.h"
#include "scope.h"
#include "special.h"
#include "spelling.h"
#include "util/numbers.h"

#include <stdio.h>

void ptx_add_instruction(ptx_parser *parser, ptx_instruction instruction) {
    instruction.source = parser->location;
    PTX_APPEND(parser, parser->instructions, instruction);
    PTX_APPEND(parser, parser->file_numbers, parser->file_number);
}

void ptx_add_implied(ptx_parser *parser, const char *text, const ptx_operand *operands, uint32_t count) {
    ptx_add_instruction(parser, (ptx_instruction){.opcode = ptx_spelling_of(parser, text)->opcode,
                                                  .operands = ptx_copy(parser, parser->kept, operands,
                                                                       count * sizeof *operands),
                                                  .operand_count = (uint16_t)count,
                                                  .line = parser->lexer.previous_line});
}

static ptx_operand constant_operand(ptx_type type, uint64_t value) {
    return (ptx_operand){.kind = PTX_OPERAND_CONSTANT,
                         .type = (uint8_t)type,
                         .value = ptx_low_bits(value, ptx_type_bits(type))};
}

/* Adds an instruction whose first operand is a new register, and returns that register. */
static ptx_operand compute(ptx_parser *parser, const char *text, ptx_type type, ptx_operand *operands,
                           uint32_t count) {
    ptx_operand result = {
        .kind = PTX_OPERAND_REGISTER, .type = (uint8_t)type, .index = ptx_new_register(parser, type)};
    operands[0] = result;
    operands[0].is_destination = true;
    ptx_add_implied(parser, text, operands, count);
    return result;
}

/* The unsigned type of an integer register's width. */
static ptx_type integer_type_of(ptx_parser *parser, const ptx_term *term) {
    ptx_type type = term->operand.type;
    unsigned bits = ptx_type_bits(type);
    if (term->operand.kind != PTX_OPERAND_REGISTER || ptx_type_is_float(type) || bits < 16 || bits > 64)
        ptx_fail(parser, "'%.*s' is not an integer register of 16, 32 or 64 bits", PTX_TEXT_OF(&term->token));
    return bits == 16 ? PTX_TYPE_u16 : bits == 32 ? PTX_TYPE_u32 : PTX_TYPE_u64;
}

static void add_to_register(ptx_parser *parser, ptx_term *term, uint64_t offset) {
    ptx_type type = integer_type_of(parser, term);
    char text[16];
    snprintf(text, sizeof text, "add.%s", ptx_type_name(type));
    term->operand.type = (uint8_t)type;
    term->operand =
        compute(parser, text, type, (ptx_operand[]){{0}, term->operand, constant_operand(type, offset)}, 3);
}

/* Turns the variable into a register that holds the address of its element `index`. */
static void add_index(ptx_parser *parser, ptx_term *term, ptx_term *index, const ptx_opcode *opcode) {
    const ptx_declaration *declaration = &term->symbol->entity->declaration;
    ptx_type type = integer_type_of(parser, index);
    bool is_generic = !opcode->space && strncmp(opcode->text, "mov.", 4) != 0;
    char text[32];
    snprintf(text, sizeof text, "%s%s.u64", is_generic ? "cvta" : "mov",
             is_generic ? ptx_space_name(declaration->space) : "");
    term->operand.type = PTX_TYPE_u64;
    ptx_operand base = compute(parser, text, PTX_TYPE_u64, (ptx_operand[]){{0}, term->operand}, 2);
    index->operand.type = (uint8_t)type;
    snprintf(text, sizeof text, "cvt.u64.%s", ptx_type_name(type));
    ptx_operand wide = compute(parser, text, PTX_TYPE_u64, (ptx_operand[]){{0}, index->operand}, 2);
    ptx_operand size = constant_operand(PTX_TYPE_u64, ptx_element_size(declaration));
    term->operand = compute(parser, "mad.lo.u64", PTX_TYPE_u64, (ptx_operand[]){{0}, wide, size, base}, 4);
}

/* Takes .x, .y, .z or .w, or .r, .g, .b or .a, and says whether one was there. */
static bool take_component(ptx_parser *parser, unsigned length, unsigned *component) {
    static const char letters[] = "xyzwrgba";
    const ptx_token *token = &parser->lexer.token;
    if (token->kind != PTX_TOKEN_DOTTED)
        return false;
    const char *letter = token->length == 2 ? strchr(letters, token->text[1]) : NULL;
    if (!letter || (unsigned)(letter - letters) % 4 >= length)
        ptx_fail_expecting(parser, length == 2 ? ".x or .y" : ".x, .y, .z or .w");
    *component = (unsigned)(letter - letters) % 4;
    ptx_advance(parser);
    return true;
}

static ptx_term *new_element(ptx_parser *parser, ptx_terms *terms) {
    if (terms->element_count == PTX_ELEMENT_LIMIT)
        ptx_fail(parser, "an instruction's vectors have more than %d elements", PTX_ELEMENT_LIMIT);
    return &terms->elements[terms->element_count++];
}

static void select_component(ptx_operand *operand, unsigned component) {
    if (operand->kind == PTX_OPERAND_REGISTER)
        operand->index += component;
    else
        operand->component = (uint8_t)component;
}

/* A vector's name stands for one element if a component follows, and otherwise for the list of them all. */
static void read_vector_register(ptx_parser *parser, ptx_terms *terms, ptx_term *term, unsigned length) {
    unsigned component;
    if (take_component(parser, length, &component)) {
        select_component(&term->operand, component);
        return;
    }
    if (!terms)
        ptx_fail(parser, "the vector '%.*s' cannot stand here", PTX_TEXT_OF(&term->token));
    const ptx_term *first = &terms->elements[terms->element_count];
    for (component = 0; component < length; component++) {
        ptx_term *element = new_element(parser, terms);
        *element = *term;
        select_component(&element->operand, component);
    }
    term->operand = (ptx_operand){.kind = PTX_OPERAND_LIST, .index = length};
    term->elements = first;
}

/* `terms` is null where no vector may stand. */
static void read_name(ptx_parser *parser, ptx_terms *terms, ptx_term *term) {
    term->token = ptx_expect_name(parser);
    ptx_symbol *symbol = ptx_find_symbol(parser, &term->token);
    term->symbol = symbol;
    unsigned length = 1;
    if (!symbol) {
        length = ptx_find_special(parser, &term->token, &term->operand);
    } else if (symbol->kind == PTX_SYMBOL_REGISTER) {
        term->operand.kind = PTX_OPERAND_REGISTER;
        term->operand.type = (uint8_t)symbol->type;
        term->operand.index = ptx_register_of(parser, symbol);
        length = symbol->vector_length;
    } else if (symbol->kind == PTX_SYMBOL_ENTITY) {
        symbol->entity->is_used = true;
        term->operand.kind = symbol->entity->is_function ? PTX_OPERAND_FUNCTION : PTX_OPERAND_VARIABLE;
        term->operand.index = symbol->entity->index;
    }
    if (length > 1)
        read_vector_register(parser, terms, term, length);
}

static void read_constant(ptx_parser *parser, ptx_term *term) {
    term->operand.kind = PTX_OPERAND_CONSTANT;
    term->constant = ptx_read_expression(parser);
}

/* What stands in brackets: a constant, or a name with an optional offset. Returns the constant or the offset.
 * It leaves the closing bracket. */
static uint64_t read_bracketed(ptx_parser *parser, ptx_term *term) {
    uint64_t offset = 0;
    bool has_name = ptx_at(parser, PTX_TOKEN_NAME);
    if (has_name)
        read_name(parser, NULL, term);
    else
        term->operand.kind = PTX_OPERAND_CONSTANT;
    if (has_name && ptx_at(parser, '-'))
        ptx_fail(parser, "a negative offset is written as +-4");
    if (!has_name || ptx_take(parser, '+'))
        offset = ptx_read_integer_expression(parser);
    return offset;
}

static void read_index(ptx_parser *parser, ptx_term *term, const ptx_opcode *opcode) {
    ptx_term index = {0};
    term->operand.value =
        read_bracketed(parser, &index) * ptx_element_size(&term->symbol->entity->declaration);
    ptx_expect(parser, ']');
    term->has_offset = term->is_indexed = true;
    if (index.operand.kind != PTX_OPERAND_CONSTANT)
        add_index(parser, term, &index, opcode);
}

static void read_after_name(ptx_parser *parser, ptx_term *term, const ptx_opcode *opcode) {
    const ptx_token *token = &parser->lexer.token;
    bool is_register = term->operand.kind == PTX_OPERAND_REGISTER;
    bool is_variable = term->operand.kind == PTX_OPERAND_VARIABLE;
    if (is_register && token->kind == PTX_TOKEN_DOTTED && token->length <= sizeof term->operand.selector) {
        memcpy(term->operand.selector, token->text + 1, token->length - 1);
        ptx_advance(parser);
    } else if (is_variable && ptx_take(parser, '[')) {
        read_index(parser, term, opcode);
    } else if ((is_variable || is_register) && ptx_take(parser, '+')) {
        uint64_t offset = ptx_read_integer_expression(parser);
        term->has_offset = true;
        if (is_variable)
            term->operand.value = offset;
        else
            add_to_register(parser, term, offset);
    } else if (term->operand.kind == PTX_OPERAND_NONE && !term->symbol && !ptx_at(parser, ',') &&
               !ptx_at(parser, ';')) {
        ptx_fail(parser, "'%.*s' is not declared", PTX_TEXT_OF(&term->token));
    }
}

static void read_value(ptx_parser *parser, ptx_terms *terms, ptx_term *term, const ptx_opcode *opcode) {
    *term = (ptx_term){.token = parser->lexer.token};
    if ((ptx_at(parser, '!') || ptx_at(parser, '-')) && ptx_peek(parser) == PTX_TOKEN_NAME) {
        term->negation = (char)parser->lexer.token.kind;
        ptx_advance(parser);
    }
    if (ptx_at(parser, PTX_TOKEN_NAME)) {
        read_name(parser, terms, term);
        read_after_name(parser, term, opcode);
    } else if (ptx_take(parser, '_')) {
        term->operand.kind = PTX_OPERAND_SINK;
    } else {
        read_constant(parser, term);
    }
}

static void read_value_or_vector(ptx_parser *parser, ptx_terms *terms, ptx_term *term,
                                 const ptx_opcode *opcode) {
    if (!ptx_at(parser, '{')) {
        read_value(parser, terms, term, opcode);
        return;
    }
    *term = (ptx_term){.token = parser->lexer.token};
    ptx_expect(parser, '{');
    term->operand.kind = PTX_OPERAND_LIST;
    term->elements = &terms->elements[terms->element_count];
    do {
        read_value(parser, NULL, new_element(parser, terms), opcode);
        term->operand.index++;
    } while (ptx_take(parser, ','));
    ptx_expect(parser, '}');
}

static ptx_term *new_term(ptx_parser *parser, ptx_terms *terms, const ptx_opcode *opcode) {
    if (terms->count == PTX_OPERAND_LIMIT)
        ptx_fail(parser, "'%s' has too many operands", opcode->text);
    return &terms->terms[terms->count++];
}

/* What follows a handle in its brackets becomes further terms. Returns the first term. */
static ptx_term *read_operand(ptx_parser *parser, ptx_terms *terms, const ptx_opcode *opcode) {
    ptx_term *term = new_term(parser, terms, opcode);
    if (!ptx_at(parser, '[')) {
        read_value_or_vector(parser, terms, term, opcode);
        return term;
    }
    *term = (ptx_term){.token = parser->lexer.token};
    ptx_advance(parser);
    term->operand.value = read_bracketed(parser, term);
    term->operand.is_address = true;
    while (ptx_takes_handle(opcode) && ptx_take(parser, ',')) {
        ptx_term *next = new_term(parser, terms, opcode);
        read_value_or_vector(parser, terms, next, opcode);
        next->follows_handle = true;
    }
    ptx_expect(parser, ']');
    ptx_take_word(parser, ".unified");
    return term;
}

const ptx_term *ptx_read_term(ptx_parser *parser, ptx_terms *terms, const ptx_opcode *opcode) {
    terms->count = terms->element_count = 0;
    return read_operand(parser, terms, opcode);
}

void ptx_read_terms(ptx_parser *parser, ptx_terms *terms, const ptx_opcode *opcode) {
    terms->count = terms->element_count = 0;
    if (ptx_at(parser, ';'))
        return;
    bool follows_bar = false;
    do {
        read_operand(parser, terms, opcode)->follows_bar = follows_bar;
        follows_bar = ptx_take(parser, '|');
    } while (follows_bar || ptx_take(parser, ','));
}
