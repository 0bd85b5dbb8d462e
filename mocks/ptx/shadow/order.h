/* Happens-before among the threads of one launch.
 *
 * A clock ticks at every synchronisation, and an access is stamped with its reading. Barriers order
 * a block and warp-wide operations order their lanes, exactly. Fences are judged by time alone: an
 * access is ordered before another if its warp (or, past a barrier, its block) then fenced and
 * signalled with an atomic or volatile write, and the other's warp (or block) has since taken the
 * result of an atomic or volatile read. Which flag was written and which was read is not matched,
 * so this can miss a race but never invents one. */
#pragma once

#include "ptx/shadow/memory.h"

#include <stdbool.h>
#include <stdint.h>

enum { LK_BLOCK_THREADS = 1024, LK_BLOCK_WARPS = 32 };
enum { LK_SCOPES = 2 };

/* Zero-initialised, but for `warps`, at the start of a launch. */
typedef struct {
    uint32_t now;
    uint32_t warps;      /* in a block */
    uint32_t *published; /* by block and warp: earlier accesses were handed to the whole device */
    size_t published_count;
} lk_order;

/* Each time is such that accesses stamped earlier are covered. */
typedef struct {
    uint32_t synchronised; /* all lanes with each other */
    uint32_t (*lanes)[32]; /* [a][b]: those of b, for a; NULL until part of a warp synchronises */
    uint32_t fenced[LK_SCOPES], acquired[LK_SCOPES];
    uint32_t published; /* to its own block */
} lk_warp_order;

/* Zero-initialised, but for `block`, when a block starts. */
typedef struct {
    uint32_t block;
    uint32_t barrier;
    uint32_t fenced_barrier[LK_SCOPES]; /* the last barrier that a fence followed */
    bool unpublished[LK_SCOPES];
    lk_warp_order warps[LK_BLOCK_WARPS];
} lk_block_order;

/* Thread numbers wrap after 2^22 blocks. */
static inline uint32_t lk_thread_number(const lk_block_order *block, unsigned warp, unsigned lane)
{
    return block->block * LK_BLOCK_THREADS + warp * 32 + lane;
}

void lk_order_barrier(lk_order *order, lk_block_order *block);
void lk_order_fence(lk_order *order, lk_block_order *block, unsigned warp, lk_scope scope);
void lk_order_acquire(lk_order *order, lk_block_order *block, unsigned warp, lk_scope scope);

/* These return false when host memory runs out. `whole` says that no live lane is left out. */
bool lk_order_lanes(lk_order *order, lk_warp_order *warp, uint32_t lanes, bool whole,
                    lk_arena *arena);
bool lk_order_signal(lk_order *order, lk_block_order *block, lk_scope scope);

/* Whether an access of thread `other` at `time` happens before what `thread` of `block` does now.
 * A strong access needs no fence of its own. */
static inline bool lk_order_precedes(const lk_order *order, const lk_block_order *block,
                                     uint32_t thread, uint32_t other, uint32_t time, bool strong)
{
    const lk_warp_order *mine = &block->warps[thread / 32 % LK_BLOCK_WARPS];
    const unsigned other_warp = other / 32 % LK_BLOCK_WARPS;
    if ((thread ^ other) >= LK_BLOCK_THREADS) {
        const size_t at = (size_t)(other / LK_BLOCK_THREADS) * order->warps + other_warp;
        return time < mine->acquired[LK_SCOPE_DEVICE] &&
               (strong || (at < order->published_count && time < order->published[at]));
    }
    if (thread == other || time < block->barrier)
        return true;
    if ((thread ^ other) < 32 &&
        (time < mine->synchronised || (mine->lanes && time < mine->lanes[thread % 32][other % 32])))
        return true;
    return time < mine->acquired[LK_SCOPE_BLOCK] &&
           (strong || time < block->warps[other_warp].published);
}
