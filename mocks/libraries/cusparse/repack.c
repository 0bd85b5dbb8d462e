/* The older conversions: between entries and blocks, and dropping small entries. They are not told
 * how many entries there are, and take that from the offsets. */
#include "libraries/cusparse/rows.h"

/* `rows` counts blocks in a matrix that has them. */
static void count_from_offsets(lk_task *task, lk_matrix *m, int64_t rows)
{
    m->count = rows ? ((const int *)lk_touch(task, "offsets", LK_READ, m->major, rows + 1,
                                             sizeof(int)))[rows] -
                          m->base
                    : 0;
    if (m->count < 0)
        lk_task_fail(task, LK_FINDING_OUT_OF_BOUNDS, "finds a negative offset in a sparse matrix");
}

/* The blocks in which `a` has entries. */
static lk_rows find_blocks(lk_task *task, const lk_rows *a, int64_t side)
{
    lk_rows blocks = lk_new_rows(task, (a->rows + side - 1) / side, (a->columns + side - 1) / side,
                                 a->starts[a->rows]);
    int64_t *latest = lk_task_memory(task, blocks.columns, sizeof *latest),
            *columns = blocks.column.items;
    blocks.values = NULL;
    for (int64_t i = 0, count = 0; i < blocks.rows; blocks.starts[++i] = count) {
        const int64_t end = a->starts[(i + 1) * side < a->rows ? (i + 1) * side : a->rows];
        for (int64_t k = a->starts[i * side]; k < end; k++) {
            const int64_t j = lk_index(&a->column, k) / side;
            if (latest[j] != i + 1)
                columns[count++] = j;
            latest[j] = i + 1;
        }
        lk_sort_indices(columns + blocks.starts[i], count - blocks.starts[i]);
    }
    return blocks;
}

static void count_blocks(lk_task *task, lk_request *r)
{
    count_from_offsets(task, &r->a, r->a.rows);
    const lk_rows a = lk_read_rows(task, &r->a, OP_N, 0),
                  blocks = find_blocks(task, &a, r->c.block_rows);
    lk_write_offsets(task, &blocks, &r->c);
    lk_count_found(task, r, blocks.starts[blocks.rows]);
}

static void to_blocks(lk_task *task, lk_request *r)
{
    count_from_offsets(task, &r->a, r->a.rows);
    const int64_t side = r->c.block_rows;
    const lk_rows a = lk_read_rows(task, &r->a, OP_N, LK_READ),
                  blocks = find_blocks(task, &a, side);
    const int64_t count = blocks.starts[blocks.rows] * side * side;
    void *values = lk_touch(task, "values", LK_WRITE, r->c.values, count, lk_type_bytes(a.type));
    int64_t *place = lk_task_memory(task, blocks.columns, sizeof *place);
    lk_write_rows(task, &blocks, &r->c);
    for (int64_t k = 0; k < count; k++)
        lk_store(values, a.type, k, 0);
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t k = blocks.starts[i / side]; k < blocks.starts[i / side + 1]; k++)
            place[lk_index(&blocks.column, k)] = k * side * side;
        for (int64_t k = a.starts[i]; k < a.starts[i + 1]; k++) {
            const int64_t j = lk_index(&a.column, k), row = i % side, column = j % side;
            lk_store(values, a.type,
                     place[j / side] +
                         (r->c.order == BY_COLUMNS ? column * side + row : row * side + column),
                     lk_entry_value(&a, k));
        }
    }
}

static void from_blocks(lk_task *task, lk_request *r)
{
    count_from_offsets(task, &r->a, r->a.rows / r->a.block_rows);
    r->a.count *= r->a.block_rows * r->a.block_rows;
    const lk_rows a = lk_read_rows(task, &r->a, OP_N, LK_READ);
    lk_write_rows(task, &a, &r->c);
}

static int check_side(lk_request *r)
{
    LK_DEMAND(r->c.block_rows > 0 && (unsigned)r->c.order <= 1, "there are no such blocks");
    return 0;
}

static int submit_count_of_blocks(lk_request *r)
{
    LK_PASS_ON(check_side(r));
    return lk_submit_count(r, count_blocks);
}

static bool is_kept(const lk_request *r, lk_number value)
{
    return !(cabs(value) <= creal(r->beta.value));
}

static void count_kept(lk_task *task, lk_request *r)
{
    count_from_offsets(task, &r->a, r->a.rows);
    const int64_t *starts = lk_read_offsets(task, &r->a, r->a.rows);
    const void *values =
        lk_touch(task, "values", LK_READ, r->a.values, r->a.count, lk_type_bytes(r->a.type));
    int *counts = lk_touch(task, "nnzPerRow", LK_WRITE, r->permutation, r->a.rows, sizeof *counts);
    int64_t total = 0;
    for (int64_t i = 0; i < r->a.rows; total += counts[i++]) {
        counts[i] = 0;
        for (int64_t k = starts[i]; k < starts[i + 1]; k++)
            counts[i] += is_kept(r, lk_load(values, r->a.type, k));
    }
    lk_count_found(task, r, total);
}

