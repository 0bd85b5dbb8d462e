/* Which cases can be run. */
#include <lockstep/lbm_model.h>

#include <lockstep/text.h>

#include <math.h>

#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return lk_fail(err, LK_ERR_ARGUMENT, __VA_ARGS__);                                     \
    } while (0)

lk_lbm_case lk_lbm_case_default(int32_t nx, int32_t ny, double tau)
{
    return (lk_lbm_case){
        .nx = nx, .ny = ny, .precision = LK_FLOAT32, .tau = tau, .history_steps = 1};
}

void lk_lbm_case_whole_tiles(lk_lbm_case *setup)
{
    setup->tile_count = lk_lbm_level_count(setup);
    for (int level = 0; level < setup->tile_count; level++) {
        const lk_lbm_box extent = lk_lbm_extent(setup, level);
        setup->tiles[level] = (lk_lbm_tile){extent.y1, extent.x1};
    }
}

static bool is_speed(double speed)
{
    return speed * speed < 1.0 / 3;
}

static lk_status check_fluid(const lk_lbm_case *setup, lk_error *err)
{
    REQUIRE(setup->precision == LK_FLOAT32 || setup->precision == LK_FLOAT64,
            "precision: must be fp32 or fp64");
    REQUIRE((unsigned)setup->schedule <= LK_LBM_FUSED, "schedule: must be staged or fused");
    REQUIRE((unsigned)setup->collision <= LK_LBM_BGK, "collision: must be mrt or bgk");
    REQUIRE(setup->tau > 0.5 && isfinite(setup->tau),
            "tau: %g is not above 0.5, so the viscosity is not positive", setup->tau);
    REQUIRE((unsigned)setup->rates <= LK_LBM_RATES_GIVEN,
            "rates: must be default, magic or two numbers");
    REQUIRE(setup->collision == LK_LBM_MRT || setup->rates == LK_LBM_RATES_DEFAULT,
            "rates: BGK has only one rate, 1 / tau");
    REQUIRE(setup->rates != LK_LBM_RATES_GIVEN ||
                (fabs(setup->energy_rate - 1) < 1 && fabs(setup->flux_rate - 1) < 1),
            "rates: %g and %g must both lie between 0 and 2", setup->energy_rate, setup->flux_rate);
    REQUIRE(isfinite(setup->force[0]) && isfinite(setup->force[1]), "force: must be finite");
    REQUIRE(is_speed(hypot(setup->velocity[0], setup->velocity[1])),
            "initial.velocity: (%g, %g) is not below the lattice's speed of sound, 0.577",
            setup->velocity[0], setup->velocity[1]);
    REQUIRE(setup->noise >= 0 && setup->noise <= 1, "initial.noise: %g is not from 0 to 1",
            setup->noise);
    REQUIRE(setup->history_steps >= 1 && setup->history_steps <= LK_LBM_MAX_HISTORY,
            "history_steps: must be from 1 to %d", LK_LBM_MAX_HISTORY);
    return LK_OK;
}

static lk_status check_size(const char *key, lk_lbm_box extent, lk_error *err)
{
    REQUIRE(
        extent.x1 >= 1 && extent.y1 >= 1 && extent.x1 <= LK_LBM_MAX_SIDE &&
            extent.y1 <= LK_LBM_MAX_SIDE && lk_lbm_area(extent) <= LK_LBM_MAX_CELLS,
        "%s: a level of %d rows and %d columns; each must be from 1 to %d, with at most %d cells",
        key, extent.y1, extent.x1, LK_LBM_MAX_SIDE, LK_LBM_MAX_CELLS);
    return LK_OK;
}

static lk_status check_boundary(const lk_lbm_case *setup, lk_error *err)
{
    REQUIRE((unsigned)setup->boundary <= LK_LBM_SLOT, "boundary.type: not a known boundary");
    REQUIRE(setup->boundary == LK_LBM_PERIODIC || setup->ny >= 3,
            "grid: %d rows leave no fluid between the two wall rows", setup->ny);
    REQUIRE(is_speed(setup->speed),
            "boundary.speed: %g is not below the lattice's speed of sound, 0.577", setup->speed);
    REQUIRE(setup->boundary != LK_LBM_SLOT || (setup->slot >= 1 && setup->slot <= setup->nx),
            "boundary.slot: %d cells do not fit a floor of %d", setup->slot, setup->nx);
    REQUIRE((unsigned)setup->inflow <= LK_LBM_HALF_SINE, "boundary.inflow: not a known inflow");
    REQUIRE(setup->inflow == LK_LBM_STEADY || setup->inflow_steps >= 1,
            "boundary.inflow_steps: an inflow that changes needs at least 1");
    return LK_OK;
}

