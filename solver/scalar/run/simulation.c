/* A case under the run loop: its histories, fields, checkpoints and metrics. */
#include "range.h"
#include "state.h"

#include <lockstep/scalar_transport.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STEP, TIME, STAMPS };
enum { MEAN_VELOCITY = STAMPS, COURANT = STAMPS + 5, FLOW_COLUMNS = STAMPS + 8 };
enum { MEAN, MASS, D_MASS, WALL_IN, IDENTITY_ERROR, ITERATIONS, SCALAR_COLUMNS };
enum { MAX_BUDGET_COLUMNS = STAMPS + SCALAR_COLUMNS * LK_SCALAR_MAX_SCALARS };
enum { FLOW_HISTORY, BUDGET_HISTORY };

static const char *const flow_names[FLOW_COLUMNS] = {
    "step",         "time",           "mean_velocity_x", "mean_velocity_y", "mean_velocity_z",
    "max_velocity", "max_divergence", "courant",         "small_cells",     "pressure_iterations"};
static const char *const scalar_names[SCALAR_COLUMNS] = {"mean",    "mass",           "d_mass",
                                                         "wall_in", "identity_error", "iterations"};

typedef struct {
    lk_scalar_solver *solver;
    lk_scalar_schedule schedule;
    uint64_t record_every, stepped; /* the second counts for `step` alone */
    double time_step, viscosity, force[3];
    double radius; /* of the solid, if that is one sphere; else 0 */
    lk_scalar_range ranges[LK_SCALAR_MAX_SCALARS];

    /* Of the last step, whether or not it was recorded. The budget's columns come item by item. */
    double flow_row[FLOW_COLUMNS];
    double budget_row[MAX_BUDGET_COLUMNS];
    const char *budget_names[MAX_BUDGET_COLUMNS];
    char budget_text[MAX_BUDGET_COLUMNS][64];
} running;

static size_t column_of(const running *run, size_t item, size_t scalar)
{
    return STAMPS + item * lk_scalar_count(run->solver) + scalar;
}

static size_t budget_columns(const running *run)
{
    return column_of(run, SCALAR_COLUMNS, 0);
}

static lk_status take_rows(running *run, uint64_t step, lk_error *err)
{
    lk_scalar_census census;
    LK_TRY(lk_scalar_get_census(run->solver, &census, err));
    const lk_scalar_flow_census *flow = &census.flow;
    double *row = run->flow_row;
    row[STEP] = (double)step;
    row[TIME] = (double)step * run->time_step;
    memcpy(run->budget_row, row, STAMPS * sizeof *row);
    const double measured[FLOW_COLUMNS - STAMPS] = {flow->mean_velocity[0],
                                                    flow->mean_velocity[1],
                                                    flow->mean_velocity[2],
                                                    flow->max_velocity,
                                                    flow->max_divergence,
                                                    census.advection.bulk_courant,
                                                    (double)census.advection.small_cells,
                                                    flow->pressure_iterations};
    /* A resumed solver has no census of a flow that it never stepped; the saved row stands. */
    if (step == 1 || !run->schedule.frozen)
        memcpy(row + STAMPS, measured, sizeof measured);

    for (size_t index = 0; index < lk_scalar_count(run->solver); index++) {
        lk_scalar_budget own;
        LK_TRY(lk_scalar_get_budget(run->solver, lk_scalar_name(run->solver, index), &own, err));
        const double items[SCALAR_COLUMNS] = {own.mass / census.geometry.fluid_volume,
                                              own.mass,
                                              own.d_mass,
                                              own.wall_in,
                                              own.identity_error,
                                              own.krylov.iterations};
        for (size_t item = 0; item < SCALAR_COLUMNS; item++)
            run->budget_row[column_of(run, item, index)] = items[item];
    }
    return LK_OK;
}

static lk_status advance(void *self, uint64_t done, uint64_t steps, lk_history *histories,
                         lk_error *err)
{
    running *run = self;
    for (uint64_t step = done + 1; step <= done + steps; step++) {
        lk_status status = lk_scalar_take_step(run->solver, run->schedule, step - 1, err);
        if (status == LK_OK)
            status = lk_scalar_ranges_check(run->solver, run->ranges, err);
        if (status != LK_OK) {
            lk_error_prefix(err, "in step %llu", (unsigned long long)step);
            return status;
        }
        LK_TRY(take_rows(run, step, err));
        if (step % run->record_every != 0)
            continue;
        LK_TRY(lk_history_append(&histories[FLOW_HISTORY], run->flow_row, 1, err));
        if (lk_scalar_count(run->solver) > 0)
            LK_TRY(lk_history_append(&histories[BUDGET_HISTORY], run->budget_row, 1, err));
    }
    return LK_OK;
}

