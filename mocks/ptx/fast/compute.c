#include "ptx/fast/compute.h"

#include "ptx/fast/insert.h"
#include "ptx/fast/parts.h"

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

SPECIALISED lk_vector_call call_on(const lk_runner *runner, const lk_value *const in[3],
                                   uint32_t warps, const uint32_t *lanes)
{
    return (lk_vector_call){runner->note->vector,
                            NULL,
                            {in[0]->lanes, in[1]->lanes, in[2]->lanes},
                            {warps, lanes, {in[0]->at, in[1]->at, in[2]->at}},
                            {drift_of_lanes(in[0]), drift_of_lanes(in[1]), drift_of_lanes(in[2])}};
}

/* Where all warps have the same sources. */
static void compute_one_warp(const lk_runner *runner, const lk_op *op, const lk_value *const in[3])
{
    lk_value *result = value_at(runner, op->operand[0].at);
    lk_vector_call call = call_on(runner, in, 1, lk_one_warp.lanes);
    call.result = result->room;
    if ((in[0]->shape | in[1]->shape | in[2]->shape) != SHAPE_UNIFORM ||
        ((in[0]->drift | in[1]->drift | in[2]->drift) && lk_may_widen(runner))) {
        lk_call_vector(runner, &call);
        set_varying(result, result->room, lk_warps_alike, all_warps(runner));
        return;
    }
    if (runner->tape)
        lk_pin_sources(runner->tape, op, 0);
    lk_compute_warps(&call, 1, result->room);
    set_uniform(result, *(const uint64_t *)result->room);
    if (!runner->tape)
        set_lanes(result, result->room, lk_warps_alike, all_warps(runner));
}

void lk_compute_vectors(lk_runner *runner, const lk_op *op)
{
    lk_finish_pending(runner);
    const lk_operand operand = op->operand[0];
    const lk_active *active = &runner->active;
    lk_value *result = value_at(runner, operand.at);
    const lk_value *const in[] = {lanes_of(runner, op->operand[1]),
                                  lanes_of(runner, op->operand[2]),
                                  lanes_of(runner, op->operand[3])};
    const bool keeps = must_keep(runner, operand),
               in_place = in[0] == result || in[1] == result || in[2] == result;
    if (!keeps && in[0]->at == lk_warps_alike && in[1]->at == lk_warps_alike &&
        in[2]->at == lk_warps_alike) {
        compute_one_warp(runner, op, in);
        return;
    }
    if (keeps || (in_place && result->at == runner->tiling->plane_starts[operand.wide]))
        lk_open_result(runner, op, 0);
    lk_vector_call call =
        call_on(runner, in, keeps ? active->full : active->threads.occupied, active->threads.lanes);
    if (!keeps && !in_place)
        reuse_room(runner, op, result);
    call.result = own_lanes(result);
    if (runner->note->feeds_store && !keeps)
        runner->pending = call;
    else if (call.strides.warps)
        lk_call_vector(runner, &call);
    set_varying(result, own_lanes(result), lk_warps_in_line[operand.wide], all_warps(runner));
    call.strides.warps ^= active->threads.occupied;
    if (!call.strides.warps)
        return;
    call.result = runner->scratch;
    lk_call_vector(runner, &call);
    lk_blend_in(runner, operand, runner->scratch, lk_warps_in_line[operand.wide],
                call.strides.warps);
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
typedef struct {
    unsigned char *result;
    const unsigned char *sources[2];
    const int32_t *at[2];
    const uint32_t *mask;
    uint32_t warps;
    bool wide;
} choosing;

LK_WIDEST_VECTORS static bool run_choosing(lk_runner *runner, const void *arguments)
{
    const choosing step = *(const choosing *)arguments;
    (void)runner;
    EACH_LANE (warp, step.warps) {
        const void *chosen = step.sources[0] + step.at[0][warp],
                   *other = step.sources[1] + step.at[1][warp];
        if (step.wide)
            choose_lanes(step.result + warp * WIDE_BYTES, chosen, other, true, step.mask[warp]);
        else
            choose_lanes(step.result + warp * NARROW_BYTES, chosen, other, false, step.mask[warp]);
    }
    return true;
}

static void choose_by_mask(lk_runner *runner, const lk_op *op)
{
    const lk_value *a = lanes_of(runner, op->operand[1]), *b = lanes_of(runner, op->operand[2]);
    const lk_threads *mask = (const lk_threads *)value_at(runner, op->operand[3].at)->room;
    unsigned char *result = lk_open_result(runner, op, 0);
    choosing step = {result,
                     {a->lanes, b->lanes},
                     {a->at, b->at},
                     mask->lanes,
                     runner->active.threads.occupied,
                     op->operand[0].wide};
    run_choosing(runner, &step);
    if (!runner->tape)
        return;
    step.mask = lk_tape_keep(runner->tape, mask->lanes, sizeof mask->lanes);
    LK_ADD_STEP(runner->tape, run_choosing, step, {&step.sources[0], drift_of_lanes(a)},
                {&step.sources[1], drift_of_lanes(b)});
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

/* A tape would have to hold a mask against the data of each group. */
static bool keeps_lanes(const lk_runner *runner, const lk_op *op)
{
    return lk_may_widen(runner) && !(is_fixed(value_at(runner, op->operand[1].at)) &&
                                     is_fixed(value_at(runner, op->operand[op->sources].at)));
}

static bool divide_in_parts(lk_runner *runner, const lk_op *op)
{
    if (op->linearity != LINEAR_DIVIDE && op->linearity != LINEAR_REMAINDER)
        return false;
    const lk_value *dividend = value_at(runner, op->operand[1].at),
                   *divisor = value_at(runner, op->operand[2].at);
    lk_range range;
    return dividend->shape == SHAPE_LINEAR && divisor->shape == SHAPE_UNIFORM &&
           lk_range_of(runner, dividend, op->operand[1].wide, type_is_signed(op->type), &range) &&
           lk_plan_parts(runner, op, dividend, range.low, (int64_t)extend(divisor->base, op->type));
}

static bool compute_insertion(lk_runner *runner, const lk_op *op)
{
    const lk_note *const own = runner->note;
    lk_note note = {.steers = own->steers, .may_widen = own->may_widen, .may_be_linear = true};
    lk_op steps[MOST_INSERTION_STEPS];
    const unsigned count = lk_expand_insertion(runner, op, steps);
    runner->note = &note;
    for (unsigned i = 0; i < count; i++) {
        note.vector = steps[i].vector;
        lk_compute(runner, &steps[i]);
    }
    runner->note = own;
    return count > 0;
}

void lk_compute_otherwise(lk_runner *runner, const lk_op *op)
{
    lk_finish_pending(runner);
    if (compute_without_lanes(runner, op) ||
        (runner->note->may_divide && lk_compute_by_reciprocal(runner, op)) ||
        divide_in_parts(runner, op) || (op->kind == OP_SCALAR && compute_insertion(runner, op)) ||
        (runner->tape && lk_fold(runner, op)))
        return;
    if (op->kind != OP_VECTOR)
        lk_compute_scalar(runner, op);
    else if (op->type == TYPE_PRED && !keeps_lanes(runner, op))
        compute_masks(runner, op);
    else if (op->linearity == LINEAR_SELECT &&
             value_at(runner, op->operand[3].at)->shape == SHAPE_MASK &&
             op->operand[3].at != op->operand[0].at && !must_keep(runner, op->operand[0]))
        choose_by_mask(runner, op);
    else
        lk_compute_vectors(runner, op);
}
