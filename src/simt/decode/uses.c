/* A forward data-flow analysis from the load, in which a set of registers is a mask. */
#include "uses.h"

#include "semantics.h"

#include <stdlib.h>

/* The second is the number of instructions that all searches in one function may visit. */
enum { REGISTER_LIMIT = 64, STEP_LIMIT = 1 << 20 };

/* What may be so on some path to an instruction. */
typedef struct {
    uint64_t fresh; /* registers that hold the value, or something computed from it */
    uint64_t stale; /* the same, for a value that was still unused when its lane synchronised */
    bool is_unused; /* the latest value that was loaded, and the lane has not synchronised since */
} flow;

typedef struct {
    flow before;
    bool is_reached, is_queued;
} flow_node;

struct simt_use_finder {
    const ptx_function *function;
    flow_node *nodes; /* for each instruction */
    uint32_t *reached, *queue;
    uint32_t reached_count, queue_count, steps;
    const ptx_instruction *load;
    uint32_t registers[REGISTER_LIMIT]; /* the one that each bit of a mask stands for */
    uint32_t register_count;
    bool has_failed;
    bool is_ever_used; /* no compiler speculates a load that nothing uses */
};

simt_use_finder *simt_use_finder_new(const ptx_function *function) {
    simt_use_finder *finder = calloc(1, sizeof *finder);
    if (!finder)
        return NULL;
    finder->function = function;
    finder->nodes = calloc(function->instruction_count, sizeof *finder->nodes);
    finder->reached = calloc(function->instruction_count, sizeof *finder->reached);
    finder->queue = calloc(function->instruction_count, sizeof *finder->queue);
    if (finder->nodes && finder->reached && finder->queue)
        return finder;
    simt_use_finder_free(finder);
    return NULL;
}

void simt_use_finder_free(simt_use_finder *finder) {
    if (!finder)
        return;
    free(finder->nodes);
    free(finder->reached);
    free(finder->queue);
    free(finder);
}

/* Kinds of instruction */

/* Those that a compiler may run for lanes that do not need their results. */
static bool only_computes(const ptx_instruction *instruction) {
    /* clang-format off */
#define COMPUTING(X) \
    X(abs_float) X(abs_int) X(add_float) X(add_int) X(and) X(bfe) X(bfi) X(bfind) X(brev) X(clz) X(copysign) \
    X(cos) X(cvt) X(cvta) X(div_float) X(div_int) X(ex2) X(fma) X(lg2) X(lop3) X(mad24) X(mad_int) \
    X(max_float) X(max_int) X(min_float) X(min_int) X(move) X(mul_float) X(mul_int) X(neg_float) X(neg_int) \
    X(not) X(or) X(popc) X(prmt) X(rcp) X(rem) X(rsqrt) X(selp) X(set) X(setp) X(shf) X(shl) X(shr) X(sin) \
    X(sqrt) X(sub_float) X(sub_int) X(tanh) X(xor)
    /* clang-format on */
    switch (instruction->opcode->handler) {
#define X(name) case PTX_HANDLER_##name:
        COMPUTING(X)
#undef X
        return true;
    default:
        return false;
    }
}

static bool is_jump(const ptx_instruction *instruction) {
    ptx_handler handler = instruction->opcode->handler;
    return handler == PTX_HANDLER_branch || handler == PTX_HANDLER_branch_indexed ||
           handler == PTX_HANDLER_return || handler == PTX_HANDLER_exit || handler == PTX_HANDLER_trap;
}

static bool stores_to_variable_of(const ptx_instruction *instruction, const ptx_instruction *load) {
    const ptx_operand *address = instruction->operands;
    return instruction->opcode->handler == PTX_HANDLER_store && address->kind == PTX_OPERAND_VARIABLE &&
           address->index == load->operands[1].index;
}

static bool may_synchronise(const ptx_instruction *instruction) {
    const ptx_opcode *opcode = instruction->opcode;
    if (opcode->handler == PTX_HANDLER_load || opcode->handler == PTX_HANDLER_store)
        return semantics_of(opcode) != SIMT_WEAK;
    return !only_computes(instruction) && !is_jump(instruction);
}

/* Sets of registers */

/* A register gets its bit when the value first reaches it, which `adds` says. */
static uint64_t bit_of(simt_use_finder *finder, const ptx_operand *operand, bool adds) {
    if (operand->kind != PTX_OPERAND_REGISTER)
        return 0;
    for (uint32_t i = 0; i < finder->register_count; i++)
        if (finder->registers[i] == operand->index)
            return UINT64_C(1) << i;
    finder->has_failed |= adds && finder->register_count == REGISTER_LIMIT;
    if (!adds || finder->has_failed)
        return 0;
    finder->registers[finder->register_count] = operand->index;
    return UINT64_C(1) << finder->register_count++;
}

static uint64_t mask_of(simt_use_finder *finder, const ptx_instruction *instruction, bool of_destinations,
                        bool adds) {
    uint64_t mask = 0;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const ptx_operand *operand = &instruction->operands[i];
        if (operand->is_destination != of_destinations)
            continue;
        mask |= bit_of(finder, operand, adds);
        for (uint32_t j = 0; operand->kind == PTX_OPERAND_LIST && j < operand->index; j++)
            mask |= bit_of(finder, &operand->elements[j], adds);
    }
    return mask;
}

/* The flow */

