/* What the lattice means in the units of a case file.
 *
 * With a "physical" section, lengths, speeds and times are in the user's units, and positions count
 * from the lower left corner of the fluid. Without one, they are the root level's own. */
#ifndef LOCKSTEP_LBM_UNITS_H
#define LOCKSTEP_LBM_UNITS_H

#include <lockstep/lbm_case.h>

LK_BEGIN_API

typedef struct {
    bool physical;
    double spacing, time_step, density; /* of a root cell, of a base step, and of the fluid */
    double origin[2];                   /* where position 0 is, in root cells */
    /* The scales of drag and lift coefficients and of the Strouhal number; 0 if there are none. */
    double reference_length, reference_speed;
} lk_lbm_units;

/* lk_lbm_case_from_json, which also gives the file's units. */
void lk_lbm_case_in_units(lk_json root, lk_lbm_schedule schedule, lk_lbm_case *setup,
                          lk_lbm_units *units);

/* A length, and a position along x (axis 0) or y, in root cells. Both are rounded to 2^-24 cells,
 * so that 0.2 / 0.005 is exactly 40. */
double lk_lbm_cells_of(const lk_lbm_units *units, double length);
double lk_lbm_position_of(const lk_lbm_units *units, int axis, double position);

/* The lattice's unit of speed, in the file's units. */
double lk_lbm_speed_unit(const lk_lbm_units *units);

LK_END_API
#endif
