/* What an implementation of the scalar solver provides. The layer above it, lockstep/scalar.h, only
 * checks arguments and keeps the names and settings. The device and the oracle are one engine each,
 * with their own units, stopping rules and budgets, so that parity checks those too. */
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

/* What the caller has set, in its own units. */
typedef struct {
    double spacing, time_step;
    double density, viscosity, force[3];
    lk_scalar_numerics numerics;
} lk_scalar_problem;

typedef struct {
    char name[LK_SCALAR_NAME_SIZE];
    double diffusivity;
    double source;
    lk_scalar_advection advection;
    lk_scalar_wall wall;
    lk_scalar_budget budget;
} lk_scalar_species;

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
    lk_status (*step_flow)(void *engine, const lk_scalar_problem *problem,
                           lk_scalar_flow_census *census, lk_error *err);
    /* Advances one scalar and sets its budget, or fails and leaves both as they were. */
    lk_status (*advance)(void *engine, const lk_scalar_problem *problem, size_t index,
                         lk_scalar_species *scalar, double fluid_volume, lk_error *err);
    /* Comes before the scalars of each step are advanced. */
    lk_status (*survey_flow)(void *engine, const lk_scalar_problem *problem,
                             lk_scalar_advection_census *census, lk_error *err);
    void (*destroy)(void *engine);
} lk_scalar_engine;

/* Puts the public interface over an engine. Owns `engine` from here on, after a failure too. */
lk_status lk_scalar_adopt(const lk_scalar_engine *calls, void *engine, const lk_scalar_grid *grid,
                          lk_scalar_solver **out, lk_error *err);

/* The message for a solve that met a value that is not finite, or else missed its tolerance.
 * `stiffness` is D dt / h^2, by which round-off in the solution grows in the residual. */
lk_status lk_scalar_solve_failed(const char *subject, const lk_scalar_krylov *krylov, bool finite,
                                 double tolerance, double stiffness, lk_error *err);

LK_END_API

#endif
