#include <lockstep/assert.h>
#include <lockstep/random.h>
#include <lockstep/signal.h>

#include <math.h>

enum { SAMPLES = 2000 };

static const double INTERVAL = 0.01;
static double rows[SAMPLES][3];
static const lk_history history = {.columns = 3, .rows = SAMPLES, .values = rows[0]};

/* `chirp` makes the frequency grow with time; `ripple` is the height of seeded noise. */
static void fill(double mean, double period, double phase, double chirp, double ripple)
{
    lk_random random = {3};
    for (size_t i = 0; i < SAMPLES; i++) {
        const double time = (double)(i + 1) * INTERVAL;
        rows[i][LK_HISTORY_TIME_COLUMN] = time;
        rows[i][2] = mean + cos(2 * M_PI * (time - phase) * (1 + chirp * time) / period) +
                     lk_random_uniform(&random, -ripple, ripple);
    }
}

static void a_wave_gives_its_period_and_its_peak_between_samples(void **state)
{
    (void)state;
    lk_random random = {11};
    for (int trial = 0; trial < 50; trial++) {
        const double mean = lk_random_uniform(&random, -5, 5);
        const double period = lk_random_uniform(&random, 0.4, 3);
        const double phase = lk_random_uniform(&random, 0, 1);
        fill(mean, period, phase, 0, 0);
        const lk_cycles cycles = lk_signal_cycles(lk_signal_of(&history, 2, 10));
        lk_assert(cycles.count >= 2 && fabs(cycles.period / period - 1) <= 1e-5,
                  "trial %d: the period is %g, not %g", trial, cycles.period, period);
        const lk_peak peak = lk_signal_peak(cycles.last, 1);
        assert_true(peak.time > SAMPLES * INTERVAL - 2 * period);
        assert_true(fabs(peak.value - (mean + 1)) <= 1e-4);
        assert_true(fabs(remainder(peak.time - phase, period)) <= 1e-4);
        assert_true(fabs(lk_signal_at(cycles.last, peak.time + period / 4) - mean) <= 1e-3);
    }
}

static void ripples_make_no_cycles(void **state)
{
    (void)state;
    fill(0, 2, 0, 0, 0.1);
    assert_true(fabs(lk_signal_cycles(lk_signal_of(&history, 2, 0)).period - 2) <= 0.02);
}

static void what_is_not_periodic_has_no_period(void **state)
{
    (void)state;
    fill(0, 2, 0, 0.05, 0);
    assert_int_equal(lk_signal_cycles(lk_signal_of(&history, 2, 0)).count, 0);
    fill(0, 12, 0, 0, 0); /* under two cycles */
    assert_int_equal(lk_signal_cycles(lk_signal_of(&history, 2, 0)).count, 0);
    fill(1, INFINITY, 0, 0, 0);
    assert_int_equal(lk_signal_cycles(lk_signal_of(&history, 2, 0)).count, 0);
}

static void a_window_holds_at_least_the_last_row(void **state)
{
    (void)state;
    fill(0, 2, 0, 0, 0);
    const lk_signal late = lk_signal_of(&history, 2, 1e9);
    assert_true(late.count == 1 && lk_signal_mean(late) == rows[SAMPLES - 1][2]);
    assert_true(isnan(lk_signal_at(late, 0)));
    const lk_signal none = lk_signal_of(&(lk_history){.columns = 3}, 2, 0);
    assert_true(isnan(lk_signal_mean(none)) && isnan(lk_signal_peak(none, 1).value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wave_gives_its_period_and_its_peak_between_samples),
        cmocka_unit_test(ripples_make_no_cycles),
        cmocka_unit_test(what_is_not_periodic_has_no_period),
        cmocka_unit_test(a_window_holds_at_least_the_last_row)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
