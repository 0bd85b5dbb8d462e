/* A solver's life, its settings and its scalars' names. */
#include "solver.h"

#include <stdlib.h>
#include <string.h>

lk_scalar_numerics lk_scalar_default_numerics(void)
{
    return (lk_scalar_numerics){.tolerance = 1e-10,
                                .divergence_tolerance = 1e-12,
                                .max_iterations = 200,
                                .multigrid_above = 2.0,
                                .small_cell_courant = 0.5,
                                .min_wall_distance = 1e-3};
}

static lk_status check_finite(const char *what, double value, lk_error *err)
{
    if (!isfinite(value))
        return lk_fail(err, LK_ERR_ARGUMENT, "%s must be finite, not %g", what, value);
    return LK_OK;
}

static lk_status check_positive(const char *what, double value, lk_error *err)
{
    if (!(value > 0.0))
        return lk_fail(err, LK_ERR_ARGUMENT, "%s must be above 0, not %g", what, value);
    return check_finite(what, value, err);
}

static lk_status check_not_negative(const char *what, double value, lk_error *err)
{
    if (value < 0.0)
        return lk_fail(err, LK_ERR_ARGUMENT, "%s must be 0 or more, not %g", what, value);
    return check_finite(what, value, err);
}

static lk_status check_between(const char *what, double value, double low, double high,
                               lk_error *err)
{
    if (value >= low && value <= high)
        return LK_OK;
    return lk_fail(err, LK_ERR_ARGUMENT, "%s must be from %g to %g, not %g", what, low, high,
                   value);
}

const lk_scalar_grid *lk_scalar_get_grid(const lk_scalar_solver *solver)
{
    return &solver->grid;
}

lk_status lk_scalar_check_grid(const lk_scalar_grid *grid, lk_error *err)
{
    for (int axis = 0; axis < 3; axis++)
        LK_TRY(check_between("the number of cells on an axis", grid->cells[axis],
                             LK_SCALAR_MIN_AXIS, LK_SCALAR_MAX_AXIS, err));
    if (lk_scalar_cell_count(grid) > LK_SCALAR_MAX_CELLS)
        return lk_fail(err, LK_ERR_ARGUMENT, "a grid of %d x %d x %d is over the limit of %d cells",
                       grid->cells[0], grid->cells[1], grid->cells[2], LK_SCALAR_MAX_CELLS);
    return check_positive("the spacing", grid->spacing, err);
}

lk_status lk_scalar_adopt(const lk_scalar_engine *calls, void *engine, const lk_scalar_grid *grid,
                          lk_scalar_solver **out, lk_error *err)
{
    lk_scalar_solver *solver = calloc(1, sizeof *solver);
    *out = solver;
    if (!solver) {
        calls->destroy(engine);
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a scalar solver");
    }
    solver->calls = calls;
    solver->engine = engine;
    solver->grid = *grid;
    solver->problem.spacing = grid->spacing;
    solver->cell_count = lk_scalar_cell_count(grid);
    solver->problem.density = 1.0;
    solver->problem.viscosity = 1.0;
    solver->problem.time_step = 1.0;
    solver->problem.numerics = lk_scalar_default_numerics();
    return LK_OK;
}

void lk_scalar_destroy(lk_scalar_solver *solver)
{
    if (!solver)
        return;
    solver->calls->destroy(solver->engine);
    free(solver->marks);
    free(solver);
}

lk_status lk_scalar_set_fluid(lk_scalar_solver *solver, double density, double viscosity,
                              lk_error *err)
{
    LK_TRY(check_positive("the density", density, err));
    LK_TRY(check_positive("the viscosity", viscosity, err));
    solver->problem.density = density;
    solver->problem.viscosity = viscosity;
    return LK_OK;
}

lk_status lk_scalar_set_body_force(lk_scalar_solver *solver, const double force[3], lk_error *err)
{
    for (int axis = 0; axis < 3; axis++)
        LK_TRY(check_finite("the body force", force[axis], err));
    memcpy(solver->problem.force, force, sizeof solver->problem.force);
    return LK_OK;
}

lk_status lk_scalar_set_time_step(lk_scalar_solver *solver, double time_step, lk_error *err)
{
    LK_TRY(check_positive("the time step", time_step, err));
    solver->problem.time_step = time_step;
    return LK_OK;
}

