/* Dense factorisations and eigenvalues. The number of right-hand sides is k. */
#include "libraries/cusolver/names.h"
#include "libraries/dense/cpu.h"
#include "libraries/dense/lu.h"

#include <string.h>

int lk_give_work_size(lk_request *r)
{
    LK_DEMAND((r->m | r->n | r->k) >= 0, "a size is negative");
    LK_DEMAND(r->out, "there is no place for the size");
    if (r->entry->wide)
        *(size_t *)r->out = WORK_BYTES;
    else
        *(int *)r->out = WORK_ELEMENTS;
    if (r->host_bytes)
        *r->host_bytes = 0;
    return 0;
}

static int check_triangle(lk_request *r)
{
    return (unsigned)r->uplo <= UPPER ? 0 : LK_FAILED;
}

static int check_tall(lk_request *r)
{
    LK_DEMAND(r->m >= r->n && r->n >= r->k, "it needs m >= n >= k");
    return 0;
}

static int check_reflectors(lk_request *r)
{
    LK_DEMAND(r->k <= (r->side == LEFT ? r->m : r->n), "there are more reflectors than rows");
    return 0;
}

int lk_check_problem(lk_request *r)
{
    LK_DEMAND(r->problem >= 1 && r->problem <= 3, "there is no problem of type %d", r->problem);
    return 0;
}

static int check_jobs(lk_request *r)
{
    LK_DEMAND(r->job_u && strchr("ASON", r->job_u) && r->job_v && strchr("ASON", r->job_v) &&
                  (r->job_u != 'O' || r->job_v != 'O'),
              "there is no such job");
    return check_tall(r);
}

static void decompose(lk_task *task, lk_request *r)
{
    r->spare = lk_task_memory(task, r->n, sizeof(double));
    lk_lapack(task, r, "?gesvd",
              LK_ARGUMENTS(job_u, job_v, m, n, a.at, a.ld, x.at, b.at, b.ld, c.at, c.ld, spare));
}

/* In a batch, a GPU mirrors a lower factor into the upper triangle. */
static void solve_and_mirror(lk_task *task, lk_request *r)
{
    lk_lapack(task, r, "?potrs", LK_ARGUMENTS(uplo, n, k, a.at, a.ld, b.at, b.ld));
    for (int64_t j = 0; j < r->n && r->uplo == LOWER; j++)
        for (int64_t i = 0; i < j; i++)
            lk_store(r->a.at, r->type, i + j * r->a.ld,
                     conj(lk_load(r->a.at, r->type, j + i * r->a.ld)));
}

/* Jacobi's form takes any shape, and gives V where the other gives its adjoint. */
static int choose_jobs(lk_request *r)
{
    const bool economic = r->setting;
    r->job_u = r->job_v = !r->job ? 'N' : economic ? 'S' : 'A';
    return 0;
}

static void decompose_to_v(lk_task *task, lk_request *r)
{
    const lk_operand v = r->c;
    const int64_t count = !r->job ? 0 : r->job_v == 'S' && r->m < r->n ? r->m : r->n;
    r->c.ld = count + 1;
    r->c.at = lk_task_memory(task, r->c.ld * r->n, lk_type_bytes(r->type));
    decompose(task, r);
    for (int64_t j = 0; j < count; j++)
        for (int64_t i = 0; i < r->n; i++)
            lk_store(v.at, r->type, i + j * v.ld, conj(lk_load(r->c.at, r->type, j + i * r->c.ld)));
}

#define EIGENVECTORS USE(x, OUT | REAL, ARRAY, N), USE(a, OUT | IF_VECTORS, GENERAL, N, N), INFO

/* clang-format off */
ROUTINE(getrf, NULL, NULL, LAPACK, (handle, m, n, a.at, a.ld, work.at, pivots.at, info.at),
        {USE(a, IN_OUT, GENERAL, M, N), USE(pivots, OUT | INDEX | IF_GIVEN, ARRAY, LESSER), INFO}, lk_lu_factor)
ROUTINE(getrs, NULL, NULL, LAPACK, (handle, trans, n, k, a.at, a.ld, pivots.at, b.at, b.ld, info.at),
        {USE(a, IN, GENERAL, N, N), USE(pivots, IN | INDEX | IF_GIVEN, ARRAY, N), USE(b, IN_OUT, GENERAL, N, K), INFO},
        lk_lu_solve)
