/* A sparse vector (a) with a dense one (b). */
#include "libraries/cusparse/rows.h"

#include <string.h>

static lk_indices read_indices(lk_task *task, const lk_request *r)
{
    const lk_indices index = lk_touch_indices(task, &r->a, true, r->a.count, LK_READ);
    lk_check_indices(task, &index, 0, r->a.count, r->a.rows);
    return index;
}

/* Just the elements of the dense one that the sparse one names. */
static lk_dense touch_named(lk_task *task, const lk_request *r, unsigned use, lk_indices *index)
{
    bool *named = lk_task_memory(task, r->b.rows, sizeof *named);
    *index = read_indices(task, r);
    for (int64_t k = 0; k < r->a.count; k++)
        named[lk_index(index, k)] = true;
    return lk_touch_dense(task, "vecY", &r->b, OP_N, use, named);
}

static const void *read_values(lk_task *task, const lk_request *r)
{
    return lk_touch(task, "vecX", LK_READ, r->a.values, r->a.count, lk_type_bytes(r->a.type));
}

static void move_elements(lk_task *task, lk_request *r, bool gathers)
{
    const size_t bytes = lk_type_bytes(r->a.type);
    lk_indices index;
    char *dense = touch_named(task, r, gathers ? LK_READ : LK_WRITE, &index).values;
    char *sparse =
        lk_touch(task, "vecX", gathers ? LK_WRITE : LK_READ, r->a.values, r->a.count, bytes);
    char *staged = lk_task_memory(task, r->a.count, bytes); /* they may be one array */
    for (size_t k = 0; k < (size_t)r->a.count; k++)
        memcpy(staged + k * bytes,
               gathers ? dense + (size_t)lk_index(&index, (int64_t)k) * bytes : sparse + k * bytes,
               bytes);
    for (size_t k = 0; k < (size_t)r->a.count; k++)
        memcpy(gathers ? sparse + k * bytes : dense + (size_t)lk_index(&index, (int64_t)k) * bytes,
               staged + k * bytes, bytes);
}

static void gather(lk_task *task, lk_request *r)
{
    move_elements(task, r, true);
}

static void scatter(lk_task *task, lk_request *r)
{
    move_elements(task, r, false);
}

static int check_vectors(lk_request *r)
{
    LK_DEMAND(r->a.format == COO && !r->b.format, "a descriptor is of the wrong kind");
    r->a.rows = r->b.rows; /* a GPU heeds only that of the dense one */
    return r->a.type == r->b.type ? 0 : LK_REFUSED;
}

static void add(lk_task *task, lk_request *r)
{
    const lk_number alpha = lk_scalar_value(task, r, &r->alpha),
                    beta = lk_scalar_value(task, r, &r->beta);
    lk_indices index = read_indices(task, r);
    const void *x = read_values(task, r);
    const lk_dense y = beta == 1 ? touch_named(task, r, LK_UPDATE, &index)
                                 : lk_touch_dense(task, "vecY", &r->b, OP_N,
                                                  beta != 0 ? LK_UPDATE : LK_WRITE, NULL);
    for (int64_t i = 0; i < y.rows && beta != 1; i++)
        lk_dense_set(&y, i, 0, beta != 0 ? lk_times(beta, lk_dense_value(&y, i, 0)) : 0);
    for (int64_t k = 0; k < r->a.count; k++)
        lk_dense_set(&y, lk_index(&index, k), 0,
                     lk_dense_value(&y, lk_index(&index, k), 0) +
                         lk_times(alpha, lk_load(x, r->a.type, k)));
}

/* Leaves the result in alpha, and at `out` if that is given. */
static void multiply(lk_task *task, lk_request *r)
{
    lk_indices index;
    const lk_dense y = touch_named(task, r, LK_READ, &index);
    const void *x = read_values(task, r);
    lk_touch_workspace(task, r->workspace, WORK_BYTES);
    for (int64_t k = 0; k < r->a.count; k++) {
        const lk_number value = lk_load(x, r->a.type, k);
        r->alpha.value += lk_times(r->op_a == OP_C ? conj(value) : value,
                                   lk_dense_value(&y, lk_index(&index, k), 0));
    }
    if (r->out)
        lk_store(lk_touch(task, "result", LK_WRITE, r->out, 1, lk_type_bytes(r->compute)),
                 r->compute, 0, r->alpha.value);
}

static int submit_product(lk_request *r)
{
    void *answer = r->out;
    LK_PASS_ON(check_vectors(r));
    LK_DEMAND(answer, "there is no place for the answer");
    if (((const lk_settings *)r->object)->options[LK_POINTER_MODE])
        return lk_task_submit(r, multiply, LK_APPROXIMATE);
    r->out = NULL;
    LK_PASS_ON(lk_task_submit_and_wait(r, multiply, LK_APPROXIMATE));
    lk_store(answer, r->compute, 0, r->alpha.value);
    return 0;
}

static const lk_method gathering = {check_vectors, gather, LK_EXACT};
static const lk_method scattering = {check_vectors, scatter, LK_EXACT};
static const lk_method adding = {check_vectors, add, LK_APPROXIMATE};
static const lk_method sizing = {check_vectors, multiply}, multiplying = {submit_product};

GENERIC(Gather, LAUNCH, gathering, b.handle, a.handle)
GENERIC(Scatter, LAUNCH, scattering, a.handle, b.handle)
GENERIC(Axpby, LAUNCH, adding, alpha.at, a.handle, beta.at, b.handle)
GENERIC(SpVV_bufferSize, QUERY, sizing, op_a, a.handle, b.handle, _, compute, size)
GENERIC(SpVV, LAUNCH, multiplying, op_a, a.handle, b.handle, out, compute, workspace)
