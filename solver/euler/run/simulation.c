/* A case under the run loop: its history, fields, checkpoints and metrics. */
#include <lockstep/euler_case.h>

#include <lockstep/euler_batch.h>
#include <lockstep/host.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { STEP, TIME, SUB_STEPS, WAVE_SPEED, COLUMNS };
static const char *const column_names[COLUMNS] = {"step", "time", "sub_steps", "wave_speed"};

typedef struct {
    lk_euler_case setup; /* without its file and regions */
    lk_euler_box_solver solver;
    lk_euler_clock clock;
    uint64_t step;
} running;

/* Adds the present state to `set`. */
static lk_status fetch(const running *run, lk_arrays *set, lk_array **state, lk_error *err)
{
    LK_TRY(lk_euler_box_state(&run->setup.box, set, state, err));
    return run->solver.read(run->solver.self, *state, err);
}

/* Why the clock stopped before its last step. */
static lk_status explain_stop(const running *run, lk_error *err)
{
    const lk_euler_box *box = &run->setup.box;
    if (isfinite(run->clock.eigenvalue))
        return lk_fail(
            err, LK_ERR_CHECK,
            "waves of speed %.3g need over %d sub-steps in a step; shorten the time step",
            run->clock.eigenvalue, LK_EULER_MAX_SUB_STEPS);
    lk_arrays set = {0};
    lk_array *state = NULL;
    double eigenvalue = 0;
    lk_status status = fetch(run, &set, &state, err);
    if (status == LK_OK)
        status = lk_euler_box_survey(box, state, &eigenvalue, err);
    lk_arrays_free(&set);
    return status != LK_OK ? status
                           : lk_fail(err, LK_ERR_CHECK, "the speed of a wave overflows %s",
                                     lk_dtype_name(box->dtype));
}

static lk_status take_steps(void *self, uint64_t steps, lk_error *err)
{
    running *run = self;
    run->clock.steps_left = steps;
    LK_TRY(run->solver.advance(run->solver.self, &run->clock, err));
    run->step += steps - run->clock.steps_left;
    if (run->clock.steps_left == 0 && isfinite(run->clock.eigenvalue))
        return LK_OK;
    const lk_status status = explain_stop(run, err);
    const double time_step = run->setup.box.time_step;
    lk_error_prefix(err, "at time %.6g",
                    (double)(run->step + 1) * time_step - run->clock.remaining);
    return status;
}

static void take_row(const running *run, double row[COLUMNS])
{
    row[STEP] = (double)run->step;
    row[TIME] = (double)run->step * run->setup.box.time_step;
    row[SUB_STEPS] = (double)run->clock.sub_steps;
    row[WAVE_SPEED] = run->clock.eigenvalue;
}

static lk_status advance(void *self, uint64_t done, uint64_t steps, lk_history *histories,
                         lk_error *err)
{
    running *run = self;
    const uint64_t every = run->setup.run.record_every;
    for (const uint64_t end = done + steps; run->step < end;) {
        const uint64_t to_row = every - run->step % every;
        LK_TRY(take_steps(run, to_row < end - run->step ? to_row : end - run->step, err));
        double row[COLUMNS];
        take_row(run, row);
        if (run->step % every == 0)
            LK_TRY(lk_history_append(histories, row, 1, err));
    }
    return LK_OK;
}

/* Every sub-step has checked every cell, through the eigenvalue. */
static lk_status health(void *self, lk_error *err)
{
    const running *run = self;
    return isfinite(run->clock.eigenvalue) ? LK_OK : explain_stop(run, err);
}

static double updates_done(void *self)
{
    const running *run = self;
    return (double)run->clock.sub_steps * (double)lk_euler_box_cells(&run->setup.box);
}

static lk_status save(void *self, lk_arrays *set, lk_error *err)
{
    lk_array *added = NULL;
    LK_TRY(fetch(self, set, &added, err));
    LK_TRY(lk_arrays_add(set, "clock", LK_FLOAT64, 1, &(size_t){COLUMNS}, &added, err));
    take_row(self, added->data);
    return LK_OK;
}

