/* Integer arithmetic on values that are linear in a thread's coordinates. Sums and products stay
 * linear whatever overflows. All else is so only where the value's range over the active threads
 * says. */
#include "ptx/fast/active.h"
#include "ptx/fast/compute.h"

/* With no array in it, the compiler keeps it in registers. */
typedef struct {
    uint64_t base, x, y, z;
} line;

/* A line in the integers, which overflows for no active thread. */
typedef struct {
    line value;
    int64_t low, high;
} bounded;

SPECIALISED line line_of(const lk_value *value)
{
    return (line){value->base, (uint64_t)value->slope[0], (uint64_t)value->slope[1],
                  (uint64_t)value->slope[2]};
}

SPECIALISED line constant(uint64_t base)
{
    return (line){base, 0, 0, 0};
}

SPECIALISED line times_plus(line a, uint64_t factor, line b)
{
    return (line){a.base * factor + b.base, a.x * factor + b.x, a.y * factor + b.y,
                  a.z * factor + b.z};
}

SPECIALISED bool set_line(const lk_runner *runner, const lk_op *op, line result)
{
    lk_value *value = value_at(runner, op->operand[0].at);
    if (!op->operand[0].wide)
        result = (line){result.base, (uint64_t)(int32_t)result.x, (uint64_t)(int32_t)result.y,
                        (uint64_t)(int32_t)result.z};
    value->base = result.base;
    value->slope[0] = (int64_t)result.x;
    value->slope[1] = (int64_t)result.y;
    value->slope[2] = (int64_t)result.z;
    value->shape = result.x | result.y | result.z ? SHAPE_LINEAR : SHAPE_UNIFORM;
    value->drift = 0;
    value->lanes = NULL;
    return true;
}

/* Without its base. */
SPECIALISED bool range_of(const lk_runner *runner, line value, int64_t *low, int64_t *high)
{
    return lk_slope_range(&runner->active, (int64_t)value.x, (int64_t)value.y, (int64_t)value.z,
                          low, high);
}

SPECIALISED bool bound(const lk_runner *runner, const lk_value *value, bool wide, bool is_signed,
                       bounded *out)
{
    int64_t low = 0, high = 0;
    out->value = line_of(value);
    if (value->shape == SHAPE_LINEAR && !range_of(runner, out->value, &low, &high))
        return false;
    const uint64_t least = value->base + (uint64_t)low;
    out->low = wide        ? (int64_t)least
               : is_signed ? (int64_t)(int32_t)least
                           : (int64_t)(uint32_t)least;
    if (out->low < (is_signed ? -LK_LARGEST : 0) || out->low > LK_LARGEST)
        return false;
    out->high = out->low + (high - low);
    out->value.base = (uint64_t)(out->low - low);
    return wide || out->high <= (is_signed ? INT32_MAX : (int64_t)UINT32_MAX);
}

bool lk_range_of(const lk_runner *runner, const lk_value *value, bool wide, bool is_signed,
                 lk_range *range)
{
    bounded found;
    if (!bound(runner, value, wide, is_signed, &found))
        return false;
    *range = (lk_range){found.value.base, found.low, found.high};
    return true;
}

SPECIALISED bool bound_source(const lk_runner *runner, const lk_op *op, unsigned source,
                              bounded *out)
{
    const lk_operand operand = op->operand[1 + source];
    return bound(runner, value_at(runner, operand.at), operand.wide, type_is_signed(operand.type),
                 out);
}

SPECIALISED line source_line(const lk_runner *runner, const lk_op *op, unsigned source)
{
    return line_of(value_at(runner, op->operand[1 + source].at));
}

static bool multiply(const lk_runner *runner, const lk_op *op)
{
    bounded a = {source_line(runner, op, 0), 0, 0}, b = {source_line(runner, op, 1), 0, 0};
    if (op->mode == MODE_WIDE &&
        (!bound_source(runner, op, 0, &a) || !bound_source(runner, op, 1, &b)))
        return false;
    const line added = op->sources > 2 ? source_line(runner, op, 2) : constant(0);
    if (!(b.value.x | b.value.y | b.value.z))
        return set_line(runner, op, times_plus(a.value, b.value.base, added));
    return !(a.value.x | a.value.y | a.value.z) &&
           set_line(runner, op, times_plus(b.value, a.value.base, added));
}

