#include "ptx/fast/across.h"
#include "ptx/fast/doubts.h"
#include "ptx/fast/log.h"
#include "ptx/fast/signals.h"
#include "ptx/semantics/shuffle.h"

/* One instruction, as it goes from team of lanes to team. */
typedef struct {
    const lk_op *op;
    const lk_value *in[3];
    const lk_threads *votes;
    const lk_doubt *doubt; /* of the value */
    uint32_t *results;
    lk_threads flags, doubted;
} exchange;

static void shuffle(exchange *all, unsigned warp, uint32_t lanes, uint32_t doubted)
{
    const uint32_t *values = warp_lanes(all->in[0], warp), *amounts = warp_lanes(all->in[1], warp),
                   *controls = warp_lanes(all->in[2], warp), missing = doubted | ~lanes;
    uint32_t in_range = 0, spoiled = 0;
    EACH_LANE (lane, lanes) {
        const int source = source_lane(all->op->mode, (int)lane, amounts[lane], controls[lane]);
        const unsigned from = source < 0 ? lane : (unsigned)source;
        all->results[warp * WARP_SIZE + lane] = lanes >> from & 1 ? values[from] : 0;
        in_range |= (uint32_t)(source >= 0) << lane;
        spoiled |= (missing >> from & 1) << lane;
    }
    all->flags.lanes[warp] |= in_range;
    add_lanes(&all->doubted, warp, spoiled);
}

static void agree(exchange *all, unsigned warp, uint32_t lanes, uint32_t doubted)
{
    const lk_op *op = all->op;
    uint64_t values[WARP_SIZE];
    EACH_LANE (lane, op->kind == OP_MATCH || op->kind == OP_REDUCE ? lanes : 0)
        values[lane] =
            thread_value(all->in[0], op->operand[op->results].wide, warp * WARP_SIZE + lane);
    const uint64_t common = op->kind == OP_VOTE
                                ? vote_result(op->mode, lanes, lanes & all->votes->lanes[warp])
                            : op->kind == OP_REDUCE ? reduce_lanes(op, lanes, values)
                                                    : first_lane(lanes);
    EACH_LANE (lane, lanes) {
        bool flag = lane == first_lane(lanes); /* whom an election chose */
        all->results[warp * WARP_SIZE + lane] =
            (uint32_t)(op->kind == OP_MATCH ? match_lanes(op->mode, lanes, values, lane, &flag)
                                            : common);
        all->flags.lanes[warp] |= (uint32_t)flag << lane;
    }
    add_lanes(&all->doubted, warp, doubted ? lanes : 0);
}

/* Those that have left may have skipped the instruction, unless no store after it has been made. */
static uint32_t lanes_that_skipped(const lk_runner *runner, const lk_op *op, unsigned warp)
{
    const lk_fast_frame *frame = runner->frame;
    return frame->caller || runner->furthest_store > op - frame->function->code.ops
               ? runner->left_after_work.lanes[warp]
               : 0;
}

/* The first team among the lanes that are `left`; none if its lanes are not all there. */
static uint32_t next_team(const lk_runner *runner, const lk_op *op, const lk_value *members,
                          unsigned warp, uint32_t left)
{
    const uint32_t *named = warp_lanes(members, warp), mask = named[first_lane(left)],
                   team = mask & runner->live.lanes[warp];
    uint32_t differing = 0;
    ALL_LANES (lane)
        differing |= named[lane] != mask ? lk_lane_bits[lane] : 0;
    return team & (differing | ~left) || !(team & left & (0 - left)) ||
                   mask & lanes_that_skipped(runner, op, warp)
               ? 0
               : team;
}

LK_WIDEST_VECTORS static void serve_teams(lk_runner *runner, exchange *all, const lk_value *members)
{
    EACH_LANE (warp, runner->active.threads.occupied) {
        for (uint32_t left = runner->active.threads.lanes[warp], team; left; left &= ~team) {
            team = next_team(runner, all->op, members, warp, left);
            const uint32_t doubted = all->doubt ? all->doubt->threads.lanes[warp] & team : 0;
            if (!team) {
                lk_give_up(runner);
                return;
            }
            if (all->op->kind != OP_WARP_SYNC) {
                (all->op->kind == OP_SHUFFLE ? shuffle : agree)(all, warp, team, doubted);
                continue;
            }
            lk_log_warps(runner, lk_lane_bits[warp],
                         team == runner->live.lanes[warp] ? UINT32_MAX : team);
            lk_fence_by_lanes(runner, lk_lane_bits[warp], team);
        }
    }
}

static void exchange_in_teams(lk_runner *runner, const lk_op *op, const lk_doubt *doubt)
{
    const lk_operand *sources = op->operand + op->results;
    lk_threads spare;
    lk_spoil_tape(runner);
    exchange all = {op, .doubt = doubt, .results = (uint32_t *)runner->scratch};
    if (op->kind == OP_VOTE)
        all.votes = lk_mask_of(runner, sources[0].at, &spare);
    for (unsigned i = 0; op->kind != OP_VOTE && i < 3 && i + 1 < op->sources; i++)
        all.in[i] = lanes_of(runner, sources[i]);
    serve_teams(runner, &all, lanes_of(runner, sources[op->sources - 1]));
    if (!op->results || runner->gave_up)
        return;
    lk_assign_lanes(runner, op->operand[0], lk_warps_in_line[0]);
    lk_set_doubt(runner, op->operand[0], &(lk_doubt){all.doubted, .bits = UINT64_MAX});
    if (op->results > 1) {
        lk_assign_mask(runner, op->operand[1], &all.flags);
        lk_set_doubt(runner, op->operand[1],
                     op->kind == OP_SHUFFLE ? NULL : &(lk_doubt){all.doubted, .bits = UINT64_MAX});
    }
}

