/* The regression gate on timings. */
#ifndef LOCKSTEP_TIMING_COMPARE_H
#define LOCKSTEP_TIMING_COMPARE_H

#include <lockstep/benchmark_file.h>
#include <lockstep/result.h>

#include <stdbool.h>

LK_BEGIN_API

typedef enum {
    LK_TIMING_SAME,
    LK_TIMING_FASTER,
    LK_TIMING_SLOWER,
    LK_TIMING_TOO_NOISY
} lk_timing_verdict;

typedef struct {
    lk_samples base, next;
    /* Filled by lk_timing_judge: */
    double ratio;        /* of the means, next over base */
    double low, high;    /* its 95% confidence interval */
    bool threshold_only; /* one sample a side, so the interval is a point */
    lk_timing_verdict verdict;
} lk_timing_pair;

/* Judges a suite; `threshold` is a fraction, such as 0.05. A pair is
 *   slower     if its ratio is past 1 + threshold, and so clearly above 1 that an unchanged suite
 *              of this size would show such a pair in 2.5% of runs;
 *   too noisy  if it is past the threshold less clearly, or its interval passes 1 + 2 threshold;
 *   faster     if its ratio is under 1 / (1 + threshold) and its interval under 1;
 *   the same   otherwise. */
lk_status lk_timing_judge(lk_timing_pair *pairs, size_t count, double threshold, lk_error *err);

/* Reads both files and adds to `result` a check for each benchmark, warnings as findings, and a
 * table. Slower and vanished benchmarks fail. If none fails but some are too noisy, or none could
 * be compared, it returns LK_ERR_UNAVAILABLE. */
lk_status lk_timing_compare(const char *base_path, const char *new_path, double threshold,
                            lk_benchmark_choice choice, lk_result *result, lk_error *err);

LK_END_API

#endif
