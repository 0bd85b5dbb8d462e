/* Arrays in and out of a solver: the solid, the fields and the geometry. */
#include "solver.h"

#include <stdlib.h>
#include <string.h>

static const char *const array_names[LK_SCALAR_ARRAY_COUNT] = {
    "velocity_x", "velocity_y", "velocity_z", "pressure", "kappa",
    "aperture_x", "aperture_y", "aperture_z", "unknown",  "wall_area"};

/* In cells. Callers mark "far" with huge numbers, and sums of those must stay finite. */
static const double farthest = 1e30;

lk_status lk_scalar_host_array(const lk_scalar_grid *grid, double **values, lk_error *err)
{
    *values = calloc(lk_scalar_cell_count(grid), sizeof **values);
    if (!*values)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for an array of %zu cells",
                       lk_scalar_cell_count(grid));
    return LK_OK;
}

static lk_status refuse_cell(const lk_scalar_grid *grid, const char *what, size_t cell,
                             double value, lk_error *err)
{
    const size_t row = (size_t)grid->cells[0];
    const size_t plane = row * (size_t)grid->cells[1];
    return lk_fail(err, LK_ERR_ARGUMENT,
                   "%s must be finite, but is %g in cell (x, y, z) = (%zu, %zu, %zu)", what, value,
                   cell % row, cell % plane / row, cell / plane);
}

/* `work` is overwritten. */
static lk_status take_census(const lk_scalar_solver *solver, const uint8_t *marks, double *work,
                             lk_scalar_geometry_census *census, lk_error *err)
{
    long double fluid = 0.0L; /* the budget's source term rests on this sum */
    LK_TRY(solver->calls->read(solver->engine, LK_SCALAR_KAPPA, work, err));
    for (size_t cell = 0; cell < solver->cell_count; cell++) {
        if (marks[cell] & LK_SCALAR_MARK_UNKNOWN) {
            const size_t facets = marks[cell] % LK_SCALAR_MARK_THIN / LK_SCALAR_MARK_FACET;
            census->unknowns++;
            census->cut_cells += (marks[cell] & LK_SCALAR_MARK_CUT) != 0;
            census->facets += facets;
            census->two_sided += facets == 2;
            census->thin_solids += (marks[cell] & LK_SCALAR_MARK_THIN) != 0;
            fluid += work[cell];
        } else if (work[cell] > LK_SCALAR_MIN_KAPPA) {
            census->sealed++;
            census->sealed_volume += work[cell];
        }
    }
    LK_TRY(solver->calls->read(solver->engine, LK_SCALAR_WALL_AREA, work, err));
    for (size_t cell = 0; cell < solver->cell_count; cell++)
        census->wall_area += work[cell];

    const double h = solver->grid.spacing;
    census->fluid_volume = (double)fluid * (h * h * h);
    census->sealed_volume *= h * h * h;
    census->wall_area *= h * h;
    if (census->unknowns == 0)
        return lk_fail(
            err, LK_ERR_ARGUMENT,
            "the solid leaves no connected fluid; the distance is positive in the fluid");
    return LK_OK;
}

/* `work` holds the distance in cells, and is overwritten. */
static lk_status fix_geometry(lk_scalar_solver *solver, double *work, lk_error *err)
{
    uint8_t *marks = malloc(solver->cell_count);
    if (!marks)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory to mark %zu cells", solver->cell_count);
    lk_scalar_geometry_census census = {0};
    lk_status status = solver->calls->set_solid(solver->engine, work, marks, err);
    if (status == LK_OK)
        status = take_census(solver, marks, work, &census, err);
    if (status != LK_OK) {
        free(marks);
        return status;
    }
    solver->marks = marks;
    solver->census.geometry = census;
    return LK_OK;
}

/* With no `distance`, everything is fluid. */
static lk_status set_distance(lk_scalar_solver *solver, const double *distance, lk_error *err)
{
    double *work = NULL;
    LK_TRY(lk_scalar_host_array(&solver->grid, &work, err));
    for (size_t cell = 0; cell < solver->cell_count; cell++) {
        const double in_cells = distance ? distance[cell] / solver->grid.spacing : farthest;
        work[cell] = fabs(in_cells) < farthest ? in_cells : copysign(farthest, in_cells);
    }
    const lk_status status = fix_geometry(solver, work, err);
    free(work);
    return status;
}

lk_status lk_scalar_set_solid(lk_scalar_solver *solver, const double *distance, lk_error *err)
{
    if (solver->marks)
        return lk_fail(err, LK_ERR_STATE,
                       "the geometry is already fixed: set the solid once, before any other use");
    for (size_t cell = 0; cell < solver->cell_count; cell++)
        if (!isfinite(distance[cell]))
            return refuse_cell(&solver->grid, "the signed distance", cell, distance[cell], err);
    return set_distance(solver, distance, err);
}

lk_status lk_scalar_need_geometry(lk_scalar_solver *solver, lk_error *err)
{
    return solver->marks ? LK_OK : set_distance(solver, NULL, err);
}

