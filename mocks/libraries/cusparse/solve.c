/* Triangular solves: op(a) c = alpha op(b). As on a GPU, the analysis keeps the matrix's values. */
#include "libraries/common/handle.h"
#include "libraries/common/settings.h"
#include "libraries/cusparse/rows.h"

#include <stdlib.h>

typedef struct {
    bool analysed;
    lk_matrix matrix;
    int op;
    void *workspace;
    lk_rows *rows; /* of op(matrix), once the analysis has run */
} analysis;

static void release(void *state)
{
    free(((analysis *)state)->rows);
}

static const lk_handle_kind analysis_kind = {"cuSPARSE solve descriptor", sizeof(analysis), false,
                                             release};

static int check(lk_request *r)
{
    r->object = lk_handle_find(r->entry, &analysis_kind, r->state);
    LK_DEMAND(r->object, "the solve descriptor is not valid");
    LK_DEMAND(r->a.format && r->a.rows == r->a.columns, "the matrix is not sparse and square");
    return r->a.type == r->compute ? 0 : LK_REFUSED;
}

static void keep_matrix(lk_task *task, lk_request *r)
{
    analysis *state = lk_handle_find(r->entry, &analysis_kind, r->state);
    if (!state)
        return;
    const lk_rows rows = lk_read_rows(task, &r->a, r->op_a, LK_READ);
    lk_touch_workspace(task, r->workspace, WORK_BYTES);
    lk_rows *kept = lk_keep_rows(task, &rows);
    release(state);
    state->rows = kept;
}

static int analyse(lk_request *r)
{
    LK_PASS_ON(check(r));
    analysis *state = r->object;
    *state = (analysis){true, r->a, r->op_a, r->workspace, state->rows};
    return lk_task_submit_and_wait(r, keep_matrix, LK_EXACT);
}

static void replace_diagonal(lk_task *task, lk_request *r)
{
    const analysis *state = lk_handle_find(r->entry, &analysis_kind, r->state);
    if (!state || !state->rows)
        return;
    const lk_rows *m = state->rows;
    const void *given =
        lk_touch(task, "newValues", LK_READ, r->a.values, m->rows, lk_type_bytes(r->a.type));
    lk_touch_workspace(task, r->workspace, WORK_BYTES);
    for (int64_t i = 0; i < m->rows; i++)
        for (int64_t k = m->starts[i]; k < m->starts[i + 1]; k++)
            if (lk_index(&m->column, k) == i) {
                const lk_number value = lk_load(given, r->a.type, i);
                lk_store(m->values, m->type, k, r->op_a == OP_C ? conj(value) : value);
            }
}

static int update(lk_request *r)
{
    const analysis *state = lk_handle_find(r->entry, &analysis_kind, r->state);
    LK_DEMAND(state && state->analysed, "the matrix has not been analysed");
    r->a = state->matrix;
    r->a.values = r->out;
    r->op_a = state->op;
    r->workspace = state->workspace;
    return lk_task_submit(r, r->setting ? replace_diagonal : keep_matrix, LK_EXACT);
}

int64_t lk_substitute(const lk_rows *a, bool forward, bool unit, lk_number *x)
{
    int64_t singular = 0;
    for (int64_t step = 0; step < a->rows; step++) {
        const int64_t i = forward ? step : a->rows - 1 - step;
        lk_number diagonal = 0;
        for (int64_t k = a->starts[i]; k < a->starts[i + 1]; k++) {
            const int64_t j = lk_index(&a->column, k);
            if (j == i)
                diagonal += lk_entry_value(a, k);
            else if ((j < i) == forward)
                x[i] -= lk_times(lk_entry_value(a, k), x[j]);
        }
        if (!unit)
            x[i] = lk_over(x[i], diagonal);
        if (!unit && diagonal == 0 && (!singular || i < singular))
            singular = i + 1;
    }
    return singular;
}

static void solve(lk_task *task, lk_request *r)
{
    const analysis *state = lk_handle_find(r->entry, &analysis_kind, r->state);
    if (!state || !state->rows || state->rows->rows != r->c.rows)
        return;
    const lk_number alpha = lk_scalar_value(task, r, &r->alpha);
    if (r->workspace)
        (void)lk_touch(task, "workspace", LK_COPY, r->workspace, WORK_BYTES, 1);
    const lk_dense b = lk_touch_dense(task, "b or x", &r->b, r->op_b, LK_READ, NULL);
    const lk_dense c = lk_touch_dense(task, "c or y", &r->c, OP_N, LK_WRITE, NULL);
    lk_number *x = lk_task_memory(task, c.rows * c.columns, sizeof *x); /* b may be c */
    for (int64_t j = 0; j < c.columns; j++) {
        for (int64_t i = 0; i < c.rows; i++)
            x[j * c.rows + i] = lk_times(alpha, lk_dense_value(&b, i, j));
        lk_substitute(state->rows, (r->a.fill == LOWER) == (r->op_a == OP_N), r->a.diag,
                      x + j * c.rows);
    }
    for (int64_t j = 0; j < c.columns; j++)
        for (int64_t i = 0; i < c.rows; i++)
            lk_dense_set(&c, i, j, x[j * c.rows + i]);
}

static int check_solve(lk_request *r)
{
    LK_PASS_ON(check(r));
    const analysis *state = r->object;
    if (!state->analysed)
        return lk_explain_refusal("there has been no analysis"), NOT_INITIALIZED;
    LK_DEMAND(state->op == r->op_a && state->matrix.rows == r->a.rows,
              "this matrix and operation have not been analysed");
    LK_DEMAND(!r->b.format && !r->c.format && r->c.rows == r->a.rows &&
                  (r->op_b ? r->b.columns : r->b.rows) == r->c.rows &&
                  (r->op_b ? r->b.rows : r->b.columns) == r->c.columns,
              "the shapes do not go together");
    r->workspace = state->workspace;
    return r->b.type == r->compute && r->c.type == r->compute ? 0 : LK_REFUSED;
}

static const lk_method sizing = {check, solve}, analysing = {analyse}, updating = {update};
static const lk_method solving = {check_solve, solve, LK_APPROXIMATE};

/* The dense descriptors may be NULL until the solve. */
#define SOLVER(name, ...)                                                                          \
    STATE(name##_createDescr, name##_destroyDescr, analysis_kind)                                  \
    GENERIC(name##_bufferSize, QUERY, sizing, __VA_ARGS__, _, a.handle, _, _, compute, _, state,   \
            size)                                                                                  \
    GENERIC(name##_analysis, LAUNCH, analysing, __VA_ARGS__, _, a.handle, _, _, compute, _, state, \
            workspace)                                                                             \
    GENERIC(name##_solve, LAUNCH, solving, __VA_ARGS__, alpha.at, a.handle, b.handle, c.handle,    \
            compute, _, state)                                                                     \
    GENERIC(name##_updateMatrix, LAUNCH, updating, state, out, setting)

SOLVER(SpSV, op_a)
SOLVER(SpSM, op_a, op_b)
