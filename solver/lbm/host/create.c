/* Solvers on a device. A program that uses only the oracle does not link the kernels. */
#include "front.h"

static lk_status create(lk_device *device, const lk_lbm_case *setup, const lk_lbm_plan *plan,
                        lk_lbm **out, lk_error *err)
{
    *out = NULL;
    if (plan && setup->schedule == LK_LBM_FUSED)
        return lk_fail(err, LK_ERR_ARGUMENT, "schedule: only the staged schedule has a plan");
    lk_lbm *lbm = NULL;
    LK_TRY(lk_lbm_begin(setup, &lbm, err));
    const lk_status status = setup->schedule == LK_LBM_FUSED
                                 ? lk_lbm_fused(device, &lbm->setup, &lbm->engine, err)
                                 : lk_lbm_staged(device, &lbm->setup, plan, &lbm->engine, err);
    return lk_lbm_publish(lbm, status, out);
}

lk_status lk_lbm_create(const lk_lbm_case *setup, lk_lbm **out, lk_error *err)
{
    return create(NULL, setup, NULL, out, err);
}

lk_status lk_lbm_create_on(lk_device *device, const lk_lbm_case *setup, lk_lbm **out, lk_error *err)
{
    return create(device, setup, NULL, out, err);
}

lk_status lk_lbm_create_planned(const lk_lbm_case *setup, const lk_lbm_plan *plan, lk_lbm **out,
                                lk_error *err)
{
    return create(NULL, setup, plan, out, err);
}
