#include "goal.h"

/* Below this a field counts as 0: its residual would be lost among the subnormal numbers. */
static const double least_scale = 1e-280;

/* `stiffness` is the matrix's scale over its usual diagonal, which coarsening divides by four. */
static int level_count(const int cells[3], double stiffness, const lk_scalar_numerics *numerics)
{
    int longest = cells[0] > cells[1] ? cells[0] : cells[1];
    if (cells[2] > longest)
        longest = cells[2];
    int levels = 1;
    for (; longest > 1 && stiffness > numerics->multigrid_above; levels++) {
        longest = lk_scalar_coarser(longest);
        stiffness *= 0.25;
    }
    return levels;
}

lk_scalar_goal lk_scalar_viscous_goal(const int cells[3], const lk_scalar_flow_terms *terms,
                                      const lk_scalar_numerics *numerics)
{
    return (lk_scalar_goal){.subject = "the viscous solve",
                            .tolerance = numerics->tolerance,
                            .stiffness = terms->viscosity,
                            .max_iterations = numerics->max_iterations,
                            .levels = level_count(cells, terms->viscosity, numerics)};
}

lk_scalar_goal lk_scalar_pressure_goal(const int cells[3], double speed,
                                       const lk_scalar_numerics *numerics)
{
    return (lk_scalar_goal){.subject = "the pressure solve",
                            .tolerance = numerics->divergence_tolerance,
                            .reference = speed,
                            .max_iterations = numerics->max_iterations,
                            .levels = level_count(cells, (double)INFINITY, numerics)};
}

lk_scalar_goal lk_scalar_transport_goal(const int cells[3], const lk_scalar_diffusion_terms *terms,
                                        const lk_scalar_numerics *numerics)
{
    return (lk_scalar_goal){.subject = "the solve",
                            .tolerance = numerics->tolerance,
                            .reference = fmax(fabs(terms->source), fabs(terms->flux)),
                            .stiffness = terms->diffusion,
                            .max_iterations = numerics->max_iterations,
                            .levels = level_count(cells, terms->diffusion, numerics)};
}

double lk_scalar_goal_scale(const lk_scalar_goal *goal, double largest_term)
{
    return lk_scalar_larger(largest_term, lk_scalar_larger(goal->reference, least_scale));
}

double lk_scalar_residual_unit(double largest_residual)
{
    int exponent = 0;
    (void)frexp(largest_residual, &exponent);
    return ldexp(1.0, 1 - exponent);
}

lk_status lk_scalar_goal_judge(const lk_scalar_goal *goal, double scale, double largest_residual,
                               lk_scalar_krylov *krylov, lk_error *err)
{
    krylov->levels = goal->levels;
    krylov->residual = largest_residual / scale;
    const bool finite = isfinite(scale) && isfinite(largest_residual);
    if (finite && largest_residual <= goal->tolerance * scale)
        return LK_OK;
    return lk_scalar_solve_failed(goal->subject, krylov, finite, goal->tolerance, goal->stiffness,
                                  err);
}
