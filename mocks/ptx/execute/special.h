/* Special registers. */
#pragma once

#include "ptx/execute/machine.h"

/* One that is the same all through a block, and all the time. */
static inline uint64_t lk_block_special(const lk_attempt *attempt, uint64_t block,
                                        const uint32_t *coordinates, unsigned special)
{
    const lk_ptx_launch *launch = attempt->launch;
    if (special < SPECIAL_CTAID)
        return launch->block[special - SPECIAL_NTID];
    if (special < SPECIAL_NCTAID)
        return coordinates ? coordinates[special - SPECIAL_CTAID] : 0;
    if (special < SPECIAL_LANE)
        return launch->grid[special - SPECIAL_NCTAID];
    switch (special) {
    case SPECIAL_SM:
        return block % attempt->multiprocessors;
    case SPECIAL_SM_COUNT:
        return attempt->multiprocessors;
    case SPECIAL_DYNAMIC_SHARED:
        return launch->dynamic_shared_bytes;
    case SPECIAL_TOTAL_SHARED:
        return attempt->kernel->properties.shared_bytes + launch->dynamic_shared_bytes;
    case SPECIAL_WORKSPACE_HIGH:
        return launch->cooperative ? GRID_WORKSPACE >> 32 : 0;
    default:
        return launch->cooperative ? GRID_WORKSPACE & UINT32_MAX : 0;
    }
}

/* The lane, or one of the masks round it. */
static inline uint32_t lk_lane_special(unsigned special, unsigned lane)
{
    const uint32_t own = lk_lane_bits[lane], below = own - 1;
    switch (special) {
    case SPECIAL_LANE:
        return lane;
    case SPECIAL_LANES_EQ:
        return own;
    case SPECIAL_LANES_LT:
        return below;
    case SPECIAL_LANES_LE:
        return below | own;
    case SPECIAL_LANES_GT:
        return ~(below | own);
    default:
        return ~below;
    }
}
