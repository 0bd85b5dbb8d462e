/* The floating-point formats of a GPU. Every value of each is exactly a double. Rounding follows
 * the host's current mode, which the executor sets from the instruction. */
#pragma once

#include "ptx/forms.h"

#include <float.h>
#include <math.h>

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
    return (low_bits(type_bits(type)) >> 1) + 1;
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

/* The bits of a float. A NaN keeps its payload, and stays signalling if it is. */
static inline uint32_t lk_widen_half(uint32_t bits)
{
    const int32_t size = (int32_t)(bits & 0x7fff), rebias = (127 - 15) << 23;
    const uint32_t normal = (uint32_t)((size << 13) + (size >= 0x7c00 ? 2 * rebias : rebias));
    return (bits & 0x8000) << 16 | (size < 0x400 ? f32_bits((float)size * 0x1p-24F) : normal);
}

/* Not for TYPE_F64. */
static inline float lk_single_value(uint64_t bits, unsigned type)
{
    const uint32_t word = (uint32_t)bits;
    return f32_from_bits(type == TYPE_F16    ? lk_widen_half(word)
                         : type == TYPE_BF16 ? word << 16
                                             : word);
}

static inline double lk_float_value(uint64_t bits, unsigned type)
{
    return type == TYPE_F64 ? f64_from_bits(bits) : (double)lk_single_value(bits, type);
}

/* FLAG_SAT and FLAG_RELU, on a float or a double. */
#define CLAMPED(value, flags)                                                                      \
    ((flags) & FLAG_SAT                    ? ((value) > 1   ? 1                                    \
                                              : (value) > 0 ? (value)                              \
                                                            : 0)                                   \
     : (flags) & FLAG_RELU && (value) <= 0 ? 0                                                     \
                                           : (value))

/* Two digits more than any half has, of which the last is set if others were dropped. That rounds
 * to a half as `value` would. */
static inline float round_to_odd(double value)
{
    const uint64_t bits = f64_bits(value), dropped = low_bits(52 - fraction_bits(TYPE_F16) - 2);
    return (float)f64_from_bits((bits | ((bits & dropped) + dropped)) & ~dropped);
}

/* To .f16 or .bf16. A sum with a large number of the same sign leaves, in its last bits, only the
 * digits that the type has. If they round up to a power of two, that carries into the exponent. */
static inline uint32_t round_to_half(float value, unsigned type)
{
    const uint32_t bits = f32_bits(value), sign = bits & 0x80000000;
    if (type == TYPE_BF16) {
        const float ones = f32_from_bits(sign | f32_bits(1) | (bits & 0x1ffff));
        return (bits >> 17 << 1) + (f32_bits(ones + f32_from_bits(sign | f32_bits(0x1p16F))) & 3);
    }
    const int32_t size = (int32_t)(bits & INT32_MAX), least = (int32_t)f32_bits(0x1p-14F),
                  limit = (int32_t)f32_bits(0x1p16F) - (size < (int32_t)infinity_bits(TYPE_F32));
    const int32_t within = size < limit ? size : limit;
    const uint32_t power = (uint32_t)(within > least ? within : least) >> 23 << 23;
    const float sum =
        f32_from_bits(sign | (uint32_t)within) + f32_from_bits(sign | (power + (13 << 23)));
    return sign >> 16 | ((f32_bits(sum) & 0xfff) + ((power - (uint32_t)least) >> 13));
}

/* As lk_float_bits with no flags, in steps that vectorise. */
static inline uint32_t lk_half_bits(float value, unsigned type)
{
    const uint32_t bits = round_to_half(value, type);
    return value == value ? bits : 0x7fff;
}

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