lk_status lk_scalar_need_flow(lk_scalar_solver *solver, lk_error *err)
{
    if (solver->flow_lost)
        return lk_fail(err, LK_ERR_STATE, "the flow was lost when a flow step failed");
    return lk_scalar_need_geometry(solver, err);
}

/* Writes values[cell * stride] to the cells that have `mark`, and 0 to the rest. */
static lk_status write_marked(lk_scalar_solver *solver, size_t slot, const char *name, int mark,
                              const double *values, size_t stride, lk_error *err)
{
    double *masked = NULL;
    LK_TRY(lk_scalar_host_array(&solver->grid, &masked, err));
    lk_status status = LK_OK;
    for (size_t cell = 0; cell < solver->cell_count && status == LK_OK; cell++) {
        if (solver->marks[cell] & mark)
            masked[cell] = values[cell * stride];
        if (!isfinite(masked[cell]))
            status = refuse_cell(&solver->grid, name, cell, masked[cell], err);
    }
    if (status == LK_OK)
        status = solver->calls->write(solver->engine, slot, masked, err);
    free(masked);
    return status;
}

static lk_status write_field(lk_scalar_solver *solver, const char *name, const double *values,
                             size_t stride, lk_error *err)
{
    size_t index = 0;
    LK_TRY(lk_scalar_find(solver, name, &index, err));
    return write_marked(solver, LK_SCALAR_ARRAY_COUNT + index, name, LK_SCALAR_MARK_UNKNOWN, values,
                        stride, err);
}

lk_status lk_scalar_set_field(lk_scalar_solver *solver, const char *name, const double *values,
                              lk_error *err)
{
    return write_field(solver, name, values, 1, err);
}

lk_status lk_scalar_fill_field(lk_scalar_solver *solver, const char *name, double value,
                               lk_error *err)
{
    return write_field(solver, name, &value, 0, err);
}

lk_status lk_scalar_get_field(lk_scalar_solver *solver, const char *name, double *values,
                              lk_error *err)
{
    size_t index = 0;
    LK_TRY(lk_scalar_find(solver, name, &index, err));
    return solver->calls->read(solver->engine, LK_SCALAR_ARRAY_COUNT + index, values, err);
}

lk_status lk_scalar_set_array(lk_scalar_solver *solver, lk_scalar_array array, const double *values,
                              lk_error *err)
{
    if ((unsigned)array > LK_SCALAR_PRESSURE)
        return lk_fail(err, LK_ERR_ARGUMENT, "only the velocity and the pressure can be set");
    LK_TRY(lk_scalar_need_flow(solver, err));
    const int mark =
        array == LK_SCALAR_PRESSURE ? LK_SCALAR_MARK_UNKNOWN : LK_SCALAR_MARK_OPEN << array;
    return write_marked(solver, array, lk_scalar_array_name(array), mark, values, 1, err);
}

lk_status lk_scalar_reset_flow(lk_scalar_solver *solver, lk_error *err)
{
    LK_TRY(lk_scalar_need_geometry(solver, err));
    solver->flow_lost = true; /* until all four arrays are written */
    for (lk_scalar_array array = 0; array <= LK_SCALAR_PRESSURE; array++)
        LK_TRY(write_marked(solver, array, lk_scalar_array_name(array), 0, NULL, 0, err));
    solver->flow_lost = false;
    solver->census.flow = (lk_scalar_flow_census){0};
    return LK_OK;
}

lk_status lk_scalar_get_array(lk_scalar_solver *solver, lk_scalar_array array, double *values,
                              lk_error *err)
{
    if (!lk_scalar_array_name(array))
        return lk_fail(err, LK_ERR_ARGUMENT, "unknown array %d", (int)array);
    LK_TRY(array <= LK_SCALAR_PRESSURE ? lk_scalar_need_flow(solver, err)
                                       : lk_scalar_need_geometry(solver, err));
    if (array == LK_SCALAR_UNKNOWN) {
        for (size_t cell = 0; cell < solver->cell_count; cell++)
            values[cell] = solver->marks[cell] & LK_SCALAR_MARK_UNKNOWN ? 1.0 : 0.0;
        return LK_OK;
    }
    LK_TRY(solver->calls->read(solver->engine, array, values, err));
    for (size_t cell = 0; array == LK_SCALAR_WALL_AREA && cell < solver->cell_count; cell++)
        values[cell] *= solver->grid.spacing * solver->grid.spacing;
    return LK_OK;
}

lk_status lk_scalar_find(const lk_scalar_solver *solver, const char *name, size_t *index,
                         lk_error *err)
{
    for (*index = 0; *index < solver->scalar_count; ++*index)
        if (strcmp(solver->scalars[*index].name, name) == 0)
            return LK_OK;
    return lk_fail(err, LK_ERR_ARGUMENT, "there is no scalar named \"%.80s\"", name);
}

size_t lk_scalar_cell_count(const lk_scalar_grid *grid)
{
    return (size_t)grid->cells[0] * (size_t)grid->cells[1] * (size_t)grid->cells[2];
}

const char *lk_scalar_array_name(lk_scalar_array array)
{
    return (unsigned)array < LK_SCALAR_ARRAY_COUNT ? array_names[array] : NULL;
}
