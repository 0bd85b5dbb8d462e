/* Some of a symmetric matrix's eigenvalues, and all of a general one's. */
#include "libraries/cusolver/names.h"
#include "libraries/dense/cpu.h"

#include <string.h>

enum { RANGE_ALL = 1001, RANGE_INDEX, RANGE_VALUE };

/* `setting` is the kind of range, alpha and beta its values, and kl and ku its indices. */
static int check_range(lk_request *r)
{
    static double unused;
    LK_DEMAND(r->setting >= RANGE_ALL && r->setting <= RANGE_VALUE, "there is no such range");
    if (r->setting != RANGE_VALUE)
        r->alpha.at = r->beta.at = &unused;
    if (r->setting != RANGE_INDEX)
        r->kl = 1, r->ku = r->n;
    const int real = lk_real_type(r->type);
    LK_DEMAND(r->kl >= 1 && r->ku <= r->n && r->kl <= r->ku + (r->n == 0) && r->alpha.at &&
                  r->beta.at &&
                  (r->setting != RANGE_VALUE ||
                   creal(lk_load(r->alpha.at, real, 0)) < creal(lk_load(r->beta.at, real, 0))),
              "the range is empty, or leaves the matrix");
    return LK_TAKES(r, problem) ? lk_check_problem(r) : 0;
}

/* Finds them all, and moves the wanted ones to the front. */
static void select_range(lk_task *task, lk_request *r)
{
    const bool of_complex = lk_is_complex(r->type);
    if (LK_TAKES(r, problem))
        lk_lapack(task, r, of_complex ? "?hegvd" : "?sygvd",
                  LK_ARGUMENTS(problem, job, uplo, n, a.at, a.ld, b.at, b.ld, x.at));
    else
        lk_lapack(task, r, of_complex ? "?heevd" : "?syevd",
                  LK_ARGUMENTS(job, uplo, n, a.at, a.ld, x.at));
    const int64_t column = r->a.ld * (int64_t)lk_type_bytes(r->type);
    int count = 0;
    for (int64_t j = r->kl - 1; j < r->ku; j++) {
        const double value = creal(lk_load(r->x.at, r->x.type, j));
        if (r->setting == RANGE_VALUE && (value <= creal(lk_load(r->alpha.at, r->x.type, 0)) ||
                                          value > creal(lk_load(r->beta.at, r->x.type, 0))))
            continue;
        if (r->job)
            memmove((char *)r->a.at + count * column, (char *)r->a.at + j * column,
                    (size_t)r->n * lk_type_bytes(r->type));
        lk_store(r->x.at, r->x.type, count++, value);
    }
    *(int *)r->result.at = count;
}

/* The eigenvalues go to given[0]: complex, or all real parts and then all imaginary ones. */
static void find_all(lk_task *task, lk_request *r)
{
    const bool in_halves = !lk_is_complex(r->setting);
    const size_t bytes = lk_type_bytes(r->type);
    void *values =
        lk_touch(task, "W", LK_WRITE, r->given[0], r->n << in_halves, lk_type_bytes(r->setting));
    r->job_u = 'N';
    r->b.ld = 1;
    if (lk_is_complex(r->type)) {
        r->x.at = values;
        lk_lapack(task, r, "?geev",
                  LK_ARGUMENTS(job_u, job, n, a.at, a.ld, x.at, b.at, b.ld, c.at, c.ld));
        return;
    }
    r->x.at = in_halves ? values : lk_task_memory(task, 2 * r->n, bytes);
    r->y.at = (char *)r->x.at + (size_t)r->n * bytes;
    lk_lapack(task, r, "?geev",
              LK_ARGUMENTS(job_u, job, n, a.at, a.ld, x.at, y.at, b.at, b.ld, c.at, c.ld));
    for (int64_t i = 0; i < r->n && !in_halves; i++)
        lk_store(values, r->setting, i,
                 lk_load(r->x.at, r->type, i) + I * lk_load(r->y.at, r->type, i));
}

