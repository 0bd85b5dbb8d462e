/* Solvers on a device. A program that uses only the oracle does not link the kernels. */
#include "front.h"

extern const unsigned char lk_lbm_kernels_fp32[], lk_lbm_kernels_fp64[];
extern const unsigned long lk_lbm_kernels_fp32_size, lk_lbm_kernels_fp64_size;

const void *lk_lbm_kernel_image(lk_dtype precision, size_t *bytes)
{
    const bool single = precision == LK_FLOAT32;
    if (bytes)
        *bytes = single ? lk_lbm_kernels_fp32_size : lk_lbm_kernels_fp64_size;
    return single ? lk_lbm_kernels_fp32 : lk_lbm_kernels_fp64;
}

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
