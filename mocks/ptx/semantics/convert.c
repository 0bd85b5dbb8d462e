/* cvt. */
#include "ptx/semantics/formats.h"
#include "ptx/semantics/warp_wide.h"

#include <math.h>

static uint64_t largest(unsigned type)
{
    return low_bits(type_bits(type) - type_is_signed(type));
}
static uint64_t smallest(unsigned type)
{
    return type_is_signed(type) ? ~largest(type) : 0;
}

static uint64_t integer_to_integer(const lk_op *op, uint64_t value)
{
    if (!(op->flags & FLAG_SAT)) /* the result's register may be wider than its type */
        return type_bits(op->type) < 32 ? extend(value, op->type) : value;
    if (type_is_signed(op->source_type) && (int64_t)value < 0)
        return (int64_t)value < (int64_t)smallest(op->type) ? smallest(op->type) : value;
    return value > largest(op->type) ? largest(op->type) : value;
}

/* What a double cannot hold becomes one sticky bit, so that a narrower type rounds once. */
static double value_of_integer(const lk_op *op, uint64_t value)
{
    if (type_bits(op->source_type) < 64)
        return type_is_signed(op->source_type) ? (double)(int32_t)value : (double)(uint32_t)value;
    if (op->type == TYPE_F64 && type_is_signed(op->source_type))
        return (double)(int64_t)value;
    const uint32_t upper = (uint32_t)(value >> 32), lower = (uint32_t)value;
    const bool is_signed = type_is_signed(op->source_type);
    const bool is_cut = (op->type != TYPE_F64) & ((upper + (is_signed ? 1U << 20 : 0)) >> 21 != 0) &
                        ((lower & 0x7ff) != 0);
    return (is_signed ? (double)(int32_t)upper : (double)upper) * 0x1p32 +
           (double)(is_cut ? (lower & ~0x7ffU) | 0x800 : lower);
}

static double whole_number(const lk_op *op, double value)
{
    return op->rounding == ROUND_ZERO   ? trunc(value)
           : op->rounding == ROUND_DOWN ? floor(value)
           : op->rounding == ROUND_UP   ? ceil(value)
                                        : nearbyint(value);
}

/* A GPU flushes the source as it would a result, and not at all on the way to .f16. */
static double source_value(const lk_op *op, uint64_t bits)
{
    if (!type_is_float(op->source_type))
        return value_of_integer(op, bits);
    if (op->source_type == TYPE_F32 && (op->flags & FLAG_FTZ) && op->type != TYPE_F16)
        lk_single_bits(f32_from_bits(bits), FLAG_FTZ, &bits);
    const double value = lk_float_value(bits, op->source_type);
    return op->flags & FLAG_INTEGRAL || !type_is_float(op->type) ? whole_number(op, value) : value;
}

/* `whole` lies within the range of the result. */
static uint64_t integer_of(const lk_op *op, double whole)
{
    if (type_bits(op->type) < 64)
        return type_is_signed(op->type) ? (uint32_t)(int32_t)whole : (uint32_t)whole;
    return type_is_signed(op->type) ? (uint64_t)(int64_t)whole : (uint64_t)whole;
}

static bool fits_integer(const lk_op *op, double whole)
{
    return (whole >= (double)(int64_t)smallest(op->type)) &
           (whole < 2 * (double)((largest(op->type) >> 1) + 1));
}

static uint64_t float_to_integer(const lk_op *op, double whole)
{
    if (isnan(whole))
        return op->source_type == TYPE_F64 || type_bits(op->type) == 64 ? sign_bit(op->type) : 0;
    return fits_integer(op, whole) ? integer_of(op, whole)
           : whole > 0             ? largest(op->type)
                                   : smallest(op->type);
}

