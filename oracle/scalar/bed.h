/* The oracle's state, and the parts of its engine. */
#pragma once

#include "linear.h"

typedef struct {
    bool unknown;
    bool cut;
    bool small;
    bool open[3]; /* the low faces that carry a velocity */
    int wall_marks;
} lk_bed_cell;

typedef struct {
    lk_system system;
    const lk_box *box;
    lk_bed_cell *cells;
    lk_scalar_advection_census advection; /* of the last survey */
    double *storage;                      /* the arrays below, but for the fields */
    double *velocity[3];
    double *pressure;
    double *kappa;
    double *aperture[3];
    double *distance;
    double *area; /* of the wall */
    double *gap;
    double *solution; /* of the pressure solve, or of a scalar's until it is accepted */
    double *work;
    double *fields[LK_SCALAR_MAX_SCALARS];
} lk_bed;

/* Takes `field` through the sub-steps of one stretch, and adds each stage's leak to `leak`. */
void lk_bed_carry(lk_bed *bed, const lk_scalar_problem *problem, lk_scalar_advection scheme,
                  double *field, double *leak);

/* See lk_scalar_engine. */
lk_status lk_bed_set_solid(void *engine, const double *distance, uint8_t *marks, lk_error *err);
lk_status lk_bed_step_flow(void *engine, const lk_scalar_problem *problem,
                           lk_scalar_flow_census *census, lk_error *err);
lk_status lk_bed_survey_flow(void *engine, const lk_scalar_problem *problem,
                             lk_scalar_advection_census *census, lk_error *err);
lk_status lk_bed_advance(void *engine, const lk_scalar_problem *problem, size_t index,
                         lk_scalar_species *scalar, double fluid_volume, lk_error *err);
