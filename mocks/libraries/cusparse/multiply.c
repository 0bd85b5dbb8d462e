/* Products of a sparse matrix with dense vectors and matrices, and with another sparse one. */
#include "libraries/common/handle.h"
#include "libraries/common/settings.h"
#include "libraries/cusparse/rows.h"

#include <stdlib.h>

/* ---- c = alpha op(a) op(b) + beta c ---- */

static int check_shapes(const lk_request *r)
{
    LK_DEMAND((r->op_a ? r->a.columns : r->a.rows) == r->c.rows &&
                  (r->op_a ? r->a.rows : r->a.columns) == (r->op_b ? r->b.columns : r->b.rows) &&
                  (r->op_b ? r->b.rows : r->b.columns) == r->c.columns,
              "the shapes do not go together");
    const bool narrow = lk_type_bytes(r->a.type) < 4;
    const bool fits = narrow
                          ? r->b.type == r->a.type
                          : r->b.type == r->compute && r->c.type == r->compute &&
                                (r->a.type == r->compute || r->a.type == lk_real_type(r->compute) ||
                                 (r->a.type == CUDA_R_32F && r->compute == CUDA_R_64F));
    return fits ? 0 : (lk_explain_refusal("its types do not go together"), LK_REFUSED);
}

static int check_dense_product(lk_request *r)
{
    LK_DEMAND(r->a.format && !r->b.format && !r->c.format, "a descriptor is of the wrong kind");
    return check_shapes(r);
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

static const lk_method dense_product = {check_dense_product, multiply_by_dense, LK_APPROXIMATE};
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

/* ---- Sparse results ---- */

/* Sums multiples of rows into the rows of `sum`, one after the other. */
typedef struct {
    lk_rows sum;
    int64_t count;
    int64_t *latest_row; /* for each column, 1 + the latest row that had it */
    lk_number *values;   /* of the current row, by column */
} accumulator;

static accumulator start_sum(lk_task *task, int64_t rows, int64_t columns, int64_t most)
{
    return (accumulator){lk_new_rows(task, rows, columns, most), 0,
                         lk_task_memory(task, columns, sizeof(int64_t)),
                         lk_task_memory(task, columns, sizeof(lk_number))};
}

static void add_row(accumulator *to, int64_t row, lk_number factor, const lk_rows *from, int64_t i)
{
    for (int64_t k = from->starts[i]; k < from->starts[i + 1]; k++) {
        const int64_t j = lk_index(&from->column, k);
        if (to->latest_row[j] != row + 1) {
            to->latest_row[j] = row + 1;
            to->values[j] = 0;
            lk_set_index(&to->sum.column, to->count++, j);
        }
        if (from->values)
            to->values[j] += lk_times(factor, lk_entry_value(from, k));
    }
}

static int compare_indices(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void end_row(accumulator *to, int64_t row)
{
    int64_t *columns = to->sum.column.items;
    const int64_t first = to->sum.starts[row];
    qsort(columns + first, (size_t)(to->count - first), sizeof *columns, compare_indices);
    for (int64_t k = first; k < to->count; k++)
        ((lk_number *)to->sum.values)[k] = to->values[columns[k]];
    to->sum.starts[row + 1] = to->count;
}

/* c = alpha a + beta b */
static lk_rows add_matrices(lk_task *task, lk_request *r, unsigned use)
{
    r->b.rows = r->a.rows;
    r->b.columns = r->a.columns;
    const lk_number alpha = lk_scalar_value(task, r, &r->alpha),
                    beta = lk_scalar_value(task, r, &r->beta);
    const lk_rows a = lk_read_rows(task, &r->a, OP_N, use),
                  b = lk_read_rows(task, &r->b, OP_N, use);
    accumulator c = start_sum(task, a.rows, a.columns, r->a.count + r->b.count);
    lk_touch_workspace(task, r->workspace, WORK_BYTES);
    for (int64_t i = 0; i < a.rows; i++) {
        add_row(&c, i, alpha, &a, i);
        add_row(&c, i, beta, &b, i);
        end_row(&c, i);
    }
    return c.sum;
}

static void count_sum(lk_task *task, lk_request *r)
{
    const lk_rows sum = add_matrices(task, r, 0);
    lk_write_offsets(task, &sum, &r->c);
    lk_count_found(task, r, sum.starts[sum.rows]);
}

static int submit_count_of_sum(lk_request *r)
{
    return lk_submit_count(r, count_sum);
}

static void write_sum(lk_task *task, lk_request *r)
{
    const lk_rows sum = add_matrices(task, r, LK_READ);
    lk_write_rows(task, &sum, &r->c);
}

static const lk_method sum_count = {submit_count_of_sum}, sum = {NULL, write_sum, LK_APPROXIMATE};

SIZE_FOR_ALL(csrgeam2_bufferSizeExt, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, size)
OLDER(Xcsrgeam2Nnz, sum_count, CUDA_R_32F, a.rows, a.columns, a.style, a.count, a.major, a.minor,
      b.style, b.count, b.major, b.minor, c.style, c.major, out, workspace)
FOR_ALL(csrgeam2, sum, a.rows, a.columns, alpha.at, a.style, a.count, a.values, a.major, a.minor,
        beta.at, b.style, b.count, b.values, b.major, b.minor, c.style, c.values, c.major, c.minor,
        workspace)

/* c = alpha a b, which is kept from the step that computes it to the one that copies it. */
typedef struct {
    lk_rows *product;
    void *workspace;
    bool computed;
} product_state;

static void release_product(void *state)
{
    free(((product_state *)state)->product);
}

static const lk_handle_kind product_kind = {"cuSPARSE SpGEMM descriptor", sizeof(product_state),
                                            false, release_product};

static int64_t count_product(lk_task *task, const lk_rows *a, const lk_rows *b)
{
    double products = 0;
    for (int64_t k = a->starts[0]; k < a->starts[a->rows]; k++)
        products +=
            (double)(b->starts[lk_index(&a->column, k) + 1] - b->starts[lk_index(&a->column, k)]);
    if (products > 0x1p32)
        lk_task_give_up(task,
                        "takes more than 2^32 products, the mock's limit; test a smaller case");
    int64_t count = 0, *latest_row = lk_task_memory(task, b->columns, sizeof *latest_row);
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t k = a->starts[i]; k < a->starts[i + 1]; k++)
            for (int64_t j = lk_index(&a->column, k), l = b->starts[j]; l < b->starts[j + 1]; l++) {
                count += latest_row[lk_index(&b->column, l)] != i + 1;
                latest_row[lk_index(&b->column, l)] = i + 1;
            }
    return count;
}

static void compute_product(lk_task *task, lk_request *r)
{
    product_state *state = lk_handle_find(r->entry, &product_kind, r->state);
    const lk_number alpha = lk_scalar_value(task, r, &r->alpha);
    if (lk_scalar_value(task, r, &r->beta) != 0)
        lk_task_give_up(task,
                        "with a beta other than 0 is not supported by the mock's cuSPARSE; run "
                        "the test that calls it on a GPU");
    const lk_rows a = lk_read_rows(task, &r->a, OP_N, LK_READ),
                  b = lk_read_rows(task, &r->b, OP_N, LK_READ);
    accumulator c = start_sum(task, a.rows, b.columns, count_product(task, &a, &b));
    lk_touch_workspace(task, r->workspace, WORK_BYTES);
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t k = a.starts[i]; k < a.starts[i + 1]; k++)
            add_row(&c, i, lk_times(alpha, lk_entry_value(&a, k)), &b, lk_index(&a.column, k));
        end_row(&c, i);
    }
    lk_rows *kept = lk_keep_rows(task, &c.sum);
    release_product(state);
    state->product = kept;
    r->found = c.count;
}