static lk_status restore(void *self, const lk_arrays *set, lk_error *err)
{
    running *run = self;
    const lk_euler_box *box = &run->setup.box;
    const lk_array *state = lk_arrays_find(set, "state"), *clock = lk_arrays_find(set, "clock");
    const size_t values = lk_euler_box_cells(box) * ((size_t)box->dims + 2);
    if (!state || state->dtype != box->dtype || lk_array_count(state) != values)
        return lk_fail(err, LK_ERR_INPUT, "it has no state of %zu %s values", values,
                       lk_dtype_name(box->dtype));
    if (!clock || clock->dtype != LK_FLOAT64 || lk_array_count(clock) != COLUMNS)
        return lk_fail(err, LK_ERR_INPUT, "it has no clock of %d float64 values", COLUMNS);
    const double *row = clock->data;
    run->step = (uint64_t)row[STEP];
    run->clock = (lk_euler_clock){0, (uint64_t)row[SUB_STEPS], box->time_step, row[WAVE_SPEED]};
    return run->solver.load(run->solver.self, state, err);
}

static lk_status fill_grid(const lk_array *state, size_t cells, lk_grid *grid, lk_error *err)
{
    const size_t dims = (size_t)grid->rank;
    double *density = NULL, *velocity = NULL, *pressure = NULL;
    LK_TRY(lk_grid_add(grid, "density", 1, &density, err));
    LK_TRY(lk_grid_add(grid, "velocity", dims, &velocity, err));
    LK_TRY(lk_grid_add(grid, "pressure", 1, &pressure, err));
    for (size_t cell = 0; cell < cells; cell++) {
        const lk_euler_gas gas = lk_euler_gas_at(state, cell);
        density[cell] = gas.density;
        pressure[cell] = gas.pressure;
        memcpy(velocity + cell * dims, gas.velocity, dims * sizeof *velocity);
    }
    return LK_OK;
}

static lk_status view(void *self, lk_scene *scene, lk_error *err)
{
    const lk_euler_box *box = &((running *)self)->setup.box;
    lk_grid *grid = &scene->grids[scene->grid_count++];
    grid->name = "gas";
    grid->rank = box->dims;
    grid->spacing = box->spacing;
    for (int axis = 0; axis < 3; axis++)
        grid->cells[axis] = (size_t)box->cells[axis];
    scene->pictured = "density";
    lk_arrays set = {0};
    lk_array *state = NULL;
    lk_status status = fetch(self, &set, &state, err);
    if (status == LK_OK)
        status = fill_grid(state, lk_euler_box_cells(box), grid, err);
    lk_arrays_free(&set);
    return status;
}

static void report_totals(const lk_euler_case *setup, const lk_array *state, lk_result *result)
{
    static const char *const names[] = {"mass", "momentum_x", "momentum_y", "momentum_z"};
    const size_t unknowns = state->shape[3];
    long double totals[5] = {0};
    double density[2] = {(double)INFINITY, 0}, pressure[2] = {(double)INFINITY, 0};
    for (size_t cell = 0, count = lk_euler_box_cells(&setup->box); cell < count; cell++) {
        const lk_euler_gas gas = lk_euler_gas_at(state, cell);
        density[0] = fmin(density[0], gas.density);
        density[1] = fmax(density[1], gas.density);
        pressure[0] = fmin(pressure[0], gas.pressure);
        pressure[1] = fmax(pressure[1], gas.pressure);
        for (size_t k = 0; k < unknowns; k++)
            totals[k] += lk_euler_get(state, cell * unknowns + k);
    }
    const double volume = pow(setup->box.spacing, setup->axes);
    for (int k = 0; k <= setup->axes && k < 4; k++)
        lk_result_metric(result, names[k], (double)totals[k] * volume);
    lk_result_metric(result, "energy", (double)totals[unknowns - 1] * volume);
    lk_result_metric(result, "density_min", density[0]);
    lk_result_metric(result, "density_max", density[1]);
    lk_result_metric(result, "pressure_min", pressure[0]);
    lk_result_metric(result, "pressure_max", pressure[1]);
}

