/* A case of the scalar solver: what its file says, and how to set it up, compare it and run it.
 * Everything here works alike on the device and on the oracle. docs/scalar.md has the format. */
#ifndef LOCKSTEP_SCALAR_CASE_H
#define LOCKSTEP_SCALAR_CASE_H

#include <lockstep/run.h>
#include <lockstep/scalar.h>
#include <lockstep/stepper.h>

LK_BEGIN_API

enum { LK_SCALAR_MAX_SPHERES = 200000 };

typedef struct {
    double center[3];
    double radius;
} lk_scalar_sphere;

/* The union of periodic spheres, or a signed distance in a file, or neither. */
typedef struct {
    lk_scalar_sphere *spheres;
    size_t sphere_count;
    char *file;
    bool container; /* the fluid is inside and the solid outside */
} lk_scalar_solid;

typedef struct {
    char name[LK_SCALAR_NAME_SIZE];
    double diffusivity;
    double source;
    lk_scalar_advection advection;
    lk_scalar_wall wall;
    /* The first field: that of the file, or else `initial`, plus seeded noise within +-`noise`. */
    char *file;
    double initial;
    double noise;
    uint64_t seed;
} lk_scalar_description;

typedef struct {
    uint64_t initial_steps; /* of the flow alone, before the first step; they take no time */
    bool frozen;            /* from then on, the flow stays as it is */
} lk_scalar_schedule;

typedef struct {
    lk_scalar_grid grid;
    lk_scalar_solid solid;
    double time_step;
    double density;
    double viscosity;
    double force[3];
    lk_scalar_schedule schedule;
    lk_scalar_numerics numerics;
    size_t scalar_count;
    lk_scalar_description scalars[LK_SCALAR_MAX_SCALARS];
    lk_run_settings run;
} lk_scalar_case;

/* Files that the case names are relative to its own folder, and are read only when it is applied.
 * Release a case that was read with lk_scalar_case_free; after a failure it is empty. */
lk_status lk_scalar_case_read(const char *path, lk_scalar_case *setup, lk_error *err);
void lk_scalar_case_free(lk_scalar_case *setup);

/* The signed distance of `solid` at every cell; that of spheres is cut off far from the walls. */
lk_status lk_scalar_solid_distance(const lk_scalar_solid *solid, const lk_scalar_grid *grid,
                                   double *distance, lk_error *err);

/* Gives a new solver, made for setup->grid, the case's solid, settings and scalars. `files`, which
 * may be NULL, gets a checksum of what was read from other files. */
lk_status lk_scalar_case_apply(const lk_scalar_case *setup, lk_scalar_solver *solver,
                               uint64_t *files, lk_error *err);

/* The step that follows `done` earlier ones. */
lk_status lk_scalar_take_step(lk_scalar_solver *solver, lk_scalar_schedule schedule, uint64_t done,
                              lk_error *err);

/* Adds every array, every field and all diagnostics, iteration counts included, to `state`. */
lk_status lk_scalar_read_state(lk_scalar_solver *solver, lk_arrays *state, lk_error *err);

/* lk_scalar_open or lk_scalar_oracle_create. */
typedef lk_status lk_scalar_maker(const lk_scalar_grid *grid, lk_scalar_solver **out,
                                  lk_error *err);

/* Makes a solver and applies the case to it. On failure *out is NULL. */
lk_status lk_scalar_case_open(const lk_scalar_case *setup, lk_scalar_maker *make,
                              lk_scalar_solver **out, uint64_t *files, lk_error *err);

/* A simulation that owns a new solver and keeps no pointer into `setup`, or its stepper alone.
 * Zeroed on failure. */
lk_status lk_scalar_simulation(const lk_scalar_case *setup, lk_scalar_maker *make,
                               lk_simulation *simulation, lk_error *err);
lk_status lk_scalar_stepper(const lk_scalar_case *setup, lk_scalar_maker *make, lk_stepper *stepper,
                            lk_error *err);

/* The solver of such a stepper. */
lk_scalar_solver *lk_scalar_stepper_solver(const lk_stepper *stepper);

/* The case in the file at `path`, ready for lk_run but for its kernel checksum. Zeroed on failure.
 */
lk_status lk_scalar_simulate(const char *path, lk_scalar_maker *make, lk_simulation *simulation,
                             lk_error *err);

LK_END_API

#endif
