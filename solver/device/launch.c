/* Modules, kernels and their launches, direct or from a graph. */
#include "driver.h"

#include <stdarg.h>
#include <stdio.h>

lk_launch_shape lk_launch_over(size_t threads, unsigned block)
{
    return (lk_launch_shape){.grid = {(unsigned)((threads + block - 1) / block)}, .block = {block}};
}

lk_status lk_device_load(lk_device *device, const void *image, lk_module *out, lk_error *err)
{
    for (size_t i = 0; i < device->owned_count; i++)
        if (device->owned[i].kind == OWNED_MODULE && device->owned[i].size == (uintptr_t)image) {
            out->handle = (void *)(uintptr_t)device->owned[i].handle;
            return LK_OK;
        }
    CUmodule module = NULL;
    LK_TRY(LK_DRIVER(device, err, cuModuleLoadData, &module, image));
    LK_TRY(lk_owned_add(device, (owned){OWNED_MODULE, (uintptr_t)module, (uintptr_t)image}, err));
    out->handle = module;
    return LK_OK;
}

lk_status lk_device_kernel(lk_device *device, lk_module module, lk_kernel *out, lk_error *err,
                           const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(out->name, sizeof out->name, format, args);
    va_end(args);
    CUfunction function = NULL;
    const lk_status status =
        LK_DRIVER(device, err, cuModuleGetFunction, &function, module.handle, out->name);
    if (status != LK_OK)
        lk_error_prefix(err, "kernel %s", out->name);
    out->handle = function;
    return status;
}

lk_status lk_device_upload_symbol(lk_device *device, lk_module module, const char *name,
                                  const void *host, size_t bytes, lk_error *err)
{
    CUdeviceptr address = 0;
    size_t size = 0;
    LK_TRY(LK_DRIVER(device, err, cuModuleGetGlobal, &address, &size, module.handle, name));
    if (size != bytes)
        return lk_fail(err, LK_ERR_ARGUMENT, "%s has %zu bytes, not %zu", name, size, bytes);
    return lk_device_upload(device, address, host, bytes, err);
}

lk_status lk_device_allow_shared(lk_device *device, const lk_kernel *kernel, unsigned bytes,
                                 lk_error *err)
{
    return LK_DRIVER(device, err, cuFuncSetAttribute, kernel->handle,
                     CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)bytes);
}

static lk_launch_shape filled(lk_launch_shape shape)
{
    for (int axis = 0; axis < 3; axis++) {
        shape.grid[axis] += !shape.grid[axis];
        shape.block[axis] += !shape.block[axis];
    }
    return shape;
}

lk_status lk_device_resident_blocks(lk_device *device, const lk_kernel *kernel,
                                    lk_launch_shape shape, unsigned *blocks, lk_error *err)
{
    shape = filled(shape);
    int each = 0;
    LK_TRY(LK_DRIVER(device, err, cuOccupancyMaxActiveBlocksPerMultiprocessor, &each,
                     kernel->handle, (int)(shape.block[0] * shape.block[1] * shape.block[2]),
                     shape.shared_bytes));
    *blocks = (unsigned)(each * device->info.multiprocessors);
    return LK_OK;
}

static lk_status submit(lk_device *device, const lk_kernel *kernel, lk_launch_shape shape,
                        void **args, lk_error *err)
{
    const unsigned *grid = shape.grid, *block = shape.block;
    if (shape.cooperative)
        return LK_DRIVER(device, err, cuLaunchCooperativeKernel, kernel->handle, grid[0], grid[1],
                         grid[2], block[0], block[1], block[2], shape.shared_bytes, device->stream,
                         args);
    return LK_DRIVER(device, err, cuLaunchKernel, kernel->handle, grid[0], grid[1], grid[2],
                     block[0], block[1], block[2], shape.shared_bytes, device->stream, args, NULL);
}

lk_status lk_device_launch(lk_device *device, const lk_kernel *kernel, lk_launch_shape shape,
                           void **args, lk_error *err)
{
    if (device->whole->timing)
        LK_TRY(lk_timer_start(device->whole, kernel, err));
    const lk_status status = submit(device, kernel, filled(shape), args, err);
    if (status != LK_OK) {
        lk_error_prefix(err, "launching %s", kernel->name);
        return status;
    }
    device->whole->launches++;
    return device->whole->timing ? lk_timer_stop(device->whole, err) : LK_OK;
}

uint64_t lk_device_launches(const lk_device *device)
{
    return device->whole->launches;
}

static lk_status record(lk_device *device, lk_graph *graph,
                        lk_status (*enqueue)(void *data, lk_error *err), void *data, lk_error *err)
{
    LK_TRY(LK_DRIVER(device, err, cuStreamBeginCapture, device->stream,
                     CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    const uint64_t before = device->whole->launches;
    lk_status status = enqueue(data, err);
    const size_t launches = device->whole->launches - before;
    device->whole->launches = before;

    /* The capture must end after a failure too, or the stream stays unusable. */
    CUgraph recording = NULL;
    const lk_status ended = LK_DRIVER(device, status == LK_OK ? err : NULL, cuStreamEndCapture,
                                      device->stream, &recording);
    CUgraphExec executable = NULL;
    if (status == LK_OK)
        status = ended;
    if (status == LK_OK)
        status = LK_DRIVER(device, err, cuGraphInstantiateWithFlags, &executable, recording, 0);
    if (recording)
        device->cuGraphDestroy(recording);
    LK_TRY(status);
    LK_TRY(lk_owned_add(device, (owned){OWNED_GRAPH, (uintptr_t)executable, launches}, err));
    graph->executable = executable;
    return LK_OK;
}

lk_status lk_device_replay(lk_device *device, lk_graph *graph,
                           lk_status (*enqueue)(void *data, lk_error *err), void *data,
                           lk_error *err)
{
    if (device->whole->timing)
        return enqueue(data, err);
    if (!graph->executable)
        LK_TRY(record(device, graph, enqueue, data, err));
    LK_TRY(LK_DRIVER(device, err, cuGraphLaunch, graph->executable, device->stream));
    device->whole->launches += lk_owned_find(device, (uintptr_t)graph->executable)->size;
    return LK_OK;
}
