/* What order.c lends to signal.c. */
#pragma once

#include "ptx/shadow/order.h"

/* The lane's own part, which from now on counts as learned. */
lk_lane_order *lk_lane_order_of(lk_actors who, unsigned lane);

/* Makes *clock cover all that precedes the lane, but for the lane's own accesses. */
void lk_add_past(lk_actors who, unsigned lane, lk_clock **clock);

/* Whether lanes of the warp may differ in which of the others they have met. */
static inline bool lk_has_pairs(lk_actors who)
{
    const lk_warp_order *warp = &who.block->warps[who.warp];
    return warp->partly > warp->synchronised && warp->partly > who.block->barrier;
}

/* The clock that an entry of a `released` table holds. */
static inline lk_clock **lk_entry_clock(lk_table_entry *entry)
{
    return (lk_clock **)&entry->value;
}
