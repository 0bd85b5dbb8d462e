#include "libraries/cusparse/rows.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

lk_indices lk_touch_indices(lk_task *task, const lk_matrix *matrix, bool major, int64_t count,
                            unsigned use)
{
    const bool wide = (major ? matrix->major_type : matrix->minor_type) == INDEX_64;
    const char *name = major && matrix->format != COO ? "offsets" : "indices";
    return (lk_indices){
        lk_touch(task, name, use, major ? matrix->major : matrix->minor, count, wide ? 8 : 4), wide,
        matrix->base};
}

static int compare_indices(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

void lk_sort_indices(int64_t *indices, int64_t count)
{
    qsort(indices, (size_t)count, sizeof *indices, compare_indices);
}

void lk_check_indices(lk_task *task, const lk_indices *indices, int64_t first, int64_t end,
                      int64_t limit)
{
    unsigned suspect =
        indices->wide || limit > INT_MAX; /* a quick look first, which is vectorised */
    if (!suspect)
        for (int64_t k = first; k < end; k++)
            suspect |=
                ((const unsigned *)indices->items)[k] - (unsigned)indices->base >= (unsigned)limit;
    for (int64_t k = first; suspect && k < end; k++)
        if ((uint64_t)lk_index(indices, k) >= (uint64_t)limit)
            lk_task_fail(task, LK_FINDING_OUT_OF_BOUNDS,
                         "finds the index %" PRId64 " at entry %" PRId64
                         " of a sparse matrix, where those from %" PRId64 " to %" PRId64 " exist",
                         lk_index(indices, k) + indices->base, k, indices->base,
                         limit + indices->base - 1);
}

int64_t *lk_read_offsets(lk_task *task, const lk_matrix *matrix, int64_t count)
{
    if (matrix->count == 0) /* its arrays may be NULL */
        return lk_task_memory(task, count + 1, sizeof(int64_t));
    const lk_indices offsets = lk_touch_indices(task, matrix, true, count + 1, LK_READ);
    int64_t *starts = lk_task_memory(task, count + 1, sizeof *starts);
    for (int64_t i = 0; i <= count; i++) {
        starts[i] = lk_index(&offsets, i);
        if (starts[i] < (i ? starts[i - 1] : 0) || starts[i] > matrix->count)
            lk_task_fail(task, LK_FINDING_OUT_OF_BOUNDS,
                         "finds %" PRId64 " as offset %" PRId64
                         " of a sparse matrix, whose offsets "
                         "must rise from %d to at most %" PRId64,
                         starts[i] + matrix->base, i, matrix->base, matrix->count + matrix->base);
    }
    return starts;
}

/* Groups the entries from `first` up to `end` by their rows, and keeps their order within each. */
static void group(lk_task *task, lk_rows *m, const lk_indices *row, const lk_indices *column,
                  int64_t first, int64_t end)
{
    int64_t *next = lk_task_memory(task, m->rows + 2, sizeof *next);
    int64_t *columns = lk_task_memory(task, end - first, sizeof *columns);
    m->places = lk_task_memory(task, end - first, sizeof *m->places);
    for (int64_t k = first; k < end; k++)
        next[lk_index(row, k) + 2]++;
    for (int64_t i = 2; i < m->rows + 2; i++)
        next[i] += next[i - 1];
    for (int64_t k = first; k < end; k++) {
        const int64_t at = next[lk_index(row, k) + 1]++;
        m->places[at] = k;
        columns[at] = lk_index(column, k);
    }
    m->starts = next;
    m->column = (lk_indices){columns, true, 0};
}

static lk_rows read_entries(lk_task *task, const lk_matrix *matrix, int op, unsigned use)
{
    const bool by_columns = matrix->format == CSC, turned = by_columns != (op != OP_N);
    const int64_t majors = by_columns ? matrix->columns : matrix->rows;
    const int64_t minors = by_columns ? matrix->rows : matrix->columns;
    lk_rows m = {.rows = turned ? minors : majors,
                 .columns = turned ? majors : minors,
                 .type = matrix->type,
                 .conjugate = op == OP_C};
    if (matrix->format != COO)
        m.starts = lk_read_offsets(task, matrix, majors);
    const int64_t first = m.starts ? m.starts[0] : 0,
                  end = m.starts ? m.starts[majors] : matrix->count;
    const lk_indices minor = m.column = lk_touch_indices(task, matrix, false, end, LK_READ);
    lk_check_indices(task, &minor, first, end, minors);
    if (use)
        m.values = lk_touch(task, "values", use, matrix->values, end, lk_type_bytes(m.type));
    if (m.starts && !turned)
        return m;

    lk_indices major = {.wide = true};
    if (m.starts) {
        major.items = lk_task_memory(task, end, sizeof(int64_t));
        for (int64_t i = 0; i < majors; i++)
            for (int64_t k = m.starts[i]; k < m.starts[i + 1]; k++)
                lk_set_index(&major, k, i);
    } else {
        major = lk_touch_indices(task, matrix, true, end, LK_READ);
        lk_check_indices(task, &major, first, end, majors);
    }
    group(task, &m, turned ? &minor : &major, turned ? &major : &minor, first, end);
    return m;
}

/* Every place in a block is an entry. */
static lk_rows read_blocks(lk_task *task, const lk_matrix *matrix, int op, unsigned use)
{
    lk_matrix pattern = *matrix;
    pattern.format = CSR;
    pattern.rows /= matrix->block_rows;
    pattern.columns /= matrix->block_columns;
    pattern.count /= matrix->block_rows * matrix->block_columns;
    const lk_rows blocks = read_entries(task, &pattern, op, 0);
    const int64_t height = op ? matrix->block_columns : matrix->block_rows,
                  width = op ? matrix->block_rows : matrix->block_columns;
    const bool by_columns = (matrix->order == BY_COLUMNS) != (op != OP_N);
    const int64_t count = matrix->count;
    void *values =
        use ? lk_touch(task, "values", use, matrix->values, count, lk_type_bytes(matrix->type))
            : NULL;
    const lk_rows m = {blocks.rows * height,
                       blocks.columns * width,
                       lk_task_memory(task, blocks.rows * height + 1, sizeof(int64_t)),
                       {lk_task_memory(task, count, sizeof(int64_t)), true, 0},
                       values,
                       matrix->type,
                       lk_task_memory(task, count, sizeof(int64_t)),
                       op == OP_C};
    for (int64_t row = 0, at = 0; row < m.rows; m.starts[++row] = at)
        for (int64_t k = blocks.starts[row / height]; k < blocks.starts[row / height + 1]; k++)
            for (int64_t i = row % height, j = 0; j < width; j++, at++) {
                lk_set_index(&m.column, at, lk_index(&blocks.column, k) * width + j);
                m.places[at] = (blocks.places ? blocks.places[k] : k) * height * width +
                               (by_columns ? j * height + i : i * width + j);
            }
    return m;
}

lk_rows lk_read_rows(lk_task *task, const lk_matrix *matrix, int op, unsigned use)
{
    return (matrix->format == BSR ? read_blocks : read_entries)(task, matrix, op, use);
}

lk_matrix lk_batch_member(const lk_matrix *matrix, int64_t member)
{
    lk_matrix m = *matrix;
    if (m.batch <= 1)
        return m;
    m.values = (char *)m.values + member * m.stride * (int64_t)lk_type_bytes(m.type);
    if (!m.format)
        return m;
    m.minor = (char *)m.minor + member * m.stride * (m.minor_type == INDEX_64 ? 8 : 4);
    m.major = (char *)m.major + member * (m.format == COO ? m.stride : m.major_stride) *
                                    (m.major_type == INDEX_64 ? 8 : 4);
    return m;
}

void lk_write_offsets(lk_task *task, const lk_rows *rows, const lk_matrix *to)
{
    const lk_indices offsets = lk_touch_indices(task, to, true, rows->rows + 1, LK_WRITE);
    for (int64_t i = 0; i <= rows->rows; i++)
        lk_set_index(&offsets, i, rows->starts[i]);
}

void lk_write_rows(lk_task *task, const lk_rows *rows, const lk_matrix *to)
{
    const int64_t count = rows->starts[rows->rows];
    if (to->format == COO) {
        const lk_indices row = lk_touch_indices(task, to, true, count, LK_WRITE);
        for (int64_t i = 0; i < rows->rows; i++)
            for (int64_t k = rows->starts[i]; k < rows->starts[i + 1]; k++)
                lk_set_index(&row, k, i);
    } else if (to->major || count) {
        lk_write_offsets(task, rows, to);
    }
    const lk_indices column = lk_touch_indices(task, to, false, count, LK_WRITE);
    for (int64_t k = 0; k < count; k++)
        lk_set_index(&column, k, lk_index(&rows->column, k));
    if (!rows->values)
        return;
    void *values = lk_touch(task, "values", LK_WRITE, to->values, count, lk_type_bytes(to->type));
    for (int64_t k = 0; k < count; k++)
        lk_store(values, to->type, k, lk_entry_value(rows, k));
}

lk_rows lk_new_rows(lk_task *task, int64_t rows, int64_t columns, int64_t count)
{
    return (lk_rows){rows,
                     columns,
                     lk_task_memory(task, rows + 1, sizeof(int64_t)),
                     {lk_task_memory(task, count, sizeof(int64_t)), true, 0},
                     lk_task_memory(task, count, sizeof(lk_number)),
                     CUDA_C_64F};
}

lk_rows *lk_keep_rows(lk_task *task, const lk_rows *rows)
{
    const size_t count = (size_t)rows->starts[rows->rows], starts = (size_t)rows->rows + 1;
    lk_rows *kept =
        malloc(sizeof *kept + count * sizeof(lk_number) + (starts + count) * sizeof(int64_t));
    if (!kept)
        lk_task_give_up(task, LK_TOO_LARGE);
    lk_number *values = (lk_number *)(kept + 1);
    int64_t *indices = memcpy(values + count, rows->starts, starts * sizeof(int64_t));
    *kept = (lk_rows){rows->rows, rows->columns, indices, {indices + starts, true, 0},
                      values,     CUDA_C_64F};
    for (int64_t k = 0; k < (int64_t)count; k++) {
        values[k] = lk_entry_value(rows, k);
        lk_set_index(&kept->column, k, lk_index(&rows->column, k));
    }
    return kept;
}

lk_dense lk_touch_dense(lk_task *task, const char *name, const lk_matrix *matrix, int op,
                        unsigned use, const bool *wanted)
{
    const bool by_rows = (matrix->order == BY_ROWS) != (op != OP_N);
    const int64_t bytes = (int64_t)lk_type_bytes(matrix->type);
    lk_dense m = {op ? matrix->columns : matrix->rows,
                  op ? matrix->rows : matrix->columns,
                  by_rows ? matrix->ld : 1,
                  by_rows ? 1 : matrix->ld,
                  NULL,
                  matrix->type,
                  op == OP_C};
    for (int64_t first = 0, end; first < m.rows; first = end + 1) {
        const bool *gap = wanted ? memchr(wanted + first, false, (size_t)(m.rows - first)) : NULL;
        end = gap ? gap - wanted : m.rows;
        const int64_t offset = first * m.row_step * bytes, count = end - first;
        if (count)
            m.values = (char *)lk_touch_runs(task, name, use, (char *)matrix->values + offset,
                                             (by_rows ? m.columns : count) * bytes,
                                             by_rows ? count : m.columns, matrix->ld * bytes) -
                       offset;
    }
    return m;
}
