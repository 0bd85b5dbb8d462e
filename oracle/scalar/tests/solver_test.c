/* The scalar solver's interface, and small problems with known answers, on the oracle. */
#include <lockstep/assert.h>
#include <lockstep/random.h>
#include <lockstep/scalar_oracle.h>

#include <math.h>
#include <omp.h>
#include <stdlib.h>

enum { MOST_CELLS = 4096 };

static lk_scalar_solver *solver;
static double values[MOST_CELLS], others[MOST_CELLS];

static int release(void **state)
{
    (void)state;
    lk_scalar_destroy(solver);
    solver = NULL;
    return 0;
}

static void create(int x, int y, int z, double spacing)
{
    release(NULL);
    lk_assert_ok(lk_scalar_oracle_create(&(lk_scalar_grid){{x, y, z}, spacing}, &solver, LK_ERR));
}

static lk_scalar_budget budget_of(const char *name)
{
    lk_scalar_budget budget;
    lk_assert_ok(lk_scalar_get_budget(solver, name, &budget, LK_ERR));
    return budget;
}

static lk_scalar_census census(void)
{
    lk_scalar_census found;
    lk_assert_ok(lk_scalar_get_census(solver, &found, LK_ERR));
    return found;
}

static void assert_close(double got, double want, double share)
{
    lk_assert(fabs(got - want) <= share * fabs(want), "%.12g, not %.12g within %g", got, want,
              share);
}

/* Fluid between two walls across y, off the grid lines. */
static const double width = 1.53, low_wall = 0.231;

static void create_channel(void)
{
    create(2, 40, 3, 0.05);
    for (int cell = 0; cell < 240; cell++) {
        const int row = cell / 2 % 40;
        values[cell] = 0.5 * width - fabs((row + 0.5) * 0.05 - low_wall - 0.5 * width);
    }
    lk_assert_ok(lk_scalar_set_solid(solver, values, LK_ERR));
}

static void a_channel_has_poiseuille_flow(void **state)
{
    (void)state;
    create_channel();
    lk_assert_ok(lk_scalar_set_fluid(solver, 3.0, 0.7, LK_ERR));
    lk_assert_ok(lk_scalar_set_body_force(solver, (double[]){2.0, 0.0, -1.0}, LK_ERR));
    lk_assert_ok(lk_scalar_set_time_step(solver, 100.0, LK_ERR));
    for (int step = 0; step < 5; step++)
        lk_assert_ok(lk_scalar_step_flow(solver, LK_ERR));
    const double mean_per_force = pow(width, 3.0) / (12.0 * 0.7) / 2.0;
    assert_close(census().flow.mean_velocity[0], 2.0 * mean_per_force, 3e-3);
    assert_close(census().flow.mean_velocity[2], -mean_per_force, 3e-3);
}

static void a_force_across_a_channel_is_held_by_pressure(void **state)
{
    (void)state;
    create_channel();
    lk_assert_ok(lk_scalar_set_fluid(solver, 3.0, 0.7, LK_ERR));
    lk_assert_ok(lk_scalar_set_body_force(solver, (double[]){0.0, 5.0, 0.0}, LK_ERR));
    lk_assert_ok(lk_scalar_set_time_step(solver, 0.1, LK_ERR));
    for (int step = 0; step < 20; step++)
        lk_assert_ok(lk_scalar_step_flow(solver, LK_ERR));
    lk_assert_ok(lk_scalar_get_array(solver, LK_SCALAR_PRESSURE, values, LK_ERR));
    assert_close(values[60] - values[20], 5.0 * 20 * 0.05, 1e-6);
    assert_true(census().flow.max_velocity <= 1e-10);
}

