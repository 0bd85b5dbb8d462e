/* Tridiagonal systems, all solved with pivoting by LAPACK. b holds the right-hand sides. */
#include "libraries/common/cpu_library.h"
#include "libraries/cusparse/request.h"

#include <math.h>

typedef int gtsv_function(int layout, int rows, int columns, lk_number *below, lk_number *diagonal,
                          lk_number *above, lk_number *sides, int ld);

/* Touches `count` elements from `first` on, `step` apart, and reads them into `to`. */
static void *fetch(lk_task *task, const lk_request *r, const char *name, unsigned use, void *array,
                   int64_t first, int64_t count, int64_t step, lk_number *to)
{
    const int64_t bytes = (int64_t)lk_type_bytes(r->compute);
    void *host =
        lk_touch_runs(task, name, use, (char *)array + first * bytes, bytes, count, step * bytes);
    for (int64_t i = 0; i < count; i++)
        to[i] = lk_load(host, r->compute, i * step);
    return host;
}

static void solve(lk_task *task, lk_request *r)
{
    gtsv_function *gtsv = lk_cpu_function(task, "LAPACKE_zgtsv_work");
    const int64_t n = r->b.rows, sides = r->b.columns;
    const bool interleaved = LK_TAKES(r, batch) && !LK_TAKES(r, stride);
    const int64_t step = interleaved ? r->batch : 1;
    lk_number *d = lk_task_memory(task, (3 + sides) * n, sizeof *d), *x = d + 3 * n;
    void **homes = lk_task_memory(task, sides, sizeof *homes);
    lk_touch_workspace(task, r->workspace, WORK_BYTES);
    for (int64_t member = 0; member < r->batch; member++) {
        const int64_t first = member * (interleaved ? 1 : r->stride);
        fetch(task, r, "dl", LK_READ, r->diagonals[0], first + step, n - 1, step, d);
        fetch(task, r, "d", LK_READ, r->diagonals[1], first, n, step, d + n);
        fetch(task, r, "du", LK_READ, r->diagonals[2], first, n - 1, step, d + 2 * n);
        for (int64_t j = 0; j < sides; j++)
            homes[j] = fetch(task, r, "x", LK_UPDATE, r->b.values, first + j * r->b.ld, n, step,
                             x + j * n);
        const bool singular =
            gtsv(LK_COLUMN_MAJOR, (int)n, (int)sides, d, d + n, d + 2 * n, x, (int)n);
        for (int64_t j = 0; j < sides; j++)
            for (int64_t i = 0; i < n; i++)
                lk_store(homes[j], r->compute, i * step, singular ? NAN : x[j * n + i]);
    }
}

static int check(lk_request *r)
{
    if (LK_TAKES(r, batch))
        r->b.columns = 1;
    else
        r->batch = 1;
    const bool interleaved = LK_TAKES(r, batch) && !LK_TAKES(r, stride);
    LK_DEMAND(r->b.rows >= (interleaved ? 1 : 3) && r->batch >= 0,
              "there are too few rows or systems");
    LK_DEMAND(interleaved || (LK_TAKES(r, stride) ? r->stride : r->b.ld) >= r->b.rows,
              "the systems overlap");
    return 0;
}

static const lk_method solving = {check, solve, LK_APPROXIMATE};

#define SYSTEM diagonals[0], diagonals[1], diagonals[2], b.values
#define SOLVER(name, ...)                                                                          \
    FOR_ALL(name, solving, __VA_ARGS__, workspace)                                                 \
    SIZE_FOR_ALL(name##_bufferSizeExt, __VA_ARGS__, size)

SOLVER(gtsv2, b.rows, b.columns, SYSTEM, b.ld)
SOLVER(gtsv2_nopivot, b.rows, b.columns, SYSTEM, b.ld)
SOLVER(gtsv2StridedBatch, b.rows, SYSTEM, batch, stride)
SOLVER(gtsvInterleavedBatch, _, b.rows, SYSTEM, batch)
