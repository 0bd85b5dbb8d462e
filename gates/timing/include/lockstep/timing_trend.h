/* The gate on a history of timings: steps, drift, and whether the present level is slower. */
#ifndef LOCKSTEP_TIMING_TREND_H
#define LOCKSTEP_TIMING_TREND_H

#include <lockstep/benchmark_file.h>
#include <lockstep/result.h>

LK_BEGIN_API

/* Nights over which the time stays level, or drifts by the same factor each night. */
typedef struct {
    size_t first, last;
    double from, to; /* the fitted seconds on those nights; equal unless it drifts */
    bool steps;      /* `from` is clearly not where the stretch before was heading */
} lk_stretch;

typedef enum {
    LK_TREND_SAME,
    LK_TREND_FASTER,
    LK_TREND_SLOWER,
    LK_TREND_TOO_NOISY,
    LK_TREND_UNCONFIRMED /* slower of late, on too few nights to be a level */
} lk_trend_verdict;

typedef struct {
    lk_trend_verdict verdict;
    double earlier, present; /* the levels that were compared, in seconds */
    size_t earlier_night;
    double noise; /* between nights, as a fraction; 0 for fewer than five */
    size_t outliers;
    lk_stretch *stretches;
    size_t stretch_count;
} lk_trend;

/* Judges the times of `count` > 0 nights, which are finite and above 0, as one of `suite_size`
 * histories. `threshold` is a fraction. Release with lk_trend_free, after a failure too. */
lk_status lk_trend_judge(const double *seconds, size_t count, double threshold, size_t suite_size,
                         lk_trend *trend, lk_error *err);
void lk_trend_free(lk_trend *trend);

typedef struct {
    double threshold;
    lk_benchmark_choice choice;
    const char *accepted; /* NULL, or the file of accepted changes */
    bool charts;          /* add the histories to the result */
} lk_trend_options;

/* Reads the nights in these files and folders, and adds a check for each benchmark on each
 * hardware. If none fails but some cannot be told, it returns LK_ERR_UNAVAILABLE. */
lk_status lk_timing_trend(const char *const *paths, size_t count, const lk_trend_options *options,
                          lk_result *result, lk_error *err);

LK_END_API

#endif
