/* Floating-point arithmetic. Each operation is one expression of a, b and c. They are floats for
 * halves, and for floats where that tells the result, and otherwise doubles. A result that is wider
 * than its type is rounded again. That is exact for sums, products, quotients and roots, since it
 * has more than twice the digits; a fused multiply-add takes more care. */
#include "ptx/semantics/elementary.h"
#include "ptx/semantics/warp_wide.h"

#include <math.h>

/* One value, or one half of a pair. */
typedef struct {
    unsigned type;
    uint32_t flags;
    uint64_t a, b, c;
    bool is_loose; /* any NaN will do */
} operands;

typedef uint64_t operation(operands x);

static operands operands_of(unsigned type, uint32_t flags, const uint64_t *in, unsigned shift)
{
    return (operands){type,
                      flags,
                      lk_float_flush(extend(in[0] >> shift, type), type, flags),
                      lk_float_flush(extend(in[1] >> shift, type), type, flags),
                      lk_float_flush(extend(in[2] >> shift, type), type, flags),
                      false};
}

SPECIALISED uint64_t on_elements(operation *apply, unsigned type, uint32_t flags,
                                 const uint64_t *in)
{
    const unsigned element = element_type(type), half = type_bits(type) / 2;
    const uint64_t low = apply(operands_of(element, flags, in, 0));
    if (!type_is_pair(type))
        return low;
    const uint64_t high = apply(operands_of(element, flags, in, half));
    return half == 16 ? (uint32_t)low | (uint32_t)high << 16 : low | high << half;
}

/* Hosts differ in which NaN they give. A double's is the first of these that is one, made quiet. */
static uint64_t result(operands x, double value, double first, double second, double third)
{
    if (x.type != TYPE_F64)
        return lk_float_bits(value, x.type, x.flags);
    double nan = third == third ? f64_from_bits(F64_NAN) : third;
    nan = second == second ? nan : second;
    nan = first == first ? nan : first;
    return value == value ? f64_bits(CLAMPED(value, x.flags)) : f64_bits(nan) | F64_QUIET;
}

#define AS_FLOATS                                                                                  \
    const float a = lk_single_value(x.a, x.type), b = lk_single_value(x.b, x.type),                \
                c = lk_single_value(x.c, x.type)
#define AS_DOUBLES                                                                                 \
    const double a = lk_float_value(x.a, x.type), b = lk_float_value(x.b, x.type),                 \
                 c = lk_float_value(x.c, x.type)