static lk_status check_patch(const lk_lbm_case *setup, lk_error *err)
{
    const lk_lbm_box patch = setup->patch;
    const int margin = setup->boundary == LK_LBM_PERIODIC ? 2 : 3;
    REQUIRE((unsigned)setup->explosion <= LK_LBM_PLAIN,
            "patch.explosion: must be tangential or plain");
    REQUIRE(patch.x0 < patch.x1 && patch.y0 < patch.y1,
            "patch: it is empty; x1 must exceed x0, and y1 y0");
    REQUIRE(patch.x0 >= 2 && patch.x1 <= setup->nx - 2 && patch.y0 >= margin &&
                patch.y1 <= setup->ny - margin,
            "patch: (%d, %d, %d, %d) needs two rings of fluid round it, so it must lie within (2, "
            "%d, %d, %d)",
            patch.x0, patch.y0, patch.x1, patch.y1, margin, setup->nx - 2, setup->ny - margin);
    return check_size("patch", lk_lbm_extent(setup, 1), err);
}

static lk_status refuse_tile_count(const lk_lbm_case *setup, lk_error *err)
{
    lk_text whole = {0};
    for (int level = 0; level < lk_lbm_level_count(setup); level++)
        lk_text_printf(&whole, "%s[%d, %d]", level ? ", " : "", lk_lbm_extent(setup, level).y1,
                       lk_lbm_extent(setup, level).x1);
    lk_error_set(err, LK_ERR_ARGUMENT,
                 "tiles: %d given, but the case has %s and each needs one [rows, columns]; "
                 "whole-level tiles are always valid: \"tiles\": [%s]",
                 setup->tile_count, setup->refined ? "two levels" : "one level",
                 lk_text_string(&whole));
    lk_text_free(&whole);
    return LK_ERR_ARGUMENT;
}

static lk_status check_tiles(const lk_lbm_case *setup, lk_error *err)
{
    if (setup->schedule == LK_LBM_FUSED && setup->tile_count == 0)
        return LK_OK;
    if (setup->tile_count != lk_lbm_level_count(setup))
        return refuse_tile_count(setup, err);
    for (int level = 0; level < setup->tile_count; level++) {
        const lk_lbm_tile tile = setup->tiles[level];
        const lk_lbm_box extent = lk_lbm_extent(setup, level);
        REQUIRE(tile.rows > 0 && tile.columns > 0, "tiles[%d]: [%d, %d] is not positive", level,
                tile.rows, tile.columns);
        REQUIRE(extent.y1 % tile.rows == 0 && extent.x1 % tile.columns == 0,
                "tiles[%d]: [%d, %d] does not divide the level's [%d, %d]", level, tile.rows,
                tile.columns, extent.y1, extent.x1);
    }
    return LK_OK;
}

static lk_status check_body(const lk_lbm_case *setup, int id, lk_error *err)
{
    const lk_lbm_body *body = &setup->bodies[id];
    const int margin = setup->boundary == LK_LBM_PERIODIC ? 1 : 2;
    const double r = body->radius;
    /* A smaller circle can fall between the centres of the cells, and the flow would not see it. */
    REQUIRE(r >= 0.75, "bodies[%d].radius: %g is less than 0.75 cells", id, r);
    REQUIRE(is_speed(body->spin),
            "bodies[%d].spin: %g is not below the lattice's speed of sound, 0.577", id, body->spin);
    REQUIRE(body->x - r >= 1 && body->x + r <= setup->nx - 2 && body->y - r >= margin &&
                body->y + r <= setup->ny - 1 - margin,
            "bodies[%d]: a circle of radius %g at (%g, %g) must lie within x = 1 to %d and y = %d "
            "to %d",
            id, r, body->x, body->y, setup->nx - 2, margin, setup->ny - 1 - margin);
    REQUIRE(
        lk_lbm_body_level(setup, body) >= 0,
        "bodies[%d]: too near the edge of the patch; keep the surface 0.75 cells inside it or 2.5 "
        "outside, and a container outside",
        id);
    return LK_OK;
}

lk_status lk_lbm_case_check(const lk_lbm_case *setup, lk_error *err)
{
    LK_TRY(check_size("grid", lk_lbm_extent(setup, 0), err));
    LK_TRY(check_fluid(setup, err));
    LK_TRY(check_boundary(setup, err));
    if (setup->refined)
        LK_TRY(check_patch(setup, err));
    LK_TRY(check_tiles(setup, err));
    REQUIRE(setup->body_count >= 0 && setup->body_count <= LK_LBM_MAX_BODIES,
            "bodies: %d given; the limit is %d", setup->body_count, LK_LBM_MAX_BODIES);
    for (int id = 0; id < setup->body_count; id++)
        LK_TRY(check_body(setup, id, err));
    return LK_OK;
}
