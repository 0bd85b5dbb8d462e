/* Integer arithmetic on values that are linear in a thread's coordinates. Sums and products stay
 * linear whatever overflows. All else is so only where the value's range over the active threads
 * says. */
#include "ptx/fast/values.h"

/* Ranges are kept far from where 64 bits overflow. */
#define LARGEST (INT64_C(1) << 61)

typedef struct {
    uint64_t base;
    int64_t slope[AXES];
} line;

/* A line in the integers, which overflows for no active thread. */
typedef struct {
    line value;
    int64_t low, high;
} bounded;

static inline line line_of(const lk_value *value)
{
    return (line){value->base, {value->slope[0], value->slope[1], value->slope[2]}};
}

static inline line constant(uint64_t base)
{
    return (line){base, {0, 0, 0}};
}

static inline bool is_flat(line value)
{
    return !(value.slope[0] | value.slope[1] | value.slope[2]);
}

static inline line times_plus(line a, uint64_t factor, line b)
{
    b.base += a.base * factor;
    for (unsigned axis = 0; axis < AXES; axis++)
        b.slope[axis] = (int64_t)((uint64_t)b.slope[axis] + (uint64_t)a.slope[axis] * factor);
    return b;
}

static inline bool bound(const lk_runner *runner, const lk_value *value, lk_operand operand,
                         bounded *out)
{
    int64_t low = 0, high = 0;
    if (value->shape == SHAPE_LINEAR &&
        !lk_linear_range(&runner->active, value->slope, &low, &high))
        return false;
    const bool is_signed = type_is_signed(operand.type);
    const uint64_t least = value->base + (uint64_t)low;
    out->low = operand.wide ? (int64_t)least
               : is_signed  ? (int64_t)(int32_t)least
                            : (int64_t)(uint32_t)least;
    if (out->low < (is_signed ? -LARGEST : 0) || out->low > LARGEST)
        return false;
    out->high = out->low + (high - low);
    out->value = line_of(value);
    out->value.base = (uint64_t)(out->low - low);
    return operand.wide || out->high <= (is_signed ? INT32_MAX : (int64_t)UINT32_MAX);
}

/* The value as 64 bits. */
static inline bool widen(const lk_runner *runner, const lk_value *value, lk_operand operand,
                         line *out)
{
    bounded range;
    if (!operand.wide && !bound(runner, value, operand, &range))
        return false;
    *out = operand.wide ? line_of(value) : range.value;
    return true;
}

static inline bool multiply(const lk_runner *runner, const lk_op *op, const lk_value *const *in,
                            line *out)
{
    line a = line_of(in[0]), b = line_of(in[1]);
    if (op->mode == MODE_WIDE &&
        (!widen(runner, in[0], op->operand[1], &a) || !widen(runner, in[1], op->operand[2], &b)))
        return false;
    const line added = op->sources > 2 ? line_of(in[2]) : constant(0);
    *out = is_flat(b) ? times_plus(a, b.base, added) : times_plus(b, a.base, added);
    return is_flat(a) || is_flat(b);
}

/* The relations that may hold between two values. */
static inline unsigned relations(const lk_runner *runner, const lk_op *op,
                                 const lk_value *const *in)
{
    bounded a, b;
    int64_t low, high;
    if (!bound(runner, in[0], op->operand[1], &a) || !bound(runner, in[1], op->operand[2], &b))
        return IS_LESS | IS_EQUAL | IS_GREATER;
    if (in[0]->shape == SHAPE_LINEAR && in[1]->shape == SHAPE_LINEAR) {
        const line difference = times_plus(b.value, UINT64_MAX, a.value);
        if (!lk_linear_range(&runner->active, difference.slope, &low, &high))
            return IS_LESS | IS_EQUAL | IS_GREATER;
        low += (int64_t)difference.base;
        high += (int64_t)difference.base;
    } else {
        low = a.low - b.high;
        high = a.high - b.low;
    }
    return (low < 0 ? IS_LESS : 0) | (low <= 0 && high >= 0 ? IS_EQUAL : 0) |
           (high > 0 ? IS_GREATER : 0);
}

/* Where all threads have one quotient, or differ by whole multiples of the divisor. */
static inline bool divide(const lk_runner *runner, const lk_op *op, const lk_value *value,
                          int64_t divisor, bool remainder, line *out)
{
    bounded a;
    if (divisor <= 0 || !bound(runner, value, op->operand[1], &a) || a.low < 0)
        return false;
    line quotient = constant((uint64_t)(a.low / divisor));
    if (a.high - (int64_t)quotient.base * divisor >= divisor) {
        line rest = a.value;
        int64_t low, high;
        for (unsigned axis = 0; axis < AXES; axis++) {
            quotient.slope[axis] = a.value.slope[axis] / divisor;
            rest.slope[axis] %= divisor;
        }
        if (!lk_linear_range(&runner->active, rest.slope, &low, &high) ||
            (int64_t)rest.base + low < 0)
            return false;
        quotient.base = (uint64_t)(((int64_t)rest.base + low) / divisor);
        if ((int64_t)rest.base + high - (int64_t)quotient.base * divisor >= divisor)
            return false;
    }
    *out = remainder ? times_plus(quotient, 0 - (uint64_t)divisor, a.value) : quotient;
    return true;
}

