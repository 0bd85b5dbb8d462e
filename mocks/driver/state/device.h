/* The device that the mock presents, and what fits on it. */
#pragma once

#include "driver/state/library.h"

enum {
    LK_MULTIPROCESSORS = 132,
    LK_WARP_THREADS = 32,
    LK_MAX_BLOCK_THREADS = 1024,
    LK_MAX_BLOCK_DEPTH = 64,
    LK_MAX_GRID_HEIGHT = 65535,
    LK_DEFAULT_SHARED_BYTES = 48 << 10,
    LK_GREATEST_PRIORITY = -5,
};

CUresult lk_device_check(CUdevice device);

/* 0 for a feature that the mock lacks. */
int lk_device_attribute(CUdevice_attribute attribute, CUdevice device);

/* These three need a decoded function. Registers never limit a block, since PTX does not say how
 * many a kernel takes. */
unsigned lk_function_max_threads(const lk_function *function);
unsigned lk_function_max_dynamic_shared(const lk_function *function);
int lk_function_resident_blocks(const lk_function *function, unsigned threads,
                                size_t dynamic_shared);
