/* Elementary functions in steps that vectorise. They are right to within a double's last bits, for
 * all arguments and results that a narrower type can hold. */
#pragma once

#include "ptx/semantics/formats.h"

/* Adding this rounds a number to a whole one, which then stands in the last bits. */
#define TO_WHOLE 0x1.8p52

/* 2^x is `scale` times one more than the result. */
static inline double split_power(double x, double *scale)
{
    const double within = x < -200 ? -200 : x > 200 ? 200 : x, shifted = within + TO_WHOLE;
    const double t = (within - (shifted - TO_WHOLE)) * M_LN2, t2 = t * t, t4 = t2 * t2;
    const double low = (1.0 / 2 + t * (1.0 / 6)) + t2 * (1.0 / 24 + t * (1.0 / 120));
    const double middle = (1.0 / 720 + t * (1.0 / 5040)) + t2 * (1.0 / 40320 + t * (1.0 / 362880));
    const double high = (1.0 / 3628800 + t * (1.0 / 39916800)) + t2 * (1.0 / 479001600);
    *scale = f64_from_bits((f64_bits(shifted) + 1023) << 52);
    return t + t2 * (low + t4 * (middle + t4 * high));
}

static inline double power_of_two(double x)
{
    double scale;
    const double rest = split_power(x, &scale);
    return (1 + rest) * scale;
}

static inline double tanh_of(double x)
{
    double scale;
    const double rest = split_power(fabs(x) * (2 * M_LOG2E), &scale);
    const double less_one = rest * scale + (scale - 1);
    return copysign(less_one / (less_one + 2), x);
}

/* By the series of atanh, for the factor of x that lies between the roots of a half and of two. */
static inline double log2_of(double x)
{
    const uint64_t biased = (f64_bits(x) + (f64_bits(1) - f64_bits(M_SQRT1_2))) >> 52;
    const double factor = f64_from_bits(f64_bits(x) - ((biased - 1023) << 52));
    const double s = (factor - 1) / (factor + 1), s2 = s * s, s4 = s2 * s2, s8 = s4 * s4;
    const double low = (1.0 / 3 + s2 * (1.0 / 5)) + s4 * (1.0 / 7 + s2 * (1.0 / 9));
    const double middle = (1.0 / 11 + s2 * (1.0 / 13)) + s4 * (1.0 / 15 + s2 * (1.0 / 17));
    const double series = s + s * s2 * (low + s8 * (middle + s8 * (1.0 / 19)));
    const double exponent = f64_from_bits(f64_bits(TO_WHOLE) + biased) - (TO_WHOLE + 1023);
    const double unusual = x == 0 ? -HUGE_VAL : x > 0 ? x : (double)NAN;
    return (x > 0) & (x < HUGE_VAL) ? exponent + series * (2 * M_LOG2E) : unusual;
}

#define LARGEST_ANGLE 0x1p22F

/* Of x + half_turns * pi, where that is 0 or a half, and x is within LARGEST_ANGLE. Pi comes in
 * three parts, of which the first two are short enough for their multiples to be exact. */
static inline double sine_of(double x, double half_turns)
{
    const double shifted = x * M_1_PI + half_turns + TO_WHOLE;
    const double turns = shifted - TO_WHOLE - half_turns;
    const double t =
        x - turns * 0x1.921fb54p1 - turns * 0x1.10b4611p-29 - turns * 0x1.4c4c6628b80dcp-58;
    const double t2 = t * t, t4 = t2 * t2, t8 = t4 * t4;
    const double low = (1.0 / 6 - t2 * (1.0 / 120)) + t4 * (1.0 / 5040 - t2 * (1.0 / 362880));
    const double middle = (1.0 / 39916800 - t2 * (1.0 / 6227020800)) +
                          t4 * (1.0 / 1307674368000 - t2 * (1.0 / 355687428096000));
    const double high = 1 / 121645100408832000.0 - t2 * (1 / 51090942171709440000.0);
    const double size = t * (1 - t2 * (low + t8 * (middle + t8 * high)));
    return f64_from_bits(f64_bits(size) ^ f64_bits(shifted) << 63);
}
