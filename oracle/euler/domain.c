/* A dense box, a volume at a time: periodic as a stepper, or with sides as a box's solver. */
#include "volume.h"

#include <lockstep/euler_oracle.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    lk_euler_grid grid;
    lk_euler_box box; /* all zero, and so periodic, in a stepper */
    lk_arrays storage[2];
    lk_array *now, *next;
    double eigenvalue;
} dense_box;

static size_t index_of(const lk_array *state, const size_t at[3])
{
    return ((at[2] * state->shape[1] + at[1]) * state->shape[2] + at[0]) * state->shape[3];
}

static void fetch(const dense_box *box, const size_t at[3], double q[5])
{
    for (size_t k = 0; k < (size_t)box->grid.shape.dims + 2; k++)
        q[k] = lk_euler_get(box->now, index_of(box->now, at) + k);
}

/* What lies beyond the low or the high face of a volume. */
static void fetch_beside(const dense_box *box, const size_t at[3], int axis, int high, double q[5])
{
    const size_t cells = box->now->shape[2 - axis];
    const bool inside = high ? at[axis] + 1 < cells : at[axis] > 0;
    const lk_euler_boundary side = inside ? LK_EULER_PERIODIC : box->box.sides[axis][high];
    size_t other[3] = {at[0], at[1], at[2]};
    if (side == LK_EULER_PERIODIC)
        other[axis] = inside ? (high ? at[axis] + 1 : at[axis] - 1) : high ? 0 : cells - 1;
    fetch(box, other, q);
    if (side == LK_EULER_REFLECTING)
        q[1 + axis] = -q[1 + axis];
}

static double update_volume(dense_box *box, const size_t at[3])
{
    const lk_euler_shape shape = box->grid.shape;
    oracle_stencil stencil = {0};
    fetch(box, at, stencil.centre);
    for (int axis = 0; axis < (shape.dims == 3 ? 3 : 2); axis++) {
        fetch_beside(box, at, axis, 0, stencil.below[axis]);
        fetch_beside(box, at, axis, 1, stencil.above[axis]);
    }
    double updated[5];
    const double eigenvalue = oracle_volume_for(shape)(shape, box->grid.patch, &stencil, updated);
    /* Both arrays have held the auxiliary values from the start. */
    for (size_t k = 0; k < (size_t)shape.dims + 2; k++)
        lk_euler_set(box->next, index_of(box->now, at) + k, updated[k]);
    return eigenvalue;
}

static void update_box(dense_box *box)
{
    const size_t *shape = box->now->shape, rows = shape[0] * shape[1];
    double largest = 0;
#pragma omp parallel for reduction(max : largest) if (rows * shape[2] > 20000)
    for (size_t row = 0; row < rows; row++)
        for (size_t at[3] = {0, row % shape[1], row / shape[1]}; at[0] < shape[2]; at[0]++)
            largest = fmax(largest, update_volume(box, at));
    box->eigenvalue = largest;
    lk_array *spare = box->now;
    box->now = box->next;
    box->next = spare;
}

static lk_status step(void *self, uint64_t steps, lk_error *err)
{
    (void)err;
    for (; steps > 0; steps--)
        update_box(self);
    return LK_OK;
}

static lk_status read_state(void *self, lk_arrays *set, lk_error *err)
{
    const dense_box *box = self;
    return lk_euler_grid_read(&box->grid, box->now, box->eigenvalue, set, err);
}

static void destroy(void *self)
{
    dense_box *box = self;
    lk_arrays_free(&box->storage[0]);
    lk_arrays_free(&box->storage[1]);
    free(box);
}

lk_status lk_euler_oracle_domain_create(const lk_euler_grid *grid, const lk_array *start,
                                        lk_stepper *out, lk_error *err)
{
    *out = (lk_stepper){0};
    dense_box *box = calloc(1, sizeof *box);
    if (!box)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the oracle");
    box->grid = *grid;
    lk_status status = lk_euler_grid_state(grid, start, &box->storage[0], &box->now, err);
    if (status == LK_OK)
        status = lk_euler_grid_state(grid, start, &box->storage[1], &box->next, err);
    if (status == LK_OK)
        *out = (lk_stepper){.self = box, .step = step, .read = read_state, .destroy = destroy};
    else
        destroy(box);
    return status;
}

static lk_status load_box(void *self, const lk_array *state, lk_error *err)
{
    (void)err;
    memcpy(((dense_box *)self)->now->data, state->data, lk_array_bytes(state));
    return LK_OK;
}

static lk_status advance_box(void *self, lk_euler_clock *clock, lk_error *err)
{
    (void)err;
    dense_box *box = self;
    while (lk_euler_clock_runs(&box->box, clock)) {
        box->grid.patch.dt = lk_euler_clock_tick(&box->box, clock);
        update_box(box);
        clock->eigenvalue = box->eigenvalue;
    }
    return LK_OK;
}

static lk_status read_box(void *self, lk_array *state, lk_error *err)
{
    (void)err;
    memcpy(state->data, ((dense_box *)self)->now->data, lk_array_bytes(state));
    return LK_OK;
}

lk_status lk_euler_oracle_box_create(const lk_euler_box *box, lk_euler_box_solver *out,
                                     lk_error *err)
{
    *out = (lk_euler_box_solver){0};
    const lk_euler_grid cells = {{box->dims, 1, 0, box->dtype},
                                 {box->cells[0], box->cells[1], box->cells[2]},
                                 {0, box->spacing}};
    lk_stepper dense;
    LK_TRY(lk_euler_oracle_domain_create(&cells, NULL, &dense, err));
    ((dense_box *)dense.self)->box = *box;
    *out = (lk_euler_box_solver){dense.self, load_box, advance_box, read_box, destroy};
    return LK_OK;
}
