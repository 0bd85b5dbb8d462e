/* Operations across the lanes of a warp: shuffles, votes, matches, reductions and __syncwarp. The
 * lanes of a member mask may reach them at different times, even at different places in the code.
 */
#include "ptx/execute/report.h"

/* What the lanes of one member mask bring. A lane outside it reads as zero. */
typedef struct {
    uint32_t lanes;
    uint32_t voting; /* lanes whose value is not zero */
    uint64_t values[WARP_SIZE];
} gathering;

static uint32_t member_mask(const lk_frame *frame, const lk_op *op, unsigned lane)
{
    return (uint32_t)read_lane(frame, op->operand[op->results + op->sources - 1], lane) |
           lk_lane_bits[lane];
}

static void bring(gathering *group, const lk_frame *frame, const lk_op *op, uint32_t lanes)
{
    const lk_operand source = op->operand[op->results];
    EACH_LANE (lane, op->kind == OP_WARP_SYNC ? 0 : lanes) {
        group->values[lane] = read_lane(frame, source, lane);
        group->voting |= group->values[lane] ? lk_lane_bits[lane] : 0;
    }
}

/* The lane that `lane` takes its value from; negative if that is out of range. */
static inline int source_lane(unsigned mode, int lane, uint32_t amount, uint32_t control)
{
    const int distance = (int)(amount & 31), segment = (int)(control >> 8 & 31);
    const int bound = (lane & segment) | ((int)(control & 31) & ~segment);
    const int source = mode == MODE_UP     ? lane - distance
                       : mode == MODE_DOWN ? lane + distance
                       : mode == MODE_BFLY ? lane ^ distance
                                           : (lane & segment) | (distance & ~segment);
    return (mode == MODE_UP ? source >= bound : source <= bound) ? source : -1;
}

static uint64_t shuffle(const gathering *group, const lk_frame *frame, const lk_op *op,
                        unsigned lane, bool *in_range)
{
    const lk_operand *sources = op->operand + op->results;
    const int source =
        source_lane(op->mode, (int)lane, (uint32_t)read_lane(frame, sources[1], lane),
                    (uint32_t)read_lane(frame, sources[2], lane));
    *in_range = source >= 0;
    return group->values[*in_range ? (unsigned)source : lane];
}

static uint64_t vote(const gathering *group, unsigned mode)
{
    if (mode == MODE_BALLOT)
        return group->voting;
    const bool all = group->voting == group->lanes, any = group->voting != 0;
    return (mode == MODE_ALL ? all : mode == MODE_ANY ? any : all || !any) ? UINT32_MAX : 0;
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

static void deliver(const gathering *group, const lk_frame *frame, const lk_op *op, uint32_t lanes)
{
    const uint64_t common = op->kind == OP_VOTE     ? vote(group, op->mode)
                            : op->kind == OP_REDUCE ? reduce(group, op)
                                                    : first_lane(group->lanes);
    EACH_LANE (lane, op->results ? lanes : 0) {
        bool flag = lane == common; /* whom an election chose */
        const uint64_t value = op->kind == OP_SHUFFLE ? shuffle(group, frame, op, lane, &flag)
                               : op->kind == OP_MATCH ? match(group, op->mode, lane, &flag)
                                                      : common;
        write_lane(frame, op->operand[0], lane, value);
        if (op->results > 1)
            write_lane(frame, op->operand[1], lane, flag ? UINT32_MAX : 0);
    }
}

static void synchronise(lk_worker *worker, lk_warp *warp, uint32_t lanes)
{
    if (!lk_order_lanes(&worker->order, &warp->block->order.warps[warp->index], lanes,
                        lanes == warp->live, worker->arena))
        lk_out_of_memory(worker);
}

/* The usual shuffle, among all 32 lanes, in loops that vectorise. Returns whether it was one. */
LK_WIDEST_VECTORS static bool shuffle_whole_warp(const lk_frame *frame, const lk_op *op)
{
    const lk_operand *sources = op->operand + op->results;
    for (unsigned i = 0; i < op->results + op->sources; i++)
        if (op->operand[i].wide)
            return false;
    const uint32_t *values = operand_lanes(frame, sources[0].at),
                   *amounts = operand_lanes(frame, sources[1].at);
    const uint32_t *controls = operand_lanes(frame, sources[2].at);
    const unsigned mode = op->mode;
    int32_t from[WARP_SIZE];
    uint32_t moved[WARP_SIZE], in_range[WARP_SIZE];
    ALL_LANES (lane) {
        const int source = source_lane(mode, (int)lane, amounts[lane], controls[lane]);
        from[lane] = source < 0 ? (int)lane : source;
        in_range[lane] = source < 0 ? 0 : UINT32_MAX;
    }
    ALL_LANES (lane)
        moved[lane] = values[from[lane]];
    lk_copy_short(operand_lanes(frame, op->operand[0].at), (unsigned char *)moved, sizeof moved);
    if (op->results > 1)
        lk_copy_short(operand_lanes(frame, op->operand[1].at), (unsigned char *)in_range,
                      sizeof in_range);
    return true;
}

bool lk_try_collective(const lk_step *step)
{
    if (step->op->kind == OP_SHUFFLE && step->mask == UINT32_MAX &&
        member_mask(step->frame, step->op, 0) == UINT32_MAX &&
        shuffle_whole_warp(step->frame, step->op)) {
        synchronise(step->worker, step->warp, UINT32_MAX);
        return true;
    }
    uint32_t groups[WARP_SIZE];
    unsigned count = 0;
    for (uint32_t left = step->mask; left; left &= ~groups[count++]) {
        groups[count] = member_mask(step->frame, step->op, first_lane(left)) & step->warp->live;
        if (groups[count] & ~left)
            return false;
    }
    for (unsigned i = 0; i < count; i++) {
        gathering group = {.lanes = groups[i]};
        bring(&group, step->frame, step->op, group.lanes);
        deliver(&group, step->frame, step->op, group.lanes);
        synchronise(step->worker, step->warp, group.lanes);
    }
    return true;
}

static void complete(lk_worker *worker, lk_warp *warp, uint32_t lanes)
{
    gathering group = {.lanes = lanes};
    lk_lane_group *const end = warp->paths + warp->path_count;
    for (const lk_lane_group *path = warp->paths; path < end; path++)
        if (path->mask & lanes)
            bring(&group, path->frame, &path->frame->function->code.ops[path->pc],
                  path->mask & lanes);
    for (lk_lane_group *path = warp->paths; path < end; path++) {
        if (!(path->mask & lanes))
            continue;
        lk_lane_group *served = lk_split_path(warp, path, path->mask & lanes);
        deliver(&group, path->frame, &path->frame->function->code.ops[path->pc], served->mask);
        served->pc++;
        served->state = PATH_READY;
    }
    synchronise(worker, warp, lanes);
}

void lk_settle_rendezvous(lk_worker *worker, lk_warp *warp)
{
    uint32_t waiting = 0, members[WARP_SIZE] = {0};
    for (const lk_lane_group *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (path->state != PATH_AT_RENDEZVOUS)
            continue;
        waiting |= path->mask;
        EACH_LANE (lane, path->mask)
            members[lane] =
                member_mask(path->frame, &path->frame->function->code.ops[path->pc], lane) &
                warp->live;
    }
    while (waiting) {
        const uint32_t wanted = members[first_lane(waiting)];
        uint32_t present = 0;
        EACH_LANE (lane, waiting)
            present |= members[lane] == wanted ? lk_lane_bits[lane] : 0;
        if (present == wanted)
            complete(worker, warp, wanted);
        waiting &= ~present;
    }
}
