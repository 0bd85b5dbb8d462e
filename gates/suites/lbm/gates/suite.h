/* The gates of the lattice Boltzmann solver, and what they share. */
#pragma once

#include <lockstep/assert.h>
#include <lockstep/gate.h>
#include <lockstep/lbm_oracle.h>
#include <lockstep/lbm_plan.h>
#include <lockstep/parity.h>

#include <inttypes.h>

/* ---- Cases ---- */

enum { TILINGS = 4, BOUNDARIES = 5 };
extern const lk_lbm_tile root_tiles[TILINGS];
extern const char *const boundary_names[BOUNDARIES];

typedef enum { NO_BODY, RESTING_BODY, SPINNING_BODY, SEVERAL_BODIES, BODY_SETTINGS } body_setting;

/* 24 rows of 32 cells, periodic, with 2% noise and the patch (8, 6, 24, 18) in tiles of 16 x 20. */
lk_lbm_case example_case(lk_dtype precision, lk_lbm_tile root_tile);
void set_boundary(lk_lbm_case *setup, lk_lbm_boundary boundary);

/* One body lies on the patch. Of several, two do, and a third lies on the root level. */
void set_bodies(lk_lbm_case *setup, body_setting bodies);

/* ---- Solvers, initialised. A failure fails the gate. ---- */

/* `plan` may be NULL. */
lk_lbm *new_solver(const lk_lbm_case *setup, const lk_lbm_plan *plan);
lk_lbm *new_oracle(const lk_lbm_case *setup);

/* The parity gate itself, which the negative controls go through too. */
lk_status step_both(lk_lbm *solver, lk_lbm *oracle, lk_parity_plan steps,
                    lk_parity_outcome *outcome, lk_error *err);

/* The same on a new solver and a new oracle. */
lk_status parity_of(const lk_lbm_case *setup, const lk_lbm_plan *plan, lk_parity_plan steps,
                    lk_parity_outcome *outcome, lk_error *err);

/* Of raw storage and the forces. */
uint64_t checksum_of(lk_lbm *lbm);

/* ---- Planted defects in a plan of the example ---- */

void drop_grazing_rows(lk_lbm_plan *plan);

/* Moves a stage so that it has the position `to`. */
void move_stage(lk_lbm_plan *plan, size_t from, size_t to);

/* ---- Gates ---- */

typedef void gate_body(void **state);

/* parity.c */
gate_body every_setting_equals_the_oracle, batching_changes_no_bit, device_gives_the_goldens,
    oracle_gives_the_goldens, snapshot_resumes_to_the_same_bits;

/* launches.c */
gate_body base_step_is_ten_launches_on_one_stream, launches_get_their_buffers_and_swap_them,
    walls_are_uploaded_once_and_act_on_the_root, launches_equal_the_stored_trace;

/* tables.c */
gate_body coalesce_rows_follow_the_formulas, donors_follow_the_formulas, kinds_follow_the_formulas;

/* controls.c */
gate_body late_halo_copy_is_caught, staging_at_the_source_is_caught, late_explosion_is_caught,
    missing_grazing_rows_are_caught, stale_covered_value_is_caught, altered_values_are_caught;

/* cleanup.c */
gate_body every_failure_is_reported_and_cleaned_up, failed_stage_damages_the_solver;

/* refusals.c */
gate_body bad_tiles_are_refused_before_any_call, too_large_case_is_refused_before_allocating;

/* health.c */
gate_body mass_and_momentum_are_conserved, uniform_flow_stays_uniform, health_check_finds_the_cell;

/* fused.c */
gate_body fused_equals_the_oracle_on_seeded_cases, fused_graphs_keep_every_force,
    fused_runs_its_deep_kernels, fused_equals_the_oracle_on_large_grids,
    fused_works_past_2_31_values, fused_force_may_be_read_after_every_step,
    fused_gates_reject_altered_kernels, fused_equals_the_oracle_past_the_cache;
