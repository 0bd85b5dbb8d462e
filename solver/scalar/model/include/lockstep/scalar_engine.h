/* What an implementation of the scalar solver provides. The layer above it, lockstep/scalar.h,
 * checks arguments, keeps the names and settings, and converts units; an engine does all the work
 * on the grid, in the units of scalar_math.h. The device and the oracle are one engine each. */
#ifndef LOCKSTEP_SCALAR_ENGINE_H
#define LOCKSTEP_SCALAR_ENGINE_H

#include <lockstep/scalar_probe.h>

LK_BEGIN_API

/* What a cell is, in one byte. */
enum {
    LK_SCALAR_MARK_OPEN = 1, /* shifted left by the axis: the low face carries a velocity */
    LK_SCALAR_MARK_UNKNOWN = 8,
    LK_SCALAR_MARK_CUT = 16,
    LK_SCALAR_MARK_FACET = 32 /* times the number of facets */
};

/* The geometry on the host. The engine allocates both arrays with malloc, and its caller frees
 * them, after a failure too. */
typedef struct {
    uint8_t *marks;
    lk_scalar_facet *facets; /* in the order of their cells */
    size_t facet_count;
} lk_scalar_layout;

/* One advance, in cell volumes. */
typedef struct {
    double mass;
    double gain;
    double wall;
    double defect;
    lk_scalar_krylov krylov;
} lk_scalar_tally;

/* `slot` is an lk_scalar_array up to LK_SCALAR_APERTURE_Z, or LK_SCALAR_ARRAY_COUNT plus the index
 * of a scalar. Written values are already 0 wherever they must be. */
typedef struct {
    /* Comes first, and again only if it failed. Leaves the fluid at rest. `distance` is in cells.
     */
    lk_status (*set_solid)(void *engine, const double *distance, lk_scalar_layout *layout,
                           lk_error *err);
    lk_status (*add_scalar)(void *engine, size_t index, lk_error *err);
    lk_status (*write)(void *engine, size_t slot, const double *values, lk_error *err);
    lk_status (*read)(void *engine, size_t slot, double *values, lk_error *err);
    lk_status (*step_flow)(void *engine, const lk_scalar_flow_terms *terms,
                           const lk_scalar_numerics *numerics, lk_scalar_flow_census *census,
                           lk_error *err);
    /* Comes between any change of the flow and the next advance. */
    lk_status (*find_small_cells)(void *engine, double courant, const lk_scalar_numerics *numerics,
                                  lk_scalar_advection_census *census, lk_error *err);
    /* Leaves the field as it was if it fails. */
    lk_status (*advance)(void *engine, size_t index, const lk_scalar_transport_terms *terms,
                         const lk_scalar_numerics *numerics, lk_scalar_tally *tally, lk_error *err);
    void (*destroy)(void *engine);
} lk_scalar_engine;

/* Puts the public interface over an engine. Owns `engine` from here on, after a failure too. */
lk_status lk_scalar_adopt(const lk_scalar_engine *calls, void *engine, const lk_scalar_grid *grid,
                          lk_scalar_solver **out, lk_error *err);

/* ---- When a linear solve stops ---- */

typedef struct {
    const char *subject; /* for messages: "the pressure" */
    double tolerance;
    double reference; /* a least scale for the residual, besides max|b| and max|A x0| */
    double stiffness; /* D dt / h^2, by which round-off in the solution grows in the residual */
    int max_iterations;
    int levels;
} lk_scalar_goal;

/* What the tolerance is relative to, given the larger of max|b| and max|A x0|. */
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
lk_scalar_goal lk_scalar_transport_goal(const int cells[3], const lk_scalar_transport_terms *terms,
                                        const lk_scalar_numerics *numerics);

LK_END_API

#endif