static int check_sparse_product(lk_request *r)
{
    r->object = lk_handle_find(r->entry, &product_kind, r->state);
    LK_DEMAND(r->object, "the SpGEMM descriptor is not valid");
    if (r->op_a || r->op_b || r->a.format != CSR || r->b.format != CSR || r->c.format != CSR)
        return lk_explain_refusal("it takes only CSR, and no transpose"), LK_REFUSED;
    return check_shapes(r);
}

static int estimate(lk_request *r)
{
    LK_PASS_ON(check_sparse_product(r));
    if (r->out) /* the size for the next step */
        *(size_t *)r->out = WORK_BYTES;
    return r->workspace ? lk_wait_unless_captured(r, false) : lk_sparse_size(r);
}

static int compute(lk_request *r)
{
    LK_PASS_ON(estimate(r));
    if (!r->workspace)
        return 0;
    LK_PASS_ON(lk_task_submit_and_wait(r, compute_product, LK_APPROXIMATE));
    product_state *state = r->object;
    state->workspace = r->workspace;
    state->computed = true;
    ((lk_matrix *)lk_handle_find(r->entry, &lk_matrix_kind, r->c.handle))->count = r->found;
    return 0;
}

static void write_product(lk_task *task, lk_request *r)
{
    const product_state *state = lk_handle_find(r->entry, &product_kind, r->state);
    if (!state || !state->product)
        return;
    (void)lk_touch(task, "workspace", LK_COPY, r->workspace, WORK_BYTES, 1);
    lk_write_rows(task, state->product, &r->c);
}

static int copy(lk_request *r)
{
    LK_PASS_ON(check_sparse_product(r));
    const product_state *state = r->object;
    LK_DEMAND(state->computed, "the product has not been computed");
    r->workspace = state->workspace;
    return 0;
}

static const lk_method estimation = {estimate}, computation = {compute};
static const lk_method copying = {copy, write_product, LK_APPROXIMATE};

#define STEP(name, class, method, ...)                                                             \
    GENERIC(SpGEMM_##name, class, method, op_a, op_b, alpha.at, a.handle, b.handle, beta.at,       \
            c.handle, compute, _, __VA_ARGS__)

STATE(SpGEMM_createDescr, SpGEMM_destroyDescr, product_kind)
STEP(workEstimation, QUERY, estimation, state, size, workspace)
STEP(estimateMemory, QUERY, estimation, state, size, workspace,
     out) /* its float is in another register */
STEP(compute, LAUNCH, computation, state, size, workspace)
STEP(copy, LAUNCH, copying, state)
