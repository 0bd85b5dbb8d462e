/* Barriers, __syncwarp and fences. */
#include "ptx/shadow/order.h"

#include "ptx/lanes.h"
#include "ptx/shadow/knowledge.h"

lk_lane_order *lk_lane_order_of(lk_actors who, unsigned lane)
{
    static _Thread_local lk_lane_order lost;
    lk_warp_order *warp = &who.block->warps[who.warp];
    if (!warp->lanes)
        warp->lanes = lk_arena_take_zeroed(who.order->pool.arena, WARP_SIZE * sizeof *warp->lanes);
    if (!warp->lanes) {
        who.order->pool.failed = true;
        lost = (lk_lane_order){0};
        return &lost;
    }
    warp->learned |= lk_lane_bits[lane];
    return &warp->lanes[lane];
}

void lk_knowledge_clear(lk_order *order, lk_knowledge *knowledge)
{
    for (unsigned i = 0; i < LK_CLOCKS; i++)
        if (knowledge->clocks[i])
            lk_clock_drop(&order->pool, &knowledge->clocks[i]);
}

static void share(lk_order *order, lk_knowledge *to, const lk_knowledge *from)
{
    for (unsigned i = 0; i < LK_CLOCKS; i++)
        if (from->clocks[i])
            lk_clock_join(&order->pool, &to->clocks[i], from->clocks[i]);
}

/* Adds what the lanes know, and what they have fenced, to `all`. */
static void pool_knowledge(lk_actors who, lk_knowledge *all)
{
    const lk_warp_order *warp = &who.block->warps[who.warp];
    const uint32_t lanes = who.lanes & warp->learned,
                   first = lk_thread_number(who.block, who.warp, 0);
    const lk_knowledge *last = NULL;
    EACH_LANE (lane, lanes) {
        const lk_knowledge *own = &warp->lanes[lane].knowledge;
        if (!last || memcmp(last, own, sizeof *own) != 0)
            share(who.order, all, own);
        last = own;
    }
    for (unsigned scope = 0; lanes && scope < 2; scope++) {
        lk_clock **fenced = &all->clocks[LK_FENCED_IN_BLOCK + scope];
        bool alike = lanes == UINT32_MAX;
        EACH_LANE (lane, lanes)
            alike &= warp->lanes[lane].fenced[scope] == warp->lanes[0].fenced[scope];
        EACH_LANE (lane, alike ? 1 : lanes)
            lk_clock_advance(&who.order->pool, fenced, first + lane, alike ? LK_WARP_BITS : 0,
                             warp->lanes[lane].fenced[scope]);
    }
}

static void release_table(lk_order *order, lk_table *table)
{
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].key)
            lk_clock_drop(&order->pool, lk_entry_clock(&table->slots[i]));
    lk_table_clear(table);
}

void lk_order_end_block(lk_order *order, lk_block_order *block)
{
    for (lk_warp_order *warp = block->warps; warp < block->warps + order->warps; warp++) {
        EACH_LANE (lane, warp->learned) {
            lk_knowledge_clear(order, &warp->lanes[lane].knowledge);
            warp->lanes[lane] = (lk_lane_order){0};
        }
        *warp = (lk_warp_order){.pairs = warp->pairs, .lanes = warp->lanes};
    }
    lk_knowledge_clear(order, &block->knowledge);
    if (block->released.slots)
        release_table(order, &block->released);
    if (block->observed.slots)
        lk_table_clear(&block->observed);
    block->barrier = 0;
    block->fenced_system = false;
}

void lk_order_barrier(lk_order *order, lk_block_order *block)
{
    block->barrier = ++order->now;
    for (unsigned index = 0; index < order->warps; index++) {
        lk_warp_order *warp = &block->warps[index];
        if (!warp->learned)
            continue;
        block->fenced_system |= warp->fenced_system != 0;
        pool_knowledge((lk_actors){order, block, index, UINT32_MAX}, &block->knowledge);
        EACH_LANE (lane, warp->learned) {
            lk_knowledge_clear(order, &warp->lanes[lane].knowledge);
            warp->lanes[lane].fenced[0] = warp->lanes[lane].fenced[1] = 0;
            if (!warp->lanes[lane].lock)
                warp->learned &= ~lk_lane_bits[lane];
        }
    }
    lk_clock **clocks = block->knowledge.clocks;
    lk_clock_join(&order->pool, &clocks[LK_KNOWN], clocks[LK_SEEN_BY_TICKET]);
    lk_clock_drop(&order->pool, &clocks[LK_SEEN_BY_TICKET]);
}

void lk_order_arrive(lk_actors who, lk_knowledge *barrier)
{
    pool_knowledge(who, barrier);
    lk_clock_advance(&who.order->pool, &barrier->clocks[LK_KNOWN],
                     lk_thread_number(who.block, who.warp, 0), LK_WARP_BITS, ++who.order->now);
}

void lk_order_pass(lk_actors who, const lk_knowledge *barrier)
{
    EACH_LANE (lane, who.lanes)
        share(who.order, &lk_lane_order_of(who, lane)->knowledge, barrier);
}