static void free_fluid_accelerates_by_force_over_density(void **state)
{
    (void)state;
    create(3, 4, 5, 0.2);
    lk_assert_ok(lk_scalar_set_fluid(solver, 4.0, 1.0, LK_ERR));
    lk_assert_ok(lk_scalar_set_body_force(solver, (double[]){0.0, 2.0, 0.0}, LK_ERR));
    lk_assert_ok(lk_scalar_set_time_step(solver, 0.3, LK_ERR));
    lk_assert_ok(lk_scalar_step(solver, LK_ERR));
    assert_close(census().flow.mean_velocity[1], 0.15, 1e-9);
    assert_close(census().advection.bulk_courant, 0.15 * 0.3 / 0.2, 1e-9);
}

static void walls_and_sources_give_the_steady_profiles(void **state)
{
    (void)state;
    create_channel();
    const double volume = width * 0.1 * 0.15, area = 2 * 0.1 * 0.15, diffusivity = 0.4,
                 source = 3.0;
    assert_close(census().geometry.fluid_volume, volume, 1e-12);
    assert_close(census().geometry.wall_area, area, 1e-12);
    static const char *const names[] = {"fed", "held", "leaky"};
    const lk_scalar_wall walls[] = {{LK_SCALAR_NEUMANN, 0.5, 0.0},
                                    {LK_SCALAR_DIRICHLET, 2.0, 0.0},
                                    {LK_SCALAR_ROBIN, 2.0, 5.0}};
    for (int k = 0; k < 3; k++) {
        lk_assert_ok(lk_scalar_add(solver, names[k], diffusivity, LK_SCALAR_KOREN, LK_ERR));
        lk_assert_ok(lk_scalar_set_wall(solver, names[k], walls[k], LK_ERR));
        lk_assert_ok(lk_scalar_set_source(solver, names[k], source, LK_ERR));
    }
    lk_assert_ok(lk_scalar_set_time_step(solver, 20.0, LK_ERR));
    for (int step = 0; step < 6; step++)
        lk_assert_ok(lk_scalar_advance(solver, LK_ERR));

    const double bulge = source * width * width / (12.0 * diffusivity);
    assert_close(budget_of("fed").mass, 120.0 * (source * volume + 0.5 * area), 1e-8);
    assert_close(budget_of("held").mass / volume, 2.0 + bulge, 2e-3);
    assert_close(budget_of("held").wall_in, -source * volume, 1e-6);
    assert_close(budget_of("leaky").mass / volume, 2.0 + bulge + source * width / (2 * 5.0), 2e-3);
}

/* The mean error of a sine wave that has been carried a quarter of the way round an axis of `cells`
 * cells. */
static double carried_error(lk_scalar_advection scheme, int axis, int cells, double velocity)
{
    create(axis == 0 ? cells : 2, axis == 1 ? cells : 2, axis == 2 ? cells : 2, 1.0 / cells);
    const int count = 4 * cells, steps = cells;
    for (int cell = 0; cell < count; cell++) {
        values[cell] = sin(2 * M_PI * ((cell >> axis) % cells) / cells);
        others[cell] = velocity;
    }
    lk_assert_ok(lk_scalar_add(solver, "c", 0.0, scheme, LK_ERR));
    lk_assert_ok(lk_scalar_set_field(solver, "c", values, LK_ERR));
    lk_assert_ok(lk_scalar_set_array(solver, (lk_scalar_array)axis, others, LK_ERR));
    lk_assert_ok(lk_scalar_set_time_step(solver, 0.25 / steps, LK_ERR));
    for (int step = 0; step < steps; step++)
        lk_assert_ok(lk_scalar_advance(solver, LK_ERR));
    lk_assert_ok(lk_scalar_get_field(solver, "c", others, LK_ERR));
    double error = 0.0;
    for (int cell = 0; cell < count; cell++)
        error += fabs(others[cell] -
                      sin(2 * M_PI * ((double)((cell >> axis) % cells) / cells - 0.25 * velocity)));
    return error / count;
}

