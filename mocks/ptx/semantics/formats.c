#include "ptx/semantics/formats.h"

#include <fenv.h>
#include <math.h>

int lk_host_rounding(unsigned rounding)
{
    return rounding == ROUND_ZERO   ? FE_TOWARDZERO
           : rounding == ROUND_DOWN ? FE_DOWNWARD
           : rounding == ROUND_UP   ? FE_UPWARD
                                    : FE_TONEAREST;
}

double lk_half_value(uint64_t bits)
{
    const uint64_t sign = (bits & 0x8000) << 48, moved = (bits & 0x7fff) << 42;
    if ((bits & 0x7c00) == 0x7c00)
        return f64_from_bits(sign | infinity_bits(TYPE_F64) | moved);
    return f64_from_bits(sign | moved) * 0x1p1008; /* the difference of the two biases */
}

static uint64_t round_to_half(double value, unsigned type)
{
    const int fraction = (int)fraction_bits(type), lowest = type == TYPE_F16 ? -14 : -126;
    const uint64_t sign = signbit(value) ? 0x8000 : 0, infinity = infinity_bits(type);
    if (isinf(value))
        return sign | infinity;
    const int exponent = value == 0 || ilogb(value) < lowest ? lowest : ilogb(value);
    /* A significand that rounds up to the next power of two carries into the exponent. */
    const uint64_t magnitude = ((uint64_t)(exponent - lowest) << fraction) +
                               (uint64_t)fabs(nearbyint(ldexp(value, fraction - exponent)));
    if (magnitude < infinity)
        return sign | magnitude;
    const int mode = fegetround();
    const bool stays_finite = mode == FE_TOWARDZERO || mode == (sign ? FE_UPWARD : FE_DOWNWARD);
    return sign | (infinity - stays_finite);
}

static uint64_t round_to(double value, unsigned type)
{
    return type == TYPE_F32 ? f32_bits((float)value) : round_to_half(value, type);
}

/* A result is flushed if it is below the least normal number when rounded to all of the format's
 * digits, even if the fewer digits of a subnormal round up to that number. Doubling gives it all.
 */
static bool is_tiny(double value, unsigned type)
{
    return (round_to(2 * value, type) & ~sign_bit(type)) < UINT64_C(2) << fraction_bits(type);
}

uint64_t lk_float_nan_like(double nan, unsigned type)
{
    const unsigned fraction = fraction_bits(type);
    const uint64_t payload = ((f64_bits(nan) | F64_QUIET) & low_bits(52)) >> (52 - fraction);
    return (signbit(nan) ? sign_bit(type) : 0) | infinity_bits(type) | payload;
}

uint64_t lk_float_bits(double value, unsigned type, uint32_t flags)
{
    value = CLAMPED(value, flags);
    if (type == TYPE_F64)
        return f64_bits(value);
    if (isnan(value))
        return sign_bit(type) - 1;
    uint64_t bits = round_to(value, type);
    if ((flags & FLAG_SATFINITE) && (bits & ~sign_bit(type)) == infinity_bits(type))
        bits--;
    return (flags & FLAG_FTZ) && is_tiny(value, type) ? bits & sign_bit(type) : bits;
}
