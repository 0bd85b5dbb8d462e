/* Which kernels a device variant launches, and in what shape. */
#include "solver.h"
#include "tiling.h"

#include <limits.h>

typedef struct {
    int dims, edge;
    unsigned threads, shared_values;
} sized_kernel;

#define SIZED(dims, edge, run, blocks)                                                             \
    {dims, edge, EULER_TILE_THREADS(dims, edge, run), EULER_TILE_VALUES(dims, edge)},
static const sized_kernel sized_kernels[] = {EULER_TILES(SIZED)};

static lk_status add_patchwise(lk_euler *solver, lk_module module, lk_error *err)
{
    const lk_euler_batch *batch = solver->batch;
    const lk_euler_shape shape = batch->shape;
    const int size = shape.patch_size;
    lk_device *device = solver->device.handle;
    euler_launch *launch = &solver->device.schedule.launches[solver->device.schedule.count++];
    for (const sized_kernel *own = sized_kernels; own < sized_kernels + LK_COUNT(sized_kernels);
         own++) {
        if (own->dims != shape.dims || own->edge != size || shape.aux > 0)
            continue;
        launch->shape = (lk_launch_shape){.grid = {(unsigned)batch->count},
                                          .block = {own->threads},
                                          .shared_bytes = own->shared_values *
                                                          (unsigned)lk_dtype_size(shape.dtype)};
        LK_TRY(lk_device_kernel(device, module, &launch->kernel, err, "lk_euler_patch%d_%dd_kernel",
                                size, shape.dims));
        return lk_device_allow_shared(device, &launch->kernel, launch->shape.shared_bytes, err);
    }
    /* The kernel raises eigenvalues as integers, among which the NaN of a load is the least. Only a
     * variant that copies can be given other input with no load. */
    solver->device.schedule.zero_eigenvalues = solver->variant.memory == LK_EULER_COPY;
    LK_TRY(lk_euler_tile(device, shape.dims, (const int[]){size, size, size}, batch->count, size,
                         &solver->geometry.tiling, &launch->shape, err));
    const bool packed = shape.dims == 2 && shape.aux == 0 && batch->layout == LK_EULER_AOS;
    return lk_device_kernel(device, module, &launch->kernel, err, "lk_euler_%s_%dd_kernel",
                            packed ? "packed" : "march", shape.dims);
}

/* A stage with `threads` threads a patch, in blocks of whole warps that never span two patches. */
static lk_status add_stage(lk_euler *solver, lk_module module, const char *stage, size_t threads,
                           lk_error *err)
{
    const size_t block =
        threads < EULER_BLOCK_THREADS ? (threads + 31) / 32 * 32 : (size_t)EULER_BLOCK_THREADS;
    const size_t blocks = (threads + block - 1) / block * solver->batch->count;
    if (blocks > INT_MAX)
        return lk_fail(err, LK_ERR_ARGUMENT, "%zu blocks are too many for one launch", blocks);
    euler_launch *launch = &solver->device.schedule.launches[solver->device.schedule.count++];
    launch->shape = (lk_launch_shape){.grid = {(unsigned)blocks}, .block = {(unsigned)block}};
    return lk_device_kernel(solver->device.handle, module, &launch->kernel, err,
                            "lk_euler_%s_%dd_kernel", stage, solver->batch->shape.dims);
}

lk_status lk_euler_schedule(lk_euler *solver, lk_error *err)
{
    const lk_euler_shape shape = solver->batch->shape;
    const size_t volumes = lk_euler_volumes(shape, 0);
    lk_module module;
    LK_TRY(lk_device_load(solver->device.handle, lk_euler_image(shape.dtype), &module, err));
    if (solver->variant.order == LK_EULER_PATCHWISE)
        return add_patchwise(solver, module, err);
    solver->device.schedule.zero_eigenvalues = true;
    if (solver->variant.order == LK_EULER_VOLUMEWISE)
        return add_stage(solver, module, "volume", volumes, err);
    LK_TRY(add_stage(solver, module, "derive", lk_euler_volumes(shape, 1), err));
    LK_TRY(add_stage(solver, module, "update", volumes, err));
    return add_stage(solver, module, "eigenvalue", volumes, err);
}
