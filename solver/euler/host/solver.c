/* The life of a solver, whichever engine does the work. */
#include "solver.h"

#include <lockstep/clock.h>

#include <math.h>
#include <stdlib.h>

static bool on_device(const lk_euler *solver)
{
    return solver->variant.engine == LK_EULER_DEVICE;
}

static euler_strides strides_of(const lk_euler_batch *batch, const lk_array *array)
{
    return (euler_strides){.patch = (ptrdiff_t)lk_euler_index(batch, array, 1, 0, 0),
                           .volume = (ptrdiff_t)lk_euler_index(batch, array, 0, 1, 0),
                           .unknown = (ptrdiff_t)lk_euler_index(batch, array, 0, 0, 1)};
}

lk_status lk_euler_create(lk_euler_variant variant, lk_euler_batch *batch, lk_device *device,
                          lk_euler **out, lk_error *err)
{
    *out = NULL;
    LK_TRY(lk_euler_variant_check(variant, batch->shape, batch->count, err));
    if (variant.layout != batch->layout)
        return lk_fail(err, LK_ERR_ARGUMENT, "the variant and the batch differ in layout");
    if (variant.engine == LK_EULER_DEVICE && !device)
        return lk_fail(err, LK_ERR_ARGUMENT, "a device variant needs a device");
    lk_euler *solver = calloc(1, sizeof *solver);
    if (!solver)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a solver");
    solver->variant = variant;
    solver->batch = batch;
    solver->device.handle = device;
    solver->geometry = (euler_geometry){.input = strides_of(batch, batch->input),
                                        .output = strides_of(batch, batch->output),
                                        .patch_size = batch->shape.patch_size,
                                        .aux = batch->shape.aux};
    const lk_status status =
        on_device(solver) ? lk_euler_device_create(solver, err) : lk_euler_host_create(solver, err);
    if (status == LK_OK)
        *out = solver;
    else
        lk_euler_destroy(solver);
    return status;
}

void lk_euler_destroy(lk_euler *solver)
{
    if (!solver)
        return;
    if (on_device(solver))
        lk_euler_device_destroy(solver);
    free(solver->host.scratch);
    free(solver);
}

lk_status lk_euler_load(lk_euler *solver, lk_error *err)
{
    lk_euler_batch *batch = solver->batch;
    solver->phase = EULER_EMPTY;
    for (size_t i = 0; i < batch->count; i++) {
        const lk_euler_patch patch = batch->patches[i];
        if (!(patch.dt >= 0 && isfinite(patch.dt) && patch.size > 0 && isfinite(patch.size)))
            return lk_fail(err, LK_ERR_ARGUMENT,
                           "patch %zu has dt %g and size %g; both must be finite, dt at least 0 "
                           "and the size positive",
                           batch->first + i, patch.dt, patch.size);
    }
    lk_euler_batch_clear(batch);
    if (on_device(solver))
        LK_TRY(lk_euler_device_load(solver, err));
    solver->phase = EULER_LOADED;
    return LK_OK;
}

lk_status lk_euler_update(lk_euler *solver, double *compute_seconds, lk_error *err)
{
    if (solver->phase == EULER_EMPTY)
        return lk_fail(err, LK_ERR_STATE, "an update needs a load, at first and after a failure");
    solver->phase = EULER_EMPTY;
    double seconds = 0;
    if (on_device(solver)) {
        LK_TRY(lk_euler_device_update(solver, &seconds, err));
    } else {
        const double start = lk_clock_seconds();
        lk_euler_host_update(solver);
        seconds = lk_clock_seconds() - start;
    }
    if (compute_seconds)
        *compute_seconds = seconds;
    solver->phase = EULER_UPDATED;
    return LK_OK;
}

lk_status lk_euler_fetch(lk_euler *solver, lk_error *err)
{
    if (solver->phase != EULER_UPDATED)
        return lk_fail(err, LK_ERR_STATE, "there are no results: no update has succeeded");
    if (on_device(solver))
        LK_TRY(lk_euler_device_fetch(solver, err));
    return lk_euler_batch_health(solver->batch, err);
}

lk_status lk_euler_apply(lk_euler *solver, lk_error *err)
{
    LK_TRY(lk_euler_load(solver, err));
    LK_TRY(lk_euler_update(solver, NULL, err));
    return lk_euler_fetch(solver, err);
}
