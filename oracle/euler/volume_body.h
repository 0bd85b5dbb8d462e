/* Defines the oracle_volume function named ORACLE_VOLUME, in this source file's precision. */
#include "volume.h"

#include <lockstep/euler_physics.h>

static lk_euler_state state_of(const double q[5])
{
    lk_euler_state s;
    for (int k = 0; k < 5; k++)
        s.q[k] = (lk_euler_real)q[k];
    return s;
}

LK_POINTWISE lk_euler_side side_of(int dims, int axis, const double q[5])
{
    return lk_euler_side_along(dims, axis, state_of(q), lk_euler_derive(dims, state_of(q)));
}

LK_POINTWISE double update(int dims, lk_euler_real scale, const oracle_stencil *stencil,
                           double updated[5])
{
    lk_euler_state outflow = {{0}};
    LK_UNROLL
    for (int axis = 0; axis < dims; axis++)
        outflow = lk_euler_add_outflow(
            dims, axis, outflow, side_of(dims, axis, stencil->below[axis]),
            side_of(dims, axis, stencil->centre), side_of(dims, axis, stencil->above[axis]));
    const lk_euler_state s = lk_euler_advance(dims, state_of(stencil->centre), outflow, scale);
    for (int k = 0; k < 5; k++)
        updated[k] = s.q[k];
    return lk_euler_max_eigenvalue(dims, s);
}

double ORACLE_VOLUME(lk_euler_shape shape, lk_euler_patch patch, const oracle_stencil *stencil,
                     double updated[5])
{
    const lk_euler_real scale = lk_euler_scale(patch.dt, patch.size, shape.patch_size);
    return shape.dims == 2 ? update(2, scale, stencil, updated)
                           : update(3, scale, stencil, updated);
}
