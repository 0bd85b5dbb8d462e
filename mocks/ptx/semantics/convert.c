/* cvt, one lane at a time. */
#include "ptx/semantics/formats.h"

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
    if (!(op->flags & FLAG_SAT))
        return value;
    if (type_is_signed(op->source_type) && (int64_t)value < 0)
        return (int64_t)value < (int64_t)smallest(op->type) ? smallest(op->type) : value;
    return value > largest(op->type) ? largest(op->type) : value;
}

static uint64_t integer_to_float(const lk_op *op, uint64_t value)
{
    const bool negative = type_is_signed(op->source_type) && (int64_t)value < 0;
    uint64_t magnitude = negative ? 0 - value : value;
    /* What a double cannot hold becomes one sticky bit, so that a narrower type rounds once. */
    if (op->type != TYPE_F64 && magnitude >> 53 && (magnitude & 0x7ff))
        magnitude = (magnitude & ~UINT64_C(0x7ff)) | 0x800;
    const double high = (double)(uint32_t)(magnitude >> 32) * 0x1p32;
    const double low = (double)(uint32_t)magnitude;
    return lk_float_bits(negative ? -high - low : high + low, op->type, op->flags);
}

static uint64_t float_to_integer(const lk_op *op, double value)
{
    if (isnan(value))
        return op->source_type == TYPE_F64 || type_bits(op->type) == 64 ? sign_bit(op->type) : 0;
    const double whole = nearbyint(value);
    if (whole >= ldexp(1, (int)(type_bits(op->type) - type_is_signed(op->type))))
        return largest(op->type);
    if (whole <= (double)(int64_t)smallest(op->type))
        return smallest(op->type);
    return whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole;
}

static uint64_t float_to_float(const lk_op *op, double value)
{
    const unsigned type = element_type(op->type);
    if (op->flags & FLAG_INTEGRAL)
        value = nearbyint(value);
    if (isnan(value) && !(op->flags & FLAG_SAT) &&
        (type == TYPE_F64 || op->source_type == TYPE_F64))
        return lk_float_nan_like(value, type);
    return lk_float_bits(value, type,
                         type == TYPE_F32 ? op->flags : op->flags & ~(uint32_t)FLAG_FTZ);
}

/* A GPU flushes the source as it would a result, and not at all on the way to .f16. */
static double source_value(const lk_op *op, uint64_t bits)
{
    if (op->source_type == TYPE_F32 && (op->flags & FLAG_FTZ) && op->type != TYPE_F16)
        bits = lk_float_bits(lk_float_value(bits, TYPE_F32), TYPE_F32, FLAG_FTZ);
    return lk_float_value(bits, op->source_type);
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
    if (!type_is_float(op->source_type))
        out[0] =
            type_is_float(op->type) ? integer_to_float(op, in[0]) : integer_to_integer(op, in[0]);
    else if (!type_is_float(op->type))
        out[0] = float_to_integer(op, source_value(op, in[0]));
    else if (only_moves_bits(op))
        out[0] = in[0] << (type_bits(op->type) - type_bits(op->source_type));
    else
        out[0] = float_to_float(op, source_value(op, in[0]));
}

static void convert_pair(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    out[0] = float_to_float(op, source_value(op, in[0])) << 16 |
             float_to_float(op, source_value(op, in[1]));
}

const lk_form lk_convert_forms[] = {
    LK_SCALAR_FORM("cvt", ".u8 .s8 " TYPES_INTEGER TYPES_FLOAT ".f16 .bf16",
                   ".rn .rz .rm .rp .rni .rzi .rmi .rpi .ftz .sat .relu .satfinite", "tS", convert),
    LK_SCALAR_FORM("cvt", ".f16x2 .bf16x2 .f32", ".rn .rz .relu .satfinite", "tSS", convert_pair),
    {0}};
