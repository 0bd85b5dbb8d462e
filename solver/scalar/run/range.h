/* Tells a scalar that has diverged from one that is merely large. */
#pragma once

#include <lockstep/scalar_case.h>

/* By the maximum principle, the exact solution stays between its first values and the wall's, but
 * for what a source or a given wall flux adds. */
typedef struct {
    double low, high;
    double source;
    double wall_flux;
} lk_scalar_range;

/* One range for each scalar of a solver to which the case has just been applied. */
lk_status lk_scalar_ranges_take(lk_scalar_solver *solver, const lk_scalar_case *setup,
                                lk_scalar_range *ranges, lk_error *err);

/* LK_ERR_CHECK, with the cell, if a scalar is outside its range by over twice its width. */
lk_status lk_scalar_ranges_check(lk_scalar_solver *solver, const lk_scalar_range *ranges,
                                 double time, lk_error *err);
