/* Cut-cell transport of scalars by Stokes flow through a periodic bed of solids.
 *
 * One interface drives both implementations: lk_scalar_create (lockstep/scalar_device.h) runs on a
 * CUDA device and lk_scalar_oracle_create (lockstep/scalar_oracle.h) on the host, and the two give
 * the same bits. Units are the caller's, as long as they are consistent. Every array has one double
 * for each cell, x fastest and z slowest. A solver serves one thread at a time. */
#ifndef LOCKSTEP_SCALAR_H
#define LOCKSTEP_SCALAR_H

#include <lockstep/status.h>

#include <stdbool.h>
#include <stddef.h>

LK_BEGIN_API

enum {
    LK_SCALAR_MIN_AXIS = 2,
    LK_SCALAR_MAX_AXIS = 16384,
    LK_SCALAR_MAX_CELLS = 1 << 30,
    LK_SCALAR_MAX_SCALARS = 32,
    LK_SCALAR_NAME_SIZE = 41,         /* with the terminating NUL */
    LK_SCALAR_MAX_SUB_STEPS = 1 << 24 /* in one advance */
};

/* Cubic cells; cell (i, j, k) is centred at (i + 1/2, j + 1/2, k + 1/2) times the spacing. */
typedef struct {
    int cells[3];
    double spacing;
} lk_scalar_grid;

typedef enum { LK_SCALAR_KOREN, LK_SCALAR_UPWIND } lk_scalar_advection;

typedef enum { LK_SCALAR_NEUMANN, LK_SCALAR_DIRICHLET, LK_SCALAR_ROBIN } lk_scalar_wall_kind;

/* With q the flux into the fluid per unit area and c the value at the wall:
 * Neumann q = value; Dirichlet c = value; Robin q = transfer * (value - c). */
typedef struct {
    lk_scalar_wall_kind kind;
    double value;
    double transfer;
} lk_scalar_wall;

/* How the equations are solved. Start from lk_scalar_default_numerics. */
typedef struct {
    double tolerance;            /* of scalar and viscous solves: residual over largest value */
    double divergence_tolerance; /* projection: a cell's net outflow over the largest face flux */
    int max_iterations;          /* of any one solve */
    double multigrid_above;      /* a grid is coarsened while D dt / h^2 on it exceeds this */
    double small_cell_courant;   /* above this in a sub-step, a cut cell is advected implicitly */
    double min_wall_distance;    /* of a velocity from a wall, in cells; 1 makes a staircase */
} lk_scalar_numerics;

/* Arrays that belong to no scalar. Face quantities are those of each cell's low face. */
typedef enum {
    LK_SCALAR_VELOCITY_X,
    LK_SCALAR_VELOCITY_Y,
    LK_SCALAR_VELOCITY_Z,
    LK_SCALAR_PRESSURE,
    LK_SCALAR_KAPPA, /* the share of the cell's volume that is fluid */
    LK_SCALAR_APERTURE_X,
    LK_SCALAR_APERTURE_Y,
    LK_SCALAR_APERTURE_Z,
    LK_SCALAR_UNKNOWN,   /* 1 where scalars are solved for, 0 elsewhere */
    LK_SCALAR_WALL_AREA, /* of the cell's facets */
    LK_SCALAR_ARRAY_COUNT
} lk_scalar_array;

typedef struct {
    size_t unknowns;     /* cells with fluid and an open face */
    size_t cut_cells;    /* unknowns that a wall passes through */
    size_t facets;       /* one for most cut cells */
    size_t two_sided;    /* cells with two facets: a narrow gap or a thin solid */
    size_t thin_solids;  /* those of them with the solid between the facets */
    size_t sealed;       /* cells with fluid but no open face, which are left out */
    double fluid_volume; /* of the unknowns */
    double sealed_volume;
    double wall_area;
} lk_scalar_geometry_census;

/* The last flow step. */
typedef struct {
    int viscous_iterations[3];
    int pressure_iterations;
    double mean_velocity[3]; /* over the whole box, solids included */
    double max_velocity;     /* the largest component on any face */
    double max_divergence;   /* the largest net outflow of a cell, as a velocity through one face */
} lk_scalar_flow_census;

/* The flow as the last advance saw it. */
typedef struct {
    double bulk_courant; /* the largest share of an uncut cell's volume that leaves in one step */
    int stretches; /* the equal parts of the step, each of which ends with a diffusion solve */
    int sub_steps; /* of advection, in each stretch; 0 in a fluid at rest */
    size_t small_cells;
} lk_scalar_advection_census;

typedef struct {
    lk_scalar_geometry_census geometry;
    lk_scalar_flow_census flow;
    lk_scalar_advection_census advection;
} lk_scalar_census;

typedef struct {
    int iterations;
    int levels;      /* of the preconditioner */
    double residual; /* the true one, on the scale that the tolerance applies to */
} lk_scalar_krylov;

/* One scalar's last advance; all zero before the first. */
typedef struct {
    double mass;
    double d_mass;
    double wall_in;   /* a rate */
    double source_in; /* a rate */
    double defect;    /* the mass that the solves' residuals and the flow's divergence stand for */
    /* d_mass - dt (wall_in + source_in) + defect: round-off at any tolerance. */
    double identity_error;
    double least, greatest;  /* of the unknowns */
    lk_scalar_krylov krylov; /* of the last solve, with the iterations of all */
} lk_scalar_budget;

