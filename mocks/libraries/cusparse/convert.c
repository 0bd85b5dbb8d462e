/* From one format to another, and into order. */
#include "libraries/common/handle.h"
#include "libraries/common/settings.h"
#include "libraries/cusparse/rows.h"

#include <stdlib.h>
#include <string.h>

/* ---- Between sparse formats ---- */

static void compress_rows(lk_task *task, lk_request *r)
{
    r->a.format = COO;
    r->c.base = r->a.base;
    const lk_indices row = lk_touch_indices(task, &r->a, true, r->a.count, LK_READ);
    lk_check_indices(task, &row, 0, r->a.count, r->a.rows);
    const lk_rows counted = lk_new_rows(task, r->a.rows, 0, 0);
    for (int64_t k = 0; k < r->a.count; k++) {
        if (k && lk_index(&row, k) < lk_index(&row, k - 1))
            lk_task_fail(task, LK_FINDING_CONTRACT,
                         "needs the rows in rising order, and entry %lld is out of it",
                         (long long)k);
        counted.starts[lk_index(&row, k) + 1]++;
    }
    for (int64_t i = 0; i < counted.rows; i++)
        counted.starts[i + 1] += counted.starts[i];
    if (r->a.rows)
        lk_write_offsets(task, &counted, &r->c);
}

static void expand_rows(lk_task *task, lk_request *r)
{
    r->c.format = COO;
    r->c.base = r->a.base;
    const int64_t *starts = lk_read_offsets(task, &r->a, r->a.rows);
    const lk_indices row = lk_touch_indices(task, &r->c, true, starts[r->a.rows], LK_WRITE);
    for (int64_t i = 0; i < r->a.rows; i++)
        for (int64_t k = starts[i]; k < starts[i + 1]; k++)
            lk_set_index(&row, k, i);
}

static void transpose(lk_task *task, lk_request *r)
{
    r->c.base = r->a.base;
    const lk_rows columns = lk_read_rows(task, &r->a, OP_T, r->setting ? LK_READ : 0);
    lk_touch_workspace(task, r->workspace, WORK_BYTES);
    lk_write_rows(task, &columns, &r->c);
}

static const lk_method compressing = {NULL, compress_rows, LK_EXACT};
static const lk_method expanding = {NULL, expand_rows, LK_EXACT};
static const lk_method transposing = {NULL, transpose, LK_EXACT, true};

#define TRANSPOSE                                                                                  \
    a.rows, a.columns, a.count, a.values, a.major, a.minor, c.values, c.major, c.minor, compute,   \
        setting, a.base, _

OLDER(Xcoo2csr, compressing, 0, a.major, a.count, a.rows, c.major, a.base)
OLDER(Xcsr2coo, expanding, 0, a.major, a.count, a.rows, c.major, a.base)
OLDER(Csr2cscEx2, transposing, 0, TRANSPOSE, workspace)
SIZE(Csr2cscEx2_bufferSize, TRANSPOSE, size)

/* ---- Between sparse (a) and dense (b) ---- */

static int check_same_shape(lk_request *r)
{
    LK_DEMAND(r->a.format && !r->b.format, "a descriptor is of the wrong kind");
    LK_DEMAND(r->a.rows == r->b.rows && r->a.columns == r->b.columns, "the shapes differ");
    return r->a.type == r->b.type ? 0 : LK_REFUSED;
}

static void to_dense(lk_task *task, lk_request *r)
{
    const lk_rows a = lk_read_rows(task, &r->a, OP_N, LK_READ);
    const lk_dense b = lk_touch_dense(task, "matB", &r->b, OP_N, LK_WRITE, NULL);
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < a.columns; j++)
            lk_dense_set(&b, i, j, 0);
        for (int64_t k = a.starts[i]; k < a.starts[i + 1]; k++)
            lk_dense_set(&b, i, lk_index(&a.column, k), lk_entry_value(&a, k));
    }
}

static lk_rows find_entries(lk_task *task, const lk_request *r)
{
    const lk_dense b =
        lk_touch_dense(task, "matA", &r->b, r->a.format == CSC ? OP_T : OP_N, LK_READ, NULL);
    int64_t count = 0;
    for (int64_t i = 0; i < b.rows; i++)
        for (int64_t j = 0; j < b.columns; j++)
            count += lk_dense_value(&b, i, j) != 0;
    const lk_rows a = lk_new_rows(task, b.rows, b.columns, count);
    for (int64_t i = 0, k = 0; i < b.rows; a.starts[++i] = k)
        for (int64_t j = 0; j < b.columns; j++)
            if (lk_dense_value(&b, i, j) != 0) {
                lk_set_index(&a.column, k, j);
                lk_store(a.values, a.type, k++, lk_dense_value(&b, i, j));
            }
    lk_touch_workspace(task, r->workspace, WORK_BYTES);
    return a;
}

static void count_entries(lk_task *task, lk_request *r)
{
    const lk_rows a = find_entries(task, r);
    if (r->a.format != COO && r->a.major)
        lk_write_offsets(task, &a, &r->a);
    r->found = a.starts[a.rows];
}

static int analyse_dense(lk_request *r)
{
    LK_PASS_ON(check_same_shape(r));
    LK_PASS_ON(lk_task_submit_and_wait(r, count_entries, LK_EXACT));
    ((lk_matrix *)lk_handle_find(r->entry, &lk_matrix_kind, r->a.handle))->count = r->found;
    return 0;
}