static int check_general(lk_request *r)
{
    if (r->job_u)
        return lk_explain_refusal("it finds no left eigenvectors"), INTERNAL_ERROR;
    LK_DEMAND(r->setting == r->type || lk_real_type(r->setting) == r->type,
              "its types do not go together");
    if (!r->job)
        r->c.ld = r->n + 1;
    return 0;
}

#define IN_RANGE                                                                                   \
    USE(alpha, IN | REAL, SCALAR), USE(beta, IN | REAL, SCALAR), USE(x, OUT | REAL, ARRAY, N),     \
        USE(result, OUT | INDEX, SCALAR), INFO
#define RANGE alpha.at, beta.at, kl, ku, result.at

/* clang-format off */
ROUTINE(syevdx, NULL, NULL, LAPACK, (handle, job, setting, uplo, n, a.at, a.ld, RANGE, x.at, WORK, info.at),
        {USE(a, IN_OUT, TRIANGLE, N, N), USE(a, OUT | IF_VECTORS, GENERAL, N, N), IN_RANGE}, select_range, check_range)
ROUTINE(sygvdx, NULL, NULL, LAPACK,
        (handle, problem, job, setting, uplo, n, a.at, a.ld, b.at, b.ld, RANGE, x.at, WORK, info.at),
        {USE(a, IN_OUT, TRIANGLE, N, N), USE(b, IN_OUT, TRIANGLE, N, N), USE(a, OUT | IF_VECTORS, GENERAL, N, N),
         IN_RANGE}, select_range, check_range)
ROUTINE(geev, NULL, NULL, LAPACK | WAITS,
        (handle, _, job_u, job, n, TYPED_A, setting, given[0], _, _, _, c.type, c.at, c.ld, BOTH_WORKSPACES),
        {USE(a, IN_OUT, GENERAL, N, N), USE(c, OUT | IF_VECTORS, GENERAL, N, N), INFO}, find_all, check_general)

#define BY_VALUE(letter, type, real, standard, general) \
    LK_EXPORT int cusolverDn##letter##standard(void *h, int job, int range, int uplo, int n, void *a, int lda, \
        real low, real high, int first, int last, int *count, void *w, void *work, int size, int *info) \
    { \
        static const lk_entry entry = LK_ENTRY_OF(cusolverDn##letter##standard, LAUNCH, lk_dense_call, \
                                                  syevdx_arguments, &syevdx, type); \
        return lk_entry_pass(&entry, h, job, range, uplo, n, a, lda, &low, &high, first, last, count, w, work, size, \
                             info); \
    } \
    LK_EXPORT int cusolverDn##letter##general(void *h, int problem, int job, int range, int uplo, int n, void *a, \
        int lda, void *b, int ldb, real low, real high, int first, int last, int *count, void *w, void *work, \
        int size, int *info) \
    { \
        static const lk_entry entry = LK_ENTRY_OF(cusolverDn##letter##general, LAUNCH, lk_dense_call, \
                                                  sygvdx_arguments, &sygvdx, type); \
        return lk_entry_pass(&entry, h, problem, job, range, uplo, n, a, lda, b, ldb, &low, &high, first, last, \
                             count, w, work, size, info); \
    }

BY_VALUE(S, TYPE_S, float, syevdx, sygvdx)  BY_VALUE(D, TYPE_D, double, syevdx, sygvdx)
BY_VALUE(C, TYPE_C, float, heevdx, hegvdx)  BY_VALUE(Z, TYPE_Z, double, heevdx, hegvdx)

/* Their two reals are in other registers. */
SIZE(syevdx, heevdx, handle, _, _, _, n, _, _, _, _, _, _)
SIZE(sygvdx, hegvdx, handle, _, _, _, _, n, _, _, _, _, _, _, _, _)

GENERIC(syevdx, syevdx, job, setting, uplo, n, TYPED_A, RANGE, x.type, x.at, BOTH_WORKSPACES)
GENERIC_SIZE(syevdx, _, _, _, n, _, _, _, _, _, _, _, _, _, _, _)
DENSE_ENTRY(cusolverDnXgeev, geev, GIVEN, geev_arguments, true)
GENERIC_SIZE(geev, _, _, n, _, _, _, _, _, _, _, _, _, _, _, _)
    /* clang-format on */
