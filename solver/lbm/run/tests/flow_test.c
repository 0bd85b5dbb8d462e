/* Units, probes and fields, on a flow whose values are known everywhere. */
#include "flow.h"

#include <lockstep/assert.h>
#include <lockstep/lbm_oracle.h>
#include <lockstep/random.h>
#include <lockstep/scratch.h>

#include <math.h>
#include <string.h>

/* A cell is 0.01 long and a step takes 0.00025, so the lattice's unit of speed is 40. */
static const char PHYSICAL[] =
    "{\"precision\": \"fp64\", \"physical\": {\"width\": 0.6, \"height\": 0.3, \"length\": 0.08,"
    " \"speed\": 2, \"reynolds\": 8, \"density\": 1000, \"cells\": 8}, \"force\": [160, 0],"
    " \"boundary\": {\"type\": \"channel\", \"speed\": 2, \"inflow\": \"ramp\", \"inflow_time\": "
    "0.1},"
    " \"patch\": {\"x0\": 0.1, \"y0\": 0.07, \"x1\": 0.3, \"y1\": 0.23},"
    " \"bodies\": [{\"x\": 0.2, \"y\": 0.15, \"radius\": 0.04, \"spin\": 0.4}],"
    " \"initial\": {\"velocity\": [0.8, 0]}}";

static lk_simulation simulation;
static lk_path scratch;

/* Linear, so that every stencil but the nearest leaf must be exact. */
static void known_flow(double x, double y, double values[PROBE_COLUMNS])
{
    values[PRESSURE] = 3000 * x - 5000 * y;
    values[VELOCITY_X] = 1 + 2 * x - 3 * y;
    values[VELOCITY_Y] = 4 * x + y;
}

static void impose_known_flow(lbm_flow *flow)
{
    lk_arrays levels = {0};
    lk_assert_ok(lk_lbm_download(flow->solver, &levels, LK_ERR));
    for (int level = 0; level < 2; level++) {
        const int nx = flow->levels[level].nx;
        double *f = levels.items[level].data, at[PROBE_COLUMNS];
        for (int cell = 0; cell < nx * flow->levels[level].ny; cell++) {
            const int i = cell % nx, j = cell / nx;
            known_flow(level ? 0.1 + 0.005 * (i - 3.5) : 0.01 * (i + 0.5),
                       level ? 0.07 + 0.005 * (j - 3.5) : 0.01 * (j - 0.5), at);
            const double half_force = flow->setup.force[0] / (level ? 4 : 2);
            for (int q = 0; q < LK_LBM_Q; q++)
                *f++ = lk_lbm_weight(q) + lk_lbm_equilibrium(q, 3 * at[PRESSURE] / 1.6e6,
                                                             at[VELOCITY_X] / 40 + half_force,
                                                             at[VELOCITY_Y] / 40);
        }
    }
    lk_assert_ok(lk_lbm_initialize(flow->solver, &levels, LK_ERR));
    lk_arrays_free(&levels);
}

static int begin(void **state)
{
    lk_path path;
    lk_assert_ok(lk_scratch_create(&scratch, LK_ERR));
    lk_assert_ok(lk_path_format(&path, LK_ERR, "%s/case.json", scratch.text));
    lk_assert_ok(lk_file_write(path.text, PHYSICAL, strlen(PHYSICAL), LK_ERR));
    lk_assert_ok(lk_lbm_simulate(path.text, lk_lbm_oracle, &simulation, LK_ERR));
    *state = simulation.self;
    impose_known_flow(simulation.self);
    return 0;
}

static int end(void **state)
{
    (void)state;
    lk_simulation_free(&simulation);
    lk_scratch_remove(&scratch);
    return 0;
}

#define assert_near(got, want)                                                                     \
    lk_assert(fabs((got) - (want)) <= 1e-6 * fabs(want) + 1e-12, #got " is %.12g, not %.12g", got, \
              (double)(want))

