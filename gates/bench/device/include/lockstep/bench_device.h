/* The timing harness on an lk_device: its stream, its copy ceiling and its kernel table. */
#ifndef LOCKSTEP_BENCH_DEVICE_H
#define LOCKSTEP_BENCH_DEVICE_H

#include <lockstep/bench.h>
#include <lockstep/device.h>

LK_BEGIN_API

/* The target for `device`, which must outlive it. Every GPU that the driver shows is selected. */
lk_bench_target lk_bench_target_of(lk_device *device, lk_bench_kind kind);

/* Measures `copy_bytes_per_second` of such a target: device-to-device copies of a buffer far larger
 * than the cache, bytes read plus bytes written, the fastest of five windows. */
lk_status lk_bench_measure_ceiling(lk_bench_target *target, lk_error *err);

/* Rehearses each device variant once with every launch timed, and writes time and calls per kernel
 * to `path`. This is apart from the timed events, which the timing of launches would slow. */
lk_status lk_bench_kernel_table(const lk_bench_plan *plan, const lk_bench_target *target,
                                double deadline, const char *path, lk_error *err);

LK_END_API
#endif
