/* The solvers that refine a solution of lower precision. Here they solve in full precision at once,
 * which counts as one iteration. The solution is c. */
#include "libraries/cusolver/names.h"
#include "libraries/dense/cpu.h"

/* A copy with m rows, as c. */
static lk_operand scratch_copy(lk_task *task, const lk_request *r, const lk_operand *from,
                               int64_t columns)
{
    lk_request copy = {.type = r->type, .n = columns, .c.ld = r->m + 1};
    copy.c.at = lk_task_memory(task, copy.c.ld * columns, lk_type_bytes(r->type));
    lk_copy_to_c(&copy, from, r->m);
    return copy.c;
}

static void solve(lk_task *task, lk_request *r)
{
    const bool square = !LK_TAKES(r, m);
    r->m = square ? r->n : r->m;
    r->a = scratch_copy(task, r, &r->a, r->n);
    r->b = scratch_copy(task, r, &r->b, r->k);
    if (square)
        lk_lapack(task, r, "?gesv", LK_ARGUMENTS(n, k, a.at, a.ld, pivots.at, b.at, b.ld));
    else
        lk_lapack(task, r, "?gels", LK_ARGUMENTS(trans, m, n, k, a.at, a.ld, b.at, b.ld));
    const int64_t rows = r->n;
    r->n = r->k;
    lk_copy_to_c(r, &r->b, rows);
    *(int *)r->result.at = 1;
}

static int check_tall(lk_request *r)
{
    return r->m >= r->n ? 0 : (lk_explain_refusal("it needs m >= n"), LK_REFUSED);
}

#define SIDES b.at, b.ld, c.at, c.ld, work.at, _, result.at, info.at
#define SOLUTION USE(c, OUT, GENERAL, N, K), USE(result, OUT | CODE, SCALAR), INFO

/* clang-format off */
ROUTINE(gesv, NULL, NULL, LAPACK, (handle, n, k, a.at, a.ld, pivots.at, SIDES),
        {USE(a, IN, GENERAL, N, N), USE(b, IN, GENERAL, N, K), USE(pivots, OUT | CODE, ARRAY, N), SOLUTION}, solve)
ROUTINE(gels, NULL, NULL, LAPACK, (handle, m, n, k, a.at, a.ld, SIDES),
        {USE(a, IN, GENERAL, M, N), USE(b, IN, GENERAL, M, K), SOLUTION}, solve, check_tall)

static const lk_argument size_arguments[] = LK_ARGUMENT_LIST(handle, _, _, _, _, _, _, _, _, _, _, out);

#define SOLVER(name, routine, type) \
    DENSE_ENTRY(cusolverDn##name, routine, type, routine##_arguments, false) \
    LK_ENTRY_WITH(cusolverDn##name##_bufferSize, QUERY, lk_give_work_size, size_arguments, .wide = true)
#define BOTH(type, lower) SOLVER(type##lower##gesv, gesv, type) SOLVER(type##lower##gels, gels, type)

BOTH(S, S) BOTH(S, H) BOTH(S, B) BOTH(S, X)
BOTH(D, D) BOTH(D, H) BOTH(D, B) BOTH(D, X) BOTH(D, S)
BOTH(C, C) BOTH(C, K) BOTH(C, E) BOTH(C, Y)
BOTH(Z, Z) BOTH(Z, K) BOTH(Z, E) BOTH(Z, Y) BOTH(Z, C)
    /* clang-format on */
