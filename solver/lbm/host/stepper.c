#include "front.h"

static lk_status step(void *lbm, uint64_t steps, lk_error *err)
{
    return lk_lbm_step(lbm, steps, err);
}

static lk_status read_state(void *lbm, lk_arrays *state, lk_error *err)
{
    LK_TRY(lk_lbm_download_raw(lbm, state, err));
    return lk_lbm_add_force(lbm, state, err);
}

static lk_status check_finite(void *lbm, lk_error *err)
{
    return lk_lbm_check_finite(lbm, err);
}

static void destroy(void *lbm)
{
    lk_lbm_destroy(lbm);
}

lk_stepper lk_lbm_stepper(lk_lbm *lbm)
{
    return (lk_stepper){lbm, step, read_state, check_finite, destroy};
}
