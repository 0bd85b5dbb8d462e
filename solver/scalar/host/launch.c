#include "engine.h"

#include <lockstep/scalar_device.h>

#include <zlib.h>

extern const unsigned char lk_scalar_image[];
extern const unsigned long lk_scalar_image_size;

uint64_t lk_scalar_kernel_checksum(void)
{
    return crc32_z(0, lk_scalar_image, lk_scalar_image_size);
}

#define LK_KERNEL_NAME(name) #name,

lk_status lk_engine_load(lk_engine *engine, lk_error *err)
{
    static const char *const names[KERNEL_COUNT] = {LK_SCALAR_KERNELS(LK_KERNEL_NAME)};
    lk_module module;
    LK_TRY(lk_device_load(engine->device, lk_scalar_image, &module, err));
    for (int id = 0; id < KERNEL_COUNT; id++)
        LK_TRY(lk_device_kernel(engine->device, module, &engine->kernels[id], err, "lk_scalar_%s",
                                names[id]));
    return LK_OK;
}

size_t lk_extent_cells(lk_extent extent)
{
    return (size_t)extent.cells[0] * (size_t)extent.cells[1] * (size_t)extent.cells[2];
}

static lk_launch_shape tiles_of(lk_extent extent)
{
    lk_launch_shape shape =
        lk_launch_over((size_t)extent.cells[0] * (size_t)extent.cells[1], LK_SCALAR_TILE_WIDTH);
    shape.grid[1] = (unsigned)(extent.cells[2] + LK_SCALAR_TILE_DEPTH - 1) / LK_SCALAR_TILE_DEPTH;
    return shape;
}

size_t lk_extent_tiles(lk_extent extent)
{
    const lk_launch_shape shape = tiles_of(extent);
    return (size_t)shape.grid[0] * shape.grid[1];
}

lk_status lk_engine_over_tiles(lk_engine *engine, lk_kernel_id kernel, lk_extent extent,
                               void **args, lk_error *err)
{
    return lk_device_launch(engine->device, &engine->kernels[kernel], tiles_of(extent), args, err);
}

lk_status lk_engine_over_items(lk_engine *engine, lk_kernel_id kernel, size_t count, void **args,
                               lk_error *err)
{
    if (count == 0)
        return LK_OK;
    return lk_device_launch(engine->device, &engine->kernels[kernel],
                            lk_launch_over(count, LK_SCALAR_TILE_WIDTH), args, err);
}

lk_status lk_engine_reduce(lk_engine *engine, lk_kernel_id kernel, void **args, lk_totals totals,
                           lk_device_ptr d_totals, lk_error *err)
{
    LK_TRY(lk_engine_over_tiles(engine, kernel, engine->geometry.extent, args, err));
    unsigned tiles = (unsigned)lk_extent_tiles(engine->geometry.extent);
    const int blocks = totals.sums + totals.maxima;
    return lk_engine_over_items(
        engine, KERNEL_total, (size_t)blocks * LK_SCALAR_TILE_WIDTH,
        (void *[]){&engine->d_partials, &tiles, &totals.sums, &totals.added, &d_totals}, err);
}

lk_status lk_engine_measure(lk_engine *engine, lk_kernel_id kernel, void **args, lk_totals totals,
                            double *values, lk_error *err)
{
    const int count = totals.sums + totals.maxima;
    LK_TRY(lk_engine_reduce(engine, kernel, args, totals, engine->d_totals, err));
    return lk_device_download(engine->device, values, engine->d_totals,
                              (size_t)count * sizeof *values, err);
}
