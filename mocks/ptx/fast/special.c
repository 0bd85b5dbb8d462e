#include "ptx/execute/special.h"
#include "ptx/fast/across.h"
#include "ptx/fast/compute.h"

static void give_lanes(lk_runner *runner, const lk_op *op)
{
    const unsigned special = (unsigned)op->offset;
    uint32_t *lanes = (uint32_t *)runner->scratch;
    const bool by_warp = op->kind == OP_ACTIVE_MASK || special == SPECIAL_WARP;
    uint32_t by_lane[WARP_SIZE] = {0};
    for (unsigned lane = 0; !by_warp && lane < WARP_SIZE; lane++)
        by_lane[lane] = lk_lane_special(special, lane);
    EACH_LANE (warp, runner->active.threads.occupied) {
        const uint32_t common = op->kind == OP_ACTIVE_MASK ? runner->active.threads.lanes[warp]
                                                           : warp % runner->tiling->layer_warps;
        ALL_LANES (lane)
            lanes[warp * WARP_SIZE + lane] = by_warp ? common : by_lane[lane];
    }
    lk_assign_fixed_lanes(runner, op->operand[0]);
}

static void read_of_warp(lk_runner *runner, const lk_op *op)
{
    const lk_active *active = &runner->active;
    if (!lk_require_blocks(runner) || op->operand[0].wide)
        lk_give_up(runner);
    else if (op->kind == OP_ACTIVE_MASK && active->full == active->threads.occupied)
        lk_assign(runner, op->operand[0], UINT32_MAX);
    else if (op->kind == OP_SPECIAL && op->offset == SPECIAL_LANE &&
             runner->tiling->shape[0] == WARP_SIZE)
        lk_assign_line(runner, op->operand[0], 0, (const int64_t[]){1, 0, 0}, 0);
    else
        give_lanes(runner, op);
}

static void read_local_address(lk_runner *runner, const lk_op *op)
{
    const uint32_t *shape = runner->tiling->shape;
    const int64_t slot = 1 << LOCAL_SLOT_SHIFT;
    const uint32_t first =
        (uint32_t)(runner->group * LK_BLOCK_THREADS) << LOCAL_SLOT_SHIFT | LOCAL_START;
    lk_assign_line(runner, op->operand[0], first + runner->frame->local_base + (uint64_t)op->offset,
                   (const int64_t[]){slot, slot * shape[0], slot * shape[0] * shape[1]}, 0);
}

static void read_of_block(lk_runner *runner, const lk_op *op)
{
    const uint32_t *grid = runner->attempt->launch->grid, *at = runner->origin + GRID_DIGIT;
    if (op->offset == SPECIAL_SM)
        lk_require(runner, LESSON_SINGLE_BLOCKS);
    runner->gave_up |= op->offset == SPECIAL_CLOCK || op->offset == SPECIAL_CLOCK_HIGH;
    lk_assign(runner, op->operand[0],
              lk_block_special(runner->attempt,
                               ((uint64_t)at[2] * grid[1] + at[1]) * grid[0] + at[0], at,
                               (unsigned)op->offset));
}

void lk_fast_special(lk_runner *runner, const lk_op *op)
{
    const unsigned special = (unsigned)op->offset;
    if (op->kind == OP_LOCAL_ADDRESS) {
        read_local_address(runner, op);
    } else if (op->kind == OP_ACTIVE_MASK || (special >= SPECIAL_LANE && special <= SPECIAL_WARP)) {
        read_of_warp(runner, op);
    } else if (special < SPECIAL_NTID || (special >= SPECIAL_CTAID && special < SPECIAL_NCTAID)) {
        const unsigned digit =
            special < SPECIAL_NTID ? special : special - SPECIAL_CTAID + GRID_DIGIT;
        if (runner->frame->caller &&
            runner->tiling->merged) /* only the kernel is known to add them */
            lk_require_blocks(runner);
        const uint64_t shift =
            digit == runner->tiling->dimensions[0].digit ? runner->round.shift : 0;
        if (runner->round.id)
            lk_spoil_tape(runner); /* it would also serve rounds with other shifts */
        lk_assign_line(runner, op->operand[0], runner->origin[digit] - shift,
                       runner->tiling->gain[digit],
                       runner->tape ? lk_drift_of_digit(runner->tape, digit) : 0);
    } else {
        read_of_block(runner, op);
    }
}
