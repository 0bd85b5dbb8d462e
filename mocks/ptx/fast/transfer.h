/* Copies one element of an access between memory and lanes, row by row or by a list. */
#pragma once

#include "ptx/fast/values.h"

/* One element of an instruction: `bytes` in memory, and `width` in its register. */
typedef struct {
    unsigned char *memory, *lanes;
    const int32_t *at;  /* of the lanes. They are in line unless the pattern is a list */
    bool all_lanes;     /* of an occupied warp may be loaded */
    uint64_t sign;      /* its bit, if it has to be extended */
    unsigned char *map; /* in which a listed load is still to be marked, or NULL */
} lk_route;

typedef struct {
    const lk_active *active;
    lk_pattern pattern;
    lk_route way;
    unsigned bytes;
    bool wide;
} lk_transfer;

/* Without AVX-512, a vector's move under a mask can be slower than those of its lanes. */
static inline bool lk_has_mask_registers(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512f");
#else
    return false;
#endif
}

/* Copies some of a warp's lanes, which stand side by side, and touches no other. */
SPECIALISED void lk_copy_lanes(unsigned char *to, const unsigned char *from, size_t size,
                               uint32_t lanes)
{
    const uint32_t first = first_lane(lanes), run = lanes >> first;
    if (lanes == UINT32_MAX) {
        lk_copy_short(to, from, size == 4 ? NARROW_BYTES : WIDE_BYTES);
    } else if (!(run & (run + 1))) {
        lk_copy_short(to + first * size, from + first * size,
                      (size_t)__builtin_popcount(run) * size);
    } else if (!lk_has_mask_registers()) {
        EACH_LANE (lane, lanes)
            lk_copy_word(to + lane * size, from + lane * size, size);
    } else if (size == 4) {
        ALL_LANES (lane)
            if (lanes & lk_lane_bits[lane])
                ((uint32_t *)to)[lane] = ((const uint32_t *)from)[lane];
    } else {
        ALL_LANES (lane)
            if (lanes & lk_wide_lane_bits[lane])
                ((uint64_t *)to)[lane] = ((const uint64_t *)from)[lane];
    }
}

/* Does so, and adds it to the runner's tape. */
void lk_make_transfer(lk_runner *runner, const lk_touch *touch, lk_transfer *step,
                      lk_drift of_lanes);

/* Where each warp's lanes stand side by side, in a register or in memory. */
typedef struct {
    unsigned char *start;
    const int32_t *at;
    lk_drift drift;
} lk_rows;

/* Likewise for the active threads' lanes, whatever their shape. */
void lk_transfer_rows(lk_runner *runner, bool wide, lk_rows to, lk_rows from);
