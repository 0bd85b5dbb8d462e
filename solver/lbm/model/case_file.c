/* The JSON form of a case. Types are checked here, and meaning by lk_lbm_case_check. */
#include "units.h"

#include <lockstep/lbm_model.h>

#include <float.h>
#include <jansson.h>
#include <math.h>

static double number(lk_json at, double fallback)
{
    return lk_json_number(at, -DBL_MAX, DBL_MAX, fallback);
}

static double speed(lk_json at, const lk_lbm_units *units)
{
    return number(at, 0) / lk_lbm_speed_unit(units);
}

static void read_vector(lk_json at, double unit, double vector[2])
{
    lk_json_numbers(at, 2, -unit, unit, vector);
    vector[0] /= unit;
    vector[1] /= unit;
}

static int32_t cells(lk_json at, int least)
{
    return (int32_t)lk_json_integer(at, least, LK_LBM_MAX_SIDE, 0);
}

static lk_lbm_tile read_shape(lk_json at)
{
    if (!lk_json_length(at, 2, 2))
        return (lk_lbm_tile){0};
    const int32_t rows = cells(lk_json_item(at, 0), 1);
    return (lk_lbm_tile){rows, cells(lk_json_item(at, 1), 1)};
}

static void read_collision(lk_json root, lk_lbm_case *setup)
{
    setup->collision =
        (lk_lbm_collision)lk_json_choice(lk_json_get(root, "collision"), "mrt, bgk", 0);
    const lk_json rates = lk_json_get(root, "rates");
    if (!json_is_array(rates.value)) {
        setup->rates = (lk_lbm_rate_choice)lk_json_choice(rates, "default, magic", 0);
        return;
    }
    double given[2] = {0};
    lk_json_numbers(rates, 2, 0, 2, given);
    setup->rates = LK_LBM_RATES_GIVEN;
    setup->energy_rate = given[0];
    setup->flux_rate = given[1];
}

/* The grid and tau are given, or follow from the "physical" section. */
static void read_lattice(lk_json root, lk_lbm_case *setup, lk_lbm_units *units)
{
    const lk_json physical = lk_json_get(root, "physical");
    if (physical.value) {
        const lk_json grid = lk_json_get(root, "grid"), tau = lk_json_get(root, "tau");
        if (grid.value || tau.value)
            lk_json_refuse(grid.value ? grid : tau, "follows from \"physical\"; leave one out");
        lk_lbm_read_physical(physical, setup, units);
        return;
    }
    const lk_lbm_tile grid = read_shape(lk_json_need(root, "grid"));
    setup->nx = grid.columns;
    setup->ny = grid.rows;
    setup->tau = number(lk_json_need(root, "tau"), 0);
    *units = (lk_lbm_units){.spacing = 1, .time_step = 1, .density = 1};
}

static void read_inflow(lk_json at, const lk_lbm_units *units, lk_lbm_case *setup)
{
    setup->inflow =
        (lk_lbm_inflow)lk_json_choice(lk_json_get(at, "inflow"), "steady, ramp, half-sine", 0);
    const lk_json steps = lk_json_get(at, "inflow_steps"), time = lk_json_get(at, "inflow_time");
    setup->inflow_steps = number(steps, number(time, 0) / units->time_step);
    if (steps.value && time.value)
        lk_json_refuse(time, "give either \"inflow_time\" or \"inflow_steps\", not both");
    if ((steps.value || time.value) && setup->inflow == LK_LBM_STEADY)
        lk_json_refuse(steps.value ? steps : time,
                       "a steady inflow has none; set \"inflow\" to ramp or half-sine");
}

static void read_boundary(lk_json at, const lk_lbm_units *units, lk_lbm_case *setup)
{
    static const char *const keys[] = {[LK_LBM_PERIODIC] = "type",
                                       [LK_LBM_WALLS] = "type, speed",
                                       [LK_LBM_CAVITY] = "type, speed",
                                       [LK_LBM_CHANNEL] =
                                           "type, speed, inflow, inflow_steps, inflow_time",
                                       [LK_LBM_SLOT] = "type, speed, slot"};
    lk_json_keys(at, keys[setup->boundary]);
    const bool driven = setup->boundary != LK_LBM_PERIODIC && setup->boundary != LK_LBM_WALLS;
    setup->speed = speed(driven ? lk_json_need(at, "speed") : lk_json_get(at, "speed"), units);
    if (setup->boundary == LK_LBM_SLOT) {
        const lk_json slot = lk_json_need(at, "slot");
        setup->slot = units->physical ? lk_lbm_read_whole_cells(slot, units) : cells(slot, 1);
    }
    read_inflow(at, units, setup);
}

/* The cell whose lower face is at this position. */
static int32_t read_edge(lk_json at, const lk_lbm_units *units, int axis)
{
    if (!units->physical || !at.value)
        return cells(at, 0);
    return lk_lbm_read_whole_cells(at, units) + (int32_t)(units->origin[axis] + 0.5);
}

static void read_patch(lk_json at, const lk_lbm_units *units, lk_lbm_case *setup)
{
    lk_json_keys(at, "x0, y0, x1, y1, explosion");
    setup->refined = at.value != NULL;
    setup->patch.x0 = read_edge(lk_json_need(at, "x0"), units, 0);
    setup->patch.y0 = read_edge(lk_json_need(at, "y0"), units, 1);
    setup->patch.x1 = read_edge(lk_json_need(at, "x1"), units, 0);
    setup->patch.y1 = read_edge(lk_json_need(at, "y1"), units, 1);
    setup->explosion =
        (lk_lbm_explosion)lk_json_choice(lk_json_get(at, "explosion"), "tangential, plain", 0);
}

