/* Vectors with vectors. */
#include "libraries/cublas/names.h"
#include "libraries/dense/cpu.h"

#define X(how) USE(x, how, VECTOR, N)
#define Y(how) USE(y, how, VECTOR, N)
#define RESULT(how) USE(result, OUT | (how), SCALAR)

/* OpenBLAS would make 0 of a NaN times 0, and so hide what a GPU shows. */
static void scale(lk_task *task, lk_request *r)
{
    const bool mixed = r->alpha.type != r->type;
    if (lk_load(r->alpha.at, r->alpha.type, 0) != 0)
        lk_blas(task, r, mixed ? "?#scal" : "?scal", LK_ARGUMENTS(n, alpha.at, x.at, x.ld));
    else
        for (int64_t i = 0; i < r->n * r->x.ld; i += r->x.ld)
            lk_store(r->x.at, r->type, i, lk_load(r->x.at, r->type, i) * 0.0);
}

/* The Ex forms name one type for two scalars. */
static int pair_types(lk_request *r)
{
    r->beta.type = r->alpha.type;
    r->b.type = r->a.type;
    return 0;
}

/* clang-format off */
ROUTINE(amax, "i?amax", NULL, LEVEL_1 | FORWARD, (handle, n, x.at, x.ld, result.at), {X(IN), RESULT(INDEX)})
ROUTINE(amin, "i?amin", NULL, LEVEL_1 | FORWARD, (handle, n, x.at, x.ld, result.at), {X(IN), RESULT(INDEX)})
ROUTINE(asum, "#asum", "#?asum", LEVEL_1 | FORWARD, (handle, n, x.at, x.ld, result.at), {X(IN), RESULT(REAL)})
ROUTINE(nrm2, "#nrm2", "#?nrm2", LEVEL_1 | FORWARD, (handle, n, x.at, x.ld, result.at), {X(IN), RESULT(REAL)})
ROUTINE(dot, "?dot", "?dotu", LEVEL_1, (handle, n, x.at, x.ld, y.at, y.ld, result.at), {X(IN), Y(IN), RESULT(0)})
ROUTINE(dotc, "?dot", "?dotc", LEVEL_1, (handle, n, x.at, x.ld, y.at, y.ld, result.at), {X(IN), Y(IN), RESULT(0)})
ROUTINE(axpy, "?axpy", NULL, LEVEL_1, (handle, n, alpha.at, x.at, x.ld, y.at, y.ld), {ALPHA, X(FACTOR), Y(IN_OUT)})
ROUTINE(copy, "?copy", NULL, LEVEL_1, (handle, n, x.at, x.ld, y.at, y.ld), {X(IN), Y(OUT)})
ROUTINE(swap, "?swap", NULL, LEVEL_1, (handle, n, x.at, x.ld, y.at, y.ld), {X(IN_OUT), Y(IN_OUT)})
ROUTINE(scal, NULL, NULL, LEVEL_1 | FORWARD, (handle, n, alpha.at, x.at, x.ld), {ALPHA, X(IN_OUT)}, scale)
ROUTINE(real_scal, NULL, NULL, LEVEL_1 | FORWARD, (handle, n, alpha.at, x.at, x.ld),
        {USE(alpha, IN | REAL, SCALAR), X(IN_OUT)}, scale)
ROUTINE(rot, "?rot", NULL, LEVEL_1, (handle, n, x.at, x.ld, y.at, y.ld, alpha.at, beta.at),
        {USE(alpha, IN | REAL, SCALAR), BETA, X(IN_OUT), Y(IN_OUT)}, NULL, pair_types)
ROUTINE(real_rot, "?#rot", NULL, LEVEL_1, (handle, n, x.at, x.ld, y.at, y.ld, alpha.at, beta.at),
        {USE(alpha, IN | REAL, SCALAR), USE(beta, IN | REAL, SCALAR), X(IN_OUT), Y(IN_OUT)})
ROUTINE(rotm, "?rotm", NULL, LEVEL_1, (handle, n, x.at, x.ld, y.at, y.ld, c.at),
        {USE(c, IN, SCALAR, FIVE), X(IN_OUT), Y(IN_OUT)})
