#include "ptx/fast/compute.h"

#include "ptx/semantics/formats.h"

#include <fenv.h>

/* A result takes the room of a source that dies, so that few registers are in the cache. */
static void reuse_room(const lk_runner *runner, const lk_op *op, lk_value *result)
{
    for (unsigned i = 0; i < op->sources; i++) {
        lk_value *source = value_at(runner, op->operand[1 + i].at);
        if (op->operand[1 + i].wide == op->operand[0].wide && is_spare(runner, op, i) &&
            source->lanes == own_lanes(source) &&
            source->at == lk_warps_in_line[op->operand[0].wide]) {
            unsigned char *room = result->room;
            result->room = source->room;
            source->room = room;
            set_uniform(source, 0);
            return;
        }
    }
}

static inline void compute_vectors(lk_runner *runner, const lk_op *op)
{
    const lk_operand operand = op->operand[0];
    const lk_active *active = &runner->active;
    lk_value *result = value_at(runner, operand.at);
    const lk_value *a = lanes_of(runner, op->operand[1]), *b = lanes_of(runner, op->operand[2]),
                   *c = lanes_of(runner, op->operand[3]);
    const bool keeps = must_keep(runner, operand),
               in_place = a == result || b == result || c == result;
    if (!keeps && a->at == lk_warps_alike && b->at == lk_warps_alike && c->at == lk_warps_alike) {
        const bool uniform = (a->shape | b->shape | c->shape) == SHAPE_UNIFORM;
        op->vector(result->room, a->lanes, b->lanes, c->lanes, &lk_one_warp);
        set_uniform(result, *(const uint64_t *)result->room);
        set_lanes(result, result->room, lk_warps_alike, all_warps(runner));
        result->shape = uniform ? SHAPE_UNIFORM : SHAPE_VARYING;
        return;
    }
    if (keeps || (in_place && result->at == runner->tiling->plane_starts[operand.wide]))
        lk_open_result(runner, op, 0);
    const unsigned char *const lanes[] = {a->lanes, b->lanes, c->lanes};
    lk_strides sweep = {keeps ? active->full : active->threads.occupied,
                        active->threads.lanes,
                        {a->at, b->at, c->at}};
    if (!keeps && !in_place)
        reuse_room(runner, op, result);
    if (runner->note->feeds_store && !keeps)
        runner->pending = (lk_pending){op->vector,
                                       own_lanes(result),
                                       {lanes[0], lanes[1], lanes[2]},
                                       {0, sweep.lanes, {sweep.at[0], sweep.at[1], sweep.at[2]}}};
    else
        op->vector(own_lanes(result), lanes[0], lanes[1], lanes[2], &sweep);
    set_varying(result, own_lanes(result), lk_warps_in_line[operand.wide], all_warps(runner));
    sweep.warps ^= active->threads.occupied;
    if (!sweep.warps)
        return;
    op->vector(runner->scratch, lanes[0], lanes[1], lanes[2], &sweep);
    const uint32_t occupied = active->threads.occupied;
    runner->active.threads.occupied = sweep.warps;
    lk_assign_lanes(runner, operand, lk_warps_in_line[operand.wide]);
    runner->active.threads.occupied = occupied;
}

/* A mask of warps is to a logical instruction what a warp's lanes are. */
static void compute_masks(const lk_runner *runner, const lk_op *op)
{
    lk_threads spare[2], result;
    const lk_threads *a = lk_mask_of(runner, op->operand[1].at, &spare[0]),
                     *b = op->sources > 1 ? lk_mask_of(runner, op->operand[2].at, &spare[1]) : a;
    op->vector(result.lanes, a->lanes, b->lanes, a->lanes, &lk_one_warp);
    lk_assign_mask(runner, op->operand[0], &result);
}

SPECIALISED void choose_lanes(void *result, const void *chosen, const void *other, bool wide,
                              uint32_t lanes)
{
    ALL_LANES (lane) {
        if (wide) {
            const uint64_t a = ((const uint64_t *)chosen)[lane],
                           b = ((const uint64_t *)other)[lane];
            ((uint64_t *)result)[lane] = lanes & lk_wide_lane_bits[lane] ? a : b;
        } else {
            const uint32_t a = ((const uint32_t *)chosen)[lane],
                           b = ((const uint32_t *)other)[lane];
            ((uint32_t *)result)[lane] = lanes & lk_lane_bits[lane] ? a : b;
        }
    }
}

