/* Threads that each walk along a line of their own, or through the fields of a large structure,
 * would touch a cache line apiece in every instruction. A panel holds 64 neighbouring bytes of
 * each, as a row of lanes for every element. It is read, and written back, in one pass.
 *
 * Each thread sees its own stores in their order. It may not see another's, so panels are only for
 * buffers in which that would be a race. */
#pragma once

#include "ptx/fast/runner.h"

bool lk_try_panels(lk_runner *runner, const lk_touch *touch);

/* Before any other way of making an access to a buffer. Returns whether it has been made. */
static inline bool lk_move_by_panels(lk_runner *runner, const lk_touch *touch)
{
    enum { LEAST_STRIDE = 32 };
    const int64_t stride = touch->pattern.slope[0];
    return (touch->area->panel_count ||
            (!touch->pattern.list && (stride >= LEAST_STRIDE || stride <= -LEAST_STRIDE))) &&
           lk_try_panels(runner, touch);
}

/* Writes them back, at the end of a group. */
void lk_drop_panels(lk_runner *runner);
