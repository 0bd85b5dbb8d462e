#include "volume.h"

#include <lockstep/euler_oracle.h>

/* The index of unknown k at (x, y, z) of a patch, in an array with `halo` volumes on each side. */
static inline size_t at(const lk_euler_batch *batch, int halo, size_t patch, int x, int y, int z,
                        int k)
{
    const lk_euler_shape shape = batch->shape;
    const int edge = shape.patch_size + 2 * halo, values = shape.dims + 2 + shape.aux;
    const int layers = shape.dims == 3 ? edge : 1, layer = shape.dims == 3 ? z + halo : 0;
    const int volumes = layers * edge * edge, volume = (layer * edge + y + halo) * edge + x + halo;
    const size_t number = patch * (size_t)volumes + (size_t)volume;
    return batch->layout == LK_EULER_AOS ? number * (size_t)values + (size_t)k
                                         : (size_t)k * batch->count * (size_t)volumes + number;
}

static double update_volume(lk_euler_batch *batch, size_t patch, int x, int y, int z)
{
    const lk_euler_shape shape = batch->shape;
    const lk_array *input = batch->input;
    oracle_stencil stencil = {0};
    for (int k = 0; k < shape.dims + 2; k++) {
        stencil.centre[k] = lk_euler_get(input, at(batch, 1, patch, x, y, z, k));
        for (int axis = 0; axis < shape.dims; axis++) {
            const int dx = axis == 0, dy = axis == 1, dz = axis == 2;
            stencil.below[axis][k] =
                lk_euler_get(input, at(batch, 1, patch, x - dx, y - dy, z - dz, k));
            stencil.above[axis][k] =
                lk_euler_get(input, at(batch, 1, patch, x + dx, y + dy, z + dz, k));
        }
    }
    double updated[5];
    const double eigenvalue =
        oracle_volume_for(shape)(shape, batch->patches[patch], &stencil, updated);
    for (int k = 0; k < shape.dims + 2 + shape.aux; k++)
        lk_euler_set(batch->output, at(batch, 0, patch, x, y, z, k),
                     k < shape.dims + 2 ? updated[k]
                                        : lk_euler_get(input, at(batch, 1, patch, x, y, z, k)));
    return eigenvalue;
}

void lk_euler_oracle_update(lk_euler_batch *batch)
{
    const int size = batch->shape.patch_size, layers = batch->shape.dims == 3 ? size : 1;
#pragma omp parallel for if (batch->count >= 64)
    for (size_t patch = 0; patch < batch->count; patch++) {
        double largest = 0;
        for (int z = 0; z < layers; z++)
            for (int y = 0; y < size; y++)
                for (int x = 0; x < size; x++) {
                    const double eigenvalue = update_volume(batch, patch, x, y, z);
                    if (eigenvalue > largest)
                        largest = eigenvalue;
                }
        lk_euler_set(batch->eigenvalues, patch, largest);
    }
}
