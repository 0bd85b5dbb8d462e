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
