/* What a GPU's memory makes of one request of a warp, as Nsight Compute counts it on an H100. Each
 * of `lanes` has `size` bytes, a power of two, at an address that is a multiple of that. */
#pragma once

#include "ptx/lanes.h"

typedef struct {
    unsigned sectors;   /* of 32 bytes */
    unsigned addresses; /* that differ */
} lk_global_traffic;

lk_global_traffic lk_global_traffic_of(const uint64_t addresses[WARP_SIZE], uint32_t lanes);

typedef struct {
    unsigned accesses;  /* that the banks need at the least */
    unsigned conflicts; /* further ones, since lanes want different words of one bank */
} lk_shared_traffic;

lk_shared_traffic lk_shared_traffic_of(const uint64_t addresses[WARP_SIZE], uint32_t lanes,
                                       unsigned size, bool loads);
