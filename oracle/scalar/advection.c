/* Advection: how a step is divided, and Heun's method for each sub-step. */
#include "bed.h"

#include <string.h>

static double turnover_of(const lk_bed *bed, double courant, size_t cell)
{
    double velocity[LK_SCALAR_FACES];
    lk_box_faces(bed->box, bed->velocity, cell, velocity);
    return lk_scalar_turnover(courant, velocity);
}

static double sub_step_courant(const lk_bed *bed, const lk_scalar_problem *problem)
{
    return problem->time_step / problem->spacing / bed->advection.stretches /
           bed->advection.sub_steps;
}

lk_status lk_bed_survey_flow(void *engine, const lk_scalar_problem *problem,
                             lk_scalar_advection_census *census, lk_error *err)
{
    (void)err;
    lk_bed *bed = engine;
    const double courant = problem->time_step / problem->spacing;
    double bulk = 0.0, pace = 0.0;
    for (size_t cell = 0; cell < bed->box->count; cell++) {
        if (!bed->cells[cell].unknown)
            continue;
        double velocity[LK_SCALAR_FACES];
        lk_box_faces(bed->box, bed->velocity, cell, velocity);
        if (!bed->cells[cell].cut)
            bulk = lk_scalar_larger(bulk, lk_scalar_outflow(courant, velocity));
        pace = lk_scalar_larger(
            pace, lk_scalar_pace(lk_scalar_turnover(courant, velocity), bed->kappa[cell]));
    }
    const int stretches = lk_scalar_stretches(bulk);
    bed->advection = (lk_scalar_advection_census){
        .bulk_courant = bulk,
        .stretches = stretches,
        .sub_steps = lk_scalar_parts(pace / stretches, LK_SCALAR_SUB_STEP_COURANT)};

    for (size_t cell = 0; bed->advection.sub_steps > 0 && cell < bed->box->count; cell++) {
        lk_bed_cell *here = &bed->cells[cell];
        here->small =
            here->cut && lk_scalar_is_small(turnover_of(bed, sub_step_courant(bed, problem), cell),
                                            bed->kappa[cell], problem->numerics.small_cell_courant);
        bed->advection.small_cells += here->small;
    }
    *census = bed->advection;
    return LK_OK;
}

/* One forward Euler stage. */
typedef struct {
    const lk_bed *bed;
    lk_scalar_advection scheme;
    double courant;
    const double *field;
    double *mixed; /* the new values of the small cells */
} forward_stage;

static lk_scalar_faces faces_of(const forward_stage *stage, size_t cell)
{
    const lk_bed *bed = stage->bed;
    lk_scalar_faces faces;
    for (int face = 0; face < LK_SCALAR_FACES; face++) {
        const int down = face - face % 2;
        const size_t low = face % 2 ? cell : bed->box->beside[cell][down];
        const size_t high = bed->box->beside[low][down + 1];
        const size_t first = bed->box->beside[low][down], last = bed->box->beside[high][down + 1];
        const double line[4] = {stage->field[first], stage->field[low], stage->field[high],
                                stage->field[last]};
        const double velocity = bed->velocity[face / 2][high];
        const size_t other = face % 2 ? high : low;
        faces.outward[face] = lk_scalar_outward(stage->courant, face, velocity);
        faces.value[face] =
            faces.outward[face] < 0.0 && bed->cells[other].small
                ? stage->mixed[other]
                : lk_scalar_face_value(stage->scheme, velocity, line, bed->cells[first].unknown,
                                       bed->cells[last].unknown);
    }
    return faces;
}

static void mix_small_cells(const forward_stage *stage, double *scratch)
{
    const lk_bed *bed = stage->bed;
    const size_t count = bed->box->count;
    memcpy(stage->mixed, stage->field, count * sizeof *scratch);
    memcpy(scratch, stage->field, count * sizeof *scratch);
    size_t restless = 1;
    for (int round = 0; restless > 0 && round < LK_SCALAR_MIXING_ROUNDS; round++) {
        restless = 0;
        for (size_t cell = 0; cell < count; cell++) {
            if (!bed->cells[cell].small)
                continue;
            const lk_scalar_faces faces = faces_of(stage, cell);
            bool settled = false;
            scratch[cell] = lk_scalar_mixed(&faces, bed->kappa[cell], stage->field[cell],
                                            stage->mixed[cell], &settled);
            restless += !settled;
        }
        memcpy(stage->mixed, scratch, count * sizeof *scratch);
    }
}

/* Returns the leak. */
static double take_stage(const forward_stage *stage, double *next)
{
    const lk_bed *bed = stage->bed;
    if (bed->advection.small_cells > 0)
        mix_small_cells(stage, next);
    LK_BOX_PARALLEL(bed->box)
    for (size_t cell = 0; cell < bed->box->count; cell++) {
        next[cell] = bed->work[cell] = 0.0;
        if (!bed->cells[cell].unknown)
            continue;
        const lk_scalar_faces faces = faces_of(stage, cell);
        const bool small = bed->cells[cell].small;
        const double own = small ? stage->mixed[cell] : stage->field[cell];
        next[cell] = small ? own : own - lk_scalar_loss(&faces, own) / bed->kappa[cell];
        bed->work[cell] = lk_scalar_leak(&faces, own);
    }
    return lk_box_sum(bed->box, bed->work, NULL);
}

void lk_bed_carry(lk_bed *bed, const lk_scalar_problem *problem, lk_scalar_advection scheme,
                  double *field, double *leak)
{
    /* The vectors of the solve are free. */
    double *once = bed->system.p, *twice = bed->system.v;
    for (int step = 0; step < bed->advection.sub_steps; step++) {
        forward_stage stage = {bed, scheme, sub_step_courant(bed, problem), field, bed->system.t};
        *leak += take_stage(&stage, once);
        stage.field = once;
        *leak += take_stage(&stage, twice);
        for (size_t cell = 0; cell < bed->box->count; cell++)
            field[cell] = lk_scalar_heun(field[cell], twice[cell]);
    }
}
