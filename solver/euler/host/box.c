/* A box with sides on the device: one launch a sub-step, and one wait for many. */
#include "tiling.h"

#include <lockstep/euler.h>

#include <stdlib.h>

enum {
    MOST_LAUNCHES = 1024,  /* between two readings of the clock */
    STAGED_CELLS = 1 << 16 /* that change their layout at once */
};

typedef struct {
    lk_euler_box box;
    lk_device *device;
    lk_kernel kernel;
    euler_tiling tiling;
    lk_launch_shape shape;
    lk_device_ptr d_now, d_other, d_clocks;
    double staged[STAGED_CELLS];
} device_box;

/* Between a state on the host and the device's planes, one for each unknown. */
static lk_status transfer(device_box *self, lk_array *state, bool to_device, lk_error *err)
{
    const size_t cells = lk_euler_box_cells(&self->box), unknowns = (size_t)self->box.dims + 2;
    const size_t size = lk_dtype_size(self->box.dtype);
    for (size_t first = 0; first < cells; first += STAGED_CELLS) {
        const size_t count = cells - first < STAGED_CELLS ? cells - first : STAGED_CELLS;
        lk_array staged = lk_array_view("", self->box.dtype, 1, &count, self->staged);
        for (size_t k = 0; k < unknowns; k++) {
            const lk_device_ptr d_run = self->d_now + (k * cells + first) * size;
            for (size_t i = 0; to_device && i < count; i++)
                lk_euler_set(&staged, i, lk_euler_get(state, (first + i) * unknowns + k));
            LK_TRY(to_device
                       ? lk_device_upload(self->device, d_run, self->staged, count * size, err)
                       : lk_device_download(self->device, self->staged, d_run, count * size, err));
            for (size_t i = 0; !to_device && i < count; i++)
                lk_euler_set(state, (first + i) * unknowns + k, lk_euler_get(&staged, i));
        }
    }
    return LK_OK;
}

static lk_status load(void *self, const lk_array *state, lk_error *err)
{
    return transfer(self, (lk_array *)state, true, err);
}

static lk_status read_state(void *self, lk_array *state, lk_error *err)
{
    return transfer(self, state, false, err);
}

/* Launches as many sub-steps as the clock would need if the waves kept their speed. */
static lk_status take_turns(device_box *self, lk_euler_clock *clock, lk_error *err)
{
    const lk_euler_box *box = &self->box;
    const double expected = lk_euler_sub_steps(box, clock->remaining, clock->eigenvalue) +
                            lk_euler_sub_steps(box, box->time_step, clock->eigenvalue) *
                                (double)(clock->steps_left - 1);
    const uint64_t before = clock->sub_steps;
    lk_euler_clock clocks[EULER_CLOCKS] = {*clock};
    clocks[0].sub_steps = 0;
    LK_TRY(lk_device_upload(self->device, self->d_clocks, clocks, sizeof clocks, err));

    int turn = 0;
    void *args[] = {&self->box,     &self->tiling,   &self->d_now,
                    &self->d_other, &self->d_clocks, &turn};
    for (int left = (int)fmax(fmin(expected, MOST_LAUNCHES), 1); left > 0; left--) {
        LK_TRY(lk_device_launch(self->device, &self->kernel, self->shape, args, err));
        turn = (turn + 1) % EULER_CLOCKS;
    }
    LK_TRY(lk_device_download(self->device, clock, self->d_clocks + (size_t)turn * sizeof *clock,
                              sizeof *clock, err));
    if (clock->sub_steps % 2) {
        const lk_device_ptr d_old = self->d_now;
        self->d_now = self->d_other;
        self->d_other = d_old;
    }
    clock->sub_steps += before;
    return LK_OK;
}

static lk_status advance(void *self, lk_euler_clock *clock, lk_error *err)
{
    while (lk_euler_clock_runs(&((device_box *)self)->box, clock))
        LK_TRY(take_turns(self, clock, err));
    return LK_OK;
}

static void destroy(void *self)
{
    lk_device_close(((device_box *)self)->device);
    free(self);
}

static lk_status prepare(device_box *self, lk_error *err)
{
    const lk_euler_box *box = &self->box;
    const size_t bytes =
        lk_euler_box_cells(box) * ((size_t)box->dims + 2) * lk_dtype_size(box->dtype);
    LK_TRY(lk_device_open(0, &self->device, err));
    lk_device *device = self->device;
    LK_TRY(lk_device_require(device, 2 * bytes, "the case", err));
    LK_TRY(lk_euler_tile(device, box->dims, box->cells, 1,
                         box->patch_size ? box->patch_size : LK_EULER_MAX_AXIS, &self->tiling,
                         &self->shape, err));
    lk_module module;
    LK_TRY(lk_device_load(device, lk_euler_image(box->dtype), &module, err));
    LK_TRY(
        lk_device_kernel(device, module, &self->kernel, err, "lk_euler_box_%dd_kernel", box->dims));
    LK_TRY(lk_device_alloc(device, LK_MEMORY_DEVICE, bytes, &self->d_now, err));
    LK_TRY(lk_device_alloc(device, LK_MEMORY_DEVICE, bytes, &self->d_other, err));
    return lk_device_alloc(device, LK_MEMORY_DEVICE, EULER_CLOCKS * sizeof(lk_euler_clock),
                           &self->d_clocks, err);
}

lk_status lk_euler_box_open(const lk_euler_box *box, lk_euler_box_solver *out, lk_error *err)
{
    *out = (lk_euler_box_solver){0};
    device_box *self = calloc(1, sizeof *self);
    if (!self)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a solver");
    self->box = *box;
    const lk_status status = prepare(self, err);
    if (status == LK_OK)
        *out = (lk_euler_box_solver){self, load, advance, read_state, destroy};
    else
        destroy(self);
    return status;
}
