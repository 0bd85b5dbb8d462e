/* Queries of devices. */
#include "driver/api/enter.h"
#include "driver/state/context.h"
#include "driver/state/device.h"

#include <stdio.h>
#include <strings.h>

CUresult cuDeviceGetCount(int *count)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_VALID(count);
    *count = (int)lk_driver.settings.devices;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_VALID(device);
    LK_CHECK(lk_device_check(ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_VALID(name && length > 0);
    LK_CHECK(lk_device_check(device));
    (void)snprintf(name, (size_t)length, "Lockstep mock");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_VALID(uuid);
    LK_CHECK(lk_device_check(device));
    *uuid = lk_device_uuid(device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_VALID(bytes);
    LK_CHECK(lk_device_check(device));
    *bytes = lk_driver.settings.device_memory;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_CHECK(lk_device_check(device));
    LK_VALID(value && attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    *value = lk_device_attribute(attribute, device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_CHECK(cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

CUresult cuDeviceGetPCIBusId(char *id, int length, CUdevice device)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_VALID(id && length > 0);
    LK_CHECK(lk_device_check(device));
    (void)snprintf(id, (size_t)length, "0000:%02X:00.0",
                   (unsigned)lk_device_attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, device));
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetByPCIBusId(CUdevice *device, const char *id)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_VALID(device && id);
    for (CUdevice each = 0; each < (int)lk_driver.settings.devices; each++) {
        char own[16];
        LK_CHECK(cuDeviceGetPCIBusId(own, sizeof own, each));
        if (strcasestr(id, strchr(own, ':') + 1)) {
            *device = each;
            return CUDA_SUCCESS;
        }
    }
    return lk_refuse(CUDA_ERROR_INVALID_DEVICE);
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_VALID(can);
    LK_CHECK(lk_device_check(device));
    LK_CHECK(lk_device_check(peer));
    *can = device != peer;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute attribute, CUdevice device,
                                 CUdevice peer)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_CHECK(cuDeviceCanAccessPeer(value, device, peer));
    LK_REQUIRE(device != peer, CUDA_ERROR_INVALID_DEVICE);
    *value = attribute == CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED ||
             attribute == CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED;
    return CUDA_SUCCESS;
}

static CUresult set_peer_access(CUcontext handle, bool enabled)
{
    lk_context *context = lk_context_current();
    const lk_context *peer = lk_object_find(handle, LK_CONTEXT);
    LK_REQUIRE(peer, CUDA_ERROR_INVALID_CONTEXT);
    LK_REQUIRE(peer->device != context->device, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
    const uint32_t bit = 1U << peer->device;
    LK_REQUIRE(!(context->peers & bit) == enabled, enabled ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED
                                                           : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
    context->peers ^= bit;
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    LK_VALID(flags == 0);
    return set_peer_access(peer, true);
}

CUresult cuCtxDisablePeerAccess(CUcontext peer)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_CONTEXT);
    return set_peer_access(peer, false);
}