lk_status lk_scalar_check_numerics(const lk_scalar_numerics *numerics, lk_error *err)
{
    LK_TRY(check_between("tolerance", numerics->tolerance, 1e-16, 0.5, err));
    LK_TRY(check_between("divergence_tolerance", numerics->divergence_tolerance, 1e-16, 0.5, err));
    LK_TRY(check_between("max_iterations", numerics->max_iterations, 1, 1e6, err));
    LK_TRY(check_positive("multigrid_above", numerics->multigrid_above, err));
    LK_TRY(check_not_negative("small_cell_courant", numerics->small_cell_courant, err));
    return check_between("min_wall_distance", numerics->min_wall_distance, 1e-6, 1.0, err);
}

lk_status lk_scalar_set_numerics(lk_scalar_solver *solver, const lk_scalar_numerics *numerics,
                                 lk_error *err)
{
    LK_TRY(lk_scalar_check_numerics(numerics, err));
    solver->problem.numerics = *numerics;
    return LK_OK;
}

lk_status lk_scalar_check_name(const char *name, lk_error *err)
{
    const size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    if (length == 0 || length >= LK_SCALAR_NAME_SIZE || name[length] != '\0')
        return lk_fail(
            err, LK_ERR_ARGUMENT,
            "a scalar's name is 1 to %d ASCII letters, digits, '_' or '-', not \"%.80s\"",
            LK_SCALAR_NAME_SIZE - 1, name);
    bool taken = (length == 1 && strchr("xyz", name[0])) || strcmp(name, "velocity") == 0 ||
                 strcmp(name, "vtkGhostType") == 0;
    for (int array = 0; array < LK_SCALAR_ARRAY_COUNT; array++)
        taken = taken || strcmp(name, lk_scalar_array_name((lk_scalar_array)array)) == 0;
    if (taken)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "\"%s\" names one of the solver's own arrays, so no scalar can take it",
                       name);
    return LK_OK;
}

const char *lk_scalar_name(const lk_scalar_solver *solver, size_t index)
{
    return index < solver->scalar_count ? solver->scalars[index].name : NULL;
}

size_t lk_scalar_count(const lk_scalar_solver *solver)
{
    return solver->scalar_count;
}

lk_status lk_scalar_add(lk_scalar_solver *solver, const char *name, double diffusivity,
                        lk_scalar_advection advection, lk_error *err)
{
    size_t index = 0;
    LK_TRY(lk_scalar_check_name(name, err));
    if (lk_scalar_find(solver, name, &index, NULL) == LK_OK)
        return lk_fail(err, LK_ERR_ARGUMENT, "there is already a scalar named \"%s\"", name);
    if (solver->scalar_count == LK_SCALAR_MAX_SCALARS)
        return lk_fail(err, LK_ERR_ARGUMENT, "cannot add \"%s\": the limit is %d scalars", name,
                       LK_SCALAR_MAX_SCALARS);
    LK_TRY(check_not_negative("the diffusivity", diffusivity, err));
    if (advection != LK_SCALAR_KOREN && advection != LK_SCALAR_UPWIND)
        return lk_fail(err, LK_ERR_ARGUMENT, "unknown advection scheme %d", (int)advection);

    LK_TRY(lk_scalar_need_geometry(solver, err));
    LK_TRY(solver->calls->add_scalar(solver->engine, solver->scalar_count, err));
    lk_scalar_species *scalar = &solver->scalars[solver->scalar_count++];
    memcpy(scalar->name, name, strlen(name) + 1);
    scalar->diffusivity = diffusivity;
    scalar->advection = advection;
    return LK_OK;
}

lk_status lk_scalar_set_wall(lk_scalar_solver *solver, const char *name, lk_scalar_wall wall,
                             lk_error *err)
{
    size_t index = 0;
    LK_TRY(lk_scalar_find(solver, name, &index, err));
    if ((unsigned)wall.kind > LK_SCALAR_ROBIN)
        return lk_fail(err, LK_ERR_ARGUMENT, "unknown kind of wall %d", (int)wall.kind);
    LK_TRY(check_finite("a wall's value", wall.value, err));
    LK_TRY(check_not_negative("a wall's transfer coefficient", wall.transfer, err));
    solver->scalars[index].wall = wall;
    return LK_OK;
}

lk_status lk_scalar_set_source(lk_scalar_solver *solver, const char *name, double source,
                               lk_error *err)
{
    size_t index = 0;
    LK_TRY(lk_scalar_find(solver, name, &index, err));
    LK_TRY(check_finite("a source", source, err));
    solver->scalars[index].source = source;
    return LK_OK;
}
