#include "ptx/fast/across.h"

#include "ptx/execute/special.h"
#include "ptx/fast/values.h"
#include "ptx/fast/visits.h"
#include "ptx/semantics/shuffle.h"

static void give_lanes(lk_runner *runner, const lk_op *op)
{
    const unsigned special = (unsigned)op->offset;
    uint32_t *result = (uint32_t *)lk_open_result(runner, op->operand[0]);
    EACH_LANE (warp, runner->active.threads.occupied) {
        const uint32_t lanes = runner->active.threads.lanes[warp];
        EACH_LANE (lane, lanes)
            result[warp * WARP_SIZE + lane] = op->kind == OP_ACTIVE_MASK ? lanes
                                              : special == SPECIAL_WARP
                                                  ? warp % runner->attempt->warps
                                                  : lk_lane_special(special, lane);
    }
}

void lk_fast_special(lk_runner *runner, const lk_op *op)
{
    const lk_operand result = op->operand[0];
    const unsigned special = (unsigned)op->offset;
    int64_t slope[AXES] = {0, 0, 0};
    if (op->kind == OP_LOCAL_ADDRESS) {
        slope[0] = 1 << LOCAL_SLOT_SHIFT;
        slope[1] = slope[0] * runner->shape[0];
        slope[2] = slope[1] * runner->shape[1];
        const uint32_t first =
            (uint32_t)(runner->block * LK_BLOCK_THREADS) << LOCAL_SLOT_SHIFT | LOCAL_START;
        lk_assign(runner, result, first + runner->frame->local_base + (uint64_t)op->offset, slope);
    } else if (op->kind == OP_ACTIVE_MASK || (special >= SPECIAL_LANE && special <= SPECIAL_WARP)) {
        if (result.wide)
            lk_give_up(runner);
        else
            give_lanes(runner, op);
    } else if (special < SPECIAL_NTID) {
        slope[special] = special < 2 || runner->team->layers == 1;
        lk_assign(runner, result, 0, slope);
    } else if (special == SPECIAL_CTAID + runner->team->axis) {
        slope[2] = runner->team->layers > 1;
        lk_assign(runner, result,
                  (uint64_t)runner->coordinates[runner->team->axis] * runner->team->layers, slope);
    } else {
        runner->gave_up |= special == SPECIAL_CLOCK || special == SPECIAL_CLOCK_HIGH ||
                           (special == SPECIAL_SM && runner->team->layers > 1);
        lk_assign(runner, result,
                  lk_block_special(runner->attempt, runner->block, runner->coordinates, special),
                  NULL);
    }
}

/* Every warp shuffles the same way, and most eights of lanes stay together. */
SPECIALISED void shuffle_alike(const lk_runner *runner, const lk_op *op, const lk_value *in,
                               uint32_t *const *results)
{
    enum { EIGHT = sizeof(lk_chunk) / sizeof(uint32_t) };
    uint32_t from[WARP_SIZE], in_range[WARP_SIZE], apart = 0;
    const uint32_t *amounts = warp_lanes(&in[1], 0), *controls = warp_lanes(&in[2], 0);
    ALL_LANES (lane) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a shuffle has both */
        const int source = source_lane(op->mode, (int)lane, amounts[lane], controls[lane]);
        from[lane] = source < 0 ? lane : (uint32_t)source;
        in_range[lane] = source < 0 ? 0 : UINT32_MAX;
    }
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        apart |= (uint32_t)(from[lane] != from[lane / EIGHT * EIGHT] + lane % EIGHT)
                 << lane / EIGHT;
    EACH_LANE (warp, runner->active.threads.occupied) {
        uint32_t before[WARP_SIZE], *result = results[0] + warp * WARP_SIZE;
        const uint32_t *values = warp_lanes(&in[0], warp);
        values = values == result ? memcpy(before, values, sizeof before) : values;
        for (unsigned first = 0; first < WARP_SIZE; first += EIGHT) {
            if (apart >> first / EIGHT & 1) {
                for (unsigned lane = first; lane < first + EIGHT; lane++)
                    result[lane] = values[from[lane]];
            } else {
                *(lk_chunk *)(result + first) = *(const lk_chunk *)(values + from[first]);
            }
        }
        if (results[1])
            lk_copy_short((unsigned char *)(results[1] + warp * WARP_SIZE),
                          (const unsigned char *)in_range, sizeof in_range);
    }
}

