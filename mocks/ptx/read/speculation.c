/* A variable is always there to be read, so nvcc reads it ahead of a short `if` in every thread,
 * and then drops the value by a choice or a conjunction. That would look like a race. Such a load
 * gets the condition back as its guard. */
#include "ptx/read/decoder.h"

#include <stdlib.h>
#include <string.h>

enum { REACH = 64 /* instructions, each of which has a bit in a mask */ };

typedef struct {
    uint32_t uses, definitions;
} register_use;

/* The instructions from a load on that run whenever it does. */
typedef struct {
    lk_op *ops;
    unsigned count;
    const register_use *registers;
    uint8_t guard; /* under which its value is kept */
    int32_t guard_at;
    unsigned last_choice;
} stretch;

static bool writes(const lk_op *op, int32_t at)
{
    bool does = false;
    for (unsigned i = 0; i < op->results; i++)
        does |= op->operand[i].at == at;
    return does;
}

static bool needs_result_of(const lk_op *op, const lk_op *other)
{
    bool does = op->guard && writes(other, op->guard_at);
    for (unsigned i = 0; i < op->sources; i++)
        does |= writes(other, op->operand[op->results + i].at);
    return does;
}

static bool is_pure(const stretch *run, const lk_op *op)
{
    bool pure = !op->guard && (op->kind <= OP_LOAD_PARAM || op->kind == OP_SPECIAL);
    for (unsigned i = 0; i < op->results; i++)
        pure &= run->registers[op->operand[i].at].definitions == 1;
    return pure;
}

/* Returns whether the instruction keeps a source only under the condition of all the others. */
static bool note_choice(stretch *run, unsigned at, unsigned source)
{
    const lk_op *op = &run->ops[at];
    const bool selects = op->flow == FLOW_MOVED && op->sources == 3 && source < 2 &&
                         op->operand[3].type == TYPE_PRED,
               joins = op->type == TYPE_PRED && (op->flow == FLOW_AND || op->flow == FLOW_OR);
    if (op->kind > OP_SCALAR || op->results != 1 || (!selects && !joins))
        return false;
    const int32_t condition = op->operand[selects ? 3 : 2 - source].at;
    const uint8_t guard = (selects ? source == 0 : op->flow == FLOW_AND) ? GUARD_IF : GUARD_UNLESS;
    if (condition < 0 || (run->guard && (run->guard != guard || run->guard_at != condition)))
        return false;
    run->guard = guard;
    run->guard_at = condition;
    run->last_choice = at;
    return true;
}

/* Whether every use of the instruction's results ends in such a choice. */
static bool is_only_chosen(stretch *run, unsigned first, uint64_t *followed)
{
    const lk_op *op = &run->ops[first];
    if (*followed >> first & 1)
        return true;
    *followed |= UINT64_C(1) << first;
    for (const lk_operand *result = op->operand; result < op->operand + op->results; result++) {
        uint32_t uses = 0;
        for (unsigned at = first + 1; at < run->count; at++) {
            const lk_op *user = &run->ops[at];
            for (unsigned source = 0; source < user->sources; source++)
                uses += user->operand[user->results + source].at == result->at &&
                        (note_choice(run, at, source) ||
                         (is_pure(run, user) && is_only_chosen(run, at, followed)));
        }
        if (uses != run->registers[result->at].uses || run->registers[result->at].definitions != 1)
            return false;
    }
    return true;
}

/* Adds the instructions that give a register its value at `before`. Returns whether they can all go
 * ahead of the load. */
static bool find_makers(const stretch *run, int32_t wanted, unsigned before, uint64_t *makers)
{
    unsigned after = before;
    while (after > 0 && !writes(&run->ops[after - 1], wanted))
        after--;
    if (wanted < 0 || after == 0 || *makers >> (after - 1) & 1)
        return true;
    const unsigned at = after - 1;
    const lk_op *op = &run->ops[at];
    bool can = is_pure(run, op);
    *makers |= UINT64_C(1) << at;
    for (const lk_op *earlier = run->ops; earlier < op; earlier++)
        can &= !needs_result_of(earlier, op); /* from a loop's last round */
    for (unsigned i = op->results; can && i < op->results + op->sources; i++)
        can = find_makers(run, op->operand[i].at, at, makers);
    return can;
}

static void guard_load(stretch *run, lk_register_facts *facts)
{
    uint64_t followed = 0, makers = 0;
    if (!is_only_chosen(run, 0, &followed) || !run->guard ||
        !find_makers(run, run->guard_at, run->last_choice, &makers))
        return;
    run->ops->guard = run->guard;
    run->ops->guard_at = run->guard_at;
    for (unsigned i = 0; i < run->ops->results; i++)
        facts[run->ops->operand[i].at].speculated = true;
    for (unsigned place = 0; makers; makers &= makers - 1, place++) {
        const unsigned at = (unsigned)__builtin_ctzll(makers);
        const lk_op moved = run->ops[at];
        memmove(run->ops + place + 1, run->ops + place, (at - place) * sizeof moved);
        run->ops[place] = moved;
    }
}

static bool reads_variable(const lk_op *op)
{
    return op->kind == OP_LOAD && !op->guard && !(op->flags & FLAG_STRONG) &&
           (op->space == SPACE_SHARED || op->space == SPACE_GLOBAL) &&
           op->operand[op->results].at < 0;
}

bool lk_guard_speculated_loads(lk_code *code, lk_register_facts *facts, size_t register_count)
{
    register_use *registers = calloc(register_count, sizeof *registers);
    bool *is_target = calloc(code->op_count, sizeof *is_target);
    const bool done = registers && is_target;
    for (const lk_op *op = code->ops; done && op < code->ops + code->op_count; op++) {
        if (op->kind == OP_BRANCH || op->kind == OP_BRANCH_TABLE)
            is_target[op->offset] = true;
        if (op->guard && op->guard_at >= 0)
            registers[op->guard_at].uses++;
        for (unsigned i = 0; i < op->results + op->sources; i++)
            if (op->operand[i].at >= 0)
                ++*(i < op->results ? &registers[op->operand[i].at].definitions
                                    : &registers[op->operand[i].at].uses);
    }
    for (size_t at = 0; done && at < code->op_count; at++) {
        stretch run = {code->ops + at, 1, registers, GUARD_NONE, 0, 0};
        if (!reads_variable(run.ops))
            continue;
        while (run.count < REACH && at + run.count < code->op_count && !is_target[at + run.count] &&
               run.ops[run.count].kind < OP_BRANCH)
            run.count++;
        guard_load(&run, facts);
        if (run.guard && run.guard_at >= 0)
            registers[run.guard_at].uses++;
    }
    free(registers);
    free(is_target);
    return done;
}
