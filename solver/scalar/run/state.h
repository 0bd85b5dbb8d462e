/* A solver's arrays as named arrays of shape (z, y, x). */
#pragma once

#include <lockstep/scalar_case.h>

lk_status lk_scalar_state_add(const lk_scalar_solver *solver, lk_arrays *state, const char *name,
                              double **values, lk_error *err);

/* Adds the first `count` of lk_scalar_array. */
lk_status lk_scalar_state_arrays(lk_scalar_solver *solver, int count, lk_arrays *state,
                                 lk_error *err);

/* Adds a copy of `count` doubles. */
lk_status lk_scalar_state_numbers(lk_arrays *state, const char *name, const double *values,
                                  size_t count, lk_error *err);