static void a_wave_is_carried_at_the_order_of_its_scheme(void **state)
{
    (void)state;
    for (int axis = 0; axis < 3; axis++) {
        const double velocity = axis == 1 ? -1.0 : 1.0;
        const double koren = log2(carried_error(LK_SCALAR_KOREN, axis, 16, velocity) /
                                  carried_error(LK_SCALAR_KOREN, axis, 32, velocity));
        const double upwind = log2(carried_error(LK_SCALAR_UPWIND, axis, 16, velocity) /
                                   carried_error(LK_SCALAR_UPWIND, axis, 32, velocity));
        lk_assert(koren >= 1.9 && upwind >= 0.85 && upwind <= 1.0, "orders %.2f and %.2f", koren,
                  upwind);
    }
}

/* Noise for a distance makes every kind of cell: slivers, gaps, thin solids and sealed pockets. */
static void any_geometry_conserves_and_keeps_bounds(void **state)
{
    (void)state;
    size_t small_cells = 0;
    for (uint64_t seed = 0; seed < 120; seed++) {
        lk_random random = {seed};
        int cells[3];
        for (int axis = 0; axis < 3; axis++)
            cells[axis] = 2 + (int)lk_random_below(&random, 7);
        create(cells[0], cells[1], cells[2], 1.0);
        const double bias = lk_random_uniform(&random, 0.0, 0.6);
        for (int cell = 0; cell < cells[0] * cells[1] * cells[2]; cell++) {
            values[cell] = bias + lk_random_uniform(&random, -1, 1);
            if (seed % 4 == 0) /* exact zeros and ties */
                values[cell] = round(2.0 * values[cell]);
        }
        values[0] = values[1] = 1.0;
        values[2] = -2.0;
        lk_assert_ok(lk_scalar_set_solid(solver, values, LK_ERR));
        lk_assert_ok(lk_scalar_set_body_force(solver, (double[]){0.3, -0.2, 0.1}, LK_ERR));
        lk_assert_ok(lk_scalar_set_fluid(solver, 1.0, seed % 5 < 2 ? 1.0 : 1e-6, LK_ERR));
        lk_assert_ok(lk_scalar_add(solver, "c", pow(10.0, lk_random_uniform(&random, -5, 2)),
                                   LK_SCALAR_KOREN, LK_ERR));
        lk_assert_ok(lk_scalar_set_wall(solver, "c", (lk_scalar_wall){seed % 3, 0.5, 2.0}, LK_ERR));
        lk_assert_ok(lk_scalar_fill_field(solver, "c", 1.0, LK_ERR));
        for (int step = 0; step < 3; step++) {
            lk_assert(lk_scalar_step(solver, LK_ERR) == LK_OK, "seed %d: %s", (int)seed,
                      LK_ERR->message);
            lk_assert(fabs(budget_of("c").identity_error) <= 1e-13 * budget_of("c").mass,
                      "seed %d: the budget is off by %g", (int)seed, budget_of("c").identity_error);
            const double least = seed % 3 ? 0.5 : 1.0, greatest = seed % 3 ? 1.0 : (double)INFINITY;
            lk_assert(budget_of("c").least >= least - 1e-10 &&
                          budget_of("c").greatest <= greatest + 1e-10,
                      "seed %d: from %.12g to %.12g", (int)seed, budget_of("c").least,
                      budget_of("c").greatest);
        }
        small_cells += census().advection.small_cells;
    }
    assert_true(small_cells > 0);
}

static void a_change_under_the_tolerance_is_not_lost(void **state)
{
    (void)state;
    create_channel();
    lk_assert_ok(lk_scalar_add(solver, "c", 1e-3, LK_SCALAR_KOREN, LK_ERR));
    lk_assert_ok(
        lk_scalar_set_wall(solver, "c", (lk_scalar_wall){LK_SCALAR_ROBIN, 1.0, 1e-12}, LK_ERR));
    for (int step = 0; step < 20; step++)
        lk_assert_ok(lk_scalar_advance(solver, LK_ERR));
    assert_close(budget_of("c").mass, 20 * 1e-12 * census().geometry.wall_area, 0.01);
}

