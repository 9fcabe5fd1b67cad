#include "function.h"

#include "call.h"
#include "lexer.h"
#include "scope.h"
#include "statement.h"
#include "term.h"
#include "util/numbers.h"
#include "variable.h"

enum { SMALL_ARGUMENT_LIMIT = 4352, LARGE_ARGUMENT_LIMIT = 32764 };

static void place_kernel_parameter(ptx_parser *parser, ptx_variable *variable) {
    ptx_function *kernel = &parser->function->function;
    bool may_be_large = parser->version >= 81 && parser->target >= 70;
    uint64_t offset = round_up(kernel->argument_size, variable->alignment);
    if (offset + variable->size > (may_be_large ? LARGE_ARGUMENT_LIMIT : SMALL_ARGUMENT_LIMIT))
        ptx_fail(parser, "the parameters of '%s' take more than %d bytes%s", kernel->name,
                 may_be_large ? LARGE_ARGUMENT_LIMIT : SMALL_ARGUMENT_LIMIT,
                 may_be_large ? "" : ", which needs .version 8.1 and .target sm_70 or later");
    variable->is_kernel_parameter = true;
    variable->offset = (uint32_t)offset;
    kernel->argument_size = (uint32_t)(offset + variable->size);
}

static void declare_register_parameter(ptx_parser *parser, const ptx_declaration *declaration) {
    uint32_t first = ptx_register_of(parser, ptx_declare_register(parser, declaration));
    for (unsigned i = 0; i < declaration->vector_length; i++)
        PTX_APPEND(parser, parser->arguments,
                   (ptx_operand){
                       .kind = PTX_OPERAND_REGISTER, .type = (uint8_t)declaration->type, .index = first + i});
}

static void declare_parameter(ptx_parser *parser, const ptx_declaration *declaration, bool is_result) {
    bool is_kernel = parser->function->function.is_kernel;
    if (is_kernel && (declaration->is_register || !declaration->size))
        ptx_fail(parser, "the kernel parameter '%.*s' must be a .param of known size",
                 PTX_TEXT_OF(&declaration->name));
    if (declaration->is_register) {
        declare_register_parameter(parser, declaration);
        return;
    }
    ptx_entity *entity = ptx_declare_variable(parser, declaration, PTX_LINKAGE_LOCAL);
    entity->is_result = is_result;
    entity->is_input = !is_result;
    if (is_kernel)
        place_kernel_parameter(parser, &entity->variable);
    else
        ptx_place_in_frame(parser, &entity->variable);
    PTX_APPEND(parser, parser->arguments,
               (ptx_operand){.kind = PTX_OPERAND_VARIABLE, .type = PTX_TYPE_u64, .index = entity->index});
}

static const ptx_operand *declare_parameters(ptx_parser *parser, const ptx_declaration *declarations,
                                             uint32_t count, bool is_result, uint32_t *operand_count) {
    parser->arguments.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (declarations[i].name.kind != PTX_TOKEN_NAME)
            ptx_fail(parser, "a parameter of '%s' has no name", parser->function->name);
        declare_parameter(parser, &declarations[i], is_result);
    }
    *operand_count = (uint32_t)parser->arguments.count;
    return PTX_COPY_ARRAY(parser, parser->kept, parser->arguments);
}

static void begin_body(ptx_parser *parser, ptx_entity *entity) {
    ptx_function *function = &entity->function;
    const ptx_signature *signature = &entity->signature;
    parser->function = entity;
    parser->register_types.count = parser->instructions.count = 0;
    parser->frame_floor = 0;
    parser->location = (ptx_location){0};
    parser->unused_bytes = 0;
    parser->file_number = UINT64_MAX;
    entity->first_file_number = parser->file_numbers.count;
    function->frame_alignment = 1;
    ptx_open_scope(parser);
    function->results = declare_parameters(parser, signature->results, signature->result_count, true,
                                           &function->result_count);
    function->parameters = declare_parameters(parser, signature->parameters, signature->parameter_count,
                                              false, &function->parameter_count);
}

static void end_body(ptx_parser *parser) {
    ptx_function *function = &parser->function->function;
    ptx_add_implied(parser, "ret", NULL, 0);
    function->register_types = PTX_COPY_ARRAY(parser, parser->kept, parser->register_types);
    function->register_count = (uint32_t)parser->register_types.count;
    function->instructions = PTX_COPY_ARRAY(parser, parser->kept, parser->instructions);
    function->instruction_count = (uint32_t)parser->instructions.count;
    function->frame_size = (uint32_t)round_up(function->frame_size, function->frame_alignment);
    cushim_map_clear(&parser->range_members);
    parser->function = NULL;
}

static uint32_t read_positive(ptx_parser *parser) {
    uint64_t value = ptx_expect_integer(parser);
    if (!value || value > INT32_MAX)
        ptx_fail(parser, "this directive needs a number from 1 to %d", INT32_MAX);
    return (uint32_t)value;
}

static void read_extent(ptx_parser *parser, uint32_t extent[3]) {
    for (int i = 0; i < 3; i++)
        extent[i] = !i || ptx_take(parser, ',') ? read_positive(parser) : 1;
}

static bool take_cluster_directive(ptx_parser *parser, ptx_function *kernel) {
    if (ptx_take_word(parser, ".reqnctapercluster"))
        read_extent(parser, kernel->required_cluster);
    else if (ptx_take_word(parser, ".maxclusterrank"))
        kernel->max_cluster = read_positive(parser);
    else if (ptx_take_word(parser, ".explicitcluster"))
        kernel->needs_cluster = true;
    else if (!ptx_take_word(parser, ".blocksareclusters"))
        return false;
    if (parser->target < 90)
        ptx_fail(parser, "a directive for clusters needs .target sm_90 or later");
    return true;
}