static bool move(const lk_runner *runner, const lk_op *op)
{
    bounded a = {source_line(runner, op, 0), 0, 0};
    if (op->operand[0].wide && !op->operand[1].wide && !bound_source(runner, op, 0, &a))
        return false;
    a.value.base += op->space < SPACE_SHARED ? 0
                    : op->flags & FLAG_TO    ? 0 - WINDOW_OF(op->space)
                                             : WINDOW_OF(op->space);
    return set_line(runner, op, a.value);
}

/* The relations that may hold between the two sources. */
static unsigned relations(const lk_runner *runner, const lk_op *op)
{
    bounded a, b;
    if (!bound_source(runner, op, 0, &a) || !bound_source(runner, op, 1, &b))
        return IS_LESS | IS_EQUAL | IS_GREATER;
    int64_t low = a.low - b.high, high = a.high - b.low;
    if (a.low < a.high && b.low < b.high) {
        const line difference = times_plus(b.value, UINT64_MAX, a.value);
        if (!range_of(runner, difference, &low, &high))
            return IS_LESS | IS_EQUAL | IS_GREATER;
        low += (int64_t)difference.base;
        high += (int64_t)difference.base;
    }
    return (low < 0 ? IS_LESS : 0) | (low <= 0 && high >= 0 ? IS_EQUAL : 0) |
           (high > 0 ? IS_GREATER : 0);
}

SPECIALISED uint64_t quotient_of(uint64_t slope, int64_t divisor)
{
    return slope ? (uint64_t)((int64_t)slope / divisor) : 0;
}

/* Where all threads have one quotient, or differ by whole multiples of the divisor. */
SPECIALISED bool divide_bounded(const lk_runner *runner, const lk_op *op, bounded a,
                                int64_t divisor, bool remainder)
{
    if (divisor <= 0 || a.low < 0)
        return false;
    line quotient = constant((uint64_t)(a.low / divisor));
    if (a.high - (int64_t)quotient.base * divisor >= divisor) {
        quotient = (line){0, quotient_of(a.value.x, divisor), quotient_of(a.value.y, divisor),
                          quotient_of(a.value.z, divisor)};
        const line rest = times_plus(quotient, 0 - (uint64_t)divisor, a.value);
        int64_t low, high;
        if (!range_of(runner, rest, &low, &high) || (int64_t)rest.base + low < 0)
            return false;
        quotient.base = (uint64_t)(((int64_t)rest.base + low) / divisor);
        if ((int64_t)rest.base + high - (int64_t)quotient.base * divisor >= divisor)
            return false;
    }
    return set_line(runner, op,
                    remainder ? times_plus(quotient, 0 - (uint64_t)divisor, a.value) : quotient);
}

static bool divide(const lk_runner *runner, const lk_op *op, int64_t divisor, bool remainder)
{
    bounded a;
    return bound_source(runner, op, 0, &a) && divide_bounded(runner, op, a, divisor, remainder);
}

bool lk_divide_line(const lk_runner *runner, const lk_op *op, const lk_value *value,
                    int64_t divisor)
{
    bounded a;
    return bound(runner, value, true, true, &a) && divide_bounded(runner, op, a, divisor, false);
}

/* It is a sum if one source stays below the lowest bit that the other can have. */
static bool bit_or(const lk_runner *runner, const lk_op *op)
{
    const uint64_t all = low_bits(op->operand[0].wide ? 64 : 32);
    for (unsigned i = 0; i < 2; i++) {
        line high = source_line(runner, op, i);
        const uint64_t steady = lk_bits_below(high.x | high.y | high.z) & all;
        const lk_value *other = value_at(runner, op->operand[2 - i].at);
        bounded low;
        if (other->shape == SHAPE_UNIFORM && !(other->base & all & ~steady)) {
            high.base |= other->base;
            return set_line(runner, op, high);
        }
        if (bound_source(runner, op, 1 - i, &low) &&
            (uint64_t)low.high <= (steady & lk_bits_below(high.base)))
            return set_line(runner, op, times_plus(low.value, 1, high));
    }
    return false;
}

