/* Integer arithmetic. */
#include "ptx/semantics/warp_wide.h"

#include <math.h>

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

static uint64_t clamp_s32(int64_t value)
{
    return (uint64_t)(value > INT32_MAX ? INT32_MAX : value < INT32_MIN ? INT32_MIN : value);
}

static void sum(const lk_op *op, uint64_t a, uint64_t b, uint64_t carry, uint64_t *out)
{
    const unsigned bits = type_bits(op->type);
    out[0] = op->flags & FLAG_SAT ? clamp_s32((int64_t)(a + b + carry)) : a + b + (carry & 1);
    out[1] =
        (uint64_t)(((uint128)(a & low_bits(bits)) + (b & low_bits(bits)) + (carry & 1)) >> bits);
}

static void add(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    sum(op, in[0], in[1], 0, out);
}

static void add_with_carry(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    sum(op, in[0], in[1], in[2], out);
}

/* As in the hardware, the flag is the carry of a + ~b + 1: set when nothing was borrowed. */
static void subtract_with_carry(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    sum(op, in[0], ~in[1], in[2], out);
}

static void subtract(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    sum(op, in[0], ~in[1], 1, out);
}

static void multiply(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    if (op->mode != MODE_HI)
        out[0] = in[0] * in[1];
    else if (type_bits(op->type) < 64)
        out[0] = in[0] * in[1] >> type_bits(op->type);
    else if (type_is_signed(op->type))
        out[0] = (uint64_t)((uint128)((int128)(int64_t)in[0] * (int64_t)in[1]) >> 64);
    else
        out[0] = (uint64_t)((uint128)in[0] * in[1] >> 64);
}

static void multiply_add_with_carry(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    multiply(op, in, out);
    if (op->mode == MODE_WIDE)
        out[0] += in[2];
    else
        sum(op, extend(out[0], op->type), in[2], in[3], out);
}

static void multiply_add(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    multiply_add_with_carry(op, (const uint64_t[]){in[0], in[1], in[2], 0}, out);
}

static void multiply_add_24(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const uint64_t whole = type_is_signed(op->type)
                               ? sign_extend(in[0], 24) * sign_extend(in[1], 24)
                               : (in[0] & low_bits(24)) * (in[1] & low_bits(24));
    sum(op, extend(op->mode == MODE_HI ? whole >> 16 : whole, op->type), in[2], 0, out);
}

static void multiply_24(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    multiply_add_24(op, (const uint64_t[]){in[0], in[1], 0}, out);
}

static bool less(unsigned type, uint64_t a, uint64_t b)
{
    return type_is_signed(type) ? (int64_t)a < (int64_t)b : a < b;
}

static void absolute_difference(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    out[0] = in[2] + (less(op->type, in[0], in[1]) ? in[1] - in[0] : in[0] - in[1]);
}

static double narrow_value(bool is_signed, uint32_t word)
{
    return is_signed ? (int32_t)word : (int32_t)(word ^ 0x80000000) + 0x1p31;
}

/* A double holds a quotient of numbers below 2^52 well enough to truncate, and divides in vectors.
 * Only a divisor of 1 or -1 could give one that is beyond an int32_t. */
static uint32_t narrow_quotient(bool is_signed, uint32_t a, uint32_t b)
{
    const uint32_t unit = truth(is_signed ? b + 1 <= 2 : b <= 1);
    const double ratio = narrow_value(is_signed, a & ~unit) / narrow_value(is_signed, b | unit);
    return (uint32_t)(int32_t)ratio | (a * b & unit);
}

static uint64_t quotient(unsigned type, uint64_t a, uint64_t b)
{
    if (type_bits(type) < 64)
        return narrow_quotient(type_is_signed(type), (uint32_t)a, (uint32_t)b);
    if (!type_is_signed(type))
        return a / (b + (b == 0));
    return b == UINT64_MAX ? 0 - a : (uint64_t)((int64_t)a / (int64_t)(b + (b == 0)));
}

/* Division by zero is unspecified; a GPU gives all ones. */
static void divide(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    IN_WORDS(op, (word)quotient(op->type, a, b) | ONES_IF(b == 0));
}

static void remainder_of(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    IN_WORDS(op, (a - (word)quotient(op->type, a, b) * b) | ONES_IF(b == 0));
}

static void absolute(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    IN_WORDS(op, less(op->type, in[0], 0) ? 0 - a : a);
}

static void negate(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    IN_WORDS(op, 0 - a);
}

static uint64_t extreme(const lk_op *op, unsigned type, uint64_t a, uint64_t b, bool smaller)
{
    const uint64_t chosen = less(type, a, b) == smaller ? a : b;
    return (op->flags & FLAG_RELU) && less(type, chosen, 0) ? 0 : chosen;
}