static bool take_kernel_directive(ptx_parser *parser, ptx_function *kernel) {
    if (ptx_take_word(parser, ".maxntid"))
        read_extent(parser, kernel->max_threads);
    else if (ptx_take_word(parser, ".reqntid"))
        read_extent(parser, kernel->required_threads);
    else if (ptx_take_word(parser, ".minnctapersm"))
        kernel->min_blocks = read_positive(parser);
    else if (ptx_take_word(parser, ".maxnreg"))
        kernel->max_registers = read_positive(parser);
    else
        return take_cluster_directive(parser, kernel);
    if (kernel->max_threads[0] && kernel->required_threads[0])
        ptx_fail(parser, "a kernel cannot have both .maxntid and .reqntid");
    return true;
}

/* Finds the function's earlier declaration, or makes the first. */
static ptx_entity *declare_function(ptx_parser *parser, const ptx_token *name, const ptx_signature *signature,
                                    ptx_linkage linkage, bool is_kernel) {
    const ptx_symbol *symbol = ptx_find_symbol(parser, name);
    ptx_entity *entity = symbol && symbol->kind == PTX_SYMBOL_ENTITY ? symbol->entity : NULL;
    if (!entity || !entity->is_function) {
        entity = ptx_entity_new(parser, name, linkage);
        ptx_declare(parser, name, PTX_SYMBOL_ENTITY)->entity = entity;
        entity->is_function = true;
        entity->function =
            (ptx_function){.name = entity->name, .is_kernel = is_kernel, .target = parser->target};
    } else if (entity->is_defined && !parser->function) {
        ptx_fail(parser, "'%s' is already defined, at line %u", entity->name, entity->line);
    } else if (entity->function.is_kernel != is_kernel ||
               !ptx_signatures_agree(&entity->signature, signature)) {
        ptx_fail(parser, "'%s' differs from its declaration at line %u", entity->name, entity->line);
    } else if (parser->function) {
        return entity;
    } else if (linkage != PTX_LINKAGE_LOCAL && entity->linkage != PTX_LINKAGE_EXTERN) {
        entity->linkage = linkage;
    }
    entity->line = name->line;
    entity->signature = *signature;
    return entity;
}

static ptx_entity *read_head(ptx_parser *parser, ptx_linkage linkage, bool is_kernel) {
    if (!is_kernel && ptx_take_word(parser, ".attribute"))
        ptx_read_attributes(parser);
    ptx_signature signature = {0};
    if (!is_kernel)
        signature.results = ptx_read_parameters(parser, &signature.result_count);
    ptx_token name = ptx_expect_name(parser);
    signature.parameters = ptx_read_parameters(parser, &signature.parameter_count);
    ptx_entity *entity = declare_function(parser, &name, &signature, linkage, is_kernel);
    while (ptx_take_pragma(parser) ||
           (is_kernel ? take_kernel_directive(parser, &entity->function) : ptx_take_call_directive(parser)))
        continue;
    return entity;
}

/* Inline assembly declares the functions that it calls inside a body. */
static void read_inner_prototype(ptx_parser *parser) {
    if (!ptx_take_word(parser, ".func"))
        ptx_fail(parser, "a variable inside a function cannot be .extern");
    read_head(parser, PTX_LINKAGE_EXTERN, false);
    ptx_expect(parser, ';');
}

static void read_body(ptx_parser *parser, ptx_entity *entity) {
    if (parser->version < parser->version_for_target)
        ptx_fail_at(parser, PTX_INVALID, parser->target_line, "this target needs .version %u.%u or later",
                    parser->version_for_target / 10, parser->version_for_target % 10);
    if (entity->linkage == PTX_LINKAGE_EXTERN)
        ptx_fail(parser, "'%s' is declared .extern, and so cannot have a body", entity->name);
    entity->is_defined = true;
    begin_body(parser, entity);
    ptx_expect(parser, '{');
    while (parser->depth) {
        if (ptx_take_word(parser, ".extern") || ptx_at_word(parser, ".func"))
            read_inner_prototype(parser);
        else
            ptx_read_statement(parser);
    }
    end_body(parser);
}

void ptx_read_function(ptx_parser *parser, ptx_linkage linkage, bool is_kernel) {
    if (linkage == PTX_LINKAGE_COMMON)
        ptx_fail(parser, "only a .global variable can be .common");
    ptx_entity *entity = read_head(parser, linkage, is_kernel);
    if (ptx_at(parser, '{'))
        read_body(parser, entity);
    else if (!ptx_take(parser, ';'))
        ptx_fail_expecting(parser, "'{' or ';'");
}

void ptx_read_alias(ptx_parser *parser) {
    ptx_token name = ptx_expect_name(parser);
    ptx_entity *alias = ptx_use_entity(parser, &name);
    ptx_expect(parser, ',');
    name = ptx_expect_name(parser);
    ptx_entity *target = ptx_use_entity(parser, &name);
    ptx_expect(parser, ';');
    if (!alias->is_function || !target->is_function || alias->function.is_kernel ||
        target->function.is_kernel || !ptx_signatures_agree(&alias->signature, &target->signature))
        ptx_fail(parser, "an .alias needs two .func of one prototype");
    if (alias->is_defined)
        ptx_fail(parser, "'%s' is already defined, at line %u", alias->name, alias->line);
    alias->is_defined = true;
    alias->alias = target;
    alias->line = parser->lexer.previous_line;
}
