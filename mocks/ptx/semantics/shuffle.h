/* Operations across the lanes of a warp. */
#pragma once

#include "ptx/lanes.h"
#include "ptx/semantics/atomic.h"

/* The lane that `lane` takes its value from; negative if that is out of range. */
static inline int source_lane(unsigned mode, int lane, uint32_t amount, uint32_t control)
{
    const int distance = (int)(amount & 31), segment = (int)(control >> 8 & 31);
    const int bound = (lane & segment) | ((int)(control & 31) & ~segment);
    const int source = mode == MODE_UP     ? lane - distance
                       : mode == MODE_DOWN ? lane + distance
                       : mode == MODE_BFLY ? lane ^ distance
                                           : (lane & segment) | (distance & ~segment);
    return (mode == MODE_UP ? source >= bound : source <= bound) ? source : -1;
}

/* Among all 32 lanes, in loops that vectorise. The results may be among the sources. */
static inline void shuffle_lanes(unsigned mode, const uint32_t *const sources[3], uint32_t *result,
                                 uint32_t *in_range)
{
    int32_t from[WARP_SIZE];
    uint32_t moved[WARP_SIZE], valid[WARP_SIZE];
    ALL_LANES (lane) {
        const int source = source_lane(mode, (int)lane, sources[1][lane], sources[2][lane]);
        from[lane] = source < 0 ? (int)lane : source;
        valid[lane] = source < 0 ? 0 : UINT32_MAX;
    }
    ALL_LANES (lane)
        moved[lane] = sources[0][from[lane]];
    lk_copy_short((unsigned char *)result, (unsigned char *)moved, sizeof moved);
    if (in_range)
        lk_copy_short((unsigned char *)in_range, (unsigned char *)valid, sizeof valid);
}

/* What a vote gives each of `lanes`, of which `voting` are for it. */
static inline uint32_t vote_result(unsigned mode, uint32_t lanes, uint32_t voting)
{
    if (mode == MODE_BALLOT)
        return voting;
    const bool all = voting == lanes, any = voting != 0;
    return (mode == MODE_ALL ? all : mode == MODE_ANY ? any : all || !any) ? UINT32_MAX : 0;
}

/* What `lane` gets from a match among `lanes`, and whether their values are all equal. */
static inline uint32_t match_lanes(unsigned mode, uint32_t lanes, const uint64_t values[WARP_SIZE],
                                   unsigned lane, bool *all_equal)
{
    uint32_t equal = 0;
    EACH_LANE (other, lanes)
        equal |= values[other] == values[lane] ? lk_lane_bits[other] : 0;
    *all_equal = equal == lanes;
    return mode == MODE_ANY || *all_equal ? equal : 0;
}

static inline uint64_t reduce_lanes(const lk_op *op, uint32_t lanes,
                                    const uint64_t values[WARP_SIZE])
{
    uint64_t total = extend(values[first_lane(lanes)], op->type);
    EACH_LANE (lane, lanes & (lanes - 1))
        total = lk_atomic_result(op, false, total, extend(values[lane], op->type), 0);
    return total;
}
