/* Systems of three or five diagonals, all solved with pivoting by LAPACK. b holds the right-hand
 * sides, and `setting` the algorithm. */
#include "libraries/common/cpu_library.h"
#include "libraries/cusparse/band.h"
#include "libraries/cusparse/request.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The diagonals, from the lowest. */
enum { DS, DL, D, DU, DW };

typedef int gtsv_function(int layout, int rows, int columns, lk_number *below, lk_number *diagonal,
                          lk_number *above, lk_number *sides, int ld);

static bool is_interleaved(const lk_request *r)
{
    return LK_TAKES(r, batch) && !LK_TAKES(r, stride);
}

/* 1 or 2. */
static int reach(const lk_request *r)
{
    return 1 + LK_TAKES(r, diagonals[DS]);
}

/* A GPU leaves its work in these, by algorithm. */
static bool is_overwritten(const lk_request *r, int which)
{
    static const unsigned of_three[] = {1 << DU, 1 << D, 1 << D | 1 << DU};
    return is_interleaved(r) && (reach(r) == 2 ? which >= D : of_three[r->setting] >> which & 1);
}

/* Touches `count` elements from `first` on, `step` apart. */
static void *touch(lk_task *task, const lk_request *r, const char *name, unsigned use, void *array,
                   int64_t first, int64_t count, int64_t step)
{
    const int64_t bytes = (int64_t)lk_type_bytes(r->compute);
    return lk_touch_runs(task, name, use, (char *)array + first * bytes, bytes, count,
                         step * bytes);
}

/* Each diagonal has an element for every row. Those outside the matrix must be 0, and a GPU
 * computes with them unless the systems are interleaved. */
static void fetch_diagonal(lk_task *task, const lk_request *r, int which, int64_t first,
                           int64_t step, lk_number *to)
{
    const char *name = (const char *[]){"ds", "dl", "d", "du", "dw"}[which];
    const int64_t n = r->b.rows, start = which < D ? D - which : 0, count = n - abs(which - D);
    void *array = r->diagonals[which];
    touch(task, r, name, is_interleaved(r) ? LK_LOCATE : LK_READ, array, first, n, step);
    void *host = touch(task, r, name, LK_READ, array, first + start * step, count, step);
    for (int64_t i = 0; i < count; i++)
        to[i] = lk_load(host, r->compute, i * step);
    if (!is_overwritten(r, which))
        return;
    touch(task, r, name, LK_SPAN_SCRATCH, array, first, count, step);
    for (int64_t i = 0; i < count; i++)
        lk_store(host, r->compute, i * step, NAN);
}

/* `diagonals` are a row apart. False if the matrix is singular. */
static bool solve_five(lk_task *task, const lk_band *m, const lk_number *diagonals, lk_number *x)
{
    memset(m->values, 0, (size_t)m->ld * (size_t)m->rows * sizeof *m->values);
    for (int above = DS - D; above <= DW - D; above++, diagonals += m->rows)
        for (int i = 0; i < m->rows - abs(above); i++)
            *lk_band_entry(m, above < 0 ? i - above : i, above > 0 ? i + above : i) = diagonals[i];
    return lk_band_solve(task, m, 0, x) < 0;
}

static void solve(lk_task *task, lk_request *r)
{
    gtsv_function *gtsv = lk_cpu_function(task, "LAPACKE_zgtsv_work");
    const int64_t n = r->b.rows, sides = r->b.columns;
    const int64_t step = is_interleaved(r) ? r->batch : 1;
    const int width = reach(r);
    const lk_band band = width == 2 ? lk_new_band(task, n, 2, 2) : (lk_band){0};
    lk_number *d = lk_task_memory(task, (5 + sides) * n, sizeof *d), *x = d + 5 * n;
    void **homes = lk_task_memory(task, sides, sizeof *homes);
    lk_touch_workspace(task, r->workspace, WORK_BYTES);
    for (int64_t member = 0; member < r->batch; member++) {
        const int64_t first = member * (is_interleaved(r) ? 1 : r->stride);
        for (int which = D - width; which <= D + width; which++)
            fetch_diagonal(task, r, which, first, step, d + which * n);
        for (int64_t j = 0; j < sides; j++) {
            homes[j] = touch(task, r, "x", LK_UPDATE, r->b.values, first + j * r->b.ld, n, step);
            for (int64_t i = 0; i < n; i++)
                x[j * n + i] = lk_load(homes[j], r->compute, i * step);
        }
        const bool solved = width == 2 ? solve_five(task, &band, d, x)
                                       : gtsv(LK_COLUMN_MAJOR, (int)n, (int)sides, d + DL * n,
                                              d + D * n, d + DU * n, x, (int)n) == 0;
        for (int64_t j = 0; j < sides; j++)
            for (int64_t i = 0; i < n; i++)
                lk_store(homes[j], r->compute, i * step, solved ? x[j * n + i] : NAN);
    }
}

static int check(lk_request *r)
{
    if (LK_TAKES(r, batch))
        r->b.columns = 1;
    else
        r->batch = 1;
    LK_DEMAND((unsigned)r->setting <= 2, "%d is no algorithm", r->setting);
    LK_DEMAND(r->b.rows >= (is_interleaved(r) ? 1 : 3) && r->batch >= 0,
              "there are too few rows or systems");
    LK_DEMAND(is_interleaved(r) || (LK_TAKES(r, stride) ? r->stride : r->b.ld) >= r->b.rows,
              "the systems overlap");
    if (reach(r) == 2 && r->setting) /* a GPU then solves nothing, and does not say so */
        r->batch = 0;
    return 0;
}

static const lk_method solving = {check, solve, LK_APPROXIMATE};

#define THREE diagonals[DL], diagonals[D], diagonals[DU]
#define SOLVER(name, ...)                                                                          \
    FOR_ALL(name, solving, __VA_ARGS__, workspace)                                                 \
    SIZE_FOR_ALL(name##_bufferSizeExt, __VA_ARGS__, size)

SOLVER(gtsv2, b.rows, b.columns, THREE, b.values, b.ld)
SOLVER(gtsv2_nopivot, b.rows, b.columns, THREE, b.values, b.ld)
SOLVER(gtsv2StridedBatch, b.rows, THREE, b.values, batch, stride)
SOLVER(gtsvInterleavedBatch, setting, b.rows, THREE, b.values, batch)
SOLVER(gpsvInterleavedBatch, setting, b.rows, diagonals[DS], THREE, diagonals[DW], b.values, batch)