static void report_probe(const lk_euler_probe *probe, int axes, const lk_array *state,
                         lk_result *result)
{
    static const char *const names[] = {"density", "p", "ux", "uy", "uz"};
    const lk_euler_gas gas = lk_euler_gas_at(state, probe->cell);
    const double values[] = {gas.density, gas.pressure, gas.velocity[0], gas.velocity[1],
                             gas.velocity[2]};
    for (int k = 0; k < 2 + axes && k < 5; k++) {
        char name[64];
        snprintf(name, sizeof name, "%s_%s", probe->name, names[k]);
        lk_result_metric(result, name, values[k]);
    }
}

static lk_status conclude(void *self, const lk_history *histories, lk_result *result, lk_error *err)
{
    const running *run = self;
    lk_result_metric(result, "sub_steps", (double)run->clock.sub_steps);
    lk_result_metric(result, "wave_speed", run->clock.eigenvalue);
    if (histories->rows > 1)
        lk_history_exhibit(histories, WAVE_SPEED, 1, "Fastest wave", result);
    lk_arrays set = {0};
    lk_array *state = NULL;
    const lk_status status = fetch(run, &set, &state, err);
    if (status == LK_OK)
        report_totals(&run->setup, state, result);
    for (size_t i = 0; status == LK_OK && i < run->setup.probe_count; i++)
        report_probe(&run->setup.probes[i], run->setup.axes, state, result);
    lk_arrays_free(&set);
    return status;
}

static void destroy(void *self)
{
    const running *run = self;
    if (run->solver.destroy)
        run->solver.destroy(run->solver.self);
    free(self);
}

static lk_status start(running *run, const lk_euler_case *setup, lk_euler_box_maker *make,
                       lk_arrays *set, uint64_t *file_checksum, lk_error *err)
{
    /* The oracle's two states, a reading and the fields. */
    const double values = (double)lk_euler_box_cells(&setup->box) * (setup->box.dims + 2);
    LK_TRY(lk_require_host_memory(
        values * (double)(3 * lk_dtype_size(setup->box.dtype) + sizeof(double)),
        "a run of this case", err));
    lk_array *state = NULL;
    LK_TRY(lk_euler_box_state(&setup->box, set, &state, err));
    LK_TRY(lk_euler_case_start(setup, state, file_checksum, err));
    lk_error fault;
    if (lk_euler_box_survey(&setup->box, state, &run->clock.eigenvalue, &fault) != LK_OK)
        return lk_fail(err, LK_ERR_INPUT, "%s: in %s, %s", setup->file ? setup->file : "initial",
                       lk_dtype_name(setup->box.dtype), fault.message);
    LK_TRY(make(&setup->box, &run->solver, err));
    return run->solver.load(run->solver.self, state, err);
}

lk_status lk_euler_simulation(const lk_euler_case *setup, lk_euler_box_maker *make,
                              lk_simulation *simulation, lk_error *err)
{
    *simulation = (lk_simulation){0};
    running *run = calloc(1, sizeof *run);
    if (!run)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a run");
    const lk_euler_box *box = &setup->box;
    run->setup = *setup;
    run->setup.file = NULL;
    run->setup.regions = NULL;
    run->clock.remaining = box->time_step;
    *simulation =
        (lk_simulation){.settings = setup->run,
                        .time_step = box->time_step,
                        .cell_updates = (double)lk_euler_box_cells(box),
                        .histories = {{.name = "waves",
                                       .column_names = column_names,
                                       .columns = COLUMNS,
                                       .every = setup->run.record_every}},
                        .history_count = 1,
                        .self = run,
                        .advance = advance,
                        .health = health,
                        .view = view,
                        .save = save,
                        .restore = restore,
                        .conclude = conclude,
                        .destroy = destroy,
                        .step = take_steps,
                        .read = save,
                        .update_bytes = 2.0 * (box->dims + 2) * (double)lk_dtype_size(box->dtype),
                        .updates_done = updates_done};
    lk_arrays set = {0};
    const lk_status status = start(run, setup, make, &set, &simulation->input_checksum, err);
    lk_arrays_free(&set);
    return status;
}
