/* Contexts, primary and otherwise, and their settings. */
#include "driver/work/contexts.h"
#include "driver/api/enter.h"
#include "driver/state/capture.h"
#include "driver/state/device.h"
#include "driver/state/pool.h"
#include "driver/state/record.h"
#include "driver/state/shutdown.h"

enum { MAX_STACK_BYTES = 512 << 10 };

static CUresult find_primary(CUdevice device, lk_context **out)
{
    LK_CHECK(lk_device_check(device));
    if (!lk_driver.primaries[device])
        lk_driver.primaries[device] = lk_context_create(device, true);
    *out = lk_driver.primaries[device];
    return CUDA_SUCCESS;
}

static bool are_context_flags(unsigned flags)
{
    const unsigned schedule = flags & CU_CTX_SCHED_MASK;
    return !(flags & ~(unsigned)CU_CTX_FLAGS_MASK) && !(schedule & (schedule - 1));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice device)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    lk_context *context = NULL;
    LK_VALID(out);
    LK_CHECK(find_primary(device, &context));
    if (!context->active)
        LK_CHECK(lk_context_may_start(device));
    lk_context_activate(context);
    context->references++;
    *out = context->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    lk_context *context = NULL;
    LK_CHECK(find_primary(device, &context));
    LK_REQUIRE(context->references > 0, CUDA_ERROR_INVALID_CONTEXT);
    if (--context->references == 0)
        lk_context_end(context);
    return lk_shutdown_check();
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    lk_context *context = NULL;
    LK_CHECK(find_primary(device, &context));
    lk_context_end(context);
    context->flags = 0;
    return lk_shutdown_check();
}

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_context *context = NULL;
    LK_CHECK(find_primary(device, &context));
    LK_VALID(are_context_flags(flags));
    context->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_context *context = NULL;
    LK_CHECK(find_primary(device, &context));
    LK_VALID(flags && active);
    *flags = context->flags;
    *active = context->active;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v4(CUcontext *out, CUctxCreateParams *params, unsigned flags, CUdevice device)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    LK_CHECK(lk_device_check(device));
    LK_VALID(out && are_context_flags(flags));
    if (params && (params->numExecAffinityParams || params->cigParams))
        return lk_refuse_unsupported("affinity or graphics parameters");
    LK_CHECK(lk_context_may_start(device));
    lk_context *context = lk_context_create(device, false);
    LK_CHECK(lk_context_push(context));
    lk_context_activate(context);
    context->flags = flags;
    context->references = 1;
    lk_object_entrust(&context->object);
    *out = context->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuCtxDestroy_v2(CUcontext handle)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    lk_context *context = NULL;
    LK_VALID(handle);
    LK_CHECK(lk_context_find(handle, &context));
    LK_REQUIRE(!context->primary, CUDA_ERROR_INVALID_CONTEXT);
    LK_REQUIRE(context->active, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    lk_context_end(context);
    if (lk_context_current() == context)
        lk_context_pop();
    return lk_shutdown_check();
}

CUresult cuCtxAttach(CUcontext *out, unsigned flags)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    LK_VALID(out && flags == 0);
    lk_context_current()->references++;
    *out = lk_context_current()->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuCtxDetach(CUcontext handle)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    lk_context *context = lk_context_current();
    LK_REQUIRE(context && context->object.handle == handle && context->references > 0,
               CUDA_ERROR_INVALID_CONTEXT);
    if (--context->references == 0) {
        lk_context_end(context);
        lk_context_pop();
    }
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_context *context = NULL;
    LK_VALID(handle);
    LK_CHECK(lk_context_find(handle, &context));
    return lk_context_push(context);
}

CUresult cuCtxPopCurrent_v2(CUcontext *out)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    const lk_context *context = lk_context_pop();
    LK_REQUIRE(context, CUDA_ERROR_INVALID_CONTEXT);
    if (out)
        *out = context->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_context *context = NULL;
    if (handle)
        LK_CHECK(lk_context_find(handle, &context));
    lk_context_pop();
    return context ? lk_context_push(context) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *out)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_VALID(out);
    *out = lk_context_current() ? lk_context_current()->object.handle : NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice_v2(CUdevice *device, CUcontext handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_context *context = NULL;
    LK_CHECK(lk_context_find(handle, &context));
    LK_REQUIRE(context->active, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    LK_VALID(device);
    *device = context->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long *id)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_context *context = NULL;
    LK_CHECK(lk_context_find(handle, &context));
    LK_VALID(id);
    *id = context->object.number;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetApiVersion(CUcontext handle, unsigned *version)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_context *context = NULL;
    LK_CHECK(lk_context_find(handle, &context));
    LK_VALID(version);
    *version = 3020;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize_v2(CUcontext handle)
{
    LK_ENTER(LK_CALL_SYNC, LK_NEEDS_INIT);
    lk_context *context = NULL;
    LK_CHECK(lk_context_find(handle, &context));
    LK_CHECK(lk_context_check(context));
    LK_CHECK(lk_capture_check_context(context));
    LK_CHECK(lk_context_wait(context));
    lk_pools_release();
    lk_record_order(LK_OP_SYNC, LK_MOCK_NO_STREAM, 0);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetFlags(unsigned *flags)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    LK_VALID(flags);
    *flags = lk_context_current()->flags;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetFlags(unsigned flags)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    LK_VALID(are_context_flags(flags));
    lk_context_current()->flags = flags;
    return CUDA_SUCCESS;
}

static CUresult check_limit(CUlimit limit)
{
    LK_VALID(limit < CU_LIMIT_MAX);
    LK_REQUIRE(limit != CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH ||
                   lk_driver.settings.compute_capability < 90,
               CUDA_ERROR_UNSUPPORTED_LIMIT);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    LK_VALID(value);
    LK_CHECK(check_limit(limit));
    *value = lk_context_current()->limits[limit];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    LK_CHECK(check_limit(limit));
    lk_context *context = lk_context_current();
    LK_VALID(limit != CU_LIMIT_STACK_SIZE || value <= MAX_STACK_BYTES);
    if (limit == CU_LIMIT_MALLOC_HEAP_SIZE && context->heap_is_fixed) {
        lk_explain("a kernel has already used the heap");
        return lk_refuse(CUDA_ERROR_INVALID_VALUE);
    }
    context->limits[limit] = value;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCacheConfig(CUfunc_cache *config)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    LK_VALID(config);
    *config = lk_context_current()->cache_config;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCacheConfig(CUfunc_cache config)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    LK_VALID(config <= CU_FUNC_CACHE_PREFER_EQUAL);
    lk_context_current()->cache_config = config;
    return CUDA_SUCCESS;
}

/* Banks have one width on every device that the toolkit supports. */
CUresult cuCtxGetSharedMemConfig(CUsharedconfig *config)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    LK_VALID(config);
    *config = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetSharedMemConfig(CUsharedconfig config)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    LK_VALID(config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    if (least)
        *least = 0;
    if (greatest)
        *greatest = LK_GREATEST_PRIORITY;
    return CUDA_SUCCESS;
}

CUresult cuCtxResetPersistingL2Cache(void)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    return CUDA_SUCCESS;
}

CUresult cuProfilerStart(void)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    lk_record_profiler("start");
    return CUDA_SUCCESS;
}

CUresult cuProfilerStop(void)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    lk_record_profiler("stop");
    return CUDA_SUCCESS;
}
