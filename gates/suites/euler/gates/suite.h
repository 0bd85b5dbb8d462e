/* The gates of the Euler kernels, and what they share. */
#pragma once

#include <lockstep/assert.h>
#include <lockstep/euler_bench.h>
#include <lockstep/euler_oracle.h>
#include <lockstep/gate.h>

enum { SEED = 20260 };

/* A seeded batch, and what the oracle makes of it. */
typedef struct {
    lk_euler_batch *batch;
    lk_arrays expected;
} workload;

workload workload_create(lk_euler_shape shape, lk_euler_layout layout, size_t count);
void workload_destroy(workload *load);

/* Applies the solver and holds every value to the oracle, bit for bit. */
lk_status apply_and_check(lk_euler *solver, const workload *load, lk_error *err);

/* NULL for a gate that runs on the host. */
lk_device *open_device(bool wanted);

lk_euler *create_solver(lk_euler_variant variant, lk_euler_batch *batch, lk_device *device);

/* Such as "device-batched-aos-copy, 3D, size 8, 0 aux, float64"; valid until the next call. */
const char *describe(lk_euler_variant variant, lk_euler_shape shape);

/* The `data` of a gate that exists for both. */
extern const bool on_host, on_device;

void oracle_equals_textbook(void **state);
void textbook_rejects_a_longer_step(void **state);

void variants_equal_oracle(void **state);
void large_batches_equal_oracle(void **state);
void halo_corners_have_no_effect(void **state);
void parity_rejects_altered_schedules(void **state);

void launch_contract(void **state);
void launch_contract_rejects_altered_schedules(void **state);
void refusals_make_no_call(void **state);
void failure_sweep(void **state);
void failure_sweep_rejects_a_lost_buffer(void **state);

void tiled_box_equals_dense_box(void **state);
void tiled_box_conserves(void **state);
void conservation_rejects_unequal_steps(void **state);

void boxes_with_sides_equal_oracle(void **state);
void tubes_converge_at_any_time_step(void **state);

void sod_converges(void **state);
void sod_on_the_device(void **state);
void sod_rejects_a_fast_clock(void **state);

void bad_input_is_located(void **state);
void bad_update_is_located(void **state);
