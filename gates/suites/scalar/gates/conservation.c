/* What holds exactly, whatever the grid: no divergence, the budget, constants and bounds. Each gate
 * ends with its negative control, on the same solver and under the same verdict. */
#include "suite.h"

#include <lockstep/random.h>
#include <lockstep/scalar_math.h>

#include <math.h>
#include <stdlib.h>

/* Nearly inviscid flow slips along the walls, and so hurries through cut cells. It is frozen
 * after one step, and the time step is then chosen for this Courant number. */
static bed open_flowing_bed(void **state, lk_scalar_numerics numerics, double courant,
                            double *time_step)
{
    const scale *size = *state;
    lk_scalar_sphere sphere = sphere_filling(0.3);
    lk_scalar_case setup = sphere_case(size->on_gpu ? 64 : 20, &sphere);
    setup.viscosity = 1e-6;
    setup.force[0] = 30.0;
    setup.force[1] = 9.0;
    setup.force[2] = -5.0;
    setup.numerics = numerics;
    const bed flowing = open_bed(&setup, size->on_gpu);
    lk_assert_ok(lk_scalar_step(flowing.solver, LK_ERR));
    *time_step = setup.time_step * courant / bed_census(&flowing).advection.bulk_courant;
    lk_assert_ok(lk_scalar_set_time_step(flowing.solver, *time_step, LK_ERR));
    return flowing;
}

/* `number` is D dt / h^2. */
static void add_scalar(const bed *flowing, const char *name, double number, double time_step,
                       lk_scalar_advection advection)
{
    const double h = lk_scalar_get_grid(flowing->solver)->spacing;
    lk_assert_ok(
        lk_scalar_add(flowing->solver, name, number * h * h / time_step, advection, LK_ERR));
}

/* Slabs of 0 and 1 at a slant to every axis: jumps everywhere, at the walls too. */
static void set_stripes(const bed *flowing, const char *name)
{
    const size_t side = (size_t)lk_scalar_get_grid(flowing->solver)->cells[0];
    double *field = bed_field(flowing, name);
    for (size_t cell = 0; cell < flowing->count; cell++)
        field[cell] =
            (double)((2 * (cell % side) + cell / side % side + cell / side / side) / 7 % 2);
    lk_assert_ok(lk_scalar_set_field(flowing->solver, name, field, LK_ERR));
    free(field);
}

/* From the velocities themselves, and not the solver's own census. */
static lk_status judge_divergence(const bed *flowing, double *share, lk_error *err)
{
    const size_t side = (size_t)lk_scalar_get_grid(flowing->solver)->cells[0];
    double *outflow = calloc(flowing->count, sizeof *outflow);
    assert_non_null(outflow);
    double speed = 0.0, worst = 0.0;
    size_t stride = 1;
    for (lk_scalar_array axis = 0; axis < 3; axis++, stride *= side) {
        double *velocity = bed_array(flowing, axis);
        for (size_t cell = 0; cell < flowing->count; cell++) {
            const bool last = cell / stride % side == side - 1;
            outflow[cell] +=
                velocity[last ? cell - (side - 1) * stride : cell + stride] - velocity[cell];
            speed = lk_scalar_larger(speed, fabs(velocity[cell]));
        }
        free(velocity);
    }
    for (size_t cell = 0; cell < flowing->count; cell++)
        worst = lk_scalar_larger(worst, fabs(outflow[cell]));
    free(outflow);
    *share = worst / speed;
    /* The default tolerance, on a speed that the projection may have halved. */
    if (*share <= 2e-12)
        return LK_OK;
    return lk_fail(err, LK_ERR_CHECK, "a cell's net outflow is %.3g of the largest flux", *share);
}

static lk_scalar_numerics with_sloppy_projection(void)
{
    lk_scalar_numerics numerics = lk_scalar_default_numerics();
    numerics.divergence_tolerance = 1e-3;
    return numerics;
}

void flow_is_free_of_divergence(void **state)
{
    double time_step = 0.0, share = 0.0;
    bed flowing = open_flowing_bed(state, lk_scalar_default_numerics(), 0.5, &time_step);
    lk_assert_ok(judge_divergence(&flowing, &share, LK_ERR));
    lk_assert_ok(lk_scalar_set_fluid(flowing.solver, 1.0, 1.0, LK_ERR));
    lk_assert_ok(lk_scalar_step_flow(flowing.solver, LK_ERR));
    lk_assert_ok(judge_divergence(&flowing, &share, LK_ERR));
    lk_gate_note("net outflows are at most %.2g of the largest flux", share);
    close_bed(&flowing);

    flowing = open_flowing_bed(state, with_sloppy_projection(), 0.5, &time_step);
    lk_assert_fails(judge_divergence(&flowing, &share, LK_ERR), LK_ERR_CHECK, "net outflow");
    close_bed(&flowing);
}

static double mass_of(const bed *flowing, const char *name)
{
    double *kappa = bed_array(flowing, LK_SCALAR_KAPPA), *field = bed_field(flowing, name);
    long double mass = 0.0L;
    for (size_t cell = 0; cell < flowing->count; cell++)
        mass += (long double)kappa[cell] * field[cell];
    free(kappa);
    free(field);
    return (double)mass * pow(lk_scalar_get_grid(flowing->solver)->spacing, 3.0);
}

