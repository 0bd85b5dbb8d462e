/* The floating-point formats of a GPU. Every value of each is exactly a double. Rounding follows
 * the host's current mode, which the executor sets from the instruction. */
#pragma once

#include "ptx/forms.h"

#include <float.h>

#define F32_NAN UINT32_C(0x7fffffff)
#define F64_QUIET (UINT64_C(1) << 51)
#define F64_NAN UINT64_C(0xfff8000000000000)

static inline bool type_is_pair(unsigned type)
{
    return type == TYPE_F16X2 || type == TYPE_BF16X2 || type == TYPE_F32X2;
}

/* The type of one half of a pair; any other type is its own. */
static inline unsigned element_type(unsigned type)
{
    return type == TYPE_F16X2    ? TYPE_F16
           : type == TYPE_BF16X2 ? TYPE_BF16
           : type == TYPE_F32X2  ? TYPE_F32
                                 : type;
}

static inline uint64_t sign_bit(unsigned type)
{
    return UINT64_C(1) << (type_bits(type) - 1);
}

static inline unsigned fraction_bits(unsigned type)
{
    return type == TYPE_F16 ? 10 : type == TYPE_BF16 ? 7 : type == TYPE_F64 ? 52 : 23;
}

static inline uint64_t infinity_bits(unsigned type)
{
    return (sign_bit(type) - 1) & ~low_bits(fraction_bits(type));
}

/* The .approx.ftz.f64 forms work on the upper word alone, and flush. */
static inline double coarse_source(double a)
{
    const uint64_t bits = f64_bits(a);
    return f64_from_bits(bits & (bits << 1 >> 53 ? ~low_bits(32) : ~low_bits(63)));
}

static inline double coarse_result(double value)
{
    return value == value ? coarse_source(value) : f64_from_bits((uint64_t)F32_NAN << 32);
}

/* 2^x to within a double's last bits, for all that a narrower type can hold, in steps that
 * vectorise. */
static inline double power_of_two(double x)
{
    const double within = x < -200 ? -200 : x > 200 ? 200 : x, shifted = within + 0x1.8p52;
    const double t = (within - (shifted - 0x1.8p52)) * 0.6931471805599453, t2 = t * t, t4 = t2 * t2;
    const double low = (1.0 / 2 + t * (1.0 / 6)) + t2 * (1.0 / 24 + t * (1.0 / 120));
    const double middle = (1.0 / 720 + t * (1.0 / 5040)) + t2 * (1.0 / 40320 + t * (1.0 / 362880));
    const double high = (1.0 / 3628800 + t * (1.0 / 39916800)) + t2 * (1.0 / 479001600);
    return (1 + (t + t2 * (low + t4 * (middle + t4 * high)))) *
           f64_from_bits((f64_bits(shifted) + 1023) << 52);
}

/* Whether the host's rounding mode must be changed for an instruction. */
static inline bool is_directed(const lk_op *op)
{
    return op->rounding > ROUND_NEAREST && !(op->flags & FLAG_INTEGRAL);
}

/* The mode to give to fesetround. */
int lk_host_rounding(unsigned rounding);

/* The bits, with a subnormal turned into a zero of its sign under FLAG_FTZ. Never for TYPE_F64. */
static inline uint64_t lk_float_flush(uint64_t bits, unsigned type, uint32_t flags)
{
    if (!(flags & FLAG_FTZ) || type == TYPE_F64)
        return bits;
    const uint32_t word = (uint32_t)bits;
    return word & (word & (uint32_t)infinity_bits(type) ? UINT32_MAX : (uint32_t)sign_bit(type));
}

double lk_half_value(uint64_t bits);

static inline double lk_float_value(uint64_t bits, unsigned type)
{
    return type == TYPE_F64   ? f64_from_bits(bits)
           : type == TYPE_F16 ? lk_half_value(bits)
                              : (double)f32_from_bits(type == TYPE_BF16 ? bits << 16 : bits);
}

/* FLAG_SAT and FLAG_RELU, on a float or a double. */
#define CLAMPED(value, flags)                                                                      \
    ((flags) & FLAG_SAT                    ? ((value) > 1   ? 1                                    \
                                              : (value) > 0 ? (value)                              \
                                                            : 0)                                   \
     : (flags) & FLAG_RELU && (value) <= 0 ? 0                                                     \
                                           : (value))

/* Rounds to `type`, then applies FLAG_FTZ, FLAG_SAT, FLAG_RELU and FLAG_SATFINITE. Every NaN
 * becomes the format's one canonical NaN, except that a double keeps its payload. */
uint64_t lk_float_bits(double value, unsigned type, uint32_t flags);

/* The same for a value that has been rounded to a float, in steps that vectorise. False where that
 * does not tell: FLAG_FTZ flushes some of what rounds up to the least normal number. */
static inline bool lk_single_bits(float value, uint32_t flags, uint64_t *bits)
{
    value = CLAMPED(value, flags);
    const uint32_t word = f32_bits(value == value ? value : f32_from_bits(F32_NAN));
    *bits = lk_float_flush(word, TYPE_F32, flags);
    return flags & FLAG_SATFINITE ? false
           : flags & FLAG_FTZ     ? word << 1 != f32_bits(FLT_MIN) << 1
                                  : true;
}

/* A quiet NaN with the sign of `nan`, and as much of its payload as fits. */
uint64_t lk_float_nan_like(double nan, unsigned type);

/* a + b as an atomic operation does it, on single values or pairs. */
uint64_t lk_float_atomic(const lk_op *op, bool in_global_memory, uint64_t a, uint64_t b);
