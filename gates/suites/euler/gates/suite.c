#include "suite.h"

const bool on_host = false, on_device = true;

#define ON_BOTH(body)                                                                              \
    {"host_" #body, body, LK_ON_HOST, &on_host},                                                   \
    {                                                                                              \
        "device_" #body, body, LK_ON_ANY_DEVICE, &on_device                                        \
    }

static const lk_gate gates[] = {
    LK_GATE(oracle_equals_textbook, LK_ON_HOST),
    LK_GATE(textbook_rejects_a_longer_step, LK_ON_HOST),
    ON_BOTH(variants_equal_oracle),
    LK_GATE(large_batches_equal_oracle, LK_ON_GPU),
    ON_BOTH(halo_corners_have_no_effect),
    LK_GATE(parity_rejects_altered_schedules, LK_ON_ANY_DEVICE),
    LK_GATE(launch_contract, LK_ON_MOCK),
    LK_GATE(launch_contract_rejects_altered_schedules, LK_ON_MOCK),
    LK_GATE(refusals_make_no_call, LK_ON_MOCK),
    LK_GATE(failure_sweep, LK_ON_MOCK),
    LK_GATE(failure_sweep_rejects_a_lost_buffer, LK_ON_MOCK),
    ON_BOTH(tiled_box_equals_dense_box),
    ON_BOTH(tiled_box_conserves),
    LK_GATE(conservation_rejects_unequal_steps, LK_ON_ANY_DEVICE),
    LK_GATE(boxes_with_sides_equal_oracle, LK_ON_ANY_DEVICE),
    LK_GATE(tubes_converge_at_any_time_step, LK_ON_HOST),
    {"gpu_tubes_converge_at_any_time_step", tubes_converge_at_any_time_step, .runs_on = LK_ON_GPU},
    LK_GATE(sod_converges, LK_ON_HOST),
    LK_GATE(sod_on_the_device, LK_ON_ANY_DEVICE),
    LK_GATE(sod_rejects_a_fast_clock, LK_ON_HOST),
    ON_BOTH(bad_input_is_located),
    ON_BOTH(bad_update_is_located),
};
LK_SUITE("euler", gates)
