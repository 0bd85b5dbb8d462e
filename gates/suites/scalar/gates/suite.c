#include "suite.h"

static const scale small = {.on_gpu = false}, full = {.on_gpu = true};

static const lk_gate gates[] = {
    {"parity_with_every_wall", parity_with_every_wall, .runs_on = LK_ON_ANY_DEVICE},
    {"parity_in_viscous_flow", parity_in_viscous_flow, .runs_on = LK_ON_ANY_DEVICE},
    {"parity_on_the_least_grids", parity_on_the_least_grids, .runs_on = LK_ON_ANY_DEVICE},
    {"parity_on_a_large_grid", parity_on_a_large_grid, .runs_on = LK_ON_GPU},
    {"parity_rejects_a_last_bit_and_an_iteration", parity_rejects_a_last_bit_and_an_iteration,
     .runs_on = LK_ON_ANY_DEVICE},
    {"parity_in_rough_beds", parity_in_rough_beds, .runs_on = LK_ON_ANY_DEVICE},
    {"unconverged_solve_is_an_error", unconverged_solve_is_an_error, .runs_on = LK_ON_ANY_DEVICE},
    {"advance_keeps_its_contract", advance_keeps_its_contract, .runs_on = LK_ON_MOCK},
    {"every_failure_in_set_up_is_clean", every_failure_in_set_up_is_clean, .runs_on = LK_ON_MOCK},
    {"every_failure_in_a_step_is_clean", every_failure_in_a_step_is_clean, .runs_on = LK_ON_MOCK},

    {"flow_is_free_of_divergence", flow_is_free_of_divergence, LK_ON_HOST, &small},
    {"budget_closes", budget_closes, LK_ON_HOST, &small},
    {"constant_stays_constant", constant_stays_constant, LK_ON_HOST, &small},
    {"scalar_keeps_its_bounds", scalar_keeps_its_bounds, LK_ON_HOST, &small},
    {"sphere_is_measured_at_second_order", sphere_is_measured_at_second_order, LK_ON_HOST, &small},
    {"decay_matches_the_eigenvalues", decay_matches_the_eigenvalues, LK_ON_HOST, &small},
    {"drag_converges_to_zick_and_homsy", drag_converges_to_zick_and_homsy, .runs_on = LK_ON_HOST},

    {"gpu_flow_is_free_of_divergence", flow_is_free_of_divergence, LK_ON_GPU, &full},
    {"gpu_budget_closes", budget_closes, LK_ON_GPU, &full},
    {"gpu_constant_stays_constant", constant_stays_constant, LK_ON_GPU, &full},
    {"gpu_scalar_keeps_its_bounds", scalar_keeps_its_bounds, LK_ON_GPU, &full},
    {"gpu_sphere_is_measured_at_second_order", sphere_is_measured_at_second_order, LK_ON_GPU,
     &full},
    {"gpu_decay_matches_the_eigenvalues", decay_matches_the_eigenvalues, LK_ON_GPU, &full},
    {"gpu_drag_is_within_one_percent", drag_is_within_one_percent, .runs_on = LK_ON_GPU},
};

LK_SUITE("scalar", gates)
