#include "ptx/fast/values.h"

SPECIALISED void spread(const lk_runner *runner, const lk_value *value, bool wide,
                        unsigned char *lanes, unsigned warps)
{
    const uint32_t *x = runner->tiling->coordinates[0], *y = runner->tiling->coordinates[1],
                   *z = runner->tiling->coordinates[2];
    const uint64_t base = value->base, a = (uint64_t)value->slope[0], b = (uint64_t)value->slope[1],
                   c = (uint64_t)value->slope[2];
    const size_t count = (size_t)warps * WARP_SIZE;
    if (wide) {
        LK_INDEPENDENT for (size_t i = 0; i < count; i++)((uint64_t *)lanes)[i] =
            base + a * x[i] + (b | c ? b * y[i] + c * z[i] : 0);
    } else {
        LK_INDEPENDENT for (size_t i = 0; i < count; i++)((uint32_t *)lanes)[i] =
            (uint32_t)base + (uint32_t)a * x[i] +
            (b | c ? (uint32_t)b * y[i] + (uint32_t)c * z[i] : 0);
    }
}

SPECIALISED void repeat(unsigned char *lanes, uint64_t value, bool wide)
{
    const uint64_t word = wide ? value : value << 32 | (uint32_t)value;
    for (unsigned i = 0; i < WARP_SIZE / 2; i++)
        ((uint64_t *)lanes)[i] = word;
    for (unsigned i = WARP_SIZE / 2; wide && i < WARP_SIZE; i++)
        ((uint64_t *)lanes)[i] = word;
}

SPECIALISED void expand_mask(const lk_value *value, unsigned warps)
{
    for (unsigned warp = 0; warp < warps; warp++) {
        const uint32_t mask = ((const lk_threads *)value->room)->lanes[warp];
        uint32_t *lanes = (uint32_t *)own_lanes(value) + warp * WARP_SIZE;
        ALL_LANES (lane)
            lanes[lane] = mask & lk_lane_bits[lane] ? UINT32_MAX : 0;
    }
}

/* In place, and so from the last warp down. */
SPECIALISED void expand_list(lk_value *value, unsigned warps)
{
    const uint64_t base = value->base;
    for (unsigned warp = warps; warp-- > 0;) {
        uint32_t list[WARP_SIZE];
        uint64_t *lanes = (uint64_t *)own_lanes(value) + warp * WARP_SIZE;
        memcpy(list, own_lanes(value) + warp * NARROW_BYTES, sizeof list);
        ALL_LANES (lane)
            lanes[lane] = base + list[lane];
    }
    value->shape = SHAPE_VARYING;
}

LK_WIDEST_VECTORS static void write_out(const lk_runner *runner, lk_value *value, bool wide)
{
    const unsigned warps = runner->tiling->warps;
    const bool alike = value->shape == SHAPE_UNIFORM ||
                       (value->shape == SHAPE_LINEAR && !value->slope[1] && !value->slope[2] &&
                        WARP_SIZE % runner->tiling->shape[0] == 0);
    unsigned char *lanes = alike ? value->room : own_lanes(value);
    if (value->shape == SHAPE_UNIFORM)
        repeat(lanes, value->base, wide);
    else if (value->shape == SHAPE_LINEAR)
        spread(runner, value, wide, lanes, alike ? 1 : warps);
    else if (value->shape == SHAPE_MASK)
        expand_mask(value, warps);
    else
        expand_list(value, warps);
    set_lanes(value, lanes, alike ? lk_warps_alike : lk_warps_in_line[wide], all_warps(runner));
}

void lk_write_out(const lk_runner *runner, lk_value *value, bool wide)
{
    write_out(runner, value, wide);
}

/* Warps may share the lanes of an earlier one, so the last goes first. */
LK_WIDEST_VECTORS static void take_over(const lk_value *value, bool wide)
{
    for (uint32_t left = value->warps; left;) {
        const unsigned warp = 31 - (unsigned)__builtin_clz(left);
        lk_copy_short(own_lanes(value) + warp * warp_bytes(wide), warp_lanes(value, warp),
                      warp_bytes(wide));
        left ^= lk_lane_bits[warp];
    }
}

unsigned char *lk_open_register(const lk_runner *runner, lk_operand result, bool keeps)
{
    lk_value *value = value_at(runner, result.at);
    if (keeps && (lanes_of(runner, result)->lanes != own_lanes(value) ||
                  value->at != lk_warps_in_line[result.wide]))
        take_over(value, result.wide);
    set_varying(value, own_lanes(value), lk_warps_in_line[result.wide], all_warps(runner));
    return own_lanes(value);
}

