/* Releases and acquires: order that passes through an address. */
#include "ptx/lanes.h"
#include "ptx/shadow/knowledge.h"

static lk_table *table_for(lk_actors who, unsigned scope)
{
    return scope == LK_SCOPE_BLOCK ? &who.block->released : &who.order->released;
}

static lk_table_entry *find(const lk_table *table, uint64_t address)
{
    return table->count ? lk_table_find(table, &address, sizeof address) : NULL;
}

static lk_table_entry *add(lk_actors who, lk_table *table, uint64_t address)
{
    lk_table_entry *entry = lk_table_add(table, &address, sizeof address);
    who.order->pool.failed |= !entry;
    return entry;
}

static bool has_learned(lk_actors who, unsigned lane)
{
    return who.block->warps[who.warp].learned >> lane & 1;
}

static void take_lock(lk_actors who, unsigned lane, const lk_signal *signal)
{
    lk_lane_order *own = lk_lane_order_of(who, lane);
    own->lock = signal->address;
    own->unlocked = signal->before;
    own->lock_fences = !signal->acquires ? 0 : signal->scope == LK_SCOPE_BLOCK ? 1 : 2;
    own->lock_reach = 2;
    who.block->warps[who.warp].locking |= own->lock_fences < 2 ? lk_lane_bits[lane] : 0;
}

/* The block that draws the last ticket, after a fence, goes on to read the others' results with
 * only a barrier between. CUDA's own guide does so, and it holds because that fence emptied the
 * cache. */
void lk_order_read(lk_actors who, unsigned lane, const lk_signal *signal)
{
    const unsigned scopes = signal->scope == LK_SCOPE_BLOCK ? 1 : 2;
    who.block->warps[who.warp].locking &= ~lk_lane_bits[lane];
    for (unsigned scope = 0; scope < scopes; scope++) {
        lk_table_entry *entry = find(table_for(who, scope), signal->address);
        if (!entry || !entry->value)
            continue;
        lk_lane_order *own = lk_lane_order_of(who, lane);
        who.block->warps[who.warp].acquired |=
            signal->acquires && signal->updates && scopes == 1 ? lk_lane_bits[lane] : 0;
        lk_clock **clocks = own->knowledge.clocks;
        lk_clock_join(&who.order->pool,
                      &clocks[signal->acquires ? LK_KNOWN : LK_SEEN_IN_BLOCK + scope],
                      *lk_entry_clock(entry));
        if (signal->updates && !signal->polls && !signal->locks &&
            (own->fenced[LK_SCOPE_DEVICE] || who.block->knowledge.clocks[LK_FENCED_IN_DEVICE]))
            lk_clock_join(&who.order->pool, &clocks[LK_SEEN_BY_TICKET], *lk_entry_clock(entry));
    }
}

void lk_order_store_under_lock(lk_actors who)
{
    const lk_warp_order *warp = &who.block->warps[who.warp];
    EACH_LANE (lane, who.lanes & warp->locking)
        if (warp->lanes[lane].lock_fences < warp->lanes[lane].lock_reach)
            warp->lanes[lane].lock_reach = warp->lanes[lane].lock_fences;
}

/* Holders of a lock may come in any order. So one that stored without having acquired it is no
 * better ordered with the next holder than it would have been with the last. */
static unsigned give_up_lock(lk_actors who, unsigned lane, const lk_signal *signal, unsigned scopes)
{
    lk_warp_order *warp = &who.block->warps[who.warp];
    lk_lane_order *own = &warp->lanes[lane];
    own->lock = 0;
    warp->locking &= ~lk_lane_bits[lane];
    return own->unlocked == signal->after && own->lock_reach < scopes ? own->lock_reach : scopes;
}

static lk_clock *released_by(lk_actors who, unsigned lane, bool releases, unsigned scope)
{
    lk_clock_pool *pool = &who.order->pool;
    const uint32_t thread = lk_thread_number(who.block, who.warp, lane);
    lk_clock *clock = NULL;
    if (releases) {
        lk_add_past(who, lane, &clock);
        lk_clock_advance(pool, &clock, thread, 0, who.order->now);
    }
    lk_clock_join(pool, &clock, who.block->knowledge.clocks[LK_FENCED_IN_BLOCK + scope]);
    if (has_learned(who, lane)) {
        const lk_lane_order *own = &who.block->warps[who.warp].lanes[lane];
        lk_clock_join(pool, &clock, own->knowledge.clocks[LK_FENCED_IN_BLOCK + scope]);
        lk_clock_advance(pool, &clock, thread, 0, own->fenced[scope]);
    }
    return clock;
}