ROUTINE(potrf, "?potrf", NULL, LAPACK, (handle, uplo, n, a.at, a.ld, WORK, info.at), {USE(a, IN_OUT, TRIANGLE, N, N), INFO},
        NULL, check_triangle)
ROUTINE(potri, "?potri", NULL, LAPACK, (handle, uplo, n, a.at, a.ld, WORK, info.at), {USE(a, IN_OUT, TRIANGLE, N, N), INFO})
ROUTINE(trtri, "?trtri", NULL, LAPACK, (handle, uplo, diag, n, a.at, a.ld, info.at), {USE(a, IN_OUT, TRIANGLE, N, N), INFO})
ROUTINE(potrs, "?potrs", NULL, LAPACK, (handle, uplo, n, k, a.at, a.ld, b.at, b.ld, status.at),
        {USE(a, IN, TRIANGLE, N, N), USE(b, IN_OUT, GENERAL, N, K), USE(status, OUT | CODE | IF_GIVEN, SINGLE)})
ROUTINE(potrsBatched, NULL, NULL, LAPACK, (handle, uplo, n, k, a.list, a.ld, b.list, b.ld, status.at, batch),
        {USE(a, IN, TRIANGLE, N, N), USE(a, OUT | IF_LOWER, GENERAL, N, N), USE(b, IN_OUT, GENERAL, N, K),
         USE(status, OUT | CODE | IF_GIVEN, SINGLE)}, solve_and_mirror)
ROUTINE(geqrf, "?geqrf", NULL, LAPACK, (handle, m, n, a.at, a.ld, x.at, WORK, info.at),
        {USE(a, IN_OUT, GENERAL, M, N), USE(x, OUT, ARRAY, LESSER), INFO})
ROUTINE(orgqr, "?orgqr", "?ungqr", LAPACK, (handle, m, n, k, a.at, a.ld, x.at, WORK, info.at),
        {USE(a, IN, REFLECTORS, M, K), USE(x, IN, ARRAY, K), USE(a, OUT, GENERAL, M, N), INFO}, NULL, check_tall)
ROUTINE(ormqr, "?ormqr", "?unmqr", LAPACK | HERMITIAN,
        (handle, side, trans, m, n, k, a.at, a.ld, x.at, c.at, c.ld, WORK, info.at),
        {USE(a, IN, REFLECTORS, BY_SIDE, K), USE(x, IN, ARRAY, K), USE(c, IN_OUT, GENERAL, M, N), INFO},
        NULL, check_reflectors)
ROUTINE(syevd, "?syevd", "?heevd", LAPACK | WAITS, (handle, job, uplo, n, a.at, a.ld, x.at, WORK, info.at),
        {USE(a, IN_OUT, TRIANGLE, N, N), EIGENVECTORS})
ROUTINE(sygvd, "?sygvd", "?hegvd", LAPACK | WAITS, (handle, problem, job, uplo, n, a.at, a.ld, b.at, b.ld, x.at, WORK, info.at),
        {USE(a, IN_OUT, TRIANGLE, N, N), USE(b, IN_OUT, TRIANGLE, N, N), EIGENVECTORS}, NULL, lk_check_problem)
ROUTINE(gesvd, NULL, NULL, LAPACK | WAITS,
        (handle, job_u, job_v, m, n, a.at, a.ld, x.at, b.at, b.ld, c.at, c.ld, WORK, _, info.at),
        {USE(a, IN_OUT, GENERAL, M, N), USE(x, OUT | REAL, ARRAY, LESSER), USE(b, OUT, GENERAL, M, U_COLUMNS),
         USE(c, OUT, GENERAL, V_ROWS, N), INFO}, decompose, check_jobs)
ROUTINE(gesvdj, NULL, NULL, LAPACK | WAITS,
        (handle, job, setting, m, n, a.at, a.ld, x.at, b.at, b.ld, c.at, c.ld, WORK, info.at),
        {USE(a, IN_OUT, GENERAL, M, N), USE(x, OUT | REAL, ARRAY, LESSER), USE(b, OUT, GENERAL, M, U_COLUMNS),
         USE(c, OUT, GENERAL, N, V_ROWS), INFO}, decompose_to_v, choose_jobs)
