/* The scalar solver on the host: dense, plain C that gives the device's bits, iteration counts
 * included. It shares the pointwise arithmetic with the kernels, and none of their indexing. */
#ifndef LOCKSTEP_SCALAR_ORACLE_H
#define LOCKSTEP_SCALAR_ORACLE_H

#include <lockstep/scalar.h>

LK_BEGIN_API

/* The whole-grid arrays of doubles that the oracle holds at the least: thirteen of its own, and the
 * vectors of one solve. The device holds more. */
enum { LK_SCALAR_LEAST_ARRAYS = 20 };

/* Release the solver with lk_scalar_destroy. On failure *out is NULL. Results do not depend on the
 * number of OpenMP threads. */
lk_status lk_scalar_oracle_create(const lk_scalar_grid *grid, lk_scalar_solver **out,
                                  lk_error *err);

LK_END_API

#endif
