/* The solver against exact values. The negative controls make a staircase of the wall. */
#include "suite.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_SIZES = 3 };

/* Errors against resolution, and what is asked of them. */
typedef struct {
    const char *subject;
    size_t count;
    int radius[MAX_SIZES]; /* in cells, each twice the last */
    double least_order;
    double most_error; /* times (h / R)^2 */
    double error[MAX_SIZES];
} study;

/* Between the first and the last; on sizes that double, also the slope of a fit to three. */
static double order_of(const study *errors)
{
    const size_t last = errors->count - 1;
    return log2(errors->error[0] / errors->error[last]) / (double)last;
}

static lk_status judge_study(const study *errors, lk_error *err)
{
    if (!(order_of(errors) >= errors->least_order))
        return lk_fail(err, LK_ERR_CHECK, "%s converges at order %.2f, under %.1f", errors->subject,
                       order_of(errors), errors->least_order);
    for (size_t k = 0; k < errors->count; k++) {
        const double limit = errors->most_error / (errors->radius[k] * errors->radius[k]);
        if (!(errors->error[k] <= limit))
            return lk_fail(err, LK_ERR_CHECK, "%s is off by %.3g at R/h = %d, over %.3g",
                           errors->subject, errors->error[k], errors->radius[k], limit);
    }
    return LK_OK;
}

static void exhibit(const char *title, const study *studies, size_t count)
{
    lk_text columns = {0};
    lk_text_printf(&columns, "relative error");
    for (size_t k = 0; k < studies->count; k++)
        lk_text_printf(&columns, "|R/h = %d", studies->radius[k]);
    lk_text_printf(&columns, "|order");
    lk_exhibit *table = lk_result_table(lk_gate_result(), title, lk_text_string(&columns));
    lk_text_free(&columns);
    for (const study *errors = studies; errors < studies + count; errors++) {
        lk_exhibit_row(table, "s", errors->subject);
        for (size_t k = 0; k < errors->count; k++)
            lk_exhibit_cells(table, "f", errors->error[k]);
        lk_exhibit_cells(table, "f", order_of(errors));
    }
}

/* Where the centre lies within its cell. */
static const double offsets[][3] = {{0.13, 0.37, 0.71}, {0.5, 0.04, 0.29}, {0.83, 0.62, 0.45}};

/* Fluid inside a sphere of radius 1. A staircase keeps only the sign of the distance. */
static bed open_ball(bool on_gpu, int radius, const double offset[3], bool staircase)
{
    const int cells = 2 * radius + 4;
    const lk_scalar_grid grid = {{cells, cells, cells}, 1.0 / radius};
    lk_scalar_sphere sphere = {.radius = 1.0};
    for (int axis = 0; axis < 3; axis++)
        sphere.center[axis] = (radius + 1.5 + offset[axis]) * grid.spacing;
    const lk_scalar_solid solid = {.spheres = &sphere, .sphere_count = 1, .container = true};

    bed ball = {.device = open_device(on_gpu), .count = lk_scalar_cell_count(&grid)};
    ball.solver = new_solver(ball.device, &grid);
    double *distance = NULL;
    lk_assert_ok(lk_scalar_host_array(&grid, &distance, LK_ERR));
    lk_assert_ok(lk_scalar_solid_distance(&solid, &grid, distance, LK_ERR));
    for (size_t cell = 0; staircase && cell < ball.count; cell++)
        distance[cell] = copysign(0.5 * grid.spacing, distance[cell]);
    lk_assert_ok(lk_scalar_set_solid(ball.solver, distance, LK_ERR));
    free(distance);
    return ball;
}

static void measure_sphere(bool on_gpu, bool staircase, study *volume, study *area)
{
    for (size_t k = 0; k < volume->count; k++) {
        bed ball = open_ball(on_gpu, volume->radius[k], offsets[0], staircase);
        const lk_scalar_geometry_census census = bed_census(&ball).geometry;
        volume->error[k] = fabs(census.fluid_volume / (4.0 / 3.0 * M_PI) - 1.0);
        area->error[k] = fabs(census.wall_area / (4.0 * M_PI) - 1.0);
        lk_assert(staircase || census.two_sided == 0,
                  "a smooth sphere has %zu cells with two facets", census.two_sided);
        close_bed(&ball);
    }
}

