/* From a case file to a simulation: the "run" section, the solver and the callbacks. */
#include "flow.h"

#include <lockstep/host.h>

#include <float.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    CHECK_EVERY = 200, /* a divergence has not yet spread far, and the check costs little */
    HISTORY_STEPS = 4096,
    PROBES_PER_REFERENCE_TIME = 20,
    FIELD_VALUES = 4
};

static void read_probe(lk_json at, lbm_flow *flow, size_t index)
{
    lbm_probe *probe = &flow->probes[index];
    lk_json_keys(at, "name, x, y");
    const lk_json name = lk_json_need(at, "name");
    const int length = snprintf(probe->name, NAME_SIZE, "%s", lk_json_string(name, ""));
    if (length < 1 || length >= NAME_SIZE)
        lk_json_refuse(name, "a name has 1 to %d bytes", NAME_SIZE - 1);
    for (size_t other = 0; other < index; other++)
        if (strcmp(flow->probes[other].name, probe->name) == 0)
            lk_json_refuse(name, "probe %zu is called \"%s\" too", other, probe->name);

    const double x = lk_json_number(lk_json_need(at, "x"), -DBL_MAX, DBL_MAX, 0);
    const double y = lk_json_number(lk_json_need(at, "y"), -DBL_MAX, DBL_MAX, 0);
    if (!lk_lbm_stencil_at(flow, lk_lbm_position_of(&flow->units, 0, x),
                           lk_lbm_position_of(&flow->units, 1, y), &probe->stencil))
        lk_json_refuse(at, "(%g, %g) is not in the fluid", x, y);
}

static int64_t default_probe_every(const lk_lbm_units *units)
{
    const double steps = units->reference_length / units->reference_speed / units->time_step;
    return (int64_t)fmin(fmax(round(steps / PROBES_PER_REFERENCE_TIME), 1), CHECK_EVERY);
}

static void read_run(lk_json section, lbm_flow *flow, lk_run_settings *settings)
{
    settings->check_every = CHECK_EVERY;
    lk_run_settings_read(section, flow->units.time_step, "measure_from, probes, probe_every",
                         settings);
    flow->record_every = settings->record_every;
    const lk_json from = lk_json_get(section, "measure_from");
    const double end = (double)settings->steps * flow->units.time_step;
    flow->measure_from = lk_json_number(from, 0, DBL_MAX, -1);
    if (settings->steps && flow->measure_from >= end)
        lk_json_refuse(from, "%g is not before the run's end, at time %g", flow->measure_from, end);
    flow->probe_every =
        (uint64_t)lk_json_integer(lk_json_get(section, "probe_every"), 1, LK_RUN_MAX_STEPS,
                                  default_probe_every(&flow->units));
    const lk_json probes = lk_json_get(section, "probes");
    flow->probe_count = lk_json_length(probes, 0, MAX_PROBES);
    for (size_t i = 0; i < flow->probe_count; i++)
        read_probe(lk_json_item(probes, i), flow, i);

    const lk_lbm_body *body = &flow->setup.bodies[0];
    flow->has_dp = flow->setup.body_count &&
                   lk_lbm_stencil_at(flow, body->x - body->radius, body->y, &flow->front) &&
                   lk_lbm_stencil_at(flow, body->x + body->radius, body->y, &flow->back);
}

/* A checkpoint's state and clock are in the precision and the lattice units that its run began
 * with. In version 1, a case that named neither had the same ones, and the same rates,
 * whatever its flow. */
enum { FIXED_DEFAULTS = 1, PRESENT_DEFAULTS = 2 };

static void fix_defaults(lk_json root)
{
    const lk_json physical = lk_json_get(root, "physical");
    if (physical.value && !lk_json_get(physical, "lattice_speed").value)
        json_object_set_new(physical.value, "lattice_speed", json_real(0.05));
    if (root.value && !lk_json_get(root, "precision").value)
        json_object_set_new(root.value, "precision", json_string("fp32"));
}

static lk_status read_case(const char *path, lbm_flow *flow, lk_run_settings *settings,
                           lk_error *err)
{
    lk_json_file file;
    const lk_json root = lk_json_open(&file, path);
    if (flow->defaults == FIXED_DEFAULTS)
        fix_defaults(root);
    lk_lbm_case_in_units(root, LK_LBM_FUSED, &flow->setup, &flow->units);
    if (flow->defaults == FIXED_DEFAULTS && flow->setup.rates == LK_LBM_RATES_DEFAULT) {
        flow->setup.rates = LK_LBM_RATES_GIVEN;
        flow->setup.energy_rate = 1.1;
        flow->setup.flux_rate = 1.2;
    }
    flow->setup.history_steps = HISTORY_STEPS;
    if (file.error.status == LK_OK) {
        for (int level = 0; level < lk_lbm_level_count(&flow->setup); level++)
            lk_lbm_level_of(&flow->setup, level, &flow->levels[level]);
        read_run(lk_json_get(root, "run"), flow, settings);
    }
    return lk_json_close(&file, err);
}

static lk_status require_host_memory(const lk_lbm_case *setup, bool holds_state, lk_error *err)
{
    const double state = LK_LBM_Q * (double)lk_dtype_size(setup->precision);
    const double for_each_cell =
        fmax(state, FIELD_VALUES * sizeof(double)) + (holds_state ? 2 * state : 0);
    return lk_require_host_memory(for_each_cell * (double)lk_lbm_cell_count(setup),
                                  "a run of this case, with its checkpoints and fields,", err);
}

