/* The kernels of one precision, and how those that march cut up their work. */
#pragma once

#include "kernels/geometry.h"

#include <lockstep/array.h>
#include <lockstep/device.h>

const unsigned char *lk_euler_image(lk_dtype dtype);

/* For `patches` boxes of `cells` along x, y and z, in tiles no wider than `widest`. */
lk_status lk_euler_tile(const lk_device *device, int dims, const int cells[3], size_t patches,
                        int widest, euler_tiling *tiling, lk_launch_shape *shape, lk_error *err);
