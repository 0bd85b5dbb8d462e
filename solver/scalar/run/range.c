#include "range.h"

#include <math.h>
#include <stdlib.h>

/* A solve's error, in units of its tolerance, and the round-off of the rest of a stretch. */
static const double solve_error = 100.0, round_off = 1e-13;

typedef struct {
    double value;
    size_t cell;
} extreme;

/* The least and the greatest of a scalar's unknowns. */
static lk_status find_extremes(lk_scalar_solver *solver, const char *name, extreme found[2],
                               lk_error *err)
{
    const lk_scalar_grid *grid = lk_scalar_get_grid(solver);
    double *unknown = NULL, *field = NULL;
    LK_TRY(lk_scalar_host_array(grid, &unknown, err));
    lk_status status = lk_scalar_host_array(grid, &field, err);
    if (status == LK_OK)
        status = lk_scalar_get_array(solver, LK_SCALAR_UNKNOWN, unknown, err);
    if (status == LK_OK)
        status = lk_scalar_get_field(solver, name, field, err);
    found[0] = (extreme){(double)INFINITY, 0};
    found[1] = (extreme){-(double)INFINITY, 0};
    for (size_t cell = 0, count = lk_scalar_cell_count(grid); status == LK_OK && cell < count;
         cell++) {
        if (unknown[cell] != 0.0 && field[cell] < found[0].value)
            found[0] = (extreme){field[cell], cell};
        if (unknown[cell] != 0.0 && field[cell] > found[1].value)
            found[1] = (extreme){field[cell], cell};
    }
    free(unknown);
    free(field);
    return status;
}

lk_scalar_range lk_scalar_range_of(const lk_scalar_case *setup, size_t index)
{
    const lk_scalar_description *scalar = &setup->scalars[index];
    const double flux = scalar->wall.kind == LK_SCALAR_NEUMANN ? scalar->wall.value : 0.0;
    return (lk_scalar_range){.wall = scalar->wall,
                             .source = scalar->source * setup->time_step,
                             .flux = flux * setup->time_step / setup->grid.spacing,
                             .tolerance = setup->numerics.tolerance};
}

lk_status lk_scalar_ranges_take(lk_scalar_solver *solver, lk_scalar_range *ranges, lk_error *err)
{
    for (size_t index = 0; index < lk_scalar_count(solver); index++) {
        extreme found[2];
        LK_TRY(find_extremes(solver, lk_scalar_name(solver, index), found, err));
        ranges[index].least = found[0].value;
        ranges[index].greatest = found[1].value;
    }
    return LK_OK;
}

static lk_status refuse(lk_scalar_solver *solver, const char *name, bool above, double limit,
                        lk_error *err)
{
    const int *cells = lk_scalar_get_grid(solver)->cells;
    const size_t row = (size_t)cells[0], plane = row * (size_t)cells[1];
    extreme found[2];
    LK_TRY(find_extremes(solver, name, found, err));
    const size_t cell = found[above].cell;
    return lk_fail(
        err, LK_ERR_CHECK,
        "\"%s\" has left its bounds: it is %.9g in cell (x, y, z) = (%zu, %zu, %zu), and "
        "nothing in the case can take it %s %.9g",
        name, found[above].value, cell % row, cell % plane / row, cell / plane,
        above ? "above" : "below", limit);
}

static lk_status check_range(lk_scalar_solver *solver, const char *name, int stretches,
                             lk_scalar_range *range, lk_error *err)
{
    lk_scalar_budget now;
    LK_TRY(lk_scalar_get_budget(solver, name, &now, err));
    const bool held = range->wall.kind != LK_SCALAR_NEUMANN;
    const double low =
        (held ? fmin(range->least, range->wall.value) : range->least) + fmin(range->source, 0.0);
    const double high = (held ? fmax(range->greatest, range->wall.value) : range->greatest) +
                        fmax(range->source, 0.0);
    /* A given flux sets no limit on its own side. */
    const double reached = range->flux != 0.0 ? fmax(fabs(now.least), fabs(now.greatest)) : 0.0;
    const double size = fabs(low) + fabs(high) + fabs(range->flux) + reached;
    const double slack = stretches * (solve_error * range->tolerance + round_off) * size + 1e-270;
    if (range->flux >= 0.0 && !(now.least >= low - slack))
        return refuse(solver, name, false, low, err);
    if (range->flux <= 0.0 && !(now.greatest <= high + slack))
        return refuse(solver, name, true, high, err);
    range->least = now.least;
    range->greatest = now.greatest;
    return LK_OK;
}

lk_status lk_scalar_ranges_check(lk_scalar_solver *solver, lk_scalar_range *ranges, lk_error *err)
{
    lk_scalar_census census;
    LK_TRY(lk_scalar_get_census(solver, &census, err));
    for (size_t index = 0; index < lk_scalar_count(solver); index++)
        LK_TRY(check_range(solver, lk_scalar_name(solver, index), census.advection.stretches,
                           &ranges[index], err));
    return LK_OK;
}
