/* What both schedules keep on the device, and the ways in and out of it. An engine starts with an
 * lbm_store, and adds its own `step`. */
#pragma once

#include "kernels/arguments.h"

typedef struct {
    lk_lbm_level model;
    lk_lbm_layout layout;
    lk_device_ptr d_model;
    /* The one that is not current holds nothing between steps, so transfers pass through it. */
    lk_device_ptr d_buffers[2];
} stored_level;

typedef struct {
    lk_lbm_engine engine;
    const lk_lbm_case *setup;
    stored_level levels[LK_LBM_MAX_LEVELS];
    lk_module module;
    lk_kernel load_kernel, read_kernel, tally_kernel;
    lk_device_ptr d_history; /* see force_history */
} lbm_store;

/* Allocates `bytes` zeroed bytes for an engine that starts with a store, and fills in the case and
 * the levels' models. Release it with its `destroy`. */
lk_status lk_lbm_store_new(const lk_lbm_case *setup, size_t bytes, lbm_store **out, lk_error *err);

/* Once the layouts are set: shares that device or opens device 0, refuses a case whose buffers and
 * `extra_bytes` would not fit, and allocates the buffers. */
lk_status lk_lbm_store_open(lbm_store *store, lk_device *shared, size_t extra_bytes, lk_error *err);

/* Gives the caller the engine if `status` is LK_OK; else destroys it. */
lk_status lk_lbm_store_publish(lbm_store *store, lk_status status, lk_lbm_engine **out);

/* Finds lk_lbm_NAME_kernel. */
lk_status lk_lbm_store_kernel(lbm_store *store, const char *name, lk_kernel *out, lk_error *err);

/* Where the forces of base step `step` and later ones go. */
force_history lk_lbm_store_history(const lbm_store *store, uint64_t step);

/* Each body's force over a base step, from that step's row of a history. */
void lk_lbm_store_base_forces(const lbm_store *store, const lk_lbm_force *row,
                              lk_lbm_force *forces);

/* The engine's `load` and `forces`, for a schedule that adds to them. */
lk_status lk_lbm_store_load(lk_lbm_engine *engine, int index, const void *values, lk_error *err);
lk_status lk_lbm_store_forces(lk_lbm_engine *engine, uint64_t first, uint64_t steps,
                              lk_lbm_force *forces, lk_error *err);

/* Allocates a buffer in which a value that nobody wrote is NaN; none for zero bytes. */
lk_status lk_lbm_alloc_nan(lk_device *device, size_t bytes, lk_device_ptr *out, lk_error *err);

/* The channel's mean inflow during a step. */
double lk_lbm_store_inflow(const lbm_store *store, uint64_t step);
