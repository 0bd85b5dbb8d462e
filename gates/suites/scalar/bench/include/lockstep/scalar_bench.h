/* The scalar benchmark: a scalar that is washed out of a periodic bed of one sphere. */
#ifndef LOCKSTEP_SCALAR_BENCH_H
#define LOCKSTEP_SCALAR_BENCH_H

#include <lockstep/bench.h>
#include <lockstep/scalar_device.h>

LK_BEGIN_API

/* Set the first five members and zero the rest. It must stay in place while its plan is in use. */
typedef struct {
    lk_device *device; /* NULL for a plan that is only printed, or is on the oracle */
    int cells;         /* along each axis */
    int advances;      /* in the timed window */
    size_t repeats;
    bool on_oracle;

    /* Of the last repeat. */
    lk_scalar_census census;
    lk_scalar_budget budget; /* of its last advance, timed or not */
    uint64_t launches;       /* in its window */
    size_t device_bytes;     /* all that the solver holds */

    lk_scalar_solver *solver;
    lk_bench_variant variant;
    lk_bench_setting settings[2];
} lk_scalar_bench;

/* Each repeat takes three flow steps, adds the scalar and takes one combined step; its warm-up is
 * one advance. */
lk_bench_plan lk_scalar_bench_plan(lk_scalar_bench *bench);

/* The median cost of an advance in a run of that plan; 0 if none was timed. */
double lk_scalar_bench_milliseconds(const lk_scalar_bench *bench, const lk_bench_record *record);

LK_END_API

#endif