/* A new solver has no solid, no scalar, no force, a fluid at rest with density and viscosity 1, and
 * a time step of 1. A call that refuses an argument changes nothing. */
typedef struct lk_scalar_solver lk_scalar_solver;

/* Accepts NULL. */
void lk_scalar_destroy(lk_scalar_solver *solver);

lk_scalar_numerics lk_scalar_default_numerics(void);
lk_status lk_scalar_check_grid(const lk_scalar_grid *grid, lk_error *err);
size_t lk_scalar_cell_count(const lk_scalar_grid *grid);
const lk_scalar_grid *lk_scalar_get_grid(const lk_scalar_solver *solver);

/* Zeros for every cell, for the caller to free. */
lk_status lk_scalar_host_array(const lk_scalar_grid *grid, double **values, lk_error *err);

/* `distance` is the signed distance to the wall at cell centres, positive in the fluid. Only values
 * within four cells of a wall need be exact. Call it at most once, before any scalar is added and
 * before the flow is set, stepped or read. */
lk_status lk_scalar_set_solid(lk_scalar_solver *solver, const double *distance, lk_error *err);

lk_status lk_scalar_set_fluid(lk_scalar_solver *solver, double density, double viscosity,
                              lk_error *err);
/* Force per unit volume: the same as a mean pressure gradient of the opposite sign. */
lk_status lk_scalar_set_body_force(lk_scalar_solver *solver, const double force[3], lk_error *err);
lk_status lk_scalar_set_time_step(lk_scalar_solver *solver, double time_step, lk_error *err);
lk_status lk_scalar_check_numerics(const lk_scalar_numerics *numerics, lk_error *err);
lk_status lk_scalar_set_numerics(lk_scalar_solver *solver, const lk_scalar_numerics *numerics,
                                 lk_error *err);

/* Adds a scalar that is 0 everywhere, with insulating walls and no source. A name is made of ASCII
 * letters, digits, '_' and '-', and is none of x, y, z, velocity, vtkGhostType and the names of the
 * solver's own arrays, beside which it is written to files. */
lk_status lk_scalar_add(lk_scalar_solver *solver, const char *name, double diffusivity,
                        lk_scalar_advection advection, lk_error *err);
lk_status lk_scalar_check_name(const char *name, lk_error *err);
/* Scalars are numbered in the order they were added; NULL past the last. */
const char *lk_scalar_name(const lk_scalar_solver *solver, size_t index);
size_t lk_scalar_count(const lk_scalar_solver *solver);
lk_status lk_scalar_set_wall(lk_scalar_solver *solver, const char *name, lk_scalar_wall wall,
                             lk_error *err);
/* A uniform source, per unit volume of fluid and unit time. */
lk_status lk_scalar_set_source(lk_scalar_solver *solver, const char *name, double source,
                               lk_error *err);

/* Values must be finite in the unknowns. Other cells are ignored, and read back as 0. */
lk_status lk_scalar_set_field(lk_scalar_solver *solver, const char *name, const double *values,
                              lk_error *err);
lk_status lk_scalar_fill_field(lk_scalar_solver *solver, const char *name, double value,
                               lk_error *err);
lk_status lk_scalar_get_field(lk_scalar_solver *solver, const char *name, double *values,
                              lk_error *err);

/* Sets a velocity component or the pressure; closed faces and solid cells are ignored. Scalars are
 * carried by the velocity as given, so it should be free of divergence, as a flow step leaves it.
 */
lk_status lk_scalar_set_array(lk_scalar_solver *solver, lk_scalar_array array, const double *values,
                              lk_error *err);
lk_status lk_scalar_get_array(lk_scalar_solver *solver, lk_scalar_array array, double *values,
                              lk_error *err);
const char *lk_scalar_array_name(lk_scalar_array array);

/* Brings the fluid to rest, at no pressure. */
lk_status lk_scalar_reset_flow(lk_scalar_solver *solver, lk_error *err);

/* The three ways to move on by one time step: the flow alone, every scalar in the frozen flow, or
 * one after the other. They return when the work is done.
 *
 * A solve that misses its tolerance or meets a value that is not finite is LK_ERR_CHECK. The scalar
 * at fault and those added after it keep their fields and budgets, and may be advanced again with
 * other settings. After a failed flow step the flow is lost, and whatever needs it is refused
 * until lk_scalar_reset_flow. */
lk_status lk_scalar_step_flow(lk_scalar_solver *solver, lk_error *err);
lk_status lk_scalar_advance(lk_scalar_solver *solver, lk_error *err);
lk_status lk_scalar_step(lk_scalar_solver *solver, lk_error *err);

lk_status lk_scalar_get_census(lk_scalar_solver *solver, lk_scalar_census *census, lk_error *err);
lk_status lk_scalar_get_budget(const lk_scalar_solver *solver, const char *name,
                               lk_scalar_budget *budget, lk_error *err);

LK_END_API

#endif