static void compress(lk_task *task, lk_request *r)
{
    const lk_rows a = lk_read_rows(task, &r->a, OP_N, LK_READ),
                  kept = lk_new_rows(task, a.rows, a.columns, r->a.count);
    for (int64_t k = a.starts[0]; k < a.starts[a.rows] && !lk_is_complex(a.type); k++)
        if (creal(lk_entry_value(&a, k)) < -creal(r->beta.value))
            lk_task_give_up(
                task, "is given a negative entry, which its manual keeps and cuSPARSE 12.6 loses; "
                      "drop small entries by other means, or run the test that calls it on a GPU");
    (void)lk_touch(task, "nnzPerRow", LK_READ, r->permutation, a.rows, sizeof(int));
    for (int64_t i = 0, count = 0; i < a.rows; kept.starts[++i] = count)
        for (int64_t k = a.starts[i]; k < a.starts[i + 1]; k++)
            if (is_kept(r, lk_entry_value(&a, k))) {
                lk_set_index(&kept.column, count, lk_index(&a.column, k));
                lk_store(kept.values, kept.type, count++, lk_entry_value(&a, k));
            }
    r->c.base = r->a.base;
    lk_write_rows(task, &kept, &r->c);
}

static int read_tolerance(lk_request *r)
{
    r->beta.value = lk_load(r->answers[0], r->compute, 0);
    LK_DEMAND(creal(r->beta.value) >= 0, "the tolerance is negative");
    return LK_TAKES(r, out) ? lk_submit_count(r, count_kept) : 0;
}

/* Of a dense matrix by columns: its entries in each row, or in each column. */
static void count_dense(lk_task *task, lk_request *r)
{
    r->a.order = BY_COLUMNS;
    const lk_dense a = lk_touch_dense(task, "A", &r->a, r->setting ? OP_T : OP_N, LK_READ, NULL);
    int *counts =
        lk_touch(task, "nnzPerRowColumn", LK_WRITE, r->permutation, a.rows, sizeof *counts);
    int64_t total = 0;
    for (int64_t i = 0; i < a.rows; total += counts[i++]) {
        counts[i] = 0;
        for (int64_t j = 0; j < a.columns; j++)
            counts[i] += lk_dense_value(&a, i, j) != 0;
    }
    lk_count_found(task, r, total);
}

static int submit_count_of_dense(lk_request *r)
{
    LK_DEMAND(r->a.ld >= r->a.rows, "the leading dimension is too small");
    return lk_submit_count(r, count_dense);
}

static const lk_method counting_blocks = {submit_count_of_blocks},
                       counting_dense = {submit_count_of_dense};
static const lk_method blocking = {check_side, to_blocks, LK_EXACT},
                       unblocking = {NULL, from_blocks, LK_EXACT};
static const lk_method counting_kept = {read_tolerance},
                       compressing = {read_tolerance, compress, LK_EXACT};

OLDER(Xcsr2bsrNnz, counting_blocks, 0, c.order, a.rows, a.columns, a.style, a.major, a.minor,
      c.block_rows, c.style, c.major, out)
FOR_ALL(csr2bsr, blocking, c.order, a.rows, a.columns, a.style, a.values, a.major, a.minor,
        c.block_rows, c.style, c.values, c.major, c.minor)
FOR_ALL(bsr2csr, unblocking, a.order, a.rows, a.columns, BLOCKS, c.style, c.values, c.major,
        c.minor)
FOR_ALL(nnz, counting_dense, setting, a.rows, a.columns, a.style, a.values, a.ld, permutation, out)

#define COMPRESSION(letter, number, type)                                                          \
    LK_EXPORT int cusparse##letter##nnz_compress(void *h, int m, void *style, void *values,        \
                                                 void *offsets, void *counts, void *total,         \
                                                 number tolerance)                                 \
    {                                                                                              \
        static const lk_entry entry =                                                              \
            LK_ENTRY_OF(cusparse##letter##nnz_compress, LAUNCH, lk_sparse_call,                    \
                        counting_arguments, &counting_kept, type);                                 \
        return lk_entry_pass(&entry, h, m, style, values, offsets, counts, total, &tolerance);     \
    }                                                                                              \
    LK_EXPORT int cusparse##letter##csr2csr_compress(                                              \
        void *h, int m, int n, void *style, void *values, void *indices, void *offsets, int count, \
        void *counts, void *new_values, void *new_indices, void *new_offsets, number tolerance)    \
    {                                                                                              \
        static const lk_entry entry =                                                              \
            LK_ENTRY_OF(cusparse##letter##csr2csr_compress, LAUNCH, lk_sparse_call,                \
                        compressing_arguments, &compressing, type);                                \
        return lk_entry_pass(&entry, h, m, n, style, values, indices, offsets, count, counts,      \
                             new_values, new_indices, new_offsets, &tolerance);                    \
    }

static const lk_argument counting_arguments[] =
    LK_ARGUMENT_LIST(handle, a.rows, a.style, a.values, a.major, permutation, out, answers[0]);
static const lk_argument compressing_arguments[] =
    LK_ARGUMENT_LIST(handle, a.rows, a.columns, a.style, a.values, a.minor, a.major, a.count,
                     permutation, c.values, c.minor, c.major, answers[0]);

COMPRESSION(S, float, CUDA_R_32F)
COMPRESSION(D, double, CUDA_R_64F)
COMPRESSION(C, float complex, CUDA_C_32F)
COMPRESSION(Z, double complex, CUDA_C_64F)
