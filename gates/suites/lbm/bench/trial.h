/* What the two workloads share. */
#pragma once

#include <lockstep/lbm_bench.h>

/* Empties `bench` and gives it a plan with no variants. */
void lk_lbm_bench_begin(lk_lbm_bench *bench, const char *workload,
                        const lk_lbm_bench_options *options);

void lk_lbm_bench_note(lk_lbm_bench *bench, const char *setting, double value);

typedef struct {
    const char *name, *case_name, *words; /* static text */
    uint64_t stride;
    lk_lbm_reading reading;
} lbm_loop;

/* Adds a variant that takes `steps_each` steps of `setup` for each step of the options. */
lk_status lk_lbm_bench_add(lk_lbm_bench *bench, const lk_lbm_bench_options *options,
                           const lk_lbm_case *setup, uint64_t steps_each, lbm_loop loop,
                           lk_error *err);