static lk_status make_solver(lbm_flow *flow, lk_lbm_engine_maker *host_engine,
                             uint64_t *kernel_checksum, lk_error *err)
{
    if (host_engine) {
        LK_TRY(require_host_memory(&flow->setup, true, err));
        return lk_lbm_create_with(&flow->setup, host_engine, &flow->solver, err);
    }
    size_t bytes = 0;
    const void *image = lk_lbm_kernel_image(flow->setup.precision, &bytes);
    *kernel_checksum = crc32_z(0, image, bytes);
    LK_TRY(lk_lbm_create(&flow->setup, &flow->solver, err));
    return require_host_memory(&flow->setup, false, err);
}

static void add_position(const lbm_flow *flow, lk_error *err)
{
    lk_lbm_survey survey;
    if (!flow->units.physical || lk_lbm_take_survey(flow->solver, &survey, NULL) != LK_OK)
        return;
    /* The cell that lk_lbm_check_health has named, as a position. */
    const lk_lbm_extreme at = survey.not_finite.found               ? survey.not_finite
                              : survey.least_density.value < 0.5    ? survey.least_density
                              : survey.greatest_density.value > 1.5 ? survey.greatest_density
                                                                    : survey.greatest_mach;
    const lk_lbm_box patch = flow->setup.patch;
    const double x = at.level ? patch.x0 + (at.x - LK_LBM_GHOSTS - 0.5) / 2 : at.x;
    const double y = at.level ? patch.y0 + (at.y - LK_LBM_GHOSTS - 0.5) / 2 : at.y;
    lk_error_prefix(err, "at x = %.5g, y = %.5g", (x - flow->units.origin[0]) * flow->units.spacing,
                    (y - flow->units.origin[1]) * flow->units.spacing);
}

static lk_status health(void *self, lk_error *err)
{
    const lbm_flow *flow = self;
    lk_error fault;
    const lk_status status = lk_lbm_check_health(flow->solver, &fault);
    if (status == LK_OK)
        return LK_OK;
    if (status == LK_ERR_CHECK)
        add_position(flow, &fault);
    const bool sudden = status == LK_ERR_CHECK && flow->setup.boundary == LK_LBM_CHANNEL &&
                        flow->setup.inflow == LK_LBM_STEADY && flow->setup.speed != 0;
    return lk_fail(err, status, "%s%s", fault.message,
                   sudden
                       ? "; the inflow starts at full speed, which sends a pressure wave down the "
                         "channel: try \"inflow\": \"ramp\" with an \"inflow_time\""
                       : "");
}

static lk_status save(void *self, lk_arrays *state, lk_error *err)
{
    const lbm_flow *flow = self;
    lk_array *defaults = NULL;
    LK_TRY(lk_lbm_snapshot(flow->solver, state, err));
    LK_TRY(lk_arrays_add(state, "defaults", LK_UINT64, 1, &(size_t){1}, &defaults, err));
    *(uint64_t *)defaults->data = flow->defaults;
    return LK_OK;
}

static lk_status restore(void *self, const lk_arrays *state, lk_error *err)
{
    return lk_lbm_restore(((lbm_flow *)self)->solver, state, err);
}

static void destroy(void *self)
{
    lbm_flow *flow = self;
    lk_lbm_destroy(flow->solver);
    free(flow->forces);
    free(flow->path);
    free(flow);
}

static lk_status adopt(lk_simulation *simulation, const lk_arrays *state, lk_error *err);

static lk_status simulate(const char *path, lk_lbm_engine_maker *host_engine, uint64_t defaults,
                          lk_simulation *simulation, lk_error *err)
{
    *simulation = (lk_simulation){0};
    lbm_flow *flow = calloc(1, sizeof *flow);
    if (!flow)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a run");
    *simulation = (lk_simulation){.self = flow,
                                  .advance = lk_lbm_advance,
                                  .health = health,
                                  .view = lk_lbm_view,
                                  .save = save,
                                  .restore = restore,
                                  .conclude = lk_lbm_conclude,
                                  .destroy = destroy,
                                  .adopt = adopt};
    flow->host_engine = host_engine;
    flow->defaults = defaults;
    flow->path = strdup(path);
    if (!flow->path)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a run");
    LK_TRY(read_case(path, flow, &simulation->settings, err));
    simulation->time_step = flow->units.time_step;
    simulation->cell_updates = lk_lbm_updates_per_step(&flow->setup);
    simulation->update_bytes = 2.0 * LK_LBM_Q * (double)lk_dtype_size(flow->setup.precision);
    lk_lbm_describe_histories(flow, simulation);
    flow->forces = calloc(HISTORY_STEPS * (size_t)flow->setup.body_count + 1, sizeof *flow->forces);
    if (!flow->forces)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the force history");
    LK_TRY(make_solver(flow, host_engine, &simulation->kernel_checksum, err));
    return lk_lbm_initialize(flow->solver, NULL, err);
}

static lk_status adopt(lk_simulation *simulation, const lk_arrays *state, lk_error *err)
{
    lbm_flow *flow = simulation->self;
    const lk_array *stored = lk_arrays_find(state, "defaults");
    const bool is_number = stored && stored->dtype == LK_UINT64 && lk_array_count(stored) == 1;
    if (is_number && *(const uint64_t *)stored->data == flow->defaults)
        return LK_OK;
    lk_lbm_engine_maker *host_engine = flow->host_engine;
    char *path = flow->path;
    flow->path = NULL;
    lk_simulation_free(simulation);
    const lk_status status = simulate(path, host_engine, FIXED_DEFAULTS, simulation, err);
    free(path);
    return status;
}

lk_status lk_lbm_simulate(const char *path, lk_lbm_engine_maker *host_engine,
                          lk_simulation *simulation, lk_error *err)
{
    return simulate(path, host_engine, PRESENT_DEFAULTS, simulation, err);
}
