/* The device against the oracle, bit for bit: arrays, fields, diagnostics and iteration counts. */
#include "suite.h"

#include <lockstep/parity.h>
#include <lockstep/random.h>
#include <lockstep/scalar_oracle.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    lk_stepper on_device, oracle;
    lk_parity_outcome outcome;
} pair;

static pair open_pair(const lk_scalar_case *for_device, const lk_scalar_case *for_oracle)
{
    pair both = {0};
    lk_assert_ok(lk_scalar_stepper(for_device, lk_scalar_open, &both.on_device, LK_ERR));
    lk_assert_ok(lk_scalar_stepper(for_oracle, lk_scalar_oracle_create, &both.oracle, LK_ERR));
    return both;
}

static bed device_side(const pair *both)
{
    return (bed){.solver = lk_scalar_stepper_solver(&both->on_device)};
}

static lk_status compare(pair *both, uint64_t steps, lk_error *err)
{
    return lk_parity_run(&both->on_device, &both->oracle, (lk_parity_plan){.steps = steps},
                         &both->outcome, err);
}

static void close_pair(const pair *both)
{
    both->on_device.destroy(both->on_device.self);
    both->oracle.destroy(both->oracle.self);
}

static lk_scalar_case read_bed(void)
{
    lk_scalar_case setup;
    lk_assert_ok(lk_scalar_case_read(lk_gate_fixture("cases/scalar-bed.json"), &setup, LK_ERR));
    return setup;
}

/* Returns the census of the last step. `golden` may be NULL. */
static lk_scalar_census assert_parity(const lk_scalar_case *setup, uint64_t steps,
                                      const char *golden)
{
    pair both = open_pair(setup, setup);
    lk_assert_ok(compare(&both, steps, LK_ERR));
    if (golden)
        lk_gate_golden(golden, both.outcome.checksum);
    lk_gate_note("%" PRIu64 " values have the same bits over %" PRIu64 " steps",
                 both.outcome.values, steps);
    const bed stepped = device_side(&both);
    const lk_scalar_census census = bed_census(&stepped);
    close_pair(&both);
    return census;
}

void parity_with_every_wall(void **state)
{
    (void)state;
    lk_scalar_case setup = read_bed();
    const lk_scalar_census census = assert_parity(&setup, 2, "bed");
    /* Parity says nothing of code that the case does not reach. */
    assert_true(census.advection.small_cells > 0);
    assert_true(census.geometry.thin_solids > 0);
    assert_true(census.geometry.two_sided > census.geometry.thin_solids);
    assert_true(census.geometry.sealed > 0);
    lk_scalar_case_free(&setup);
}

static const lk_scalar_description absorbed = {.name = "c",
                                               .diffusivity = 0.5,
                                               .wall = {.kind = LK_SCALAR_DIRICHLET},
                                               .initial = 1.0,
                                               .noise = 0.5,
                                               .seed = 7};

static lk_scalar_case viscous_case(int cells, lk_scalar_sphere *sphere)
{
    *sphere = (lk_scalar_sphere){{0.513, 0.479, 0.507}, 0.37};
    lk_scalar_case setup = sphere_case(cells, sphere);
    setup.force[0] = 30.0;
    setup.force[1] = -9.0;
    setup.scalars[setup.scalar_count++] = absorbed;
    return setup;
}

void parity_in_viscous_flow(void **state)
{
    (void)state;
    lk_scalar_sphere sphere;
    lk_scalar_case setup = viscous_case(9, &sphere);
    setup.viscosity = 20.0; /* enough for the viscous solves to use coarse grids */
    setup.force[0] *= 20.0;
    setup.scalars[0].wall = (lk_scalar_wall){.kind = LK_SCALAR_NEUMANN, .value = -3.0};
    assert_parity(&setup, 2, "viscous");
}

