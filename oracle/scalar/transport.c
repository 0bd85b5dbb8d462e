/* One advance of a scalar.
 *
 * The 7-point matrix takes each wall's conductance and each implicit outflow on its diagonal. The
 * coupling holds the rest: that a wall really draws on its probe, and the implicit inflows. */
#include "bed.h"

#include <string.h>

typedef struct {
    const lk_bed *bed;
    const lk_scalar_transport_terms *terms;
} lk_advance;

static double outflow_of(const lk_bed *bed, double courant, size_t cell)
{
    double velocity[LK_SCALAR_FACES];
    lk_box_faces(bed->box, bed->velocity, cell, velocity);
    return lk_scalar_outflow(courant, velocity);
}

lk_status lk_bed_survey_flow(void *engine, const lk_scalar_problem *problem,
                             lk_scalar_advection_census *census, lk_error *err)
{
    (void)err;
    const double courant = problem->time_step / problem->spacing;
    *census = (lk_scalar_advection_census){0};
    lk_bed *bed = engine;
    const lk_box *box = bed->box;
    for (size_t cell = 0; cell < box->count; cell++)
        if (bed->cells[cell].unknown && !bed->cells[cell].cut)
            census->bulk_courant =
                lk_scalar_larger(census->bulk_courant, outflow_of(bed, courant, cell));

    const double limit =
        lk_scalar_larger(census->bulk_courant, problem->numerics.small_cell_courant);
    for (size_t cell = 0; cell < box->count; cell++) {
        lk_bed_cell *here = &bed->cells[cell];
        here->small = here->cut &&
                      lk_scalar_is_small(outflow_of(bed, courant, cell), bed->kappa[cell], limit);
        census->small_cells += here->small;
    }
    for (size_t cell = 0; cell < box->count; cell++) {
        lk_bed_cell *here = &bed->cells[cell];
        here->implicit_faces = 0;
        for (int face = 0; face < LK_SCALAR_FACES; face++) {
            const lk_bed_cell *other = &bed->cells[box->beside[cell][face]];
            if ((face % 2 ? other : here)->open[face / 2] && (here->small || other->small)) {
                here->implicit_faces |= (uint8_t)(1 << face);
                census->implicit_faces += face % 2 == 0;
            }
        }
    }
    return LK_OK;
}

static bool is_implicit(const lk_bed *bed, size_t cell, int face)
{
    return (bed->cells[cell].implicit_faces >> face) % 2;
}

static double face_velocity(const lk_bed *bed, size_t cell, int face)
{
    return bed->velocity[face / 2][face % 2 ? bed->box->beside[cell][face] : cell];
}

static double outward(const lk_advance *advance, size_t cell, int face)
{
    return lk_scalar_outward(advance->terms->courant, face,
                             face_velocity(advance->bed, cell, face));
}

static double explicit_loss(const lk_advance *advance, const double *field, size_t cell, int face)
{
    const lk_bed *bed = advance->bed;
    const int down = face - face % 2;
    const size_t low = face % 2 ? cell : bed->box->beside[cell][down];
    const size_t high = bed->box->beside[low][down + 1];
    const size_t first = bed->box->beside[low][down];
    const size_t last = bed->box->beside[high][down + 1];
    const double line[4] = {field[first], field[low], field[high], field[last]};
    return lk_scalar_explicit_loss(advance->terms, face, face_velocity(bed, cell, face), line,
                                   bed->cells[first].unknown, bed->cells[last].unknown);
}

static const lk_scalar_facet *facet_of(const lk_bed *bed, size_t cell, int which)
{
    return bed->facets + bed->cells[cell].first_facet + which;
}

static lk_scalar_exchange exchange_of(const lk_advance *advance, const lk_scalar_facet *facet)
{
    return lk_scalar_wall_exchange(advance->terms, facet->area, facet->probe_distance);
}

static double probe(const lk_bed *bed, const lk_scalar_facet *facet, const double *x)
{
    const size_t corner =
        lk_box_shift(bed->box, facet->cell, facet->corner[0], facet->corner[1], facet->corner[2]);
    double around[8];
    for (int k = 0; k < 8; k++)
        around[k] = x[lk_box_shift(bed->box, corner, k % 2, k / 2 % 2, k / 4)];
    return lk_scalar_probe_value(facet, around);
}

