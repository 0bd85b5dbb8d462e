/* The inside of an lk_device: the driver's entry points and the list of what the device owns. */
#pragma once

#include <lockstep/device.h>

#include <cuda.h>
#include <cudaProfiler.h>

/* cuda.h turns these names into their current versions, such as cuMemAlloc_v2. */
/* clang-format off */
#define LK_DRIVER_CALLS(X) \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuDeviceGet) X(cuDeviceGetCount) \
    X(cuDeviceGetName) X(cuDeviceGetAttribute) X(cuDeviceTotalMem) X(cuDevicePrimaryCtxRetain) \
    X(cuDevicePrimaryCtxRelease) X(cuCtxSetCurrent) X(cuCtxGetCurrent) X(cuStreamCreate) \
    X(cuStreamDestroy) X(cuStreamSynchronize) X(cuLaunchHostFunc) X(cuProfilerStart) \
    X(cuProfilerStop) X(cuMemGetInfo) X(cuMemAlloc) X(cuMemAllocManaged) X(cuMemAllocHost) \
    X(cuMemFree) X(cuMemFreeHost) X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpyDtoDAsync) \
    X(cuMemsetD8Async) X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) \
    X(cuModuleGetGlobal) X(cuFuncSetAttribute) X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
    X(cuLaunchKernel) X(cuLaunchCooperativeKernel) X(cuStreamBeginCapture) X(cuStreamEndCapture) \
    X(cuGraphInstantiateWithFlags) X(cuGraphLaunch) X(cuGraphDestroy) X(cuGraphExecDestroy) \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventElapsedTime) \
    X(cuEventSynchronize)
/* clang-format on */

typedef enum { OWNED_MEMORY, OWNED_PINNED, OWNED_MODULE, OWNED_GRAPH, OWNED_EVENT } owned_kind;

typedef struct {
    owned_kind kind;
    uint64_t handle;
    size_t size; /* bytes of memory, launches in a graph, or the address of a module's image */
} owned;

typedef struct kernel_timer kernel_timer;

struct lk_device {
#define LK_DECLARE_CALL(name) __typeof__(name) *(name);
    LK_DRIVER_CALLS(LK_DECLARE_CALL)
#undef LK_DECLARE_CALL
    lk_device_info info;
    CUdevice handle;
    CUcontext context;
    CUstream stream;
    owned *owned;
    size_t owned_count, owned_capacity;
    /* The device that was opened: this one, unless it is a share. Only it uses the rest. */
    lk_device *whole;
    bool idle; /* no call was made since the stream was last waited for */
    size_t allocated;
    uint64_t launches;
    bool timing;
    kernel_timer *timer;
};

/* Turns the result of the driver's `call` into a status. */
lk_status lk_driver_check(const lk_device *device, CUresult result, const char *call,
                          lk_error *err);

/* Makes the device's context the thread's current one: another device, or the caller's own CUDA
 * code, may have replaced it. */
CUresult lk_driver_enter(const lk_device *device);

/* Makes a driver call in the device's context and yields its status. */
#define LK_DRIVER(device, err, call, ...)                                                          \
    lk_driver_check(device, lk_driver_enter(device) ?: (device)->call(__VA_ARGS__), #call, err)

/* Takes over `item`. If it cannot be listed, it is released at once. */
lk_status lk_owned_add(lk_device *device, owned item, lk_error *err);
const owned *lk_owned_find(const lk_device *device, uint64_t handle);

/* Waits for the stream, if that may still use it, then releases the item. */
void lk_owned_release(lk_device *device, uint64_t handle);
void lk_owned_release_all(lk_device *device);

/* Put an event before and after a launch. */
lk_status lk_timer_start(lk_device *device, const lk_kernel *kernel, lk_error *err);
lk_status lk_timer_stop(lk_device *device, lk_error *err);
