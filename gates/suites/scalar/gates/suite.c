#include "suite.h"

static const scale small = {.on_gpu = false}, full = {.on_gpu = true};

static const lk_gate gates[] = {
    LK_GATE(parity_with_every_wall, LK_ON_ANY_DEVICE),
    LK_GATE(parity_in_viscous_flow, LK_ON_ANY_DEVICE),
    LK_GATE(parity_on_the_least_grids, LK_ON_ANY_DEVICE),
    LK_GATE(parity_on_a_large_grid, LK_ON_GPU),
    LK_GATE(parity_rejects_a_last_bit_and_an_iteration, LK_ON_ANY_DEVICE),
    LK_GATE(parity_rejects_altered_kernels, LK_ON_HOST),
    LK_GATE(parity_in_rough_beds, LK_ON_ANY_DEVICE),
    LK_GATE(parity_as_the_flow_and_settings_change, LK_ON_ANY_DEVICE),
    LK_GATE(unconverged_solve_is_an_error, LK_ON_ANY_DEVICE),
    LK_GATE(advance_keeps_its_contract, LK_ON_MOCK),
    LK_GATE(every_failure_in_set_up_is_clean, LK_ON_MOCK),
    LK_GATE(every_failure_in_a_step_is_clean, LK_ON_MOCK),

    {"flow_is_free_of_divergence", flow_is_free_of_divergence, LK_ON_HOST, &small},
    {"budget_closes", budget_closes, LK_ON_HOST, &small},
    {"constant_stays_constant", constant_stays_constant, LK_ON_HOST, &small},
    {"scalar_keeps_its_bounds", scalar_keeps_its_bounds, LK_ON_HOST, &small},
    {"advection_is_second_order", advection_is_second_order, LK_ON_HOST, &small},
    {"sphere_is_measured_at_second_order", sphere_is_measured_at_second_order, LK_ON_HOST, &small},
    {"decay_matches_the_eigenvalues", decay_matches_the_eigenvalues, LK_ON_HOST, &small},
    LK_GATE(drag_converges_to_zick_and_homsy, LK_ON_HOST),

    {"gpu_flow_is_free_of_divergence", flow_is_free_of_divergence, LK_ON_GPU, &full},
    {"gpu_budget_closes", budget_closes, LK_ON_GPU, &full},
    {"gpu_constant_stays_constant", constant_stays_constant, LK_ON_GPU, &full},
    {"gpu_scalar_keeps_its_bounds", scalar_keeps_its_bounds, LK_ON_GPU, &full},
    {"gpu_advection_is_second_order", advection_is_second_order, LK_ON_GPU, &full},
    {"gpu_sphere_is_measured_at_second_order", sphere_is_measured_at_second_order, LK_ON_GPU,
     &full},
    {"gpu_decay_matches_the_eigenvalues", decay_matches_the_eigenvalues, LK_ON_GPU, &full},
    {"gpu_drag_is_within_one_percent", drag_is_within_one_percent, .runs_on = LK_ON_GPU},
};

LK_SUITE("scalar", gates)