static lk_status take_steps(void *self, uint64_t steps, lk_error *err)
{
    running *run = self;
    for (; steps > 0; steps--, run->stepped++)
        LK_TRY(lk_scalar_take_step(run->solver, run->schedule, run->stepped, err));
    return LK_OK;
}

static lk_status read_state(void *self, lk_arrays *state, lk_error *err)
{
    return lk_scalar_read_state(((running *)self)->solver, state, err);
}

/* Every step has checked that its values are finite and in bounds. The totals may still overflow.
 */
static lk_status health(void *self, lk_error *err)
{
    const running *run = self;
    for (size_t column = 0; column < budget_columns(run); column++)
        if (!isfinite(run->budget_row[column]))
            return lk_fail(err, LK_ERR_CHECK, "%s is %g", run->budget_names[column],
                           run->budget_row[column]);
    return LK_OK;
}

/* Averages each component from the faces to the centres. */
static lk_status view_velocity(lk_scalar_solver *solver, lk_grid *grid, double *faces,
                               lk_error *err)
{
    const size_t count = lk_scalar_cell_count(lk_scalar_get_grid(solver));
    double *velocity = NULL;
    LK_TRY(lk_grid_add(grid, "velocity", 3, &velocity, err));
    for (size_t axis = 0, stride = 1; axis < 3; stride *= grid->cells[axis++]) {
        LK_TRY(lk_scalar_get_array(solver, (lk_scalar_array)axis, faces, err));
        const size_t period = stride * grid->cells[axis];
        for (size_t cell = 0; cell < count; cell++) {
            const size_t above = cell - cell % period + (cell + stride) % period;
            velocity[3 * cell + axis] = 0.5 * (faces[cell] + faces[above]);
        }
    }
    return LK_OK;
}

static lk_status view_fields(lk_scalar_solver *solver, lk_grid *grid, double *work, lk_error *err)
{
    double *values = NULL;
    for (size_t index = 0; index < lk_scalar_count(solver); index++) {
        LK_TRY(lk_grid_add(grid, lk_scalar_name(solver, index), 1, &values, err));
        LK_TRY(lk_scalar_get_field(solver, lk_scalar_name(solver, index), values, err));
    }
    /* A failed flow step leaves no flow to show; the rest may still tell why it failed. */
    LK_TRY(lk_grid_add(grid, "pressure", 1, &values, err));
    const lk_status flow = lk_scalar_get_array(solver, LK_SCALAR_PRESSURE, values, err);
    if (flow != LK_OK && flow != LK_ERR_STATE)
        return flow;

    const size_t count = lk_scalar_cell_count(lk_scalar_get_grid(solver));
    LK_TRY(lk_scalar_get_array(solver, LK_SCALAR_UNKNOWN, work, err));
    for (size_t field = 0; field < grid->fields.count; field++)
        for (size_t cell = 0; cell < count; cell++)
            if (work[cell] == 0.0)
                ((double *)grid->fields.items[field].data)[cell] = (double)NAN;

    if (flow == LK_OK)
        LK_TRY(view_velocity(solver, grid, work, err));
    LK_TRY(lk_grid_add(grid, "kappa", 1, &values, err));
    return lk_scalar_get_array(solver, LK_SCALAR_KAPPA, values, err);
}

static lk_status view(void *self, lk_scene *scene, lk_error *err)
{
    lk_scalar_solver *solver = ((running *)self)->solver;
    const lk_scalar_grid *box = lk_scalar_get_grid(solver);
    lk_grid *grid = &scene->grids[scene->grid_count++];
    grid->name = "bed";
    grid->rank = 3;
    grid->spacing = box->spacing;
    for (int axis = 0; axis < 3; axis++)
        grid->cells[axis] = (size_t)box->cells[axis];
    scene->pictured = lk_scalar_count(solver) > 0 ? lk_scalar_name(solver, 0) : "pressure";

    double *work = NULL;
    LK_TRY(lk_scalar_host_array(box, &work, err));
    const lk_status status = view_fields(solver, grid, work, err);
    free(work);
    return status;
}

/* Users' names could clash with the checkpoint's own. */
static void saved_name(const running *run, size_t index, char name[64])
{
    snprintf(name, 64, "scalar_%s", lk_scalar_name(run->solver, index));
}

