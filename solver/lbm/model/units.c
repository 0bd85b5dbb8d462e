#include "units.h"

#include <math.h>

/* Wide enough for any system of units, and narrow enough that no product of scales overflows. */
static const double LEAST_SCALE = 1e-30, MOST_SCALE = 1e30;

double lk_lbm_cells_of(const lk_lbm_units *units, double length)
{
    return units->physical ? round(length / units->spacing * 0x1p24) * 0x1p-24 : length;
}

double lk_lbm_position_of(const lk_lbm_units *units, int axis, double position)
{
    return lk_lbm_cells_of(units, position) + units->origin[axis];
}

double lk_lbm_speed_unit(const lk_lbm_units *units)
{
    return units->spacing / units->time_step;
}

int32_t lk_lbm_read_whole_cells(lk_json at, const lk_lbm_units *units)
{
    const double length = lk_json_number(at, 0, MOST_SCALE, 0), cells = length / units->spacing;
    if (!(cells <= LK_LBM_MAX_SIDE)) {
        lk_json_refuse(at, "%g is %.6g cells of %g, and the limit is %d", length, cells,
                       units->spacing, LK_LBM_MAX_SIDE);
        return 0;
    }
    if (fabs(cells - round(cells)) > 1e-3)
        lk_json_refuse(at,
                       "%g is %.6g cells of %g, and must be a whole number of them; change it to "
                       "%.9g or %.9g, or change physical.cells",
                       length, cells, units->spacing, floor(cells) * units->spacing,
                       ceil(cells) * units->spacing);
    return (int32_t)round(cells);
}

static double scale(lk_json at, double fallback)
{
    return lk_json_number(at, LEAST_SCALE, MOST_SCALE, fallback);
}

static double read_viscosity(lk_json section, const lk_lbm_units *units)
{
    const lk_json viscosity = lk_json_get(section, "viscosity");
    const lk_json reynolds = lk_json_get(section, "reynolds");
    if (!viscosity.value == !reynolds.value)
        lk_json_refuse(section, "give either \"viscosity\" or \"reynolds\"");
    return scale(viscosity, units->reference_speed * units->reference_length / scale(reynolds, 1));
}

void lk_lbm_read_physical(lk_json section, lk_lbm_case *setup, lk_lbm_units *units)
{
    lk_json_keys(
        section,
        "width, height, length, speed, viscosity, reynolds, density, cells, lattice_speed");
    const bool has_walls = setup->boundary != LK_LBM_PERIODIC;
    *units = (lk_lbm_units){.physical = true, .origin = {-0.5, has_walls ? 0.5 : -0.5}};
    units->reference_length = scale(lk_json_need(section, "length"), 1);
    units->reference_speed = scale(lk_json_need(section, "speed"), 1);
    units->density = scale(lk_json_get(section, "density"), 1);
    units->spacing = units->reference_length /
                     lk_json_number(lk_json_need(section, "cells"), 1, LK_LBM_MAX_SIDE, 1);
    /* Past tau = 1 the lattice's mean free path outgrows a cell, and the fluid is a rarefied gas.
     */
    const double viscosity = read_viscosity(section, units);
    const double usual = fmin(0.05, units->reference_speed * units->spacing / (6 * viscosity));
    units->time_step = units->spacing / units->reference_speed *
                       lk_json_number(lk_json_get(section, "lattice_speed"), 1e-6, 0.5, usual);

    setup->nx = lk_lbm_read_whole_cells(lk_json_need(section, "width"), units);
    setup->ny = lk_lbm_read_whole_cells(lk_json_need(section, "height"), units) + 2 * has_walls;
    setup->tau = 0.5 + 3 * viscosity * units->time_step / (units->spacing * units->spacing);
}

void lk_lbm_infer_references(const lk_lbm_case *setup, lk_lbm_units *units)
{
    const lk_lbm_body *body = setup->body_count ? &setup->bodies[0] : NULL;
    const double speeds[] = {fabs(setup->speed), hypot(setup->velocity[0], setup->velocity[1]),
                             body ? fabs(body->spin) : 0};
    units->reference_length = body ? 2 * body->radius : setup->nx;
    for (size_t i = 0; i < LK_COUNT(speeds) && units->reference_speed == 0; i++)
        units->reference_speed = speeds[i];
}