static bool bit_and(const lk_runner *runner, const lk_op *op, uint64_t bits)
{
    const line a = source_line(runner, op, 0);
    const uint64_t all = low_bits(op->operand[0].wide ? 64 : 32),
                   steady = lk_bits_below(a.x | a.y | a.z) & all;
    bits &= all;
    if (!(bits & ~steady))
        return set_line(runner, op, constant(a.base & bits));
    if ((bits | steady) == all)
        return set_line(runner, op, (line){a.base & bits, a.x, a.y, a.z});
    if (!(bits & (bits + 1)))
        return divide(runner, op, (int64_t)(bits + 1), true);
    const uint64_t unit = lk_bits_below(bits) + 1; /* to a multiple of which it rounds down */
    return (bits | (unit - 1)) == all && divide(runner, op, (int64_t)unit, false) &&
           set_line(runner, op,
                    times_plus(line_of(value_at(runner, op->operand[0].at)), unit, constant(0)));
}

/* By the second source, if that is uniform. */
static bool reduce(const lk_runner *runner, const lk_op *op)
{
    const lk_value *by = value_at(runner, op->operand[2].at);
    const uint32_t amount = (uint32_t)by->base, width = op->operand[0].wide ? 64 : 32;
    if (by->shape != SHAPE_UNIFORM)
        return false;
    switch (op->linearity) {
    case LINEAR_SHIFT:
        return amount < width &&
               set_line(runner, op,
                        times_plus(source_line(runner, op, 0), UINT64_C(1) << amount, constant(0)));
    case LINEAR_SHIFT_RIGHT: /* no bounded value has more than 62 bits */
        return divide(runner, op, INT64_C(1) << (amount < 62 ? amount : 62), false);
    case LINEAR_AND:
        return bit_and(runner, op, by->base);
    default:
        return divide(runner, op, (int64_t)extend(by->base, op->type),
                      op->linearity == LINEAR_REMAINDER);
    }
}

static bool extreme(const lk_runner *runner, const lk_op *op)
{
    const unsigned possible = relations(runner, op);
    return (!(possible & IS_GREATER) || !(possible & IS_LESS)) &&
           set_line(runner, op,
                    source_line(runner, op,
                                !(possible & IS_GREATER) != (op->linearity == LINEAR_MINIMUM)));
}

bool lk_pass_source_on(const lk_runner *runner, const lk_op *op, unsigned source)
{
    lk_value *result = value_at(runner, op->operand[0].at),
             *from = value_at(runner, op->operand[1 + source].at);
    unsigned char *room = result->room;
    const lk_drift drift = from->drift;
    if (!(from->shape & SHAPE_VARYING)) {
        set_line(runner, op, line_of(from));
        result->drift = drift;
    } else if (from->shape == SHAPE_VARYING && from->loan == LOAN_LASTING) {
        *result = *from;
        result->room = room;
    } else if (from->shape == SHAPE_VARYING && runner->note->is_brief &&
               op->linearity == LINEAR_MOVE && !is_spare(runner, op, source)) {
        set_varying(result, from->lanes, from->at, from->warps);
        result->drift = drift_of_lanes(from);
        result->loan = LOAN_BRIEF;
    } else if (from != result) {
        if (!is_spare(runner, op, source) ||
            (from->shape == SHAPE_VARYING && from->loan == LOAN_BRIEF))
            return false;
        *result = *from;
        from->room = room;
        set_uniform(from, 0);
    }
    return true;
}

