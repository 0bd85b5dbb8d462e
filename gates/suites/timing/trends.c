/* The error rates of `timing trend`, on seeded histories. */
#include "timing.h"

#include <lockstep/random.h>
#include <lockstep/timing_trend.h>

#include <math.h>

enum { SEED = 1, HISTORIES = 1000, NIGHTS = 60, SUITE = 100 };

typedef enum { FLAT, BAD_WEEK, STEP, LATE_STEP, DRIFT, SHAPES } shape;

static const char *const shape_names[SHAPES] = {"flat", "a bad week", "a step of 10%",
                                                "the same, four nights ago", "a drift of 10%"};

/* With 2% of noise, and one night in 25 that is far slower. */
static void draw_history(lk_random *random, shape kind, double seconds[NIGHTS])
{
    const size_t start = kind == LATE_STEP ? NIGHTS - 4 : 5 + lk_random_below(random, NIGHTS - 20);
    for (size_t night = 0; night < NIGHTS; night++) {
        double share = kind != FLAT && night >= start && !(kind == BAD_WEEK && night >= start + 7);
        if (kind == DRIFT && night >= start)
            share = (double)(night - start) / (double)(NIGHTS - 1 - start);
        double normal = -6;
        for (int i = 0; i < 12; i++)
            normal += lk_random_uniform(random, 0, 1);
        const double stray = lk_random_below(random, 25) ? 0 : lk_random_uniform(random, 0.1, 0.5);
        seconds[night] = pow(1.1, share) * exp(0.02 * normal + stray);
    }
}

/* The percentage of wrong verdicts; with `by_last_two`, of a gate that compares only those nights.
 */
static double errors(shape kind, bool by_last_two)
{
    lk_random random = {SEED + kind};
    size_t wrong = 0;
    for (size_t i = 0; i < HISTORIES; i++) {
        double seconds[NIGHTS];
        draw_history(&random, kind, seconds);
        lk_trend trend;
        lk_assert_ok(lk_trend_judge(seconds, NIGHTS, 0.05, SUITE, &trend, LK_ERR));
        const bool fails = by_last_two ? seconds[NIGHTS - 1] > 1.05 * seconds[NIGHTS - 2]
                                       : trend.verdict == LK_TREND_SLOWER;
        wrong += fails != (kind >= STEP);
        lk_trend_free(&trend);
    }
    return 100.0 * (double)wrong / HISTORIES;
}

static bool acceptable(shape kind, double percent)
{
    return percent <= (kind >= STEP ? 5 : 0.5);
}

void trend_gate_keeps_its_error_rates(void **state)
{
    (void)state;
    lk_exhibit *rows =
        lk_result_table(lk_gate_result(), "Errors of the trend gate", "History|Wrong (%)");
    for (shape kind = 0; kind < SHAPES; kind++) {
        const double percent = errors(kind, false);
        lk_exhibit_row(rows, "sf", shape_names[kind], percent);
        lk_assert(acceptable(kind, percent), "seed %d, %s: %.1f%% of the verdicts are wrong", SEED,
                  shape_names[kind], percent);
    }
    /* Negative control: comparing each night with the last makes both kinds of error. */
    lk_assert(!acceptable(FLAT, errors(FLAT, true)) && !acceptable(DRIFT, errors(DRIFT, true)),
              "the simulation accepts a comparison of the last two nights");
    lk_gate_note("seed %d, %d histories of %d nights for each of %d shapes", SEED, HISTORIES,
                 NIGHTS, SHAPES);
}