void sphere_is_measured_at_second_order(void **state)
{
    const scale *size = *state;
    const int least = size->on_gpu ? 16 : 8;
    study both[] = {{"the volume", 3, {least, 2 * least, 4 * least}, 1.8, 2.0, {0}},
                    {"the area", 3, {least, 2 * least, 4 * least}, 1.8, 3.0, {0}}};
    measure_sphere(size->on_gpu, false, &both[0], &both[1]);
    lk_assert_ok(judge_study(&both[0], LK_ERR));
    lk_assert_ok(judge_study(&both[1], LK_ERR));
    exhibit("Volume and area of a sphere", both, LK_COUNT(both));
    lk_gate_note("order %.2f in volume and %.2f in area", order_of(&both[0]), order_of(&both[1]));

    both[0].count = both[1].count = 2;
    measure_sphere(size->on_gpu, true, &both[0], &both[1]);
    lk_assert_fails(judge_study(&both[1], LK_ERR), LK_ERR_CHECK, "the area converges at order");
}

/* The least root of x cot x = 1 - Bi, squared: the slowest rate of decay in a unit sphere. */
static double exact_rate(double biot)
{
    double low = 0.0, high = M_PI;
    for (int halving = 0; halving < 60; halving++) {
        const double middle = 0.5 * (low + high);
        *(middle / tan(middle) > 1.0 - biot ? &low : &high) = middle;
    }
    return low * low;
}

/* Backward Euler divides a mode by 1 + rate * dt, so the rate has no error from the time step, and
 * a long step soon leaves the slowest mode alone. */
static double measured_rate(const bed *ball, double biot)
{
    const double time_step = 20.0 / exact_rate(biot);
    const lk_scalar_wall wall = {isinf(biot) ? LK_SCALAR_DIRICHLET : LK_SCALAR_ROBIN, 0.0,
                                 isinf(biot) ? 0.0 : biot};
    lk_assert_ok(lk_scalar_set_time_step(ball->solver, time_step, LK_ERR));
    lk_assert_ok(lk_scalar_set_wall(ball->solver, "c", wall, LK_ERR));
    lk_assert_ok(lk_scalar_fill_field(ball->solver, "c", 1.0, LK_ERR));
    double rate = 0.0;
    for (int step = 0; step < 40; step++) {
        const double last = rate;
        lk_assert_ok(lk_scalar_advance(ball->solver, LK_ERR));
        const lk_scalar_budget budget = bed_budget(ball, "c");
        rate = -budget.d_mass / (budget.mass * time_step);
        /* To a hundredth of the error that this resolution is expected to leave. */
        if (fabs(rate - last) <= 1e-3 * pow(lk_scalar_get_grid(ball->solver)->spacing, 2.0) * rate)
            return rate;
    }
    lk_gate_fail("the rate of decay at Biot number %g did not settle", biot);
}

/* Each error is the root mean square over the offsets, since one alone may happen to be near 0. */
static void measure_decay(bool on_gpu, bool staircase, const double *biot, study *studies,
                          size_t count)
{
    lk_scalar_numerics numerics = lk_scalar_default_numerics();
    numerics.tolerance = on_gpu ? 1e-9 : 1e-7;
    const size_t offset_count = LK_COUNT(offsets);
    for (size_t k = 0; k < studies->count; k++)
        for (size_t offset = 0; offset < offset_count; offset++) {
            bed ball = open_ball(on_gpu, studies->radius[k], offsets[offset], staircase);
            lk_assert_ok(lk_scalar_set_numerics(ball.solver, &numerics, LK_ERR));
            lk_assert_ok(lk_scalar_add(ball.solver, "c", 1.0, LK_SCALAR_KOREN, LK_ERR));
            for (size_t wall = 0; wall < count; wall++) {
                const double error =
                    measured_rate(&ball, biot[wall]) / exact_rate(biot[wall]) - 1.0;
                double *sum = &studies[wall].error[k];
                *sum = hypot(offset ? *sum : 0.0, error / sqrt((double)offset_count));
            }
            close_bed(&ball);
        }
}