/* Stencils wrap round such axes more than once. */
void parity_on_the_least_grids(void **state)
{
    (void)state;
    static const int grids[][3] = {{2, 2, 2}, {7, 2, 3}, {2, 5, 6}};
    for (size_t index = 0; index < LK_COUNT(grids); index++) {
        lk_scalar_sphere sphere;
        lk_scalar_case setup = viscous_case(4, &sphere);
        sphere = (lk_scalar_sphere){{0.13, 0.11, 0.16}, 0.22};
        for (int axis = 0; axis < 3; axis++)
            setup.grid.cells[axis] = grids[index][axis];
        assert_true(assert_parity(&setup, 1, NULL).geometry.facets > 0);
    }
}

/* More tiles than a block has threads, so that every stage of a sum is at work. */
void parity_on_a_large_grid(void **state)
{
    (void)state;
    lk_scalar_case setup = read_bed();
    setup.grid = (lk_scalar_grid){{97, 70, 51}, 0.02};
    setup.time_step = 0.008;
    assert_true(assert_parity(&setup, 2, NULL).advection.small_cells > 0);
    lk_scalar_case_free(&setup);
}

void parity_rejects_a_last_bit_and_an_iteration(void **state)
{
    (void)state;
    lk_scalar_sphere sphere;
    lk_scalar_case setup = viscous_case(8, &sphere);
    setup.schedule.frozen = true;
    lk_scalar_case altered = setup;
    altered.scalars[0].diffusivity = nextafter(absorbed.diffusivity, 1.0);
    pair both = open_pair(&altered, &setup);
    lk_assert_fails(compare(&both, 1, LK_ERR), LK_ERR_CHECK, "step 1: c");
    close_pair(&both);

    both = open_pair(&setup, &setup);
    lk_assert_ok(compare(&both, 1, LK_ERR));
    lk_arrays got = {0}, want = {0};
    lk_assert_ok(both.on_device.read(both.on_device.self, &got, LK_ERR));
    lk_assert_ok(both.oracle.read(both.oracle.self, &want, LK_ERR));
    const lk_array *counts = lk_arrays_find(&got, "Krylov iterations");
    double *of_scalar = (double *)counts->data + lk_array_count(counts) - 1;
    const bed stepped = device_side(&both);
    assert_int_equal(*of_scalar, bed_budget(&stepped, "c").krylov.iterations);
    *of_scalar += 1.0;
    lk_assert_fails(lk_compare_sets(&got, &want, NULL, NULL, LK_ERR), LK_ERR_CHECK,
                    "Krylov iterations");
    lk_arrays_free(&got);
    lk_arrays_free(&want);
    close_pair(&both);
}

/* The same calls of the C interface go to both: [0] is the device and [1] the oracle. */
static lk_status compare_beds(const bed both[2], lk_error *err)
{
    lk_arrays got = {0}, want = {0};
    lk_assert_ok(lk_scalar_read_state(both[0].solver, &got, LK_ERR));
    lk_assert_ok(lk_scalar_read_state(both[1].solver, &want, LK_ERR));
    const lk_status status = lk_compare_sets(&got, &want, NULL, NULL, err);
    lk_arrays_free(&got);
    lk_arrays_free(&want);
    return status;
}

