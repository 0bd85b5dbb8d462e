#include "suite.h"

const bool on_host = false, on_device = true;

#define GATE(body, device) {#body, body, .runs_on = (device)}
#define ON_BOTH(body)                                                                              \
    {"host_" #body, body, LK_ON_HOST, &on_host},                                                   \
    {                                                                                              \
        "device_" #body, body, LK_ON_ANY_DEVICE, &on_device                                        \
    }

static const lk_gate gates[] = {
    GATE(oracle_equals_textbook, LK_ON_HOST),
    GATE(textbook_rejects_a_longer_step, LK_ON_HOST),
    ON_BOTH(variants_equal_oracle),
    GATE(large_batches_equal_oracle, LK_ON_GPU),
    ON_BOTH(halo_corners_have_no_effect),
    GATE(parity_rejects_altered_schedules, LK_ON_ANY_DEVICE),
    GATE(launch_contract, LK_ON_MOCK),
    GATE(launch_contract_rejects_altered_schedules, LK_ON_MOCK),
    GATE(refusals_make_no_call, LK_ON_MOCK),
    GATE(failure_sweep, LK_ON_MOCK),
    GATE(failure_sweep_rejects_a_lost_buffer, LK_ON_MOCK),
    ON_BOTH(tiled_box_equals_dense_box),
    ON_BOTH(tiled_box_conserves),
    GATE(conservation_rejects_unequal_steps, LK_ON_ANY_DEVICE),
    GATE(sod_converges, LK_ON_HOST),
    GATE(sod_on_the_device, LK_ON_ANY_DEVICE),
    GATE(sod_rejects_a_fast_clock, LK_ON_HOST),
    ON_BOTH(bad_input_is_located),
    ON_BOTH(bad_update_is_located),
};
LK_SUITE("euler", gates)
