/* The fused schedule: dense planes with no halos, several steps a pass where it can, and graphs. */
#pragma once

#include "host/store.h"

/* Steps are taken in batches of at most this many. A step's place in its batch says where it finds
 * its inflow and leaves its links' momentum, so one graph serves for every full batch. */
enum { BATCH = 48 };
_Static_assert(BATCH % (2 * DEPTH) == 0 && BATCH % (2 * CACHED_DEPTH) == 0 &&
                   BATCH % (2 * LONG_DEPTH) == 0,
               "a batch must end in the buffer in which it starts");

/* A pass of several steps over the root level. */
typedef struct {
    unsigned depth;
    lk_kernel march;
    int march_rows; /* that one warp completes */
    lk_device_ptr d_fixup_boxes;
    unsigned fixup_count;
} deep_pass;

/* For a caller that reads the force after every step: that of the next is formed ahead of the step,
 * in host memory. */
typedef struct {
    lk_kernel kernel;
    lk_device_ptr row; /* pinned: one row of a history */
    lk_mark written;
    uint64_t last_read; /* the clock at the last reading */
    bool wanted;        /* that came one step after the one before, and no step has followed */
    bool current;       /* `row` is that of the last step */
} force_foresight;

typedef struct {
    lbm_store store;
    lk_kernel single, enter, leave, fixup, force;
    level_rules rules[LK_LBM_MAX_LEVELS]; /* as for the first step of a batch */

    deep_pass passes[2]; /* shallowest first; none if the patch leaves no room */
    size_t pass_count;
    force_foresight foresight;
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

static inline int strip_count(const lk_lbm_case *setup, const deep_pass *pass)
{
    const int strip = WARP_COLUMNS - 2 * (int)pass->depth;
    return (even_width(setup) + strip - 1) / strip;
}
