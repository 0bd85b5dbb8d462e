/* The scalar solver on a CUDA device. Its interface is lockstep/scalar.h. */
#ifndef LOCKSTEP_SCALAR_DEVICE_H
#define LOCKSTEP_SCALAR_DEVICE_H

#include <lockstep/device.h>
#include <lockstep/scalar.h>

LK_BEGIN_API

/* Release the solver with lk_scalar_destroy before `device` is closed. On failure *out is NULL and
 * no buffer stays allocated. Memory is taken here, when the solid is set and when a scalar is
 * added, and never in a step. */
lk_status lk_scalar_create(lk_device *device, const lk_scalar_grid *grid, lk_scalar_solver **out,
                           lk_error *err);

/* The same on device 0, which the solver opens for itself and closes when it is destroyed. */
lk_status lk_scalar_open(const lk_scalar_grid *grid, lk_scalar_solver **out, lk_error *err);

/* The CRC-32 of the embedded kernels. */
uint64_t lk_scalar_kernel_checksum(void);

/* The least that an advance of one scalar must read and write on the device, in bytes, if it takes
 * `iterations` on one level. It counts the unknowns alone, and no geometry. */
double lk_scalar_advance_traffic(const lk_scalar_census *census, int iterations);

LK_END_API

#endif
