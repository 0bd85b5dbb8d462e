/* Floating-point arithmetic, one lane at a time. A narrow operation is done in double and rounded
 * again. That is exact for sums, products, quotients and roots, since a double has more than twice
 * the digits; a fused multiply-add takes more care. */
#include "ptx/semantics/formats.h"

#include <fenv.h>
#include <math.h>

/* One value, or one half of a pair. */
typedef struct {
    unsigned type;
    uint32_t flags;
    uint64_t bits[3];
    double a, b, c;
} operands;

typedef uint64_t operation(const operands *x);

static uint64_t on_element(operation *apply, unsigned type, uint32_t flags, const uint64_t *in,
                           unsigned shift)
{
    operands x = {.type = type, .flags = flags};
    for (unsigned i = 0; i < 3; i++)
        x.bits[i] = lk_float_flush(extend(in[i] >> shift, type), type, flags);
    x.a = lk_float_value(x.bits[0], type);
    x.b = lk_float_value(x.bits[1], type);
    x.c = lk_float_value(x.bits[2], type);
    return apply(&x);
}

static uint64_t on_elements(operation *apply, unsigned type, uint32_t flags, const uint64_t *in)
{
    const uint64_t low = on_element(apply, element_type(type), flags, in, 0);
    const unsigned half = type_bits(type) / 2;
    return type_is_pair(type) ? low | on_element(apply, element_type(type), flags, in, half) << half
                              : low;
}

