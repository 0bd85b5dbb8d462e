/* Operations across the lanes of a warp: shuffles, votes, matches, reductions and __syncwarp. The
 * lanes of a member mask may reach them at different times, even at different places in the code.
 */
#include "ptx/execute/divergence.h"
#include "ptx/execute/unwritten.h"
#include "ptx/semantics/shuffle.h"

/* What the lanes of one member mask bring. A lane outside it reads as zero. */
typedef struct {
    uint32_t lanes;
    uint32_t voting; /* lanes whose value is not zero */
    uint32_t marked; /* lanes whose value is unwritten */
    uint64_t values[WARP_SIZE];
    lk_mark *marks;
} gathering;

static uint32_t named_lanes(const lk_frame *frame, const lk_op *op, unsigned lane)
{
    return (uint32_t)read_lane(frame, op->operand[op->results + op->sources - 1], lane);
}

static uint32_t member_mask(const lk_frame *frame, const lk_op *op, unsigned lane)
{
    return named_lanes(frame, op, lane) | lk_lane_bits[lane];
}

static void bring(gathering *group, const lk_step *step)
{
    const lk_operand source = step->op->operand[step->op->results];
    EACH_LANE (lane, step->mask) {
        const uint32_t named = named_lanes(step->frame, step->op, lane);
        if (!(named >> lane & 1))
            lk_report(step, lane, "divergence", 0,
                      "is lane %u of its warp, which its own mask 0x%08x leaves out", lane, named);
    }
    if (step->warp->left.lanes)
        lk_check_members(step, named_lanes(step->frame, step->op, first_lane(step->mask)) &
                                   ~step->warp->live);
    EACH_LANE (lane, step->op->kind == OP_WARP_SYNC ? 0 : step->mask) {
        group->values[lane] = read_lane(step->frame, source, lane);
        group->voting |= group->values[lane] ? lk_lane_bits[lane] : 0;
    }
    EACH_LANE (lane, lk_marked_lanes(step->frame, source.at) & step->mask) {
        group->marks[lane] = lk_mark_of(step->frame, source, lane);
        group->marked |= group->marks[lane].bits ? lk_lane_bits[lane] : 0;
    }
}

SPECIALISED uint64_t shuffle(const gathering *group, const lk_step *step, unsigned lane,
                             bool *in_range, lk_mark *mark)
{
    const lk_operand *sources = step->op->operand + step->op->results;
    const int source =
        source_lane(step->op->mode, (int)lane, (uint32_t)read_lane(step->frame, sources[1], lane),
                    (uint32_t)read_lane(step->frame, sources[2], lane));
    *in_range = source >= 0;
    const unsigned from = *in_range ? (unsigned)source : lane;
    *mark = lk_mark_of(step->frame, sources[1], lane);
    if (mark->bits & (WARP_SIZE - 1))
        *mark = (lk_mark){UINT32_MAX, mark->address, mark->site, mark->origin, .computed = true};
    else if (!(group->lanes >> from & 1))
        *mark = (lk_mark){UINT32_MAX, from, step->op->site, ORIGIN_SHUFFLE, .computed = true};
    else
        *mark = group->marked >> from & 1 ? group->marks[from] : (lk_mark){0};
    return group->values[from];
}

/* Of what all lanes get alike. One whole vote may settle the question. */
static lk_mark common_mark(const gathering *group, const lk_op *op)
{
    const uint32_t whole = group->lanes & ~group->marked;
    const bool settled = op->kind == OP_VOTE &&
                         (op->mode == MODE_ANY ? group->voting & whole
                                               : op->mode == MODE_ALL && ~group->voting & whole);
    if (!group->marked || settled)
        return (lk_mark){0};
    lk_mark mark = group->marks[first_lane(group->marked)];
    mark.bits = op->mode == MODE_BALLOT ? group->marked : UINT32_MAX;
    mark.computed = true;
    return mark;
}

static uint64_t match(const gathering *group, unsigned mode, unsigned lane, bool *all_equal)
{
    uint32_t equal = 0;
    EACH_LANE (other, group->lanes)
        equal |= group->values[other] == group->values[lane] ? lk_lane_bits[other] : 0;
    *all_equal = equal == group->lanes;
    return mode == MODE_ANY || *all_equal ? equal : 0;
}

static uint64_t reduce(const gathering *group, const lk_op *op)
{
    int64_t total = (int64_t)extend(group->values[first_lane(group->lanes)], op->type);
    EACH_LANE (lane, group->lanes & (group->lanes - 1)) {
        const int64_t value = (int64_t)extend(group->values[lane], op->type);
        switch (op->mode) {
        case MODE_MIN:
            total = value < total ? value : total;
            break;
        case MODE_MAX:
            total = value > total ? value : total;
            break;
        case MODE_AND:
            total &= value;
            break;
        case MODE_OR:
            total |= value;
            break;
        case MODE_XOR:
            total ^= value;
            break;
        default:
            total += value;
        }
    }
    return (uint64_t)total;
}