/* Fills an unknown's row and returns its right-hand side. */
static double pose_cell(const lk_advance *advance, const double *field, size_t cell,
                        lk_scalar_row *row)
{
    const lk_bed *bed = advance->bed;
    lk_box_faces(bed->box, bed->aperture, cell, row->weight);
    row->diagonal = bed->kappa[cell];
    double loss = 0.0;
    for (int face = 0; face < LK_SCALAR_FACES; face++) {
        if (!is_implicit(bed, cell, face))
            loss += explicit_loss(advance, field, cell, face);
        else if (outward(advance, cell, face) > 0.0)
            row->diagonal += outward(advance, cell, face);
    }
    double rhs = lk_scalar_carried_over(advance->terms, bed->kappa[cell], field[cell], loss);
    for (int which = 0; which < bed->cells[cell].facet_count; which++) {
        const lk_scalar_exchange exchange = exchange_of(advance, facet_of(bed, cell, which));
        row->diagonal += exchange.conductance;
        rhs += exchange.supply;
    }
    return rhs;
}

static double coupling(const void *context, const double *x, size_t cell)
{
    const lk_advance *advance = context;
    const lk_bed *bed = advance->bed;
    double sum = 0.0;
    for (int face = 0; bed->cells[cell].implicit_faces && face < LK_SCALAR_FACES; face++)
        if (is_implicit(bed, cell, face) && outward(advance, cell, face) < 0.0)
            sum += outward(advance, cell, face) * x[bed->box->beside[cell][face]];
    for (int which = 0; which < bed->cells[cell].facet_count; which++) {
        const lk_scalar_facet *facet = facet_of(bed, cell, which);
        sum += exchange_of(advance, facet).conductance * (probe(bed, facet, x) - x[cell]);
    }
    return sum;
}

static void take_budget(const lk_advance *advance, const lk_scalar_problem *problem,
                        const double *before, const double *after, lk_scalar_budget *budget)
{
    const lk_bed *bed = advance->bed;
    const lk_box *box = bed->box;
    const double h = problem->spacing, dt = problem->time_step;
    budget->defect = h * h * h * lk_box_sum(box, bed->system.r, NULL);
    budget->mass = h * h * h * lk_box_sum(box, bed->kappa, after);
    for (size_t cell = 0; cell < box->count; cell++)
        bed->work[cell] = after[cell] - before[cell];
    budget->d_mass = h * h * h * lk_box_sum(box, bed->kappa, bed->work);
    for (size_t cell = 0; cell < box->count; cell++) {
        bed->work[cell] = 0.0;
        for (int which = 0; which < bed->cells[cell].facet_count; which++) {
            const lk_scalar_facet *facet = facet_of(bed, cell, which);
            const lk_scalar_exchange exchange = exchange_of(advance, facet);
            bed->work[cell] += exchange.supply - exchange.conductance * probe(bed, facet, after);
        }
    }
    budget->wall_in = h * h * h * lk_box_sum(box, bed->work, NULL) / dt;
    budget->identity_error =
        budget->d_mass - dt * (budget->wall_in + budget->source_in) + budget->defect;
}

lk_status lk_bed_advance(void *engine, const lk_scalar_problem *problem, size_t index,
                         lk_scalar_species *scalar, double fluid_volume, lk_error *err)
{
    lk_bed *bed = engine;
    const lk_box *box = bed->box;
    const double dt_by_h = problem->time_step / problem->spacing;
    const lk_scalar_transport_terms terms = {.courant = dt_by_h,
                                             .diffusion =
                                                 scalar->diffusivity * dt_by_h / problem->spacing,
                                             .source = scalar->source * problem->time_step,
                                             .wall_value = scalar->wall.value,
                                             .wall_transfer = scalar->wall.transfer * dt_by_h,
                                             .wall = scalar->wall.kind,
                                             .advection = scalar->advection};
    const lk_advance advance = {bed, &terms};
    double *field = bed->fields[index];

    lk_level *matrix = bed->system.levels;
    matrix->scale = terms.diffusion;
    LK_BOX_PARALLEL(box)
    for (size_t cell = 0; cell < box->count; cell++) {
        matrix->active[cell] = bed->cells[cell].unknown;
        bed->system.rhs[cell] =
            matrix->active[cell] ? pose_cell(&advance, field, cell, &matrix->rows[cell]) : 0.0;
        bed->solution[cell] = field[cell];
    }

    lk_scalar_budget budget = {.source_in = scalar->source * fluid_volume};
    bed->system.coupling = coupling;
    bed->system.context = &advance;
    const lk_status status =
        lk_system_solve(&bed->system, "the solve", problem->numerics.tolerance, 0, terms.diffusion,
                        &problem->numerics, bed->solution, &budget.krylov, err);
    bed->system.coupling = NULL;
    bed->system.context = NULL;
    LK_TRY(status);

    take_budget(&advance, problem, field, bed->solution, &budget);
    scalar->budget = budget;
    memcpy(field, bed->solution, box->count * sizeof *field);
    return LK_OK;
}
