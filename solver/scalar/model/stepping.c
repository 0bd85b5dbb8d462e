/* Hands each time step to the engine, and keeps its diagnostics. */
#include "solver.h"

#include <float.h>

lk_status lk_scalar_step_flow(lk_scalar_solver *solver, lk_error *err)
{
    LK_TRY(lk_scalar_need_flow(solver, err));
    lk_scalar_flow_census census = {0};
    solver->flow_lost = true; /* until the step is through: it works in place */
    LK_TRY(solver->calls->step_flow(solver->engine, &solver->problem, &census, err));
    solver->flow_lost = false;
    solver->census.flow = census;
    return LK_OK;
}

lk_status lk_scalar_advance(lk_scalar_solver *solver, lk_error *err)
{
    LK_TRY(lk_scalar_need_flow(solver, err));
    LK_TRY(solver->calls->survey_flow(solver->engine, &solver->problem, &solver->census.advection,
                                      err));
    const lk_scalar_advection_census *flow = &solver->census.advection;
    if (solver->scalar_count > 0 &&
        (double)flow->stretches * flow->sub_steps > LK_SCALAR_MAX_SUB_STEPS)
        return lk_fail(
            err, LK_ERR_CHECK,
            "at Courant number %.3g a step needs over %d sub-steps; shorten the time step",
            flow->bulk_courant, LK_SCALAR_MAX_SUB_STEPS);
    for (size_t index = 0; index < solver->scalar_count; index++) {
        lk_scalar_species *scalar = &solver->scalars[index];
        const lk_status status =
            solver->calls->advance(solver->engine, &solver->problem, index, scalar,
                                   solver->census.geometry.fluid_volume, err);
        if (status != LK_OK) {
            lk_error_prefix(err, "advancing \"%s\" at Courant number %.3g", scalar->name,
                            solver->census.advection.bulk_courant);
            return status;
        }
    }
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

lk_status lk_scalar_solve_failed(const char *subject, const lk_scalar_krylov *krylov, bool finite,
                                 double tolerance, double stiffness, lk_error *err)
{
    if (!finite)
        return lk_fail(err, LK_ERR_CHECK, "%s met a value that is not finite after %d iterations",
                       subject, krylov->iterations);
    const double round_off = DBL_EPSILON * (1.0 + 2 * LK_SCALAR_FACES * stiffness);
    return lk_fail(
        err, LK_ERR_CHECK,
        "%s did not converge in %d iterations: the residual is %.3g and the tolerance %g; %s",
        subject, krylov->iterations, krylov->residual, tolerance,
        krylov->residual <= round_off
            ? "that is round-off, so shorten the time step or raise the tolerance"
            : "shorten the time step or raise max_iterations");
}