static lk_status save(void *self, lk_arrays *state, lk_error *err)
{
    running *run = self;
    LK_TRY(lk_scalar_state_arrays(run->solver, LK_SCALAR_PRESSURE + 1, state, err));
    for (size_t index = 0; index < lk_scalar_count(run->solver); index++) {
        char name[64];
        double *values = NULL;
        saved_name(run, index, name);
        LK_TRY(lk_scalar_state_add(run->solver, state, name, &values, err));
        LK_TRY(lk_scalar_get_field(run->solver, lk_scalar_name(run->solver, index), values, err));
    }
    LK_TRY(lk_scalar_state_numbers(state, "flow_row", run->flow_row, FLOW_COLUMNS, err));
    return lk_scalar_state_numbers(state, "budget_row", run->budget_row, budget_columns(run), err);
}

static lk_status find_saved(const lk_arrays *state, const char *name, size_t count,
                            const double **values, lk_error *err)
{
    const lk_array *array = lk_arrays_find(state, name);
    if (!array || array->dtype != LK_FLOAT64 || lk_array_count(array) != count)
        return lk_fail(err, LK_ERR_INPUT, "it has no %s of %zu float64 values", name, count);
    *values = array->data;
    return LK_OK;
}

static lk_status restore(void *self, const lk_arrays *state, lk_error *err)
{
    running *run = self;
    const size_t count = lk_scalar_cell_count(lk_scalar_get_grid(run->solver));
    const double *values = NULL;
    for (lk_scalar_array array = 0; array <= LK_SCALAR_PRESSURE; array++) {
        LK_TRY(find_saved(state, lk_scalar_array_name(array), count, &values, err));
        LK_TRY(lk_scalar_set_array(run->solver, array, values, err));
    }
    for (size_t index = 0; index < lk_scalar_count(run->solver); index++) {
        char name[64];
        saved_name(run, index, name);
        LK_TRY(find_saved(state, name, count, &values, err));
        LK_TRY(lk_scalar_set_field(run->solver, lk_scalar_name(run->solver, index), values, err));
    }
    LK_TRY(find_saved(state, "flow_row", FLOW_COLUMNS, &values, err));
    memcpy(run->flow_row, values, sizeof run->flow_row);
    LK_TRY(find_saved(state, "budget_row", budget_columns(run), &values, err));
    memcpy(run->budget_row, values, budget_columns(run) * sizeof *values);
    return lk_scalar_ranges_take(run->solver, run->ranges, err);
}

static void report_flow(const running *run, double box_volume, lk_result *result)
{
    for (size_t column = STAMPS; column < FLOW_COLUMNS; column++)
        lk_result_metric(result, flow_names[column], run->flow_row[column]);
    double power = 0.0, force_squared = 0.0;
    for (int axis = 0; axis < 3; axis++) {
        power += run->force[axis] * run->flow_row[MEAN_VELOCITY + axis];
        force_squared += run->force[axis] * run->force[axis];
    }
    if (force_squared == 0.0)
        return;
    const double permeability = run->viscosity * power / force_squared;
    lk_result_metric(result, "permeability", permeability);
    if (run->radius > 0.0)
        lk_result_metric(result, "drag_factor",
                         box_volume / (6.0 * M_PI * run->radius * permeability));
}

static void report_scalar(const running *run, size_t index, lk_result *result)
{
    /* Backward Euler divides a single mode by 1 + rate * dt in each stretch, so this has no error
     * from the time step. */
    const int stretches = lk_scalar_stretches(run->flow_row[COURANT]);
    const double lost = -run->budget_row[column_of(run, D_MASS, index)] /
                        run->budget_row[column_of(run, MASS, index)];
    const double each = stretches > 1 ? expm1(log1p(lost) / stretches) : lost;
    const struct {
        const char *name;
        double value;
    } metrics[] = {{"decay_rate", each * stretches / run->time_step},
                   {"min", run->ranges[index].least},
                   {"max", run->ranges[index].greatest}};
    for (size_t k = 0; k < LK_COUNT(metrics); k++) {
        char name[64];
        snprintf(name, sizeof name, "%s.%s", lk_scalar_name(run->solver, index), metrics[k].name);
        lk_result_metric(result, name, metrics[k].value);
    }
}

