/* The device that the mock presents, and what fits on it. */
#pragma once

#include "driver/state/library.h"

enum {
    LK_WARP_THREADS = 32,
    LK_MAX_BLOCK_THREADS = 1024,
    LK_MAX_BLOCK_DEPTH = 64,
    LK_MAX_GRID_HEIGHT = 65535,
    LK_DEFAULT_SHARED_BYTES = 48 << 10,
    LK_GREATEST_PRIORITY = -5,
};

/* For cuInit: keeps the devices that CUDA_VISIBLE_DEVICES names, in its order. A test that steers
 * the mock from its own process sees them all, since the variable is then meant for real ones. */
CUresult lk_devices_select(void);

CUresult lk_device_check(CUdevice device);
CUuuid lk_device_uuid(CUdevice device);

/* 0 for a feature that the mock lacks. */
int lk_device_attribute(CUdevice_attribute attribute, CUdevice device);

/* The rest need a decoded function. The first is by its launch bounds alone; the second says how
 * many of so many threads a block has the registers for. */
unsigned lk_function_max_threads(const lk_function *function);
unsigned lk_function_fitting_threads(const lk_function *function, unsigned wanted);
CUresult lk_function_check_registers(const lk_function *function, unsigned threads);
unsigned lk_function_max_dynamic_shared(const lk_function *function);
int lk_function_resident_blocks(const lk_function *function, unsigned threads,
                                size_t dynamic_shared);
