#include "libraries/cusparse/band.h"

#include "libraries/common/cpu_library.h"

#include <math.h>

typedef int gbtrf_function(int layout, int rows, int columns, int below, int above,
                           lk_number *values, int ld, int *pivots);
typedef int gbtrs_function(int layout, char op, int rows, int below, int above, int sides,
                           const lk_number *values, int ld, const int *pivots, lk_number *x,
                           int ldx);
typedef int pbsv_function(int layout, char triangle, int rows, int below, int sides,
                          lk_number *values, int ld, lk_number *x, int ldx);

lk_band lk_new_band(lk_task *task, int64_t rows, int64_t below, int64_t above)
{
    const int64_t ld = 2 * below + above + 1; /* pivoting fills more diagonals */
    if ((double)ld * (double)rows > 0x1p26)
        lk_task_give_up(task, "needs a band of more than 2^26 elements, the mock's limit; test a "
                              "smaller case");
    return (lk_band){(int)rows,
                     (int)below,
                     (int)above,
                     (int)ld,
                     lk_task_memory(task, ld * rows, sizeof(lk_number)),
                     lk_task_memory(task, rows, sizeof(int))};
}

static bool is_small(const lk_band *m, int row, double tolerance)
{
    return cabs(*lk_band_entry(m, row, row)) <= fmax(tolerance, 0);
}

static int first_small_pivot(const lk_band *m, double tolerance)
{
    for (int i = 0; i < m->rows; i++)
        if (is_small(m, i, tolerance))
            return i;
    return -1;
}

int lk_band_solve(lk_task *task, const lk_band *m, double tolerance, lk_number *x)
{
    gbtrf_function *factor = lk_cpu_function(task, "LAPACKE_zgbtrf_work");
    gbtrs_function *solve = lk_cpu_function(task, "LAPACKE_zgbtrs_work");
    const int threads = lk_cpu_set_threads(task, 1);
    factor(LK_COLUMN_MAJOR, m->rows, m->rows, m->below, m->above, m->values, m->ld, m->pivots);
    const int singular = first_small_pivot(m, tolerance);
    for (int i = 0; i < m->rows; i++)
        if (is_small(m, i, tolerance))
            *lk_band_entry(m, i, i) = INFINITY;
    solve(LK_COLUMN_MAJOR, 'N', m->rows, m->below, m->above, 1, m->values, m->ld, m->pivots, x,
          m->rows);
    lk_cpu_set_threads(task, threads);
    return singular;
}

int lk_band_solve_definite(lk_task *task, const lk_band *m, double tolerance, lk_number *x)
{
    pbsv_function *solve = lk_cpu_function(task, "LAPACKE_zpbsv_work");
    const int threads = lk_cpu_set_threads(task, 1);
    const int minor = solve(LK_COLUMN_MAJOR, 'L', m->rows, m->below, 1, lk_band_entry(m, 0, 0),
                            m->ld, x, m->rows);
    lk_cpu_set_threads(task, threads);
    for (int i = 0; minor && i < m->rows; i++)
        x[i] = NAN;
    return minor ? minor : first_small_pivot(m, tolerance);
}
