#include <lockstep/bench_device.h>

#include <lockstep/clock.h>
#include <lockstep/kernel_table.h>

#include <math.h>

/* A GPU's buffer is twenty times an H100's cache. The mock's only shows that the copies work. */
enum { GPU_COPY_BYTES = 1 << 30, MOCK_COPY_BYTES = 1 << 18, COPIES = 16, WINDOWS = 5 };

static lk_status synchronise(void *device, lk_error *err)
{
    return lk_device_sync(device, err);
}

static lk_status enqueue(void *device, void (*function)(void *), void *data, lk_error *err)
{
    return lk_device_callback(device, function, data, err);
}

static lk_status profile(void *device, bool on, lk_error *err)
{
    return lk_device_profiler(device, on, err);
}

lk_bench_target lk_bench_target_of(lk_device *device, lk_bench_kind kind)
{
    const lk_device_info *info = lk_device_describe(device);
    lk_bench_target target = {.kind = kind,
                              .selected_gpus = info->device_count,
                              .driver_version = info->driver_version,
                              .memory_bytes = info->memory_bytes,
                              .stream = device,
                              .synchronise = synchronise,
                              .enqueue = enqueue,
                              .profile = profile};
    snprintf(target.name, sizeof target.name, "%s", info->name);
    return target;
}

/* The fastest window is the ceiling: a slow one would flatter whatever is measured against it. */
static lk_status time_copies(lk_device *device, lk_device_ptr buffer, size_t bytes, double *rate,
                             lk_error *err)
{
    LK_TRY(lk_device_fill(device, buffer, 0x5a, 2 * bytes, err));
    *rate = 0;
    for (int window = 0; window < WINDOWS; window++) {
        LK_TRY(lk_device_sync(device, err));
        const double start = lk_clock_seconds();
        for (int copy = 0; copy < COPIES; copy++)
            LK_TRY(lk_device_copy(device, buffer + bytes, buffer, bytes, err));
        LK_TRY(lk_device_sync(device, err));
        *rate = fmax(*rate, 2.0 * COPIES * (double)bytes / (lk_clock_seconds() - start));
    }
    return LK_OK;
}

lk_status lk_bench_measure_ceiling(lk_bench_target *target, lk_error *err)
{
    lk_device *device = target->stream;
    size_t bytes = target->kind == LK_BENCH_GPU ? GPU_COPY_BYTES : MOCK_COPY_BYTES;
    while (bytes > MOCK_COPY_BYTES && bytes > target->memory_bytes / 8)
        bytes /= 2;
    lk_device_ptr buffer = 0;
    lk_status status = lk_device_alloc(device, LK_MEMORY_DEVICE, 2 * bytes, &buffer, err);
    if (status == LK_OK)
        status = time_copies(device, buffer, bytes, &target->copy_bytes_per_second, err);
    lk_device_free(device, &buffer);
    if (status != LK_OK)
        lk_error_prefix(err, "measuring the copy ceiling");
    return status;
}

static lk_status fill_table(const lk_bench_plan *plan, const lk_bench_target *target,
                            double deadline, lk_kernel_table *table, lk_error *err)
{
    for (size_t i = 0; i < plan->variant_count; i++)
        if (!plan->variants[i].on_host)
            LK_TRY(lk_bench_rehearse(&plan->variants[i], target, deadline, err));
    const lk_kernel_time *rows;
    size_t count;
    LK_TRY(lk_device_kernel_times(target->stream, &rows, &count, err));
    if (!count)
        return lk_fail(err, LK_ERR_ARGUMENT, "no kernel was launched, so there is no table");
    for (size_t i = 0; i < count; i++)
        LK_TRY(lk_kernel_table_add(table, rows[i].name, rows[i].seconds, rows[i].launches, err));
    return LK_OK;
}

lk_status lk_bench_kernel_table(const lk_bench_plan *plan, const lk_bench_target *target,
                                double deadline, const char *path, lk_error *err)
{
    lk_kernel_table table = {0};
    snprintf(table.device, sizeof table.device, "%s",
             target->kind == LK_BENCH_MOCK ? "mock" : target->name);
    lk_device_time_kernels(target->stream, true);
    lk_status status = fill_table(plan, target, deadline, &table, err);
    lk_device_time_kernels(target->stream, false);
    if (status == LK_OK)
        status = lk_kernel_table_write(&table, path, err);
    lk_kernel_table_free(&table);
    if (status != LK_OK)
        lk_error_prefix(err, "kernel table");
    return status;
}
