/* Compilers divide by a constant, and some solvers by any number, with a product by its reciprocal
 * and a shift. The product of a linear value is put off, so that the shift can be a division again.
 */
#include "ptx/fast/compute.h"
#include "ptx/fast/parts.h"

__extension__ typedef __int128 huge;

/* A uniform value counts only if it drifts. */
static bool is_line(const lk_runner *runner, const lk_value *value)
{
    return value->shape == SHAPE_LINEAR ||
           (value->shape == SHAPE_UNIFORM && runner->tape && value->drift && runner->note->steers);
}

static bool start_product(const lk_runner *runner, const lk_op *op)
{
    const lk_value *source = value_at(runner, op->operand[1].at),
                   *factor = value_at(runner, op->operand[2].at);
    lk_value *result = value_at(runner, op->operand[0].at);
    unsigned char *room = result->room;
    if (!is_line(runner, source) || factor->shape != SHAPE_UNIFORM)
        return false;
    const lk_product product = {op, NULL, extend(factor->base, op->type)};
    if (runner->tape)
        lk_pin(runner->tape, factor->drift);
    *result = *source;
    result->room = room;
    result->shape = SHAPE_PRODUCT;
    result->lanes = NULL;
    *product_in(result) = product;
    return true;
}

/* A reciprocal that looks negative is put right by adding the value once. */
static bool add_line(const lk_runner *runner, const lk_op *op, unsigned which)
{
    const lk_value *product = value_at(runner, op->operand[1 + which].at),
                   *line = value_at(runner, op->operand[2 - which].at);
    lk_value *result = value_at(runner, op->operand[0].at);
    if (product->shape != SHAPE_PRODUCT || !is_line(runner, line))
        return false;
    const lk_product known = *product_in(product);
    if (known.addition || known.multiplication->mode != MODE_HI ||
        !type_is_signed(known.multiplication->type) ||
        (product->base ^ line->base) & low_bits(op->operand[0].wide ? 64 : 32) ||
        memcmp(product->slope, line->slope, sizeof line->slope) != 0 ||
        (runner->tape && product->drift != line->drift))
        return false;
    unsigned char *room = result->room;
    *result = *product;
    result->room = room;
    *product_in(result) = (lk_product){known.multiplication, op, known.factor};
    return true;
}

/* (x * factor) >> shift is (x - less) / divisor, for x from `less` to `most`. */
typedef struct {
    int64_t divisor, less, most;
} division;

static division division_for(huge factor, unsigned shift, int64_t high)
{
    const huge whole = (huge)1 << shift, nearest = (whole + factor / 2) / factor,
               error = factor * nearest - whole;
    if (factor * high < whole) {
        const int64_t above = whole / factor < LK_LARGEST ? (int64_t)(whole / factor) : LK_LARGEST;
        return (division){above, 0, above - 1};
    }
    const huge most = error > 0 ? (whole - 1) / error : error < 0 ? whole / -error : LK_LARGEST;
    return (division){(int64_t)nearest, error < 0, most < LK_LARGEST ? (int64_t)most : LK_LARGEST};
}

/* Some divisors need no shift, so that the product has only its sign added, which is zero. */
static bool shift_product(lk_runner *runner, const lk_op *op)
{
    const lk_value *by = value_at(runner, op->operand[2].at);
    lk_value line = *value_at(runner, op->operand[1].at);
    if (line.shape != SHAPE_PRODUCT || by->shape != SHAPE_UNIFORM ||
        (op->linearity == LINEAR_ADD ? by->base & low_bits(type_bits(op->type))
                                     : (uint32_t)by->base >= type_bits(op->type)))
        return false;
    const lk_product *product = product_in(&line);
    const lk_op *multiplication = product->multiplication;
    const unsigned bits = type_bits(multiplication->type);
    const huge factor =
        (type_is_signed(multiplication->type) ? (huge)(int64_t)product->factor : product->factor) +
        (product->addition ? (huge)1 << bits : 0);
    const unsigned shift = (uint32_t)by->base + (multiplication->mode == MODE_HI ? bits : 0);
    lk_range range;
    if (runner->tape)
        lk_pin(runner->tape, by->drift);
    line.shape = SHAPE_LINEAR;
    if (factor <= 0 || factor >> bits || shift < bits ||
        !lk_range_of(runner, &line, bits == 64, true, &range))
        return false;
    division same = division_for(factor, shift < 126 ? shift : 126, range.high);
    same.most = bits == 32 && same.most > INT32_MAX ? INT32_MAX : same.most;
    line.base = range.base - (uint64_t)same.less;
    if (range.low < same.less || range.high > same.most)
        return false;
    if (!lk_divide_line(runner, op, &line, same.divisor)) {
        if (lk_plan_parts(runner, op, &line, range.low - same.less, same.divisor))
            return true;
        if (!runner->tape || !runner->note->steers)
            return false;
        lk_fold_quotient(runner, op, &line, same.divisor);
    }
    if (runner->tape && line.drift) {
        lk_limit_drift(runner->tape, line.drift, same.less - range.low, same.most - range.high);
        lk_follow_quotient(runner, op, &line, same.divisor);
    }
    return true;
}

bool lk_compute_by_reciprocal(lk_runner *runner, const lk_op *op)
{
    if (must_keep(runner, op->operand[0]))
        return false;
    if (op->linearity == LINEAR_ADD)
        return add_line(runner, op, 0) || add_line(runner, op, 1) || shift_product(runner, op);
    if (op->linearity == LINEAR_SHIFT_RIGHT)
        return shift_product(runner, op);
    return start_product(runner, op);
}
