/* Time steps: the caller's units in, the engine's work, and the diagnostics out. */
#include "solver.h"

static lk_scalar_flow_terms flow_terms(const lk_scalar_solver *solver)
{
    const double h = solver->grid.spacing;
    const double mobility = solver->time_step / solver->density;
    return (lk_scalar_flow_terms){.viscosity = solver->viscosity * mobility / (h * h),
                                  .impulse = {solver->force[0] * mobility,
                                              solver->force[1] * mobility,
                                              solver->force[2] * mobility},
                                  .pressure_push = mobility / h,
                                  .potential_gain = h / mobility,
                                  .rotation_gain = solver->viscosity / h,
                                  .min_wall_distance = solver->numerics.min_wall_distance};
}

static lk_scalar_transport_terms transport_terms(const lk_scalar_solver *solver,
                                                 const lk_scalar_species *scalar)
{
    const double courant = solver->time_step / solver->grid.spacing;
    return (lk_scalar_transport_terms){.courant = courant,
                                       .diffusion =
                                           scalar->diffusivity * courant / solver->grid.spacing,
                                       .source = scalar->source * solver->time_step,
                                       .wall_value = scalar->wall.value,
                                       .wall_transfer = scalar->wall.transfer * courant,
                                       .wall = scalar->wall.kind,
                                       .advection = scalar->advection};
}

static lk_scalar_budget budget_of(const lk_scalar_solver *solver, const lk_scalar_species *scalar,
                                  const lk_scalar_tally *tally)
{
    const double h = solver->grid.spacing;
    const double volume = h * h * h;
    lk_scalar_budget budget = {.mass = volume * tally->mass,
                               .d_mass = volume * tally->gain,
                               .wall_in = volume * tally->wall / solver->time_step,
                               .source_in = scalar->source * solver->census.geometry.fluid_volume,
                               .defect = volume * tally->defect,
                               .krylov = tally->krylov};
    budget.identity_error =
        budget.d_mass - solver->time_step * (budget.wall_in + budget.source_in) + budget.defect;
    return budget;
}

lk_status lk_scalar_step_flow(lk_scalar_solver *solver, lk_error *err)
{
    LK_TRY(lk_scalar_need_flow(solver, err));
    const lk_scalar_flow_terms terms = flow_terms(solver);
    lk_scalar_flow_census census = {0};
    solver->small_cells_current = false;
    solver->flow_lost = true; /* until the step is through: it works in place */
    LK_TRY(solver->calls->step_flow(solver->engine, &terms, &solver->numerics, &census, err));
    solver->flow_lost = false;
    solver->census.flow = census;
    return LK_OK;
}

static lk_status advance_one(lk_scalar_solver *solver, size_t index, lk_error *err)
{
    lk_scalar_species *scalar = &solver->scalars[index];
    const lk_scalar_transport_terms terms = transport_terms(solver, scalar);
    lk_scalar_tally tally = {0};
    const lk_status status =
        solver->calls->advance(solver->engine, index, &terms, &solver->numerics, &tally, err);
    if (status != LK_OK) {
        lk_error_prefix(err, "advancing \"%s\" at Courant number %.3g", scalar->name,
                        solver->census.advection.bulk_courant);
        return status;
    }
    scalar->budget = budget_of(solver, scalar, &tally);
    return LK_OK;
}

lk_status lk_scalar_advance(lk_scalar_solver *solver, lk_error *err)
{
    LK_TRY(lk_scalar_need_flow(solver, err));
    if (!solver->small_cells_current) {
        lk_scalar_advection_census census = {0};
        LK_TRY(solver->calls->find_small_cells(solver->engine,
                                               solver->time_step / solver->grid.spacing,
                                               &solver->numerics, &census, err));
        solver->census.advection = census;
        solver->small_cells_current = true;
    }
    for (size_t index = 0; index < solver->scalar_count; index++)
        LK_TRY(advance_one(solver, index, err));
    return LK_OK;
}

lk_status lk_scalar_step(lk_scalar_solver *solver, lk_error *err)
{
    LK_TRY(lk_scalar_step_flow(solver, err));
    return lk_scalar_advance(solver, err);
}

lk_status lk_scalar_get_census(lk_scalar_solver *solver, lk_scalar_census *census, lk_error *err)
{
    LK_TRY(lk_scalar_need_geometry(solver, err));
    *census = solver->census;
    return LK_OK;
}

lk_status lk_scalar_get_budget(const lk_scalar_solver *solver, const char *name,
                               lk_scalar_budget *budget, lk_error *err)
{
    size_t index = 0;
    LK_TRY(lk_scalar_find(solver, name, &index, err));
    *budget = solver->scalars[index].budget;
    return LK_OK;
}
