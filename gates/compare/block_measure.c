/* The loops have no branches, and take maxima of doubles by their bits, which for values that are
 * not negative are in the same order. That is what lets a compiler use vectors. */
#include "block_measure.h"

#include <lockstep/pointwise.h>

#include <math.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

INLINE int64_t bits_of(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE double value_of(int64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

INLINE int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* The value as a double; `size` gets its own bits without the sign. */
INLINE double load(const char *values, size_t i, bool single, int64_t *size)
{
    if (!single) {
        int64_t bits;
        memcpy(&bits, values + i * sizeof bits, sizeof bits);
        *size = bits & INT64_MAX;
        return value_of(bits);
    }
    int32_t bits;
    float value;
    memcpy(&bits, values + i * sizeof bits, sizeof bits);
    memcpy(&value, &bits, sizeof value);
    *size = bits & INT32_MAX;
    return (double)value;
}

/* Truth is -1 here, so that it can mask. */
INLINE bool measure_pairs(const char *restrict got, const char *restrict want, bool single,
                          lk_tolerance tolerance, lk_block_measure *restrict m)
{
    const size_t count = LK_BLOCK_BYTES / (single ? sizeof(float) : sizeof(double));
    const int64_t infinity = single ? 0x7F800000 : bits_of(INFINITY);
    const int64_t bounded = -(tolerance.rtol > 0 || tolerance.atol > 0);
    const int64_t allowed = tolerance.ulp < INT64_MAX ? (int64_t)tolerance.ulp : INT64_MAX;
    int64_t unusual = 0, masked = 0, failures = 0, max_ulp = 0, max_gap = 0, max_relative = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t a_size, b_size;
        const double a = load(got, i, single, &a_size), b = load(want, i, single, &b_size);
        const int64_t both_nan = -((a_size > infinity) & (b_size > infinity));
        const int64_t opposite = -((bits_of(a) ^ bits_of(b)) < 0);
        const int64_t through_zero = (int64_t)((uint64_t)a_size + (uint64_t)b_size);
        const int64_t apart = larger(a_size - b_size, b_size - a_size);
        const int64_t ulp =
            ((opposite & (through_zero | (through_zero == 0))) | (~opposite & apart)) & ~both_nan;
        /* A distance past 2^63 shows as negative, and is left to the general rule as well. */
        unusual |= (-((a_size >= infinity) | (b_size >= infinity)) & ~both_nan) | -(ulp < 0);
        const double gap = value_of(bits_of(fabs(a - b)) & ~both_nan);
        const double bound = tolerance.atol + tolerance.rtol * fabs(b);
        const int64_t within = bounded & -((gap <= bound) & (bound < INFINITY));
        const int64_t positive = -(bits_of(gap) > 0);
        m->ulp[i] = (uint64_t)ulp;
        m->gap[i] = gap;
        m->fails[i] = -(ulp > allowed) & ~within;
        m->rank[i] = (bounded & positive & bits_of(gap / bound)) | (~bounded & ulp);
        masked -= both_nan;
        failures -= m->fails[i];
        max_ulp = larger(max_ulp, ulp);
        max_gap = larger(max_gap, bits_of(gap));
        max_relative = larger(max_relative, positive & bits_of(gap / fabs(b)));
    }
    m->masked = (uint64_t)masked;
    m->failures = (uint64_t)failures;
    m->max_ulp = (uint64_t)max_ulp;
    m->max_absolute = value_of(max_gap);
    m->max_relative = value_of(max_relative);
    int64_t highest = -1;
    const int64_t all_count = -(failures == 0);
    for (size_t i = 0; i < count; i++) {
        m->rank[i] |= ~(m->fails[i] | (all_count & -(m->ulp[i] != 0)));
        highest = larger(highest, m->rank[i]);
    }
    int64_t worst = -LK_BLOCK_VALUES, first = -LK_BLOCK_VALUES;
    for (int64_t i = 0; i < (int64_t)count; i++) {
        worst = larger(worst, -(i | (-(m->rank[i] != highest) & LK_BLOCK_VALUES)));
        first = larger(first, -(i | (~m->fails[i] & LK_BLOCK_VALUES)));
    }
    m->worst = (size_t)-worst;
    m->first_failure = (size_t)-first;
    return !unusual;
}

LK_CPU_CLONES static bool measure_block(const void *got, const void *want, bool single,
                                        const lk_tolerance *tolerance, lk_block_measure *measure)
{
    return single ? measure_pairs(got, want, true, *tolerance, measure)
                  : measure_pairs(got, want, false, *tolerance, measure);
}

bool lk_measure_block(const void *got, const void *want, bool single, const lk_tolerance *tolerance,
                      lk_block_measure *measure)
{
    return measure_block(got, want, single, tolerance, measure);
}
