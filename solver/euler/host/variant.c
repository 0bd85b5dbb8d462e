#include "solver.h"

#include <stdio.h>

enum { ORDERS = 3, LAYOUTS = 2, MEMORIES = 3, PER_HOST_ENGINE = ORDERS * LAYOUTS * 2 };
_Static_assert(LK_EULER_VARIANTS == 2 * PER_HOST_ENGINE + ORDERS * LAYOUTS * MEMORIES,
               "the public count covers every combination");

lk_euler_variant lk_euler_variant_at(size_t index)
{
    const bool on_device = index >= 2 * PER_HOST_ENGINE;
    const size_t within = on_device ? index - 2 * PER_HOST_ENGINE : index % PER_HOST_ENGINE;
    const size_t modes = on_device ? MEMORIES : 2;
    return (lk_euler_variant){
        .engine = on_device ? LK_EULER_DEVICE : (lk_euler_engine)(index / PER_HOST_ENGINE),
        .order = (lk_euler_order)(within / modes / LAYOUTS),
        .layout = (lk_euler_layout)(within / modes % LAYOUTS),
        .openmp = !on_device && within % modes == 1,
        .memory = on_device ? (lk_euler_memory)(within % modes) : LK_EULER_RESIDENT};
}

static bool exists(lk_euler_variant variant)
{
    return (unsigned)variant.engine <= LK_EULER_DEVICE && (unsigned)variant.order < ORDERS &&
           (unsigned)variant.layout < LAYOUTS && (unsigned)variant.memory < MEMORIES;
}

void lk_euler_variant_name(lk_euler_variant variant, char name[LK_EULER_NAME_SIZE])
{
    static const char *const engines[] = {"host-callback", "host-inline", "device"};
    static const char *const orders[] = {"batched", "patchwise", "volumewise"};
    static const char *const layouts[] = {"aos", "soa"};
    static const char *const memories[] = {"resident", "copy", "managed"};
    if (!exists(variant)) {
        snprintf(name, LK_EULER_NAME_SIZE, "unknown");
        return;
    }
    const char *threads = variant.openmp ? "openmp" : "serial";
    snprintf(name, LK_EULER_NAME_SIZE, "%s-%s-%s-%s", engines[variant.engine],
             orders[variant.order], layouts[variant.layout],
             variant.engine == LK_EULER_DEVICE ? memories[variant.memory] : threads);
}

lk_status lk_euler_variant_check(lk_euler_variant variant, lk_euler_shape shape, size_t count,
                                 lk_error *err)
{
    if (!exists(variant))
        return lk_fail(
            err, LK_ERR_ARGUMENT, "no variant has engine %d, order %d, layout %d and memory %d",
            (int)variant.engine, (int)variant.order, (int)variant.layout, (int)variant.memory);
    LK_TRY(lk_euler_shape_check(shape, err));
    const size_t bytes = lk_euler_patch_bytes(shape);
    if (variant.engine == LK_EULER_DEVICE && variant.memory == LK_EULER_MANAGED &&
        count > LK_EULER_MANAGED_LIMIT / bytes)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "managed memory is for batches of up to %d MiB, and this one has %.0f MiB",
                       LK_EULER_MANAGED_LIMIT >> 20, (double)count * (double)bytes * 0x1p-20);
    return LK_OK;
}

euler_strides lk_euler_scratch_strides(const lk_euler_batch *batch, int values)
{
    const ptrdiff_t volumes = (ptrdiff_t)lk_euler_volumes(batch->shape, 1);
    if (batch->layout == LK_EULER_SOA)
        return (euler_strides){.patch = volumes * values, .volume = 1, .unknown = volumes};
    return (euler_strides){.patch = volumes * values, .volume = values, .unknown = 1};
}
