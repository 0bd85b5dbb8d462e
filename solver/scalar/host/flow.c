/* The launches of a flow step: implicit viscosity for each component, then a projection. */
#include "engine.h"

static lk_status diffuse_momentum(lk_engine *engine, lk_scalar_flow_terms terms,
                                  const lk_scalar_numerics *numerics, int iterations[3],
                                  lk_error *err)
{
    const lk_extent extent = engine->geometry.extent;
    lk_solve solve = {.matrix = lk_engine_matrix(engine, 1.0, terms.viscosity),
                      .goal = lk_scalar_viscous_goal(extent.cells, &terms, numerics)};
    for (int axis = 0; axis < 3; axis++) {
        void *args[] = {&engine->geometry, &engine->flow, &terms, &axis,
                        &solve.matrix,     &engine->d_rhs};
        LK_TRY(lk_engine_over_tiles(engine, KERNEL_pose_momentum, extent, args, err));
        solve.d_x = engine->flow.d_velocity[axis];
        LK_TRY(lk_engine_solve(engine, &solve, err));
        iterations[axis] = solve.krylov.iterations;
    }
    return LK_OK;
}

static lk_status project(lk_engine *engine, lk_scalar_flow_terms terms,
                         const lk_scalar_numerics *numerics, int *iterations, lk_error *err)
{
    const lk_extent extent = engine->geometry.extent;
    lk_solve solve = {.matrix = lk_engine_matrix(engine, 0.0, 1.0), .d_x = engine->d_solution};
    double speed = 0.0;
    void *pose[] = {&engine->geometry, &engine->flow, &solve.matrix,
                    &engine->d_rhs,    &solve.d_x,    &engine->d_partials};
    LK_TRY(lk_engine_measure(engine, KERNEL_pose_projection, pose, (lk_totals){.maxima = 1}, &speed,
                             err));
    solve.goal = lk_scalar_pressure_goal(extent.cells, speed, numerics);
    LK_TRY(lk_engine_solve(engine, &solve, err));
    *iterations = solve.krylov.iterations;

    void *apply[] = {&engine->geometry, &engine->flow,  &terms,
                     &engine->d_kinds,  &engine->d_rhs, &solve.d_x};
    return lk_engine_over_tiles(engine, KERNEL_project, extent, apply, err);
}

static lk_scalar_flow_terms flow_terms(const lk_scalar_problem *problem)
{
    const double h = problem->spacing;
    const double mobility = problem->time_step / problem->density;
    return (lk_scalar_flow_terms){.viscosity = problem->viscosity * mobility / (h * h),
                                  .impulse = {problem->force[0] * mobility,
                                              problem->force[1] * mobility,
                                              problem->force[2] * mobility},
                                  .pressure_push = mobility / h,
                                  .potential_gain = h / mobility,
                                  .rotation_gain = problem->viscosity / h,
                                  .min_wall_distance = problem->numerics.min_wall_distance};
}

lk_status lk_engine_step_flow(void *self, const lk_scalar_problem *problem,
                              lk_scalar_flow_census *census, lk_error *err)
{
    lk_engine *engine = self;
    const lk_scalar_flow_terms terms = flow_terms(problem);
    engine->survey.is_current = false;
    LK_TRY(diffuse_momentum(engine, terms, &problem->numerics, census->viscous_iterations, err));
    LK_TRY(project(engine, terms, &problem->numerics, &census->pressure_iterations, err));

    double totals[5];
    void *args[] = {&engine->geometry.extent, &engine->flow, &engine->d_partials};
    LK_TRY(lk_engine_measure(engine, KERNEL_measure_flow, args, (lk_totals){.sums = 3, .maxima = 2},
                             totals, err));
    for (int axis = 0; axis < 3; axis++)
        census->mean_velocity[axis] = totals[axis] / (double)engine->cell_count;
    census->max_velocity = totals[3];
    census->max_divergence = totals[4];
    return LK_OK;
}