/* A choice by a mask, which so need not be written out. */
LK_WIDEST_VECTORS static void choose_by_mask(const lk_runner *runner, const lk_op *op)
{
    const lk_value *a = lanes_of(runner, op->operand[1]), *b = lanes_of(runner, op->operand[2]);
    const lk_threads *mask = (const lk_threads *)value_at(runner, op->operand[3].at)->room;
    const bool wide = op->operand[0].wide;
    unsigned char *result = lk_open_result(runner, op, 0);
    EACH_LANE (warp, runner->active.threads.occupied) {
        const uint32_t lanes = mask->lanes[warp];
        const void *chosen = warp_lanes(a, warp), *other = warp_lanes(b, warp);
        if (wide)
            choose_lanes(result + warp * WIDE_BYTES, chosen, other, true, lanes);
        else
            choose_lanes(result + warp * NARROW_BYTES, chosen, other, false, lanes);
    }
}

static void compute_uniform(lk_runner *runner, const lk_op *op)
{
    const lk_operand *sources = op->operand + op->results;
    uint64_t in[4] = {0}, out[4] = {0};
    for (unsigned i = 0; i < op->sources; i++)
        in[i] = extend(value_at(runner, sources[i].at)->base & low_bits(sources[i].wide ? 64 : 32),
                       sources[i].type);
    op->scalar(op, in, out);
    for (unsigned i = 0; i < op->results; i++)
        lk_assign(runner, op->operand[i], extend(out[i], op->operand[i].type), NULL);
}

static void compute_lanes(lk_runner *runner, const lk_op *op)
{
    const lk_operand *sources = op->operand + op->results;
    const lk_value *values[4] = {0};
    unsigned char *results[4] = {0};
    for (unsigned i = 0; i < op->sources; i++)
        values[i] = lanes_of(runner, sources[i]);
    for (unsigned i = 0; i < op->results; i++)
        results[i] = lk_open_result(runner, op, i);
    EACH_THREAD(&runner->active.threads, warp, lane)
    {
        const unsigned thread = warp * WARP_SIZE + lane;
        uint64_t in[4] = {0}, out[4] = {0};
        for (unsigned i = 0; i < 4 && values[i]; i++)
            in[i] = extend(thread_value(values[i], sources[i].wide, thread), sources[i].type);
        op->scalar(op, in, out);
        for (unsigned i = 0; i < 4 && results[i]; i++) {
            if (op->operand[i].wide)
                ((uint64_t *)results[i])[thread] = extend(out[i], op->operand[i].type);
            else
                ((uint32_t *)results[i])[thread] = (uint32_t)extend(out[i], op->operand[i].type);
        }
    }
}

static void compute_singly(lk_runner *runner, const lk_op *op)
{
    unsigned shapes = SHAPE_UNIFORM;
    for (unsigned i = 0; i < op->sources; i++)
        shapes |= value_at(runner, op->operand[op->results + i].at)->shape;
    if (is_directed(op))
        fesetround(lk_host_rounding(op->rounding));
    (shapes == SHAPE_UNIFORM ? compute_uniform : compute_lanes)(runner, op);
    if (is_directed(op))
        fesetround(FE_TONEAREST);
}

/* A uniform predicate either settles a conjunction or leaves it to the other. */
static bool compute_settled(const lk_runner *runner, const lk_op *op)
{
    for (unsigned i = 0; i < 2 && (op->linearity == LINEAR_AND || op->linearity == LINEAR_OR);
         i++) {
        const lk_value *known = value_at(runner, op->operand[1 + i].at),
                       *other = value_at(runner, op->operand[2 - i].at);
        if (known->shape != SHAPE_UNIFORM)
            continue;
        const lk_value *outcome =
            ((uint32_t)known->base != 0) == (op->linearity == LINEAR_OR) ? known : other;
        if (outcome->shape == SHAPE_MASK)
            lk_assign_mask(runner, op->operand[0], (const lk_threads *)outcome->room);
        else if (outcome->shape == SHAPE_UNIFORM && !must_keep(runner, op->operand[0]))
            set_uniform(value_at(runner, op->operand[0].at), outcome->base);
        else
            return false;
        return true;
    }
    return false;
}

static bool compute_without_lanes(const lk_runner *runner, const lk_op *op)
{
    if (!op->linearity || op->results != 1)
        return false;
    return ((op->linearity == LINEAR_MOVE || op->linearity == LINEAR_SELECT) &&
            lk_pass_on(runner, op)) ||
           (op->type == TYPE_PRED && compute_settled(runner, op)) ||
           (runner->note->addresses && lk_compute_listed(runner, op));
}

void lk_compute_otherwise(lk_runner *runner, const lk_op *op)
{
    lk_finish_pending(runner);
    if (compute_without_lanes(runner, op))
        return;
    if (op->kind != OP_VECTOR)
        compute_singly(runner, op);
    else if (op->type == TYPE_PRED)
        compute_masks(runner, op);
    else if (op->linearity == LINEAR_SELECT &&
             value_at(runner, op->operand[3].at)->shape == SHAPE_MASK &&
             op->operand[3].at != op->operand[0].at && !must_keep(runner, op->operand[0]))
        choose_by_mask(runner, op);
    else
        compute_vectors(runner, op);
}