/* Noise for a distance makes every kind of cell. Settings and scalars change between the steps. */
static bed stir_rough_bed(lk_device *device, uint64_t seed, double last_time_step)
{
    lk_random random = {seed};
    lk_scalar_grid grid = {.spacing = 1.0};
    for (int axis = 0; axis < 3; axis++)
        grid.cells[axis] = 3 + (int)lk_random_below(&random, 4);
    const bed rough = {.solver = new_solver(device, &grid), .count = lk_scalar_cell_count(&grid)};
    lk_scalar_solver *solver = rough.solver;
    double *noise = NULL;
    lk_assert_ok(lk_scalar_host_array(&grid, &noise, LK_ERR));
    for (size_t cell = 0; cell < rough.count; cell++) {
        noise[cell] = lk_random_uniform(&random, -0.8, 1.2);
        if (seed % 2) /* exact zeros and ties */
            noise[cell] = round(2.0 * noise[cell]);
    }
    lk_assert_ok(lk_scalar_set_solid(solver, noise, LK_ERR));
    lk_assert_ok(lk_scalar_set_body_force(solver, (double[]){3.0, -2.0, 1.0}, LK_ERR));
    lk_assert_ok(lk_scalar_add(solver, "early", 0.3, LK_SCALAR_KOREN, LK_ERR));
    const lk_scalar_wall wall = {(lk_scalar_wall_kind)(seed % 3), 0.5, 2.0};
    lk_assert_ok(lk_scalar_set_wall(solver, "early", wall, LK_ERR));
    lk_assert_ok(lk_scalar_step(solver, LK_ERR));

    lk_assert_ok(lk_scalar_add(solver, "late", 9.0, LK_SCALAR_UPWIND, LK_ERR));
    lk_assert_ok(lk_scalar_set_field(solver, "late", noise, LK_ERR));
    lk_assert_ok(lk_scalar_set_array(solver, LK_SCALAR_VELOCITY_Y, noise, LK_ERR));
    lk_scalar_numerics numerics = lk_scalar_default_numerics();
    numerics.small_cell_courant = seed % 2 ? 0.1 : numerics.small_cell_courant;
    lk_assert_ok(lk_scalar_set_numerics(solver, &numerics, LK_ERR));
    lk_assert_ok(lk_scalar_set_time_step(solver, last_time_step, LK_ERR));
    lk_assert_ok(lk_scalar_advance(solver, LK_ERR));
    free(noise);
    return rough;
}

void parity_in_rough_beds(void **state)
{
    (void)state;
    const uint64_t seeds = lk_gate_on_gpu() ? 60 : 6;
    lk_device *device = open_device(true);
    size_t small_cells = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        bed both[2] = {stir_rough_bed(device, seed, 0.5), stir_rough_bed(NULL, seed, 0.5)};
        lk_assert(compare_beds(both, LK_ERR) == LK_OK, "seed %" PRIu64 ": %s", seed,
                  LK_ERR->message);
        small_cells += bed_census(&both[0]).advection.small_cells;

        /* Negative control: the last time step is one bit longer. */
        close_bed(&both[1]);
        both[1] = stir_rough_bed(NULL, seed, nextafter(0.5, 1.0));
        lk_assert_fails(compare_beds(both, LK_ERR), LK_ERR_CHECK, "early");
        close_bed(&both[0]);
        close_bed(&both[1]);
    }
    lk_device_close(device);
    assert_true(small_cells > 0);
    lk_gate_note("%" PRIu64 " seeded beds, with small cells", seeds);
}

enum { NO_CHANGE, TIME_STEP, SMALL_CELL_COURANT, VELOCITY, CHANGES };

static void change_and_advance(const bed *opened, int change)
{
    lk_scalar_numerics numerics = lk_scalar_default_numerics();
    numerics.small_cell_courant = 0.01;
    double *velocity = bed_array(opened, LK_SCALAR_VELOCITY_Y);
    for (size_t cell = 0; cell < opened->count; cell++)
        velocity[cell] *= 9.0;
    if (change == TIME_STEP)
        lk_assert_ok(lk_scalar_set_time_step(opened->solver, 0.3, LK_ERR));
    if (change == SMALL_CELL_COURANT)
        lk_assert_ok(lk_scalar_set_numerics(opened->solver, &numerics, LK_ERR));
    if (change == VELOCITY)
        lk_assert_ok(lk_scalar_set_array(opened->solver, LK_SCALAR_VELOCITY_Y, velocity, LK_ERR));
    free(velocity);
    lk_assert_ok(lk_scalar_advance(opened->solver, LK_ERR));
}