/* selp drops one of two operands. So do and.pred and or.pred, where the other operand settles the result. */
static void find_condition(simt_use_finder *finder, simt_use *use, uint64_t holders) {
    const ptx_instruction *instruction = &finder->function->instructions[use->at];
    const ptx_operand *operands = instruction->operands;
    ptx_handler handler = instruction->opcode->handler;
    bool is_logic = (handler == PTX_HANDLER_and || handler == PTX_HANDLER_or) &&
                    instruction->opcode->types[0] == PTX_TYPE_pred;
    if (!is_logic && (handler != PTX_HANDLER_selp || (bit_of(finder, &operands[3], false) & holders)))
        return;
    bool is_first = bit_of(finder, &operands[1], false) & holders;
    if (is_first && (bit_of(finder, &operands[2], false) & holders))
        return;
    use->condition = &operands[!is_logic ? 3 : is_first ? 2 : 1];
    use->when = is_logic ? handler == PTX_HANDLER_and : is_first;
}

/* False if the instruction is no use. */
static bool find_use(simt_use_finder *finder, simt_use *out, uint32_t at) {
    const ptx_instruction *instruction = &finder->function->instructions[at];
    const flow *before = &finder->nodes[at].before;
    uint64_t holders = before->fresh | before->stale;
    uint64_t guard = instruction->guard ? bit_of(finder, instruction->guard, false) & holders : 0;
    uint64_t sources = mask_of(finder, instruction, false, false) & holders;
    *out = (simt_use){.at = at, .is_guard = guard != 0};
    /* A lane that overwrites the variable counts as a user, since observers may look at what it has read. */
    if (!guard && !sources)
        return before->is_unused && stores_to_variable_of(instruction, finder->load);
    if (!guard)
        find_condition(finder, out, holders);
    if (!guard && !out->condition && only_computes(instruction))
        return false;
    finder->has_failed |= ((guard | sources) & before->stale) != 0;
    finder->is_ever_used = true;
    return true;
}

static bool is_certain(const simt_use_finder *finder, const simt_use *use) {
    return use->is_guard || (!use->condition && !finder->function->instructions[use->at].guard);
}

static flow flow_after(simt_use_finder *finder, uint32_t at) {
    const ptx_instruction *instruction = &finder->function->instructions[at];
    flow now = finder->nodes[at].before;
    simt_use use;
    bool is_use = find_use(finder, &use, at);
    if (is_use && is_certain(finder, &use))
        now = (flow){.stale = now.stale};
    if (may_synchronise(instruction))
        now = (flow){0, now.stale | now.fresh, now.is_unused && instruction->guard};

    uint64_t sources = is_use ? 0 : mask_of(finder, instruction, false, false);
    bool is_fresh = instruction == finder->load || (sources & now.fresh), is_stale = sources & now.stale;
    uint64_t written = mask_of(finder, instruction, true, is_fresh || is_stale);
    uint64_t kept = instruction->guard ? UINT64_MAX : ~written;
    now.fresh = (now.fresh & kept) | (is_fresh ? written : 0);
    now.stale = (now.stale & kept) | (is_stale ? written : 0);
    now.is_unused |= instruction == finder->load;
    return now;
}

static void flow_to(simt_use_finder *finder, uint32_t at, flow added) {
    if (at >= finder->function->instruction_count)
        return;
    flow_node *node = &finder->nodes[at];
    flow old = node->before;
    node->before = (flow){old.fresh | added.fresh, old.stale | added.stale, old.is_unused || added.is_unused};
    if (node->is_reached && node->before.fresh == old.fresh && node->before.stale == old.stale &&
        node->before.is_unused == old.is_unused)
        return;
    if (!node->is_reached)
        finder->reached[finder->reached_count++] = at;
    if (!node->is_queued)
        finder->queue[finder->queue_count++] = at;
    node->is_reached = node->is_queued = true;
}

static void visit(simt_use_finder *finder, uint32_t at) {
    const ptx_instruction *instruction = &finder->function->instructions[at];
    const ptx_operand *operands = instruction->operands;
    ptx_handler handler = instruction->opcode->handler;
    flow after = flow_after(finder, at);
    if (!after.is_unused && !after.stale)
        return;
    if (handler == PTX_HANDLER_branch)
        flow_to(finder, operands[0].index, after);
    for (uint32_t i = 0; handler == PTX_HANDLER_branch_indexed && i < operands[1].index; i++, finder->steps++)
        flow_to(finder, operands[1].elements[i].index, after);
    if (instruction->guard || !is_jump(instruction))
        flow_to(finder, at + 1, after);
}

static size_t list_uses(simt_use_finder *finder, simt_use *out) {
    size_t count = 0;
    bool can_be_avoided = false;
    for (uint32_t i = 0; i < finder->reached_count && !finder->has_failed; i++) {
        simt_use use;
        bool is_use = find_use(finder, &use, finder->reached[i]);
        const ptx_instruction *instruction = &finder->function->instructions[use.at];
        use.drops = !is_use && finder->nodes[use.at].before.is_unused && may_synchronise(instruction);
        can_be_avoided |= is_use ? !is_certain(finder, &use) : use.drops || is_jump(instruction);
        if (!is_use && !use.drops)
            continue;
        if (count == SIMT_USE_LIMIT)
            return 0;
        out[count++] = use;
    }
    return can_be_avoided && finder->is_ever_used && !finder->has_failed ? count : 0;
}

size_t simt_find_uses(simt_use_finder *finder, simt_use out[SIMT_USE_LIMIT], uint32_t load) {
    while (finder->reached_count)
        finder->nodes[finder->reached[--finder->reached_count]] = (flow_node){0};
    finder->queue_count = finder->register_count = 0;
    finder->has_failed = finder->is_ever_used = false;
    finder->load = &finder->function->instructions[load];
    flow_to(finder, load, (flow){0});
    while (finder->queue_count && !finder->has_failed) {
        if (finder->steps++ >= STEP_LIMIT)
            return 0;
        uint32_t at = finder->queue[--finder->queue_count];
        finder->nodes[at].is_queued = false;
        visit(finder, at);
    }
    return list_uses(finder, out);
}
