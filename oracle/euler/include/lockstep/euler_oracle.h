/* The Euler update as plain loops, and the exact solution of a shock tube. The oracle shares only
 * the pointwise arithmetic with the solver. */
#ifndef LOCKSTEP_EULER_ORACLE_H
#define LOCKSTEP_EULER_ORACLE_H

#include <lockstep/euler_batch.h>
#include <lockstep/euler_box.h>
#include <lockstep/stepper.h>

LK_BEGIN_API

/* Writes the batch's output and eigenvalues. */
void lk_euler_oracle_update(lk_euler_batch *batch);

/* The counterpart of lk_euler_domain_create: one dense periodic array, with no patches or halos. */
lk_status lk_euler_oracle_domain_create(const lk_euler_grid *grid, const lk_array *start,
                                        lk_stepper *out, lk_error *err);

/* The counterpart of lk_euler_box_open. */
lk_euler_box_maker lk_euler_oracle_box_create;

typedef struct {
    double density, velocity, pressure;
} lk_gas;

/* Two gases that meet at x = 0 when t = 0, and the star states that form between them. */
typedef struct {
    lk_gas left, star_left, star_right, right;
} lk_riemann;

/* LK_ERR_ARGUMENT if a density or pressure is not positive, or if a vacuum would open. */
lk_status lk_riemann_solve(lk_gas left, lk_gas right, lk_riemann *out, lk_error *err);

/* The gas where x / t = `speed`. */
lk_gas lk_riemann_sample(const lk_riemann *solution, double speed);

LK_END_API
#endif
