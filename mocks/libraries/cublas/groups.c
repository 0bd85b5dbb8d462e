/* Products in groups, each of which is a batch with sizes and scalars of its own. */
#include "libraries/cublas/names.h"

enum { TRANS, TRANS_B, ROWS, COLUMNS, DEPTH, LDA, LDB, LDC, MEMBERS };

static int64_t size_in(const lk_request *all, int array, int64_t group)
{
    return all->entry->wide ? ((const int64_t *)all->given[array])[group]
                            : ((const int *)all->given[array])[group];
}

static int multiply_groups(lk_request *all)
{
    LK_DEMAND(all->batch >= 0, "a size is negative");
    if (((const lk_settings *)all->object)->options[LK_POINTER_MODE])
        return lk_explain_refusal("its scalars must be on the host"), LK_REFUSED;
    for (int array = 0; array <= MEMBERS && all->batch; array++)
        LK_DEMAND(all->given[array] && all->alpha.at && all->beta.at, "an array is NULL");
    const int scalar =
        all->entry->variant == TYPE_GIVEN ? lk_scalar_type_of(all->compute) : all->entry->variant;
    for (int64_t group = 0, first = 0; group < all->batch;
         first += size_in(all, MEMBERS, group++)) {
        lk_request r = *all;
        r.trans = ((const int *)all->given[TRANS])[group];
        r.trans_b = ((const int *)all->given[TRANS_B])[group];
        r.m = size_in(all, ROWS, group);
        r.n = size_in(all, COLUMNS, group);
        r.k = size_in(all, DEPTH, group);
        r.batch = size_in(all, MEMBERS, group);
        r.alpha.at = (char *)r.alpha.at + (size_t)group * lk_type_bytes(scalar);
        r.beta.at = (char *)r.beta.at + (size_t)group * lk_type_bytes(scalar);
        lk_operand *matrices[] = {&r.a, &r.b, &r.c};
        for (int i = 0; i < 3; i++) {
            matrices[i]->list += first;
            matrices[i]->ld = size_in(all, LDA + i, group);
        }
        LK_PASS_ON(lk_dense_call(&r));
    }
    return 0;
}

#define GROUPED(name, type, ...)                                                                   \
    static const lk_argument name##_form[] =                                                       \
        LK_ARGUMENT_LIST(handle, given[TRANS], given[TRANS_B], given[ROWS], given[COLUMNS],        \
                         given[DEPTH], alpha.at, __VA_ARGS__);                                     \
    LK_ENTRY_WITH(cublas##name, LAUNCH, multiply_groups, name##_form, &lk_gemm, TYPE_##type)       \
    LK_ENTRY_WITH(cublas##name##_64, LAUNCH, multiply_groups, name##_form, &lk_gemm, TYPE_##type,  \
                  true)
#define MATRICES                                                                                   \
    a.list, given[LDA], b.list, given[LDB], beta.at, c.list, given[LDC], batch, given[MEMBERS]

GROUPED(SgemmGroupedBatched, S, MATRICES)
GROUPED(DgemmGroupedBatched, D, MATRICES)
GROUPED(GemmGroupedBatchedEx, GIVEN, a.list, a.type, given[LDA], b.list, b.type, given[LDB],
        beta.at, c.list, c.type, given[LDC], batch, given[MEMBERS], compute)
