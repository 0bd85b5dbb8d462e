/* Follows %tid and %ctaid through a kernel, to see whether they only ever meet in one sum. */
#include "ptx/fast/plan.h"

#include <stdlib.h>

enum { MOST_TERMS = 16, OF_GRID = 3 };

/* A register that holds one of the two, perhaps scaled, plus anything else. */
typedef struct {
    int32_t at;
    uint8_t digit; /* an axis of the block, or OF_GRID plus one of the grid */
    bool scaled;
    bool alone; /* nothing was added, so it cannot have overflowed */
    lk_factor factor;
} term;

typedef struct {
    const lk_code *code;
    lk_merger *mergers;
    term terms[MOST_TERMS];
    unsigned count;
    unsigned spoiled; /* digits that are used in another way */
    uint8_t *sums;    /* by place: the axis whose sum it comes from, plus one */
} search;

static const term *term_in(const search *state, lk_operand operand)
{
    for (unsigned i = 0; i < state->count; i++)
        if (state->terms[i].at == operand.at)
            return &state->terms[i];
    return NULL;
}

static void forget(search *state, int32_t at)
{
    for (unsigned i = 0; i < state->count; i++)
        if (state->terms[i].at == at)
            state->terms[i] = state->terms[--state->count];
}

/* No term may be needed where ways join. */
static void cross_to(search *state, size_t target)
{
    const lk_liveness *liveness = &state->code->liveness;
    const uint64_t *live = liveness->sets + liveness->run_at[target] * liveness->words;
    for (const term *each = state->terms; each < state->terms + state->count; each++)
        if (live[(each->at >> NARROW_SHIFT) / 64] >> (each->at >> NARROW_SHIFT) % 64 & 1)
            state->spoiled |= 1U << each->digit;
}

static bool merge(search *state, const lk_op *op, const term *a, const term *b)
{
    const term *thread = a->scaled ? b : a, *block = a->scaled ? a : b;
    if (thread->digit >= OF_GRID || !block->scaled)
        return false;
    lk_merger *merger = &state->mergers[thread->digit];
    if (merger->merges && merger->grid_axis != block->digit - OF_GRID)
        return false;
    unsigned at = 0;
    while (at < merger->factor_count &&
           (merger->factors[at].operand.at != block->factor.operand.at ||
            merger->factors[at].linearity != block->factor.linearity))
        at++;
    if (at == MOST_FACTORS)
        return false;
    merger->merges = true;
    merger->grid_axis = block->digit - OF_GRID;
    merger->factors[at] = block->factor;
    merger->factor_count = (uint8_t)(merger->factor_count + (at == merger->factor_count));
    state->sums[op->operand[0].at >> NARROW_SHIFT] = thread->digit + 1;
    return true;
}

static bool scale(const lk_op *op, const term *const *in, term *out)
{
    const unsigned which = in[0] ? 0 : 1;
    const lk_operand factor = op->operand[2 - which];
    *out = *in[which];
    out->scaled = true;
    out->factor = (lk_factor){factor, op->linearity};
    return factor.at < 0 && in[which]->digit >= OF_GRID && !in[which]->scaled &&
           (which == 0 || op->linearity == LINEAR_MULTIPLY) &&
           (op->mode != MODE_WIDE || out->alone);
}

/* Returns whether the instruction keeps to the form. out->at is negative if it leaves no term. */
static bool combine(search *state, const lk_op *op, const term *const *in, term *out)
{
    term product;
    const term *a = in[0], *b = in[1];
    if (op->guard || op->results != 1 || op->kind > OP_SCALAR)
        return false;
    if (op->linearity == LINEAR_MOVE) {
        *out = *a;
        return op->space == SPACE_GENERIC &&
               (a->alone || op->operand[0].wide == op->operand[1].wide);
    }
    if (op->linearity == LINEAR_MULTIPLY || op->linearity == LINEAR_SHIFT) {
        if ((a || b) && !scale(op, in, &product))
            return false;
        a = a || b ? &product : NULL;
        b = in[2];
    } else if (op->linearity != LINEAR_ADD && (op->linearity != LINEAR_SUBTRACT || b)) {
        return false;
    }
    if (!a == !b)
        return a && merge(state, op, a, b);
    *out = a ? *a : *b;
    out->alone &= a == &product && op->sources == 2;
    return true;
}

