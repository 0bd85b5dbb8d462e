/* Whole blocks take the vector path and single values the general rule; both must agree. */
#include "difference_map.h"

#include <lockstep/assert.h>
#include <lockstep/random.h>

#include <float.h>
#include <math.h>

enum { ROWS = 40, COLUMNS = 53, COUNT = ROWS * COLUMNS };

static void draw_pair(lk_random *random, uint64_t rarity, double pair[2])
{
    static const double odd[] = {0.0, -0.0, NAN, DBL_MAX, -DBL_MAX, 1e-310, 1e-40, -1, INFINITY};
    pair[0] = pair[1] = lk_random_below(random, 50) ? lk_random_uniform(random, -2, 2) : NAN;
    if (lk_random_below(random, 3))
        pair[0] += ldexp(lk_random_uniform(random, -1, 1), -(int)lk_random_below(random, 55));
    if (lk_random_below(random, rarity) == 0)
        for (int side = 0; side < 2; side++)
            pair[side] = odd[lk_random_below(random, LK_COUNT(odd))];
}

static void assert_same_findings(const lk_difference *a, const lk_difference *b)
{
    assert_true(a->compared == b->compared && a->masked == b->masked &&
                a->mismatches == b->mismatches && a->tolerated == b->tolerated);
    assert_true(a->values.count == b->values.count &&
                a->values.first.index == b->values.first.index);
    assert_true(a->max_ulp == b->max_ulp && a->max_absolute == b->max_absolute &&
                a->max_relative == b->max_relative);
    assert_int_equal(a->worst.index, b->worst.index);
    assert_memory_equal(a->ulp_histogram, b->ulp_histogram, sizeof a->ulp_histogram);
}

static void blocks_find_what_single_values_do(void **state)
{
    (void)state;
    static const lk_tolerance tolerances[] = {
        {0},         {.ulp = 1000},         {.rtol = 1e-6},
        {.atol = 2}, {4, 1e-3, 1e-9, true}, {.ulp = UINT64_MAX}};
    for (uint64_t seed = 0; seed < 240; seed++) {
        static double wide[2][COUNT];
        static float narrow[2][COUNT];
        lk_random random = {seed};
        for (size_t i = 0; i < COUNT; i++) {
            double pair[2];
            draw_pair(&random, seed % 5 ? 500 : 100000, pair);
            if (seed % 7 < 3) { /* close and finite, as most blocks are */
                pair[1] = lk_random_uniform(&random, -2, 2);
                pair[0] = pair[1] * (1 + lk_random_uniform(&random, 0, seed % 2 ? 1e-6 : 1e-13));
            }
            for (int side = 0; side < 2; side++)
                narrow[side][i] = (float)(wide[side][i] = pair[side]);
        }
        const lk_dtype dtype = seed % 2 ? LK_FLOAT32 : LK_FLOAT64;
        const char *got = seed % 2 ? (char *)narrow : (char *)wide;
        const size_t size = lk_dtype_size(dtype);
        const lk_array layout = lk_array_view("", dtype, 2, (size_t[]){ROWS, COLUMNS}, NULL);
        lk_comparison ways[2];
        lk_map maps[2];
        for (size_t way = 0; way < 2; way++) {
            lk_assert_ok(lk_comparison_begin(&ways[way], &layout, &layout,
                                             &tolerances[seed / 2 % LK_COUNT(tolerances)], LK_ERR));
            lk_assert_ok(lk_map_observe(&maps[way], &ways[way], LK_ERR));
            for (size_t i = 0, step = way ? COUNT : 1; i < COUNT; i += step)
                lk_comparison_feed(&ways[way], got + i * size, got + (COUNT + i) * size, step);
        }
        assert_same_findings(&ways[0].found, &ways[1].found);
        for (size_t i = 0; i < COUNT; i++)
            assert_true(maps[0].cells[i].outcome == maps[1].cells[i].outcome &&
                        maps[0].cells[i].gap == maps[1].cells[i].gap);
        lk_map_free(&maps[0]);
        lk_map_free(&maps[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(blocks_find_what_single_values_do)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
