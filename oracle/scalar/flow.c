/* Stokes flow on the staggered grid: implicit viscosity, then a projection. */
#include "bed.h"

#include <string.h>

/* The signed distance at the low face of `cell` on `axis`. */
static double face_distance(const lk_bed *bed, size_t axis, size_t cell)
{
    return lk_scalar_face_distance(bed->distance[bed->box->beside[cell][2 * axis]],
                                   bed->distance[cell]);
}

static void pose_momentum(lk_bed *bed, const lk_scalar_flow_terms *terms, size_t axis)
{
    const lk_box *box = bed->box;
    lk_level *matrix = bed->system.levels;
    matrix->scale = terms->viscosity;
    LK_BOX_PARALLEL(box)
    for (size_t cell = 0; cell < box->count; cell++) {
        matrix->active[cell] = bed->cells[cell].open[axis];
        bed->system.rhs[cell] = 0.0;
        if (!matrix->active[cell])
            continue;
        lk_scalar_row *row = &matrix->rows[cell];
        row->diagonal = 1.0;
        for (int face = 0; face < LK_SCALAR_FACES; face++) {
            const size_t other = box->beside[cell][face];
            row->weight[face] = bed->cells[other].open[axis] ? 1.0 : 0.0;
            if (!bed->cells[other].open[axis])
                row->diagonal += lk_scalar_wall_drag(terms, face_distance(bed, axis, cell),
                                                     face_distance(bed, axis, other));
        }
        bed->system.rhs[cell] =
            lk_scalar_momentum(terms, terms->impulse[axis], bed->velocity[axis][cell],
                               bed->pressure[box->beside[cell][2 * axis]], bed->pressure[cell]);
    }
}

static void measure_inflow(const lk_bed *bed, double *inflow)
{
    for (size_t cell = 0; cell < bed->box->count; cell++) {
        double velocity[LK_SCALAR_FACES];
        lk_box_faces(bed->box, bed->velocity, cell, velocity);
        inflow[cell] = lk_scalar_net_inflow(velocity);
    }
}

static double largest_velocity(const lk_bed *bed)
{
    double largest = 0.0;
    for (int axis = 0; axis < 3; axis++)
        largest = lk_scalar_larger(largest, lk_box_largest(bed->box, bed->velocity[axis]));
    return largest;
}

static void pose_projection(lk_bed *bed)
{
    const lk_box *box = bed->box;
    lk_level *matrix = bed->system.levels;
    matrix->scale = 1.0;
    for (size_t cell = 0; cell < box->count; cell++) {
        matrix->active[cell] = false;
        matrix->rows[cell].diagonal = 0.0;
        for (int face = 0; face < LK_SCALAR_FACES; face++) {
            const bool open = bed->cells[face % 2 ? box->beside[cell][face] : cell].open[face / 2];
            matrix->rows[cell].weight[face] = open ? 1.0 : 0.0;
            matrix->active[cell] = matrix->active[cell] || open;
        }
    }
    measure_inflow(bed, bed->system.rhs);
    memset(bed->solution, 0, box->count * sizeof *bed->solution);
}

static void project(lk_bed *bed, const lk_scalar_flow_terms *terms)
{
    const double *potential = bed->solution;
    for (size_t cell = 0; cell < bed->box->count; cell++) {
        if (!bed->system.levels[0].active[cell])
            continue;
        for (size_t axis = 0; axis < 3; axis++)
            if (bed->cells[cell].open[axis])
                bed->velocity[axis][cell] -=
                    potential[cell] - potential[bed->box->beside[cell][2 * axis]];
        bed->pressure[cell] = lk_scalar_new_pressure(terms, bed->pressure[cell], potential[cell],
                                                     bed->system.rhs[cell]);
    }
}

lk_status lk_bed_step_flow(void *engine, const lk_scalar_problem *problem,
                           lk_scalar_flow_census *census, lk_error *err)
{
    lk_bed *bed = engine;
    const lk_box *box = bed->box;
    lk_scalar_krylov krylov;

    const lk_scalar_numerics *numerics = &problem->numerics;
    const double h = problem->spacing, dt_by_rho = problem->time_step / problem->density;
    lk_scalar_flow_terms terms = {.viscosity = problem->viscosity * dt_by_rho / (h * h),
                                  .pressure_push = dt_by_rho / h,
                                  .potential_gain = h / dt_by_rho,
                                  .rotation_gain = problem->viscosity / h,
                                  .min_wall_distance = numerics->min_wall_distance};
    for (size_t axis = 0; axis < 3; axis++) {
        terms.impulse[axis] = problem->force[axis] * dt_by_rho;
        pose_momentum(bed, &terms, axis);
        LK_TRY(lk_system_solve(&bed->system, "the viscous solve", numerics->tolerance, 0,
                               terms.viscosity, numerics, bed->velocity[axis], &krylov, err));
        census->viscous_iterations[axis] = krylov.iterations;
    }

    pose_projection(bed);
    LK_TRY(lk_system_solve(&bed->system, "the pressure solve", numerics->divergence_tolerance,
                           largest_velocity(bed), (double)INFINITY, numerics, bed->solution,
                           &krylov, err));
    census->pressure_iterations = krylov.iterations;
    project(bed, &terms);

    for (int axis = 0; axis < 3; axis++)
        census->mean_velocity[axis] =
            lk_box_sum(box, bed->velocity[axis], NULL) / (double)box->count;
    census->max_velocity = largest_velocity(bed);
    measure_inflow(bed, bed->work);
    census->max_divergence = lk_box_largest(box, bed->work);
    return LK_OK;
}
