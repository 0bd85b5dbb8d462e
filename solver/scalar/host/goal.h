/* When a linear solve stops. */
#pragma once

#include <lockstep/scalar_engine.h>

typedef struct {
    const char *subject; /* for messages: "the pressure" */
    double tolerance;
    double reference; /* a least scale for the residual, besides the system's largest term */
    double stiffness; /* D dt / h^2, by which round-off in the solution grows in the residual */
    int max_iterations;
    int levels;
} lk_scalar_goal;

/* What the tolerance is relative to, given that term. */
double lk_scalar_goal_scale(const lk_scalar_goal *goal, double largest_term);

/* The power of two that brings a residual's largest entry near 1. Iterating on the scaled residual
 * changes no rounding, and keeps the dot products of a long-decayed field from underflowing. */
double lk_scalar_residual_unit(double largest_residual);

/* Completes `krylov` from the last true residual, and fails unless that meets the goal. */
lk_status lk_scalar_goal_judge(const lk_scalar_goal *goal, double scale, double largest_residual,
                               lk_scalar_krylov *krylov, lk_error *err);

/* The goals of the three kinds of solve. `speed` is the largest velocity before projection. */
lk_scalar_goal lk_scalar_viscous_goal(const int cells[3], const lk_scalar_flow_terms *terms,
                                      const lk_scalar_numerics *numerics);
lk_scalar_goal lk_scalar_pressure_goal(const int cells[3], double speed,
                                       const lk_scalar_numerics *numerics);
lk_scalar_goal lk_scalar_transport_goal(const int cells[3], const lk_scalar_diffusion_terms *terms,
                                        const lk_scalar_numerics *numerics);
