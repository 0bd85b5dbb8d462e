/* The launches of an advance: stretches, each of sub-steps of advection and one diffusion solve. */
#include "engine.h"

#include <lockstep/scalar_device.h>

static lk_status survey(lk_engine *engine, double courant, double small_cell_courant, lk_error *err)
{
    lk_scalar_advection_census *census = &engine->survey.census;
    lk_stage *stage = &engine->survey.stage;
    double largest[2];
    void *all[] = {&engine->geometry, &engine->flow, &courant, &engine->d_partials};
    LK_TRY(lk_engine_measure(engine, KERNEL_survey, all, (lk_totals){.maxima = 2}, largest, err));
    *census = (lk_scalar_advection_census){.bulk_courant = largest[0],
                                           .stretches = lk_scalar_stretches(largest[0])};
    census->sub_steps = lk_scalar_parts(largest[1] / census->stretches, LK_SCALAR_SUB_STEP_COURANT);
    if (census->sub_steps == 0)
        return LK_OK;

    stage->courant = courant / census->stretches / census->sub_steps;
    void *small[] = {&engine->geometry, &engine->flow, stage, &small_cell_courant};
    LK_TRY(lk_device_fill(engine->device, stage->d_small_cells, 0, sizeof(uint32_t), err));
    LK_TRY(lk_engine_over_tiles(engine, KERNEL_small_cells, engine->geometry.extent, small, err));
    LK_TRY(lk_device_download(engine->device, &stage->small_count, stage->d_small_cells,
                              sizeof stage->small_count, err));
    census->small_cells = stage->small_count;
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
        LK_TRY(survey(engine, courant, problem->numerics.small_cell_courant, err));
        engine->survey.is_current = true;
        engine->survey.courant = courant;
        engine->survey.small_cell_courant = problem->numerics.small_cell_courant;
    }
    *census = engine->survey.census;
    return LK_OK;
}

/* Adds its leak to the advance's, or if it is the `first`, starts that. */
static lk_status take_stage(lk_engine *engine, lk_stage *stage, lk_device_ptr d_field,
                            lk_device_ptr d_start, lk_device_ptr d_next, bool first, lk_error *err)
{
    void *mix[] = {&engine->geometry, &engine->flow, stage, &d_field, &engine->vectors.d_t};
    LK_TRY(lk_engine_over_items(engine, KERNEL_mix, stage->small_count > 0, mix, err));
    void *advect[] = {&engine->geometry, &engine->flow,      stage, &d_field, &d_start,
                      &d_next,           &engine->d_partials};
    return lk_engine_reduce(engine, KERNEL_advect, advect, (lk_totals){.sums = 1, .added = !first},
                            engine->d_leak, err);
}

/* The sub-steps of one stretch. They move the scalar from `*d_now` to the engine's solution, and
 * borrow the vectors of the solve. */
static lk_status carry(lk_engine *engine, lk_scalar_advection advection, lk_device_ptr *d_now,
                       lk_error *err)
{
    lk_stage stage = engine->survey.stage;
    stage.advection = advection;
    stage.d_mixed = engine->vectors.d_v;
    const lk_device_ptr d_between = engine->vectors.d_p, d_next = engine->d_solution;
    for (int step = 0; step < engine->survey.census.sub_steps; step++) {
        LK_TRY(take_stage(engine, &stage, *d_now, 0, d_between, *d_now != d_next, err));
        LK_TRY(take_stage(engine, &stage, d_between, *d_now, d_next, false, err));
        *d_now = d_next;
    }
    return LK_OK;
}

static lk_scalar_diffusion_terms diffusion_terms(const lk_scalar_species *scalar, double time,
                                                 double spacing)
{
    const lk_scalar_wall wall = scalar->wall;
    const double courant = time / spacing;
    lk_scalar_diffusion_terms terms = {.diffusion = scalar->diffusivity * courant / spacing,
                                       .source = scalar->source * time};
    if (wall.kind == LK_SCALAR_NEUMANN) {
        terms.flux = wall.value * courant;
    } else if (terms.diffusion > 0.0 && (wall.kind == LK_SCALAR_DIRICHLET || wall.transfer > 0.0)) {
        terms.exchanges = true;
        terms.level = wall.value;
        if (wall.kind == LK_SCALAR_ROBIN)
            terms.slip = scalar->diffusivity / wall.transfer / spacing;
    }
    return terms;
}