unsigned char *lk_open_result(const lk_runner *runner, const lk_op *op, unsigned result)
{
    bool keeps = must_keep(runner, op->operand[result]);
    for (unsigned i = op->results; op->kind != OP_LOAD && i < op->results + op->sources; i++)
        keeps |= op->operand[i].at == op->operand[result].at;
    return lk_open_register(runner, op->operand[result], keeps);
}

LK_WIDEST_VECTORS static void blend_in(const lk_runner *runner, lk_operand result,
                                       const unsigned char *lanes, const int32_t *at)
{
    unsigned char *own = lk_open_register(runner, result, must_keep(runner, result));
    const lk_threads *active = &runner->active.threads;
    EACH_LANE (warp, active->occupied) {
        if (result.wide)
            blend(own + warp * WIDE_BYTES, lanes + at[warp], true, active->lanes[warp]);
        else
            blend(own + warp * NARROW_BYTES, lanes + at[warp], false, active->lanes[warp]);
    }
}

void lk_assign_lanes(const lk_runner *runner, lk_operand result, const int32_t *at)
{
    blend_in(runner, result, runner->scratch, at);
}

void lk_assign(lk_runner *runner, lk_operand result, uint64_t base, const int64_t slope[AXES])
{
    const bool keeps = must_keep(runner, result);
    lk_value spare, *value = keeps ? &spare : value_at(runner, result.at);
    set_uniform(value, base);
    for (unsigned axis = 0; slope && axis < AXES; axis++) {
        value->slope[axis] = runner->tiling->shape[axis] > 1 ? slope[axis] : 0;
        value->shape = value->slope[axis] ? SHAPE_LINEAR : value->shape;
    }
    if (keeps) {
        spare.room = runner->scratch;
        write_out(runner, value, result.wide);
        blend_in(runner, result, value->lanes, value->at);
    }
}

LK_WIDEST_VECTORS static void pack(const lk_value *value, uint32_t warps, lk_threads *out)
{
    *out = lk_no_threads;
    EACH_LANE (warp, warps)
        out->lanes[warp] = true_lanes(warp_lanes(value, warp));
}

static const lk_threads *mask_for(const lk_runner *runner, int32_t predicate, uint32_t warps,
                                  lk_threads *spare)
{
    const lk_value *value = value_at(runner, predicate);
    if (value->shape == SHAPE_MASK)
        return (const lk_threads *)value->room;
    if (value->shape == SHAPE_UNIFORM)
        memset(spare, (uint32_t)value->base ? 0xff : 0, sizeof *spare);
    else
        pack(value, lanes_of(runner, (lk_operand){predicate, false, TYPE_PRED})->warps & warps,
             spare);
    return spare;
}

const lk_threads *lk_mask_of(const lk_runner *runner, int32_t predicate, lk_threads *spare)
{
    return mask_for(runner, predicate, runner->active.threads.occupied, spare);
}

LK_WIDEST_VECTORS static void assign_mask(const lk_runner *runner, lk_operand result,
                                          const lk_threads *mask)
{
    lk_value *value = value_at(runner, result.at);
    const bool keeps = must_keep(runner, result);
    lk_threads spare;
    const uint32_t *old = (keeps ? mask_for(runner, result.at, UINT32_MAX, &spare) : &lk_no_threads)
                              ->lanes,
                   *active = runner->active.threads.lanes;
    uint32_t any_true = 0, any_false = 0, *lanes = ((lk_threads *)value->room)->lanes;
    ALL_LANES (warp) {
        const uint32_t chosen = mask->lanes[warp] & active[warp];
        any_true |= chosen;
        any_false |= chosen ^ active[warp];
        lanes[warp] = chosen | (old[warp] & ~active[warp]);
    }
    set_uniform(value, any_true ? UINT32_MAX : 0);
    value->shape = keeps || (any_true && any_false) ? SHAPE_MASK : SHAPE_UNIFORM;
}

/* Threads that wait at a barrier may keep any register in the place, since others have gone past
 * its last use. Elsewhere it is this very predicate. */
static bool may_hold_number(const lk_runner *runner, lk_operand result)
{
    const lk_fast_frame *frame = runner->frame;
    bool may = false;
    for (unsigned i = 0; i < frame->waiting_count; i++)
        may |= frame->waiting[i].at_barrier;
    return may && is_held(runner, result.at);
}

void lk_assign_mask(const lk_runner *runner, lk_operand result, const lk_threads *mask)
{
    if (!may_hold_number(runner, result)) {
        assign_mask(runner, result, mask);
        return;
    }
    const lk_value spare = {.room = memcpy(runner->scratch, mask->lanes, sizeof mask->lanes)};
    expand_mask(&spare, runner->tiling->warps);
    blend_in(runner, result, own_lanes(&spare), lk_warps_in_line[false]);
}
