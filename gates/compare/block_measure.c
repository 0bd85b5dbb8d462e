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

typedef struct {
    int64_t ulp, both_nan, unusual, fails, bounded; /* truth is -1, so that it can mask */
    double gap, size, bound;
} pair;

INLINE pair pair_at(const char *got, const char *want, size_t i, bool single,
                    lk_tolerance tolerance)
{
    const int64_t infinity = single ? 0x7F800000 : bits_of(INFINITY);
    const int64_t allowed = tolerance.ulp < INT64_MAX ? (int64_t)tolerance.ulp : INT64_MAX;
    int64_t a_size, b_size;
    const double a = load(got, i, single, &a_size), b = load(want, i, single, &b_size);
    const int64_t opposite = -((bits_of(a) ^ bits_of(b)) < 0);
    const int64_t through_zero = (int64_t)((uint64_t)a_size + (uint64_t)b_size);
    const int64_t apart = larger(a_size - b_size, b_size - a_size);
    pair p = {.both_nan = -((a_size > infinity) & (b_size > infinity)),
              .bounded = -((tolerance.rtol > 0) | (tolerance.atol > 0)),
              .size = fabs(b),
              .bound = tolerance.atol + tolerance.rtol * fabs(b)};
    p.ulp = ((opposite & (through_zero | (through_zero == 0))) | (~opposite & apart)) & ~p.both_nan;
    /* A distance past 2^63 shows as negative, and is left to the general rule as well. */
    p.unusual = (-((a_size >= infinity) | (b_size >= infinity)) & ~p.both_nan) | -(p.ulp < 0);
    p.gap = value_of(bits_of(fabs(a - b)) & ~p.both_nan);
    p.fails = -(p.ulp > allowed) & ~(p.bounded & -((p.gap <= p.bound) & (p.bound < INFINITY)));
    return p;
}

/* Most blocks that differ are within the tolerance and break no record, which can be seen with no
 * division and no maximum. False for any other, and for anything but finite values of one sign. */
INLINE bool skim_pairs(const char *restrict got, const char *restrict want, bool single,
                       lk_tolerance tolerance, lk_records records, lk_block_measure *restrict m)
{
    const size_t count = LK_BLOCK_BYTES / (single ? sizeof(float) : sizeof(double));
    const bool bounded = tolerance.rtol > 0 || tolerance.atol > 0;
    const double margin = 1 - 0x1p-40, relative = records.relative * margin;
    const double share = bounded ? (records.score < 1 ? records.score : 1) * margin : 0;
    const double least_bound = bounded ? share * tolerance.atol : INFINITY,
                 slope = share * tolerance.rtol;
    const int64_t most_ulp =
        (int64_t)fmin(fmin((double)records.ulp, 0x1p52),
                      bounded ? INFINITY : fmin((double)tolerance.ulp, records.score));
    int64_t remarkable = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t a_size, b_size;
        const double a = load(got, i, single, &a_size), b = load(want, i, single, &b_size);
        const int64_t ulp = larger(a_size - b_size, b_size - a_size);
        const double gap = fabs(a - b), size = fabs(b);
        const int64_t ordinary = -((gap <= records.absolute) & (gap <= relative * size) &
                                   (gap <= least_bound + slope * size));
        remarkable |= ~ordinary | (bits_of(a) ^ bits_of(b)) | (most_ulp - ulp);
        m->ulp[i] = (uint64_t)ulp;
        m->gap[i] = gap;
    }
    return remarkable >= 0;
}

INLINE bool measure_pairs(const char *restrict got, const char *restrict want, bool single,
                          lk_tolerance tolerance, lk_block_measure *restrict m)
{
    const size_t count = LK_BLOCK_BYTES / (single ? sizeof(float) : sizeof(double));
    int64_t unusual = 0, masked = 0, failures = 0, max_ulp = 0, max_gap = 0, max_relative = 0;
    for (size_t i = 0; i < count; i++) {
        const pair p = pair_at(got, want, i, single, tolerance);
        const int64_t positive = -(bits_of(p.gap) > 0);
        m->ulp[i] = (uint64_t)p.ulp;
        m->gap[i] = p.gap;
        m->fails[i] = p.fails;
        m->rank[i] = (p.bounded & positive & bits_of(p.gap / p.bound)) | (~p.bounded & p.ulp);
        unusual |= p.unusual;
        masked -= p.both_nan;
        failures -= p.fails;
        max_ulp = larger(max_ulp, p.ulp);
        max_gap = larger(max_gap, bits_of(p.gap));
        max_relative = larger(max_relative, positive & bits_of(p.gap / p.size));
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
                                        const lk_tolerance *tolerance, const lk_records *records,
                                        lk_block_measure *m)
{
    /* Records of an ordinary size keep the products of skim_pairs from overflow. */
    const bool may_skim = records->ulp > 0 && records->relative < 1 && records->absolute < 1e150 &&
                          tolerance->rtol < 1 && tolerance->atol < 1e150;
    if (may_skim && (single ? skim_pairs(got, want, true, *tolerance, *records, m)
                            : skim_pairs(got, want, false, *tolerance, *records, m))) {
        m->masked = m->failures = m->max_ulp = 0;
        m->max_absolute = m->max_relative = 0;
        m->worst = LK_BLOCK_VALUES;
    } else if (!(single ? measure_pairs(got, want, true, *tolerance, m)
                        : measure_pairs(got, want, false, *tolerance, m))) {
        return false;
    }
    /* Neighbours tend to share a bin, and would each wait for the one before. */
    uint16_t bins[4][LK_ULP_BINS] = {0};
    for (size_t i = 0; i < LK_BLOCK_BYTES / (single ? sizeof(float) : sizeof(double)); i += 4)
        for (size_t k = 0; k < 4; k++)
            bins[k][63 - __builtin_clzll(2 * m->ulp[i + k] + 1)]++;
    for (size_t bin = 0; bin < LK_ULP_BINS; bin++)
        m->bins[bin] = (uint16_t)(bins[0][bin] + bins[1][bin] + bins[2][bin] + bins[3][bin]);
    return true;
}

bool lk_measure_block(const void *got, const void *want, bool single, const lk_tolerance *tolerance,
                      const lk_records *records, lk_block_measure *measure)
{
    return measure_block(got, want, single, tolerance, records, measure);
}
