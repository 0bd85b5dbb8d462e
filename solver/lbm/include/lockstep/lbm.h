/* The D2Q9 lattice Boltzmann solver.
 *
 * Arrays of populations are named "level0" and "level1", and have the axes (y, x, direction). A
 * leaf is a fluid cell that no finer cell covers and that is no ghost.
 *
 * After a failure on the device the state is damaged: the step is not counted, and every call but
 * lk_lbm_step_count and lk_lbm_destroy gives LK_ERR_STATE. */
#ifndef LOCKSTEP_LBM_H
#define LOCKSTEP_LBM_H

#include <lockstep/device.h>
#include <lockstep/lbm_engine.h>
#include <lockstep/stepper.h>

LK_BEGIN_API

typedef struct lk_lbm lk_lbm;

/* Makes a solver on device 0, with a copy of the case. A bad case is refused before any driver
 * call, and one that is too large before anything is allocated there. On failure `*out` is NULL. */
lk_status lk_lbm_create(const lk_lbm_case *setup, lk_lbm **out, lk_error *err);

/* The same on the stream of an open device, which must outlive the solver. */
lk_status lk_lbm_create_on(lk_device *device, const lk_lbm_case *setup, lk_lbm **out,
                           lk_error *err);

/* The same on another engine, such as lk_lbm_oracle. */
lk_status lk_lbm_create_with(const lk_lbm_case *setup, lk_lbm_engine_maker *make, lk_lbm **out,
                             lk_error *err);

/* Accepts NULL. */
void lk_lbm_destroy(lk_lbm *lbm);

const lk_lbm_case *lk_lbm_case_of(const lk_lbm *lbm);

/* For looking only: its clock, its current buffers and its device, which is NULL on the oracle. */
const lk_lbm_engine *lk_lbm_engine_of(const lk_lbm *lbm);

/* The fatbin with the kernels of a precision. */
const void *lk_lbm_kernel_image(lk_dtype precision, size_t *bytes);

/* Sets the clock to 0 and the leaves to post-collision `populations`, as lk_lbm_download gives
 * them, or with NULL to the case's initial state. Must come before the first step. */
lk_status lk_lbm_initialize(lk_lbm *lbm, const lk_arrays *populations, lk_error *err);

/* Enqueues base steps and returns without waiting for them. */
lk_status lk_lbm_step(lk_lbm *lbm, uint64_t steps, lk_error *err);

uint64_t lk_lbm_step_count(const lk_lbm *lbm);

/* The force on each body during the last base step; zero before the first. */
lk_status lk_lbm_read_force(lk_lbm *lbm, lk_lbm_force *forces, lk_error *err);

/* The forces of the last `steps` base steps, oldest first, as [step][body]. They are kept on the
 * device for the case's `history_steps`, since the last initialisation or restore. */
lk_status lk_lbm_read_history(lk_lbm *lbm, uint64_t steps, lk_lbm_force *forces, lk_error *err);

/* Adds each level to `out` as physical FP64 populations, with NaN off the leaves. Here and below,
 * the caller frees the set, after a failure too. */
lk_status lk_lbm_download(lk_lbm *lbm, lk_arrays *out, lk_error *err);

/* Adds each level as it is stored: less the weights, in the case's precision, with no mask and no
 * halos. The fused schedule keeps nothing but the leaves, and gives NaN elsewhere. */
lk_status lk_lbm_download_raw(lk_lbm *lbm, lk_arrays *out, lk_error *err);

typedef struct {
    double density, ux, uy; /* NaN off the leaves */
} lk_lbm_moments;

/* Reads a box of a level's cells, as [y][x]. */
lk_status lk_lbm_read_moments(lk_lbm *lbm, int level, lk_lbm_box box, lk_lbm_moments *moments,
                              lk_error *err);

typedef struct {
    bool found;
    double value; /* to FP32's digits */
    int level, x, y;
} lk_lbm_extreme;

typedef struct {
    lk_lbm_extreme not_finite; /* the first such leaf; the rest is about the others */
    lk_lbm_extreme least_density, greatest_density, greatest_mach;
    uint64_t leaves;
    uint64_t checksum; /* of their bits: the same for every schedule, and on the oracle */
} lk_lbm_survey;

/* Looks at every leaf where it is stored, with no download. */
lk_status lk_lbm_take_survey(lk_lbm *lbm, lk_lbm_survey *survey, lk_error *err);

/* LK_ERR_CHECK, with the step and the cell, unless every leaf is finite, has a density from 0.5 to
 * 1.5 and a Mach number of at most 0.2. */
lk_status lk_lbm_check_health(lk_lbm *lbm, lk_error *err);

/* The first of those three alone. */
lk_status lk_lbm_check_finite(lk_lbm *lbm, lk_error *err);

/* Adds all that a solver of the same case needs to go on to the same bits: the stored levels,
 * "clock" (the step count and each level's current buffer) and, if there are bodies, "force". */
lk_status lk_lbm_snapshot(lk_lbm *lbm, lk_arrays *out, lk_error *err);

/* A snapshot that does not fit is refused and changes nothing. Other arrays in it are ignored. */
lk_status lk_lbm_restore(lk_lbm *lbm, const lk_arrays *snapshot, lk_error *err);

/* A stepper that shows raw storage and the forces. Its `destroy` destroys `lbm`. */
lk_stepper lk_lbm_stepper(lk_lbm *lbm);

LK_END_API
#endif
