/* Loading the driver, and the life of a device's context and stream. */
#include "driver.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static lk_status load_driver(lk_device *device, lk_error *err)
{
#define LK_QUOTE(name) #name
#define LK_ENTRY(name) {LK_QUOTE(name), offsetof(lk_device, name)},
    static const struct {
        const char *name;
        size_t offset;
    } entries[] = {LK_DRIVER_CALLS(LK_ENTRY)};

    /* Never closed: the driver does not survive being unloaded. */
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "no NVIDIA driver is installed (%s)", dlerror());
    for (size_t i = 0; i < LK_COUNT(entries); i++) {
        void *address = dlsym(library, entries[i].name);
        if (!address)
            return lk_fail(err, LK_ERR_UNAVAILABLE,
                           "the CUDA driver lacks %s; Lockstep needs one for CUDA 13 or later",
                           entries[i].name);
        memcpy((char *)device + entries[i].offset, (const void *)&address, sizeof address);
    }
    Dl_info found;
    device->info.driver_file = dladdr((void *)device->cuInit, &found) ? found.dli_fname : "";
    return LK_OK;
}

static lk_status find_device(lk_device *device, int ordinal, lk_error *err)
{
    lk_device_info *info = &device->info;
    if (LK_DRIVER(device, err, cuInit, 0) != LK_OK)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "no usable GPU: %s", err->message);
    LK_TRY(LK_DRIVER(device, err, cuDeviceGetCount, &info->device_count));
    if (ordinal < 0 || ordinal >= info->device_count)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "there is no GPU %d: the driver has %d", ordinal,
                       info->device_count);
    info->ordinal = ordinal;
    LK_TRY(LK_DRIVER(device, err, cuDeviceGet, &device->handle, ordinal));
    const CUdevice handle = device->handle;
    LK_TRY(LK_DRIVER(device, err, cuDriverGetVersion, &info->driver_version));
    LK_TRY(LK_DRIVER(device, err, cuDeviceGetName, info->name, (int)sizeof info->name, handle));
    LK_TRY(LK_DRIVER(device, err, cuDeviceTotalMem, &info->memory_bytes, handle));
    LK_TRY(LK_DRIVER(device, err, cuDeviceGetAttribute, &info->major,
                     CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle));
    LK_TRY(LK_DRIVER(device, err, cuDeviceGetAttribute, &info->minor,
                     CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle));
    LK_TRY(LK_DRIVER(device, err, cuDeviceGetAttribute, &info->compute_mode,
                     CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, handle));
    int cache_bytes = 0;
    LK_TRY(LK_DRIVER(device, err, cuDeviceGetAttribute, &cache_bytes,
                     CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, handle));
    info->cache_bytes = (size_t)cache_bytes;
    return LK_DRIVER(device, err, cuDeviceGetAttribute, &info->multiprocessors,
                     CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, handle);
}

lk_status lk_device_query(int ordinal, lk_device_info *info, lk_error *err)
{
    lk_device device = {.whole = &device};
    lk_error cause;
    if (load_driver(&device, &cause) != LK_OK || find_device(&device, ordinal, &cause) != LK_OK)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "%s", cause.message);
    *info = device.info;
    return LK_OK;
}

static lk_status start(lk_device *device, int ordinal, lk_error *err)
{
    LK_TRY(load_driver(device, err));
    LK_TRY(find_device(device, ordinal, err));
    CUcontext context = NULL;
    LK_TRY(LK_DRIVER(device, err, cuDevicePrimaryCtxRetain, &context, device->handle));
    device->context = context;
    CUstream stream = NULL;
    LK_TRY(LK_DRIVER(device, err, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING));
    device->stream = stream;
    return LK_OK;
}

static _Thread_local lk_device *lent;

void lk_device_lend(lk_device *device)
{
    lent = device;
}

lk_status lk_device_open(int ordinal, lk_device **out, lk_error *err)
{
    if (lent && lent->info.ordinal == ordinal)
        return lk_device_share(lent, out, err);
    *out = NULL;
    lk_device *device = calloc(1, sizeof *device);
    if (!device)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a device");
    device->whole = device;
    lk_error cause;
    const lk_status status = start(device, ordinal, &cause);
    if (status != LK_OK) {
        lk_device_close(device);
        return lk_fail(err, status, "%s", cause.message);
    }
    *out = device;
    return LK_OK;
}

lk_status lk_device_share(lk_device *device, lk_device **out, lk_error *err)
{
    lk_device *share = *out = malloc(sizeof *share);
    if (!share)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a share of a device");
    *share = *device;
    share->owned = NULL;
    share->owned_count = share->owned_capacity = 0;
    share->timer = NULL;
    return LK_OK;
}

void lk_device_close(lk_device *device)
{
    if (!device)
        return;
    if (device->stream)
        lk_owned_release_all(device);
    if (device->stream && device == device->whole)
        device->cuStreamDestroy(device->stream);
    if (device->context && device == device->whole)
        device->cuDevicePrimaryCtxRelease(device->handle);
    free(device->timer);
    free(device->owned);
    free(device);
}

const lk_device_info *lk_device_describe(const lk_device *device)
{
    return &device->info;
}

lk_status lk_device_callback(lk_device *device, void (*function)(void *), void *data, lk_error *err)
{
    return LK_DRIVER(device, err, cuLaunchHostFunc, device->stream, function, data);
}

lk_status lk_device_profiler(lk_device *device, bool on, lk_error *err)
{
    return on ? LK_DRIVER(device, err, cuProfilerStart, )
              : LK_DRIVER(device, err, cuProfilerStop, );
}