/* Defines the scalar function `name`. The last three arguments rank the operands' NaNs. */
#define OPERATION(name, value, first, second, third)                                               \
    static bool name##_if_usual(operands x, uint64_t *bits)                                        \
    {                                                                                              \
        if (x.type == TYPE_F32) {                                                                  \
            AS_FLOATS;                                                                             \
            (void)b, (void)c;                                                                      \
            *bits = f32_bits((float)(value));                                                      \
            return x.is_loose || lk_single_bits(f32_from_bits(*bits), x.flags, bits);              \
        }                                                                                          \
        AS_DOUBLES;                                                                                \
        (void)b, (void)c;                                                                          \
        const double exact = (value);                                                              \
        *bits = f64_bits(CLAMPED(exact, x.flags));                                                 \
        return exact == exact;                                                                     \
    }                                                                                              \
    static uint64_t name##_element(operands x)                                                     \
    {                                                                                              \
        uint64_t bits;                                                                             \
        if (type_bits(x.type) == 16 && !x.flags) {                                                 \
            AS_FLOATS;                                                                             \
            (void)b, (void)c;                                                                      \
            const __auto_type unrounded = (value);                                                 \
            return lk_half_bits(sizeof unrounded == sizeof(float)                                  \
                                    ? (float)unrounded                                             \
                                    : round_to_odd((double)unrounded),                             \
                                x.type);                                                           \
        }                                                                                          \
        if (x.type == TYPE_F32 && name##_if_usual(x, &bits))                                       \
            return bits;                                                                           \
        AS_DOUBLES;                                                                                \
        (void)b, (void)c;                                                                          \
        return result(x, value, first, second, third);                                             \
    }                                                                                              \
    static void name(const lk_op *op, const uint64_t *in, uint64_t *out)                           \
    {                                                                                              \
        out[0] = on_elements(name##_element, op->type, op->flags, in);                             \
    }

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is part of a name */
#define BY_TYPE(function, a) _Generic(a, float: function##f, double: function)

/* The product of narrow values is exact. Rounding an inexact sum to an odd last bit keeps a second
 * rounding to nearest honest; directed roundings compose by themselves. */
static double fused_for_narrow(unsigned type, double a, double b, double c)
{
    const double product = a * b, sum = product + c;
    /* A sum of halves is inexact only far from where their rounding could go either way. */
    if (type == TYPE_F16 || (type == TYPE_F32 && fegetround() != FE_TONEAREST))
        return sum;
    const double c_part = sum - product, error = (product - (sum - c_part)) + (c - c_part);
    const uint64_t bits = f64_bits(sum), is_beyond = (bits ^ f64_bits(error)) >> 63;
    return fabs(error) > 0 ? f64_from_bits((bits - is_beyond) | 1) : sum;
}

#define FUSED                                                                                      \
    (8 * sizeof a == type_bits(x.type)                                                             \
         ? (double)BY_TYPE(fma, a)(a, b, c)                                                        \
         : fused_for_narrow(x.type, (double)a, (double)b, (double)c))

/* div.approx multiplies by a reciprocal, which is zero beyond 2^126. */
#define DIVISOR                                                                                    \
    ((x.flags & (FLAG_APPROX | FLAG_FULL)) == FLAG_APPROX && fabs((double)b) > 0x1p126             \
         ? b * (__typeof__(b))INFINITY                                                             \
         : b)

/* The second if they are equal, and a NaN only if both are. */
#define LESSER(a, b) ((a) < ((b) == (b) ? (b) : (a)) ? (a) : (b) == (b) ? (b) : (a))

#define BITS_OF_BOTH(a, b)                                                                         \
    _Generic(a,                                                                                    \
        float: f32_from_bits(f32_bits((float)(a)) | f32_bits((float)(b))),                         \
        double: f64_from_bits(f64_bits((double)(a)) | f64_bits((double)(b))))

/* Of zeros, the negative one is the smaller. Only under .NaN does one NaN outrank a number. */
#define LEAST(a, b)                                                                                \
    (x.flags & FLAG_NAN && isunordered(a, b) ? (a) + (b) : BITS_OF_BOTH(LESSER(a, b), LESSER(b, a)))

OPERATION(add, a + b, b, a, 0)
OPERATION(subtract, a - b, b, a, 0)
OPERATION(multiply, a *b, b, a, 0)
OPERATION(fused_multiply_add, FUSED, b, c, a)
OPERATION(divide, a / DIVISOR, a, b, 0)
OPERATION(inverse, 1 / a, a, 0, 0)
OPERATION(inverse_root, 1 / sqrt((double)a), a, 0, 0)
OPERATION(square_root, BY_TYPE(sqrt, a)(a), a, 0, 0)
OPERATION(near_sine, sine_of((double)a, 0), 0, 0, 0)
OPERATION(near_cosine, sine_of((double)a, 0.5), 0, 0, 0)
OPERATION(logarithm, log2_of((double)a), 0, 0, 0)
OPERATION(exponential, power_of_two((double)a), 0, 0, 0)
OPERATION(hyperbolic_tangent, tanh_of((double)a), 0, 0, 0)
OPERATION(absolute, BY_TYPE(fabs, a)(a), a, 0, 0)
OPERATION(negate, -a, a, 0, 0)
OPERATION(minimum, LEAST(a, b), b, a, 0)
OPERATION(maximum, -LEAST(-a, -b), b, a, 0)

static bool is_near(uint64_t angle)
{
    return fabsf(f32_from_bits(angle)) <= LARGEST_ANGLE;
}

#define PERIODIC(name, of_any_angle)                                                               \
    static bool name##_if_usual(operands x, uint64_t *bits)                                        \
    {                                                                                              \
        const bool tells = near_##name##_if_usual(x, bits);                                        \
        return tells & is_near(x.a);                                                               \
    }                                                                                              \
    static void name(const lk_op *op, const uint64_t *in, uint64_t *out)                           \
    {                                                                                              \
        if (is_near(in[0]))                                                                        \
            near_##name(op, in, out);                                                              \
        else                                                                                       \
            out[0] = lk_float_bits(of_any_angle(lk_float_value(in[0], TYPE_F32)), TYPE_F32, 0);    \
    }

PERIODIC(sine, sin)
PERIODIC(cosine, cos)

static void coarsely(lk_scalar_function *function, const lk_op *op, const uint64_t *in,
                     uint64_t *out)
{
    const bool coarse = op->type == TYPE_F64 && op->flags & FLAG_FTZ && op->flags & FLAG_APPROX;
    function(
        op,
        (const uint64_t[]){coarse ? f64_bits(coarse_source(f64_from_bits(in[0]))) : in[0], 0, 0},
        out);
    out[0] = coarse ? f64_bits(coarse_result(f64_from_bits(out[0]))) : out[0];
}

static void reciprocal(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    coarsely(inverse, op, in, out);
}

static void reciprocal_root(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    coarsely(inverse_root, op, in, out);
}

static void copy_sign(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    out[0] = (in[0] & sign_bit(op->type)) | (in[1] & (sign_bit(op->type) - 1));
}

/* Under .abs the sizes decide, and .xorsign then gives a number the product of the signs. */
SPECIALISED uint64_t extreme(lk_scalar_function *of_two, const lk_op *op, uint64_t a, uint64_t b)
{
    const unsigned element = element_type(op->type);
    const uint64_t signs = op->flags & FLAG_ABS ? sign_bit(op->type) | sign_bit(element) : 0;
    uint64_t chosen = 0;
    of_two(op, (const uint64_t[]){a & ~signs, b & ~signs, 0}, &chosen);
    for (unsigned at = 0; op->flags & FLAG_XORSIGN && at < type_bits(op->type);
         at += type_bits(element))
        if (extend(chosen >> at, element) <= infinity_bits(element))
            chosen |= (a ^ b) & signs & sign_bit(element) << at;
    return chosen;
}

static void least(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    out[0] = extreme(minimum, op, in[0], in[1]);
    out[0] = op->sources == 3 ? extreme(minimum, op, out[0], in[2]) : out[0];
}

static void greatest(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    out[0] = extreme(maximum, op, in[0], in[1]);
    out[0] = op->sources == 3 ? extreme(maximum, op, out[0], in[2]) : out[0];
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

/* Choosing a NaN takes longer than the arithmetic, so a warp does that only if it has one. */
#define USUAL(operation, type) operation##_if_usual(operands_of(TYPE_##type, op.flags, in, 0), out)
#define DEFINE(name, function, operation, type, ...)                                               \
    DEFINE_##type(name, function, operation, __VA_ARGS__)
#define DEFINE_F32(name, function, operation, ...)                                                 \
    LK_DEFINE_QUICK_VERSION(name, function, USUAL(operation, F32), F32, F32, __VA_ARGS__)
#define DEFINE_F64(name, function, operation, ...)                                                 \
    LK_DEFINE_MENDING_VERSION(name, function, USUAL(operation, F64), operation, F64, F64,          \
                              __VA_ARGS__)

#define SINGLE(X, function, operation, ...)                                                        \
    X(function##_f32, function, operation, F32, __VA_ARGS__)                                       \
    X(function##_ftz, function, operation, F32, __VA_ARGS__, .flags = FLAG_FTZ)

#define BOTH(X, function, operation, ...)                                                          \
    SINGLE(X, function, operation, __VA_ARGS__)                                                    \
    X(function##_f64, function, operation, F64, __VA_ARGS__)

#define ANYHOW .ignored = (FLAG_APPROX | FLAG_FULL)

#define VERSIONS(X)                                                                                \
    X(divide_roughly, divide, divide, F32, 2, .flags = FLAG_APPROX)                                \
    X(divide_roughly_ftz, divide, divide, F32, 2, .flags = FLAG_APPROX | FLAG_FTZ)                 \
    X(add_to_zero, add, add, F32, 2, .rounding = ROUND_ZERO)                                       \
    X(fuse_down, fused_multiply_add, fused_multiply_add, F32, 3, .rounding = ROUND_DOWN)           \
    X(fuse_down_ftz, fused_multiply_add, fused_multiply_add, F32, 3, .rounding = ROUND_DOWN,       \
      .flags = FLAG_FTZ)                                                                           \
    BOTH(X, add, add, 2, PLAIN)                                                                    \
    BOTH(X, subtract, subtract, 2, PLAIN)                                                          \
    BOTH(X, multiply, multiply, 2, PLAIN)                                                          \
    BOTH(X, fused_multiply_add, fused_multiply_add, 3, PLAIN)                                      \
    BOTH(X, divide, divide, 2, ANYHOW)                                                             \
    BOTH(X, reciprocal, inverse, 1, ANYHOW)                                                        \
    BOTH(X, reciprocal_root, inverse_root, 1, ANYHOW)                                              \
    BOTH(X, square_root, square_root, 1, ANYHOW)                                                   \
    BOTH(X, absolute, absolute, 1, PLAIN)                                                          \
    BOTH(X, negate, negate, 1, PLAIN)                                                              \
    BOTH(X, least, minimum, 2, PLAIN)                                                              \
    BOTH(X, greatest, maximum, 2, PLAIN)                                                           \
    SINGLE(X, exponential, exponential, 1, ANYHOW)                                                 \
    SINGLE(X, logarithm, logarithm, 1, ANYHOW)                                                     \
    X(tanh_f32, hyperbolic_tangent, hyperbolic_tangent, F32, 1, ANYHOW)                            \
    SINGLE(X, sine, sine, 1, ANYHOW)                                                               \
    SINGLE(X, cosine, cosine, 1, ANYHOW)

/* What lies above a single half in its register is undefined, so a pair's version serves it too. */
#define HALVES(X, function, sources)                                                               \
    X(function##_f16, function, F16X2, F16X2, sources, .also = TYPE_BIT(F16))                      \
    X(function##_bf16, function, BF16X2, BF16X2, sources, .also = TYPE_BIT(BF16))

#define DIRECT_VERSIONS(X)                                                                         \
    HALVES(X, add, 2)                                                                              \
    HALVES(X, subtract, 2)                                                                         \
    HALVES(X, multiply, 2)                                                                         \
    HALVES(X, fused_multiply_add, 3)                                                               \
    HALVES(X, absolute, 1)                                                                         \
    HALVES(X, negate, 1)                                                                           \
    HALVES(X, least, 2)                                                                            \
    HALVES(X, greatest, 2)                                                                         \
    X(copy_sign_f32, copy_sign, F32, F32, 2, PLAIN)                                                \
    X(copy_sign_f64, copy_sign, F64, F64, 2, PLAIN)                                                \
    X(coarse_reciprocal, reciprocal, F64, F64, 1, .flags = FLAG_APPROX | FLAG_FTZ)                 \
    X(coarse_root, reciprocal_root, F64, F64, 1, .flags = FLAG_APPROX | FLAG_FTZ)

#define LOOSE_VERSIONS(X)                                                                          \
    X(add, 2) X(subtract, 2) X(multiply, 2) X(fused_multiply_add, 3) X(divide, 2) X(square_root, 1)

#define DEFINE_LOOSE(operation, sources)                                                           \
    LK_DEFINE_LOOP(operation##_loosely, operation,                                                 \
                   LK_ON_LANES(&operation##_loosely_version, to,                                   \
                               operation##_if_usual(                                               \
                                   (operands){TYPE_F32, 0, in[0], in[1], in[2], true}, out)),      \
                   F32, F32, sources, PLAIN)

#define LIST_LOOSE(operation, sources) &operation##_loosely_version,

VERSIONS(DEFINE)
LOOSE_VERSIONS(DEFINE_LOOSE)
DIRECT_VERSIONS(LK_DEFINE_VERSION)
const lk_vector_version *const lk_float_versions[] = {VERSIONS(LK_LIST_VERSION)
                                                          DIRECT_VERSIONS(LK_LIST_VERSION) NULL};
const lk_vector_version *const lk_loose_versions[] = {LOOSE_VERSIONS(LIST_LOOSE) NULL};
