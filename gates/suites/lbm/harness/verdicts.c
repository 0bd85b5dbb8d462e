/* A time counts only with health, parity and the deadline. Each gate plants one fault in a plan
 * that passes without it. */
#include "rig.h"

#include <lockstep/clock.h>

#include <math.h>
#include <string.h>

static void assert_failure(const bench_rig *rig, const char *name, const char *words)
{
    assert_false(rig->record.valid);
    assert_int_equal(lk_result_exit_code(rig->result), 1);
    assert_int_equal(lk_result_count(rig->result, LK_FAIL), 1);
    LK_EACH_CHECK (check, rig->result) {
        if (check.status != LK_FAIL)
            continue;
        const char *message = check.message;
        assert_string_equal(check.name, name);
        lk_assert(strstr(message, words), "expected \"%s\" in: %s", words, message);
    }
    assert_int_equal(rig->record.figure_count, 0);
}

static bench_rig *open_passing_rig(void)
{
    bench_rig *rig = rig_open();
    rig_run(rig);
    assert_true(rig->record.valid);
    assert_int_equal(lk_result_exit_code(rig->result), 0);
    return rig;
}

static struct {
    lk_bench_phase *phase;
    float (*change)(float);
} planted;

/* Changes the resting population of cell (5, 7), in the last repeat alone. */
static lk_status spoiled_phase(void *self, lk_bench_event *event, lk_error *err)
{
    lk_lbm_trial *trial = self;
    LK_TRY(planted.phase(self, event, err));
    if (event->repeat != REPEATS - 1)
        return LK_OK;
    lk_arrays snapshot = {0};
    lk_assert_ok(lk_lbm_snapshot(trial->solver, &snapshot, LK_ERR));
    float *value = (float *)snapshot.items[0].data + (7 * trial->setup.nx + 5) * LK_LBM_Q;
    *value = planted.change(*value);
    lk_assert_ok(lk_lbm_restore(trial->solver, &snapshot, LK_ERR));
    lk_arrays_free(&snapshot);
    return LK_OK;
}

/* Spoils a phase of ONE_STEP. No time of its case may then count, and those of the other must. */
static void spoil(bool in_window, float (*change)(float), const char *check, const char *words)
{
    bench_rig *rig = open_passing_rig();
    lk_bench_variant *variant = &rig->bench.variants[ONE_STEP];
    lk_bench_phase **phase = in_window ? &variant->window : &variant->warm_up;
    planted.phase = *phase;
    planted.change = change;
    *phase = spoiled_phase;
    rig_run(rig);
    assert_failure(rig, check, words);
    assert_int_equal(lk_bench_wall(&rig->record, PERIODIC).count, 0);
    assert_int_equal(lk_bench_wall(&rig->record, ONE_STEP).count, 0);
    assert_int_equal(lk_bench_wall(&rig->record, CHANNEL).count, REPEATS);
    rig_close(rig);
}

static float last_bit(float value)
{
    return nextafterf(value, 1);
}

static float too_dense(float value)
{
    return value + 1;
}

static float not_a_number(float value)
{
    return value * NAN;
}

void a_corrupted_variant_fails(void **state)
{
    (void)state;
    spoil(true, last_bit, "parity/periodic-fp32", "variant one-step-fp32, repeat 1, ended in");
}

void an_unhealthy_warm_up_fails(void **state)
{
    (void)state;
    spoil(false, too_dense, "health/one-step-fp32",
          "after the warm-up: step 1, level 0, cell (5, 7): the density");
}

void an_unhealthy_window_fails(void **state)
{
    (void)state;
    spoil(true, not_a_number, "health/one-step-fp32",
          "after the window: step 4, level 0, cell (5, 7): a population is not finite");
}

void a_missed_deadline_fails(void **state)
{
    (void)state;
    bench_rig *rig = open_passing_rig();
    /* This window would take days, so only a check inside its loop can end it. */
    lk_lbm_trial *trial = &rig->bench.trials[ONE_STEP];
    trial->steps = 1ULL << 40;
    rig->bench.plan.max_wall_seconds = 0.3;
    rig_run(rig);
    assert_failure(rig, "deadline", "missed the deadline");
    for (size_t variant = 0; variant < VARIANTS; variant++)
        assert_int_equal(lk_bench_wall(&rig->record, variant).count, 0);

    /* On a slow machine that run may have ended before the loop. */
    const lk_bench_variant *variant = &rig->bench.variants[ONE_STEP];
    lk_bench_event late = {.deadline = lk_clock_seconds()};
    lk_assert_ok(variant->construct(trial, &late, LK_ERR));
    lk_assert_fails(variant->window(trial, &late, LK_ERR), LK_ERR_CHECK, "missed the deadline");
    assert_int_equal(lk_lbm_step_count(trial->solver), 1);
    variant->release(trial);
    rig_close(rig);
}

void a_gpu_needs_a_limit_and_to_be_alone(void **state)
{
    (void)state;
    bench_rig *rig = rig_open();
    lk_bench_plan *plan = &rig->bench.plan;
    lk_bench_target gpu = lk_bench_target_of(rig->device, LK_BENCH_GPU);
    lk_assert_fails(lk_bench_validate(plan, &gpu, LK_ERR), LK_ERR_ARGUMENT, "--max-wall-seconds");
    plan->max_wall_seconds = INFINITY;
    lk_assert_fails(lk_bench_validate(plan, &gpu, LK_ERR), LK_ERR_ARGUMENT, "finite and positive");
    plan->max_wall_seconds = 60;
    lk_assert_ok(lk_bench_validate(plan, &gpu, LK_ERR));
    rig_close(rig);

    lk_gate_mock_reset((lk_mock_options){.devices = 2});
    lk_device *one_of_two = NULL;
    lk_assert_ok(lk_device_open(0, &one_of_two, LK_ERR));
    gpu = lk_bench_target_of(one_of_two, LK_BENCH_GPU);
    lk_assert_fails(lk_bench_validate(plan, &gpu, LK_ERR), LK_ERR_ARGUMENT, "and 2 are");
    lk_device_close(one_of_two);
}
