/* Sums and products of two sparse matrices. */
#include "libraries/common/handle.h"
#include "libraries/common/settings.h"
#include "libraries/cusparse/rows.h"

#include <stdlib.h>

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

static void end_row(accumulator *to, int64_t row)
{
    int64_t *columns = to->sum.column.items;
    const int64_t first = to->sum.starts[row];
    lk_sort_indices(columns + first, to->count - first);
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

/* c = alpha a b + beta c. The product a b is kept from the step that computes it to the one that
 * copies it, whose scalars count. */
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

/* With a `use` of 0, just its pattern. */
static lk_rows product_of(lk_task *task, const lk_request *r, unsigned use)
{
    const lk_rows a = lk_read_rows(task, &r->a, OP_N, use),
                  b = lk_read_rows(task, &r->b, OP_N, use);
    accumulator c = start_sum(task, a.rows, b.columns, count_product(task, &a, &b));
    lk_touch_workspace(task, r->workspace, WORK_BYTES);
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t k = a.starts[i]; k < a.starts[i + 1]; k++)
            add_row(&c, i, use ? lk_entry_value(&a, k) : 0, &b, lk_index(&a.column, k));
        end_row(&c, i);
    }
    return c.sum;
}

static void compute_product(lk_task *task, lk_request *r)
{
    product_state *state = lk_handle_find(r->entry, &product_kind, r->state);
    const bool has_values = LK_TAKES(r, alpha.at);
    const lk_rows c = product_of(task, r, has_values ? LK_READ : 0);
    lk_rows *kept = lk_keep_rows(task, &c);
    kept->values = has_values ? kept->values : NULL;
    release_product(state);
    state->product = kept;
    r->found = c.starts[c.rows];
    if (r->c.count && r->c.count != r->found && lk_scalar_value(task, r, &r->beta) != 0)
        lk_task_fail(task, LK_FINDING_CONTRACT,
                     "adds to a matrix that does not have the pattern of the product");
}

static void write_values(lk_task *task, const lk_request *r, const lk_rows *product)
{
    const lk_number alpha = lk_scalar_value(task, r, &r->alpha),
                    beta = lk_scalar_value(task, r, &r->beta);
    const int64_t count = product->starts[product->rows];
    void *values = lk_touch(task, "values", beta != 0 ? LK_UPDATE : LK_WRITE, r->c.values, count,
                            lk_type_bytes(r->c.type));
    for (int64_t k = 0; k < count; k++)
        lk_store(values, r->c.type, k,
                 lk_times(alpha, lk_entry_value(product, k)) +
                     (beta != 0 ? lk_times(beta, lk_load(values, r->c.type, k)) : 0));
}

/* Into the pattern that an earlier step has given c. */
static void recompute_product(lk_task *task, lk_request *r)
{
    const lk_rows product = product_of(task, r, LK_READ);
    if (product.starts[product.rows] != r->c.count)
        lk_task_fail(task, LK_FINDING_CONTRACT, "is given matrices whose pattern has changed");
    write_values(task, r, &product);
}

static int check_sparse_product(lk_request *r)
{
    r->object = lk_handle_find(r->entry, &product_kind, r->state);
    LK_DEMAND(r->object, "the SpGEMM descriptor is not valid");
    if (r->op_a || r->op_b || r->a.format != CSR || r->b.format != CSR || r->c.format != CSR)
        return lk_explain_refusal("it takes only CSR, and no transpose"), LK_REFUSED;
    return lk_check_product(r);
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
    lk_rows pattern = *state->product;
    pattern.values = NULL;
    lk_write_rows(task, &pattern, &r->c);
    if (state->product->values)
        write_values(task, r, state->product);
}

static int copy(lk_request *r)
{
    LK_PASS_ON(check_sparse_product(r));
    const product_state *state = r->object;
    LK_DEMAND(state->computed, "the product has not been computed");
    r->workspace = state->workspace;
    return 0;
}

/* The steps that reuse a pattern. The program may free most of their workspaces early. */
static int find_pattern(lk_request *r)
{
    for (int i = 0; i < 2 && !r->workspace; i++)
        if (r->answers[i])
            *(size_t *)r->answers[i] = WORK_BYTES;
    return compute(r);
}

static int copy_pattern(lk_request *r)
{
    LK_PASS_ON(check_sparse_product(r));
    LK_DEMAND(((const product_state *)r->object)->computed, "the entries have not been counted");
    if (!r->workspace)
        return lk_sparse_size(r);
    LK_PASS_ON(lk_wait_unless_captured(r, false));
    return lk_task_submit(r, write_product, LK_EXACT);
}

static const lk_method finding_pattern = {find_pattern}, copying_pattern = {copy_pattern};
static const lk_method recomputation = {check_sparse_product, recompute_product, LK_APPROXIMATE};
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

#define REUSE(name, class, method, ...)                                                            \
    GENERIC(SpGEMMreuse_##name, class, method, op_a, op_b, a.handle, b.handle, c.handle, _, state, \
            __VA_ARGS__)

REUSE(workEstimation, QUERY, estimation, size, workspace)
REUSE(nnz, LAUNCH, finding_pattern, size, workspace, answers[0], _, answers[1])
REUSE(copy, LAUNCH, copying_pattern, size, workspace)
GENERIC(SpGEMMreuse_compute, LAUNCH, recomputation, op_a, op_b, alpha.at, a.handle, b.handle,
        beta.at, c.handle, compute, _, state)
