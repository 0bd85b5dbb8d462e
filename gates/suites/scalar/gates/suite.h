/* The gates of the scalar solver, and what they share. */
#pragma once

#include <lockstep/assert.h>
#include <lockstep/gate.h>
#include <lockstep/scalar_case.h>
#include <lockstep/scalar_device.h>

/* The data of a physics gate: it runs small on the oracle, and at full size on a GPU. */
typedef struct {
    bool on_gpu;
} scale;

/* A solver with the case applied. `device` is NULL for the oracle. */
typedef struct {
    lk_device *device;
    lk_scalar_solver *solver;
    size_t count;
} bed;

/* A cube of side 1 with one sphere, in a fluid of density and viscosity 1, with no scalar. */
lk_scalar_case sphere_case(int cells, lk_scalar_sphere *sphere);

/* A sphere off the grid's symmetries that fills this share of a cube of side 1. */
lk_scalar_sphere sphere_filling(double solid_fraction);

/* These fail the gate if they fail. The arrays are the caller's to free. */
lk_scalar_solver *new_solver(lk_device *device, const lk_scalar_grid *grid);
lk_device *open_device(bool wanted);
bed open_bed(const lk_scalar_case *setup, bool on_device);
void close_bed(bed *opened);
double *bed_array(const bed *opened, lk_scalar_array array);
double *bed_field(const bed *opened, const char *name);
lk_scalar_census bed_census(const bed *opened);
lk_scalar_budget bed_budget(const bed *opened, const char *name);

/* parity.c */
void parity_with_every_wall(void **state);
void parity_in_viscous_flow(void **state);
void parity_on_the_least_grids(void **state);
void parity_on_a_large_grid(void **state);
void parity_rejects_a_last_bit_and_an_iteration(void **state);
void parity_rejects_altered_kernels(void **state);
void parity_in_rough_beds(void **state);
void parity_as_the_flow_and_settings_change(void **state);
void unconverged_solve_is_an_error(void **state);

/* contract.c */
void advance_keeps_its_contract(void **state);
void every_failure_in_set_up_is_clean(void **state);
void every_failure_in_a_step_is_clean(void **state);

/* conservation.c */
void flow_is_free_of_divergence(void **state);
void budget_closes(void **state);
void constant_stays_constant(void **state);
void scalar_keeps_its_bounds(void **state);

/* advection.c */
void advection_is_second_order(void **state);

/* accuracy.c */
void sphere_is_measured_at_second_order(void **state);
void decay_matches_the_eigenvalues(void **state);
void drag_converges_to_zick_and_homsy(void **state);
void drag_is_within_one_percent(void **state);
