/* Matrices with matrices, and batches of small factorisations. */
#include "libraries/cublas/names.h"
#include "libraries/dense/cpu.h"
#include "libraries/dense/lu.h"

static lk_number entry_of(const lk_operand *matrix, int op, int64_t i, int64_t j)
{
    const lk_number value =
        lk_load(matrix->at, matrix->type, op == OP_N ? i + j * matrix->ld : j + i * matrix->ld);
    return op == OP_C ? conj(value) : value;
}

static void add_matrices(lk_task *task, lk_request *r)
{
    (void)task;
    const lk_number alpha = lk_load(r->alpha.at, r->type, 0),
                    beta = lk_load(r->beta.at, r->type, 0);
    for (int64_t j = 0; j < r->n; j++)
        for (int64_t i = 0; i < r->m; i++)
            lk_store(r->c.at, r->type, i + j * r->c.ld,
                     (alpha != 0 ? lk_times(alpha, entry_of(&r->a, r->trans, i, j)) : 0) +
                         (beta != 0 ? lk_times(beta, entry_of(&r->b, r->trans_b, i, j)) : 0));
}

static int check_in_place(lk_request *r)
{
    LK_DEMAND((r->c.at != r->a.at || (r->trans == OP_N && r->c.ld == r->a.ld)) &&
                  (r->c.at != r->b.at || (r->trans_b == OP_N && r->c.ld == r->b.ld)),
              "c is also an input, with another operation or leading dimension");
    return 0;
}

static void scale_by_diagonal(lk_task *task, lk_request *r)
{
    (void)task;
    for (int64_t j = 0; j < r->n; j++)
        for (int64_t i = 0; i < r->m; i++)
            lk_store(r->c.at, r->type, i + j * r->c.ld,
                     lk_times(entry_of(&r->a, OP_N, i, j), r->side == LEFT
                                                               ? lk_element(&r->x, i, r->m)
                                                               : lk_element(&r->x, j, r->n)));
}

static void multiply_by_triangle(lk_task *task, lk_request *r)
{
    lk_copy_to_c(r, &r->b, r->m);
    lk_blas(task, r, "?trmm",
            LK_ARGUMENTS(side, uplo, trans, diag, m, n, alpha.at, a.at, a.ld, c.at, c.ld));
}

static void invert_factors(lk_task *task, lk_request *r)
{
    lk_copy_to_c(r, &r->a, r->n);
    lk_lu_prepare_pivots(task, r);
    lk_lapack(task, r, "?getri", LK_ARGUMENTS(n, c.at, c.ld, pivots.at));
}

static void invert(lk_task *task, lk_request *r)
{
    lk_copy_to_c(r, &r->a, r->n);
    r->a = r->c;
    lk_lu_prepare_pivots(task, r);
    lk_lu_factor(task, r);
    invert_factors(task, r);
}

/* The triangle of a product that the caller knows to be symmetric, or Hermitian. */
static void update_triangle(lk_task *task, lk_request *r)
{
    (void)task;
    const bool hermitian = ((const lk_routine *)r->entry->data)->flags & HERMITIAN;
    const lk_number alpha = lk_load(r->alpha.at, r->type, 0),
                    beta = lk_load(r->beta.at, r->beta.type, 0);
    for (int64_t j = 0; j < r->n; j++)
        for (int64_t i = r->uplo == LOWER ? j : 0; i < (r->uplo == LOWER ? r->n : j + 1); i++) {
            lk_number sum = 0;
            for (int64_t l = 0; l < r->k && alpha != 0; l++) {
                const lk_number right = entry_of(&r->b, r->trans, j, l);
                sum += lk_times(entry_of(&r->a, r->trans, i, l), hermitian ? conj(right) : right);
            }
            sum = lk_times(alpha, sum) +
                  (beta != 0 ? lk_times(beta, entry_of(&r->c, OP_N, i, j)) : 0);
            lk_store(r->c.at, r->type, i + j * r->c.ld, hermitian && i == j ? creal(sum) : sum);
        }
}

static void factor_qr(lk_task *task, lk_request *r)
{
    lk_lapack(task, r, "?geqrf", LK_ARGUMENTS(m, n, a.at, a.ld, x.at));
}

static void fit(lk_task *task, lk_request *r)
{
    lk_lapack(task, r, "?gels", LK_ARGUMENTS(trans, m, n, k, a.at, a.ld, c.at, c.ld));
}

static int check_overdetermined(lk_request *r)
{
    return r->trans == OP_N && r->m >= r->n
               ? 0
               : (lk_explain_refusal("it needs m >= n, and no transpose"), LK_REFUSED);
}

static int check_small(lk_request *r)
{
    LK_DEMAND(r->n <= 32 || !r->batch, "it inverts at most 32 rows");
    return 0;
}

/* cuBLAS does not tell the two apart here. */
static int conjugate_any_transpose(lk_request *r)
{
    r->trans = r->trans == OP_T ? OP_C : r->trans;
    return 0;
}