/* Only speed depends on this. */
static void follow_sums(search *state, const lk_op *op)
{
    uint8_t sum = 0;
    if (op->kind <= OP_SCALAR && op->linearity && op->linearity != LINEAR_MULTIPLY &&
        op->linearity != LINEAR_SHIFT)
        for (unsigned i = op->results; !sum && i < op->results + op->sources; i++)
            sum = op->operand[i].at >= 0 ? state->sums[op->operand[i].at >> NARROW_SHIFT] : 0;
    const bool divides = op->linearity == LINEAR_DIVIDE || op->linearity == LINEAR_SHIFT_RIGHT;
    if (sum && (divides || op->linearity == LINEAR_REMAINDER || op->linearity == LINEAR_AND) &&
        op->operand[2].at < 0) {
        lk_merger *merger = &state->mergers[sum - 1];
        if (merger->divisor_count < MOST_FACTORS)
            merger->divisors[merger->divisor_count++] = (lk_factor){op->operand[2], op->linearity};
    }
    for (unsigned i = 0; i < op->results; i++)
        state->sums[op->operand[i].at >> NARROW_SHIFT] = divides ? 0 : sum;
}

static void follow(search *state, const lk_op *op)
{
    const term *in[MAX_OPERANDS] = {0};
    unsigned digits = 0;
    for (unsigned i = 0; i < op->sources; i++) {
        in[i] = term_in(state, op->operand[op->results + i]);
        digits |= in[i] ? 1U << in[i]->digit : 0;
    }
    follow_sums(state, op);
    term out = {.at = -1};
    if (digits && !combine(state, op, in, &out))
        state->spoiled |= digits;
    if (op->kind == OP_SPECIAL &&
        (op->offset < SPECIAL_NTID || (op->offset >= SPECIAL_CTAID && op->offset < SPECIAL_NCTAID)))
        out = (term){.digit = (uint8_t)(op->offset < SPECIAL_NTID
                                            ? op->offset
                                            : op->offset - SPECIAL_CTAID + OF_GRID),
                     .alone = true};
    for (unsigned i = 0; i < op->results; i++) {
        const term *kept = op->guard ? term_in(state, op->operand[i]) : NULL;
        state->spoiled |= kept ? 1U << kept->digit : 0;
        forget(state, op->operand[i].at);
    }
    if (out.at < 0)
        return;
    out.at = op->operand[0].at;
    if (op->guard || state->count == MOST_TERMS || type_bytes(op->operand[0].type) < 4)
        state->spoiled |= 1U << out.digit;
    else
        state->terms[state->count++] = out;
}

bool lk_find_mergers(const lk_code *code, lk_merger mergers[3])
{
    search state = {code, mergers, .sums = calloc(code->register_bytes / NARROW_BYTES + 1, 1)};
    bool *is_target = calloc(code->op_count, sizeof *is_target);
    const bool done = state.sums && is_target;
    for (const lk_op *op = code->ops; done && op < code->ops + code->op_count; op++)
        if (op->kind == OP_BRANCH)
            is_target[op->offset] = true;
    for (size_t at = 0; done && at < code->op_count; at++) {
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the code does not change */
        if (is_target[at]) {
            cross_to(&state, at);
            state.count = 0;
        }
        follow(&state, &code->ops[at]);
        if (code->ops[at].kind == OP_BRANCH)
            cross_to(&state, (size_t)code->ops[at].offset);
    }
    for (unsigned axis = 0; axis < 3; axis++)
        for (unsigned other = 0; other < axis; other++)
            if (mergers[axis].merges && mergers[other].merges &&
                mergers[axis].grid_axis == mergers[other].grid_axis)
                state.spoiled |= 1U << (OF_GRID + mergers[axis].grid_axis);
    for (unsigned axis = 0; axis < 3; axis++)
        mergers[axis].merges &=
            !(state.spoiled & (1U << axis | 1U << (OF_GRID + mergers[axis].grid_axis)));
    free(state.sums);
    free(is_target);
    return done;
}

uint64_t lk_factor_value(const lk_code *code, lk_factor factor)
{
    uint64_t value = 0;
    memcpy(&value, code->constants + code->constant_bytes + factor.operand.at,
           factor.operand.wide ? 8 : 4);
    if (factor.linearity == LINEAR_SHIFT || factor.linearity == LINEAR_SHIFT_RIGHT)
        return value < 32 ? UINT64_C(1) << value : 0;
    if (factor.linearity == LINEAR_AND)
        return value & 1 ? value + 1 : value & (0 - value);
    return value;
}