static void read_tiles(lk_json at, lk_lbm_case *setup)
{
    /* Too many are counted, so that the check can say how many the case needs. */
    const size_t count = lk_json_length(at, 0, 64);
    setup->tile_count = (int)count;
    for (size_t i = 0; i < count && i < LK_LBM_MAX_LEVELS; i++)
        setup->tiles[i] = read_shape(lk_json_item(at, i));
}

static void read_bodies(lk_json at, const lk_lbm_units *units, lk_lbm_case *setup)
{
    const size_t count = lk_json_length(at, 0, LK_LBM_MAX_BODIES);
    setup->body_count = (int)count;
    for (size_t i = 0; i < count; i++) {
        const lk_json item = lk_json_item(at, i);
        lk_lbm_body *body = &setup->bodies[i];
        lk_json_keys(item, "x, y, radius, spin, container");
        body->x = lk_lbm_position_of(units, 0, number(lk_json_need(item, "x"), 0));
        body->y = lk_lbm_position_of(units, 1, number(lk_json_need(item, "y"), 0));
        body->radius = lk_lbm_cells_of(units, number(lk_json_need(item, "radius"), 0));
        body->spin = speed(lk_json_get(item, "spin"), units);
        body->container = lk_json_boolean(lk_json_get(item, "container"), false);
    }
}

static void read_initial(lk_json at, const lk_lbm_units *units, lk_lbm_case *setup)
{
    lk_json_keys(at, "velocity, noise, seed");
    read_vector(lk_json_get(at, "velocity"), lk_lbm_speed_unit(units), setup->velocity);
    setup->noise = number(lk_json_get(at, "noise"), 0);
    setup->seed = (uint64_t)lk_json_integer(lk_json_get(at, "seed"), 0, INT64_MAX, 0);
}

static void check(lk_json root, const lk_lbm_case *setup, const lk_lbm_units *units)
{
    lk_error fault;
    if (lk_lbm_case_check(setup, &fault) == LK_OK)
        return;
    if (units->physical)
        lk_json_refuse(root, "%s (in lattice units: a cell is %g long and a step takes %g)",
                       fault.message, units->spacing, units->time_step);
    else
        lk_json_refuse(root, "%s", fault.message);
}

/* Whether FP32 would round away much of what the force adds to the flow in a step. */
static bool force_is_faint(const lk_lbm_case *setup, const lk_lbm_units *units)
{
    const double force = hypot(setup->force[0], setup->force[1]);
    double speed = fmax(fabs(setup->speed), hypot(setup->velocity[0], setup->velocity[1]));
    if (units->physical)
        speed = fmax(speed, units->reference_speed / lk_lbm_speed_unit(units));
    if (setup->boundary == LK_LBM_WALLS) /* Poiseuille's */
        speed =
            fmax(speed, 0.375 * fabs(setup->force[0]) * setup->ny * setup->ny / (setup->tau - 0.5));
    return force > 0 && force < 1e-6 * speed;
}

void lk_lbm_case_in_units(lk_json root, lk_lbm_schedule schedule, lk_lbm_case *setup,
                          lk_lbm_units *units)
{
    const lk_json solver = lk_json_get(root, "solver");
    lk_json_choice(solver, "lbm", 0);
    if (!solver.value && lk_json_get(root, "time_step").value)
        lk_json_refuse(root,
                       "\"time_step\" is a key of scalar and Euler cases, which need \"solver\": "
                       "\"scalar\" or \"euler\"");
    lk_json_keys(root,
                 "version, solver, description, grid, precision, schedule, collision, tau, rates, "
                 "force, boundary, patch, tiles, bodies, initial, physical, run");
    lk_json_integer(lk_json_get(root, "version"), 1, 1, 1);
    lk_json_string(lk_json_get(root, "description"), "");

    *setup = lk_lbm_case_default(0, 0, 0);
    const lk_json boundary = lk_json_get(root, "boundary");
    setup->boundary = (lk_lbm_boundary)lk_json_choice(lk_json_need(boundary, "type"),
                                                      "periodic, walls, cavity, channel, slot", 0);
    read_lattice(root, setup, units);
    setup->schedule = (lk_lbm_schedule)lk_json_choice(lk_json_get(root, "schedule"),
                                                      "staged, fused", (int)schedule);
    read_collision(root, setup);
    read_vector(lk_json_get(root, "force"),
                units->density * lk_lbm_speed_unit(units) / units->time_step, setup->force);
    read_boundary(boundary, units, setup);
    read_patch(lk_json_get(root, "patch"), units, setup);
    read_tiles(lk_json_get(root, "tiles"), setup);
    read_bodies(lk_json_get(root, "bodies"), units, setup);
    read_initial(lk_json_get(root, "initial"), units, setup);
    if (!units->physical)
        lk_lbm_infer_references(setup, units);
    else if (!setup->tile_count) /* they follow from the section, as the grid does */
        lk_lbm_case_whole_tiles(setup);
    const lk_json precision = lk_json_get(root, "precision");
    if (lk_json_choice(precision, "fp32, fp64", force_is_faint(setup, units)) == 1)
        setup->precision = LK_FLOAT64;
    check(root, setup, units);
}

void lk_lbm_case_from_json(lk_json root, lk_lbm_schedule schedule, lk_lbm_case *setup)
{
    lk_lbm_units units;
    lk_lbm_case_in_units(root, schedule, setup, &units);
}

lk_status lk_lbm_case_read(const char *path, lk_lbm_schedule schedule, lk_lbm_case *setup,
                           lk_error *err)
{
    lk_json_file file;
    lk_lbm_case_from_json(lk_json_open(&file, path), schedule, setup);
    return lk_json_close(&file, err);
}