#define A_B_TO_C alpha.at, a.at, a.ld, b.at, b.ld, beta.at, c.at, c.ld
#define GEMM_SIZES handle, trans, trans_b, m, n, k
#define TRSM_SIZES handle, side, uplo, trans, diag, m, n
#define SIDE_TRIANGLE USE(a, FACTOR, TRIANGLE, BY_SIDE, BY_SIDE)
#define SYMMETRIC_PRODUCT                                                                          \
    {ALPHA, BETA, SIDE_TRIANGLE, USE(b, FACTOR, GENERAL, M, N), USE(c, SUM, GENERAL, M, N)}
#define RANK_K(real)                                                                               \
    {USE(alpha, IN | (real), SCALAR), USE(beta, IN | (real), SCALAR),                              \
     USE(a, FACTOR | BY_TRANS, GENERAL, N, K), USE(c, SUM, TRIANGLE, N, N)}
#define RANK_2K(real)                                                                              \
    {ALPHA, USE(beta, IN | (real), SCALAR), USE(a, FACTOR | BY_TRANS, GENERAL, N, K),              \
     USE(b, FACTOR | BY_TRANS, GENERAL, N, K), USE(c, SUM, TRIANGLE, N, N)}
#define INFO USE(info, OUT | CODE, ARRAY)
#define PIVOTS(how) USE(pivots, (how) | CODE | IF_GIVEN, ARRAY, N)

/* clang-format off */
ROUTINE(gemm, "?gemm", NULL, 0, (GEMM_SIZES, A_B_TO_C),
        {ALPHA, BETA, USE(a, FACTOR | BY_TRANS, GENERAL, M, K), USE(b, FACTOR | BY_TRANS_B, GENERAL, K, N),
         USE(c, SUM, GENERAL, M, N)})
extern const lk_routine lk_gemm __attribute__((alias("gemm")));
ROUTINE(symm, "?symm", NULL, 0, (handle, side, uplo, m, n, A_B_TO_C), SYMMETRIC_PRODUCT)
ROUTINE(hemm, "?hemm", NULL, 0, (handle, side, uplo, m, n, A_B_TO_C), SYMMETRIC_PRODUCT)
ROUTINE(syrk, "?syrk", NULL, UNCONJUGATED, (handle, uplo, trans, n, k, alpha.at, a.at, a.ld, beta.at, c.at, c.ld), RANK_K(0))
ROUTINE(herk, "?herk", NULL, 0, (handle, uplo, trans, n, k, alpha.at, a.at, a.ld, beta.at, c.at, c.ld), RANK_K(REAL),
        NULL, conjugate_any_transpose)
ROUTINE(syr2k, "?syr2k", NULL, UNCONJUGATED, (handle, uplo, trans, n, k, A_B_TO_C), RANK_2K(0))
ROUTINE(her2k, "?her2k", NULL, HERMITIAN, (handle, uplo, trans, n, k, A_B_TO_C), RANK_2K(REAL))
ROUTINE(syrkx, NULL, NULL, UNCONJUGATED, (handle, uplo, trans, n, k, A_B_TO_C), RANK_2K(0), update_triangle)
ROUTINE(herkx, NULL, NULL, HERMITIAN, (handle, uplo, trans, n, k, A_B_TO_C), RANK_2K(REAL), update_triangle)
ROUTINE(trsm, "?trsm", NULL, 0, (TRSM_SIZES, alpha.at, a.at, a.ld, b.at, b.ld),
        {ALPHA, SIDE_TRIANGLE, USE(b, IN_OUT | IF_ALPHA, GENERAL, M, N)})
ROUTINE(trmm, NULL, NULL, 0, (TRSM_SIZES, alpha.at, a.at, a.ld, b.at, b.ld, c.at, c.ld),
        {ALPHA, SIDE_TRIANGLE, USE(b, FACTOR, GENERAL, M, N), USE(c, OUT, GENERAL, M, N)}, multiply_by_triangle)
ROUTINE(geam, NULL, NULL, 0, (handle, trans, trans_b, m, n, alpha.at, a.at, a.ld, beta.at, b.at, b.ld, c.at, c.ld),
        {ALPHA, BETA, USE(a, FACTOR | BY_TRANS, GENERAL, M, N), USE(b, IN | IF_BETA | BY_TRANS_B, GENERAL, M, N),
         USE(c, OUT, GENERAL, M, N)}, add_matrices, check_in_place)
ROUTINE(dgmm, NULL, NULL, LEVEL_1, (handle, side, m, n, a.at, a.ld, x.at, x.ld, c.at, c.ld),
        {USE(a, IN, GENERAL, M, N), USE(x, IN, VECTOR, BY_SIDE), USE(c, OUT, GENERAL, M, N)}, scale_by_diagonal)

ROUTINE(getrf, NULL, NULL, 0, (handle, n, a.list, a.ld, pivots.at, info.at, batch),
        {USE(a, IN_OUT, GENERAL, N, N), PIVOTS(OUT), USE(info, OUT | CODE | IF_GIVEN, ARRAY)}, lk_lu_factor)
