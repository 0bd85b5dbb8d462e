/* The arithmetic that solver and oracle share, against textbook forms in long double. */
#include <lockstep/lbm_arithmetic.h>
#include <lockstep/random.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef long double wide;

static const int ex[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, ey[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};

/* A few roundings of values below 0.2. */
static const wide bound = 5e-16L;

static wide weight(int q)
{
    const int length2 = ex[q] * ex[q] + ey[q] * ey[q];
    return length2 == 0 ? 4.0L / 9 : length2 == 1 ? 1.0L / 9 : 1.0L / 36;
}

static wide equilibrium(int q, wide density, wide ux, wide uy)
{
    const wide along = ex[q] * ux + ey[q] * uy;
    return weight(q) * (density + 3 * along + 4.5L * along * along - 1.5L * (ux * ux + uy * uy));
}

typedef struct {
    wide f[9], density, jx, jy;
    double stored[9];
} cell;

static cell random_cell(lk_random *random)
{
    cell c = {0};
    for (int q = 0; q < 9; q++) {
        c.stored[q] = (double)weight(q) * lk_random_uniform(random, -0.3, 0.3);
        c.f[q] = c.stored[q] + weight(q);
        c.density += c.f[q];
        c.jx += ex[q] * c.f[q];
        c.jy += ey[q] * c.f[q];
    }
    return c;
}

static wide basis(int moment, int q)
{
    const wide c2 = ex[q] * ex[q] + ey[q] * ey[q];
    const wide rows[6] = {
        3 * c2 - 4,           4.5L * c2 * c2 - 10.5L * c2 + 4, (3 * c2 - 5) * ex[q],
        (3 * c2 - 5) * ey[q], ex[q] * ex[q] - ey[q] * ey[q],   ex[q] * ey[q]};
    return rows[moment];
}

/* The largest error of one collision on `level`, against a matrix product with these rates. */
static wide collision_error(lk_random *random, const lk_lbm_case *setup, int level,
                            const wide rates[6])
{
    lk_lbm_level model;
    lk_lbm_level_of(setup, level, &model);
    cell c = random_cell(random);
    const wide fx = setup->force[0] / (1 + level), fy = setup->force[1] / (1 + level);
    wide after[9], linear[9], away[9];
    for (int q = 0; q < 9; q++) {
        /* Half the force enters the terms of second order alone. */
        linear[q] = 1.5L * weight(q) * (ex[q] * fx + ey[q] * fy);
        away[q] = c.f[q] - (equilibrium(q, c.density, c.jx + fx / 2, c.jy + fy / 2) - linear[q]);
        after[q] = c.f[q] + 2 * linear[q];
    }
    for (int moment = 0; moment < 6; moment++) {
        wide distance = 0, norm = 0;
        for (int q = 0; q < 9; q++) {
            distance += basis(moment, q) * away[q];
            norm += basis(moment, q) * basis(moment, q);
        }
        for (int q = 0; q < 9; q++)
            after[q] -= rates[moment] * basis(moment, q) * distance / norm;
    }
    lk_lbm_collide(c.stored, model.factors.f64);
    wide error = 0;
    for (int q = 0; q < 9; q++)
        error += fabsl(c.stored[q] + weight(q) - after[q]) / 9;
    return error;
}

static void collision_is_the_matrix_product(void **state)
{
    (void)state;
    lk_random random = {1};
    for (int trial = 0; trial < 4000; trial++) {
        lk_lbm_case setup = lk_lbm_case_default(32, 24, lk_random_uniform(&random, 0.505, 1.5));
        setup.refined = true;
        setup.patch = (lk_lbm_box){8, 6, 24, 18};
        setup.force[0] = lk_random_uniform(&random, -1e-3, 1e-3);
        setup.force[1] = lk_random_uniform(&random, -1e-3, 1e-3);
        setup.collision = trial % 4 == 3 ? LK_LBM_BGK : LK_LBM_MRT;
        setup.rates = (lk_lbm_rate_choice)(trial % 4 % 3);
        setup.energy_rate = 1.64;
        setup.flux_rate = 1.9;
        const int level = trial / 4 % 2;
        const wide tau = level ? 2 * setup.tau - 0.5L : setup.tau;
        const wide pairs[4][2] = {{1.1L, fmaxl(1.2L, 1 / (0.5L + 1.0L / 3 / (tau - 0.5L)))},
                                  {1.2L, 1 / (0.5L + 3.0L / 16 / (tau - 0.5L))},
                                  {1.64L, 1.9L},
                                  {1 / tau, 1 / tau}};
        const wide *pair = pairs[trial % 4];
        wide rates[6] = {pair[0], pair[0], pair[1], pair[1], 1 / tau, 1 / tau};
        assert_true(collision_error(&random, &setup, level, rates) <= bound);
        rates[trial % 6] += 1e-6L;
        assert_true(collision_error(&random, &setup, level, rates) > bound);
    }
}

static void assert_close(double stored, int q, wide physical)
{
    assert_true(fabsl(stored + weight(q) - physical) <= bound);
}

static void boundaries_are_their_formulas(void **state)
{
    (void)state;
    lk_random random = {2};
    for (int trial = 0; trial < 4000; trial++) {
        const cell c = random_cell(&random);
        const int q = 1 + trial % 8, back = lk_lbm_opposite(q);
        const double ux = lk_random_uniform(&random, -0.1, 0.1),
                     uy = lk_random_uniform(&random, -0.1, 0.1);
        assert_true(lk_lbm_ex(q) == ex[q] && lk_lbm_ey(q) == ey[q] && ex[back] == -ex[q] &&
                    ey[back] == -ey[q]);
        assert_close(lk_lbm_equilibrium(q, 0.1, ux, uy), q, equilibrium(q, 1.1L, ux, uy));
        assert_close(lk_lbm_moving_wall(q, c.stored[back], ux, uy), q,
                     c.f[back] + 6 * weight(q) * (ex[q] * (wide)ux + ey[q] * (wide)uy));
        assert_close(lk_lbm_outlet(q, c.stored, ux), q,
                     c.f[q] + equilibrium(q, 1 + sqrtl(3) * (c.jx - ux), c.jx, c.jy) -
                         equilibrium(q, c.density, c.jx, c.jy));
        assert_close(lk_lbm_reservoir(q, c.stored), q,
                     -c.f[back] + equilibrium(q, 1, c.jx, c.jy) + equilibrium(back, 1, c.jx, c.jy));
    }
    assert_true(lk_lbm_inlet_speed(0.5, 10, 10) == 0.75 && lk_lbm_inlet_speed(0.5, 20, 10) == 0);
}

/* The wall is found by bisection, and its velocity there from the spin. */
static void links_follow_bouzidi(void **state)
{
    (void)state;
    lk_random random = {3};
    int counts[2] = {0};
    for (int trial = 0; trial < 20000; trial++) {
        lk_lbm_level level = {.body_count = 1};
        const lk_lbm_body body = level.bodies[0] =
            (lk_lbm_body){lk_random_uniform(&random, -3, 3), lk_random_uniform(&random, -3, 3), 2.2,
                          0.01, trial % 16 < 8};
        const int q = 1 + trial % 8;
        if (lk_lbm_solid(&body, 0, 0) || !lk_lbm_solid(&body, ex[q], ey[q]))
            continue;
        wide d = 0.5L;
        for (int bit = 2; bit < 62; bit++)
            d += ldexpl((hypotl(d * ex[q] - body.x, d * ey[q] - body.y) < body.radius) ==
                                body.container
                            ? 1
                            : -1,
                        -bit);
        const wide wall_x = -body.spin * (d * ey[q] - body.y) / body.radius,
                   wall_y = body.spin * (d * ex[q] - body.x) / body.radius;
        const wide m = 6 * weight(q) * (ex[q] * wall_x + ey[q] * wall_y), leaving = 0.03125,
                   other = -0.0625;
        const wide want = d < 0.5L ? 2 * d * leaving + (1 - 2 * d) * other - m
                                   : (leaving - m) / (2 * d) + (1 - 1 / (2 * d)) * other;
        const lk_lbm_link link = lk_lbm_link_at(&level, 0, 0, q, true);
        assert_int_equal(link.behind, d < 0.5L);
        assert_true(fabsl(lk_lbm_returning(&link, (double)leaving, (double)other) - want) <=
                    1e-14L);
        assert_true(d >= 0.5L || lk_lbm_link_at(&level, 0, 0, q, false).leaving == 1);
        counts[link.behind]++;
    }
    assert_true(counts[0] > 500 && counts[1] > 500);
}

static void tangential_explosion_conserves(void **state)
{
    (void)state;
    for (int q = 1; q < 9; q++) {
        double sum = 0;
        for (int child = 0; child < 4; child++) {
            const int along = child % 2, across = child / 2;
            const double got = lk_lbm_tangential(q, 1, 3, -1, along, across);
            assert_true(got == 1 + 2 * ((along - 0.5) / 2 - ex[q] * ey[q] * (across - 0.5) / 2));
            sum += got;
        }
        assert_true(sum == 4);
    }
}

static void inflow_follows_libm(void **state)
{
    (void)state;
    lk_lbm_case setup = lk_lbm_case_default(8, 8, 0.6);
    setup.inflow_steps = 1000;
    for (uint64_t step = 0; step < 1100; step++) {
        const double phase = fmin(1, ((double)step + 0.5) / 1000);
        setup.inflow = LK_LBM_RAMP;
        assert_true(fabs(lk_lbm_inflow_at(&setup, step) - (1 - cos(M_PI * phase)) / 2) <= 1e-15);
        setup.inflow = LK_LBM_HALF_SINE;
        assert_true(fabs(lk_lbm_inflow_at(&setup, step) - sin(M_PI * phase)) <= 1e-15);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(collision_is_the_matrix_product),
        cmocka_unit_test(boundaries_are_their_formulas), cmocka_unit_test(links_follow_bouzidi),
        cmocka_unit_test(tangential_explosion_conserves), cmocka_unit_test(inflow_follows_libm)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