void decay_matches_the_eigenvalues(void **state)
{
    static const double biot[] = {1.0, 10.0, (double)INFINITY, 0.1, 100.0};
    static const char *const names[] = {"Bi = 1", "Bi = 10", "Dirichlet", "Bi = 0.1", "Bi = 100"};
    const scale *size = *state;
    const study plan = size->on_gpu ? (study){NULL, 3, {8, 16, 32}, 1.7, 2.0, {0}}
                                    : (study){NULL, 2, {6, 12}, 1.7, 2.0, {0}};
    const size_t count = size->on_gpu ? LK_COUNT(biot) : 3;
    study studies[LK_COUNT(biot)];
    for (size_t wall = 0; wall < count; wall++) {
        studies[wall] = plan;
        studies[wall].subject = names[wall];
    }
    measure_decay(size->on_gpu, false, biot, studies, count);
    exhibit("Slowest decay inside a sphere", studies, count);
    double least_order = (double)INFINITY, most_error = 0.0;
    for (size_t wall = 0; wall < count; wall++) {
        lk_assert_ok(judge_study(&studies[wall], LK_ERR));
        least_order = fmin(least_order, order_of(&studies[wall]));
        most_error = fmax(most_error, studies[wall].error[plan.count - 1]);
    }
    lk_gate_note("order %.2f or better for %zu walls, and within %.2g at R/h = %d", least_order,
                 count, most_error, plan.radius[plan.count - 1]);

    studies[0].count = 2;
    measure_decay(size->on_gpu, true, biot, studies, 1);
    lk_assert_fails(judge_study(&studies[0], LK_ERR), LK_ERR_CHECK, "converges at order");
}

/* Simple cubic arrays: Zick and Homsy, J. Fluid Mech. 115 (1982). */
typedef struct {
    double solid_fraction, drag_factor;
} tabulated;

static const tabulated zick_and_homsy[] = {{0.216, 7.442}, {0.125, 4.292}, {0.343, 15.4}};

/* The relative error of K = f L^3 / (6 pi mu R U) once a step changes that by under `settled`. */
static double drag_error(bool on_gpu, int cells, tabulated array, double min_wall_distance,
                         double settled)
{
    lk_scalar_sphere sphere = sphere_filling(array.solid_fraction);
    lk_scalar_case setup = sphere_case(cells, &sphere);
    setup.force[0] = 1.0;
    setup.time_step = 0.03;
    setup.numerics.min_wall_distance = min_wall_distance;
    setup.numerics.tolerance = setup.numerics.divergence_tolerance = 0.01 * settled;
    bed flowing = open_bed(&setup, on_gpu);
    double drag = 0.0;
    /* The drag may overshoot, and is steady for a moment where it turns. */
    for (int step = 0, calm = 0; calm < 3; step++) {
        lk_assert(step < 400, "the flow did not settle: the drag factor is %g", drag);
        const double last = drag;
        lk_assert_ok(lk_scalar_step_flow(flowing.solver, LK_ERR));
        drag = 1.0 / (6.0 * M_PI * sphere.radius * bed_census(&flowing).flow.mean_velocity[0]);
        calm = fabs(drag - last) <= settled * drag ? calm + 1 : 0;
    }
    close_bed(&flowing);
    return drag / array.drag_factor - 1.0;
}

static lk_status judge_drag(double error, lk_error *err)
{
    if (fabs(error) <= 0.01)
        return LK_OK;
    return lk_fail(err, LK_ERR_CHECK, "the drag is %+.2f%% off Zick and Homsy's", 100.0 * error);
}

/* Richardson's extrapolation for second order, from grids that a CPU solves in a moment. */
static double extrapolated_drag_error(double min_wall_distance)
{
    const double coarse = drag_error(false, 12, zick_and_homsy[0], min_wall_distance, 3e-4);
    const double fine = drag_error(false, 24, zick_and_homsy[0], min_wall_distance, 3e-4);
    return fine + (fine - coarse) / 3.0;
}

void drag_converges_to_zick_and_homsy(void **state)
{
    (void)state;
    const double error = extrapolated_drag_error(lk_scalar_default_numerics().min_wall_distance);
    lk_assert_ok(judge_drag(error, LK_ERR));
    lk_gate_note("%+.2f%% at solid fraction 0.216, extrapolated from 12 and 24 cells",
                 100.0 * error);
    lk_assert_fails(judge_drag(extrapolated_drag_error(1.0), LK_ERR), LK_ERR_CHECK, "off Zick");
}

void drag_is_within_one_percent(void **state)
{
    (void)state;
    double errors[LK_COUNT(zick_and_homsy)];
    for (size_t k = 0; k < LK_COUNT(zick_and_homsy); k++) {
        errors[k] = drag_error(true, 64, zick_and_homsy[k],
                               lk_scalar_default_numerics().min_wall_distance, 1e-5);
        lk_assert_ok(judge_drag(errors[k], LK_ERR));
    }
    lk_gate_note(
        "%+.2f%%, %+.2f%% and %+.2f%% on 64 cells at solid fractions 0.216, 0.125 and 0.343",
        100.0 * errors[0], 100.0 * errors[1], 100.0 * errors[2]);
    lk_assert_fails(judge_drag(drag_error(true, 64, zick_and_homsy[0], 1.0, 1e-5), LK_ERR),
                    LK_ERR_CHECK, "off Zick");
}
