#include "ptx/shadow/order.h"

#include <internal/list.h>
#include <stdlib.h>
#include <string.h>

static uint32_t later(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

void lk_order_barrier(lk_order *order, lk_block_order *block)
{
    block->barrier = ++order->now;
    uint32_t acquired = 0;
    for (unsigned warp = 0; warp < order->warps; warp++)
        acquired = later(acquired, block->warps[warp].acquired[LK_SCOPE_DEVICE]);
    for (unsigned warp = 0; warp < order->warps; warp++)
        block->warps[warp].acquired[LK_SCOPE_DEVICE] = acquired;
}

void lk_order_fence(lk_order *order, lk_block_order *block, unsigned warp, lk_scope scope)
{
    order->now++;
    for (unsigned within = 0; within <= scope; within++) {
        block->warps[warp].fenced[within] = order->now;
        block->fenced_barrier[within] = block->barrier;
        block->unpublished[within] = true;
    }
}

void lk_order_acquire(lk_order *order, lk_block_order *block, unsigned warp, lk_scope scope)
{
    order->now++;
    for (unsigned within = 0; within <= scope; within++)
        block->warps[warp].acquired[within] = order->now;
}

bool lk_order_lanes(lk_order *order, lk_warp_order *warp, uint32_t lanes, bool whole,
                    lk_arena *arena)
{
    order->now++;
    if (whole) {
        warp->synchronised = order->now;
        return true;
    }
    if (!warp->lanes)
        warp->lanes = lk_arena_take_zeroed(arena, 32 * sizeof *warp->lanes);
    if (!warp->lanes)
        return false;
    uint32_t known[32] = {0};
    for (uint32_t left = lanes; left; left &= left - 1) {
        const int lane = __builtin_ctz(left);
        for (unsigned other = 0; other < 32; other++)
            known[other] = later(known[other], warp->lanes[lane][other]);
        known[lane] = order->now;
    }
    for (uint32_t left = lanes; left; left &= left - 1)
        memcpy(warp->lanes[__builtin_ctz(left)], known, sizeof known);
    return true;
}

static bool reserve_published(lk_order *order, size_t count)
{
    const size_t known = order->published_count;
    if (!LK_RESERVE(order->published, order->published_count, count))
        return false;
    memset(order->published + known, 0, (order->published_count - known) * sizeof(uint32_t));
    return true;
}

bool lk_order_signal(lk_order *order, lk_block_order *block, lk_scope scope)
{
    for (unsigned warp = 0; block->unpublished[LK_SCOPE_BLOCK] && warp < order->warps; warp++)
        block->warps[warp].published = block->warps[warp].fenced[LK_SCOPE_BLOCK];
    block->unpublished[LK_SCOPE_BLOCK] = false;
    if (scope != LK_SCOPE_DEVICE || !block->unpublished[scope])
        return true;

    const size_t first = (size_t)(lk_thread_number(block, 0, 0) / LK_BLOCK_THREADS) * order->warps;
    if (!reserve_published(order, first + order->warps))
        return false;
    for (unsigned warp = 0; warp < order->warps; warp++)
        order->published[first + warp] =
            later(block->warps[warp].fenced[scope], block->fenced_barrier[scope]);
    block->unpublished[scope] = false;
    return true;
}