static void order_pairs(lk_actors who)
{
    lk_warp_order *warp = &who.block->warps[who.warp];
    if (!warp->pairs)
        warp->pairs = lk_arena_take_zeroed(who.order->pool.arena, WARP_SIZE * sizeof *warp->pairs);
    if (!warp->pairs) {
        who.order->pool.failed = true;
        return;
    }
    uint32_t known[WARP_SIZE] = {0};
    EACH_LANE (lane, who.lanes) {
        ALL_LANES (other)
            known[other] =
                known[other] > warp->pairs[lane][other] ? known[other] : warp->pairs[lane][other];
        known[lane] = who.order->now;
    }
    EACH_LANE (lane, who.lanes)
        memcpy(warp->pairs[lane], known, sizeof known);
    warp->partly = who.order->now;
}

void lk_order_lanes(lk_actors who, bool whole)
{
    lk_warp_order *warp = &who.block->warps[who.warp];
    who.order->now++;
    if (whole)
        warp->synchronised = who.order->now;
    else
        order_pairs(who);
    if (!(warp->learned & who.lanes))
        return;
    lk_knowledge all = {0};
    pool_knowledge(who, &all);
    EACH_LANE (lane, who.lanes) {
        lk_lane_order *own = lk_lane_order_of(who, lane);
        lk_knowledge_clear(who.order, &own->knowledge);
        share(who.order, &own->knowledge, &all);
        own->fenced[0] = own->fenced[1] = 0;
    }
    lk_knowledge_clear(who.order, &all);
    warp->fenced_system |= warp->fenced_system & who.lanes ? who.lanes : 0;
}

void lk_order_shuffle(lk_actors who)
{
    lk_warp_order *warp = &who.block->warps[who.warp];
    lk_knowledge all = {0};
    EACH_LANE (lane, who.lanes & warp->acquired & warp->learned)
        lk_clock_join(&who.order->pool, &all.clocks[LK_KNOWN],
                      warp->lanes[lane].knowledge.clocks[LK_KNOWN]);
    if (all.clocks[LK_KNOWN])
        lk_order_pass(who, &all);
    lk_knowledge_clear(who.order, &all);
    warp->acquired &= ~who.lanes;
}

void lk_add_past(lk_actors who, unsigned lane, lk_clock **clock)
{
    lk_clock_pool *pool = &who.order->pool;
    const lk_warp_order *warp = &who.block->warps[who.warp];
    const uint32_t first = lk_thread_number(who.block, who.warp, 0), barrier = who.block->barrier;
    lk_clock *near = NULL;
    lk_clock_advance(pool, &near, first, LK_BLOCK_BITS, barrier);
    lk_clock_advance(pool, &near, first, LK_WARP_BITS, warp->synchronised);
    EACH_LANE (other, lk_has_pairs(who) ? UINT32_MAX : 0)
        if (warp->pairs[lane][other] > barrier && warp->pairs[lane][other] > warp->synchronised)
            lk_clock_advance(pool, &near, first + other, 0, warp->pairs[lane][other]);
    lk_clock_join(pool, clock, who.block->knowledge.clocks[LK_KNOWN]);
    if (warp->learned >> lane & 1)
        lk_clock_join(pool, clock, warp->lanes[lane].knowledge.clocks[LK_KNOWN]);
    lk_clock_join(pool, clock, near);
    lk_clock_drop(pool, &near);
}

static void fence_lane(lk_actors who, unsigned lane, unsigned scopes, bool acquires, bool releases)
{
    lk_clock **clocks = lk_lane_order_of(who, lane)->knowledge.clocks;
    for (unsigned scope = 0; acquires && scope < scopes; scope++) {
        lk_clock_join(&who.order->pool, &clocks[LK_KNOWN],
                      who.block->knowledge.clocks[LK_SEEN_IN_BLOCK + scope]);
        lk_clock_join(&who.order->pool, &clocks[LK_KNOWN], clocks[LK_SEEN_IN_BLOCK + scope]);
        lk_clock_drop(&who.order->pool, &clocks[LK_SEEN_IN_BLOCK + scope]);
    }
    for (unsigned scope = 0; releases && scope < scopes; scope++)
        lk_clock_drop(&who.order->pool, &clocks[LK_FENCED_IN_BLOCK + scope]);
    if (releases)
        lk_add_past(who, lane, &clocks[LK_FENCED_IN_BLOCK]);
    if (releases && scopes > 1)
        lk_clock_join(&who.order->pool, &clocks[LK_FENCED_IN_DEVICE], clocks[LK_FENCED_IN_BLOCK]);
}

void lk_order_fence(lk_actors who, lk_scope scope, bool acquires, bool releases)
{
    lk_warp_order *warp = &who.block->warps[who.warp];
    const unsigned scopes = scope == LK_SCOPE_BLOCK ? 1 : 2;
    const lk_knowledge *model = NULL; /* what became of a lane that knew `before` */
    lk_knowledge before = {0};
    who.order->now++;
    EACH_LANE (lane, who.lanes) {
        lk_lane_order *own = lk_lane_order_of(who, lane);
        if (model && !lk_has_pairs(who) && memcmp(&before, &own->knowledge, sizeof before) == 0) {
            lk_knowledge_clear(who.order, &own->knowledge);
            share(who.order, &own->knowledge, model);
        } else {
            before = own->knowledge;
            fence_lane(who, lane, scopes, acquires, releases);
            model = &own->knowledge;
        }
        for (unsigned within = 0; releases && within < scopes; within++)
            own->fenced[within] = who.order->now;
        if (acquires && own->lock_fences < scopes)
            own->lock_fences = (uint8_t)scopes;
    }
    warp->locking &= acquires && scopes > 1 ? ~who.lanes : UINT32_MAX;
    warp->fenced_system |= releases && scope == LK_SCOPE_SYSTEM ? who.lanes : 0;
}
