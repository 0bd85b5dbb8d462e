#include "ptx/fast/across.h"
#include "ptx/fast/doubts.h"
#include "ptx/fast/log.h"
#include "ptx/fast/signals.h"
#include "ptx/fast/turns.h"

/* Each block counts its own. */
static void reduce(lk_runner *runner, const lk_op *op)
{
    const lk_tiling *tiling = runner->tiling;
    const lk_threads *active = &runner->active.threads;
    uint32_t agreeing[LK_BLOCK_WARPS] = {0}, others[LK_BLOCK_WARPS] = {0};
    lk_threads spare, truth = lk_no_threads;
    const lk_threads *mask = lk_mask_of(runner, op->operand[2].at, &spare);
    EACH_LANE (warp, active->occupied) {
        agreeing[tiling->layer_of[warp]] +=
            (uint32_t)__builtin_popcount(active->lanes[warp] & mask->lanes[warp]);
        others[tiling->layer_of[warp]] |= active->lanes[warp] & ~mask->lanes[warp];
    }
    EACH_LANE (warp, active->occupied) {
        const unsigned layer = tiling->layer_of[warp];
        truth.lanes[warp] =
            (op->mode == MODE_AND ? !others[layer] : agreeing[layer] > 0) ? UINT32_MAX : 0;
        ALL_LANES (lane)
            ((uint32_t *)runner->scratch)[warp * WARP_SIZE + lane] = agreeing[layer];
    }
    if (op->type == TYPE_PRED)
        lk_assign_mask(runner, op->operand[0], &truth);
    else
        lk_assign_lanes(runner, op->operand[0], lk_warps_in_line[0]);
}

static bool misses_some(const lk_runner *runner)
{
    bool misses = false;
    EACH_LANE (warp, runner->left_after_work.occupied)
        misses |= (warps_of_layer(runner->tiling, runner->tiling->layer_of[warp]) &
                   runner->active.threads.occupied) != 0;
    return misses;
}

void lk_fast_barrier(lk_runner *runner, const lk_op *op)
{
    if (!lk_require_blocks(runner) || (runner->frame->doubt_count && !lk_follow_doubts(runner, op)))
        return;
    if (barrier_is_counted(op) || op->flags & FLAG_ARRIVE || (op->results && op->operand[0].wide) ||
        value_at(runner, op->operand[op->results].at)->shape != SHAPE_UNIFORM ||
        misses_some(runner)) {
        lk_give_up(runner);
        return;
    }
    runner->had_barrier = true;
    runner->has_touched = false;
    runner->grid_wait = runner->grid_wait == GRID_WAIT_BARRIER ? GRID_WAIT_NONE : runner->grid_wait;
    runner->shared_ahead = runner->note->ahead & AHEAD_IN_SHARED;
    lk_log_barrier(runner);
    if (runner->attempt->kernel->traits & TRAIT_ORDERS_FINELY)
        lk_fence_by_barrier(runner);
    if (runner->has_turn)
        lk_pass_turn_early(runner);
    if (op->results)
        reduce(runner, op);
}