/* Whether a shuffle's teams are the segments to which it keeps, and each is all there. */
static bool is_among_whole_segments(const lk_runner *runner, const lk_op *op)
{
    const lk_operand *sources = op->operand + op->results;
    const lk_value *amount = value_at(runner, sources[1].at),
                   *control = value_at(runner, sources[2].at);
    const uint32_t width = WARP_SIZE - (uint32_t)(control->base >> 8) % WARP_SIZE;
    if ((amount->shape | control->shape) != SHAPE_UNIFORM || width & (width - 1) ||
        (op->mode == MODE_BFLY && amount->base % WARP_SIZE >= width) ||
        must_keep(runner, op->operand[0]))
        return false;
    const lk_value *members = lanes_of(runner, sources[3]);
    uint32_t segments[WARP_SIZE], strays = 0;
    ALL_LANES (lane)
        segments[lane] = (uint32_t)low_bits(width) << (lane & (0 - width));
    EACH_LANE (warp, runner->active.threads.occupied) {
        const uint32_t *named = warp_lanes(members, warp),
                       lanes = runner->active.threads.lanes[warp];
        ALL_LANES (lane)
            strays |= ((named[lane] ^ segments[lane]) | (segments[lane] & ~lanes)) &
                      (lanes & lk_lane_bits[lane] ? UINT32_MAX : 0);
    }
    if (!is_fixed(members))
        lk_spoil_tape(runner);
    return !strays;
}

/* Whether it names all lanes, and all that have not left are there. */
static bool is_among_live_lanes(const lk_runner *runner, const lk_op *op)
{
    const lk_value *members = value_at(runner, op->operand[op->results + op->sources - 1].at);
    bool is = members->shape == SHAPE_UNIFORM && (uint32_t)members->base == UINT32_MAX;
    EACH_LANE (warp, runner->active.threads.occupied)
        is &= runner->active.threads.lanes[warp] == runner->live.lanes[warp] &&
              !lanes_that_skipped(runner, op, warp);
    return is;
}

/* For a shuffle that is the same in all warps: those that draw on a lane that has no value. */
static lk_doubt doubt_after(const lk_runner *runner, const lk_op *op, const lk_doubt *doubt)
{
    const lk_operand *sources = op->operand + op->results;
    const uint32_t amount = (uint32_t)value_at(runner, sources[1].at)->base,
                   control = (uint32_t)value_at(runner, sources[2].at)->base;
    lk_doubt after = {lk_no_threads, .bits = UINT64_MAX};
    uint32_t last = 0, spoiled = 0;
    EACH_LANE (warp, runner->active.threads.occupied) {
        const uint32_t missing =
            ~runner->active.threads.lanes[warp] | (doubt ? doubt->threads.lanes[warp] : 0);
        for (unsigned lane = 0; missing != last && lane < WARP_SIZE; lane++) {
            const int source = source_lane(op->mode, (int)lane, amount, control);
            spoiled = spoiled >> 1 | missing >> (source < 0 ? lane : (unsigned)source) << 31;
        }
        last = missing;
        add_lanes(&after.threads, warp, spoiled);
    }
    return after;
}

/* Returns whether it could be done for all warps alike. */
static bool shuffle_alike(lk_runner *runner, const lk_op *op, bool whole, const lk_doubt *doubt)
{
    const bool is_sure = !doubt && (whole || is_among_whole_segments(runner, op));
    if (!is_sure && !is_among_live_lanes(runner, op))
        return false;
    lk_doubt after;
    if (!is_sure)
        after = doubt_after(runner, op, doubt);
    if (!lk_shuffle_alike(runner, op))
        return false;
    for (unsigned i = 0; i < op->results; i++)
        lk_set_doubt(runner, op->operand[i], i == 0 && !is_sure ? &after : NULL);
    return true;
}

void lk_fast_collective(lk_runner *runner, const lk_op *op)
{
    const lk_operand *sources = op->operand + op->results;
    const bool whole = lk_is_among_whole_warps(runner, op);
    const lk_doubt *doubt = op->sources > 1 ? lk_doubt_in(runner, sources[0]) : NULL;
    for (unsigned i = 0; i < op->results + op->sources; i++)
        runner->gave_up |= op->operand[i].wide && (op->kind != OP_MATCH || i != op->results);
    if (!lk_require_blocks(runner) || runner->gave_up)
        return;
    if (whole && op->kind == OP_WARP_SYNC) {
        lk_log_warps(runner, runner->active.full, UINT32_MAX);
        lk_fence_by_lanes(runner, runner->active.full, UINT32_MAX);
    } else if (op->kind != OP_SHUFFLE || !shuffle_alike(runner, op, whole, doubt)) {
        exchange_in_teams(runner, op, doubt);
    }
}
