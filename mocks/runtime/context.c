#include "context.h"

enum { MOST_DEVICES = 16 };

static CUcontext primaries[MOST_DEVICES]; /* guarded by the driver's lock */

static int device_of_primary(CUcontext context)
{
    for (int device = 0; device < MOST_DEVICES; device++)
        if (primaries[device] == context)
            return device;
    return -1;
}

static bool is_active(int device)
{
    unsigned flags = 0;
    int active = 0;
    return primaries[device] &&
           cuDevicePrimaryCtxGetState(device, &flags, &active) == CUDA_SUCCESS && active;
}

int lk_runtime_device(void)
{
    CUcontext current = NULL;
    if (cuCtxGetCurrent(&current) != CUDA_SUCCESS || !current)
        return 0;
    CUdevice device = device_of_primary(current);
    return device >= 0 || cuCtxGetDevice(&device) == CUDA_SUCCESS ? device : 0;
}

int lk_runtime_check_device(int device)
{
    int count = 0;
    TRY(cuDeviceGetCount(&count));
    return device >= 0 && device < count && device < MOST_DEVICES ? cudaSuccess
                                                                  : cudaErrorInvalidDevice;
}

int lk_runtime_primary_context(int device, CUcontext *context)
{
    TRY(lk_runtime_check_device(device));
    if (!is_active(device)) {
        /* A reset leaves the context retained; the runtime holds it only once. */
        const bool held = primaries[device];
        if (cuDevicePrimaryCtxRetain(&primaries[device], device) != CUDA_SUCCESS)
            return cudaErrorDevicesUnavailable;
        if (held)
            cuDevicePrimaryCtxRelease(device);
    }
    *context = primaries[device];
    return cudaSuccess;
}

int lk_runtime_use_device(int device)
{
    CUcontext context;
    TRY(lk_runtime_primary_context(device, &context));
    return (int)cuCtxSetCurrent(context);
}

int lk_runtime_use_some_context(void)
{
    CUcontext current = NULL;
    TRY(cuCtxGetCurrent(&current));
    if (!current)
        return lk_runtime_use_device(0);
    const int device = device_of_primary(current);
    return device < 0 || is_active(device) ? cudaSuccess : lk_runtime_use_device(device);
}