static uint64_t to_float(const lk_op *op, double value)
{
    const unsigned type = element_type(op->type);
    if (isnan(value) && !(op->flags & FLAG_SAT) &&
        (type == TYPE_F64 || op->source_type == TYPE_F64))
        return lk_float_nan_like(value, type);
    uint64_t bits;
    if (type == TYPE_F32 && op->source_type == TYPE_F16 &&
        lk_single_bits((float)value, op->flags, &bits))
        return bits;
    if (type_bits(type) == 16 && !op->flags)
        return lk_half_bits(op->source_type == TYPE_F32 ? (float)value : round_to_odd(value), type);
    return lk_float_bits(value, type,
                         type == TYPE_F32 ? op->flags : op->flags & ~(uint32_t)FLAG_FTZ);
}

/* These leave even a signalling NaN as it is. */
static bool only_moves_bits(const lk_op *op)
{
    const bool widens = op->type == TYPE_F32 && op->source_type == TYPE_BF16;
    return !(op->flags & (FLAG_FTZ | FLAG_SAT | FLAG_INTEGRAL)) &&
           (widens || (op->type == op->source_type && type_bits(op->type) >= 32));
}

static void convert(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    if (!type_is_float(op->source_type) && !type_is_float(op->type))
        out[0] = integer_to_integer(op, in[0]);
    else if (!type_is_float(op->type))
        out[0] = float_to_integer(op, source_value(op, in[0]));
    else if (only_moves_bits(op))
        out[0] = in[0] << (type_bits(op->type) - type_bits(op->source_type));
    else
        out[0] = to_float(op, source_value(op, in[0]));
}

static void convert_pair(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    out[0] = (uint32_t)to_float(op, source_value(op, in[0])) << 16 |
             (uint32_t)to_float(op, source_value(op, in[1]));
}

const lk_form lk_convert_forms[] = {
    LK_SCALAR_FORM("cvt", ".u8 .s8 " TYPES_INTEGER TYPES_FLOAT ".f16 .bf16",
                   ".rn .rz .rm .rp .rni .rzi .rmi .rpi .ftz .sat .relu .satfinite", "tS", convert),
    LK_SCALAR_FORM("cvt", ".f16x2 .bf16x2 .f32", ".rn .rz .relu .satfinite", "tSS", convert_pair),
    {0}};

/* Of a number that is no NaN and is within range, to an integer, a float or a double. */
static bool convert_if_usual(const lk_op *op, uint64_t source, uint64_t *bits)
{
    const double value = source_value(op, source);
    if (!type_is_float(op->type)) {
        *bits = integer_of(op, fits_integer(op, value) ? value : 0);
        return fits_integer(op, value);
    }
    const float single = (float)value;
    if (op->type == TYPE_F32)
        return lk_single_bits(single, op->flags, bits) & (single == single);
    *bits = f64_bits(value);
    return value == value;
}

#define DEFINE(name, ...)                                                                          \
    LK_DEFINE_QUICK_VERSION(name, convert, convert_if_usual(&op, in[0], out), __VA_ARGS__)
#define DEFINE_DIRECT(name, ...) LK_DEFINE_VERSION(name, convert, __VA_ARGS__)

