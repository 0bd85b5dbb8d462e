/* The statistics of `timing compare`. Its error rates are a gate of the suite `timing`. */
#include "student.h"

#include <lockstep/assert.h>
#include <lockstep/random.h>
#include <lockstep/timing_compare.h>

#include <math.h>

#define assert_near(got, want, bound)                                                              \
    lk_assert(fabs((got) - (want)) <= (bound), "expected %.12g, found %.12g", (double)(want), got)

static void student_agrees_with_closed_forms_and_tables(void **state)
{
    (void)state;
    lk_random random = {1};
    for (int i = 0; i < 500; i++) {
        const double t = exp(lk_random_uniform(&random, -5, 5));
        assert_near(lk_student_tail(t, 1), 0.5 - atan(t) / M_PI, 1e-12);
        assert_near(lk_student_tail(t, 2), 0.5 - t / (2 * sqrt(2 + t * t)), 1e-12);
        const double tail = exp(lk_random_uniform(&random, -12, -1));
        const double freedom = exp(lk_random_uniform(&random, 0, 14));
        assert_near(lk_student_tail(lk_student_quantile(tail, freedom), freedom), tail,
                    1e-6 * tail);
    }
    assert_near(lk_student_quantile(0.025, 4), 2.776445, 1e-6);
    assert_near(lk_student_quantile(0.025, 18), 2.100922, 1e-6);
    assert_near(lk_student_quantile(0.025, 1e9), 1.959964, 1e-4);
}

/* `count` samples with this mean and relative deviation. */
static lk_samples samples(uint64_t count, double mean, double noise)
{
    return (lk_samples){count, mean, (double)(count - 1) * pow(noise * mean, 2)};
}

static lk_timing_pair judged(lk_samples base, lk_samples next)
{
    lk_timing_pair pair = {.base = base, .next = next};
    lk_assert_ok(lk_timing_judge(&pair, 1, 0.05, LK_ERR));
    return pair;
}

static void each_verdict_has_its_region(void **state)
{
    (void)state;
    static const struct {
        uint64_t count;
        double ratio, noise;
        lk_timing_verdict verdict;
    } cases[] = {
        {3, 1.04, 0.001, LK_TIMING_SAME},   {3, 1.06, 0.001, LK_TIMING_SLOWER},
        {3, 0.96, 0.001, LK_TIMING_SAME},   {3, 0.94, 0.001, LK_TIMING_FASTER},
        {3, 1.00, 0.04, LK_TIMING_SAME},    {3, 1.00, 0.045, LK_TIMING_TOO_NOISY},
        {3, 1.2, 0.2, LK_TIMING_TOO_NOISY}, {3, 3, 0.2, LK_TIMING_SLOWER},
        {3, 0.3, 0.2, LK_TIMING_FASTER},    {3, 1.06, 0, LK_TIMING_SLOWER},
        {1, 1.05, 0, LK_TIMING_SAME},       {1, 1.0501, 0, LK_TIMING_SLOWER},
    };
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        const lk_timing_pair pair =
            judged(samples(cases[i].count, 100, cases[i].noise),
                   samples(cases[i].count, 100 * cases[i].ratio, cases[i].noise));
        lk_assert(pair.verdict == cases[i].verdict, "case %zu has verdict %d", i, pair.verdict);
        assert_int_equal(pair.threshold_only, cases[i].count == 1);
    }
}

static void zero_times_never_hide_a_slowdown(void **state)
{
    (void)state;
    assert_int_equal(judged(samples(3, 0, 0), samples(3, 0, 0)).verdict, LK_TIMING_SAME);
    assert_int_equal(judged(samples(3, 0, 0), samples(3, 1, 0.01)).verdict, LK_TIMING_SLOWER);
    lk_timing_pair pair = {.base = samples(3, 1, 0), .next = samples(3, NAN, 0)};
    lk_assert_fails(lk_timing_judge(&pair, 1, 0.05, LK_ERR), LK_ERR_ARGUMENT, "finite");
    lk_assert_fails(lk_timing_judge(&pair, 1, NAN, LK_ERR), LK_ERR_ARGUMENT, "threshold");
}

static void intervals_do_not_depend_on_units_or_sides(void **state)
{
    (void)state;
    lk_random random = {2};
    for (int i = 0; i < 500; i++) {
        lk_samples sides[2] = {{0}}, scaled[2] = {{0}};
        for (int side = 0; side < 2; side++)
            for (uint64_t left = 1 + lk_random_below(&random, 8); left > 0; left--) {
                const double seconds = lk_random_uniform(&random, 1, 1.3);
                lk_samples_add(&sides[side], seconds);
                lk_samples_add(&scaled[side], seconds * 1e-9);
            }
        const lk_timing_pair forth = judged(sides[0], sides[1]),
                             back = judged(scaled[1], scaled[0]);
        assert_true(forth.low <= forth.ratio && forth.ratio <= forth.high);
        assert_near(forth.low * back.high, 1, 1e-5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(student_agrees_with_closed_forms_and_tables),
        cmocka_unit_test(each_verdict_has_its_region),
        cmocka_unit_test(zero_times_never_hide_a_slowdown),
        cmocka_unit_test(intervals_do_not_depend_on_units_or_sides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
