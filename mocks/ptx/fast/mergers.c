/* Follows %tid and %ctaid through a kernel, to see whether they only ever meet in one sum. */
#include "ptx/fast/plan.h"

#include "ptx/semantics/vector.h"
#include "ptx/shadow/vectors.h"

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

/* What a register comes from, as far as the choice of rows goes. */
typedef struct {
    enum {
        FROM_ELSEWHERE,
        FROM_SUM,
        FROM_QUOTIENT,
        FROM_MULTIPLE /* of a quotient */,
        FROM_PARAM
    } kind;
    uint8_t axis;
    bool by_reciprocal; /* it has been multiplied by one, and not yet shifted */
    lk_factor factor;   /* of a multiple, or the parameter */
} descent;

typedef struct {
    const lk_code *code;
    lk_merger *mergers;
    term terms[MOST_TERMS];
    unsigned count;
    unsigned spoiled;  /* digits that are used in another way */
    descent *descents; /* by place */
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
    const uint64_t *live = lk_live_in_run(&state->code->liveness, target);
    for (const term *each = state->terms; each < state->terms + state->count; each++)
        if (lk_has_register(live, each->at, NARROW_SHIFT))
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
    state->descents[op->operand[0].at >> NARROW_SHIFT] = (descent){FROM_SUM, .axis = thread->digit};
    return true;
}