LK_WIDEST_VECTORS static void exchange(const lk_runner *runner, const lk_op *op)
{
    lk_value in[3] = {0};
    uint32_t *results[2] = {NULL, NULL};
    for (unsigned i = 0; i < 3 && i + 1 < op->sources; i++)
        in[i] = *lanes_of(runner, op->operand[op->results + i]);
    results[0] = (uint32_t *)lk_open_result(runner, op->operand[0]);
    if (op->results > 1)
        results[1] = (uint32_t *)lk_open_result(runner, op->operand[1]);
    if (op->kind == OP_SHUFFLE && !in[1].step && !in[2].step) {
        shuffle_alike(runner, op, in, results);
        return;
    }
    EACH_LANE (warp, runner->active.threads.occupied) {
        uint32_t *result = results[0] + warp * WARP_SIZE;
        if (op->kind == OP_SHUFFLE) {
            const uint32_t *const sources[] = {warp_lanes(&in[0], warp), warp_lanes(&in[1], warp),
                                               warp_lanes(&in[2], warp)};
            shuffle_lanes(op->mode, sources, result,
                          results[1] ? results[1] + warp * WARP_SIZE : NULL);
        } else {
            const uint32_t outcome =
                vote_result(op->mode, UINT32_MAX, true_lanes(warp_lanes(&in[0], warp)));
            ALL_LANES (lane)
                result[lane] = outcome;
        }
    }
}

/* Only among whole warps. __syncwarp counts as a barrier while one warp alone uses shared memory.
 */
void lk_fast_collective(lk_runner *runner, const lk_op *op)
{
    const lk_threads *active = &runner->active.threads;
    const lk_value *members = value_at(runner, op->operand[op->results + op->sources - 1].at);
    bool whole = members->shape == SHAPE_UNIFORM && (uint32_t)members->base == UINT32_MAX &&
                 op->kind <= OP_VOTE;
    EACH_LANE (warp, active->occupied)
        whole &= active->lanes[warp] == UINT32_MAX;
    for (unsigned i = 0; i < op->results + op->sources; i++)
        whole &= !op->operand[i].wide;
    const uint32_t warps = runner->shared_warps | active->occupied;
    if (!whole) {
        lk_give_up(runner);
    } else if (op->kind != OP_WARP_SYNC) {
        exchange(runner, op);
    } else if (!(warps & (warps - 1)) && runner->shared_warps) {
        runner->sole_warp = warps;
        lk_settle_visits(runner, true);
    }
}

void lk_fast_barrier(lk_runner *runner, const lk_op *op)
{
    const lk_operand *sources = op->operand + op->results;
    runner->gave_up |= barrier_is_counted(op) || op->flags & FLAG_ARRIVE || sources[0].at >= 0 ||
                       runner->left_after_work || (op->results && runner->team->layers > 1);
    runner->had_barrier = true;
    runner->shared_warps = runner->sole_warp = 0;
    lk_settle_visits(runner, true);
    if (!op->results || runner->gave_up)
        return;
    lk_threads agreeing;
    uint32_t count = 0;
    lk_select_threads(runner, sources[1].at, true, &agreeing);
    EACH_LANE (warp, agreeing.occupied)
        count += (uint32_t)__builtin_popcount(agreeing.lanes[warp]);
    const bool truth =
        op->mode == MODE_AND ? holds_threads(&agreeing, &runner->active.threads) : count > 0;
    lk_assign(runner, op->operand[0], op->type != TYPE_PRED ? count : truth ? UINT32_MAX : 0, NULL);
}
