/* The common instructions again, a warp at a time, in loops that the compiler vectorises. Each
 * gives the bits of its scalar function, which a test checks for every mnemonic listed here. */
#include "ptx/lanes.h"
#include "ptx/read/lexer.h"
#include "ptx/semantics/formats.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

typedef uint32_t u32;
typedef int32_t s32;
typedef uint64_t u64;
typedef int64_t s64;
__extension__ typedef unsigned __int128 u128;
typedef float f32;
typedef double f64;

static inline uint32_t truth(bool holds)
{
    return holds ? UINT32_MAX : 0;
}
static inline float canonical(float value)
{
    return value == value ? value : f32_from_bits(F32_NAN);
}

/* Hosts differ in which NaN they give, so it is chosen here: `first` outranks `second`. */
static inline double with_nan(double value, double first, double second)
{
    double nan = second == second ? f64_from_bits(F64_NAN) : second;
    nan = first == first ? nan : first;
    return value == value ? value : f64_from_bits(f64_bits(nan) | F64_QUIET);
}

/* Of equal values, which may be zeros of either sign, the bits decide. */
static inline float f32_extreme(float a, float b, bool smaller)
{
    const uint32_t tie = smaller ? f32_bits(a) | f32_bits(b) : f32_bits(a) & f32_bits(b);
    const float chosen = (smaller ? a < b : a > b) | (b != b) ? a : b;
    return canonical(a == b ? f32_from_bits(tie) : chosen);
}

static inline double f64_extreme(double a, double b, bool smaller)
{
    const uint64_t tie = smaller ? f64_bits(a) | f64_bits(b) : f64_bits(a) & f64_bits(b);
    const double chosen = (smaller ? a < b : a > b) | (b != b) ? a : b;
    return with_nan(a == b ? f64_from_bits(tie) : chosen, b, a);
}

/* A double holds any quotient of 32-bit numbers well enough to truncate, and divides in vectors. */
static inline uint32_t u32_quotient(uint32_t a, uint32_t b)
{
    return (uint32_t)((double)a / (double)(b + (b == 0))) | truth(b == 0);
}

static inline uint32_t s32_quotient(uint32_t a, uint32_t b)
{
    const uint32_t a_sign = truth((int32_t)a < 0), b_sign = truth((int32_t)b < 0);
    const uint32_t size = u32_quotient((a ^ a_sign) - a_sign, (b ^ b_sign) - b_sign);
    return ((size ^ a_sign ^ b_sign) - (a_sign ^ b_sign)) | truth(b == 0);
}

static inline int32_t f32_to_s32(float a)
{
    const int32_t inside = (int32_t)(fabsf(a) < 0x1p31F ? a : 0);
    return a >= 0x1p31F ? INT32_MAX : a <= -0x1p31F ? INT32_MIN : inside;
}

static inline float flushed(float a)
{
    return fabsf(a) < FLT_MIN ? copysignf(0, a) : a;
}

/* A result under .ftz, given also its double, in which a subnormal still has all its digits. */
static inline float unless_tiny(float value, float twice)
{
    return canonical(fabsf(twice) < 2 * FLT_MIN ? copysignf(0, value) : value);
}

static inline float rounded_and_flushed(double value)
{
    return unless_tiny((float)value, (float)(2 * value));
}

static inline float fused_and_flushed(float a, float b, float c)
{
    const bool a_is_less = fabsf(a) < fabsf(b);
    const float value = fmaf(a, b, c),
                twice = fmaf(a_is_less ? 2 * a : a, a_is_less ? b : 2 * b, 2 * c);
    return unless_tiny(value, fabsf(value) == FLT_MIN ? twice : 2 * value);
}

static inline int32_t f64_to_s32(double a)
{
    const int32_t inside = (int32_t)(fabs(a) < 0x1p31 ? a : 0);
    return a >= 0x1p31 ? INT32_MAX : a > -0x1p31 ? inside : INT32_MIN;
}

/* X(name, mnemonics, result type, types of a, b and c, value) */
#define ONE(X, name, mnemonics, result, source, value)                                             \
    X(name, mnemonics, result, source, source, source, value)