/* The masses come from the fields, so a budget that only agrees with itself does not pass. */
static lk_status judge_budget(lk_scalar_budget budget, double before, double after,
                              double time_step, double *worst, lk_error *err)
{
    const double supplied = time_step * (budget.wall_in + budget.source_in) - budget.defect;
    const double errors[] = {after - before - supplied, budget.identity_error, budget.mass - after,
                             budget.d_mass - (after - before)};
    for (size_t k = 0; k < LK_COUNT(errors); k++)
        *worst = lk_scalar_larger(*worst, fabs(errors[k]) / after);
    if (*worst <= 1e-13)
        return LK_OK;
    return lk_fail(err, LK_ERR_CHECK, "the budget is off by %.3g of the mass", *worst);
}

void budget_closes(void **state)
{
    static const lk_scalar_wall walls[] = {{LK_SCALAR_NEUMANN, 0.2, 0.0},
                                           {LK_SCALAR_DIRICHLET, 2.0, 0.0},
                                           {LK_SCALAR_ROBIN, -1.0, 0.3}};
    static const double tolerances[] = {1e-12, 1e-2};
    double time_step = 0.0, worst = 0.0, before = 0.0, after = 0.0;
    lk_scalar_numerics numerics = lk_scalar_default_numerics();
    numerics.small_cell_courant = 0.3;
    numerics.divergence_tolerance = 1e-6;
    bed flowing = open_flowing_bed(state, numerics, 2.5, &time_step);
    add_scalar(&flowing, "c", 1.0, time_step, LK_SCALAR_KOREN);
    set_stripes(&flowing, "c");
    lk_assert_ok(lk_scalar_set_source(flowing.solver, "c", 0.7, LK_ERR));
    for (size_t turn = 0; turn < LK_COUNT(tolerances) * LK_COUNT(walls); turn++) {
        numerics.tolerance = tolerances[turn / LK_COUNT(walls)];
        lk_assert_ok(lk_scalar_set_numerics(flowing.solver, &numerics, LK_ERR));
        lk_assert_ok(
            lk_scalar_set_wall(flowing.solver, "c", walls[turn % LK_COUNT(walls)], LK_ERR));
        before = mass_of(&flowing, "c");
        lk_assert_ok(lk_scalar_advance(flowing.solver, LK_ERR));
        after = mass_of(&flowing, "c");
        lk_assert_ok(
            judge_budget(bed_budget(&flowing, "c"), before, after, time_step, &worst, LK_ERR));
    }
    assert_true(bed_census(&flowing).advection.small_cells > 0);
    assert_int_equal(bed_census(&flowing).advection.stretches, 2);
    lk_gate_note("closes to %.2g of the mass, with each kind of wall, solved well and badly",
                 worst);

    lk_scalar_budget forgetful = bed_budget(&flowing, "c");
    forgetful.defect = 0.0;
    lk_assert_fails(judge_budget(forgetful, before, after, time_step, &worst, LK_ERR), LK_ERR_CHECK,
                    "is off by");
    close_bed(&flowing);
}

/* How far any scalar got outside its range. */
typedef struct {
    double low, high;
    double distance;
    int step;
    size_t scalar, cell;
} excursion;

static excursion watch_range(const bed *flowing, int steps, double low, double high)
{
    excursion worst = {.low = low, .high = high};
    double *unknown = bed_array(flowing, LK_SCALAR_UNKNOWN);
    for (int step = 1; step <= steps; step++) {
        lk_assert_ok(lk_scalar_advance(flowing->solver, LK_ERR));
        for (size_t index = 0; index < lk_scalar_count(flowing->solver); index++) {
            double *field = bed_field(flowing, lk_scalar_name(flowing->solver, index));
            for (size_t cell = 0; cell < flowing->count; cell++) {
                const double distance = lk_scalar_larger(low - field[cell], field[cell] - high);
                if (unknown[cell] != 0.0 && (distance > worst.distance || isnan(distance)))
                    worst = (excursion){low, high, distance, step, index, cell};
            }
            free(field);
        }
    }
    free(unknown);
    return worst;
}

static lk_status judge_range(excursion worst, lk_error *err)
{
    if (worst.distance <= lk_scalar_default_numerics().tolerance)
        return LK_OK;
    return lk_fail(err, LK_ERR_CHECK, "step %d: scalar %zu is %.3g outside %g to %g in cell %zu",
                   worst.step, worst.scalar, worst.distance, worst.low, worst.high, worst.cell);
}

static excursion carry_constant(void **state, lk_scalar_wall wall)
{
    double time_step = 0.0;
    bed flowing = open_flowing_bed(state, with_sloppy_projection(), 0.5, &time_step);
    add_scalar(&flowing, "c", 0.1, time_step, LK_SCALAR_KOREN);
    lk_assert_ok(lk_scalar_set_wall(flowing.solver, "c", wall, LK_ERR));
    lk_assert_ok(lk_scalar_fill_field(flowing.solver, "c", 1.0, LK_ERR));
    const excursion worst = watch_range(&flowing, 5, 1.0, 1.0);
    close_bed(&flowing);
    return worst;
}