SPECIALISED void flip_below_zero(const lk_runner *runner, line value, lk_threads *threads)
{
    const lk_threads *below = lk_threads_below_zero(
        runner, &(lk_line){value.base, {(int64_t)value.x, (int64_t)value.y, (int64_t)value.z}});
    ALL_LANES (warp)
        threads->lanes[warp] ^= below->lanes[warp];
}

/* As signed numbers. Without their signs, two of which one is negative rank the other way round. */
LK_WIDEST_VECTORS static bool compare_by_thread(const lk_runner *runner, const lk_op *op)
{
    bounded a, b;
    if (!bound(runner, value_at(runner, op->operand[1].at), op->operand[1].wide, true, &a) ||
        !bound(runner, value_at(runner, op->operand[2].at), op->operand[1].wide, true, &b))
        return false;
    const unsigned equal = op->compare & IS_EQUAL,
                   others = (equal ? ~op->compare : op->compare) & (IS_LESS | IS_GREATER);
    const bool minds_signs =
        !type_is_signed(op->operand[1].type) && (others == IS_LESS || others == IS_GREATER);
    lk_threads holds;
    ALL_LANES (warp)
        holds.lanes[warp] = lk_no_threads.lanes[warp] ^ (equal ? UINT32_MAX : 0);
    if (others & IS_LESS)
        flip_below_zero(runner, times_plus(b.value, UINT64_MAX, a.value), &holds);
    if (others & IS_GREATER)
        flip_below_zero(runner, times_plus(a.value, UINT64_MAX, b.value), &holds);
    if (minds_signs && a.low < 0)
        flip_below_zero(runner, a.value, &holds);
    if (minds_signs && b.low < 0)
        flip_below_zero(runner, b.value, &holds);
    lk_assign_mask(runner, op->operand[0], &holds);
    return true;
}

static bool compare(const lk_runner *runner, const lk_op *op)
{
    const unsigned possible = relations(runner, op);
    if ((possible & op->compare && possible & ~op->compare) || must_keep(runner, op->operand[0]))
        return compare_by_thread(runner, op);
    return set_line(runner, op, constant(possible & op->compare ? UINT32_MAX : 0));
}

static bool add(const lk_runner *runner, const lk_op *op)
{
    return set_line(runner, op,
                    times_plus(source_line(runner, op, 1), 1, source_line(runner, op, 0)));
}

static bool subtract(const lk_runner *runner, const lk_op *op)
{
    return set_line(runner, op,
                    times_plus(source_line(runner, op, 1), UINT64_MAX, source_line(runner, op, 0)));
}

/* Of neg or not, which is one less. */
static bool negate(const lk_runner *runner, const lk_op *op)
{
    return set_line(runner, op,
                    times_plus(source_line(runner, op, 0), UINT64_MAX,
                               constant(op->flow == FLOW_XOR ? UINT64_MAX : 0)));
}

lk_on_lines *const lk_linear_functions[LINEAR_SELECT] = {
    [LINEAR_NOT] = negate,        [LINEAR_MOVE] = move,         [LINEAR_ADD] = add,
    [LINEAR_SUBTRACT] = subtract, [LINEAR_MULTIPLY] = multiply, [LINEAR_SHIFT] = reduce,
    [LINEAR_COMPARE] = compare,   [LINEAR_DIVIDE] = reduce,     [LINEAR_SHIFT_RIGHT] = reduce,
    [LINEAR_REMAINDER] = reduce,  [LINEAR_MINIMUM] = extreme,   [LINEAR_MAXIMUM] = extreme,
    [LINEAR_AND] = reduce,        [LINEAR_OR] = bit_or};

bool lk_pass_on(const lk_runner *runner, const lk_op *op)
{
    const lk_value *last = value_at(runner, op->operand[op->sources].at);
    if (must_keep(runner, op->operand[0]))
        return false;
    if (op->linearity == LINEAR_SELECT)
        return last->shape == SHAPE_UNIFORM &&
               lk_pass_source_on(runner, op, (uint32_t)last->base == 0);
    return op->space < SPACE_SHARED && op->operand[0].wide == op->operand[1].wide &&
           lk_pass_source_on(runner, op, 0);
}