static uint64_t extremes(const lk_op *op, const uint64_t *in, bool smaller)
{
    if (op->type != TYPE_U16X2 && op->type != TYPE_S16X2)
        return extreme(op, op->type, in[0], in[1], smaller);
    const unsigned type = op->type == TYPE_U16X2 ? TYPE_U16 : TYPE_S16;
    return (extreme(op, type, extend(in[0], type), extend(in[1], type), smaller) & 0xffff) |
           extreme(op, type, extend(in[0] >> 16, type), extend(in[1] >> 16, type), smaller) << 16;
}

static void minimum(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    out[0] = extremes(op, in, true);
}
static void maximum(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    out[0] = extremes(op, in, false);
}

static void add_halves(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    (void)op;
    out[0] = ((in[0] + in[1]) & 0xffff) | ((in[0] >> 16) + (in[1] >> 16)) << 16;
}

static uint32_t part(uint64_t value, unsigned index, unsigned bits, unsigned type)
{
    const uint32_t at_top = (uint32_t)value << (32 - bits - index * bits);
    return type_is_signed(type) ? (uint32_t)((int32_t)at_top >> (32 - bits))
                                : at_top >> (32 - bits);
}

static void dot_product(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const unsigned terms = op->mode == MODE_NONE ? 4 : 2, first = op->mode == MODE_HI ? 2 : 0;
    uint32_t total = (uint32_t)in[2];
    for (unsigned i = 0; i < terms; i++)
        total += part(in[0], i, 32 / terms, op->type) * part(in[1], first + i, 8, op->source_type);
    out[0] = total;
}

static void absolute_differences(const lk_op *op, const uint64_t *in, uint64_t *out, unsigned bits)
{
    out[0] = op->mode == MODE_ADD ? in[2] : 0;
    for (unsigned i = 0; i * bits < 32; i++) {
        const uint64_t a = part(in[0], i, bits, TYPE_U32), b = part(in[1], i, bits, TYPE_U32);
        out[0] += (a < b ? b - a : a - b) << (op->mode == MODE_ADD ? 0 : i * bits);
    }
}

static void differences_of_halves(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    absolute_differences(op, in, out, 16);
}

static void differences_of_bytes(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    absolute_differences(op, in, out, 8);
}

#define WORDS ".u32 .s32 .u64 .s64"

const lk_form lk_integer_forms[] = {
    LK_SCALAR_FORM("add", TYPES_INTEGER, ".sat .cc", "tTT", add),
    LK_SCALAR_FORM("add", ".u16x2 .s16x2", "", "tTT", add_halves),
    LK_SCALAR_FORM("addc", WORDS, ".cc", "tTTC", add_with_carry),
    LK_SCALAR_FORM("sub", TYPES_INTEGER, ".sat .cc", "tTT", subtract),
    LK_SCALAR_FORM("subc", WORDS, ".cc", "tTTC", subtract_with_carry),
    LK_SCALAR_FORM("mul", TYPES_INTEGER, ".lo .hi .wide", "wTT", multiply),
    LK_SCALAR_FORM("mad", TYPES_INTEGER, ".lo .hi .wide .sat .cc", "wTTW", multiply_add),
    LK_SCALAR_FORM("madc", WORDS, ".lo .hi .cc", "tTTTC", multiply_add_with_carry),
    LK_SCALAR_FORM("mul24", ".u32 .s32", ".lo .hi", "tTT", multiply_24),
    LK_SCALAR_FORM("mad24", ".u32 .s32", ".lo .hi .sat", "tTTT", multiply_add_24),
    LK_SCALAR_FORM("sad", TYPES_INTEGER, "", "tTTT", absolute_difference),
    LK_SCALAR_FORM("div", TYPES_INTEGER, "", "tTT", divide),
    LK_SCALAR_FORM("rem", TYPES_INTEGER, "", "tTT", remainder_of),
    LK_SCALAR_FORM("abs", ".s16 .s32 .s64", "", "tT", absolute),
    LK_SCALAR_FORM("neg", ".s16 .s32 .s64", "", "tT", negate),
    LK_SCALAR_FORM("min", TYPES_INTEGER ".u16x2 .s16x2", ".relu", "tTT", minimum),
    LK_SCALAR_FORM("max", TYPES_INTEGER ".u16x2 .s16x2", ".relu", "tTT", maximum),
    LK_SCALAR_FORM("dp4a", ".u32 .s32", "", "uTSU", dot_product),
    LK_SCALAR_FORM("dp2a", ".u32 .s32", ".lo .hi", "uTSU", dot_product),
    LK_SCALAR_FORM("vabsdiff2.u32.u32", ".u32", ".add", "tTTT", differences_of_halves),
    LK_SCALAR_FORM("vabsdiff4.u32.u32", ".u32", ".add", "tTTT", differences_of_bytes),
    {0}};

