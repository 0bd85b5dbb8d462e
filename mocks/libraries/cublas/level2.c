/* Matrices with vectors. */
#include "libraries/cublas/names.h"
#include "libraries/dense/cpu.h"

/* y = alpha op(A) x + beta y */
#define PRODUCT(shape)                                                                             \
    {ALPHA, BETA, USE(a, FACTOR, shape, M, N), USE(x, FACTOR | BY_TRANS, VECTOR, N, M),            \
     USE(y, SUM | BY_TRANS, VECTOR, M, N)}
#define SYMMETRIC_PRODUCT(shape)                                                                   \
    {ALPHA, BETA, USE(a, FACTOR, shape, N, N), USE(x, FACTOR, VECTOR, N), USE(y, SUM, VECTOR, N)}

/* x = op(A) x, or its inverse */
#define TRIANGULAR(shape) {USE(a, IN, shape, N, N), USE(x, IN_OUT, VECTOR, N)}

/* A += alpha x y', and its symmetric kin */
#define OUTER                                                                                      \
    {ALPHA, USE(x, FACTOR, VECTOR, M), USE(y, FACTOR, VECTOR, N), USE(a, IN_OUT, GENERAL, M, N)}
#define RANK_1(shape, real)                                                                        \
    {USE(alpha, IN | (real), SCALAR), USE(x, FACTOR, VECTOR, N), USE(a, IN_OUT, shape, N, N)}
#define RANK_2(shape)                                                                              \
    {ALPHA, USE(x, FACTOR, VECTOR, N), USE(y, FACTOR, VECTOR, N), USE(a, IN_OUT, shape, N, N)}

#define X_TO_Y x.at, x.ld, beta.at, y.at, y.ld
#define X_AND_Y x.at, x.ld, y.at, y.ld

/* cuBLAS's gemv takes more than its manual says, such as one element that stands for all of x. */
static int check_leniently(lk_request *r)
{
    LK_DEMAND(r->y.ld, "the step of y is 0");
    r->m = r->m < 0 ? 0 : r->m;
    return 0;
}

static void multiply(lk_task *task, lk_request *r)
{
    if (r->x.ld == 0) {
        const int64_t length = r->trans ? r->m : r->n;
        void *copies = lk_task_memory(task, length, lk_type_bytes(r->type));
        for (int64_t i = 0; i < length; i++)
            lk_store(copies, r->type, i, lk_load(r->x.at, r->type, 0));
        r->x = (lk_operand){.at = copies, .ld = 1};
    }
    lk_blas(task, r, "?gemv", LK_ARGUMENTS(trans, m, n, alpha.at, a.at, a.ld, X_TO_Y));
}

/* BLAS has no symmetric update of rank 2 for complex numbers. */
static void add_both_products(lk_task *task, lk_request *r)
{
    (void)task;
    const lk_number alpha = lk_load(r->alpha.at, r->type, 0);
    for (int64_t j = 0; j < r->n; j++)
        for (int64_t i = r->uplo == LOWER ? j : 0; i < (r->uplo == LOWER ? r->n : j + 1); i++)
            lk_store(r->a.at, r->type, i + j * r->a.ld,
                     lk_load(r->a.at, r->type, i + j * r->a.ld) +
                         alpha * (lk_element(&r->x, i, r->n) * lk_element(&r->y, j, r->n) +
                                  lk_element(&r->y, i, r->n) * lk_element(&r->x, j, r->n)));
}

/* clang-format off */
ROUTINE(gemv, NULL, NULL, ANY_STEP, (handle, trans, m, n, alpha.at, a.at, a.ld, X_TO_Y), PRODUCT(GENERAL),
        multiply, check_leniently)