static void to_sparse(lk_task *task, lk_request *r)
{
    const lk_rows a = find_entries(task, r);
    lk_write_rows(task, &a, &r->a);
}

static const lk_method densifying = {check_same_shape, to_dense, LK_EXACT};
static const lk_method sparsifying = {check_same_shape, to_sparse, LK_EXACT};
static const lk_method analysing = {analyse_dense};

GENERIC(SparseToDense_bufferSize, QUERY, densifying, a.handle, b.handle, _, size)
GENERIC(SparseToDense, LAUNCH, densifying, a.handle, b.handle)
GENERIC(DenseToSparse_bufferSize, QUERY, sparsifying, b.handle, a.handle, _, size)
GENERIC(DenseToSparse_analysis, LAUNCH, analysing, b.handle, a.handle, _, workspace)
GENERIC(DenseToSparse_convert, LAUNCH, sparsifying, b.handle, a.handle, _, workspace)

/* ---- Sorts, which are stable and carry a permutation along ---- */

typedef struct {
    int major, minor, place, carried;
} sort_item;

static int compare_items(const void *first, const void *second)
{
    const sort_item *a = first, *b = second;
    if (a->major != b->major)
        return a->major < b->major ? -1 : 1;
    if (a->minor != b->minor)
        return a->minor < b->minor ? -1 : 1;
    return a->place - b->place;
}

static const sort_item *sort(lk_task *task, lk_request *r, const int64_t *starts)
{
    const int count = (int)r->a.count;
    int *major =
        starts ? NULL : lk_touch(task, "indices", LK_UPDATE, r->a.major, count, sizeof(int));
    int *minor = lk_touch(task, "indices", LK_UPDATE, r->a.minor, count, sizeof(int));
    int *carried =
        r->permutation ? lk_touch(task, "P", LK_UPDATE, r->permutation, count, sizeof(int)) : NULL;
    sort_item *items = lk_task_memory(task, count, sizeof *items);
    lk_touch_workspace(task, r->workspace, WORK_BYTES);
    for (int k = 0, row = 0; k < count; k++) {
        while (starts && row < r->a.rows && k >= starts[row + 1])
            row++;
        items[k] = (sort_item){major ? major[k] : row, minor[k], k, carried ? carried[k] : 0};
    }
    qsort(items, (size_t)count, sizeof *items, compare_items);
    for (int k = 0; k < count; k++) {
        minor[k] = items[k].minor;
        if (major)
            major[k] = items[k].major;
        if (carried)
            carried[k] = items[k].carried;
    }
    return items;
}

static void sort_coordinates(lk_task *task, lk_request *r)
{
    sort(task, r, NULL);
}

static void sort_compressed(lk_task *task, lk_request *r)
{
    sort(task, r, lk_read_offsets(task, &r->a, r->a.rows));
}

static void sort_with_values(lk_task *task, lk_request *r)
{
    const size_t bytes = lk_type_bytes(r->a.type), count = (size_t)r->a.count;
    char *values = lk_touch(task, "values", LK_UPDATE, r->a.values, r->a.count, bytes);
    const char *before = memcpy(lk_task_memory(task, r->a.count, bytes), values, count * bytes);
    const sort_item *items = sort(task, r, lk_read_offsets(task, &r->a, r->a.rows));
    for (size_t k = 0; k < count; k++)
        memcpy(values + k * bytes, before + (size_t)items[k].place * bytes, bytes);
}

static void count_up(lk_task *task, lk_request *r)
{
    int *p = lk_touch(task, "p", LK_WRITE, r->permutation, r->a.count, sizeof *p);
    for (int k = 0; k < r->a.count; k++)
        p[k] = k;
}

static const lk_method coordinates = {NULL, sort_coordinates, LK_EXACT, true};
static const lk_method compressed = {NULL, sort_compressed, LK_EXACT, true};
static const lk_method with_values = {NULL, sort_with_values, LK_EXACT};
static const lk_handle_kind sort_kind = {"cuSPARSE sort info", 1};
static const lk_method identity = {NULL, count_up, LK_EXACT};

OLDER(CreateIdentityPermutation, identity, 0, a.count, permutation)
OLDER(XcoosortByRow, coordinates, 0, a.rows, a.columns, a.count, a.major, a.minor, permutation,
      workspace)
OLDER(XcoosortByColumn, coordinates, 0, a.rows, a.columns, a.count, a.minor, a.major, permutation,
      workspace)
OLDER(Xcsrsort, compressed, 0, a.rows, a.columns, a.count, a.style, a.major, a.minor, permutation,
      workspace)
OLDER(Xcscsort, compressed, 0, a.columns, a.rows, a.count, a.style, a.major, a.minor, permutation,
      workspace)
FOR_ALL(csru2csr, with_values, a.rows, a.columns, a.count, a.style, a.values, a.major, a.minor, _,
        workspace)
STATE(CreateCsru2csrInfo, DestroyCsru2csrInfo, sort_kind)
SIZE_FOR_ALL(csru2csr_bufferSizeExt, _, _, _, _, _, _, _, size)
SIZE(Xcoosort_bufferSizeExt, _, _, _, _, _, size)
SIZE(Xcsrsort_bufferSizeExt, _, _, _, _, _, size)
SIZE(Xcscsort_bufferSizeExt, _, _, _, _, _, size)
