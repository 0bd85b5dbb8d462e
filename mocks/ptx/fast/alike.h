/* Threads may store one value to one place, as in `sums[blockIdx.x] = total` without a guard. */
#pragma once

#include "ptx/fast/values.h"

bool lk_check_alike(lk_runner *runner, const lk_touch *touch);

/* Whether a store's threads may meet along an axis, and all that meet have the same value. */
static inline bool lk_stores_alike(lk_runner *runner, const lk_touch *touch)
{
    const int64_t *slope = touch->pattern.slope;
    const uint16_t *count = runner->active.count;
    return touch->op->kind == OP_STORE && !touch->pattern.list &&
           ((!slope[0] && count[0] > 1) || (!slope[1] && count[1] > 1) ||
            (!slope[2] && count[2] > 1)) &&
           lk_check_alike(runner, touch);
}

/* Of a box of such threads, those at the start of these axes. */
lk_active lk_one_of_each(const lk_active *active, const lk_pattern *pattern);
