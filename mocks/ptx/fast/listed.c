/* The address of a[index] stays a base and a list of 32-bit offsets, whose range is found once. */
#include "ptx/fast/compute.h"

enum { LARGEST_FACTOR = 1 << 16 };

/* Idle lanes get the offset of an active one. `from` may be `list`. */
LK_WIDEST_VECTORS static void scale_list(const lk_active *active, const unsigned char *from,
                                         const int32_t *at, uint32_t factor, uint32_t *list,
                                         uint32_t range[2])
{
    const unsigned first = first_thread(&active->threads);
    const uint32_t idle = ((const uint32_t *)(from + at[first / WARP_SIZE]))[first % WARP_SIZE];
    uint32_t low[RANGE_LANES], high[RANGE_LANES];
    for (unsigned i = 0; i < RANGE_LANES; i++)
        low[i] = high[i] = idle;
    EACH_LANE (warp, active->threads.occupied) {
        const uint32_t *indices = (const uint32_t *)(from + at[warp]),
                       lanes = active->threads.lanes[warp];
        uint32_t *offsets = list + warp * WARP_SIZE, chosen[WARP_SIZE];
        if (lanes == UINT32_MAX) {
            ALL_LANES (lane)
                chosen[lane] = indices[lane];
        } else {
            ALL_LANES (lane)
                chosen[lane] =
                    idle ^ ((indices[lane] ^ idle) & (lanes & lk_lane_bits[lane] ? UINT32_MAX : 0));
        }
        ALL_LANES (lane)
            offsets[lane] = chosen[lane] * factor;
        lk_widen_range(chosen, low, high);
    }
    lk_end_range(low, high, range);
}

/* An index, or a listed value, times a uniform factor and plus a uniform base. */
static bool scale(const lk_runner *runner, const lk_op *op, uint64_t factor, uint64_t added)
{
    lk_value *result = value_at(runner, op->operand[0].at);
    const lk_value *source = value_at(runner, op->operand[1].at);
    const bool listed = source->shape == SHAPE_LISTED;
    if (factor - 1 >= LARGEST_FACTOR ||
        (listed ? (uint64_t)source->slope[1] * factor > UINT32_MAX
                : source->shape != SHAPE_VARYING || op->operand[1].wide))
        return false;
    const uint64_t base = (listed ? source->base * factor : 0) + added,
                   bits = (listed ? (uint64_t)source->slope[2] : 1) * factor;
    uint32_t range[2];
    lk_spoil_tape(runner);
    scale_list(&runner->active, listed ? own_lanes(source) : source->lanes,
               listed ? lk_warps_in_line[0] : source->at, (uint32_t)factor,
               (uint32_t *)own_lanes(result), range);
    set_uniform(result, base);
    if (!listed && (range[1] > INT32_MAX || range[1] * factor > UINT32_MAX))
        return false;
    result->shape = SHAPE_LISTED;
    result->slope[0] = (int64_t)(range[0] * factor);
    result->slope[1] = (int64_t)(range[1] * factor);
    result->slope[2] = (int64_t)(bits & (0 - bits) & UINT32_MAX);
    return true;
}

static bool shift(const lk_runner *runner, const lk_op *op, unsigned which, uint64_t distance)
{
    lk_value *result = value_at(runner, op->operand[0].at),
             *source = value_at(runner, op->operand[1 + which].at);
    if (source->shape != SHAPE_LISTED)
        return false;
    if (source != result) {
        unsigned char *room = result->room;
        *result = *source;
        if (is_spare(runner, op, which)) {
            source->room = room;
            set_uniform(source, 0);
        } else {
            result->room = room;
            memcpy(own_lanes(result), own_lanes(source),
                   (size_t)runner->tiling->warps * NARROW_BYTES);
        }
    }
    result->base += distance;
    return true;
}

bool lk_compute_listed(const lk_runner *runner, const lk_op *op)
{
    if (!op->operand[0].wide || !op->linearity || must_keep(runner, op->operand[0]))
        return false;
    const lk_value *a = value_at(runner, op->operand[1].at);
    if (op->linearity == LINEAR_MOVE)
        return op->space < SPACE_SHARED &&
               (op->operand[1].wide ? shift(runner, op, 0, 0) : scale(runner, op, 1, 0));
    const lk_value *b = value_at(runner, op->operand[2].at),
                   *c = op->sources > 2 ? value_at(runner, op->operand[3].at) : b;
    if (op->linearity == LINEAR_ADD && a->shape == SHAPE_UNIFORM)
        return shift(runner, op, 1, a->base);
    if (b->shape != SHAPE_UNIFORM || c->shape != SHAPE_UNIFORM)
        return false;
    const uint64_t second = op->operand[2].wide ? b->base : (uint32_t)b->base;
    if (op->linearity == LINEAR_ADD)
        return shift(runner, op, 0, second);
    if (op->linearity == LINEAR_MULTIPLY)
        return scale(runner, op, second, op->sources > 2 ? c->base : 0);
    return op->linearity == LINEAR_SHIFT && second < 32 &&
           scale(runner, op, UINT64_C(1) << second, 0);
}
