#include "rig.h"

bench_rig *rig_open(void)
{
    static bench_rig rig;
    lk_gate_mock_reset((lk_mock_options){.record = true});
    lk_assert_ok(lk_device_open(0, &rig.device, LK_ERR));
    rig.target = lk_bench_target_of(rig.device, LK_BENCH_MOCK);
    const lk_lbm_bench_options options = {.size = 24,
                                          .steps = STEPS,
                                          .warm_up_steps = 1,
                                          .repeats = REPEATS,
                                          .schedule = LK_LBM_FUSED,
                                          .device = rig.device};
    lk_assert_ok(lk_lbm_bench_throughput(&options, &(lk_dtype){LK_FLOAT32}, 1, &rig.bench, LK_ERR));
    return &rig;
}

static void forget_run(bench_rig *rig)
{
    lk_bench_record_free(&rig->record);
    lk_result_destroy(rig->result);
    rig->result = NULL;
}

void rig_close(bench_rig *rig)
{
    forget_run(rig);
    lk_device_close(rig->device);
}

void rig_run(bench_rig *rig)
{
    forget_run(rig);
    rig->result = lk_result_create("bench");
    assert_non_null(rig->result);
    lk_gate_mock()->forget_ops();
    lk_assert_ok(
        lk_bench_run(&rig->bench.plan, &rig->target, NULL, &rig->record, rig->result, LK_ERR));
}

static const lk_gate gates[] = {
    {"windows_stand_between_synchronisations", windows_stand_between_synchronisations,
     .runs_on = LK_ON_MOCK},
    {"only_a_and_e_read_in_their_windows", only_a_and_e_read_in_their_windows,
     .runs_on = LK_ON_MOCK},
    {"a_corrupted_variant_fails", a_corrupted_variant_fails, .runs_on = LK_ON_MOCK},
    {"an_unhealthy_warm_up_fails", an_unhealthy_warm_up_fails, .runs_on = LK_ON_MOCK},
    {"an_unhealthy_window_fails", an_unhealthy_window_fails, .runs_on = LK_ON_MOCK},
    {"a_missed_deadline_fails", a_missed_deadline_fails, .runs_on = LK_ON_MOCK},
    {"a_gpu_needs_a_limit_and_to_be_alone", a_gpu_needs_a_limit_and_to_be_alone,
     .runs_on = LK_ON_MOCK},
};

LK_SUITE("bench", gates)
