/* The error rates of the regression gate, by seeded simulation with log-normal noise. */
#include "timing.h"

#include <lockstep/random.h>
#include <lockstep/timing_compare.h>

#include <math.h>

enum { SEED = 1, BENCHMARKS = 50, SUITES = 600 };

static const double threshold = 0.05, slowdown = 1.2;

typedef struct {
    int repeats;
    double noise;
} setting;

/* In percent. */
typedef struct {
    double covered;                         /* intervals that hold the true ratio */
    double suite_fails;                     /* unchanged suites with a "slower" */
    double suite_passes;                    /* and those with no "too noisy" either */
    double slowdown_passes, slowdown_fails; /* of one slower benchmark in such a suite */
} rates;

static lk_samples measure(lk_random *random, setting s, double seconds)
{
    lk_samples samples = {0};
    for (int i = 0; i < s.repeats; i++) {
        const double radius = sqrt(-2 * log(1 - lk_random_uniform(random, 0, 1)));
        const double normal = radius * cos(lk_random_uniform(random, 0, 2 * M_PI));
        lk_samples_add(&samples, seconds * exp(s.noise * normal));
    }
    return samples;
}

static void judge_suite(lk_random *random, setting s, double first_ratio, bool means_only,
                        lk_timing_pair pairs[BENCHMARKS])
{
    for (size_t i = 0; i < BENCHMARKS; i++) {
        pairs[i].base = measure(random, s, 1e-3);
        pairs[i].next = measure(random, s, i == 0 ? 1e-3 * first_ratio : 1e-3);
        if (means_only)
            pairs[i].base.count = pairs[i].next.count = 1;
    }
    lk_assert_ok(lk_timing_judge(pairs, BENCHMARKS, threshold, LK_ERR));
}

/* With `means_only`, the gate is kept from seeing the spread. */
static rates simulate(setting s, bool means_only)
{
    lk_random random = {SEED};
    lk_timing_pair pairs[BENCHMARKS];
    const double share = 100.0 / SUITES;
    rates r = {0};
    for (int suite = 0; suite < SUITES; suite++) {
        judge_suite(&random, s, 1, means_only, pairs);
        bool fails = false, noisy = false;
        for (const lk_timing_pair *pair = pairs; pair < pairs + BENCHMARKS; pair++) {
            r.covered += pair->low <= 1 && 1 <= pair->high ? share / BENCHMARKS : 0;
            fails |= pair->verdict == LK_TIMING_SLOWER;
            noisy |= pair->verdict == LK_TIMING_TOO_NOISY;
        }
        r.suite_fails += fails ? share : 0;
        r.suite_passes += !fails && !noisy ? share : 0;

        judge_suite(&random, s, slowdown, means_only, pairs);
        const lk_timing_verdict slow = pairs[0].verdict;
        r.slowdown_fails += slow == LK_TIMING_SLOWER ? share : 0;
        r.slowdown_passes += slow == LK_TIMING_SAME || slow == LK_TIMING_FASTER ? share : 0;
    }
    return r;
}

/* Of 30,000 intervals, the share that covers has a standard error of 0.13 points. Welch's are known
 * to be a little wide at three repeats. */
static bool acceptable(rates r)
{
    return r.covered >= 94.5 && r.covered <= 97.5 && r.suite_fails < 5 && r.slowdown_passes < 5;
}

void regression_gate_keeps_its_error_rates(void **state)
{
    (void)state;
    static const setting settings[] = {{3, 0.01},  {3, 0.05},  {3, 0.2},
                                       {10, 0.01}, {10, 0.05}, {10, 0.2}};
    rates all[LK_COUNT(settings)];
    lk_exhibit *rows =
        lk_result_table(lk_gate_result(), "Error rates of timing compare",
                        "Repeats|Noise (%)|Interval covers (%)|Unchanged suite fails (%)|"
                        "Unchanged suite passes (%)|Slowdown passes (%)|Slowdown fails (%)");
    for (size_t i = 0; i < LK_COUNT(settings); i++) {
        const rates r = all[i] = simulate(settings[i], false);
        lk_exhibit_row(rows, "uffffff", (uint64_t)settings[i].repeats, 100 * settings[i].noise,
                       r.covered, r.suite_fails, r.suite_passes, r.slowdown_passes,
                       r.slowdown_fails);
    }
    for (size_t i = 0; i < LK_COUNT(settings); i++)
        lk_assert(acceptable(all[i]),
                  "seed %d, %d repeats, noise %g: %.1f%% covered, %.1f%% of unchanged suites "
                  "failed, %.1f%% of slowdowns passed",
                  SEED, settings[i].repeats, settings[i].noise, all[i].covered, all[i].suite_fails,
                  all[i].slowdown_passes);
    lk_assert(all[0].suite_passes >= 95 && all[0].slowdown_fails >= 95,
              "3 repeats at 1%% noise decided only %.1f%% of suites and %.1f%% of slowdowns",
              all[0].suite_passes, all[0].slowdown_fails);

    /* Negative control: a bare threshold on the means makes both kinds of error. */
    const rates bare = simulate(settings[2], true);
    lk_assert(!acceptable(bare) && bare.suite_fails > 5 && bare.slowdown_passes > 5,
              "the simulation accepts a bare threshold");
    lk_gate_note("seed %d, %d suites of %d benchmarks at each of 6 settings", SEED, SUITES,
                 BENCHMARKS);
}