static void deliver(const gathering *group, const lk_step *step)
{
    const lk_op *op = step->op;
    const uint64_t common = op->kind == OP_VOTE ? vote_result(op->mode, group->lanes, group->voting)
                            : op->kind == OP_REDUCE ? reduce(group, op)
                                                    : first_lane(group->lanes);
    lk_mark mark = common_mark(group, op);
    EACH_LANE (lane, op->results ? step->mask : 0) {
        bool flag = lane == common; /* whom an election chose */
        const uint64_t value = op->kind == OP_SHUFFLE ? shuffle(group, step, lane, &flag, &mark)
                               : op->kind == OP_MATCH ? match(group, op->mode, lane, &flag)
                                                      : common;
        write_lane(step->frame, op->operand[0], lane, value);
        if (mark.bits || step->frame->marked)
            lk_set_mark(step->worker, step->frame, op->operand[0], lane, mark);
        if (op->results > 1)
            write_lane(step->frame, op->operand[1], lane, flag ? UINT32_MAX : 0);
    }
    if (op->results > 1)
        lk_clear_marks(step->frame, op->operand[1].at, step->mask);
}

/* Of the warp-wide operations, only __syncwarp orders its lanes' accesses. */
static void synchronise(const lk_step *step, uint32_t lanes)
{
    if (step->op->kind == OP_WARP_SYNC)
        lk_order_lanes(actors_of(step->worker, step->warp, lanes), lanes == step->warp->live);
    else if (step->op->kind == OP_SHUFFLE &&
             step->warp->block->order.warps[step->warp->index].acquired)
        lk_order_shuffle(actors_of(step->worker, step->warp, lanes));
}

/* The usual shuffle, among all 32 lanes, in loops that vectorise. Returns whether it was one. */
LK_WIDEST_VECTORS static bool shuffle_whole_warp(const lk_frame *frame, const lk_op *op)
{
    const lk_operand *sources = op->operand + op->results;
    for (unsigned i = 0; i < op->results + op->sources; i++)
        if (op->operand[i].wide)
            return false;
    const uint32_t *masks = operand_lanes(frame, sources[3].at);
    uint32_t common = UINT32_MAX;
    ALL_LANES (lane)
        common &= masks[lane];
    if (common != UINT32_MAX)
        return false;
    const uint32_t *const lanes[] = {operand_lanes(frame, sources[0].at),
                                     operand_lanes(frame, sources[1].at),
                                     operand_lanes(frame, sources[2].at)};
    shuffle_lanes(op->mode, lanes, operand_lanes(frame, op->operand[0].at),
                  op->results > 1 ? operand_lanes(frame, op->operand[1].at) : NULL);
    return true;
}

bool lk_try_collective(const lk_step *step)
{
    if (step->op->kind == OP_SHUFFLE && step->mask == UINT32_MAX && !step->frame->marked &&
        shuffle_whole_warp(step->frame, step->op)) {
        synchronise(step, UINT32_MAX);
        return true;
    }
    uint32_t groups[WARP_SIZE];
    unsigned count = 0;
    for (uint32_t left = step->mask; left; left &= ~groups[count++]) {
        groups[count] = member_mask(step->frame, step->op, first_lane(left)) & step->warp->live;
        if (groups[count] & ~left)
            return false;
        EACH_LANE (lane, groups[count])
            if ((member_mask(step->frame, step->op, lane) & step->warp->live) != groups[count])
                return false;
    }
    lk_mark marks[WARP_SIZE];
    for (unsigned i = 0; i < count; i++) {
        gathering group = {.lanes = groups[i], .marks = marks};
        lk_step part = *step;
        part.mask = group.lanes;
        bring(&group, &part);
        deliver(&group, &part);
        synchronise(&part, group.lanes);
    }
    return true;
}

static void complete(lk_worker *worker, lk_warp *warp, uint32_t lanes)
{
    lk_mark marks[WARP_SIZE];
    gathering group = {.lanes = lanes, .marks = marks};
    lk_lane_group *served[WARP_SIZE];
    unsigned count = 0;
    for (lk_lane_group *path = warp->paths, *end = path + warp->path_count; path < end; path++)
        if (path->mask & lanes)
            served[count++] = lk_split_path(warp, path, path->mask & lanes);
    for (unsigned i = 0; i < count; i++) {
        const lk_step step = step_of(worker, warp, served[i]);
        bring(&group, &step);
    }
    for (unsigned i = 0; i < count; i++) {
        const lk_step step = step_of(worker, warp, served[i]);
        deliver(&group, &step);
        if (i == 0)
            synchronise(&step, lanes);
        served[i]->pc++;
        served[i]->state = PATH_READY;
    }
}

/* Lanes meet only in operations of one sort, with one mask. */
void lk_settle_rendezvous(lk_worker *worker, lk_warp *warp)
{
    uint32_t waiting = 0;
    uint64_t wishes[WARP_SIZE] = {0};
    for (const lk_lane_group *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (path->state != PATH_AT_RENDEZVOUS)
            continue;
        const lk_op *op = op_of(path);
        waiting |= path->mask;
        EACH_LANE (lane, path->mask)
            wishes[lane] = (uint64_t)(op->kind << 8 | op->mode) << 32 |
                           (member_mask(path->frame, op, lane) & warp->live);
    }
    while (waiting) {
        const uint64_t wanted = wishes[first_lane(waiting)];
        uint32_t present = 0;
        EACH_LANE (lane, waiting)
            present |= wishes[lane] == wanted ? lk_lane_bits[lane] : 0;
        if (present == (uint32_t)wanted)
            complete(worker, warp, present);
        waiting &= ~present;
    }
}
