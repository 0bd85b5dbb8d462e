#include "range.h"

#include <math.h>
#include <stdlib.h>

/* The least width of a range, as a share of its values: a constant has none of its own. */
static const double least_width = 1e-3;
/* In widths. A stable run already takes slivers of cells nearly one width past a wall's value. */
static const double allowance = 2.0;

typedef struct {
    double value;
    size_t cell;
} extreme;

typedef struct {
    extreme least, greatest;
} extremes;

static lk_status find_with(lk_scalar_solver *solver, double *unknown, double *field,
                           extremes *found, lk_error *err)
{
    const size_t count = lk_scalar_cell_count(lk_scalar_get_grid(solver));
    LK_TRY(lk_scalar_get_array(solver, LK_SCALAR_UNKNOWN, unknown, err));
    for (size_t index = 0; index < lk_scalar_count(solver); index++) {
        LK_TRY(lk_scalar_get_field(solver, lk_scalar_name(solver, index), field, err));
        extremes own = {{(double)INFINITY, 0}, {-(double)INFINITY, 0}};
        for (size_t cell = 0; cell < count; cell++) {
            if (unknown[cell] != 0.0 && field[cell] < own.least.value)
                own.least = (extreme){field[cell], cell};
            if (unknown[cell] != 0.0 && field[cell] > own.greatest.value)
                own.greatest = (extreme){field[cell], cell};
        }
        found[index] = own;
    }
    return LK_OK;
}

/* Of each scalar, over the unknowns. */
static lk_status find_extremes(lk_scalar_solver *solver, extremes *found, lk_error *err)
{
    double *unknown = NULL, *field = NULL;
    LK_TRY(lk_scalar_host_array(lk_scalar_get_grid(solver), &unknown, err));
    lk_status status = lk_scalar_host_array(lk_scalar_get_grid(solver), &field, err);
    if (status == LK_OK)
        status = find_with(solver, unknown, field, found, err);
    free(unknown);
    free(field);
    return status;
}

lk_status lk_scalar_ranges_take(lk_scalar_solver *solver, const lk_scalar_case *setup,
                                lk_scalar_range *ranges, lk_error *err)
{
    extremes first[LK_SCALAR_MAX_SCALARS] = {0};
    LK_TRY(find_extremes(solver, first, err));
    for (size_t index = 0; index < setup->scalar_count; index++) {
        const lk_scalar_wall wall = setup->scalars[index].wall;
        lk_scalar_range *range = &ranges[index];
        *range = (lk_scalar_range){.low = first[index].least.value,
                                   .high = first[index].greatest.value,
                                   .source = setup->scalars[index].source};
        if (wall.kind == LK_SCALAR_NEUMANN) {
            range->wall_flux = wall.value;
        } else {
            range->low = fmin(range->low, wall.value);
            range->high = fmax(range->high, wall.value);
        }
    }
    return LK_OK;
}

static lk_status refuse(const lk_scalar_grid *grid, const char *name, extreme found,
                        const char *side, double limit, lk_error *err)
{
    const size_t row = (size_t)grid->cells[0], plane = row * (size_t)grid->cells[1];
    return lk_fail(err, LK_ERR_CHECK,
                   "\"%s\" has diverged: it is %.4g in cell (x, y, z) = (%zu, %zu, %zu), and "
                   "nothing in the case can take it %s %.4g",
                   name, found.value, found.cell % row, found.cell % plane / row,
                   found.cell / plane, side, limit);
}

lk_status lk_scalar_ranges_check(lk_scalar_solver *solver, const lk_scalar_range *ranges,
                                 double time, lk_error *err)
{
    const lk_scalar_grid *grid = lk_scalar_get_grid(solver);
    extremes now[LK_SCALAR_MAX_SCALARS] = {0};
    LK_TRY(find_extremes(solver, now, err));
    for (size_t index = 0; index < lk_scalar_count(solver); index++) {
        const lk_scalar_range *range = &ranges[index];
        const char *name = lk_scalar_name(solver, index);
        const double low = range->low + fmin(range->source, 0.0) * time;
        const double high = range->high + fmax(range->source, 0.0) * time;
        /* A given flux sets no limit on its own side; on the other, allow for what it has put into
         * one layer of cells. */
        const double width = fmax(high - low, least_width * fmax(fabs(low), fabs(high))) +
                             fabs(range->wall_flux) * time / grid->spacing;
        if (range->wall_flux >= 0.0 && now[index].least.value < low - allowance * width)
            return refuse(grid, name, now[index].least, "below", low, err);
        if (range->wall_flux <= 0.0 && now[index].greatest.value > high + allowance * width)
            return refuse(grid, name, now[index].greatest, "above", high, err);
    }
    return LK_OK;
}
