/* One advance of a scalar: in each stretch it is carried, and then diffuses by backward Euler. */
#include "bed.h"

#include <string.h>

static lk_scalar_diffusion_terms terms_of(const lk_scalar_species *scalar, double dt, double h)
{
    const lk_scalar_wall *wall = &scalar->wall;
    const double diffusion = scalar->diffusivity * (dt / h) / h;
    const bool robin = wall->kind == LK_SCALAR_ROBIN && wall->transfer > 0.0;
    const bool exchanges = diffusion > 0.0 && (robin || wall->kind == LK_SCALAR_DIRICHLET);
    return (lk_scalar_diffusion_terms){
        .diffusion = diffusion,
        .source = scalar->source * dt,
        .flux = wall->kind == LK_SCALAR_NEUMANN ? wall->value * (dt / h) : 0.0,
        .level = exchanges ? wall->value : 0.0,
        .slip = robin ? scalar->diffusivity / wall->transfer / h : 0.0,
        .exchanges = exchanges};
}

/* Takes the level off `field`, which is then the first guess. */
static void pose(lk_bed *bed, const lk_scalar_diffusion_terms *terms, double *field)
{
    const lk_box *box = bed->box;
    lk_level *matrix = bed->system.levels;
    matrix->scale = terms->diffusion;
    LK_BOX_PARALLEL(box)
    for (size_t cell = 0; cell < box->count; cell++) {
        matrix->active[cell] = bed->cells[cell].unknown;
        bed->system.rhs[cell] = 0.0;
        if (!matrix->active[cell])
            continue;
        lk_scalar_row *row = &matrix->rows[cell];
        double gaps[LK_SCALAR_FACES];
        lk_box_faces(box, bed->aperture, cell, row->weight);
        lk_box_around(box, bed->gap, cell, gaps);
        row->diagonal =
            bed->kappa[cell] +
            lk_scalar_wall_conductance(terms, bed->area[cell], bed->gap[cell], row->weight, gaps);
        field[cell] -= terms->level;
        bed->system.rhs[cell] =
            lk_scalar_supply(terms, bed->kappa[cell], bed->area[cell], field[cell]);
    }
}

/* Puts the level back, and returns what the walls gave. */
static double finish(lk_bed *bed, const lk_scalar_diffusion_terms *terms, double *field)
{
    for (size_t cell = 0; cell < bed->box->count; cell++) {
        bed->work[cell] = 0.0;
        if (!bed->cells[cell].unknown)
            continue;
        bed->work[cell] = lk_scalar_wall_gain(terms, bed->kappa[cell], bed->area[cell],
                                              bed->system.levels->rows[cell].diagonal, field[cell]);
        field[cell] += terms->level;
    }
    return lk_box_sum(bed->box, bed->work, NULL);
}

static void weigh(lk_bed *bed, double volume, const double *before, const double *after,
                  lk_scalar_budget *budget)
{
    budget->least = (double)INFINITY;
    budget->greatest = -(double)INFINITY;
    for (size_t cell = 0; cell < bed->box->count; cell++) {
        bed->work[cell] = after[cell] - before[cell];
        if (bed->cells[cell].unknown) { /* adding 0 turns -0 into +0 */
            budget->least = fmin(budget->least, after[cell] + 0.0);
            budget->greatest = fmax(budget->greatest, after[cell] + 0.0);
        }
    }
    budget->mass = volume * lk_box_sum(bed->box, bed->kappa, after);
    budget->d_mass = volume * lk_box_sum(bed->box, bed->kappa, bed->work);
}

lk_status lk_bed_advance(void *engine, const lk_scalar_problem *problem, size_t index,
                         lk_scalar_species *scalar, double fluid_volume, lk_error *err)
{
    lk_bed *bed = engine;
    const double h = problem->spacing, dt = problem->time_step;
    const lk_scalar_diffusion_terms terms = terms_of(scalar, dt / bed->advection.stretches, h);
    const double least_scale = fmax(fabs(terms.source), fabs(terms.flux));
    double *field = bed->fields[index], *next = bed->solution;
    memcpy(next, field, bed->box->count * sizeof *field);

    lk_scalar_budget budget = {.source_in = scalar->source * fluid_volume};
    double leak = 0.0, residuals = 0.0, from_walls = 0.0;
    int iterations = 0;
    for (int stretch = 0; stretch < bed->advection.stretches; stretch++) {
        lk_bed_carry(bed, problem, scalar->advection, next, &leak);
        pose(bed, &terms, next);
        bed->system.weighted = true;
        const lk_status status =
            lk_system_solve(&bed->system, "the solve", problem->numerics.tolerance, least_scale,
                            terms.diffusion, &problem->numerics, next, &budget.krylov, err);
        bed->system.weighted = false;
        LK_TRY(status);
        iterations += budget.krylov.iterations;
        residuals += lk_box_sum(bed->box, bed->system.r, NULL);
        from_walls += finish(bed, &terms, next);
    }

    weigh(bed, h * h * h, field, next, &budget);
    budget.krylov.iterations = iterations;
    budget.wall_in = h * h * h * from_walls / dt;
    budget.defect = h * h * h * (residuals - 0.5 * leak);
    budget.identity_error =
        budget.d_mass - dt * (budget.wall_in + budget.source_in) + budget.defect;
    scalar->budget = budget;
    memcpy(field, next, bed->box->count * sizeof *field);
    return LK_OK;
}
