/* Instructions that go lane by lane: the rarer arithmetic, and special registers. */
#include "ptx/execute/special.h"
#include "ptx/execute/step.h"
#include "ptx/semantics/formats.h"

#include <fenv.h>

/* Reading the clock moves it on, so that a loop that waits for some time to pass soon ends. */
enum { CYCLES_PER_CLOCK_READ = 4096 };

void lk_run_scalar(const lk_step *step)
{

    const lk_op *op = step->op;
    const lk_operand *sources = op->operand + op->results;
    if (is_directed(op))
        fesetround(lk_host_rounding(op->rounding));
    EACH_LANE (lane, step->mask) {
        uint64_t in[4] = {0}, out[4] = {0};
        for (unsigned i = 0; i < op->sources; i++)
            in[i] = extend(read_lane(step->frame, sources[i], lane), sources[i].type);
        op->scalar(op, in, out);
        for (unsigned i = 0; i < op->results; i++)
            write_lane(step->frame, op->operand[i], lane, extend(out[i], op->operand[i].type));
    }
    if (is_directed(op))
        fesetround(FE_TONEAREST);
}

static uint64_t uniform_value(const lk_step *step, unsigned special)
{
    lk_block *block = step->warp->block;
    switch (special) {
    case SPECIAL_WARP:
        return step->warp->index;
    case SPECIAL_CLOCK:
        return block->clock += CYCLES_PER_CLOCK_READ;
    case SPECIAL_CLOCK_HIGH:
        return block->clock >> 32;
    default: /* what is hoisted runs in no block */
        return lk_block_special(step->worker->attempt, block ? block->index : 0,
                                block ? block->coordinates : NULL, special);
    }
}

void lk_read_special(const lk_step *step)
{
    const lk_op *op = step->op;
    const lk_operand result = op->operand[0];
    const unsigned special = (unsigned)op->offset;
    const bool whole = may_write_all_lanes(op, step->mask, step->frame) && !result.wide;
    uint32_t *lanes = operand_lanes(step->frame, result.at);
    if (op->kind == OP_SPECIAL && special < SPECIAL_NTID) {
        const uint32_t *values =
            step->worker->attempt->thread_coordinates[special] + step->warp->index * WARP_SIZE;
        if (whole)
            memcpy(lanes, values, NARROW_BYTES);
        EACH_LANE (lane, whole ? 0 : step->mask)
            write_lane(step->frame, result, lane, values[lane]);
        return;
    }
    if (op->kind == OP_SPECIAL && special >= SPECIAL_LANE && special <= SPECIAL_LANES_GE) {
        EACH_LANE (lane, step->mask)
            write_lane(step->frame, result, lane, lk_lane_special(special, lane));
        return;
    }
    if (op->kind == OP_LOCAL_ADDRESS) {
        EACH_LANE (lane, step->mask)
            write_lane(step->frame, result, lane,
                       local_start(step->warp, lane) + step->frame->local_base +
                           (uint64_t)op->offset);
        return;
    }
    const uint64_t value = op->kind == OP_SPECIAL ? uniform_value(step, special) : step->mask;
    if (whole) {
        ALL_LANES (lane)
            lanes[lane] = (uint32_t)value;
    }
    EACH_LANE (lane, whole ? 0 : step->mask)
        write_lane(step->frame, result, lane, value);
}
