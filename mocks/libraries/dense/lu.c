#include "libraries/dense/lu.h"

#include "libraries/dense/cpu.h"

/* LAPACK has no such routine. */
static void factor_without_pivots(lk_request *r)
{
    void *a = r->a.at;
    const int64_t ld = r->a.ld;
    int singular = 0;
    for (int64_t p = 0; p < r->m && p < r->n; p++) {
        const lk_number pivot = lk_load(a, r->type, p + p * ld);
        if (pivot == 0 && !singular)
            singular = (int)p + 1;
        for (int64_t i = p + 1; i < r->m && pivot != 0; i++)
            lk_store(a, r->type, i + p * ld, lk_over(lk_load(a, r->type, i + p * ld), pivot));
        for (int64_t j = p + 1; j < r->n; j++)
            for (int64_t i = p + 1; i < r->m; i++)
                lk_store(a, r->type, i + j * ld,
                         lk_load(a, r->type, i + j * ld) -
                             lk_load(a, r->type, i + p * ld) * lk_load(a, r->type, p + j * ld));
    }
    if (r->info.at)
        *(int *)r->info.at = singular;
}

void lk_lu_factor(lk_task *task, lk_request *request)
{
    if (!LK_TAKES(request, m))
        request->m = request->n;
    if (request->pivots.at)
        lk_lapack(task, request, "?getrf", LK_ARGUMENTS(m, n, a.at, a.ld, pivots.at));
    else
        factor_without_pivots(request);
}

void lk_lu_prepare_pivots(lk_task *task, lk_request *request)
{
    const bool given = request->pivots.at;
    if (!given)
        request->pivots.at = lk_task_memory(task, request->n, sizeof(int));
    int *pivots = request->pivots.at;
    for (int i = 0; i < request->n; i++)
        if (!given)
            pivots[i] = i + 1;
        else if (pivots[i] < 1 || pivots[i] > request->n)
            lk_task_fail(task, LK_FINDING_OUT_OF_BOUNDS,
                         "was given %d as pivot %d, and the rows are 1 to %d", pivots[i], i,
                         (int)request->n);
}

void lk_lu_solve(lk_task *task, lk_request *request)
{
    lk_lu_prepare_pivots(task, request);
    lk_lapack(task, request, "?getrs",
              LK_ARGUMENTS(trans, n, k, a.at, a.ld, pivots.at, b.at, b.ld));
}
