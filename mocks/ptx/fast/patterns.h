/* Patterns as lists. */
#pragma once

#include "ptx/fast/runner.h"

/* What a list is counted from, so that it reaches 2 GiB each way from one of its offsets. */
static inline uint64_t lk_list_start(uint64_t offset)
{
    return offset >> 31 ? (offset - (UINT64_C(1) << 31)) & ~UINT64_C(63) : 0;
}

/* The pattern of these threads as a list, which is made in `room` if it is none yet. */
lk_pattern lk_as_list(const lk_runner *runner, const lk_pattern *pattern, const lk_threads *threads,
                      uint32_t *room);

/* Whether a warp's elements stand side by side. */
SPECIALISED bool lk_is_row(const uint32_t offsets[WARP_SIZE], uint32_t size)
{
    uint32_t strays = offsets[WARP_SIZE - 1] - offsets[0] - (WARP_SIZE - 1) * size;
    if (strays)
        return false;
    ALL_LANES (lane)
        strays |= (offsets[lane] - lane * size) ^ offsets[0];
    return !strays;
}
