/* The inside of an lk_lbm: what stands between a caller and an engine. */
#pragma once

#include <lockstep/lbm_plan.h>

typedef enum { LBM_EMPTY, LBM_READY, LBM_DAMAGED } lbm_condition;

struct lk_lbm {
    lk_lbm_case setup;
    lk_lbm_engine *engine;
    lbm_condition condition;
    uint64_t loaded_at;                           /* the clock when the state was set */
    lk_lbm_force loaded_force[LK_LBM_MAX_BODIES]; /* and the force of the step before */
};

/* Checks the case and makes an lk_lbm that has no engine yet. */
lk_status lk_lbm_begin(const lk_lbm_case *setup, lk_lbm **out, lk_error *err);

/* Gives the caller `lbm` if `status`, that of making its engine, is LK_OK; else destroys it. */
lk_status lk_lbm_publish(lk_lbm *lbm, lk_status status, lk_lbm **out);

/* Refuses a solver that is damaged, and unless `may_be_empty` one that has no state. */
lk_status lk_lbm_usable(const lk_lbm *lbm, bool may_be_empty, lk_error *err);

/* Passes on the status of an engine's call, and remembers a failure. */
lk_status lk_lbm_watch(lk_lbm *lbm, lk_status status);

/* Adds the array "force", as [body][x, y, torque], if there are bodies. */
lk_status lk_lbm_add_force(lk_lbm *lbm, lk_arrays *out, lk_error *err);

/* The engines on a share of `device`, or with NULL on device 0. A NULL `plan` is the case's own. */
lk_status lk_lbm_staged(lk_device *device, const lk_lbm_case *setup, const lk_lbm_plan *plan,
                        lk_lbm_engine **out, lk_error *err);
lk_status lk_lbm_fused(lk_device *device, const lk_lbm_case *setup, lk_lbm_engine **out,
                       lk_error *err);