bool lk_order_write(lk_actors who, unsigned lane, const lk_signal *signal)
{
    const bool unlocks =
        has_learned(who, lane) && who.block->warps[who.warp].lanes[lane].lock == signal->address;
    const unsigned wanted = signal->scope == LK_SCOPE_BLOCK ? 1 : 2;
    const unsigned scopes = unlocks ? give_up_lock(who, lane, signal, wanted) : wanted;
    if (signal->locks && !unlocks)
        take_lock(who, lane, signal);
    bool to_device = false;
    for (unsigned scope = 0; scope < 2; scope++) {
        lk_clock *clock = scope < scopes ? released_by(who, lane, signal->releases, scope) : NULL;
        lk_table *table = table_for(who, scope);
        lk_table_entry *entry = clock             ? add(who, table, signal->address)
                                : signal->updates ? NULL
                                                  : find(table, signal->address);
        if (entry && !signal->updates)
            lk_clock_drop(&who.order->pool, lk_entry_clock(entry));
        if (entry)
            lk_clock_join(&who.order->pool, lk_entry_clock(entry), clock);
        to_device = clock != NULL;
        lk_clock_drop(&who.order->pool, &clock);
    }
    return to_device;
}

/* Lanes that know the same release the same, but for their own accesses. */
void lk_order_join_phase(lk_actors who, uint64_t address)
{
    static const lk_knowledge nothing;
    lk_clock_pool *pool = &who.order->pool;
    const lk_knowledge *last = NULL;
    lk_clock *all = NULL;
    EACH_LANE (lane, who.lanes == UINT32_MAX ? 1 : who.lanes)
        lk_clock_advance(pool, &all, lk_thread_number(who.block, who.warp, lane),
                         who.lanes == UINT32_MAX ? LK_WARP_BITS : 0, who.order->now);
    EACH_LANE (lane, who.lanes) {
        const lk_knowledge *own =
            has_learned(who, lane) ? &who.block->warps[who.warp].lanes[lane].knowledge : &nothing;
        if (last && !lk_has_pairs(who) && memcmp(last, own, sizeof *own) == 0)
            continue;
        lk_clock *clock = released_by(who, lane, true, LK_SCOPE_BLOCK);
        lk_clock_join(pool, &all, clock);
        lk_clock_drop(pool, &clock);
        last = own;
    }
    lk_table_entry *entry = all ? add(who, &who.block->released, address) : NULL;
    if (entry)
        lk_clock_join(pool, lk_entry_clock(entry), all);
    lk_clock_drop(pool, &all);
}

void lk_order_complete_phase(lk_actors who, uint64_t address)
{
    lk_table_entry *completed = add(who, &who.block->released, address + 1);
    lk_table_entry *arrived = find(&who.block->released, address);
    if (completed && arrived)
        lk_clock_join(&who.order->pool, lk_entry_clock(completed), *lk_entry_clock(arrived));
}

/* An entry holds the time of the block's latest look, and a bit for each warp that has looked since
 * the last barrier. All warps share in a look from before it. */
void lk_order_observe(lk_actors who, uint64_t address)
{
    lk_table_entry *entry = add(who, &who.block->observed, address);
    if (!entry)
        return;
    const bool stale = entry->value >> 32 < who.block->barrier;
    const uint32_t warps = stale && entry->value ? UINT32_MAX : (uint32_t)entry->value;
    entry->value = (uint64_t)who.order->now << 32 | warps | lk_lane_bits[who.warp];
}

bool lk_order_has_observed(lk_actors who, uint64_t address, uint32_t time)
{
    const lk_table_entry *entry = find(&who.block->observed, address);
    return entry && time <= entry->value >> 32 &&
           (entry->value >> who.warp & 1 || entry->value >> 32 < who.block->barrier);
}
