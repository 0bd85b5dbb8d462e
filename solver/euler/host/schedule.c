/* Which kernels a device variant launches, and in what shape. */
#include "solver.h"

#include <limits.h>

extern const unsigned char lk_euler_image_fp32[], lk_euler_image_fp64[];

typedef struct {
    int dims, edge, exact;
    unsigned threads, shared_values;
} tiling;

#define TILING(dims, edge, exact, run, blocks)                                                     \
    {dims, edge, exact, EULER_TILE_THREADS(dims, edge, run), EULER_TILE_VALUES(dims, edge)},
static const tiling tilings[] = {EULER_TILES(TILING)};

static const tiling *tiling_for(lk_euler_shape shape)
{
    const tiling *general = NULL;
    for (const tiling *t = tilings; t < tilings + LK_COUNT(tilings); t++) {
        if (t->dims == shape.dims && !t->exact)
            general = t;
        else if (t->dims == shape.dims && t->edge == shape.patch_size && shape.aux == 0)
            return t;
    }
    return general;
}

static lk_status add_patchwise(lk_euler *solver, lk_module module, lk_error *err)
{
    const lk_euler_shape shape = solver->batch->shape;
    const tiling *t = tiling_for(shape);
    lk_device *device = solver->device.handle;
    euler_launch *launch = &solver->device.schedule.launches[solver->device.schedule.count++];
    launch->shape =
        (lk_launch_shape){.grid = {(unsigned)solver->batch->count},
                          .block = {t->threads},
                          .shared_bytes = t->shared_values * (unsigned)lk_dtype_size(shape.dtype)};
    LK_TRY(lk_device_kernel(device, module, &launch->kernel, err, "lk_euler_%s%d_%dd_kernel",
                            t->exact ? "patch" : "tiles", t->edge, t->dims));
    return lk_device_allow_shared(device, &launch->kernel, launch->shape.shared_bytes, err);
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
    LK_TRY(lk_device_load(solver->device.handle,
                          shape.dtype == LK_FLOAT32 ? lk_euler_image_fp32 : lk_euler_image_fp64,
                          &module, err));
    if (solver->variant.order == LK_EULER_PATCHWISE)
        return add_patchwise(solver, module, err);
    solver->device.schedule.zero_eigenvalues = true;
    if (solver->variant.order == LK_EULER_VOLUMEWISE)
        return add_stage(solver, module, "volume", volumes, err);
    LK_TRY(add_stage(solver, module, "derive", lk_euler_volumes(shape, 1), err));
    LK_TRY(add_stage(solver, module, "update", volumes, err));
    return add_stage(solver, module, "eigenvalue", volumes, err);
}