/* clang-format on */

/* clang-format off */
PLAIN(getrf, getrf)  SIZE(getrf, getrf, handle, m, n, _, _)
PLAIN(getrs, getrs)
PLAIN(potrf, potrf)  SIZE(potrf, potrf, handle, _, n, _, _)
PLAIN(potri, potri)  SIZE(potri, potri, handle, _, n, _, _)
PLAIN(potrs, potrs)
PLAIN(geqrf, geqrf)  SIZE(geqrf, geqrf, handle, m, n, _, _)
PLAIN(orgqr, ungqr)  SIZE(orgqr, ungqr, handle, m, n, k, _, _, _)
PLAIN(ormqr, unmqr)  SIZE(ormqr, unmqr, handle, _, _, m, n, k, _, _, _, _, _)
PLAIN(syevd, heevd)  SIZE(syevd, heevd, handle, _, _, n, _, _, _)
PLAIN(sygvd, hegvd)  SIZE(sygvd, hegvd, handle, _, _, _, n, _, _, _, _, _)
PLAIN(gesvd, gesvd)  SIZE(gesvd, gesvd, handle, m, n)

FORM(potrfBatched, potrfBatched, potrf, handle, uplo, n, a.list, a.ld, info.at, batch)
PLAIN(potrsBatched, potrsBatched)
FOR_ALL(syevj, heevj, syevd, syevd_arguments)
SIZE(syevj, heevj, handle, _, _, n, _, _, _)
FORM(syevjBatched, heevjBatched, syevd, handle, job, uplo, n, a.at, a.ld, x.at, WORK, info.at, _, batch)
SIZE(syevjBatched, heevjBatched, handle, _, _, n, _, _, _)
FOR_ALL(sygvj, hegvj, sygvd, sygvd_arguments)
SIZE(sygvj, hegvj, handle, _, _, _, n, _, _, _, _, _)

PLAIN(gesvdj, gesvdj)
SIZE(gesvdj, gesvdj, handle, _, _, m, n, _, _, _, _, _, _, _)
FORM(gesvdjBatched, gesvdjBatched, gesvdj, handle, job, m, n, a.at, a.ld, x.at, b.at, b.ld, c.at, c.ld, WORK,
     info.at, _, batch)
SIZE(gesvdjBatched, gesvdjBatched, handle, _, m, n, _, _, _, _, _, _, _)

GENERIC(getrf, getrf, m, n, TYPED_A, pivots.at, BOTH_WORKSPACES)
GENERIC(getrs, getrs, trans, n, k, TYPED_A, pivots.at, b.type, b.at, b.ld, info.at)
GENERIC(potrf, potrf, uplo, n, TYPED_A, BOTH_WORKSPACES)
GENERIC(potrs, potrs, uplo, n, k, TYPED_A, b.type, b.at, b.ld, status.at)
GENERIC(geqrf, geqrf, m, n, TYPED_A, x.type, x.at, BOTH_WORKSPACES)
GENERIC(syevd, syevd, job, uplo, n, TYPED_A, x.type, x.at, BOTH_WORKSPACES)
GENERIC(syevBatched, syevd, job, uplo, n, TYPED_A, x.type, x.at, BOTH_WORKSPACES, batch)
GENERIC(gesvd, gesvd, job_u, job_v, m, n, TYPED_A, x.type, x.at, b.type, b.at, b.ld, c.type, c.at, c.ld, BOTH_WORKSPACES)
DENSE_ENTRY(cusolverDnXtrtri, trtri, GIVEN, LK_ARGUMENTS(handle, uplo, diag, n, TYPED_A, WORK, _, _, info.at), true)
GENERIC_SIZE(trtri, _, n, _, _, _)
GENERIC_SIZE(gesvd, _, _, m, n, _, _, _, _, _, _, _, _, _, _, _, _)
GENERIC_SIZE(getrf, m, n, _, _, _, _)
GENERIC_SIZE(potrf, _, n, _, _, _, _)
GENERIC_SIZE(geqrf, m, n, _, _, _, _, _, _)
GENERIC_SIZE(syevd, _, _, n, _, _, _, _, _, _)
GENERIC_SIZE(syevBatched, _, _, n, _, _, _, _, _, _)
    /* clang-format on */
