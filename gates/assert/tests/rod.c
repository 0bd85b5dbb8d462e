#include "rod.h"

#include <lockstep/assert.h>

#include <cuda.h>
#include <stdlib.h>

const int rod_rate = 3;

static const char ptx[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n"
    ".visible .const .align 4 .u32 rate;\n"
    ".visible .entry _ZN4heat4stepEPiS0_(.param .u64 now, .param .u64 next) {\n"
    "  .reg .b64 %p; ld.param.u64 %p, [next]; st.global.u32 [%p], 1; ret;\n}\n";

typedef struct {
    rod_flaw flaw;
    CUcontext context;
    CUmodule module;
    CUfunction step;
    CUdeviceptr d_now, d_next;
} rod;

static lk_status checked(CUresult result, lk_error *err)
{
    return result == CUDA_SUCCESS ? LK_OK : lk_fail(err, LK_ERR_DEVICE, "CUDA error %d", result);
}

static lk_status set_up(rod *r, lk_error *err)
{
    CUdeviceptr d_rate, d_empty;
    LK_TRY(checked(cuInit(0), err));
    LK_TRY(checked(cuCtxCreate(&r->context, NULL, 0, 0), err));
    LK_TRY(checked(cuModuleLoadData(&r->module, ptx), err));
    LK_TRY(checked(cuModuleGetFunction(&r->step, r->module, "_ZN4heat4stepEPiS0_"), err));
    LK_TRY(checked(cuModuleGetGlobal(&d_rate, NULL, r->module, "rate"), err));
    for (int i = 0; i < (r->flaw == ROD_UPLOADS_TWICE ? 2 : 1); i++)
        LK_TRY(checked(cuMemcpyHtoD(d_rate, &rod_rate, sizeof rod_rate), err));
    if (r->flaw == ROD_HAS_AN_EMPTY_BUFFER)
        cuMemAlloc(&d_empty, 0);
    LK_TRY(checked(cuMemAlloc(&r->d_now, 4), err));
    return checked(cuMemAlloc(&r->d_next, 4), r->flaw == ROD_FAILS_IN_SILENCE ? NULL : err);
}

static lk_status step(rod *r, int number, lk_error *err)
{
    void *args[] = {&r->d_now, &r->d_next};
    CUstream stream = r->flaw == ROD_CHANGES_STREAM && number == 2 ? CU_STREAM_PER_THREAD : NULL;
    const CUresult launched = cuLaunchKernel(r->step, 1, 1, 1, 1, 1, 1, 0, stream, args, NULL);
    if (r->flaw != ROD_MISSES_A_SWAP || number != 1) {
        const CUdeviceptr d_old = r->d_now;
        r->d_now = r->d_next;
        r->d_next = d_old;
    }
    return r->flaw == ROD_IGNORES_A_LAUNCH ? LK_OK : checked(launched, err);
}

static void release_device(const rod *r, bool failed)
{
    if (r->d_now && r->flaw != ROD_LEAKS && !(failed && r->flaw == ROD_LEAKS_ON_FAILURE))
        cuMemFree(r->d_now);
    if (r->d_now && failed && r->flaw == ROD_FREES_TWICE_ON_FAILURE)
        cuMemFree(r->d_now);
    if (r->d_next)
        cuMemFree(r->d_next);
    if (r->module)
        cuModuleUnload(r->module);
    if (r->context)
        cuCtxDestroy(r->context);
}

lk_status rod_run(void *flaw, lk_error *err)
{
    static rod *volatile lost; /* in sight of the leak sanitizer, though not freed */
    rod *r = calloc(1, sizeof *r);
    if (!r)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for a rod");
    r->flaw = *(const rod_flaw *)flaw;
    lk_status status = set_up(r, err);
    for (int number = 0; number < 3 && status == LK_OK; number++)
        status = step(r, number, err);
    release_device(r, status != LK_OK);
    if (status != LK_OK && r->flaw == ROD_LEAKS_HOST_MEMORY_ON_FAILURE && !lost)
        lost = r;
    else
        free(r);
    return status;
}

const lk_mock *rod_recorded(rod_flaw flaw)
{
    const lk_mock *mock;
    lk_assert_ok(lk_mock_open(NULL, &mock, LK_ERR));
    lk_assert_ok(
        mock->reset(&(lk_mock_options){.record = true, .strict = true, .quiet = true}, LK_ERR));
    lk_assert_ok(rod_run(&flaw, LK_ERR));
    return mock;
}
