/* What an implementation of the scalar solver provides. The layer above it, lockstep/scalar.h, only
 * checks arguments and keeps the names and settings. The device and the oracle are one engine each,
 * with their own units, stopping rules and budgets, so that parity checks those too. */
#ifndef LOCKSTEP_SCALAR_ENGINE_H
#define LOCKSTEP_SCALAR_ENGINE_H

#include <lockstep/scalar_cut.h>
#include <lockstep/scalar_transport.h>

LK_BEGIN_API

/* What a cell is, in one byte. */
enum {
    LK_SCALAR_MARK_OPEN = 1, /* shifted left by the axis: the low face carries a velocity */
    LK_SCALAR_MARK_UNKNOWN = 8,
    LK_SCALAR_MARK_CUT = 16,
    LK_SCALAR_MARK_FACET = 32, /* times the number of facets */
    LK_SCALAR_MARK_THIN = 128  /* there are two, with the solid between them */
};

/* The marks of a cut cell that has these walls. */
LK_POINTWISE int lk_scalar_wall_marks(const lk_scalar_patch wall[2], int count)
{
    const bool thin = count == 2 && lk_scalar_back_to_back(wall);
    return LK_SCALAR_MARK_CUT + count * LK_SCALAR_MARK_FACET + (thin ? LK_SCALAR_MARK_THIN : 0);
}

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

/* `slot` is an lk_scalar_array other than LK_SCALAR_UNKNOWN, or LK_SCALAR_ARRAY_COUNT plus the
 * index of a scalar. Written values are already 0 wherever they must be. Wall areas are in faces of
 * a cell. */
typedef struct {
    /* Comes first, and again only if it failed. Leaves the fluid at rest, and fills in the marks of
     * every cell. `distance` is in cells. */
    lk_status (*set_solid)(void *engine, const double *distance, uint8_t *marks, lk_error *err);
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
