/* The launches of an advance. */
#include "engine.h"

#include <lockstep/scalar_device.h>

static lk_status find_small_cells(lk_engine *engine, double courant,
                                  const lk_scalar_numerics *numerics,
                                  lk_scalar_advection_census *census, lk_error *err)
{
    void *bulk[] = {&engine->geometry, &engine->flow, &courant, &engine->d_partials};
    LK_TRY(lk_engine_measure(engine, KERNEL_bulk_courant, bulk, (lk_totals){0, 1},
                             &census->bulk_courant, err));

    double limit = lk_scalar_larger(census->bulk_courant, numerics->small_cell_courant);
    double counts[2];
    void *small[] = {&engine->geometry, &engine->flow, &courant, &limit, &engine->d_partials};
    LK_TRY(lk_engine_measure(engine, KERNEL_small_cells, small, (lk_totals){2, 0}, counts, err));
    census->small_cells = (size_t)counts[0];
    census->implicit_faces = (size_t)counts[1];
    return LK_OK;
}

lk_status lk_engine_survey_flow(void *self, const lk_scalar_problem *problem,
                                lk_scalar_advection_census *census, lk_error *err)
{
    lk_engine *engine = self;
    const double courant = problem->time_step / problem->spacing;
    if (!engine->survey.is_current || engine->survey.courant != courant ||
        engine->survey.small_cell_courant != problem->numerics.small_cell_courant) {
        engine->survey.is_current = false;
        LK_TRY(find_small_cells(engine, courant, &problem->numerics, &engine->survey.census, err));
        engine->survey.is_current = true;
        engine->survey.courant = courant;
        engine->survey.small_cell_courant = problem->numerics.small_cell_courant;
    }
    *census = engine->survey.census;
    return LK_OK;
}

static lk_scalar_transport_terms transport_terms(const lk_scalar_problem *problem,
                                                 const lk_scalar_species *scalar)
{
    const double courant = problem->time_step / problem->spacing;
    return (lk_scalar_transport_terms){.courant = courant,
                                       .diffusion =
                                           scalar->diffusivity * courant / problem->spacing,
                                       .source = scalar->source * problem->time_step,
                                       .wall_value = scalar->wall.value,
                                       .wall_transfer = scalar->wall.transfer * courant,
                                       .wall = scalar->wall.kind,
                                       .advection = scalar->advection};
}

static lk_status pose(lk_engine *engine, lk_solve *solve, lk_device_ptr d_field, lk_error *err)
{
    void *advect[] = {&engine->geometry, &engine->flow,  &solve->coupling,
                      &d_field,          &engine->d_rhs, &solve->d_x};
    LK_TRY(lk_engine_over_tiles(engine, KERNEL_advect, solve->matrix.extent, advect, err));
    void *band[] = {&engine->geometry, &engine->flow,       &engine->band,
                    &solve->coupling,  &engine->d_diagonal, &engine->d_rhs};
    return lk_engine_over_items(engine, KERNEL_pose_band, engine->band.count, band, err);
}

/* The mass, its gain and what the walls gave, in cell volumes. */
static lk_status take_tally(lk_engine *engine, lk_solve *solve, lk_device_ptr d_before,
                            double totals[3], lk_error *err)
{
    lk_device_ptr d_wall_gain = engine->vectors.d_v; /* free, now that the solve is over */
    void *walls[] = {&solve->matrix.extent, &engine->band, &solve->coupling, &solve->d_x,
                     &d_wall_gain};
    LK_TRY(lk_engine_over_items(engine, KERNEL_wall_gain, engine->band.count, walls, err));

    void *mass[] = {&solve->matrix, &engine->geometry.d_kappa, &d_before, &solve->d_x,
                    &d_wall_gain,   &engine->d_partials};
    return lk_engine_measure(engine, KERNEL_tally_mass, mass, (lk_totals){3, 0}, totals, err);
}

lk_status lk_engine_advance(void *self, const lk_scalar_problem *problem, size_t index,
                            lk_scalar_species *scalar, double fluid_volume, lk_error *err)
{
    lk_engine *engine = self;
    const lk_geometry *geometry = &engine->geometry;
    const lk_scalar_transport_terms terms = transport_terms(problem, scalar);
    lk_solve solve = {
        .matrix = lk_engine_matrix(engine, 1.0, terms.diffusion),
        .coupling = terms,
        .goal = lk_scalar_transport_goal(geometry->extent.cells, &terms, &problem->numerics),
        .d_x = engine->d_solution};
    solve.matrix.coupled = true;
    solve.matrix.d_kinds = geometry->d_kinds;
    for (int axis = 0; axis < 3; axis++)
        solve.matrix.d_weight[axis] = geometry->d_aperture[axis];

    const lk_device_ptr d_field = engine->d_fields[index];
    LK_TRY(pose(engine, &solve, d_field, err));
    LK_TRY(lk_engine_solve(engine, &solve, err));
    double totals[3];
    LK_TRY(take_tally(engine, &solve, d_field, totals, err));
    const double volume = problem->spacing * problem->spacing * problem->spacing;
    lk_scalar_budget *budget = &scalar->budget;
    *budget = (lk_scalar_budget){.mass = volume * totals[0],
                                 .d_mass = volume * totals[1],
                                 .wall_in = volume * totals[2] / problem->time_step,
                                 .source_in = scalar->source * fluid_volume,
                                 .defect = volume * solve.residual_sum,
                                 .krylov = solve.krylov};
    budget->identity_error = budget->d_mass -
                             problem->time_step * (budget->wall_in + budget->source_in) +
                             budget->defect;
    engine->d_fields[index] = engine->d_solution;
    engine->d_solution = d_field;
    return LK_OK;
}

double lk_scalar_advance_traffic(size_t unknowns, int iterations)
{
    /* Vectors read or written. Once: advect 6, two residuals 3 each, tally 2. An iteration: begin
     * or direction 5, six sweeps 3 each, two products 3 each, halfway 4, update 8. */
    const double vectors = 14.0 + 41.0 * iterations;
    return vectors * (double)unknowns * sizeof(double);
}