/* The device keeps its survey of the flow from one advance to the next; the oracle does not. */
void parity_as_the_flow_and_settings_change(void **state)
{
    (void)state;
    lk_scalar_sphere sphere;
    lk_scalar_case setup = viscous_case(6, &sphere);
    setup.scalars[0].diffusivity = 0.01;
    bed both[2] = {open_bed(&setup, true), open_bed(&setup, false)};
    for (int side = 0; side < 2; side++)
        lk_assert_ok(lk_scalar_step(both[side].solver, LK_ERR));
    for (int change = NO_CHANGE; change < CHANGES; change++) {
        const lk_scalar_advection_census before = bed_census(&both[1]).advection;
        for (int side = 0; side < 2; side++)
            change_and_advance(&both[side], change);
        lk_assert_ok(compare_beds(both, LK_ERR));
        /* Negative control: the old survey would not have done. */
        const lk_scalar_advection_census after = bed_census(&both[1]).advection;
        assert_int_equal(change != NO_CHANGE, before.bulk_courant != after.bulk_courant ||
                                                  before.small_cells != after.small_cells);
    }
    assert_true(bed_census(&both[0]).advection.stretches > 1);
    close_bed(&both[0]);
    close_bed(&both[1]);
    lk_gate_note("after a new time step, small_cell_courant and velocity");
}

static void limit_iterations(const bed *opened, int iterations)
{
    lk_scalar_numerics numerics = lk_scalar_default_numerics();
    numerics.max_iterations = iterations;
    lk_assert_ok(lk_scalar_set_numerics(opened->solver, &numerics, LK_ERR));
}

void unconverged_solve_is_an_error(void **state)
{
    (void)state;
    lk_scalar_sphere sphere;
    const lk_scalar_case setup = viscous_case(6, &sphere);
    bed both[2] = {open_bed(&setup, false), open_bed(&setup, false)};
    lk_assert_ok(lk_scalar_advance(both[1].solver, LK_ERR));
    const int needed = bed_budget(&both[1], "c").krylov.iterations;
    limit_iterations(&both[0], needed - 1);
    lk_error on_oracle;
    assert_int_equal(lk_scalar_advance(both[0].solver, &on_oracle), LK_ERR_CHECK);
    assert_non_null(strstr(on_oracle.message, "did not converge"));
    close_bed(&both[0]);

    both[0] = open_bed(&setup, true);
    limit_iterations(&both[0], needed - 1);
    lk_assert_fails(lk_scalar_advance(both[0].solver, LK_ERR), LK_ERR_CHECK, on_oracle.message);
    /* With one iteration more it is a result, and the failure has left no trace in it. */
    limit_iterations(&both[0], needed);
    lk_assert_ok(lk_scalar_advance(both[0].solver, LK_ERR));
    lk_assert_ok(compare_beds(both, LK_ERR));

    limit_iterations(&both[0], 1);
    lk_assert_fails(lk_scalar_step(both[0].solver, LK_ERR), LK_ERR_CHECK,
                    "the viscous solve did not converge");
    lk_assert_fails(lk_scalar_advance(both[0].solver, LK_ERR), LK_ERR_STATE, "the flow was lost");
    close_bed(&both[0]);
    close_bed(&both[1]);
    lk_gate_note("refused after %d iterations with the oracle's words, and right after %d",
                 needed - 1, needed);
}

void parity_rejects_altered_kernels(void **state)
{
    (void)state;
    const char *const least = "parity_on_the_least_grids", *const rough = "parity_in_rough_beds";
    const lk_gate_mutant mutants[] = {
        {least, "lk_scalar_apertures", "div.rn.f64", "div.rz.f64", "step 0: "},
        {least, "lk_scalar_project", "mul.rn.f64", "mul.rz.f64", "step 1: "},
        {least, "lk_scalar_advect", "mul.rn.f64", "mul.rz.f64", "step 1: "},
        {"parity_in_viscous_flow", "lk_scalar_sweep", "mul.rn.f64", "mul.rz.f64", "step 1: "},
        {"parity_with_every_wall", "lk_scalar_pose_diffusion", "mul.rn.f64", "mul.rz.f64",
         "step 1: "},
        {rough, "lk_scalar_mix", "div.rn.f64", "div.rz.f64", ": early"}};
    for (size_t i = 0; i < LK_COUNT(mutants); i++)
        lk_gate_rejects_mutant(&mutants[i]);
    lk_gate_note("another rounding in each of %zu kernels", LK_COUNT(mutants));
}