static void a_field_may_decay_to_nothing(void **state)
{
    (void)state;
    create_channel();
    lk_assert_ok(lk_scalar_add(solver, "c", 1.0, LK_SCALAR_KOREN, LK_ERR));
    lk_assert_ok(
        lk_scalar_set_wall(solver, "c", (lk_scalar_wall){.kind = LK_SCALAR_DIRICHLET}, LK_ERR));
    lk_assert_ok(lk_scalar_fill_field(solver, "c", 1.0, LK_ERR));
    lk_assert_ok(lk_scalar_set_time_step(solver, 10.0, LK_ERR));
    for (int step = 0; step < 220; step++)
        lk_assert_ok(lk_scalar_advance(solver, LK_ERR));
    assert_true(fabs(budget_of("c").mass) <= 1e-280);
}

static void a_solve_that_does_not_converge_is_an_error(void **state)
{
    (void)state;
    create_channel();
    lk_scalar_numerics numerics = lk_scalar_default_numerics();
    numerics.max_iterations = 1;
    lk_assert_ok(lk_scalar_set_numerics(solver, &numerics, LK_ERR));
    lk_assert_ok(lk_scalar_add(solver, "c", 1.0, LK_SCALAR_KOREN, LK_ERR));
    lk_assert_ok(
        lk_scalar_set_wall(solver, "c", (lk_scalar_wall){.kind = LK_SCALAR_DIRICHLET}, LK_ERR));
    lk_assert_ok(lk_scalar_fill_field(solver, "c", 1.0, LK_ERR));
    lk_assert_ok(lk_scalar_get_field(solver, "c", values, LK_ERR));
    lk_assert_fails(lk_scalar_advance(solver, LK_ERR), LK_ERR_CHECK, "did not converge in 1 iter");
    lk_assert_ok(lk_scalar_get_field(solver, "c", others, LK_ERR));
    lk_assert_same_bits(240, others, values);

    lk_assert_ok(lk_scalar_set_body_force(solver, (double[]){1.0, 0.0, 0.0}, LK_ERR));
    lk_assert_fails(lk_scalar_step(solver, LK_ERR), LK_ERR_CHECK, "the viscous solve did not");
    numerics = lk_scalar_default_numerics();
    lk_assert_ok(lk_scalar_set_numerics(solver, &numerics, LK_ERR));
    lk_assert_fails(lk_scalar_advance(solver, LK_ERR), LK_ERR_STATE, "the flow was lost");
    lk_assert_ok(lk_scalar_reset_flow(solver, LK_ERR));
    lk_assert_ok(lk_scalar_step(solver, LK_ERR));

    lk_assert_ok(lk_scalar_fill_field(solver, "c", 1.7e308, LK_ERR));
    lk_assert_fails(lk_scalar_advance(solver, LK_ERR), LK_ERR_CHECK, "not finite");
}

