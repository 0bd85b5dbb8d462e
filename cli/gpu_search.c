#include "gpu_search.h"

lk_status lk_find_gpu(bool required, const lk_invocation *call, lk_device_choice *gpu,
                      lk_error *err)
{
    lk_error why;
    if (lk_resolve_device(LK_TARGET_GPU, gpu, &why) == LK_OK) {
        lk_result_device(call->result, gpu);
        return LK_OK;
    }
    *gpu = (lk_device_choice){0};
    if (required)
        return lk_fail(err, why.status, "%s", why.message);
    lk_result_allow_skip(call->result);
    lk_result_check(call->result, call->operands[0], LK_SKIP, "%s", why.message);
    return LK_OK;
}
