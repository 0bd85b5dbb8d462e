/* The fused schedule: dense planes with no halos, DEPTH steps a pass where it can, and graphs. */
#pragma once

#include "host/store.h"

/* Steps are taken in batches of at most this many. A step's place in its batch says where it finds
 * its inflow and leaves its links' momentum, so one graph serves for every full batch. */
enum { BATCH = 16 * DEPTH };

typedef struct {
    lbm_store store;
    lk_kernel single, enter, leave, march, fixup, force;
    level_rules rules[LK_LBM_MAX_LEVELS]; /* as for the first step of a batch */

    bool deep;      /* false if the patch leaves no room for deep passes */
    int march_rows; /* that one warp completes */
    lk_device_ptr d_fixup_boxes;
    unsigned fixup_count;
    level_view windows[2]; /* the root cells round the patch, between the steps of a deep pass */

    unsigned taken;        /* steps of the present batch */
    double inflow[BATCH];  /* as on the device */
    lk_graph graphs[2][2]; /* of a full batch, by each level's current buffer */
} fused_engine;

/* The engine's `step` and `forces`. */
lk_status lk_lbm_fused_step(lk_lbm_engine *engine, uint64_t steps, lk_error *err);
lk_status lk_lbm_fused_forces(lk_lbm_engine *engine, uint64_t first, uint64_t steps,
                              lk_lbm_force *forces, lk_error *err);

/* The root cells that must be right, `steps_left` steps before the end of a deep pass, for those
 * that the patch reaches in the pass to be right at its end. */
static inline lk_lbm_box window_of(const lk_lbm_case *setup, int steps_left)
{
    return lk_lbm_grow(setup->patch, DEPTH + steps_left);
}

static inline int even_width(const lk_lbm_case *setup)
{
    return setup->nx + setup->nx % 2;
}

static inline int strip_count(const lk_lbm_case *setup)
{
    return (even_width(setup) + STRIP - 1) / STRIP;
}