#define CVT(X, name, to, from, ...)                                                                \
    X(name##_##to##_of_##from, to, from, 1, .type = TYPE_##to, __VA_ARGS__)
#define WHOLE(X, name, to, from, mode, more)                                                       \
    CVT(X, name, to, from, .rounding = (mode), .flags = FLAG_INTEGRAL | (more))

#define TO_WHOLE_NUMBERS(X, name, type, more)                                                      \
    WHOLE(X, name##_truncated, S32, type, ROUND_ZERO, more)                                        \
    WHOLE(X, name##_truncated, U32, type, ROUND_ZERO, more)                                        \
    WHOLE(X, name##_truncated, S64, type, ROUND_ZERO, more)                                        \
    WHOLE(X, name##_nearest, S32, type, ROUND_NEAREST, more)                                       \
    WHOLE(X, name##_floor, S32, type, ROUND_DOWN, more)                                            \
    WHOLE(X, name##_truncated, type, type, ROUND_ZERO, more)                                       \
    WHOLE(X, name##_nearest, type, type, ROUND_NEAREST, more)                                      \
    WHOLE(X, name##_floor, type, type, ROUND_DOWN, more)                                           \
    WHOLE(X, name##_ceiling, type, type, ROUND_UP, more)

#define VERSIONS(X)                                                                                \
    TO_WHOLE_NUMBERS(X, plain, F32, 0)                                                             \
    TO_WHOLE_NUMBERS(X, plain, F64, 0)                                                             \
    TO_WHOLE_NUMBERS(X, flushed, F32, FLAG_FTZ)                                                    \
    WHOLE(X, plain_truncated, U64, F64, ROUND_ZERO, 0)                                             \
    CVT(X, plain, F32, S16, PLAIN)                                                                 \
    CVT(X, plain, F32, U16, PLAIN)                                                                 \
    CVT(X, plain, F64, S16, PLAIN)                                                                 \
    CVT(X, plain, F64, U16, PLAIN)                                                                 \
    CVT(X, plain, F32, S32, PLAIN)                                                                 \
    CVT(X, plain, F32, U32, PLAIN)                                                                 \
    CVT(X, plain, F32, S64, PLAIN)                                                                 \
    CVT(X, plain, F32, U64, PLAIN)                                                                 \
    CVT(X, plain, F32, F64, PLAIN)                                                                 \
    CVT(X, plain, F64, S32, PLAIN)                                                                 \
    CVT(X, plain, F64, U32, PLAIN)                                                                 \
    CVT(X, plain, F64, S64, PLAIN)                                                                 \
    CVT(X, plain, F64, U64, PLAIN)                                                                 \
    CVT(X, plain, F64, F32, PLAIN)                                                                 \
    CVT(X, flushed, F32, F64, .flags = FLAG_FTZ)                                                   \
    CVT(X, flushed, F64, F32, .flags = FLAG_FTZ)                                                   \
    CVT(X, saturated, F32, F32, .flags = FLAG_SAT)                                                 \
    CVT(X, saturated_and_flushed, F32, F32, .flags = FLAG_SAT | FLAG_FTZ)

#define OF_HALVES(X, type)                                                                         \
    CVT(X, plain, type, S32, PLAIN)                                                                \
    CVT(X, plain, type, F32, PLAIN)                                                                \
    CVT(X, plain, F32, type, PLAIN)

#define PAIRS(X)                                                                                   \
    X(pair_of_f16, convert_pair, F16X2, F32, 2, .type = TYPE_F16X2)                                \
    X(pair_of_bf16, convert_pair, BF16X2, F32, 2, .type = TYPE_BF16X2)

#define DIRECT_VERSIONS(X)                                                                         \
    OF_HALVES(X, F16)                                                                              \
    OF_HALVES(X, BF16)                                                                             \
    CVT(X, plain, S64, S16, PLAIN)                                                                 \
    CVT(X, plain, U16, U64, PLAIN)                                                                 \
    CVT(X, plain, S16, S8, PLAIN)                                                                  \
    CVT(X, plain, S32, S8, PLAIN)                                                                  \
    CVT(X, plain, U64, U16, PLAIN)                                                                 \
    CVT(X, plain, U64, U32, PLAIN)                                                                 \
    CVT(X, plain, S64, S32, PLAIN)                                                                 \
    CVT(X, plain, U32, U64, PLAIN)                                                                 \
    CVT(X, plain, U32, U16, PLAIN)                                                                 \
    CVT(X, plain, U16, U32, PLAIN)                                                                 \
    CVT(X, plain, U32, U8, PLAIN)                                                                  \
    CVT(X, plain, S32, S16, PLAIN)

VERSIONS(DEFINE)
DIRECT_VERSIONS(DEFINE_DIRECT)
PAIRS(LK_DEFINE_VERSION)
const lk_vector_version *const lk_convert_versions[] = {
    VERSIONS(LK_LIST_VERSION) DIRECT_VERSIONS(LK_LIST_VERSION) PAIRS(LK_LIST_VERSION) NULL};