ROUTINE(rotg, "?rotg", NULL, 0, (handle, a.at, b.at, alpha.at, beta.at),
        {USE(a, IN_OUT, SCALAR), USE(b, IN_OUT, SCALAR), USE(alpha, OUT | REAL, SCALAR), USE(beta, OUT, SCALAR)},
        NULL, pair_types)
ROUTINE(rotmg, "?rotmg", NULL, 0, (handle, a.at, b.at, x.at, y.at, c.at),
        {USE(y, IN, SCALAR), USE(a, IN_OUT, SCALAR), USE(b, IN_OUT, SCALAR), USE(x, IN_OUT, SCALAR),
         USE(c, OUT, SCALAR, FIVE)})

PAIR(Isamax_v2, Idamax_v2, amax, S, D)  PAIR(Icamax_v2, Izamax_v2, amax, C, Z)
PAIR(Isamin_v2, Idamin_v2, amin, S, D)  PAIR(Icamin_v2, Izamin_v2, amin, C, Z)
FOR_REAL(asum_v2, asum)                 PAIR(Scasum_v2, Dzasum_v2, asum, C, Z)
FOR_REAL(nrm2_v2, nrm2)                 PAIR(Scnrm2_v2, Dznrm2_v2, nrm2, C, Z)
FOR_REAL(dot_v2, dot)                   FOR_COMPLEX(dotu_v2, dot)  FOR_COMPLEX(dotc_v2, dotc)
FOR_ALL(axpy_v2, axpy)                  FOR_ALL(copy_v2, copy)     FOR_ALL(swap_v2, swap)
FOR_ALL(scal_v2, scal)                  PAIR(Csscal_v2, Zdscal_v2, real_scal, C, Z)
FOR_ALL(rot_v2, rot)                    PAIR(Csrot_v2, Zdrot_v2, real_rot, C, Z)
FOR_ALL(rotg_v2, rotg)                  FOR_REAL(rotm_v2, rotm)    FOR_REAL(rotmg_v2, rotmg)

TYPED_FORM(IamaxEx, amax, GIVEN, handle, n, x.at, x.type, x.ld, result.at)
TYPED_FORM(IaminEx, amin, GIVEN, handle, n, x.at, x.type, x.ld, result.at)
TYPED_FORM(AsumEx, asum, GIVEN, handle, n, x.at, x.type, x.ld, result.at, result.type)
TYPED_FORM(Nrm2Ex, nrm2, GIVEN, handle, n, x.at, x.type, x.ld, result.at, result.type)
TYPED_FORM(DotEx, dot, GIVEN, handle, n, x.at, x.type, x.ld, y.at, y.type, y.ld, result.at, result.type)
TYPED_FORM(DotcEx, dotc, GIVEN, handle, n, x.at, x.type, x.ld, y.at, y.type, y.ld, result.at, result.type)
TYPED_FORM(AxpyEx, axpy, GIVEN, handle, n, alpha.at, alpha.type, x.at, x.type, x.ld, y.at, y.type, y.ld)
TYPED_FORM(CopyEx, copy, GIVEN, handle, n, x.at, x.type, x.ld, y.at, y.type, y.ld)
TYPED_FORM(SwapEx, swap, GIVEN, handle, n, x.at, x.type, x.ld, y.at, y.type, y.ld)
TYPED_FORM(RotEx, rot, GIVEN, handle, n, x.at, x.type, x.ld, y.at, y.type, y.ld, alpha.at, beta.at, alpha.type)
TYPED_FORM(RotmEx, rotm, GIVEN, handle, n, x.at, x.type, x.ld, y.at, y.type, y.ld, c.at, c.type)
TYPED_FORM(RotgEx, rotg, GIVEN, handle, a.at, b.at, a.type, alpha.at, beta.at, alpha.type)
TYPED_FORM(RotmgEx, rotmg, GIVEN, handle, a.at, a.type, b.at, b.type, x.at, x.type, y.at, y.type, c.at, c.type)
TYPED_FORM(ScalEx, scal, GIVEN, handle, n, alpha.at, alpha.type, x.at, x.type, x.ld)
    /* clang-format on */
