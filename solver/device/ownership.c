/* The list that makes a device release everything exactly once. */
#include "driver.h"

#include <internal/list.h>
#include <stdlib.h>

/* Results are dropped: after a failed release there is nothing left to try. */
static void release(lk_device *device, owned item)
{
    void *pointer = (void *)(uintptr_t)item.handle;
    switch (item.kind) {
    case OWNED_MEMORY:
        device->cuMemFree(item.handle);
        device->whole->allocated -= item.size;
        break;
    case OWNED_PINNED:
        device->cuMemFreeHost(pointer);
        break;
    case OWNED_MODULE:
        device->cuModuleUnload(pointer);
        break;
    case OWNED_GRAPH:
        device->cuGraphExecDestroy(pointer);
        break;
    case OWNED_EVENT:
        device->cuEventDestroy(pointer);
        break;
    }
}

lk_status lk_owned_add(lk_device *device, owned item, lk_error *err)
{
    if (item.kind == OWNED_MEMORY)
        device->whole->allocated += item.size;
    if (!LK_RESERVE(device->owned, device->owned_capacity, device->owned_count + 1)) {
        release(device, item);
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the device's records");
    }
    device->owned[device->owned_count++] = item;
    return LK_OK;
}

/* Nobody could be told if this wait failed, so a caller who has just waited is spared it. */
static void settle(lk_device *device)
{
    if (device->whole->idle)
        lk_driver_enter(device);
    else
        lk_device_sync(device, NULL);
    device->whole->idle = true;
}

const owned *lk_owned_find(const lk_device *device, uint64_t handle)
{
    for (size_t i = 0; i < device->owned_count; i++)
        if (device->owned[i].handle == handle)
            return &device->owned[i];
    return NULL;
}

void lk_owned_release(lk_device *device, uint64_t handle)
{
    const owned *item = lk_owned_find(device, handle);
    if (!item)
        return;
    settle(device);
    release(device, *item);
    device->owned[item - device->owned] = device->owned[device->owned_count - 1];
    device->owned_count--;
}

void lk_owned_release_all(lk_device *device)
{
    settle(device);
    while (device->owned_count)
        release(device, device->owned[--device->owned_count]);
}
