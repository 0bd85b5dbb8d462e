/* The statistics of the regression gate. All tests are on the logarithm of the ratio of means,
 * whose variance is, to first order, the sum over both sides of noise^2 / count. */
#include <lockstep/timing_compare.h>

#include "student.h"

#include <math.h>
#include <stdlib.h>

/* One side of the 95% interval, and the chance that an unchanged suite fails. */
static const double risk = 0.025;

/* Keeps a ratio such as 105 / 100 from crossing a threshold of 5% by rounding alone. */
static const double rounding = 1e-12;

typedef struct {
    double error;      /* the standard error of log(ratio) */
    double base_share; /* of its square */
} uncertainty;

static uncertainty uncertainty_of(const lk_timing_pair *pair)
{
    /* A side with one sample is taken to be as noisy as the other. */
    const double base = lk_samples_noise(pair->base.count > 1 ? pair->base : pair->next);
    const double next = lk_samples_noise(pair->next.count > 1 ? pair->next : pair->base);
    const double from_base = base * base / (double)pair->base.count;
    const double variance = from_base + next * next / (double)pair->next.count;
    return (uncertainty){sqrt(variance), variance > 0 ? from_base / variance : 0.5};
}

/* Welch and Satterthwaite's degrees of freedom. */
static double freedom_of(const lk_timing_pair *pair, double base_share)
{
    const double base = (double)pair->base.count - 1, next = (double)pair->next.count - 1;
    if (base == 0 || next == 0)
        return base + next;
    return 1 / (base_share * base_share / base + (1 - base_share) * (1 - base_share) / next);
}

static int by_value(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* With three repeats, one benchmark says little about which run was the noisier, and Welch's test
 * pays for that doubt in its far tail, which is where a suite's limit lies. The suite as a whole
 * says much more. For a single benchmark this is Welch's test unchanged. */
static lk_status typical_base_share(const lk_timing_pair *pairs, size_t count, double *share,
                                    lk_error *err)
{
    double *shares = calloc(count, sizeof *shares);
    if (!shares)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to judge %zu timings", count);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (pairs[i].base.count > 1 && pairs[i].next.count > 1)
            shares[used++] = uncertainty_of(&pairs[i]).base_share;
    qsort(shares, used, sizeof *shares, by_value);
    *share = used ? (shares[(used - 1) / 2] + shares[used / 2]) / 2 : 0.5;
    free(shares);
    return LK_OK;
}

static void judge(lk_timing_pair *pair, double threshold, double suite_share, size_t suite_size)
{
    const uncertainty spread = uncertainty_of(pair);
    pair->threshold_only = pair->base.count == 1 && pair->next.count == 1;
    pair->ratio = pair->base.mean == pair->next.mean ? 1.0 : pair->next.mean / pair->base.mean;
    pair->low = pair->high = pair->ratio;
    if (spread.error > 0) {
        const double t = lk_student_quantile(risk, freedom_of(pair, spread.base_share));
        pair->low /= exp(t * spread.error);
        pair->high *= exp(t * spread.error);
    }

    if (pair->ratio > 1 + threshold + rounding) {
        /* Bonferroni: each benchmark gets an equal part of the suite's risk. */
        const bool clear = pair->low > 1 && lk_student_tail(log(pair->ratio) / spread.error,
                                                            freedom_of(pair, suite_share)) <=
                                                risk / (double)suite_size;
        pair->verdict = clear ? LK_TIMING_SLOWER : LK_TIMING_TOO_NOISY;
    } else if (!(pair->high <= 1 + 2 * threshold + rounding)) {
        pair->verdict = LK_TIMING_TOO_NOISY;
    } else {
        const bool faster = pair->high < 1 && pair->ratio < 1 / (1 + threshold) - rounding;
        pair->verdict = faster ? LK_TIMING_FASTER : LK_TIMING_SAME;
    }
}

static bool usable(lk_samples samples)
{
    return samples.count > 0 && samples.mean >= 0 && isfinite(samples.mean) &&
           isfinite(lk_samples_noise(samples));
}

lk_status lk_timing_judge(lk_timing_pair *pairs, size_t count, double threshold, lk_error *err)
{
    if (!(threshold >= 0) || isinf(threshold))
        return lk_fail(err, LK_ERR_ARGUMENT, "the threshold must be 0%% or more, not %g%%",
                       100 * threshold);
    for (size_t i = 0; i < count; i++)
        if (!usable(pairs[i].base) || !usable(pairs[i].next))
            return lk_fail(err, LK_ERR_ARGUMENT,
                           "timing %zu needs finite, non-negative samples on both sides", i);
    if (count == 0)
        return LK_OK;
    double share = 0.5;
    LK_TRY(typical_base_share(pairs, count, &share, err));
    for (size_t i = 0; i < count; i++)
        judge(&pairs[i], threshold, share, count);
    return LK_OK;
}
