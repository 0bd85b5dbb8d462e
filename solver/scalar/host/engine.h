/* The device engine's state, and its parts. */
#pragma once

#include "goal.h"
#include "kernels/arguments.h"

/* clang-format off */
#define LK_SCALAR_KERNELS(X)                                                                       \
    X(volumes) X(apertures) X(marks) X(kinds)                                                      \
    X(total) X(residual) X(begin) X(direction) X(product) X(halfway) X(update)                     \
    X(invert) X(sweep) X(coarsen) X(restrict) X(prolong)                                           \
    X(pose_momentum) X(pose_projection) X(project) X(measure_flow)                                 \
    X(survey) X(small_cells) X(mix) X(advect) X(pose_diffusion) X(finish_diffusion)
/* clang-format on */

#define LK_KERNEL_ID(name) KERNEL_##name,
typedef enum { LK_SCALAR_KERNELS(LK_KERNEL_ID) KERNEL_COUNT } lk_kernel_id;

/* A coarse grid of the preconditioner, or the finest as one cycle sees it. */
typedef struct {
    lk_matrix matrix;
    lk_device_ptr d_residual, d_correction, d_scratch;
} lk_device_level;

typedef struct {
    lk_device *device; /* its own, or a share of the caller's */
    lk_kernel kernels[KERNEL_COUNT];
    size_t cell_count;

    lk_geometry geometry;
    lk_flow flow;
    lk_device_ptr d_fields[LK_SCALAR_MAX_SCALARS];

    /* Every solve works in these. A scalar's solution trades places with its field if it is good.
     */
    lk_device_ptr d_kinds, d_diagonal, d_inverse, d_rhs, d_solution;
    lk_vectors vectors;
    lk_device_level levels[LK_SCALAR_MAX_LEVELS];
    lk_device_ptr d_partials, d_totals, d_leak;
    /* The last survey, which holds until the flow or one of these two settings changes. */
    struct {
        bool is_current;
        double courant, small_cell_courant;
        lk_scalar_advection_census census;
        lk_stage stage;
    } survey;
} lk_engine;

/* ---- Launches. `args` points to each of the kernel's arguments. ---- */

lk_status lk_engine_load(lk_engine *engine, lk_error *err);

size_t lk_extent_cells(lk_extent extent);
size_t lk_extent_tiles(lk_extent extent);

lk_status lk_engine_over_tiles(lk_engine *engine, lk_kernel_id kernel, lk_extent extent,
                               void **args, lk_error *err);

/* A thread for each of `count` items; nothing if there are none. */
lk_status lk_engine_over_items(lk_engine *engine, lk_kernel_id kernel, size_t count, void **args,
                               lk_error *err);

/* What a kernel reduces: so many sums, followed by so many largest values. */
typedef struct {
    int sums, maxima;
    int added; /* the sums are added to those that are there */
} lk_totals;

/* Launches a kernel that reduces over the finest grid, and finishes its totals at `d_totals`. */
lk_status lk_engine_reduce(lk_engine *engine, lk_kernel_id kernel, void **args, lk_totals totals,
                           lk_device_ptr d_totals, lk_error *err);

/* The same, and waits for them on the host. */
lk_status lk_engine_measure(lk_engine *engine, lk_kernel_id kernel, void **args, lk_totals totals,
                            double *values, lk_error *err);

/* ---- Linear solves ---- */

/* A matrix on the finest grid, in the engine's own rows. */
lk_matrix lk_engine_matrix(const lk_engine *engine, double regular_diagonal, double scale);

typedef struct {
    lk_matrix matrix;
    lk_scalar_goal goal;
    lk_device_ptr d_x;
    /* Results. */
    lk_scalar_krylov krylov;
    double residual_sum;
} lk_solve;

/* Improves the guess at `d_x`, for the right-hand side at engine->d_rhs, until it meets the goal.
 */
lk_status lk_engine_solve(lk_engine *engine, lk_solve *solve, lk_error *err);

/* ---- See lk_scalar_engine ---- */

lk_status lk_engine_set_solid(void *self, const double *distance, uint8_t *marks, lk_error *err);
lk_status lk_engine_step_flow(void *self, const lk_scalar_problem *problem,
                              lk_scalar_flow_census *census, lk_error *err);
lk_status lk_engine_survey_flow(void *self, const lk_scalar_problem *problem,
                                lk_scalar_advection_census *census, lk_error *err);
lk_status lk_engine_advance(void *self, const lk_scalar_problem *problem, size_t index,
                            lk_scalar_species *scalar, double fluid_volume, lk_error *err);
