#include <lockstep/assert.h>
#include <lockstep/euler_oracle.h>
#include <lockstep/random.h>

#include <math.h>

#define assert_near(got, want, bound)                                                              \
    lk_assert(fabs((got) - (want)) <= (bound), "%s is %.15g, not %.15g", #got, got, want)

static void sods_problem_has_its_known_states_and_waves(void **state)
{
    (void)state;
    lk_riemann sod;
    lk_assert_ok(lk_riemann_solve((lk_gas){1, 0, 1}, (lk_gas){0.125, 0, 0.1}, &sod, LK_ERR));
    assert_near(sod.star_left.pressure, 0.303130178051, 1e-12);
    assert_near(sod.star_right.velocity, 0.927452620049, 1e-12);
    assert_near(sod.star_left.density, 0.426319428178, 1e-12);
    assert_near(sod.star_right.density, 0.265573711705, 1e-12);

    /* At t = 0.2: the fan's head and tail, the contact and the shock, with the density each side.
     */
    const double waves[][3] = {{0.263357, 1, 1},
                               {0.485945, 0.426319, 0.426319},
                               {0.685491, 0.426319, 0.265574},
                               {0.850431, 0.265574, 0.125}};
    for (size_t i = 0; i < LK_COUNT(waves); i++) {
        assert_near(lk_riemann_sample(&sod, (waves[i][0] - 0.500001) / 0.2).density, waves[i][1],
                    1e-5);
        assert_near(lk_riemann_sample(&sod, (waves[i][0] - 0.499999) / 0.2).density, waves[i][2],
                    1e-5);
    }
}

static lk_gas random_gas(lk_random *random)
{
    const double density = lk_random_uniform(random, 0.2, 2),
                 velocity = lk_random_uniform(random, -1, 1);
    return (lk_gas){density, velocity, lk_random_uniform(random, 0.2, 2)};
}

/* Adds `held` times the gas's mass, momentum and energy, and `flowing` times their fluxes. */
static void add(double totals[3], lk_gas gas, double held, double flowing)
{
    const double u = gas.velocity, momentum = gas.density * u;
    const double energy = gas.pressure / 0.4 + momentum * u / 2;
    totals[0] += held * gas.density + flowing * momentum;
    totals[1] += held * momentum + flowing * (momentum * u + gas.pressure);
    totals[2] += held * energy + flowing * (energy + gas.pressure) * u;
}

/* Between x = -6 and 6 at t = 1. The midpoint rule misses half a cell of each jump. */
static void any_solution_conserves_mass_momentum_and_energy(void **state)
{
    (void)state;
    enum { CELLS = 24000 };
    lk_random random = {7};
    for (int problem = 0; problem < 40; problem++) {
        const lk_gas left = random_gas(&random), right = random_gas(&random);
        lk_riemann solution;
        lk_assert_ok(lk_riemann_solve(left, right, &solution, LK_ERR));
        double totals[3] = {0};
        add(totals, left, -6, -1);
        add(totals, right, -6, 1);
        for (int cell = 0; cell < CELLS; cell++)
            add(totals, lk_riemann_sample(&solution, (cell + 0.5) * 12 / CELLS - 6), 12.0 / CELLS,
                0);
        for (int k = 0; k < 3; k++)
            assert_near(totals[k], 0.0, 4e-3);
    }
}

static void a_vacuum_and_an_impossible_gas_are_refused(void **state)
{
    (void)state;
    lk_riemann solution;
    lk_assert_fails(lk_riemann_solve((lk_gas){1, -7, 1}, (lk_gas){1, 7, 1}, &solution, LK_ERR),
                    LK_ERR_ARGUMENT, "vacuum");
    lk_assert_fails(lk_riemann_solve((lk_gas){1, 0, 1}, (lk_gas){1, 0, NAN}, &solution, LK_ERR),
                    LK_ERR_ARGUMENT, "the right gas");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sods_problem_has_its_known_states_and_waves),
        cmocka_unit_test(any_solution_conserves_mass_momentum_and_energy),
        cmocka_unit_test(a_vacuum_and_an_impossible_gas_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
