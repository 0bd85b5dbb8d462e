/* A matrix on the host, as a task sees it: a sparse one row by row, whatever its format. An index
 * that lies outside its matrix is a finding, and ends the task. */
#pragma once

#include "libraries/cusparse/request.h"

typedef struct {
    void *items;
    bool wide;
    int64_t base;
} lk_indices;

static inline int64_t lk_index(const lk_indices *indices, int64_t k)
{
    return (indices->wide ? ((const int64_t *)indices->items)[k]
                          : ((const int *)indices->items)[k]) -
           indices->base;
}

static inline void lk_set_index(const lk_indices *indices, int64_t k, int64_t index)
{
    if (indices->wide)
        ((int64_t *)indices->items)[k] = index + indices->base;
    else
        ((int *)indices->items)[k] = (int)(index + indices->base);
}

/* Row i has the entries from starts[i] up to starts[i + 1]. */
typedef struct {
    int64_t rows, columns, *starts;
    lk_indices column;
    void *values; /* NULL for a pattern */
    int type;
    int64_t *places; /* of each entry among `values`, or NULL if that is its own number */
    bool conjugate;
} lk_rows;

static inline lk_number lk_entry_value(const lk_rows *m, int64_t k)
{
    const lk_number value = lk_load(m->values, m->type, m->places ? m->places[k] : k);
    return m->conjugate ? conj(value) : value;
}

typedef struct {
    int64_t rows, columns, row_step, column_step;
    char *values;
    int type;
    bool conjugate;
} lk_dense;

static inline lk_number lk_dense_value(const lk_dense *m, int64_t i, int64_t j)
{
    const lk_number value = lk_load(m->values, m->type, i * m->row_step + j * m->column_step);
    return m->conjugate ? conj(value) : value;
}

static inline void lk_dense_set(const lk_dense *m, int64_t i, int64_t j, lk_number value)
{
    lk_store(m->values, m->type, i * m->row_step + j * m->column_step, value);
}

/* Touches `count` of the matrix's major or minor indices. */
lk_indices lk_touch_indices(lk_task *task, const lk_matrix *matrix, bool major, int64_t count,
                            unsigned use);

void lk_sort_indices(int64_t *indices, int64_t count);

void lk_check_indices(lk_task *task, const lk_indices *indices, int64_t first, int64_t end,
                      int64_t limit);

/* The `count` + 1 offsets of a compressed matrix, from 0. */
int64_t *lk_read_offsets(lk_task *task, const lk_matrix *matrix, int64_t count);

/* op(matrix). Its values are touched as `use` says, or with 0 left out. */
lk_rows lk_read_rows(lk_task *task, const lk_matrix *matrix, int op, unsigned use);

lk_matrix lk_batch_member(const lk_matrix *matrix, int64_t member);

/* Writes the offsets alone, or all, to a matrix whose major axis is that of the rows. */
void lk_write_offsets(lk_task *task, const lk_rows *rows, const lk_matrix *to);
void lk_write_rows(lk_task *task, const lk_rows *rows, const lk_matrix *to);

/* Room for `count` entries with values of lk_number. */
lk_rows lk_new_rows(lk_task *task, int64_t rows, int64_t columns, int64_t count);

/* A copy in one block, for the caller to free, with values of lk_number. */
lk_rows *lk_keep_rows(lk_task *task, const lk_rows *rows);

/* op(matrix). With `wanted`, which has a flag for each of its rows, only those are touched. */
lk_dense lk_touch_dense(lk_task *task, const char *name, const lk_matrix *matrix, int op,
                        unsigned use, const bool *wanted);

/* Solves in place with one triangle. Returns 1 + the first row whose diagonal is 0, or else 0. */
int64_t lk_substitute(const lk_rows *a, bool forward, bool unit, lk_number *x);
