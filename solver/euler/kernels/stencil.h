/* The update of one volume from memory, shared by the host loops and the kernels. */
#pragma once

#include "geometry.h"

#include <lockstep/euler_physics.h>

#include <stdbool.h>

typedef lk_euler_real real;

/* One haloed patch, or a tile of it. */
typedef struct {
    const real *input;
    euler_strides input_strides;
    bool staged;         /* derived values are read from `scratch`, not computed afresh */
    const real *scratch; /* indexed by haloed volume, like the input */
    euler_strides scratch_strides;
    ptrdiff_t edge; /* volumes along an axis, halo included */
} euler_source;

LK_POINTWISE lk_euler_state load_state(int dims, const real *patch, euler_strides strides,
                                       ptrdiff_t volume)
{
    lk_euler_state s = {{0, 0, 0, 0, 0}};
    LK_EULER_EACH_UNKNOWN (k, dims)
        s.q[k] = patch[volume * strides.volume + k * strides.unknown];
    return s;
}

LK_POINTWISE void store_state(int dims, real *patch, euler_strides strides, ptrdiff_t volume,
                              lk_euler_state s)
{
    LK_EULER_EACH_UNKNOWN (k, dims)
        patch[volume * strides.volume + k * strides.unknown] = s.q[k];
}

LK_POINTWISE void store_derived(real *patch, euler_strides strides, ptrdiff_t volume,
                                lk_euler_derived d)
{
    real *at = patch + volume * strides.volume;
    at[0] = d.inverse_density;
    at[strides.unknown] = d.pressure;
    at[2 * strides.unknown] = d.sound;
}

LK_POINTWISE lk_euler_side load_side(int dims, int axis, euler_source from, ptrdiff_t volume)
{
    const lk_euler_state s = load_state(dims, from.input, from.input_strides, volume);
    if (!from.staged)
        return lk_euler_side_along(dims, axis, s, lk_euler_derive(dims, s));
    const real *at = from.scratch + volume * from.scratch_strides.volume;
    const ptrdiff_t next = from.scratch_strides.unknown;
    const lk_euler_derived d = {at[0], at[next], at[2 * next]};
    return lk_euler_side_along(dims, axis, s, d);
}

/* The new state of the volume with haloed index `volume`. */
LK_POINTWISE lk_euler_state update_volume(int dims, euler_source from, ptrdiff_t volume, real scale)
{
    lk_euler_state outflow = {{0, 0, 0, 0, 0}};
    ptrdiff_t step = 1;
    LK_EULER_EACH_AXIS (axis, dims) {
        const lk_euler_side below = load_side(dims, axis, from, volume - step);
        const lk_euler_side centre = load_side(dims, axis, from, volume);
        const lk_euler_side above = load_side(dims, axis, from, volume + step);
        outflow = lk_euler_add_outflow(dims, axis, outflow, below, centre, above);
        step *= from.edge;
    }
    const lk_euler_state old = load_state(dims, from.input, from.input_strides, volume);
    return lk_euler_advance(dims, old, outflow, scale);
}

/* The haloed index of the volume with interior index `volume`. */
LK_POINTWISE int haloed_index(int dims, int patch_size, int volume)
{
    const int edge = patch_size + 2;
    const int row = volume / patch_size;
    const int haloed_row = dims == 3 ? (row / patch_size + 1) * edge + row % patch_size : row;
    return (haloed_row + 1) * edge + volume % patch_size + 1;
}

/* Auxiliary values ride along unchanged. `input` and `output` point at one patch. */
LK_POINTWISE void copy_aux(int dims, euler_geometry g, const real *input, real *output, int volume)
{
    const ptrdiff_t from = haloed_index(dims, g.patch_size, volume) * g.input.volume;
    for (int k = dims + 2; k < dims + 2 + g.aux; k++)
        output[volume * g.output.volume + k * g.output.unknown] = input[from + k * g.input.unknown];
}
