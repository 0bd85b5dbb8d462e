/* Threads may store one value to one place, as in `sums[blockIdx.x] = total` without a guard. */
#pragma once

#include "ptx/fast/values.h"

bool lk_check_alike(lk_runner *runner, const lk_touch *touch);

/* A glance, which tells whether it is worth a closer look. */
static inline bool lk_seem_to_meet(const lk_active *active, const lk_pattern *pattern)
{
    if (!pattern->list)
        return (!pattern->slope[0] && active->count[0] > 1) ||
               (!pattern->slope[1] && active->count[1] > 1) ||
               (!pattern->slope[2] && active->count[2] > 1);
    const unsigned first = first_thread(&active->threads), warp = first / WARP_SIZE;
    const uint32_t others = active->threads.lanes[warp] & (active->threads.lanes[warp] - 1);
    return others && pattern->list[first] == pattern->list[warp * WARP_SIZE + first_lane(others)];
}

/* Whether some of a store's threads meet, and all that meet have the same value. */
static inline bool lk_stores_alike(lk_runner *runner, const lk_touch *touch)
{
    return touch->op->kind == OP_STORE && lk_seem_to_meet(&runner->active, &touch->pattern) &&
           lk_check_alike(runner, touch);
}

/* Of a box of such threads, those at the start of the axes along which they meet. */
lk_active lk_one_of_each(const lk_active *active, const lk_pattern *pattern);
