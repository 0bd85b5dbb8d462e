/* The timing harness with real solvers on the mock driver, which records what it is asked. */
#pragma once

#include <lockstep/assert.h>
#include <lockstep/bench_device.h>
#include <lockstep/gate.h>
#include <lockstep/lbm_bench.h>

/* The variants of the small plan. The first two are one case. */
enum { PERIODIC, ONE_STEP, CHANNEL, VARIANTS, REPEATS = 2, STEPS = 3 };

typedef struct {
    lk_device *device;
    lk_bench_target target;
    lk_lbm_bench bench;
    lk_bench_record record;
    lk_result *result;
} bench_rig;

/* The process's one rig, with `bench lbm` on a small grid as its plan. */
bench_rig *rig_open(void);
void rig_close(bench_rig *rig);

/* Runs the plan anew. The mock's record then holds that run alone. */
void rig_run(bench_rig *rig);

void windows_stand_between_synchronisations(void **state);
void only_a_and_e_read_in_their_windows(void **state);

void a_corrupted_variant_fails(void **state);
void an_unhealthy_warm_up_fails(void **state);
void an_unhealthy_window_fails(void **state);
void a_missed_deadline_fails(void **state);
void a_gpu_needs_a_limit_and_to_be_alone(void **state);
