/* What the two example kernels share: the 3D, FP64 update in the AoS layout, from Lockstep's own
 * pointwise functions. With other arithmetic, give the benchmark an --accuracy. */
#ifndef EXAMPLE_EULER_VOLUME_H
#define EXAMPLE_EULER_VOLUME_H

#include <lockstep/euler_bench.h>
#include <lockstep/euler_physics.h>

enum { UNKNOWNS = 5 };

static inline lk_status accept_shape(lk_euler_shape shape, lk_error *err)
{
    if (shape.dims == 3 && shape.aux == 0 && shape.dtype == LK_FLOAT64)
        return LK_OK;
    snprintf(err->message, sizeof err->message,
             "this kernel takes 3D FP64 with no auxiliary values");
    return LK_ERR_ARGUMENT;
}

LK_POINTWISE lk_euler_side side_at(const double *values, int axis)
{
    const lk_euler_state s = {{values[0], values[1], values[2], values[3], values[4]}};
    return lk_euler_side_along(3, axis, s, lk_euler_derive(3, s));
}

/* Updates volumes `first`, `first + stride`, ... of one patch, and returns their largest
 * eigenvalue. */
LK_POINTWISE double update_volumes(int size, size_t patch, lk_euler_patch step, int first,
                                   int stride, const double *input, double *output)
{
    const int edge = size + 2, volumes = size * size * size;
    const int next[3] = {UNKNOWNS, edge * UNKNOWNS, edge * edge * UNKNOWNS};
    input += patch * (size_t)(edge * next[2]);
    output += patch * (size_t)(volumes * UNKNOWNS);
    double largest = 0;
    for (int v = first; v < volumes; v += stride) {
        const double *centre = input + (v % size + 1) * next[0] + (v / size % size + 1) * next[1] +
                               (v / size / size + 1) * next[2];
        lk_euler_state outflow = {{0}};
        LK_UNROLL
        for (int axis = 0; axis < 3; axis++)
            outflow =
                lk_euler_add_outflow(3, axis, outflow, side_at(centre - next[axis], axis),
                                     side_at(centre, axis), side_at(centre + next[axis], axis));
        const lk_euler_state s = lk_euler_advance(3, side_at(centre, 0).state, outflow,
                                                  lk_euler_scale(step.dt, step.size, size));
        for (int k = 0; k < UNKNOWNS; k++)
            output[v * UNKNOWNS + k] = s.q[k];
        largest = lk_euler_max(largest, lk_euler_max_eigenvalue(3, s));
    }
    return largest;
}

#endif
