#include "driver.h"

static lk_status allocate(lk_device *device, lk_memory_kind kind, size_t bytes,
                          CUdeviceptr *address, lk_error *err)
{
    if (kind == LK_MEMORY_DEVICE)
        return LK_DRIVER(device, err, cuMemAlloc, address, bytes);
    if (kind == LK_MEMORY_MANAGED) {
        /* The driver lets managed memory outgrow the device, and then crawls. */
        LK_TRY(lk_device_require(device, bytes, "managed memory", err));
        return LK_DRIVER(device, err, cuMemAllocManaged, address, bytes, CU_MEM_ATTACH_GLOBAL);
    }
    void *host = NULL;
    LK_TRY(LK_DRIVER(device, err, cuMemAllocHost, &host, bytes));
    *address = (uintptr_t)host;
    return LK_OK;
}

lk_status lk_device_alloc(lk_device *device, lk_memory_kind kind, size_t bytes, lk_device_ptr *out,
                          lk_error *err)
{
    *out = 0;
    if (!bytes)
        return lk_fail(err, LK_ERR_ARGUMENT, "cannot allocate an empty buffer");
    CUdeviceptr address = 0;
    const lk_status status = allocate(device, kind, bytes, &address, err);
    if (status != LK_OK) {
        lk_error_prefix(err, "allocating %zu bytes", bytes);
        return status;
    }
    const owned item = {kind == LK_MEMORY_PINNED ? OWNED_PINNED : OWNED_MEMORY, address, bytes};
    LK_TRY(lk_owned_add(device, item, err));
    *out = address;
    return LK_OK;
}

void lk_device_free(lk_device *device, lk_device_ptr *buffer)
{
    if (*buffer)
        lk_owned_release(device, *buffer);
    *buffer = 0;
}

size_t lk_device_allocated(const lk_device *device)
{
    return device->whole->allocated;
}

lk_status lk_device_require(lk_device *device, size_t bytes, const char *what, lk_error *err)
{
    size_t available = 0, total = 0;
    LK_TRY(LK_DRIVER(device, err, cuMemGetInfo, &available, &total));
    if (bytes > available)
        return lk_fail(err, LK_ERR_MEMORY, "%s needs %.2f GiB, and %s has %.2f GiB free", what,
                       (double)bytes * 0x1p-30, device->info.name, (double)available * 0x1p-30);
    return LK_OK;
}

lk_status lk_device_upload(lk_device *device, lk_device_ptr to, const void *host, size_t bytes,
                           lk_error *err)
{
    return LK_DRIVER(device, err, cuMemcpyHtoDAsync, to, host, bytes, device->stream);
}

lk_status lk_device_alloc_from(lk_device *device, const void *host, size_t bytes,
                               lk_device_ptr *out, lk_error *err)
{
    *out = 0;
    if (!bytes)
        return LK_OK;
    LK_TRY(lk_device_alloc(device, LK_MEMORY_DEVICE, bytes, out, err));
    return lk_device_upload(device, *out, host, bytes, err);
}

lk_status lk_device_download(lk_device *device, void *host, lk_device_ptr from, size_t bytes,
                             lk_error *err)
{
    LK_TRY(LK_DRIVER(device, err, cuMemcpyDtoHAsync, host, from, bytes, device->stream));
    return lk_device_sync(device, err);
}

lk_status lk_device_copy(lk_device *device, lk_device_ptr to, lk_device_ptr from, size_t bytes,
                         lk_error *err)
{
    return LK_DRIVER(device, err, cuMemcpyDtoDAsync, to, from, bytes, device->stream);
}

lk_status lk_device_fill(lk_device *device, lk_device_ptr to, uint8_t value, size_t bytes,
                         lk_error *err)
{
    return LK_DRIVER(device, err, cuMemsetD8Async, to, value, bytes, device->stream);
}
