/* The JSON form of a case. Types are checked here, and meaning by lk_lbm_case_check. */
#include <lockstep/lbm_model.h>

#include <float.h>
#include <jansson.h>

static double number(lk_json at, double fallback)
{
    return lk_json_number(at, -DBL_MAX, DBL_MAX, fallback);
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
    lk_json_numbers(lk_json_get(root, "force"), 2, -1, 1, setup->force);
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

static void read_boundary(lk_json at, lk_lbm_case *setup)
{
    static const char *const keys[] = {[LK_LBM_PERIODIC] = "type",
                                       [LK_LBM_WALLS] = "type, speed",
                                       [LK_LBM_CAVITY] = "type, speed",
                                       [LK_LBM_CHANNEL] = "type, speed, inflow, inflow_steps",
                                       [LK_LBM_SLOT] = "type, speed, slot"};
    setup->boundary = (lk_lbm_boundary)lk_json_choice(lk_json_need(at, "type"),
                                                      "periodic, walls, cavity, channel, slot", 0);
    lk_json_keys(at, keys[setup->boundary]);
    const bool driven = setup->boundary != LK_LBM_PERIODIC && setup->boundary != LK_LBM_WALLS;
    setup->speed = number(driven ? lk_json_need(at, "speed") : lk_json_get(at, "speed"), 0);
    if (setup->boundary == LK_LBM_SLOT)
        setup->slot = cells(lk_json_need(at, "slot"), 1);
    setup->inflow =
        (lk_lbm_inflow)lk_json_choice(lk_json_get(at, "inflow"), "steady, ramp, half-sine", 0);
    const lk_json steps = lk_json_get(at, "inflow_steps");
    setup->inflow_steps = number(steps, 0);
    if (steps.value && setup->inflow == LK_LBM_STEADY)
        lk_json_refuse(steps, "a steady inflow has none; set \"inflow\" to ramp or half-sine");
}

static void read_patch(lk_json at, lk_lbm_case *setup)
{
    lk_json_keys(at, "x0, y0, x1, y1, explosion");
    setup->refined = at.value != NULL;
    setup->patch.x0 = cells(lk_json_need(at, "x0"), 0);
    setup->patch.y0 = cells(lk_json_need(at, "y0"), 0);
    setup->patch.x1 = cells(lk_json_need(at, "x1"), 0);
    setup->patch.y1 = cells(lk_json_need(at, "y1"), 0);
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

static void read_bodies(lk_json at, lk_lbm_case *setup)
{
    const size_t count = lk_json_length(at, 0, LK_LBM_MAX_BODIES);
    setup->body_count = (int)count;
    for (size_t i = 0; i < count; i++) {
        const lk_json item = lk_json_item(at, i);
        lk_lbm_body *body = &setup->bodies[i];
        lk_json_keys(item, "x, y, radius, spin, container");
        body->x = number(lk_json_need(item, "x"), 0);
        body->y = number(lk_json_need(item, "y"), 0);
        body->radius = number(lk_json_need(item, "radius"), 0);
        body->spin = number(lk_json_get(item, "spin"), 0);
        body->container = lk_json_boolean(lk_json_get(item, "container"), false);
    }
}

static void read_initial(lk_json at, lk_lbm_case *setup)
{
    lk_json_keys(at, "velocity, noise, seed");
    lk_json_numbers(lk_json_get(at, "velocity"), 2, -1, 1, setup->velocity);
    setup->noise = number(lk_json_get(at, "noise"), 0);
    setup->seed = (uint64_t)lk_json_integer(lk_json_get(at, "seed"), 0, INT64_MAX, 0);
}

void lk_lbm_case_from_json(lk_json root, lk_lbm_schedule schedule, lk_lbm_case *setup)
{
    lk_json_choice(lk_json_get(root, "solver"), "lbm", 0);
    lk_json_keys(root,
                 "version, solver, description, grid, precision, schedule, collision, tau, rates, "
                 "force, boundary, patch, tiles, bodies, initial, physical, run");
    lk_json_integer(lk_json_get(root, "version"), 1, 1, 1);
    lk_json_string(lk_json_get(root, "description"), "");

    const lk_lbm_tile grid = read_shape(lk_json_need(root, "grid"));
    *setup = lk_lbm_case_default(grid.columns, grid.rows, number(lk_json_need(root, "tau"), 0));
    if (lk_json_choice(lk_json_get(root, "precision"), "fp32, fp64", 0) == 1)
        setup->precision = LK_FLOAT64;
    setup->schedule = (lk_lbm_schedule)lk_json_choice(lk_json_get(root, "schedule"),
                                                      "staged, fused", (int)schedule);
    read_collision(root, setup);
    read_boundary(lk_json_get(root, "boundary"), setup);
    read_patch(lk_json_get(root, "patch"), setup);
    read_tiles(lk_json_get(root, "tiles"), setup);
    read_bodies(lk_json_get(root, "bodies"), setup);
    read_initial(lk_json_get(root, "initial"), setup);

    lk_error fault;
    if (lk_lbm_case_check(setup, &fault) != LK_OK)
        lk_json_refuse(root, "%s", fault.message);
}

lk_status lk_lbm_case_read(const char *path, lk_lbm_schedule schedule, lk_lbm_case *setup,
                           lk_error *err)
{
    lk_json_file file;
    lk_lbm_case_from_json(lk_json_open(&file, path), schedule, setup);
    return lk_json_close(&file, err);
}
