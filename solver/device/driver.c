/* The way of every driver call. */
#include "driver.h"

lk_status lk_driver_check(const lk_device *device, CUresult result, const char *call, lk_error *err)
{
    if (result == CUDA_SUCCESS)
        return LK_OK;
    const char *name = NULL;
    if (device->cuGetErrorName(result, &name) != CUDA_SUCCESS)
        name = "an unknown error";
    const lk_status status = result == CUDA_ERROR_OUT_OF_MEMORY ? LK_ERR_MEMORY : LK_ERR_DEVICE;
    return lk_fail(err, status, "%s failed with %s (%d)", call, name, (int)result);
}

CUresult lk_driver_enter(const lk_device *device)
{
    CUcontext current = NULL;
    device->whole->idle = false;
    if (!device->context ||
        (device->cuCtxGetCurrent(&current) == CUDA_SUCCESS && current == device->context))
        return CUDA_SUCCESS;
    return device->cuCtxSetCurrent(device->context);
}

lk_status lk_device_sync(lk_device *device, lk_error *err)
{
    LK_TRY(LK_DRIVER(device, err, cuStreamSynchronize, device->stream));
    device->whole->idle = true;
    return LK_OK;
}