static lk_status conclude(void *self, const lk_history *histories, lk_result *result, lk_error *err)
{
    const running *run = self;
    const lk_scalar_grid *grid = lk_scalar_get_grid(run->solver);
    const double box_volume = (double)lk_scalar_cell_count(grid) * pow(grid->spacing, 3.0);
    lk_scalar_census census;
    LK_TRY(lk_scalar_get_census(run->solver, &census, err));
    const lk_scalar_geometry_census *cut = &census.geometry;
    lk_result_metric(result, "porosity", (cut->fluid_volume + cut->sealed_volume) / box_volume);
    lk_result_metric(result, "wall_area", cut->wall_area);
    lk_result_metric(result, "sealed_cells", (double)cut->sealed);
    lk_result_metric(result, "unresolved_cells", (double)cut->two_sided);
    report_flow(run, box_volume, result);
    if (!run->schedule.frozen)
        lk_history_exhibit(&histories[FLOW_HISTORY], MEAN_VELOCITY, 3, "Mean velocity", result);

    const size_t count = lk_scalar_count(run->solver);
    for (size_t column = STAMPS; column < budget_columns(run); column++)
        lk_result_metric(result, run->budget_names[column], run->budget_row[column]);
    for (size_t index = 0; index < count; index++)
        report_scalar(run, index, result);
    if (count > 0)
        lk_result_check(result, "bounds", LK_PASS,
                        "in every step, each scalar kept within its values before and the wall's");
    if (count > 0)
        lk_history_exhibit(&histories[BUDGET_HISTORY], column_of(run, MEAN, 0), count,
                           "Mean of each scalar", result);
    return LK_OK;
}

static void destroy(void *self)
{
    lk_scalar_destroy(((running *)self)->solver);
    free(self);
}

static void name_columns(running *run)
{
    memcpy(run->budget_names, flow_names, STAMPS * sizeof *flow_names);
    for (size_t item = 0; item < SCALAR_COLUMNS; item++)
        for (size_t index = 0; index < lk_scalar_count(run->solver); index++) {
            const size_t column = column_of(run, item, index);
            snprintf(run->budget_text[column], sizeof run->budget_text[column], "%s.%s",
                     lk_scalar_name(run->solver, index), scalar_names[item]);
            run->budget_names[column] = run->budget_text[column];
        }
}

lk_status lk_scalar_simulation(const lk_scalar_case *setup, lk_scalar_maker *make,
                               lk_simulation *simulation, lk_error *err)
{
    uint64_t files = 0;
    *simulation = (lk_simulation){0};
    running *run = calloc(1, sizeof *run);
    if (!run)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a run");
    lk_status status = lk_scalar_case_open(setup, make, &run->solver, &files, err);
    for (size_t index = 0; index < setup->scalar_count; index++)
        run->ranges[index] = lk_scalar_range_of(setup, index);
    if (status == LK_OK)
        status = lk_scalar_ranges_take(run->solver, run->ranges, err);
    if (status != LK_OK) {
        destroy(run);
        return status;
    }
    run->schedule = setup->schedule;
    run->record_every = setup->run.record_every;
    run->time_step = setup->time_step;
    run->viscosity = setup->viscosity;
    memcpy(run->force, setup->force, sizeof run->force);
    if (setup->solid.sphere_count == 1 && !setup->solid.container)
        run->radius = setup->solid.spheres[0].radius;
    name_columns(run);

    *simulation = (lk_simulation){
        .settings = setup->run,
        .time_step = setup->time_step,
        .cell_updates = (double)lk_scalar_cell_count(&setup->grid),
        .input_checksum = files,
        .histories = {{.name = "flow", .column_names = flow_names, .columns = FLOW_COLUMNS},
                      {.name = "budget",
                       .column_names = run->budget_names,
                       .columns = budget_columns(run)}},
        .history_count = setup->scalar_count > 0 ? 2 : 1,
        .self = run,
        .step = take_steps,
        .read = read_state,
        .advance = advance,
        .health = health,
        .view = view,
        .save = save,
        .restore = restore,
        .conclude = conclude,
        .destroy = destroy};
    return LK_OK;
}

lk_status lk_scalar_simulate(const char *path, lk_scalar_maker *make, lk_simulation *simulation,
                             lk_error *err)
{
    *simulation = (lk_simulation){0};
    lk_scalar_case setup;
    LK_TRY(lk_scalar_case_read(path, &setup, err));
    const lk_status status = lk_scalar_simulation(&setup, make, simulation, err);
    lk_scalar_case_free(&setup);
    return status;
}

lk_status lk_scalar_stepper(const lk_scalar_case *setup, lk_scalar_maker *make, lk_stepper *stepper,
                            lk_error *err)
{
    lk_simulation simulation;
    const lk_status status = lk_scalar_simulation(setup, make, &simulation, err);
    *stepper = lk_simulation_stepper(&simulation);
    return status;
}

lk_scalar_solver *lk_scalar_stepper_solver(const lk_stepper *stepper)
{
    return ((running *)stepper->self)->solver;
}
