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

static uint64_t round_to(double value, unsigned type)
{
    return type == TYPE_F32 ? f32_bits((float)value) : round_to_half(round_to_odd(value), type);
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
