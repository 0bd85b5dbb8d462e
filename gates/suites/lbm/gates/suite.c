#include "suite.h"

#define GATE_OF(body, suffix, device, data) {#body "." suffix, body, device, data}

static const lk_dtype fp32 = LK_FLOAT32, fp64 = LK_FLOAT64;
static const lk_lbm_schedule staged = LK_LBM_STAGED, fused = LK_LBM_FUSED;
static const bool on_oracle = true, on_device = false;

static const lk_gate gates[] = {
    GATE_OF(every_setting_equals_the_oracle, "fp32", LK_ON_ANY_DEVICE, &fp32),
    GATE_OF(every_setting_equals_the_oracle, "fp64", LK_ON_ANY_DEVICE, &fp64),
    LK_GATE(batching_changes_no_bit, LK_ON_ANY_DEVICE),
    LK_GATE(snapshot_resumes_to_the_same_bits, LK_ON_ANY_DEVICE),
    LK_GATE(device_gives_the_goldens, LK_ON_ANY_DEVICE),
    LK_GATE(oracle_gives_the_goldens, LK_ON_HOST),

    LK_GATE(base_step_is_ten_launches_on_one_stream, LK_ON_MOCK),
    LK_GATE(launches_get_their_buffers_and_swap_them, LK_ON_MOCK),
    LK_GATE(walls_are_uploaded_once_and_act_on_the_root, LK_ON_MOCK),
    LK_GATE(launches_equal_the_stored_trace, LK_ON_HOST),

    LK_GATE(coalesce_rows_follow_the_formulas, LK_ON_HOST),
    LK_GATE(donors_follow_the_formulas, LK_ON_HOST),
    LK_GATE(kinds_follow_the_formulas, LK_ON_HOST),

    LK_GATE(late_halo_copy_is_caught, LK_ON_ANY_DEVICE),
    LK_GATE(staging_at_the_source_is_caught, LK_ON_ANY_DEVICE),
    LK_GATE(late_explosion_is_caught, LK_ON_ANY_DEVICE),
    LK_GATE(missing_grazing_rows_are_caught, LK_ON_ANY_DEVICE),
    LK_GATE(stale_covered_value_is_caught, LK_ON_ANY_DEVICE),
    LK_GATE(altered_values_are_caught, LK_ON_ANY_DEVICE),

    GATE_OF(every_failure_is_reported_and_cleaned_up, "staged", LK_ON_MOCK, &staged),
    GATE_OF(every_failure_is_reported_and_cleaned_up, "fused", LK_ON_MOCK, &fused),
    LK_GATE(failed_stage_damages_the_solver, LK_ON_MOCK),
    LK_GATE(bad_tiles_are_refused_before_any_call, LK_ON_MOCK),
    LK_GATE(too_large_case_is_refused_before_allocating, LK_ON_MOCK),

    GATE_OF(mass_and_momentum_are_conserved, "oracle", LK_ON_HOST, &on_oracle),
    GATE_OF(mass_and_momentum_are_conserved, "device", LK_ON_ANY_DEVICE, &on_device),
    GATE_OF(uniform_flow_stays_uniform, "oracle", LK_ON_HOST, &on_oracle),
    GATE_OF(uniform_flow_stays_uniform, "device", LK_ON_ANY_DEVICE, &on_device),
    LK_GATE(health_check_finds_the_cell, LK_ON_ANY_DEVICE),

    GATE_OF(fused_equals_the_oracle_on_seeded_cases, "fp32", LK_ON_ANY_DEVICE, &fp32),
    GATE_OF(fused_equals_the_oracle_on_seeded_cases, "fp64", LK_ON_ANY_DEVICE, &fp64),
    LK_GATE(fused_graphs_keep_every_force, LK_ON_ANY_DEVICE),
    LK_GATE(fused_force_may_be_read_after_every_step, LK_ON_ANY_DEVICE),
    LK_GATE(fused_gates_reject_altered_kernels, LK_ON_HOST),
    LK_GATE(fused_runs_its_deep_kernels, LK_ON_MOCK),
    LK_GATE(fused_equals_the_oracle_past_the_cache, LK_ON_ANY_DEVICE),
    LK_GATE(fused_equals_the_oracle_on_large_grids, LK_ON_GPU),
    LK_GATE(fused_works_past_2_31_values, LK_ON_GPU),
};

LK_SUITE("lbm", gates)