/* Defines the scalar function `name`; the body that follows works on the operands `x`. */
#define OPERATION(name)                                                                            \
    static operation name##_element;                                                               \
    static void name(const lk_op *op, const uint64_t *in, uint64_t *out)                           \
    {                                                                                              \
        out[0] = on_elements(name##_element, op->type, op->flags, in);                             \
    }                                                                                              \
    static uint64_t name##_element(const operands *x)

/* A double NaN is the first NaN among the operands that `order` lists, made quiet. */
static uint64_t result(const operands *x, double value, const char *order)
{
    if (x->type != TYPE_F64 || !isnan(value))
        return lk_float_bits(value, x->type, x->flags);
    for (; *order; order++)
        if (isnan(f64_from_bits(x->bits[*order - 'a'])))
            return x->bits[*order - 'a'] | F64_QUIET;
    return F64_NAN;
}

OPERATION(add)
{
    return result(x, x->a + x->b, "ba");
}
OPERATION(subtract)
{
    return result(x, x->a - x->b, "ba");
}
OPERATION(multiply)
{
    return result(x, x->a * x->b, "ba");
}

/* The product of narrow values is exact. Rounding an inexact sum to an odd last bit keeps a second
 * rounding to nearest honest; directed roundings compose by themselves. */
OPERATION(fused_multiply_add)
{
    if (x->type == TYPE_F64)
        return result(x, fma(x->a, x->b, x->c), "bca");
    const double product = x->a * x->b;
    double sum = product + x->c;
    if (isfinite(sum) && fegetround() == FE_TONEAREST && !(f64_bits(sum) & 1)) {
        const double c_part = sum - product;
        const double error = (product - (sum - c_part)) + (x->c - c_part);
        if (error != 0)
            sum = nextafter(sum, error > 0 ? INFINITY : -INFINITY);
    }
    return result(x, sum, "");
}

OPERATION(divide)
{
    /* div.approx multiplies by a reciprocal, which is zero beyond this. */
    if ((x->flags & (FLAG_APPROX | FLAG_FULL)) == FLAG_APPROX && fabs(x->b) > 0x1p126)
        return result(x, x->a * copysign(0, x->b), "");
    return result(x, x->a / x->b, "ab");
}

static uint64_t coarse(const operands *x, double (*function)(double))
{
    if (x->type != TYPE_F64 || !(x->flags & FLAG_FTZ) || !(x->flags & FLAG_APPROX))
        return result(x, function(x->a), "a");
    return f64_bits(coarse_result(function(coarse_source(x->a))));
}

static double inverse(double a)
{
    return 1 / a;
}
static double inverse_root(double a)
{
    return 1 / sqrt(a);
}

OPERATION(reciprocal)
{
    return coarse(x, inverse);
}
OPERATION(reciprocal_root)
{
    return coarse(x, inverse_root);
}
OPERATION(square_root)
{
    return result(x, sqrt(x->a), "a");
}
OPERATION(sine)
{
    return result(x, sin(x->a), "");
}
OPERATION(cosine)
{
    return result(x, cos(x->a), "");
}
OPERATION(logarithm)
{
    return result(x, log2(x->a), "");
}
OPERATION(exponential)
{
    return result(x, power_of_two(x->a), "");
}
OPERATION(hyperbolic_tangent)
{
    return result(x, tanh(x->a), "");
}
OPERATION(absolute)
{
    return result(x, fabs(x->a), "a");
}
OPERATION(negate)
{
    return result(x, -x->a, "a");
}

OPERATION(copy_sign)
{
    return (x->bits[0] & sign_bit(x->type)) | (x->bits[1] & ~sign_bit(x->type));
}

static uint64_t extreme(const operands *x, bool smaller)
{
    const bool sizes = x->flags & FLAG_ABS;
    const double a = sizes ? fabs(x->a) : x->a, b = sizes ? fabs(x->b) : x->b;
    if (x->flags & FLAG_NAN ? isnan(a) || isnan(b) : isnan(a) && isnan(b))
        return result(x, NAN, "ba");
    const bool a_is_less = a < b || (a == b && signbit(a));
    const uint64_t chosen = x->bits[isnan(a) || (!isnan(b) && a_is_less != smaller)];
    const uint64_t sign = sign_bit(x->type);
    const uint64_t signs = x->flags & FLAG_XORSIGN ? x->bits[0] ^ x->bits[1] : 0;
    return sizes ? (chosen & ~sign) | (signs & sign) : chosen;
}

OPERATION(minimum)
{
    return extreme(x, true);
}
OPERATION(maximum)
{
    return extreme(x, false);
}

static void of_two_or_three(lk_scalar_function *of_two, const lk_op *op, const uint64_t *in,
                            uint64_t *out)
{
    of_two(op, in, out);
    if (op->sources == 3)
        of_two(op, (const uint64_t[]){out[0], in[2], 0}, out);
}

static void least(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    of_two_or_three(minimum, op, in, out);
}

static void greatest(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    of_two_or_three(maximum, op, in, out);
}

uint64_t lk_float_atomic(const lk_op *op, bool in_global_memory, uint64_t a, uint64_t b)
{
    /* The adder in global memory hands a double NaN on without making it quiet. */
    if (op->type == TYPE_F64 && in_global_memory && isunordered(f64_from_bits(a), f64_from_bits(b)))
        return isnan(f64_from_bits(b)) ? b : a;
    operation *apply = op->mode == MODE_MIN   ? minimum_element
                       : op->mode == MODE_MAX ? maximum_element
                                              : add_element;
    const uint32_t flags = op->type == TYPE_F32 && in_global_memory ? FLAG_FTZ : 0;
    return on_elements(apply, op->type, flags, (const uint64_t[]){b, a, 0});
}

#define ALL TYPES_FLOAT TYPES_HALF
#define ROUNDED ".rn .rz .rm .rp .ftz "

const lk_form lk_float_forms[] = {
    LK_SCALAR_FORM("add", ALL ".f32x2", ROUNDED ".sat", "tTT", add),
    LK_SCALAR_FORM("sub", ALL ".f32x2", ROUNDED ".sat", "tTT", subtract),
    LK_SCALAR_FORM("mul", ALL ".f32x2", ROUNDED ".sat", "tTT", multiply),
    LK_SCALAR_FORM("fma", TYPES_FLOAT ".f32x2", ROUNDED ".sat", "tTTT", fused_multiply_add),
    LK_SCALAR_FORM("fma", TYPES_HALF, ".rn .ftz .sat .relu", "tTTT", fused_multiply_add),
    LK_SCALAR_FORM("mad", TYPES_FLOAT, ROUNDED ".sat", "tTTT", fused_multiply_add),
    LK_SCALAR_FORM("div", TYPES_FLOAT, ROUNDED ".approx .full", "tTT", divide),
    LK_SCALAR_FORM("rcp", TYPES_FLOAT, ROUNDED ".approx", "tT", reciprocal),
    LK_SCALAR_FORM("sqrt", TYPES_FLOAT, ROUNDED ".approx", "tT", square_root),
    LK_SCALAR_FORM("rsqrt", TYPES_FLOAT, ".approx .ftz", "tT", reciprocal_root),
    LK_SCALAR_FORM("sin", ".f32", ".approx .ftz", "tT", sine),
    LK_SCALAR_FORM("cos", ".f32", ".approx .ftz", "tT", cosine),
    LK_SCALAR_FORM("lg2", ".f32", ".approx .ftz", "tT", logarithm),
    LK_SCALAR_FORM("ex2", ".f32 " TYPES_HALF, ".approx .ftz", "tT", exponential),
    LK_SCALAR_FORM("tanh", ".f32 " TYPES_HALF, ".approx", "tT", hyperbolic_tangent),
    LK_SCALAR_FORM("abs", ALL, ".ftz", "tT", absolute),
    LK_SCALAR_FORM("neg", ALL, ".ftz", "tT", negate),
    LK_SCALAR_FORM("copysign", TYPES_FLOAT, "", "tTT", copy_sign),
    LK_SCALAR_FORM("min", ALL, ".ftz .NaN .xorsign .abs", "tTT?T", least),
    LK_SCALAR_FORM("max", ALL, ".ftz .NaN .xorsign .abs", "tTT?T", greatest),
    {0}};
