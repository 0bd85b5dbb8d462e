/* A device variant's buffers, and when data moves between them and the batch. */
#include "solver.h"

#include <string.h>

lk_status lk_euler_device_create(lk_euler *solver, lk_error *err)
{
    const lk_euler_batch *batch = solver->batch;
    euler_device *device = &solver->device;
    euler_buffer *buffers = device->buffers;
    const lk_array *arrays[EULER_BUFFERS] = {[EULER_INPUT] = batch->input,
                                             [EULER_OUTPUT] = batch->output,
                                             [EULER_EIGENVALUES] = batch->eigenvalues};
    buffers[EULER_PATCHES].host = batch->patches;
    buffers[EULER_PATCHES].bytes = batch->count * sizeof *batch->patches;
    if (solver->variant.order == LK_EULER_BATCHED) {
        solver->geometry.scratch = lk_euler_scratch_strides(batch, EULER_DERIVED_VALUES);
        buffers[EULER_SCRATCH].bytes = batch->count * (size_t)solver->geometry.scratch.patch *
                                       lk_dtype_size(batch->shape.dtype);
    }
    size_t total = 0;
    for (int i = 0; i < EULER_BUFFERS; i++) {
        if (arrays[i])
            buffers[i] = (euler_buffer){0, lk_array_bytes(arrays[i]), arrays[i]->data};
        total += buffers[i].bytes;
    }
    LK_TRY(lk_device_require(device->handle, total, "this batch", err));
    LK_TRY(lk_euler_schedule(solver, err));
    for (int i = 0; i < EULER_BUFFERS; i++) {
        const bool managed = solver->variant.memory == LK_EULER_MANAGED && buffers[i].host;
        if (buffers[i].bytes)
            LK_TRY(lk_device_alloc(device->handle, managed ? LK_MEMORY_MANAGED : LK_MEMORY_DEVICE,
                                   buffers[i].bytes, &buffers[i].address, err));
    }
    return LK_OK;
}

void lk_euler_device_destroy(lk_euler *solver)
{
    for (int i = 0; i < EULER_BUFFERS; i++)
        lk_device_free(solver->device.handle, &solver->device.buffers[i].address);
}

static lk_status send_input(const euler_device *device, lk_error *err)
{
    for (int i = EULER_PATCHES; i <= EULER_INPUT; i++) {
        const euler_buffer *buffer = &device->buffers[i];
        LK_TRY(lk_device_upload(device->handle, buffer->address, buffer->host, buffer->bytes, err));
    }
    return LK_OK;
}

static lk_status receive_results(const euler_device *device, lk_error *err)
{
    for (int i = EULER_OUTPUT; i <= EULER_EIGENVALUES; i++) {
        const euler_buffer *buffer = &device->buffers[i];
        LK_TRY(
            lk_device_download(device->handle, buffer->host, buffer->address, buffer->bytes, err));
    }
    return LK_OK;
}

lk_status lk_euler_device_load(lk_euler *solver, lk_error *err)
{
    const euler_device *device = &solver->device;
    const lk_euler_memory memory = solver->variant.memory;
    /* An update that failed may have left kernels running on the managed pages. */
    if (memory == LK_EULER_MANAGED)
        LK_TRY(lk_device_sync(device->handle, err));
    /* What is not loaded here becomes NaN, so that no earlier update can stand in for the next. */
    for (int i = 0; i < EULER_BUFFERS; i++) {
        const euler_buffer *buffer = &device->buffers[i];
        if (memory == LK_EULER_MANAGED && buffer->host)
            memcpy((void *)(uintptr_t)buffer->address, buffer->host, buffer->bytes);
        else if (buffer->bytes && (i > EULER_INPUT || memory == LK_EULER_COPY))
            LK_TRY(lk_device_fill(device->handle, buffer->address, 0xff, buffer->bytes, err));
    }
    if (memory == LK_EULER_RESIDENT)
        LK_TRY(send_input(device, err));
    return lk_device_sync(device->handle, err);
}

static lk_status run_schedule(lk_euler *solver, lk_error *err)
{
    euler_device *device = &solver->device;
    const euler_buffer *eigenvalues = &device->buffers[EULER_EIGENVALUES];
    if (device->schedule.zero_eigenvalues)
        LK_TRY(lk_device_fill(device->handle, eigenvalues->address, 0, eigenvalues->bytes, err));
    void *args[1 + EULER_BUFFERS] = {&solver->geometry};
    for (int i = 0; i < EULER_BUFFERS; i++)
        args[1 + i] = &device->buffers[i].address;
    for (size_t i = 0; i < device->schedule.count; i++) {
        const euler_launch *launch = &device->schedule.launches[i];
        LK_TRY(lk_device_launch(device->handle, &launch->kernel, launch->shape, args, err));
    }
    return LK_OK;
}

lk_status lk_euler_device_update(lk_euler *solver, double *compute_seconds, lk_error *err)
{
    euler_device *device = &solver->device;
    const bool copies = solver->variant.memory == LK_EULER_COPY;
    if (copies)
        LK_TRY(send_input(device, err));
    LK_TRY(lk_device_mark(device->handle, &device->start, err));
    LK_TRY(run_schedule(solver, err));
    LK_TRY(lk_device_mark(device->handle, &device->stop, err));
    LK_TRY(copies ? receive_results(device, err) : lk_device_sync(device->handle, err));
    return lk_device_elapsed(device->handle, device->start, device->stop, compute_seconds, err);
}

lk_status lk_euler_device_fetch(lk_euler *solver, lk_error *err)
{
    if (solver->variant.memory == LK_EULER_RESIDENT)
        return receive_results(&solver->device, err);
    if (solver->variant.memory == LK_EULER_MANAGED) {
        for (int i = EULER_OUTPUT; i <= EULER_EIGENVALUES; i++) {
            const euler_buffer *buffer = &solver->device.buffers[i];
            memcpy(buffer->host, (const void *)(uintptr_t)buffer->address, buffer->bytes);
        }
    }
    return LK_OK;
}