static bool scale(const lk_op *op, const term *const *in, term *out)
{
    const unsigned which = in[0] ? 0 : 1;
    const lk_operand factor = op->operand[2 - which];
    *out = *in[which];
    out->scaled = true;
    out->factor = (lk_factor){factor, .linearity = op->linearity};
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

static descent descent_of(const search *state, const lk_op *op, unsigned source)
{
    const int32_t at = source < op->sources ? op->operand[op->results + source].at : -1;
    return at >= 0 ? state->descents[at >> NARROW_SHIFT] : (descent){.kind = FROM_ELSEWHERE};
}

static void add_divisor(search *state, descent dividend, lk_factor divisor)
{
    lk_merger *merger = &state->mergers[dividend.axis];
    if (!dividend.kind || dividend.kind > FROM_QUOTIENT || divisor.operand.at >= 0 ||
        merger->divisor_count == MOST_DIVISORS)
        return;
    merger->of_quotient |= (uint8_t)((dividend.kind == FROM_QUOTIENT) << merger->divisor_count);
    merger->divisors[merger->divisor_count++] = divisor;
}

/* Behind a reciprocal, the divisor shows where a multiple of the quotient is taken off. */
static descent descend(search *state, const lk_op *op)
{
    descent from = descent_of(state, op, 0);
    const descent other = descent_of(state, op, op->sources - 1U);
    const descent by = descent_of(state, op, 1);
    lk_factor second = by.kind == FROM_PARAM ? by.factor : (lk_factor){.operand = op->operand[2]};
    second.linearity = op->linearity;
    if (lk_may_be_reciprocal(state->code, op))
        return (descent){from.kind, from.axis, .by_reciprocal = true};
    if (op->linearity == LINEAR_MULTIPLY && op->sources == 2 && from.kind == FROM_QUOTIENT)
        return (descent){FROM_MULTIPLE, .axis = from.axis, .factor = second};
    if (!op->linearity ||
        (from.kind == FROM_PARAM && op->linearity != LINEAR_MOVE && other.kind == FROM_PARAM) ||
        op->linearity == LINEAR_MULTIPLY || op->linearity == LINEAR_SHIFT)
        return (descent){.kind = FROM_ELSEWHERE};
    if (op->linearity == LINEAR_SUBTRACT && other.kind == FROM_MULTIPLE)
        add_divisor(state, from, other.factor);
    const bool divides = op->linearity == LINEAR_DIVIDE || op->linearity == LINEAR_SHIFT_RIGHT;
    if (!from.by_reciprocal &&
        (divides || op->linearity == LINEAR_REMAINDER || op->linearity == LINEAR_AND))
        add_divisor(state, from, second);
    if (divides)
        return (descent){from.kind && from.kind <= FROM_QUOTIENT ? FROM_QUOTIENT : FROM_ELSEWHERE,
                         .axis = from.axis};
    return other.kind && (!from.kind || other.kind < from.kind || other.by_reciprocal) ? other
                                                                                       : from;
}

/* Only speed depends on this. */
static void follow_sums(search *state, const lk_op *op)
{
    const descent found = op->kind <= OP_SCALAR && op->sources ? descend(state, op)
                                                               : (descent){.kind = FROM_ELSEWHERE};
    const lk_operand address = op->operand[op->results];
    const bool is_param = op->kind == OP_LOAD && op->space == SPACE_PARAM && address.at < 0;
    const uint8_t bytes = (uint8_t)type_bytes(op->type);
    for (unsigned i = 0; i < op->results; i++)
        state->descents[op->operand[i].at >> NARROW_SHIFT] =
            is_param ? (descent){FROM_PARAM, .factor = {address, LINEAR_NOT, bytes,
                                                        (uint16_t)(op->offset + i * bytes)}}
                     : found;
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
    search state = {code, mergers,
                    .descents = calloc(code->register_bytes / NARROW_BYTES + 1, sizeof(descent))};
    bool *is_target = calloc(code->op_count, sizeof *is_target);
    const bool done = state.descents && is_target;
    for (const lk_op *op = code->ops; done && op < code->ops + code->op_count; op++)
        for (int64_t target = op->offset; target < lk_end_of_targets(code, op); target++)
            is_target[target] = true;
    for (size_t at = 0; done && at < code->op_count; at++) {
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the code does not change */
        if (is_target[at]) {
            cross_to(&state, at);
            state.count = 0;
        }
        const lk_op *op = &code->ops[at];
        follow(&state, op);
        for (int64_t target = op->offset; target < lk_end_of_targets(code, op); target++)
            cross_to(&state, (size_t)target);
    }
    for (unsigned axis = 0; axis < 3; axis++)
        for (unsigned other = 0; other < axis; other++)
            if (mergers[axis].merges && mergers[other].merges &&
                mergers[axis].grid_axis == mergers[other].grid_axis)
                state.spoiled |= 1U << (OF_GRID + mergers[axis].grid_axis);
    for (unsigned axis = 0; axis < 3; axis++)
        mergers[axis].merges &=
            !(state.spoiled & (1U << axis | 1U << (OF_GRID + mergers[axis].grid_axis)));
    free(state.descents);
    free(is_target);
    return done;
}

bool lk_may_be_reciprocal(const lk_code *code, const lk_op *op)
{
    enum { LEAST_BITS = 28 /* which no stride has */ };
    return op->kind == OP_VECTOR && op->scalar == lk_scalar_multiply && op->sources == 2 &&
           type_bits(op->type) >= 32 &&
           (op->mode == MODE_HI ||
            (op->mode == MODE_WIDE && op->type == TYPE_U32 && op->operand[2].at < 0 &&
             lk_factor_value(code, NULL, 0, (lk_factor){.operand = op->operand[2]}) >> LEAST_BITS));
}

uint64_t lk_factor_value(const lk_code *code, const void *params, size_t param_bytes,
                         lk_factor factor)
{
    uint64_t value = 0;
    memcpy(&value, code->constants + code->constant_bytes + factor.operand.at,
           factor.operand.wide ? 8 : 4);
    if (factor.param_bytes) {
        const uint64_t offset = (value + factor.offset) % (1 << PARAM_SLOT_SHIFT) - PARAM_START;
        value = 0;
        if (offset < param_bytes && factor.param_bytes <= param_bytes - offset)
            lk_copy_word(&value, (const unsigned char *)params + offset, factor.param_bytes);
    }
    if (factor.linearity == LINEAR_SHIFT || factor.linearity == LINEAR_SHIFT_RIGHT)
        return value < 32 ? UINT64_C(1) << value : 0;
    if (factor.linearity == LINEAR_AND)
        return value & 1 ? value + 1 : value & (0 - value);
    return value;
}
