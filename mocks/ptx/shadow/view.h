/* What happens before the present access of some lanes, which all know the same. */
#pragma once

#include "ptx/shadow/order.h"

enum { LK_VIEW_CLOCKS = 2 * (LK_SEEN_IN_DEVICE + 1) };

typedef struct {
    const lk_warp_order *warp;
    uint32_t barrier, synchronised;
    uint32_t end; /* of the times that the warp's pairs, or the clocks, may cover */
    unsigned clock_count;
    const lk_clock *clocks[LK_VIEW_CLOCKS];
} lk_view;

static inline void add_clocks(lk_view *view, const lk_knowledge *knowledge, bool strong)
{
    for (unsigned i = LK_KNOWN; i <= (strong ? LK_SEEN_IN_DEVICE : LK_KNOWN); i++) {
        const lk_clock *clock = knowledge->clocks[i];
        if (!clock)
            continue;
        view->clocks[view->clock_count++] = clock;
        view->end = lk_clock_end(clock) > view->end ? lk_clock_end(clock) : view->end;
    }
}

/* Takes the view of `lane`, and returns how many of `count` lanes from there on share it. A strong
 * access, which no cache serves, needs no fence after the flag that it waited for. */
static inline unsigned take_view(lk_view *view, const lk_actors *who, unsigned lane, unsigned count,
                                 bool strong)
{
    const lk_warp_order *warp = view->warp = &who->block->warps[who->warp];
    view->barrier = who->block->barrier;
    view->synchronised = warp->synchronised;
    view->end = warp->partly;
    view->clock_count = 0;
    const bool learned = warp->learned >> lane & 1, locking = warp->locking >> lane & 1;
    const uint32_t unlike =
        (learned ? ~warp->learned : warp->learned) | (locking ? ~warp->locking : warp->locking);
    const unsigned alike = (unsigned)__builtin_ctzll(unlike >> lane | UINT64_C(1) << count);
    strong &= !locking;
    add_clocks(view, &who->block->knowledge, strong);
    if (!learned)
        return alike;
    const lk_knowledge *own = &warp->lanes[lane].knowledge;
    add_clocks(view, own, strong);
    for (unsigned i = 1; i < alike; i++) {
        lk_clock *const *other = warp->lanes[lane + i].knowledge.clocks;
        if (other[LK_KNOWN] != own->clocks[LK_KNOWN] ||
            (strong && (other[LK_SEEN_IN_BLOCK] != own->clocks[LK_SEEN_IN_BLOCK] ||
                        other[LK_SEEN_IN_DEVICE] != own->clocks[LK_SEEN_IN_DEVICE])))
            return i;
    }
    return alike;
}

/* One clock settles a yes. A no holds where it does for all. */
static inline lk_cover ask_clocks(lk_clock_pool *pool, const lk_view *view, uint32_t thread,
                                  uint32_t time)
{
    lk_cover all = {0};
    for (unsigned i = 0; i < view->clock_count; i++) {
        const lk_cover one = lk_clock_covers(pool, view->clocks[i], thread, time);
        if (one.covered)
            return one;
        all.mask |= one.mask;
        all.time = one.time > all.time ? one.time : all.time;
    }
    return all;
}
