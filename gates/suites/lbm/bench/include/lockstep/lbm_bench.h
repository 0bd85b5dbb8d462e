/* The lattice Boltzmann workloads of the timing harness. */
#ifndef LOCKSTEP_LBM_BENCH_H
#define LOCKSTEP_LBM_BENCH_H

#include <lockstep/bench.h>
#include <lockstep/lbm.h>

LK_BEGIN_API

enum { LK_LBM_BENCH_MAX_VARIANTS = 6, LK_LBM_BENCH_MAX_SETTINGS = 6 };

/* What follows each call of lk_lbm_step. */
typedef enum {
    LK_LBM_READ_NOTHING,
    LK_LBM_READ_LAST,   /* the force of the last step */
    LK_LBM_READ_MEAN,   /* the force averaged over the call's steps */
    LK_LBM_READ_HISTORY /* the force of each of them, which is kept */
} lk_lbm_reading;

/* One variant: a case with at most one body, and the loop that steps it. */
typedef struct {
    lk_lbm_case setup;
    uint64_t steps, warm_up_steps;
    uint64_t stride; /* the most steps in one call; 0 for no limit */
    lk_lbm_reading reading;
    lk_device *device; /* NULL for the oracle */

    lk_lbm *solver;        /* during an event */
    lk_lbm_force *history; /* likewise */
    lk_lbm_force force;    /* the last that was read */
    size_t device_bytes;   /* held by the solver after the window */
} lk_lbm_trial;

/* A plan, and what it points to: do not copy it. It owns nothing between events. */
typedef struct {
    lk_bench_plan plan;
    lk_bench_variant variants[LK_LBM_BENCH_MAX_VARIANTS];
    lk_lbm_trial trials[LK_LBM_BENCH_MAX_VARIANTS];
    lk_bench_setting settings[LK_LBM_BENCH_MAX_SETTINGS];
} lk_lbm_bench;

typedef struct {
    int32_t size; /* dfg: root cells across the cylinder, a multiple of 10; else the grid's side */
    uint64_t steps, warm_up_steps; /* dfg: base steps of the refined case */
    size_t repeats;
    lk_lbm_schedule schedule;
    lk_device *device; /* where the solvers are made */
    bool on_oracle;    /* instead */
} lk_lbm_bench_options;

/* Variants A, B and C on the refined DFG cylinder, and E and E' on a uniform grid as fine as its
 * patch. `with_history` adds F, which is C with the force of every step kept. */
lk_status lk_lbm_bench_dfg(const lk_lbm_bench_options *options, bool with_history,
                           lk_lbm_bench *bench, lk_error *err);

/* A periodic square in one call and step by step, and a channel with a cylinder and its whole force
 * history, in each of one or two precisions. */
lk_status lk_lbm_bench_throughput(const lk_lbm_bench_options *options, const lk_dtype *precisions,
                                  size_t precision_count, lk_lbm_bench *bench, lk_error *err);

LK_END_API
#endif