ROUTINE(gbmv, "?gbmv", NULL, 0, (handle, trans, m, n, kl, ku, alpha.at, a.at, a.ld, X_TO_Y), PRODUCT(BAND))
ROUTINE(symv, "?symv", NULL, 0, (handle, uplo, n, alpha.at, a.at, a.ld, X_TO_Y), SYMMETRIC_PRODUCT(TRIANGLE))
ROUTINE(hemv, "?hemv", NULL, 0, (handle, uplo, n, alpha.at, a.at, a.ld, X_TO_Y), SYMMETRIC_PRODUCT(TRIANGLE))
ROUTINE(sbmv, "?sbmv", "?hbmv", 0, (handle, uplo, n, k, alpha.at, a.at, a.ld, X_TO_Y), SYMMETRIC_PRODUCT(TRIANGLE_BAND))
ROUTINE(spmv, "?spmv", "?hpmv", 0, (handle, uplo, n, alpha.at, a.at, X_TO_Y), SYMMETRIC_PRODUCT(PACKED))
ROUTINE(trmv, "?trmv", NULL, 0, (handle, uplo, trans, diag, n, a.at, a.ld, x.at, x.ld), TRIANGULAR(TRIANGLE))
ROUTINE(trsv, "?trsv", NULL, 0, (handle, uplo, trans, diag, n, a.at, a.ld, x.at, x.ld), TRIANGULAR(TRIANGLE))
ROUTINE(tbmv, "?tbmv", NULL, 0, (handle, uplo, trans, diag, n, k, a.at, a.ld, x.at, x.ld), TRIANGULAR(TRIANGLE_BAND))
ROUTINE(tbsv, "?tbsv", NULL, 0, (handle, uplo, trans, diag, n, k, a.at, a.ld, x.at, x.ld), TRIANGULAR(TRIANGLE_BAND))
ROUTINE(tpmv, "?tpmv", NULL, 0, (handle, uplo, trans, diag, n, a.at, x.at, x.ld), TRIANGULAR(PACKED))
ROUTINE(tpsv, "?tpsv", NULL, 0, (handle, uplo, trans, diag, n, a.at, x.at, x.ld), TRIANGULAR(PACKED))
ROUTINE(ger, "?ger", "?geru", 0, (handle, m, n, alpha.at, X_AND_Y, a.at, a.ld), OUTER)
ROUTINE(gerc, "?gerc", NULL, 0, (handle, m, n, alpha.at, X_AND_Y, a.at, a.ld), OUTER)
ROUTINE(syr, "?syr", NULL, 0, (handle, uplo, n, alpha.at, x.at, x.ld, a.at, a.ld), RANK_1(TRIANGLE, 0))
ROUTINE(her, "?her", NULL, 0, (handle, uplo, n, alpha.at, x.at, x.ld, a.at, a.ld), RANK_1(TRIANGLE, REAL))
ROUTINE(spr, "?spr", "?hpr", 0, (handle, uplo, n, alpha.at, x.at, x.ld, a.at), RANK_1(PACKED, REAL))
ROUTINE(syr2, "?syr2", "?her2", 0, (handle, uplo, n, alpha.at, X_AND_Y, a.at, a.ld), RANK_2(TRIANGLE))
ROUTINE(complex_syr2, NULL, NULL, 0, (handle, uplo, n, alpha.at, X_AND_Y, a.at, a.ld), RANK_2(TRIANGLE), add_both_products)
ROUTINE(spr2, "?spr2", "?hpr2", 0, (handle, uplo, n, alpha.at, X_AND_Y, a.at), RANK_2(PACKED))

FOR_ALL(gemv_v2, gemv)   FOR_ALL(gbmv_v2, gbmv)
FOR_ALL(symv_v2, symv)   FOR_COMPLEX(hemv_v2, hemv)
FOR_REAL(sbmv_v2, sbmv)  FOR_COMPLEX(hbmv_v2, sbmv)
FOR_REAL(spmv_v2, spmv)  FOR_COMPLEX(hpmv_v2, spmv)
FOR_ALL(trmv_v2, trmv)   FOR_ALL(tbmv_v2, tbmv)      FOR_ALL(tpmv_v2, tpmv)
FOR_ALL(trsv_v2, trsv)   FOR_ALL(tbsv_v2, tbsv)      FOR_ALL(tpsv_v2, tpsv)
FOR_REAL(ger_v2, ger)    FOR_COMPLEX(geru_v2, ger)   FOR_COMPLEX(gerc_v2, gerc)
FOR_ALL(syr_v2, syr)     FOR_COMPLEX(her_v2, her)
FOR_REAL(spr_v2, spr)    FOR_COMPLEX(hpr_v2, spr)
FOR_REAL(syr2_v2, syr2)  FOR_COMPLEX(her2_v2, syr2)  FOR_COMPLEX(syr2_v2, complex_syr2)
FOR_REAL(spr2_v2, spr2)  FOR_COMPLEX(hpr2_v2, spr2)

FORM(gemvBatched, gemv, handle, trans, m, n, alpha.at, a.list, a.ld, x.list, x.ld, beta.at, y.list, y.ld, batch)
FORM(gemvStridedBatched, gemv, handle, trans, m, n, alpha.at, a.at, a.ld, a.stride, x.at, x.ld, x.stride, beta.at,
     y.at, y.ld, y.stride, batch)

#define MIXED(types) \
    BOTH_WIDTHS(types##gemvBatched, gemv, types, gemvBatched_form) \
    BOTH_WIDTHS(types##gemvStridedBatched, gemv, types, gemvStridedBatched_form)
MIXED(HSH) MIXED(HSS) MIXED(TST) MIXED(TSS)
    /* clang-format on */