static void physical_values_become_lattice_ones(void **state)
{
    const lk_lbm_case *setup = &((lbm_flow *)*state)->setup;
    assert_true(setup->nx == 60 && setup->ny == 32);
    assert_near(setup->tau, 0.5 + 3 * 0.05 * 8 / 8);
    assert_near(setup->speed, 0.05);
    assert_near(setup->inflow_steps, 400.0);
    assert_near(setup->force[0], 1e-6);
    assert_near(setup->velocity[0], 0.02);
    assert_near(setup->bodies[0].spin, 0.01);
    assert_true(setup->bodies[0].x == 19.5 && setup->bodies[0].y == 15.5);
    assert_true(setup->bodies[0].radius == 4);
    assert_memory_equal(&setup->patch, (&(lk_lbm_box){10, 8, 30, 24}), sizeof setup->patch);
}

static bool check_probe(const lbm_flow *flow, double x, double y)
{
    lbm_stencil stencil;
    if (!lk_lbm_stencil_at(flow, lk_lbm_position_of(&flow->units, 0, x),
                           lk_lbm_position_of(&flow->units, 1, y), &stencil))
        return false;
    double got[PROBE_COLUMNS], want[PROBE_COLUMNS];
    lk_assert_ok(lk_lbm_sample(flow, &stencil, got, LK_ERR));
    known_flow(x, y, want);
    /* The nearest leaf is less than a cell away. */
    const double slack = stencil.count == 1 ? 0.01 : 1e-8;
    lk_assert(fabs(got[PRESSURE] - want[PRESSURE]) <= 8000 * slack &&
                  fabs(got[VELOCITY_X] - want[VELOCITY_X]) <= 5 * slack &&
                  fabs(got[VELOCITY_Y] - want[VELOCITY_Y]) <= 5 * slack,
              "at (%g, %g) the pressure is %g, not %g", x, y, got[PRESSURE], want[PRESSURE]);
    return true;
}

static void probes_are_exact_up_to_walls_bodies_and_the_patch(void **state)
{
    lk_random random = {5};
    for (int i = 0; i < 20000; i++) {
        const double x = lk_random_uniform(&random, -0.02, 0.62);
        const double y = lk_random_uniform(&random, -0.02, 0.32);
        const bool fluid = x > 0 && x < 0.6 && y > 0 && y < 0.3 && hypot(x - 0.2, y - 0.15) > 0.04;
        lk_assert(check_probe(*state, x, y) == fluid, "(%g, %g) is on the wrong side", x, y);
    }
    for (int degrees = 0; degrees < 360; degrees++)
        assert_true(check_probe(*state, 0.2 + 0.04 * cos(degrees * M_PI / 180),
                                0.15 + 0.04 * sin(degrees * M_PI / 180)));
    double dp;
    lk_assert_ok(lk_lbm_sample_dp(*state, &dp, LK_ERR));
    assert_near(dp, -3000 * 0.08);
}

static void fields_cover_the_fluid_once(void **state)
{
    lk_scene scene = {0};
    lk_assert_ok(lk_lbm_view(*state, &scene, LK_ERR));
    assert_int_equal(scene.grid_count, 2);
    double area = 0, want[PROBE_COLUMNS];
    for (const lk_grid *grid = scene.grids; grid < scene.grids + 2; grid++) {
        const double *pressure = lk_arrays_find(&grid->fields, "pressure")->data;
        const double *vorticity = lk_arrays_find(&grid->fields, "vorticity")->data;
        for (size_t cell = 0; cell < grid->cells[0] * grid->cells[1]; cell++) {
            assert_true(!isnan(pressure[cell]) == !isnan(vorticity[cell]));
            if (isnan(pressure[cell]))
                continue;
            const size_t i = cell % grid->cells[0], j = cell / grid->cells[0];
            known_flow(grid->origin[0] + ((double)i + 0.5) * grid->spacing,
                       grid->origin[1] + ((double)j + 0.5) * grid->spacing, want);
            assert_true(fabs(pressure[cell] - want[PRESSURE]) <= 1e-6);
            assert_near(vorticity[cell], 4.0 + 3.0);
            area += grid->spacing * grid->spacing;
        }
    }
    lk_scene_free(&scene);
    assert_true(fabs(area - (0.6 * 0.3 - M_PI * 0.04 * 0.04)) <= 10 * 0.005 * 0.005);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(physical_values_become_lattice_ones),
        cmocka_unit_test(probes_are_exact_up_to_walls_bodies_and_the_patch),
        cmocka_unit_test(fields_cover_the_fluid_once)};
    return cmocka_run_group_tests(tests, begin, end);
}