static void bad_arguments_are_refused_with_their_cause(void **state)
{
    (void)state;
    lk_assert_fails(lk_scalar_oracle_create(&(lk_scalar_grid){{4, 1, 4}, 1.0}, &solver, LK_ERR),
                    LK_ERR_ARGUMENT, "not 1");
    lk_assert_fails(
        lk_scalar_oracle_create(&(lk_scalar_grid){{2048, 2048, 2048}, 1.0}, &solver, LK_ERR),
        LK_ERR_ARGUMENT, "over the limit");
    create(2, 3, 4, 1.0);
    for (int cell = 0; cell < 24; cell++)
        values[cell] = -1.0;
    lk_assert_fails(lk_scalar_set_solid(solver, values, LK_ERR), LK_ERR_ARGUMENT,
                    "no connected fluid");
    values[23] = (double)NAN;
    lk_assert_fails(lk_scalar_set_solid(solver, values, LK_ERR), LK_ERR_ARGUMENT, "(1, 2, 3)");
    lk_assert_fails(lk_scalar_set_time_step(solver, 0.0, LK_ERR), LK_ERR_ARGUMENT, "above 0");
    lk_assert_fails(lk_scalar_set_fluid(solver, 1.0, (double)NAN, LK_ERR), LK_ERR_ARGUMENT,
                    "viscosity");
    lk_assert_fails(lk_scalar_add(solver, "a b", 1.0, LK_SCALAR_KOREN, LK_ERR), LK_ERR_ARGUMENT,
                    "ASCII");
    lk_assert_fails(lk_scalar_add(solver, "kappa", 1.0, LK_SCALAR_KOREN, LK_ERR), LK_ERR_ARGUMENT,
                    "own arrays");
    lk_assert_fails(lk_scalar_add(solver, "c", -1.0, LK_SCALAR_KOREN, LK_ERR), LK_ERR_ARGUMENT,
                    "diffusivity");
    lk_assert_ok(lk_scalar_add(solver, "c", 1.0, LK_SCALAR_KOREN, LK_ERR));
    lk_assert_fails(lk_scalar_add(solver, "c", 1.0, LK_SCALAR_KOREN, LK_ERR), LK_ERR_ARGUMENT,
                    "already");
    lk_assert_fails(lk_scalar_set_solid(solver, values, LK_ERR), LK_ERR_STATE, "already fixed");
    lk_assert_fails(lk_scalar_set_field(solver, "c", values, LK_ERR), LK_ERR_ARGUMENT, "(1, 2, 3)");
    lk_assert_fails(lk_scalar_get_field(solver, "d", values, LK_ERR), LK_ERR_ARGUMENT,
                    "no scalar named");
    lk_assert_fails(lk_scalar_set_array(solver, LK_SCALAR_KAPPA, values, LK_ERR), LK_ERR_ARGUMENT,
                    "only the velocity");
}

static lk_scalar_budget budget_with_threads(int threads)
{
    enum { SIDE = 48, COUNT = SIDE * SIDE * SIDE }; /* just large enough to be shared out */
    omp_set_num_threads(threads);
    create(SIDE, SIDE, SIDE, 1.0);
    double *field = malloc(COUNT * sizeof *field);
    assert_non_null(field);
    lk_random random = {5};
    for (int cell = 0; cell < COUNT; cell++)
        field[cell] = lk_random_uniform(&random, 0, 1);
    lk_assert_ok(lk_scalar_add(solver, "c", 0.01, LK_SCALAR_KOREN, LK_ERR));
    lk_assert_ok(lk_scalar_set_field(solver, "c", field, LK_ERR));
    free(field);
    lk_assert_ok(lk_scalar_advance(solver, LK_ERR));
    return budget_of("c");
}

static void threads_change_no_bit(void **state)
{
    (void)state;
    const lk_scalar_budget alone = budget_with_threads(1), shared = budget_with_threads(3);
    assert_true(alone.defect != 0.0);
    lk_assert_same_bits(1, &shared.defect, &alone.defect);
    lk_assert_same_bits(1, &shared.d_mass, &alone.d_mass);
}

#define TEST(name) cmocka_unit_test_teardown(name, release)

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_channel_has_poiseuille_flow),
                                       TEST(a_force_across_a_channel_is_held_by_pressure),
                                       TEST(free_fluid_accelerates_by_force_over_density),
                                       TEST(walls_and_sources_give_the_steady_profiles),
                                       TEST(a_wave_is_carried_at_the_order_of_its_scheme),
                                       TEST(any_geometry_conserves_and_keeps_bounds),
                                       TEST(a_change_under_the_tolerance_is_not_lost),
                                       TEST(a_field_may_decay_to_nothing),
                                       TEST(a_solve_that_does_not_converge_is_an_error),
                                       TEST(bad_arguments_are_refused_with_their_cause),
                                       TEST(threads_change_no_bit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