void constant_stays_constant(void **state)
{
    const excursion worst = carry_constant(state, (lk_scalar_wall){0});
    lk_assert_ok(judge_range(worst, LK_ERR));
    lk_gate_note("1 stays within %.2g of itself, even in a badly projected flow", worst.distance);

    const excursion leaking = carry_constant(state, (lk_scalar_wall){.value = 1e-6});
    lk_assert_fails(judge_range(leaking, LK_ERR), LK_ERR_CHECK, "outside 1 to 1");
}

/* Jumps from 0 to 1, at each kind of wall. */
static excursion carry_stripes(void **state, double courant, int steps)
{
    static const struct {
        const char *name;
        double number;
        lk_scalar_advection advection;
        lk_scalar_wall wall;
    } scalars[] = {{"koren", 0.0, LK_SCALAR_KOREN, {0}},
                   {"upwind", 0.05, LK_SCALAR_UPWIND, {0}},
                   {"absorbed", 0.02, LK_SCALAR_KOREN, {LK_SCALAR_DIRICHLET, 0.0, 0.0}},
                   {"heated", 5.0, LK_SCALAR_KOREN, {LK_SCALAR_DIRICHLET, 1.0, 0.0}},
                   {"reacting", 0.1, LK_SCALAR_KOREN, {LK_SCALAR_ROBIN, 0.0, 1.0}}};
    double time_step = 0.0;
    bed flowing = open_flowing_bed(state, lk_scalar_default_numerics(), courant, &time_step);
    for (size_t k = 0; k < LK_COUNT(scalars); k++) {
        add_scalar(&flowing, scalars[k].name, scalars[k].number, time_step, scalars[k].advection);
        lk_assert_ok(lk_scalar_set_wall(flowing.solver, scalars[k].name, scalars[k].wall, LK_ERR));
        set_stripes(&flowing, scalars[k].name);
    }
    const excursion worst = watch_range(&flowing, steps, 0.0, 1.0);
    assert_true(fabs(bed_census(&flowing).advection.bulk_courant - courant) <= 1e-12);
    close_bed(&flowing);
    return worst;
}

/* Noise for a distance leaves slivers that the flow passes through many times in a sub-step. */
static excursion carry_through_slivers(void **state, double small_cell_courant)
{
    const scale *size = *state;
    const lk_scalar_grid grid = {{12, 11, 10}, 1.0};
    bed rough = {.device = open_device(size->on_gpu), .count = lk_scalar_cell_count(&grid)};
    lk_scalar_solver *solver = rough.solver = new_solver(rough.device, &grid);
    lk_scalar_numerics numerics = lk_scalar_default_numerics();
    numerics.small_cell_courant = small_cell_courant;
    double *noise = NULL;
    lk_random random = {3};
    lk_assert_ok(lk_scalar_host_array(&grid, &noise, LK_ERR));
    for (size_t cell = 0; cell < rough.count; cell++)
        noise[cell] = lk_random_below(&random, 4) ? lk_random_uniform(&random, 0.0, 0.1) : -1.0;
    lk_assert_ok(lk_scalar_set_solid(solver, noise, LK_ERR));
    free(noise);
    lk_assert_ok(lk_scalar_set_numerics(solver, &numerics, LK_ERR));
    lk_assert_ok(lk_scalar_set_fluid(solver, 1.0, 1e-9, LK_ERR));
    lk_assert_ok(lk_scalar_set_body_force(solver, (double[]){0.6, -0.4, 0.2}, LK_ERR));
    lk_assert_ok(lk_scalar_step_flow(solver, LK_ERR));
    lk_assert_ok(lk_scalar_add(solver, "c", 0.0, LK_SCALAR_KOREN, LK_ERR));
    double *field = bed_field(&rough, "c");
    for (size_t cell = 0; cell < rough.count; cell++)
        field[cell] = (double)lk_random_below(&random, 2);
    lk_assert_ok(lk_scalar_set_field(solver, "c", field, LK_ERR));
    free(field);
    const excursion worst = watch_range(&rough, 2, 0.0, 1.0);
    close_bed(&rough);
    return worst;
}

void scalar_keeps_its_bounds(void **state)
{
    const excursion runs[] = {
        carry_stripes(state, 0.45, 3), carry_stripes(state, 1.39, 2), carry_stripes(state, 4.5, 1),
        carry_through_slivers(state, lk_scalar_default_numerics().small_cell_courant)};
    double worst = 0.0;
    for (size_t k = 0; k < LK_COUNT(runs); k++) {
        lk_assert_ok(judge_range(runs[k], LK_ERR));
        worst = fmax(worst, runs[k].distance);
    }
    lk_gate_note(
        "jumps from 0 to 1 overshoot by at most %.2g, at every kind of wall and at Courant "
        "numbers up to 4.5",
        worst);

    const excursion all_explicit = carry_through_slivers(state, 1e9);
    lk_assert_fails(judge_range(all_explicit, LK_ERR), LK_ERR_CHECK, "outside 0 to 1");
}
