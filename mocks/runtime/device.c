/* The choice and the settings of devices. */
#include "context.h"
#include "shutdown.h"

static int answer(int *out, int value)
{
    if (!out)
        return cudaErrorInvalidValue;
    *out = value;
    return cudaSuccess;
}

static int get_flags(unsigned *flags)
{
    int active;
    CUcontext current = NULL;
    TRY(cuCtxGetCurrent(&current));
    TRY(current ? cuCtxGetFlags(flags) : cuDevicePrimaryCtxGetState(0, flags, &active));
    *flags |= cudaDeviceMapHost;
    return cudaSuccess;
}

static int set_flags(int device, unsigned flags)
{
    return (int)cuDevicePrimaryCtxSetFlags(device, flags & ~(unsigned)cudaDeviceMapHost);
}

static int init_device(int device, unsigned device_flags, unsigned flags)
{
    CUcontext context;
    TRY(lk_runtime_primary_context(device, &context));
    return flags & cudaInitDeviceFlagsAreValid ? set_flags(device, device_flags) : cudaSuccess;
}

static int set_valid_devices(const int *devices, int count)
{
    if (count < 0 || (count && !devices))
        return cudaErrorInvalidValue;
    for (int i = 0; i < count; i++)
        TRY(lk_runtime_check_device(devices[i]));
    CUcontext current = NULL;
    TRY(cuCtxGetCurrent(&current));
    return count && !current ? lk_runtime_use_device(devices[0]) : cudaSuccess;
}

static int enable_peer(int peer, unsigned flags)
{
    CUcontext context;
    TRY(lk_runtime_primary_context(peer, &context));
    return (int)cuCtxEnablePeerAccess(context, flags);
}

static int disable_peer(int peer)
{
    CUcontext context;
    TRY(lk_runtime_primary_context(peer, &context));
    return peer == lk_runtime_device() ? cudaErrorPeerAccessNotEnabled
                                       : (int)cuCtxDisablePeerAccess(context);
}

cudaError_t cudaDeviceReset(void)
{
    const int refusal = lk_runtime_enter("cudaDeviceReset", LK_CALL_RELEASE, false);
    return lk_runtime_leave(refusal ? refusal : (int)cuDevicePrimaryCtxReset(lk_runtime_device()));
}

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   enum cudaChannelFormatKind f)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, f};
}

/* These need no device, and answer even after the runtime has shut down. */
static cudaError_t give_version(const char *call, int *version)
{
    lk_runtime_wake();
    lockstep_mock_enter(call, LK_CALL_QUERY);
    const int result = (int)cuDriverGetVersion(version);
    return result ? lk_runtime_leave(result) : (cudaError_t)lockstep_mock_leave(cudaSuccess);
}

cudaError_t cudaDriverGetVersion(int *version)
{
    return give_version("cudaDriverGetVersion", version);
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    return give_version("cudaRuntimeGetVersion", version);
}

DEVICE_ENTRY(cudaGetDeviceCount, (int *count), cuDeviceGetCount(count))
DEVICE_ENTRY(cudaGetDevice, (int *device), answer(device, lk_runtime_device()))
DEVICE_ENTRY(cudaSetDevice, (int device), lk_runtime_use_device(device))
DEVICE_ENTRY(cudaInitDevice, (int device, unsigned device_flags, unsigned flags),
             init_device(device, device_flags, flags))
DEVICE_ENTRY(cudaChooseDevice, (int *device, const struct cudaDeviceProp *wanted),
             wanted ? answer(device, 0) : cudaErrorInvalidValue)
DEVICE_ENTRY(cudaSetValidDevices, (int *devices, int count), set_valid_devices(devices, count))
DEVICE_ENTRY(cudaSetDeviceFlags, (unsigned flags), set_flags(lk_runtime_device(), flags))
DEVICE_ENTRY(cudaGetDeviceFlags, (unsigned *flags),
             flags ? get_flags(flags) : cudaErrorInvalidValue)
DEVICE_ENTRY(cudaDeviceGetAttribute, (int *value, enum cudaDeviceAttr id, int device),
             cuDeviceGetAttribute(value, (CUdevice_attribute)id, device))
DEVICE_ENTRY(cudaDeviceGetPCIBusId, (char *text, int size, int device),
             cuDeviceGetPCIBusId(text, size, device))
DEVICE_ENTRY(cudaDeviceGetByPCIBusId, (int *device, const char *text),
             cuDeviceGetByPCIBusId(device, text))
DEVICE_ENTRY(cudaDeviceCanAccessPeer, (int *can, int device, int peer),
             cuDeviceCanAccessPeer(can, device, peer))
DEVICE_ENTRY(cudaDeviceGetP2PAttribute, (int *value, enum cudaDeviceP2PAttr id, int from, int to),
             cuDeviceGetP2PAttribute(value, (CUdevice_P2PAttribute)id, from, to))

ENTRY(QUERY, cudaDeviceEnablePeerAccess, (int peer, unsigned flags), enable_peer(peer, flags))
ENTRY(QUERY, cudaDeviceDisablePeerAccess, (int peer), disable_peer(peer))
ENTRY(SYNC, cudaDeviceSynchronize, (void), cuCtxSynchronize())
ENTRY(QUERY, cudaDeviceSetLimit, (enum cudaLimit id, size_t value),
      cuCtxSetLimit((CUlimit)id, value))
ENTRY(QUERY, cudaDeviceGetLimit, (size_t *value, enum cudaLimit id),
      cuCtxGetLimit(value, (CUlimit)id))
ENTRY(QUERY, cudaDeviceSetCacheConfig, (enum cudaFuncCache choice),
      cuCtxSetCacheConfig((CUfunc_cache)choice))
ENTRY(QUERY, cudaDeviceGetCacheConfig, (enum cudaFuncCache * choice),
      cuCtxGetCacheConfig((CUfunc_cache *)choice))
ENTRY(QUERY, cudaDeviceSetSharedMemConfig, (enum cudaSharedMemConfig choice),
      cuCtxSetSharedMemConfig((CUsharedconfig)choice))
ENTRY(QUERY, cudaDeviceGetSharedMemConfig, (enum cudaSharedMemConfig * choice),
      cuCtxGetSharedMemConfig((CUsharedconfig *)choice))
ENTRY(QUERY, cudaDeviceGetStreamPriorityRange, (int *least, int *greatest),
      cuCtxGetStreamPriorityRange(least, greatest))
ENTRY(QUERY, cudaCtxResetPersistingL2Cache, (void), cuCtxResetPersistingL2Cache())
ENTRY(QUERY, cudaProfilerStart, (void), cuProfilerStart())
ENTRY(QUERY, cudaProfilerStop, (void), cuProfilerStop())
