/* Products of a sparse matrix with dense vectors and matrices: c = alpha op(a) op(b) + beta c. */
#include "libraries/cusparse/rows.h"

#include <string.h>

static int check_dense_product(lk_request *r)
{
    LK_DEMAND(r->a.format && !r->b.format && !r->c.format, "a descriptor is of the wrong kind");
    LK_DEMAND(r->a.batch == r->c.batch && r->b.batch == r->c.batch,
              "the batches do not go together");
    return lk_check_product(r);
}

/* The commonest product, of reals in CSR with 32-bit indices and a vector. Inlined for each type.
 */
static inline __attribute__((always_inline)) void
multiply_reals(const lk_rows a, const void *x, void *y, double alpha, double beta, int type)
{
    const int *columns = a.column.items;
    for (int64_t i = 0; i < a.rows; i++) {
        double sum = 0;
        for (int64_t k = a.starts[i]; k < a.starts[i + 1]; k++)
            sum += creal(lk_load(a.values, type, k)) *
                   creal(lk_load(x, type, columns[k] - a.column.base));
        lk_store(y, type, i, alpha * sum + (beta != 0 ? beta * creal(lk_load(y, type, i)) : 0));
    }
}

static lk_number row_times_column(const lk_rows *a, int64_t i, const lk_dense *b, int64_t j)
{
    lk_number sum = 0;
    for (int64_t k = a->starts[i]; k < a->starts[i + 1]; k++)
        sum += lk_times(lk_entry_value(a, k), lk_dense_value(b, lk_index(&a->column, k), j));
    return sum;
}

static void multiply_by_dense(lk_task *task, lk_request *r)
{
    const lk_number alpha = lk_scalar_value(task, r, &r->alpha),
                    beta = lk_scalar_value(task, r, &r->beta);
    const lk_rows a = lk_read_rows(task, &r->a, r->op_a, LK_READ);
    /* Rows of b that no entry names may be in other hands, as a halo is during its exchange. */
    bool *used = lk_task_memory(task, a.columns, sizeof *used);
    for (int64_t k = a.starts[0], end = a.starts[a.rows]; k < end; k++)
        used[lk_index(&a.column, k)] = true;
    const lk_dense b = lk_touch_dense(task, "b or x", &r->b, r->op_b, LK_READ, used);
    const lk_dense c =
        lk_touch_dense(task, "c or y", &r->c, OP_N, beta != 0 ? LK_UPDATE : LK_WRITE, NULL);
    if (b.values == c.values && b.row_step == c.row_step && c.rows > 1 &&
        memchr(used, true, (size_t)(b.rows < c.rows ? b.rows : c.rows)))
        lk_task_fail(task, LK_FINDING_GLOBAL_RACE,
                     "writes its result over its dense factor, and cannot work in place");
    lk_touch_workspace(task, r->workspace, WORK_BYTES);
    const bool common = !a.places && !a.column.wide && c.columns == 1 && b.row_step == 1 &&
                        c.row_step == 1 && a.type == b.type && a.type == c.type;
    if (common && a.type == CUDA_R_64F)
        multiply_reals(a, b.values, c.values, creal(alpha), creal(beta), CUDA_R_64F);
    else if (common && a.type == CUDA_R_32F)
        multiply_reals(a, b.values, c.values, creal(alpha), creal(beta), CUDA_R_32F);
    else
        for (int64_t i = 0; i < c.rows; i++)
            for (int64_t j = 0; j < c.columns; j++)
                lk_dense_set(&c, i, j,
                             lk_times(alpha, row_times_column(&a, i, &b, j)) +
                                 (beta != 0 ? lk_times(beta, lk_dense_value(&c, i, j)) : 0));
}

static void multiply_batch(lk_task *task, lk_request *r)
{
    const lk_matrix a = r->a, b = r->b, c = r->c;
    for (int member = 0; member < c.batch; member++) {
        r->a = lk_batch_member(&a, member);
        r->b = lk_batch_member(&b, member);
        r->c = lk_batch_member(&c, member);
        multiply_by_dense(task, r);
    }
}

/* The older products with blocks take bare arrays: vectors, or matrices by columns. */
static int check_bare_product(lk_request *r)
{
    const bool vectors = !LK_TAKES(r, c.columns);
    const int64_t count = vectors ? 1 : r->c.columns;
    LK_DEMAND(!r->op_a, "it takes no transpose of a");
    r->b = (lk_matrix){.rows = r->op_b ? count : r->a.columns,
                       .columns = r->op_b ? r->a.columns : count,
                       .ld = vectors ? r->a.columns : r->b.ld,
                       .values = r->b.values,
                       .type = r->compute,
                       .order = BY_COLUMNS};
    r->c = (lk_matrix){.rows = r->a.rows,
                       .columns = count,
                       .ld = vectors ? r->a.rows : r->c.ld,
                       .values = r->c.values,
                       .type = r->compute,
                       .order = BY_COLUMNS};
    LK_DEMAND(r->b.ld >= r->b.rows && r->c.ld >= r->c.rows, "a leading dimension is too small");
    return 0;
}

static const lk_method bare_product = {check_bare_product, multiply_by_dense, LK_APPROXIMATE};
static const lk_method dense_product = {check_dense_product, multiply_batch, LK_APPROXIMATE};
static const lk_method preparation = {check_dense_product};

#define PRODUCT(name, ...)                                                                         \
    GENERIC(name, LAUNCH, dense_product, __VA_ARGS__, alpha.at, a.handle, b.handle, beta.at,       \
            c.handle, compute, _, workspace)                                                       \
    GENERIC(name##_bufferSize, QUERY, dense_product, __VA_ARGS__, _, a.handle, b.handle, _,        \
            c.handle, compute, _, size)                                                            \
    GENERIC(name##_preprocess, QUERY, preparation, __VA_ARGS__, _, a.handle, b.handle, _,          \
            c.handle, compute)

PRODUCT(SpMV, op_a)
PRODUCT(SpMM, op_a, op_b)
FOR_ALL(bsrmv, bare_product, a.order, op_a, a.rows, a.columns, a.count, alpha.at, BLOCKS, b.values,
        beta.at, c.values)
FOR_ALL(bsrmm, bare_product, a.order, op_a, op_b, a.rows, c.columns, a.columns, a.count, alpha.at,
        BLOCKS, b.values, b.ld, beta.at, c.values, c.ld)
