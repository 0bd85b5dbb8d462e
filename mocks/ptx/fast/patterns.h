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

/* Whether all threads go to one element. */
static inline bool lk_is_point(const lk_pattern *pattern)
{
    return !pattern->list && !(pattern->slope[0] | pattern->slope[1] | pattern->slope[2]);
}

/* Whether a list is linear over threads that fill a box. */
bool lk_as_line(const lk_runner *runner, const lk_pattern *list, const lk_active *active,
                lk_pattern *line);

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

/* A warp's lanes, cut into runs whose elements stand side by side. */
typedef struct {
    uint32_t starts, joins; /* the second: lanes that the next one follows */
} lk_runs;

SPECIALISED lk_runs lk_cut_into_runs(const uint32_t offsets[WARP_SIZE], uint32_t lanes,
                                     uint32_t size)
{
    enum { HEAD = 24 };
    uint32_t joins = 0;
    LK_INDEPENDENT for (unsigned lane = 0; lane < HEAD; lane++) joins |=
        (offsets[lane + 1] - offsets[lane] == size ? UINT32_MAX : 0) & lk_lane_bits[lane];
    LK_INDEPENDENT for (unsigned lane = HEAD - 1; lane < WARP_SIZE - 1; lane++) joins |=
        (offsets[lane + 1] - offsets[lane] == size ? UINT32_MAX : 0) & lk_lane_bits[lane];
    joins &= lanes & lanes >> 1;
    return (lk_runs){lanes & ~(joins << 1), joins};
}

/* The same, but with no starts if the runs are too short to pay. */
SPECIALISED lk_runs lk_find_runs(const uint32_t offsets[WARP_SIZE], uint32_t lanes, uint32_t size)
{
    enum { LEAST_JOINED = 3 /* lanes for each start */ };
    const unsigned middle = (first_lane(lanes) + 2) % WARP_SIZE;
    if (offsets[middle] - offsets[(middle - 1) % WARP_SIZE] != size &&
        offsets[(middle + 1) % WARP_SIZE] - offsets[middle] != size)
        return (lk_runs){0, 0};
    const lk_runs runs = lk_cut_into_runs(offsets, lanes, size);
    return __builtin_popcount(runs.joins) >= LEAST_JOINED * __builtin_popcount(runs.starts)
               ? runs
               : (lk_runs){0, 0};
}

SPECIALISED unsigned lk_run_length(lk_runs runs, unsigned start)
{
    return first_lane(~(runs.joins >> start)) + 1;
}

/* A bit for each byte of the first 64 / size lanes, where size is 4 or 8. */
SPECIALISED uint64_t lk_bytes_of_lanes(uint64_t lanes, uint32_t size)
{
    if (size == 8) {
        lanes = (lanes & 0xf) | (lanes & 0xf0) << 28;
        lanes = (lanes | lanes << 14) & UINT64_C(0x0003000300030003);
        return ((lanes | lanes << 7) & UINT64_C(0x0101010101010101)) * 0xff;
    }
    lanes = (lanes & 0xff) | (lanes & 0xff00) << 24;
    lanes = (lanes | lanes << 12) & UINT64_C(0x000f000f000f000f);
    lanes = (lanes | lanes << 6) & UINT64_C(0x0303030303030303);
    return ((lanes | lanes << 3) & UINT64_C(0x1111111111111111)) * 0xf;
}
