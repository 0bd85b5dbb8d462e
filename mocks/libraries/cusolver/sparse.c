/* Sparse systems a c = b, solved within the band that holds the matrix. LU stands in for QR. These
 * functions have cuSPARSE's requests, and `alpha` is the tolerance. */
#include "libraries/cusparse/band.h"
#include "libraries/cusparse/rows.h"

int cusparseGetMatType(void *style);
int cusparseGetMatIndexBase(void *style);

typedef struct {
    bool definite, on_host;
} method;

static lk_band band_of(lk_task *task, const lk_rows *a, bool lower)
{
    int64_t below = 0, above = 0;
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t k = a->starts[i]; k < a->starts[i + 1]; k++) {
            const int64_t distance = lk_index(&a->column, k) - i;
            below = -distance > below ? -distance : below;
            above = distance > above && !lower ? distance : above;
        }
    const lk_band band = lk_new_band(task, a->rows, below, above);
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t k = a->starts[i]; k < a->starts[i + 1]; k++)
            if (lk_index(&a->column, k) - i <= above)
                *lk_band_entry(&band, i, lk_index(&a->column, k)) += lk_entry_value(a, k);
    return band;
}

static void solve(lk_task *task, lk_request *r)
{
    const method *how = r->entry->data;
    const lk_rows a = lk_read_rows(task, &r->a, OP_N, LK_READ);
    const void *b = lk_touch(task, "b", LK_READ, r->b.values, a.rows, lk_type_bytes(a.type));
    void *c = lk_touch(task, "x", LK_WRITE, r->c.values, a.rows, lk_type_bytes(a.type));
    const lk_band band = band_of(task, &a, how->definite);
    lk_number *x = lk_task_memory(task, a.rows, sizeof *x);
    for (int64_t i = 0; i < a.rows; i++)
        x[i] = lk_load(b, a.type, i);
    r->found = (how->definite ? lk_band_solve_definite : lk_band_solve)(task, &band,
                                                                        creal(r->alpha.value), x);
    for (int64_t i = 0; i < a.rows; i++)
        lk_store(c, a.type, i, x[i]);
}

static int call(lk_request *r)
{
    const method *how = r->entry->data;
    if (!r->handle)
        return LK_NO_HANDLE;
    LK_DEMAND(r->a.rows > 0 && r->a.count > 0, "a size is not positive");
    LK_DEMAND(r->a.style && r->out, "the matrix description or `singularity` is NULL");
    if (cusparseGetMatType(r->a.style))
        return lk_explain_refusal("it takes only a general matrix"), TYPE_NOT_SUPPORTED;
    r->a.base = cusparseGetMatIndexBase(r->a.style);
    r->a.columns = r->a.rows;
    r->a.format = CSR;
    r->a.major_type = r->a.minor_type = INDEX_32;
    r->found = -1;
    if (how->on_host) {
        LK_PASS_ON(lk_task_run_on_host(r, solve));
    } else {
        LK_PASS_ON(lk_task_submit_and_wait(r, solve, LK_APPROXIMATE));
        LK_PASS_ON(lk_wait_unless_captured(r, true));
    }
    *(int *)r->out = (int)r->found;
    return 0;
}

#define SOLVER(name, of_type, real, ...)                                                           \
    LK_EXPORT int name(void *handle, int rows, int count, void *style, void *values,               \
                       void *offsets, void *columns, void *b, real tolerance, int reorder,         \
                       void *x, int *singularity)                                                  \
    {                                                                                              \
        static const method how = {__VA_ARGS__};                                                   \
        static const lk_entry entry = LK_ENTRY_OF(name, LAUNCH, call, .data = &how);               \
        (void)reorder;                                                                             \
        return lk_entry_call(&entry, &(lk_request){.handle = handle,                               \
                                                   .out = singularity,                             \
                                                   .a = {.style = style,                           \
                                                         .rows = rows,                             \
                                                         .count = count,                           \
                                                         .major = offsets,                         \
                                                         .minor = columns,                         \
                                                         .values = values,                         \
                                                         .type = (of_type)},                       \
                                                   .b.values = b,                                  \
                                                   .c.values = x,                                  \
                                                   .alpha.value = tolerance});                     \
    }
#define SOLVERS(name, ...)                                                                         \
    SOLVER(cusolverSpScsrlsv##name, CUDA_R_32F, float, __VA_ARGS__)                                \
    SOLVER(cusolverSpDcsrlsv##name, CUDA_R_64F, double, __VA_ARGS__)                               \
    SOLVER(cusolverSpCcsrlsv##name, CUDA_C_32F, float, __VA_ARGS__)                                \
    SOLVER(cusolverSpZcsrlsv##name, CUDA_C_64F, double, __VA_ARGS__)

SOLVERS(qr, .definite = false)
SOLVERS(chol, .definite = true)
SOLVERS(qrHost, .on_host = true)
SOLVERS(luHost, .on_host = true)
SOLVERS(cholHost, .definite = true, .on_host = true)
