/* While a tape records, lanes that depend only on where their threads are need no steps: in another
 * group they are the same, but for a drift that all of them gain. */
#include "ptx/fast/compute.h"

#include "ptx/semantics/formats.h"

enum { MOST_SOURCES = 4 };

/* Sums and products follow a drift at no cost to the tape. The rest may have to pin it, which is
 * worse than a step unless an address or a branch depends on them. */
static bool is_worth_folding(const lk_runner *runner, const lk_op *op)
{
    bool drifts = false;
    for (unsigned i = 0; i < op->sources; i++) {
        const lk_value *source = value_at(runner, op->operand[1 + i].at);
        if (!is_foldable(source))
            return false;
        drifts |= source->drift != 0;
    }
    const lk_note *note = runner->note;
    return !drifts || (note->may_be_linear && op->linearity <= LINEAR_SUBTRACT) ||
           (note->steers && (!note->may_widen || (op->linearity && op->linearity != LINEAR_OR)));
}

static bool has_lanes(const lk_runner *runner, const lk_op *op)
{
    unsigned shapes = SHAPE_UNIFORM;
    for (unsigned i = 0; i < op->sources; i++)
        shapes |= value_at(runner, op->operand[1 + i].at)->shape;
    return shapes != SHAPE_UNIFORM;
}

/* Threads that do not run the instruction keep their lanes, which must then drift as the rest. */
static void give_lanes(const lk_runner *runner, lk_operand operand, const unsigned char *lanes,
                       lk_drift drift)
{
    lk_value *result = value_at(runner, operand.at);
    const size_t bytes = warp_bytes(operand.wide);
    if (must_keep(runner, operand)) {
        lk_lane_room room;
        const lk_value old = lk_peek(runner, operand, &room);
        lk_pin_difference(runner->tape, old.drift, drift, operand.wide);
        EACH_LANE (warp, old.warps)
            memmove(own_lanes(result) + warp * bytes, warp_lanes(&old, warp), bytes);
    }
    EACH_LANE (warp, runner->active.threads.occupied)
        blend(own_lanes(result) + warp * bytes, lanes + warp * bytes, operand.wide,
              must_keep(runner, operand) ? runner->active.threads.lanes[warp] : UINT32_MAX);
    set_folded(result, drift);
}

LK_WIDEST_VECTORS static void fold(const lk_runner *runner, const lk_op *op)
{
    const lk_threads *active = &runner->active.threads;
    lk_lane_room rooms[MOST_SOURCES], computed;
    lk_value in[MOST_SOURCES];
    for (unsigned i = 0; i < MOST_SOURCES; i++)
        in[i] = i < op->sources ? lk_peek(runner, op->operand[1 + i], &rooms[i]) : in[0];
    if (op->kind == OP_VECTOR)
        runner->note->vector(
            computed.bytes, in[0].lanes, in[1].lanes, in[2].lanes,
            &(lk_strides){active->occupied, active->lanes, {in[0].at, in[1].at, in[2].at}});
    else
        lk_compute_each(runner, op, (const lk_value *const[]){in, in + 1, in + 2, in + 3},
                        (unsigned char *const[]){computed.bytes});
    const lk_drift drift = lk_drift_of_fold(runner, op, in);
    if (op->operand[0].type != TYPE_PRED) {
        give_lanes(runner, op->operand[0], computed.bytes, drift);
        return;
    }
    lk_threads mask = lk_no_threads;
    EACH_LANE (warp, active->occupied)
        mask.lanes[warp] = true_lanes((const uint32_t *)computed.bytes + warp * WARP_SIZE);
    lk_assign_mask(runner, op->operand[0], &mask);
}

void lk_assign_fixed_lanes(const lk_runner *runner, lk_operand result)
{
    if (runner->tape && !must_keep(runner, result))
        give_lanes(runner, result, runner->scratch, 0);
    else
        lk_assign_lanes(runner, result, lk_warps_in_line[result.wide]);
}

bool lk_fold(const lk_runner *runner, const lk_op *op)
{
    const lk_operand result = op->operand[0];
    if (op->results != 1 || op->sources == 0 || op->type == TYPE_PRED || is_directed(op) ||
        !is_worth_folding(runner, op))
        return false;
    if (must_keep(runner, result)
            ? !runner->note->steers ||
                  (result.type != TYPE_PRED && !is_foldable(value_at(runner, result.at)))
            : !has_lanes(runner, op))
        return false;
    fold(runner, op);
    return true;
}

void lk_fold_quotient(const lk_runner *runner, const lk_op *op, const lk_value *line,
                      int64_t divisor)
{
    const size_t width = op->operand[0].wide ? 8 : 4;
    const lk_pattern dividend = {line->base,
                                 .slope = {line->slope[0], line->slope[1], line->slope[2]}};
    lk_value *result = value_at(runner, op->operand[0].at);
    EACH_THREAD(&runner->active.threads, warp, lane)
    {
        const unsigned thread = warp * WARP_SIZE + lane;
        lk_copy_word(own_lanes(result) + thread * width,
                     &(uint64_t){lk_offset_of(runner, &dividend, thread) / (uint64_t)divisor},
                     width);
    }
    set_folded(result, 0);
}