#define SAME(X, name, mnemonics, type, value) X(name, mnemonics, type, type, type, type, value)

#define ORDERINGS(X, name, suffix, type, cast)                                                     \
    ONE(X, lt_##name, "setp.lt" suffix, u32, type, truth((cast)a < (cast)b))                       \
    ONE(X, le_##name, "setp.le" suffix, u32, type, truth((cast)a <= (cast)b))                      \
    ONE(X, gt_##name, "setp.gt" suffix, u32, type, truth((cast)a > (cast)b))                       \
    ONE(X, ge_##name, "setp.ge" suffix, u32, type, truth((cast)a >= (cast)b))

#define FLOAT_COMPARISONS(X, type)                                                                 \
    ORDERINGS(X, type, "." #type, type, type)                                                      \
    ONE(X, eq_##type, "setp.eq." #type, u32, type, truth(a == b))                                  \
    ONE(X, nan_##type, "setp.nan." #type, u32, type, truth(isunordered(a, b)))                     \
    ONE(X, num_##type, "setp.num." #type, u32, type, truth(!isunordered(a, b)))                    \
    ONE(X, ne_##type, "setp.ne." #type, u32, type, truth((a < b) | (a > b)))                       \
    ONE(X, equ_##type, "setp.equ." #type, u32, type, ~truth((a < b) | (a > b)))                    \
    ONE(X, neu_##type, "setp.neu." #type, u32, type, truth(a != b))                                \
    ONE(X, ltu_##type, "setp.ltu." #type, u32, type, ~truth(a >= b))                               \
    ONE(X, leu_##type, "setp.leu." #type, u32, type, ~truth(a > b))                                \
    ONE(X, gtu_##type, "setp.gtu." #type, u32, type, ~truth(a <= b))                               \
    ONE(X, geu_##type, "setp.geu." #type, u32, type, ~truth(a < b))

#define INTEGER_VERSIONS(X)                                                                        \
    SAME(X, mov32, "mov.b32 mov.u32 mov.s32 mov.f32 mov.pred mov.b16 mov.u16 mov.s16", u32, a)     \
    SAME(X, mov64,                                                                                 \
         "mov.b64 mov.u64 mov.s64 mov.f64 cvta.to.global.u64 cvta.global.u64 cvta.const.u64", u64, \
         a)                                                                                        \
    SAME(X, from_local, "cvta.local.u64", u64, a + WINDOW_OF(SPACE_LOCAL))                         \
    SAME(X, to_local, "cvta.to.local.u64", u64, a - WINDOW_OF(SPACE_LOCAL))                        \
    SAME(X, to_shared, "cvta.to.shared.u64", u64, a - WINDOW_OF(SPACE_SHARED))                     \
    SAME(X, from_shared, "cvta.shared.u64", u64, a + WINDOW_OF(SPACE_SHARED))                      \
    SAME(X, add32, "add.s32 add.u32 add.s16 add.u16", u32, a + b)                                  \
    SAME(X, add64, "add.s64 add.u64", u64, a + b)                                                  \
    SAME(X, sub32, "sub.s32 sub.u32 sub.s16", u32, a - b)                                          \
    SAME(X, sub64, "sub.s64 sub.u64", u64, a - b)                                                  \
    SAME(X, neg32, "neg.s32", u32, 0 - a)                                                          \
    SAME(X, neg64, "neg.s64", u64, 0 - a)                                                          \
    SAME(X, abs32, "abs.s32", u32, (s32)a < 0 ? 0 - a : a)                                         \
    SAME(X, mul32, "mul.lo.s32 mul.lo.u32 mul.lo.s16", u32, a *b)                                  \
    SAME(X, mul64, "mul.lo.s64 mul.lo.u64", u64, a *b)                                             \
    SAME(X, mad32, "mad.lo.s32 mad.lo.u32", u32, a *b + c)                                         \
    SAME(X, mad64, "mad.lo.s64 mad.lo.u64", u64, a *b + c)                                         \
    SAME(X, mulhi_u32, "mul.hi.u32", u32, (u32)((u64)a * b >> 32))                                 \
    SAME(X, mulhi_s32, "mul.hi.s32", s32, (s32)((s64)a * b >> 32))                                 \
    ONE(X, wide_u32, "mul.wide.u32", u64, u32, (u64)a *b)                                          \
    ONE(X, wide_s32, "mul.wide.s32", s64, s32, (s64)a *b)                                          \
    SAME(X, wide_u16, "mul.wide.u16", u32, (a & 0xffff) * (b & 0xffff))                            \
    X(madwide_u32, "mad.wide.u32", u64, u32, u32, u64, (u64)a *b + c)                              \
    X(madwide_s32, "mad.wide.s32", u64, s32, s32, u64, (u64)((s64)a * b) + c)                      \
    SAME(X, div_u32, "div.u32", u32, u32_quotient(a, b))                                           \
    SAME(X, div_s32, "div.s32", u32, s32_quotient(a, b))                                           \
    SAME(X, rem_u32, "rem.u32", u32, (a - u32_quotient(a, b) * b) | truth(b == 0))                 \
    SAME(X, rem_s32, "rem.s32", u32, (a - s32_quotient(a, b) * b) | truth(b == 0))                 \
    SAME(X, min_s32, "min.s32", s32, a < b ? a : b)                                                \
    SAME(X, max_s32, "max.s32", s32, a > b ? a : b)                                                \
    SAME(X, min_u32, "min.u32", u32, a < b ? a : b)                                                \
    SAME(X, max_u32, "max.u32", u32, a > b ? a : b)                                                \
    SAME(X, min_s64, "min.s64", s64, a < b ? a : b)                                                \
    SAME(X, max_s64, "max.s64", s64, a > b ? a : b)                                                \
    SAME(X, mulhi_u64, "mul.hi.u64", u64, (u64)((u128)a * b >> 64))                                \
    SAME(X, div_u64, "div.u64", u64, b ? a / b : UINT64_MAX)                                       \
    SAME(X, rem_u64, "rem.u64", u64, b ? a % b : UINT64_MAX)                                       \
    SAME(X, min_u64, "min.u64", u64, a < b ? a : b)                                                \
    SAME(X, max_u64, "max.u64", u64, a > b ? a : b)

#define BIT_VERSIONS(X)                                                                            \
    SAME(X, and32, "and.b32 and.b16 and.pred", u32, a &b)                                          \
    SAME(X, and64, "and.b64", u64, a &b)                                                           \
    SAME(X, or32, "or.b32 or.b16 or.pred", u32, a | b)                                             \
    SAME(X, or64, "or.b64", u64, a | b)                                                            \
    SAME(X, xor32, "xor.b32 xor.b16 xor.pred", u32, a ^ b)                                         \
    SAME(X, xor64, "xor.b64", u64, a ^ b)                                                          \
    SAME(X, not32, "not.b32 not.b16 not.pred", u32, ~a)                                            \
    SAME(X, not64, "not.b64", u64, ~a)                                                             \
    SAME(X, shl32, "shl.b32 shl.b16", u32, (a << (b & 31)) & truth(b < 32))                        \
    SAME(X, shr_u32, "shr.u32 shr.b32", u32, (a >> (b & 31)) & truth(b < 32))                      \
    SAME(X, shr_u16, "shr.u16 shr.b16", u32, ((a & 0xffff) >> (b & 31)) & truth(b < 32))           \
    X(shr_s32, "shr.s32", s32, s32, u32, u32, a >> (b < 31 ? b : 31))                              \
    X(shl64, "shl.b64", u64, u64, u32, u32, (u64)b < 64 ? a << ((u64)b & 63) : 0)                  \
    X(shr_u64, "shr.u64 shr.b64", u64, u64, u32, u32, (u64)b < 64 ? a >> ((u64)b & 63) : 0)        \
    X(shr_s64, "shr.s64", s64, s64, u32, u32, a >> (b < 63 ? b : 63))                              \
    SAME(X, selp32, "selp.b32 selp.u32 selp.s32 selp.f32 selp.b16 selp.u16 selp.s16", u32,         \
         c ? a : b)                                                                                \
    X(selp64, "selp.b64 selp.u64 selp.s64 selp.f64", u64, u64, u64, u32, c ? a : b)                \
    SAME(X, count_ones, "popc.b32", u32, (u32)__builtin_popcount(a))                               \
    SAME(X, funnel_left, "shf.l.wrap.b32", u32, b << (c & 31) | a >> 1 >> (~c & 31))               \
    ONE(X, widen_u16_u64, "cvt.u64.u16", u64, u32, a & 0xffff)                                     \
    ONE(X, widen_u32, "cvt.u64.u32", u64, u32, a)                                                  \
    ONE(X, widen_s32, "cvt.s64.s32", s64, s32, a)                                                  \
    ONE(X, narrow, "cvt.u32.u64", u32, u64, (u32)a)                                                \
    SAME(X, widen_u16, "cvt.u32.u16 cvt.u16.u32", u32, a & 0xffff)                                 \
    SAME(X, widen_u8, "cvt.u32.u8", u32, a & 0xff)                                                 \
    SAME(X, widen_s16, "cvt.s32.s16", s32, (int16_t)a)

#define COMPARISON_VERSIONS(X)                                                                     \
    SAME(X, eq16, "setp.eq.s16 setp.eq.u16 setp.eq.b16", u32, truth((a ^ b) << 16 == 0))           \
    SAME(X, ne16, "setp.ne.s16 setp.ne.u16 setp.ne.b16", u32, truth((a ^ b) << 16 != 0))           \
    SAME(X, eq32, "setp.eq.s32 setp.eq.u32 setp.eq.b32", u32, truth(a == b))                       \
    SAME(X, ne32, "setp.ne.s32 setp.ne.u32 setp.ne.b32", u32, truth(a != b))                       \
    ONE(X, eq64, "setp.eq.s64 setp.eq.u64 setp.eq.b64", u32, u64, truth(a == b))                   \
    ONE(X, ne64, "setp.ne.s64 setp.ne.u64 setp.ne.b64", u32, u64, truth(a != b))                   \
    ORDERINGS(X, u16, ".u16", u32, uint16_t)                                                       \
    ORDERINGS(X, s16, ".s16", s32, int16_t)                                                        \
    ORDERINGS(X, u32, ".u32", u32, u32)                                                            \
    ORDERINGS(X, s32, ".s32", s32, s32)                                                            \
    ORDERINGS(X, u64, ".u64", u64, u64)                                                            \
    ORDERINGS(X, s64, ".s64", s64, s64)                                                            \
    FLOAT_COMPARISONS(X, f32)                                                                      \
    FLOAT_COMPARISONS(X, f64)

#define FLOAT_VERSIONS(X)                                                                          \
    SAME(X, add_f32, "add.f32 add.rn.f32", f32, canonical(a + b))                                  \
    SAME(X, sub_f32, "sub.f32 sub.rn.f32", f32, canonical(a - b))                                  \
    SAME(X, mul_f32, "mul.f32 mul.rn.f32", f32, canonical(a *b))                                   \
    SAME(X, fma_f32, "fma.rn.f32", f32, canonical(fmaf(a, b, c)))                                  \
    SAME(X, div_f32, "div.rn.f32 div.full.f32", f32, canonical(a / b))                             \
    SAME(X, rcp_f32, "rcp.rn.f32 rcp.approx.f32", f32, canonical(1 / a))                           \
    SAME(X, sqrt_f32, "sqrt.rn.f32 sqrt.approx.f32", f32, canonical(sqrtf(a)))                     \
    SAME(X, neg_f32, "neg.f32", f32, canonical(-a))                                                \
    SAME(X, abs_f32, "abs.f32", f32, canonical(fabsf(a)))                                          \
    SAME(X, min_f32, "min.f32", f32, f32_extreme(a, b, true))                                      \
    SAME(X, max_f32, "max.f32", f32, f32_extreme(a, b, false))                                     \
    SAME(X, sign_f32, "copysign.f32", f32, copysignf(b, a))                                        \
    SAME(X, neg_f64, "neg.f64", f64, with_nan(-a, a, 0))                                           \
    SAME(X, abs_f64, "abs.f64", f64, with_nan(fabs(a), a, 0))                                      \
    SAME(X, min_f64, "min.f64", f64, f64_extreme(a, b, true))                                      \
    SAME(X, max_f64, "max.f64", f64, f64_extreme(a, b, false))                                     \
    SAME(X, sign_f64, "copysign.f64", f64, copysign(b, a))                                         \
    SAME(X, floor_f32, "cvt.rmi.f32.f32", f32, canonical(floorf(a)))                               \
    SAME(X, trunc_f32, "cvt.rzi.f32.f32", f32, canonical(truncf(a)))                               \
    SAME(X, rint_f32, "cvt.rni.f32.f32", f32, canonical(rintf(a)))                                 \
    ONE(X, f64_of_s64, "cvt.rn.f64.s64", f64, s64, (double)a)                                      \
    ONE(X, f64_of_u64, "cvt.rn.f64.u64", f64, u64, (double)a)                                      \
    ONE(X, f32_of_s32, "cvt.rn.f32.s32", f32, s32, (float)a)                                       \
    ONE(X, f32_of_u32, "cvt.rn.f32.u32", f32, u32, (float)a)                                       \
    ONE(X, f64_of_s32, "cvt.rn.f64.s32", f64, s32, (double)a)                                      \
    ONE(X, f64_of_u32, "cvt.rn.f64.u32", f64, u32, (double)a)                                      \
    ONE(X, f64_of_f32, "cvt.f64.f32", f64, f32, (double)a)                                         \
    ONE(X, f32_of_f64, "cvt.rn.f32.f64", f32, f64, (float)a)                                       \
    ONE(X, s32_of_f32, "cvt.rzi.s32.f32", s32, f32, f32_to_s32(a))

#define A flushed(a)
#define B flushed(b)
#define FAST_MATH_VERSIONS(X)                                                                      \
    SAME(X, add_ftz, "add.ftz.f32 add.rn.ftz.f32", f32, canonical(flushed(A + B)))                 \
    SAME(X, sub_ftz, "sub.ftz.f32 sub.rn.ftz.f32", f32, canonical(flushed(A - B)))                 \
    SAME(X, mul_ftz, "mul.ftz.f32 mul.rn.ftz.f32", f32, fused_and_flushed(A, B, -0.0F))            \
    SAME(X, fma_ftz, "fma.rn.ftz.f32", f32, fused_and_flushed(A, B, flushed(c)))                   \
    SAME(X, neg_ftz, "neg.ftz.f32", f32, canonical(-A))                                            \
    SAME(X, abs_ftz, "abs.ftz.f32", f32, canonical(fabsf(A)))                                      \
    SAME(X, min_ftz, "min.ftz.f32", f32, f32_extreme(A, B, true))                                  \
    SAME(X, max_ftz, "max.ftz.f32", f32, f32_extreme(A, B, false))                                 \
    SAME(X, div_ftz, "div.rn.ftz.f32 div.full.ftz.f32", f32, rounded_and_flushed((f64)A / (f64)B)) \
    SAME(X, div_approx_ftz, "div.approx.ftz.f32", f32,                                             \
         rounded_and_flushed((f64)A / (f64)(fabsf(b) > 0x1p126F ? b * INFINITY : B)))              \
    SAME(X, rcp_ftz, "rcp.approx.ftz.f32 rcp.rn.ftz.f32", f32, canonical(flushed(1 / A)))          \
    SAME(X, sqrt_ftz, "sqrt.approx.ftz.f32 sqrt.rn.ftz.f32", f32, canonical(sqrtf(A)))             \
    SAME(X, rsqrt_ftz, "rsqrt.approx.ftz.f32", f32, canonical((f32)(1 / sqrt((f64)A))))            \
    SAME(X, rsqrt_f32, "rsqrt.approx.f32", f32, canonical((f32)(1 / sqrt((f64)a))))                \
    SAME(X, ex2_ftz, "ex2.approx.ftz.f32", f32, rounded_and_flushed(power_of_two((f64)A)))         \
    SAME(X, ex2_f32, "ex2.approx.f32", f32, canonical((f32)power_of_two((f64)a)))                  \
    SAME(X, lg2_ftz, "lg2.approx.ftz.f32", f32, canonical((f32)log2((f64)A)))                      \
    SAME(X, sin_ftz, "sin.approx.ftz.f32", f32, canonical((f32)sin((f64)A)))                       \
    SAME(X, cos_ftz, "cos.approx.ftz.f32", f32, canonical((f32)cos((f64)A)))                       \
    SAME(X, saturate, "cvt.sat.f32.f32", f32, a > 1 ? 1 : a > 0 ? a : 0)                           \
    SAME(X, saturate_ftz, "cvt.ftz.sat.f32.f32", f32, a > 1 ? 1 : a >= FLT_MIN ? a : 0)            \
    ONE(X, lt_ftz, "setp.lt.ftz.f32", u32, f32, truth(A < B))                                      \
    ONE(X, le_ftz, "setp.le.ftz.f32", u32, f32, truth(A <= B))                                     \
    ONE(X, gt_ftz, "setp.gt.ftz.f32", u32, f32, truth(A > B))                                      \
    ONE(X, ge_ftz, "setp.ge.ftz.f32", u32, f32, truth(A >= B))                                     \
    ONE(X, eq_ftz, "setp.eq.ftz.f32", u32, f32, truth(A == B))                                     \
    ONE(X, neu_ftz, "setp.neu.ftz.f32", u32, f32, truth(A != B))                                   \
    ONE(X, ltu_ftz, "setp.ltu.ftz.f32", u32, f32, ~truth(A >= B))                                  \
    ONE(X, leu_ftz, "setp.leu.ftz.f32", u32, f32, ~truth(A > B))                                   \
    ONE(X, gtu_ftz, "setp.gtu.ftz.f32", u32, f32, ~truth(A <= B))                                  \
    ONE(X, geu_ftz, "setp.geu.ftz.f32", u32, f32, ~truth(A < B))                                   \
    ONE(X, s32_of_f64, "cvt.rzi.s32.f64", s32, f64, f64_to_s32(a))                                 \
    ONE(X, nearest_s32_of_f64, "cvt.rni.s32.f64", s32, f64, f64_to_s32(rint(a)))                   \
    ONE(X, nearest_s32_of_f32, "cvt.rni.s32.f32", s32, f32, f32_to_s32(rintf(a)))                  \
    SAME(X, floor_f64, "cvt.rmi.f64.f64", f64, with_nan(floor(a), a, 0))                           \
    SAME(X, trunc_f64, "cvt.rzi.f64.f64", f64, with_nan(trunc(a), a, 0))                           \
    SAME(X, rcp_coarse, "rcp.approx.ftz.f64", f64, coarse_result(1 / coarse_source(a)))            \
    SAME(X, rsqrt_coarse, "rsqrt.approx.ftz.f64", f64, coarse_result(1 / sqrt(coarse_source(a))))

/* X(name, mnemonics, the function for rounding to nearest, the rounding) */
#define DIRECTED_VERSIONS(X)                                                                       \
    X(fma_down, "fma.rm.f32", fma_f32, FE_DOWNWARD)                                                \
    X(add_to_zero, "add.rz.f32", add_f32, FE_TOWARDZERO)

/* X(name, mnemonics, value, the operand whose NaN it gives, and the one after that) */
#define DOUBLE_VERSIONS(X)                                                                         \
    X(add_f64, "add.f64 add.rn.f64", a + b, b, a)                                                  \
    X(sub_f64, "sub.f64 sub.rn.f64", a - b, b, a)                                                  \
    X(mul_f64, "mul.f64 mul.rn.f64", a *b, b, a)                                                   \
    X(fma_f64, "fma.rn.f64", fma(a, b, c), b, c == c ? a : c)                                      \
    X(div_f64, "div.rn.f64", a / b, a, b)                                                          \
    X(rcp_f64, "rcp.rn.f64", 1 / a, a, 0)                                                          \
    X(rsqrt_f64, "rsqrt.approx.f64", 1 / sqrt(a), a, 0)                                            \
    X(sqrt_f64, "sqrt.rn.f64", sqrt(a), a, 0)

#define VERSIONS(X)                                                                                \
    INTEGER_VERSIONS(X)                                                                            \
    BIT_VERSIONS(X) COMPARISON_VERSIONS(X) FLOAT_VERSIONS(X) FAST_MATH_VERSIONS(X)

#define EACH_WARP(result_type)                                                                     \
    const lk_strides all = *sweep;                                                                 \
    for (size_t warp = 0; warp < all.warps; warp++, result = (result_type *)result + WARP_SIZE,    \
                as = (const char *)as + all.step[0], bs = (const char *)bs + all.step[1],          \
                cs = (const char *)cs + all.step[2])

/* A source that the instruction lacks points to registers all the same, and is never used. */
#define DEFINE(name, mnemonics, result_type, a_type, b_type, c_type, value)                        \
    LK_WIDEST_VECTORS static void vector_##name(void *result, const void *as, const void *bs,      \
                                                const void *cs, const lk_strides *sweep)           \
    {                                                                                              \
        EACH_WARP(result_type)                                                                     \
        {                                                                                          \
            ALL_LANES (lane) {                                                                     \
                const a_type a = ((const a_type *)as)[lane];                                       \
                const b_type b = ((const b_type *)bs)[lane];                                       \
                const c_type c = ((const c_type *)cs)[lane];                                       \
                (void)b, (void)c;                                                                  \
                ((result_type *)result)[lane] = (value);                                           \
            }                                                                                      \
        }                                                                                          \
    }
VERSIONS(DEFINE)

/* Choosing a NaN takes longer than the arithmetic, so that is done only if there is one. */
#define DEFINE_DOUBLE(name, mnemonics, value, first, second)                                       \
    SAME(DEFINE, name##_with_nans, "", f64, with_nan(value, first, second))                        \
    LK_WIDEST_VECTORS static void vector_##name(void *result, const void *as, const void *bs,      \
                                                const void *cs, const lk_strides *sweep)           \
    {                                                                                              \
        EACH_WARP(f64)                                                                             \
        {                                                                                          \
            f64 plain[WARP_SIZE];                                                                  \
            u64 nans = 0;                                                                          \
            ALL_LANES (lane) {                                                                     \
                const f64 a = ((const f64 *)as)[lane], b = ((const f64 *)bs)[lane],                \
                          c = ((const f64 *)cs)[lane];                                             \
                (void)b, (void)c;                                                                  \
                plain[lane] = (value);                                                             \
                nans |= plain[lane] != plain[lane] ? UINT64_MAX : 0;                               \
            }                                                                                      \
            if (nans) {                                                                            \
                vector_##name##_with_nans(result, as, bs, cs, &lk_one_warp);                       \
                continue;                                                                          \
            }                                                                                      \
            ALL_LANES (lane)                                                                       \
                ((f64 *)result)[lane] = plain[lane];                                               \
        }                                                                                          \
    }
DOUBLE_VERSIONS(DEFINE_DOUBLE)

/* The call goes through a pointer that the compiler cannot see, or it might compute before the
 * change. */
#define DEFINE_DIRECTED(name, mnemonics, nearest, rounding)                                        \
    static void vector_##name(void *result, const void *as, const void *bs, const void *cs,        \
                              const lk_strides *sweep)                                             \
    {                                                                                              \
        static lk_vector_function *const volatile function = vector_##nearest;                     \
        fesetround(rounding);                                                                      \
        function(result, as, bs, cs, sweep);                                                       \
        fesetround(FE_TONEAREST);                                                                  \
    }
DIRECTED_VERSIONS(DEFINE_DIRECTED)

ONE(DEFINE, join, "", u64, u32, a | (u64)b << 32)
ONE(DEFINE, high_half, "", u32, u64, (u32)(a >> 32))
lk_vector_function *const lk_vector_join = vector_join, *const lk_vector_halves[2] = {
                                                            vector_narrow, vector_high_half};

#define LIST(name, mnemonics, ...) {mnemonics, vector_##name},
const lk_vector_entry lk_vector_versions[] = {VERSIONS(LIST) DOUBLE_VERSIONS(LIST)
                                                  DIRECTED_VERSIONS(LIST){NULL, NULL}};

lk_vector_function *lk_vector_version(const char *mnemonic, size_t length)
{
    const lk_vector_entry *entry = lk_vector_versions;
    while (entry->mnemonics && !lk_name_in((lk_name){mnemonic, length}, entry->mnemonics))
        entry++;
    return entry->function;
}