ROUTINE(getrs, NULL, NULL, 0, (handle, trans, n, k, a.list, a.ld, pivots.at, b.list, b.ld, host_info, batch),
        {USE(a, IN, GENERAL, N, N), PIVOTS(IN), USE(b, IN_OUT, GENERAL, N, K)}, lk_lu_solve)
ROUTINE(getri, NULL, NULL, 0, (handle, n, a.list, a.ld, pivots.at, c.list, c.ld, info.at, batch),
        {USE(a, IN, GENERAL, N, N), PIVOTS(IN), USE(c, OUT, GENERAL, N, N), INFO}, invert_factors)
ROUTINE(matinv, NULL, NULL, 0, (handle, n, a.list, a.ld, c.list, c.ld, info.at, batch),
        {USE(a, IN, GENERAL, N, N), USE(c, OUT, GENERAL, N, N), INFO}, invert, check_small)
ROUTINE(geqrf, NULL, NULL, 0, (handle, m, n, a.list, a.ld, x.list, host_info, batch),
        {USE(a, IN_OUT, GENERAL, M, N), USE(x, OUT, ARRAY, LESSER)}, factor_qr)
ROUTINE(gels, NULL, NULL, 0, (handle, trans, m, n, k, a.list, a.ld, c.list, c.ld, host_info, info.at, batch),
        {USE(a, IN_OUT, GENERAL, M, N), USE(c, IN_OUT, GENERAL, M, K), USE(info, OUT | CODE | IF_GIVEN, ARRAY)},
        fit, check_overdetermined)

FOR_ALL(gemm_v2, gemm)    FOR_COMPLEX(gemm3m, gemm)
FOR_ALL(symm_v2, symm)    FOR_COMPLEX(hemm_v2, hemm)
FOR_ALL(syrk_v2, syrk)    FOR_COMPLEX(herk_v2, herk)
FOR_ALL(syr2k_v2, syr2k)  FOR_COMPLEX(her2k_v2, her2k)
FOR_ALL(syrkx, syrkx)     FOR_COMPLEX(herkx, herkx)
FOR_ALL(trsm_v2, trsm)    FOR_ALL(trmm_v2, trmm)
FOR_ALL(geam, geam)       FOR_ALL(dgmm, dgmm)
FOR_ALL(getrfBatched, getrf)  FOR_ALL(getrsBatched, getrs)
FOR_ALL(getriBatched, getri)  FOR_ALL(matinvBatched, matinv)
FOR_ALL(geqrfBatched, geqrf)  FOR_ALL(gelsBatched, gels)

FORM(trsmBatched, trsm, TRSM_SIZES, alpha.at, a.list, a.ld, b.list, b.ld, batch)
FORM(gemmBatched, gemm, GEMM_SIZES, alpha.at, a.list, a.ld, b.list, b.ld, beta.at, c.list, c.ld, batch)
FORM(gemmStridedBatched, gemm, GEMM_SIZES, alpha.at, a.at, a.ld, a.stride, b.at, b.ld, b.stride, beta.at,
     c.at, c.ld, c.stride, batch)
BOTH_WIDTHS(Cgemm3mBatched, gemm, C, gemmBatched_form)
BOTH_WIDTHS(Cgemm3mStridedBatched, gemm, C, gemmStridedBatched_form)

#define TYPED_MATRICES alpha.at, a.at, a.type, a.ld, b.at, b.type, b.ld, beta.at, c.at, c.type, c.ld
TYPED_FORM(SgemmEx, gemm, S, GEMM_SIZES, TYPED_MATRICES)
TYPED_FORM(CgemmEx, gemm, C, GEMM_SIZES, TYPED_MATRICES)
TYPED_FORM(Cgemm3mEx, gemm, C, GEMM_SIZES, TYPED_MATRICES)
TYPED_FORM(GemmEx, gemm, GIVEN, GEMM_SIZES, TYPED_MATRICES, compute)
TYPED_FORM(GemmBatchedEx, gemm, GIVEN, GEMM_SIZES, alpha.at, a.list, a.type, a.ld, b.list, b.type, b.ld,
           beta.at, c.list, c.type, c.ld, batch, compute)
TYPED_FORM(GemmStridedBatchedEx, gemm, GIVEN, GEMM_SIZES, alpha.at, a.at, a.type, a.ld, a.stride, b.at,
           b.type, b.ld, b.stride, beta.at, c.at, c.type, c.ld, c.stride, batch, compute)
TYPED_FORM(Hgemm, gemm, H, GEMM_SIZES, A_B_TO_C)
TYPED_FORM(HgemmBatched, gemm, H, GEMM_SIZES, alpha.at, a.list, a.ld, b.list, b.ld, beta.at, c.list, c.ld, batch)
TYPED_FORM(HgemmStridedBatched, gemm, H, GEMM_SIZES, alpha.at, a.at, a.ld, a.stride, b.at, b.ld, b.stride,
           beta.at, c.at, c.ld, c.stride, batch)
    /* clang-format on */
