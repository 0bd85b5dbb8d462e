/* Holds a run to the maximum principle: in a step, a scalar stays between its values before and the
 * wall's, but for what a source or a given wall flux adds. */
#pragma once

#include <lockstep/scalar_case.h>

typedef struct {
    double least, greatest; /* of the field, before the step */
    lk_scalar_wall wall;
    double source;    /* what it adds in a step */
    double flux;      /* what a given flux adds to a whole cell in a step */
    double tolerance; /* of a solve */
} lk_scalar_range;

/* The range of scalar `index` of a case, with no field yet. */
lk_scalar_range lk_scalar_range_of(const lk_scalar_case *setup, size_t index);

/* Sets the range of each scalar from its field as it is now. */
lk_status lk_scalar_ranges_take(lk_scalar_solver *solver, lk_scalar_range *ranges, lk_error *err);

/* After an advance: LK_ERR_CHECK, with the cell, if a scalar has left its range by more than its
 * solves can explain. Otherwise sets the ranges for the next. */
lk_status lk_scalar_ranges_check(lk_scalar_solver *solver, lk_scalar_range *ranges, lk_error *err);