static inline bool mask(const lk_runner *runner, const lk_op *op, const lk_value *const *in,
                        line *out)
{
    const uint64_t all = low_bits(op->operand[0].wide ? 64 : 32), bits = in[1]->base & all;
    const uint64_t varying = (uint64_t)(in[0]->slope[0] | in[0]->slope[1] | in[0]->slope[2]);
    const uint64_t steady = ((varying & (0 - varying)) - 1) & all; /* the bits below every slope */
    *out = line_of(in[0]);
    if (in[1]->shape != SHAPE_UNIFORM)
        return false;
    if (op->linearity == LINEAR_OR) {
        out->base |= bits;
        return !(bits & ~steady);
    }
    if (!(bits & ~steady) || (bits | steady) == all) {
        *out = bits & ~steady ? *out : constant(0);
        out->base = in[0]->base & bits;
        return true;
    }
    return !(bits & (bits + 1)) && divide(runner, op, in[0], (int64_t)(bits + 1), true, out);
}

static inline bool find_line(const lk_runner *runner, const lk_op *op, const lk_value *const *in,
                             line *out)
{
    const bool uniform = op->sources > 1 && in[1]->shape == SHAPE_UNIFORM;
    const uint32_t amount = uniform ? (uint32_t)in[1]->base : UINT32_MAX,
                   width = op->operand[0].wide ? 64 : 32;
    unsigned possible = 0;
    switch (op->linearity) {
    case LINEAR_MOVE:
        *out = line_of(in[0]);
        if (op->operand[0].wide && !widen(runner, in[0], op->operand[1], out))
            return false;
        out->base += op->space < SPACE_SHARED ? 0
                     : op->flags & FLAG_TO    ? 0 - WINDOW_OF(op->space)
                                              : WINDOW_OF(op->space);
        return true;
    case LINEAR_ADD:
    case LINEAR_SUBTRACT:
        *out = times_plus(line_of(in[1]), op->linearity == LINEAR_ADD ? 1 : UINT64_MAX,
                          line_of(in[0]));
        return true;
    case LINEAR_MULTIPLY:
        return multiply(runner, op, in, out);
    case LINEAR_SHIFT:
        *out = times_plus(line_of(in[0]), UINT64_C(1) << amount % 64, constant(0));
        return amount < width;
    case LINEAR_COMPARE:
        possible = relations(runner, op, in);
        *out = constant(possible & op->compare ? UINT32_MAX : 0);
        return op->sources == 2 && (!(possible & op->compare) || !(possible & ~op->compare));
    case LINEAR_MINIMUM:
    case LINEAR_MAXIMUM:
        possible = relations(runner, op, in);
        *out = line_of(in[!(possible & IS_GREATER) != (op->linearity == LINEAR_MINIMUM)]);
        return !(possible & IS_GREATER) || !(possible & IS_LESS);
    case LINEAR_SHIFT_RIGHT:
        return amount < width - 1 && divide(runner, op, in[0], INT64_C(1) << amount, false, out);
    case LINEAR_DIVIDE:
    case LINEAR_REMAINDER:
        return uniform && divide(runner, op, in[0], (int64_t)extend(in[1]->base, op->type),
                                 op->linearity == LINEAR_REMAINDER, out);
    default:
        return mask(runner, op, in, out);
    }
}

static inline void set_line(lk_value *value, bool wide, line result)
{
    value->base = result.base;
    for (unsigned axis = 0; axis < AXES; axis++)
        value->slope[axis] = wide ? result.slope[axis] : (int32_t)result.slope[axis];
    value->shape =
        value->slope[0] | value->slope[1] | value->slope[2] ? SHAPE_LINEAR : SHAPE_UNIFORM;
    value->lanes = NULL;
}

/* A choice or a move of a value that need not be written out. */
static bool pass_on(lk_value *result, const lk_value *from, bool wide)
{
    if (from->shape != SHAPE_VARYING)
        set_line(result, wide, line_of(from));
    else if (from->borrowed)
        set_varying(result, from->lanes, from->step, true);
    return from->shape != SHAPE_VARYING || from->borrowed;
}

__attribute__((flatten)) bool lk_compute_linear(const lk_runner *runner, const lk_op *op)
{
    lk_value *result = value_at(runner, op->operand[0].at);
    const lk_value *a = value_at(runner, op->operand[1].at);
    const lk_value *b = op->sources > 1 ? value_at(runner, op->operand[2].at) : a;
    const lk_value *c = op->sources > 2 ? value_at(runner, op->operand[3].at) : a;
    if (op->linearity == LINEAR_SELECT)
        return c->shape == SHAPE_UNIFORM &&
               pass_on(result, (uint32_t)c->base ? a : b, op->operand[0].wide);
    line found;
    if ((a->shape | b->shape | c->shape) & SHAPE_VARYING ||
        !find_line(runner, op, (const lk_value *const[]){a, b, c}, &found))
        return false;
    set_line(result, op->operand[0].wide, found);
    return true;
}
