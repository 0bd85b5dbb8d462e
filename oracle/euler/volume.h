/* The update of one volume, in each precision. Values travel as doubles, which hold floats exactly.
 */
#pragma once

#include <lockstep/euler_batch.h>

typedef struct {
    double centre[5], below[3][5], above[3][5];
} oracle_stencil;

/* Writes the new state of the centre and returns its largest eigenvalue. */
typedef double oracle_volume(lk_euler_shape shape, lk_euler_patch patch,
                             const oracle_stencil *stencil, double updated[5]);

oracle_volume lk_euler_oracle_volume_fp32, lk_euler_oracle_volume_fp64;

static inline oracle_volume *oracle_volume_for(lk_euler_shape shape)
{
    return shape.dtype == LK_FLOAT32 ? lk_euler_oracle_volume_fp32 : lk_euler_oracle_volume_fp64;
}
