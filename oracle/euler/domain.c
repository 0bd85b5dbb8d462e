#include "volume.h"

#include <lockstep/euler_oracle.h>

#include <math.h>
#include <stdlib.h>

typedef struct {
    lk_euler_grid grid;
    lk_arrays storage[2];
    lk_array *now, *next;
    double eigenvalue;
} dense_box;

/* Each coordinate may be one step outside the box, on either side. */
static size_t at(const lk_array *state, size_t x, size_t y, size_t z)
{
    const size_t nz = state->shape[0], ny = state->shape[1], nx = state->shape[2];
    return (((z + nz) % nz * ny + (y + ny) % ny) * nx + (x + nx) % nx) * state->shape[3];
}

static double update_volume(dense_box *box, size_t x, size_t y, size_t z)
{
    const lk_euler_shape shape = box->grid.shape;
    const size_t unknowns = (size_t)shape.dims + 2, centre = at(box->now, x, y, z);
    oracle_stencil stencil = {0};
    for (int axis = 0; axis < shape.dims; axis++) {
        const size_t dx = axis == 0, dy = axis == 1, dz = axis == 2;
        const size_t below = at(box->now, x - dx, y - dy, z - dz);
        const size_t above = at(box->now, x + dx, y + dy, z + dz);
        for (size_t k = 0; k < unknowns; k++) {
            stencil.centre[k] = lk_euler_get(box->now, centre + k);
            stencil.below[axis][k] = lk_euler_get(box->now, below + k);
            stencil.above[axis][k] = lk_euler_get(box->now, above + k);
        }
    }
    double updated[5];
    const double eigenvalue = oracle_volume_for(shape)(shape, box->grid.patch, &stencil, updated);
    /* Both arrays have held the auxiliary values from the start. */
    for (size_t k = 0; k < unknowns; k++)
        lk_euler_set(box->next, centre + k, updated[k]);
    return eigenvalue;
}

static lk_status step(void *self, uint64_t steps, lk_error *err)
{
    (void)err;
    dense_box *box = self;
    for (; steps > 0; steps--) {
        box->eigenvalue = 0;
        for (size_t z = 0; z < box->now->shape[0]; z++)
            for (size_t y = 0; y < box->now->shape[1]; y++)
                for (size_t x = 0; x < box->now->shape[2]; x++)
                    box->eigenvalue = fmax(box->eigenvalue, update_volume(box, x, y, z));
        lk_array *spare = box->now;
        box->now = box->next;
        box->next = spare;
    }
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
