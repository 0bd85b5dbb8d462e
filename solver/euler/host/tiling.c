#include "tiling.h"

#include <lockstep/euler.h>

#include <limits.h>
#include <math.h>
#include <zlib.h>

extern const unsigned char lk_euler_image_fp32[], lk_euler_image_fp64[];
extern const unsigned long lk_euler_image_fp32_size, lk_euler_image_fp64_size;

enum {
    ROW_COST = 4,      /* in threads: each row of a slice is a separate stretch of memory */
    LEAST_SLICES = 8,  /* a march also reads two that it does not update */
    BLOCKS_WANTED = 12 /* by each multiprocessor, so that few are idle at the end */
};

const unsigned char *lk_euler_image(lk_dtype dtype)
{
    return dtype == LK_FLOAT32 ? lk_euler_image_fp32 : lk_euler_image_fp64;
}

uint64_t lk_euler_kernel_checksum(lk_dtype dtype)
{
    return crc32_z(0, lk_euler_image(dtype),
                   dtype == LK_FLOAT32 ? lk_euler_image_fp32_size : lk_euler_image_fp64_size);
}

static int parts(int whole, int part)
{
    return part > 1 ? (whole + part - 1) / part : whole;
}

static int threads_of(int dims, int width, int height)
{
    return width * height + EULER_RING(dims, width, height);
}

/* The cross-section that covers a patch with the fewest threads, idle ones included. */
static void choose_section(int dims, int widest, euler_tiling *tiling)
{
    const int *cells = tiling->cells, most = EULER_MARCH_THREADS;
    double least = (double)INFINITY;
    for (int width = 1; width <= cells[0] && width <= widest; width++)
        for (int height = 1;
             height <= cells[1] && height <= widest && threads_of(dims, width, height) <= most;
             height++) {
            const int group = most / threads_of(dims, width, height);
            const int along[] = {parts(cells[0], width), parts(cells[1], height)};
            const double cost =
                (double)along[0] * along[1] * ((double)most / group + ROW_COST * height);
            if (cost >= least)
                continue;
            least = cost;
            *tiling = (euler_tiling){{cells[0], cells[1], cells[2]},
                                     {width, height},
                                     {along[0], along[1]},
                                     .group = group};
        }
}

lk_status lk_euler_tile(const lk_device *device, int dims, const int cells[3], size_t patches,
                        int widest, euler_tiling *tiling, lk_launch_shape *shape, lk_error *err)
{
    *tiling = (euler_tiling){.cells = {cells[0], dims == 3 ? cells[1] : 1, cells[dims - 1]}};
    choose_section(dims, widest < EULER_MARCH_THREADS ? widest : EULER_MARCH_THREADS, tiling);
    const size_t count = patches * (size_t)tiling->tiles[0] * (size_t)tiling->tiles[1];
    if (count > INT_MAX / 2)
        return lk_fail(err, LK_ERR_ARGUMENT, "%zu tiles are too many for one launch", count);
    tiling->count = (unsigned)count;
    if ((int)count < tiling->group)
        tiling->group = (int)count;

    const int blocks = parts((int)count, tiling->group), slices = tiling->cells[2];
    const int wanted = parts(BLOCKS_WANTED * lk_device_describe(device)->multiprocessors, blocks);
    const int possible = slices < LEAST_SLICES ? 1 : slices / LEAST_SLICES;
    tiling->tile[2] = parts(slices, wanted < possible ? wanted : possible);
    const int threads = tiling->group * threads_of(dims, tiling->tile[0], tiling->tile[1]);
    *shape = (lk_launch_shape){.grid = {(unsigned)blocks, (unsigned)parts(slices, tiling->tile[2])},
                               .block = {(unsigned)parts(threads, 32) * 32}};
    return LK_OK;
}