/* Takes `d_now` to the engine's solution, and brings a budget in cell volumes up to date. */
static lk_status diffuse(lk_engine *engine, lk_scalar_diffusion_terms terms,
                         const lk_scalar_numerics *numerics, lk_device_ptr d_now,
                         lk_device_ptr d_before, lk_scalar_budget *budget, lk_error *err)
{
    lk_geometry *geometry = &engine->geometry;
    lk_solve solve = {.matrix = lk_engine_matrix(engine, 1.0, terms.diffusion),
                      .goal = lk_scalar_transport_goal(geometry->extent.cells, &terms, numerics),
                      .d_x = engine->d_solution};
    solve.matrix.weighted = true;
    solve.matrix.d_kinds = geometry->d_kinds;
    for (int axis = 0; axis < 3; axis++)
        solve.matrix.d_weight[axis] = geometry->d_aperture[axis];
    void *pose[] = {geometry, &solve.matrix, &terms, &d_now, &engine->d_rhs, &solve.d_x};
    LK_TRY(lk_engine_over_tiles(engine, KERNEL_pose_diffusion, geometry->extent, pose, err));
    LK_TRY(lk_engine_solve(engine, &solve, err));

    double totals[5];
    void *finish[] = {geometry, &solve.matrix, &terms, &d_before, &solve.d_x, &engine->d_partials};
    LK_TRY(lk_engine_measure(engine, KERNEL_finish_diffusion, finish,
                             (lk_totals){.sums = 3, .maxima = 2}, totals, err));
    budget->mass = totals[0];
    budget->d_mass = totals[1];
    budget->wall_in += totals[2];
    budget->greatest = totals[3] + 0.0; /* which of two zeros won depends on the order */
    budget->least = 0.0 - totals[4];
    budget->defect += solve.residual_sum;
    solve.krylov.iterations += budget->krylov.iterations;
    budget->krylov = solve.krylov;
    return LK_OK;
}

lk_status lk_engine_advance(void *self, const lk_scalar_problem *problem, size_t index,
                            lk_scalar_species *scalar, double fluid_volume, lk_error *err)
{
    lk_engine *engine = self;
    const lk_scalar_advection_census *census = &engine->survey.census;
    const lk_scalar_diffusion_terms terms =
        diffusion_terms(scalar, problem->time_step / census->stretches, problem->spacing);
    const lk_device_ptr d_field = engine->d_fields[index];
    lk_scalar_budget budget = {.source_in = scalar->source * fluid_volume};
    for (int stretch = 0; stretch < census->stretches; stretch++) {
        lk_device_ptr d_now = stretch ? engine->d_solution : d_field;
        LK_TRY(carry(engine, scalar->advection, &d_now, err));
        LK_TRY(diffuse(engine, terms, &problem->numerics, d_now, d_field, &budget, err));
    }
    double leak = 0.0; /* of all stages, each of which counts half */
    if (census->sub_steps > 0)
        LK_TRY(lk_device_download(engine->device, &leak, engine->d_leak, sizeof leak, err));

    const double volume = problem->spacing * problem->spacing * problem->spacing;
    budget.mass *= volume;
    budget.d_mass *= volume;
    budget.wall_in = volume * budget.wall_in / problem->time_step;
    budget.defect = volume * (budget.defect - 0.5 * leak);
    budget.identity_error =
        budget.d_mass - problem->time_step * (budget.wall_in + budget.source_in) + budget.defect;
    scalar->budget = budget;
    engine->d_fields[index] = engine->d_solution;
    engine->d_solution = d_field;
    return LK_OK;
}

double lk_scalar_advance_traffic(const lk_scalar_census *census, int iterations)
{
    /* Vectors read or written. A sub-step: two stages, 5 and 6. A stretch: posing 3, two residuals
     * 3 each, finishing 3. An iteration: begin or direction 5, six sweeps 3 each, two products 3
     * each, halfway 4, update 8. */
    const lk_scalar_advection_census *flow = &census->advection;
    const double vectors = flow->stretches * (11.0 * flow->sub_steps + 12.0) + 41.0 * iterations;
    return vectors * (double)census->geometry.unknowns * sizeof(double);
}
