/* A square matrix whose entries lie near its diagonal, laid out and solved by LAPACK. */
#pragma once

#include "libraries/common/number.h"
#include "libraries/common/work.h"

typedef struct {
    int rows, below, above, ld;
    lk_number *values;
    int *pivots;
} lk_band;

/* All zeros, with so many diagonals below and above the main one. */
lk_band lk_new_band(lk_task *task, int64_t rows, int64_t below, int64_t above);

static inline lk_number *lk_band_entry(const lk_band *m, int64_t i, int64_t j)
{
    return &m->values[j * m->ld + m->below + m->above + i - j];
}

/* These solve in place, and overwrite the matrix. Each returns the first row whose pivot is at most
 * `tolerance`, or -1. */

/* The unknown of such a row becomes 0. */
int lk_band_solve(lk_task *task, const lk_band *m, double tolerance, lk_number *x);

/* From the lower triangle. If a leading minor is not positive, x is NaN and its order is returned.
 */
int lk_band_solve_definite(lk_task *task, const lk_band *m, double tolerance, lk_number *x);