#define WRAPPING(X, name, function, sources, ...)                                                  \
    X(name##_32, function, U32, U32, sources, .also = UP_TO_32_BITS, __VA_ARGS__)                  \
    X(name##_64, function, U64, U64, sources, .also = OF_64_BITS, __VA_ARGS__)

#define OF_SIZE(X, name, function, bits, ...)                                                      \
    X(name##_u##bits, function, U##bits, U##bits, __VA_ARGS__)                                     \
    X(name##_s##bits, function, S##bits, S##bits, __VA_ARGS__)

#define OF_NARROW(X, name, function, ...)                                                          \
    OF_SIZE(X, name, function, 16, 2, __VA_ARGS__) OF_SIZE(X, name, function, 32, 2, __VA_ARGS__)

#define OF_ALL(X, name, function, ...)                                                             \
    OF_NARROW(X, name, function, __VA_ARGS__) OF_SIZE(X, name, function, 64, 2, __VA_ARGS__)

#define VERSIONS(X)                                                                                \
    WRAPPING(X, add, add, 2, PLAIN)                                                                \
    WRAPPING(X, subtract, subtract, 2, PLAIN)                                                      \
    WRAPPING(X, negate, negate, 1, PLAIN)                                                          \
    WRAPPING(X, multiply, multiply, 2, .mode = MODE_LO)                                            \
    WRAPPING(X, multiply_add, multiply_add, 3, .mode = MODE_LO)                                    \
    OF_ALL(X, high, multiply, .mode = MODE_HI)                                                     \
    OF_NARROW(X, divide, divide, PLAIN)                                                            \
    OF_NARROW(X, remainder, remainder_of, PLAIN)                                                   \
    OF_ALL(X, minimum, minimum, PLAIN)                                                             \
    OF_ALL(X, maximum, maximum, PLAIN)                                                             \
    X(absolute_s16, absolute, S16, S16, 1, PLAIN)                                                  \
    X(absolute_s32, absolute, S32, S32, 1, PLAIN)                                                  \
    X(absolute_s64, absolute, S64, S64, 1, PLAIN)                                                  \
    OF_SIZE(X, difference, absolute_difference, 32, 3, PLAIN)                                      \
    OF_SIZE(X, multiply_24, multiply_24, 32, 2, .mode = MODE_LO)                                   \
    OF_SIZE(X, multiply_add_24, multiply_add_24, 32, 3, .mode = MODE_LO)                           \
    X(dot_u32, dot_product, U32, U32, 3, .type = TYPE_U32)                                         \
    X(dot_s32, dot_product, S32, S32, 3, .type = TYPE_S32)                                         \
    X(wide_s16, multiply, S32, S16, 2, .mode = MODE_WIDE)                                          \
    X(wide_u16, multiply, U32, U16, 2, .mode = MODE_WIDE)                                          \
    X(wide_u32, multiply, U64, U32, 2, .mode = MODE_WIDE)                                          \
    X(wide_s32, multiply, S64, S32, 2, .mode = MODE_WIDE)                                          \
    X(wide_add_u32, multiply_add, U64, U32, 3, .mode = MODE_WIDE, .last = TYPE_U64)                \
    X(wide_add_s32, multiply_add, S64, S32, 3, .mode = MODE_WIDE, .last = TYPE_S64)

#define WIDE_DIVISIONS(X)                                                                          \
    OF_SIZE(X, divide, divide, 64, 2, PLAIN) OF_SIZE(X, remainder, remainder_of, 64, 2, PLAIN)

/* No processor divides integers in vectors, but most that have 64 bits would fit a double. */
static uint64_t divide_in_doubles(const uint64_t *in, bool gives_remainder)
{
    const uint64_t bias = f64_bits(0x1p52);
    const double a = f64_from_bits(in[0] | bias) - 0x1p52, b = f64_from_bits(in[1] | bias) - 0x1p52;
    const double whole = trunc(a / b);
    return f64_bits((gives_remainder ? a - whole * b : whole) + 0x1p52) ^ bias;
}

#define DEFINE_DIVISION(name, function, ...)                                                       \
    LK_DEFINE_LOOP(name, function, DIVIDE_WARP(&name##_version, function), __VA_ARGS__)

#define DIVIDE_WARP(version, function)                                                             \
    uint64_t bits = 0;                                                                             \
    ALL_LANES (lane) {                                                                             \
        const uint64_t divisor = source_of_lane(version, 1, b, lane);                              \
        bits |= source_of_lane(version, 0, a, lane) | divisor | (divisor - 1);                     \
    }                                                                                              \
    if (bits >> 52)                                                                                \
        LK_ON_LANES(version, to, function(&op, in, out))                                           \
    else                                                                                           \
        LK_ON_LANES(version, to, out[0] = divide_in_doubles(in, (function) == remainder_of))

VERSIONS(LK_DEFINE_VERSION)
WIDE_DIVISIONS(DEFINE_DIVISION)
const lk_vector_version *const lk_integer_versions[] = {VERSIONS(LK_LIST_VERSION)
                                                            WIDE_DIVISIONS(LK_LIST_VERSION) NULL};
lk_scalar_function *const lk_scalar_multiply = multiply, *const lk_scalar_negate = negate;
