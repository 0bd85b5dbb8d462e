/* Time on the device, from events: between two marks, and for each kernel. */
#include "driver.h"

#include <stdlib.h>
#include <string.h>

enum { PENDING_LIMIT = 256, KERNEL_LIMIT = 256 };

struct kernel_timer {
    struct {
        lk_mark start, stop;
        size_t row;
    } pending[PENDING_LIMIT];
    size_t pending_count;
    lk_kernel_time rows[KERNEL_LIMIT];
    size_t row_count;
};

static lk_status record(lk_device *device, lk_mark *mark, unsigned flags, lk_error *err)
{
    if (!mark->handle) {
        CUevent event = NULL;
        LK_TRY(LK_DRIVER(device, err, cuEventCreate, &event, flags));
        LK_TRY(lk_owned_add(device, (owned){OWNED_EVENT, (uintptr_t)event, 0}, err));
        mark->handle = event;
    }
    return LK_DRIVER(device, err, cuEventRecord, mark->handle, device->stream);
}

lk_status lk_device_mark(lk_device *device, lk_mark *mark, lk_error *err)
{
    return record(device, mark, CU_EVENT_DEFAULT, err);
}

lk_status lk_device_signal(lk_device *device, lk_mark *mark, lk_error *err)
{
    return record(device, mark, CU_EVENT_DISABLE_TIMING, err);
}

lk_status lk_device_wait(lk_device *device, lk_mark mark, lk_error *err)
{
    return LK_DRIVER(device, err, cuEventSynchronize, mark.handle);
}

lk_status lk_device_elapsed(lk_device *device, lk_mark from, lk_mark to, double *seconds,
                            lk_error *err)
{
    float milliseconds = 0;
    const bool idle = device->whole->idle;
    LK_TRY(LK_DRIVER(device, err, cuEventElapsedTime, &milliseconds, from.handle, to.handle));
    device->whole->idle = idle; /* a question puts no work on the stream */
    *seconds = 1e-3 * milliseconds;
    return LK_OK;
}

void lk_device_time_kernels(lk_device *device, bool on)
{
    device->whole->timing = on;
}

static lk_status collect(lk_device *device, lk_error *err)
{
    kernel_timer *timer = device->timer;
    LK_TRY(lk_device_sync(device, err));
    for (; timer->pending_count; timer->pending_count--) {
        const size_t i = timer->pending_count - 1;
        double seconds = 0;
        LK_TRY(lk_device_elapsed(device, timer->pending[i].start, timer->pending[i].stop, &seconds,
                                 err));
        timer->rows[timer->pending[i].row].launches++;
        timer->rows[timer->pending[i].row].seconds += seconds;
    }
    return LK_OK;
}

lk_status lk_timer_start(lk_device *device, const lk_kernel *kernel, lk_error *err)
{
    if (!device->timer)
        device->timer = calloc(1, sizeof *device->timer);
    kernel_timer *timer = device->timer;
    if (!timer)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for kernel times");
    while (timer->pending_count >= PENDING_LIMIT)
        LK_TRY(collect(device, err));

    size_t row = 0;
    while (row < timer->row_count && strcmp(timer->rows[row].name, kernel->name) != 0)
        row++;
    if (row == KERNEL_LIMIT)
        return lk_fail(err, LK_ERR_ARGUMENT, "at most %d kernels can be timed", KERNEL_LIMIT);
    if (row == timer->row_count)
        memcpy(timer->rows[timer->row_count++].name, kernel->name, sizeof kernel->name);
    timer->pending[timer->pending_count].row = row;
    return lk_device_mark(device, &timer->pending[timer->pending_count].start, err);
}

lk_status lk_timer_stop(lk_device *device, lk_error *err)
{
    kernel_timer *timer = device->timer;
    LK_TRY(lk_device_mark(device, &timer->pending[timer->pending_count].stop, err));
    timer->pending_count++;
    return LK_OK;
}

lk_status lk_device_kernel_times(lk_device *device, const lk_kernel_time **rows, size_t *count,
                                 lk_error *err)
{
    device = device->whole;
    *rows = NULL;
    *count = 0;
    if (!device->timer)
        return LK_OK;
    LK_TRY(collect(device, err));
    *rows = device->timer->rows;
    *count = device->timer->row_count;
    return LK_OK;
}
