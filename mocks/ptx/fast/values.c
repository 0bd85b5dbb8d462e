#include "ptx/fast/values.h"

SPECIALISED void spread(const lk_runner *runner, const lk_value *value, bool wide,
                        unsigned char *lanes, unsigned warps)
{
    const uint32_t *x = runner->tiling->coordinates[0], *y = runner->tiling->coordinates[1],
                   *z = runner->tiling->coordinates[2];
    const uint64_t base = value->base, a = (uint64_t)value->slope[0], b = (uint64_t)value->slope[1],
                   c = (uint64_t)value->slope[2];
    const size_t count = (size_t)warps * WARP_SIZE;
    if (wide && (a | b | c) >> 20 == 0) { /* without a product of 64 bits */
        LK_INDEPENDENT for (size_t i = 0; i < count; i++)((uint64_t *)lanes)[i] =
            base + ((uint32_t)a * x[i] + (uint32_t)b * y[i] + (uint32_t)c * z[i]);
    } else if (wide) {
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

SPECIALISED void expand_mask(const uint32_t masks[LK_BLOCK_WARPS], unsigned char *to,
                             unsigned warps)
{
    for (unsigned warp = 0; warp < warps; warp++) {
        const uint32_t mask = masks[warp];
        uint32_t *lanes = (uint32_t *)to + warp * WARP_SIZE;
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

/* Writes out a value's line, which is flat if it is uniform. */
SPECIALISED void write_line(const lk_runner *runner, const lk_value *value, bool wide,
                            unsigned char *lanes, unsigned warps)
{
    if (value->shape == SHAPE_UNIFORM)
        repeat(lanes, value->base, wide);
    else
        spread(runner, value, wide, lanes, warps);
}

typedef struct {
    lk_value value;
    unsigned char *lanes;
    unsigned warps;
    bool wide;
} spreading;

LK_WIDEST_VECTORS static bool run_spreading(lk_runner *runner, const void *arguments)
{
    const spreading *step = arguments;
    write_line(runner, &step->value, step->wide, step->lanes, step->warps);
    return true;
}

/* Lanes that are the same in all groups lie on the tape, and need no step. */
static unsigned char *room_for_fixed(const lk_runner *runner, unsigned char *room, size_t bytes)
{
    unsigned char *kept = runner->tape ? lk_tape_take(runner->tape, bytes) : NULL;
    return kept ? kept : room;
}

static void multiply_out(const lk_runner *runner, lk_value *value)
{
    const lk_op *multiplication = product_in(value)->multiplication,
                *addition = product_in(value)->addition;
    const bool was_wide = multiplication->operand[1].wide;
    _Alignas(64) unsigned char factor[WIDE_BYTES];
    lk_lane_room line;
    repeat(factor, product_in(value)->factor, was_wide);
    lk_strides sweep = {all_warps(runner),
                        runner->active.threads.lanes,
                        {lk_warps_in_line[was_wide], lk_warps_alike, lk_warps_alike}};
    run_spreading((lk_runner *)runner,
                  &(spreading){*value, line.bytes, runner->tiling->warps, was_wide});
    multiplication->vector(own_lanes(value), line.bytes, factor, factor, &sweep);
    sweep.at[1] = sweep.at[0];
    if (addition)
        addition->vector(own_lanes(value), own_lanes(value), line.bytes, factor, &sweep);
    if (runner->tape)
        lk_pin(runner->tape, value->drift);
    set_folded(value, 0);
}

typedef struct {
    unsigned char *lanes;
    const unsigned char *recorded;
    uint64_t shift;
    bool wide;
} unfolding;

LK_WIDEST_VECTORS static bool run_unfolding(lk_runner *runner, const void *arguments)
{
    const unfolding step = *(const unfolding *)arguments;
    const size_t count = (size_t)runner->tiling->warps * WARP_SIZE;
    if (step.wide) {
        LK_INDEPENDENT for (size_t i = 0; i < count; i++)((uint64_t *)step.lanes)[i] =
            ((const uint64_t *)step.recorded)[i] + step.shift;
    } else {
        LK_INDEPENDENT for (size_t i = 0; i < count; i++)((uint32_t *)step.lanes)[i] =
            ((const uint32_t *)step.recorded)[i] + (uint32_t)step.shift;
    }
    return true;
}

static void unfold(const lk_runner *runner, lk_value *value, bool wide)
{
    unsigned char *own = own_lanes(value);
    if (!runner->tape) {
        set_varying(value, own, lk_warps_in_line[wide], all_warps(runner));
        return;
    }
    const unfolding step = {
        own, lk_tape_keep(runner->tape, own, runner->tiling->warps * warp_bytes(wide)), 0, wide};
    if (value->drift)
        LK_ADD_STEP(runner->tape, run_unfolding, step, {&step.shift, value->drift});
    set_lanes(value, value->drift ? own : step.recorded, lk_warps_in_line[wide], all_warps(runner));
}

lk_value lk_peek(const lk_runner *runner, lk_operand operand, lk_lane_room *room)
{
    lk_value *value = value_at(runner, operand.at);
    if (value->shape == SHAPE_PRODUCT)
        multiply_out(runner, value);
    lk_value copy = *value;
    const bool alike = copy.shape == SHAPE_UNIFORM;
    if (copy.lanes)
        return copy;
    if (copy.shape == SHAPE_MASK)
        expand_mask(((const lk_threads *)copy.room)->lanes, room->bytes, runner->tiling->warps);
    else if (copy.shape != SHAPE_FOLDED)
        run_spreading((lk_runner *)runner,
                      &(spreading){copy, room->bytes, runner->tiling->warps, operand.wide});
    set_lanes(&copy, copy.shape == SHAPE_FOLDED ? own_lanes(value) : room->bytes,
              alike ? lk_warps_alike : lk_warps_in_line[operand.wide], all_warps(runner));
    return copy;
}

LK_WIDEST_VECTORS static void write_out(const lk_runner *runner, lk_value *value, bool wide)
{
    const bool alike = value->shape == SHAPE_UNIFORM ||
                       (value->shape == SHAPE_LINEAR && !value->slope[1] && !value->slope[2] &&
                        WARP_SIZE % runner->tiling->shape[0] == 0);
    const unsigned warps = alike ? 1 : runner->tiling->warps;
    unsigned char *lanes = alike ? value->room : own_lanes(value);
    if (value->shape != SHAPE_LISTED && !value->drift)
        lanes = room_for_fixed(runner, lanes, warps * warp_bytes(wide));
    if (!(value->shape & SHAPE_VARYING))
        write_line(runner, value, wide, lanes, warps);
    else if (value->shape == SHAPE_MASK)
        expand_mask(((const lk_threads *)value->room)->lanes, lanes, warps);
    else
        expand_list(value, warps);
    if (runner->tape && value->drift) {
        const spreading step = {*value, lanes, warps, wide};
        LK_ADD_STEP(runner->tape, run_spreading, step, {&step.value.base, value->drift});
    }
    set_lanes(value, lanes, alike ? lk_warps_alike : lk_warps_in_line[wide], all_warps(runner));
}

void lk_write_out(const lk_runner *runner, lk_value *value, bool wide)
{
    if (value->shape == SHAPE_PRODUCT)
        multiply_out(runner, value);
    if (value->shape == SHAPE_FOLDED)
        unfold(runner, value, wide);
    else
        write_out(runner, value, wide);
}

static bool run_vector(lk_runner *runner, const void *arguments)
{
    lk_call_vector(runner, arguments);
    return true;
}

void lk_tape_vector(lk_tape *tape, lk_vector_call call)
{
    if (call.strides.lanes != lk_one_warp.lanes)
        call.strides.lanes = lk_tape_keep_active(tape, &tape->runner->active)->threads.lanes;
    LK_ADD_STEP(tape, run_vector, call, {&call.sources[0], call.drifts[0]},
                {&call.sources[1], call.drifts[1]}, {&call.sources[2], call.drifts[2]});
}

/* Copies warps to lanes that lie in line: whole, or only those of some threads. */
typedef struct {
    unsigned char *to;
    const unsigned char *from;
    const int32_t *at;
    const uint32_t *lanes; /* by warp, or NULL */
    uint32_t warps;
    bool wide;
} copying;

/* Warps may share the lanes of an earlier one, so the last goes first. */
SPECIALISED void copy_each_warp(copying step, bool wide)
{
    const size_t bytes = warp_bytes(wide);
    if (step.lanes) {
        EACH_LANE (warp, step.warps)
            blend(step.to + warp * bytes, step.from + step.at[warp], wide, step.lanes[warp]);
        return;
    }
    for (unsigned warp = LK_BLOCK_WARPS; warp-- > 0;)
        if (step.warps >> warp & 1)
            lk_copy_short(step.to + warp * bytes, step.from + step.at[warp], bytes);
}

LK_WIDEST_VECTORS static void copy_warps(const copying *step)
{
    if (step->wide)
        copy_each_warp(*step, true);
    else
        copy_each_warp(*step, false);
}

static bool run_copying(lk_runner *runner, const void *arguments)
{
    (void)runner;
    copy_warps(arguments);
    return true;
}

void lk_line_up(const lk_runner *runner, const lk_value *value, bool wide, uint32_t warps,
                unsigned char *to) /* NOLINT(readability-non-const-parameter): the step writes it */
{
    const copying step = {to, value->lanes, value->at, NULL, warps, wide};
    copy_warps(&step);
    if (runner->tape)
        LK_ADD_STEP(runner->tape, run_copying, step, {&step.from, drift_of_lanes(value)});
}

unsigned char *lk_open_register(const lk_runner *runner, lk_operand result, bool keeps)
{
    lk_value *value = value_at(runner, result.at);
    if (keeps && (lanes_of(runner, result)->lanes != own_lanes(value) ||
                  value->at != lk_warps_in_line[result.wide]))
        lk_line_up(runner, value, result.wide, value->warps, own_lanes(value));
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

void lk_blend_in(const lk_runner *runner, lk_operand result, const unsigned char *lanes,
                 const int32_t *at, uint32_t warps)
{
    copying step = {lk_open_register(runner, result, must_keep(runner, result)),
                    lanes,
                    at,
                    runner->active.threads.lanes,
                    warps,
                    result.wide};
    copy_warps(&step);
    if (!runner->tape)
        return;
    step.lanes = lk_tape_keep_active(runner->tape, &runner->active)->threads.lanes;
    LK_ADD_STEP(runner->tape, run_copying, step, {0});
}

void lk_assign_lanes(const lk_runner *runner, lk_operand result, const int32_t *at)
{
    lk_spoil_tape(runner);
    lk_blend_in(runner, result, runner->scratch, at, runner->active.threads.occupied);
}

void lk_assign_line(lk_runner *runner, lk_operand result, uint64_t base, const int64_t slope[AXES],
                    lk_drift drift)
{
    const bool keeps = must_keep(runner, result);
    lk_value spare, *value = keeps ? &spare : value_at(runner, result.at);
    set_uniform(value, base);
    value->drift = drift;
    for (unsigned axis = 0; slope && axis < AXES; axis++) {
        value->slope[axis] = runner->tiling->shape[axis] > 1 ? slope[axis] : 0;
        value->shape = value->slope[axis] ? SHAPE_LINEAR : value->shape;
    }
    if (keeps) {
        spare.room = runner->scratch;
        write_out(runner, value, result.wide);
        lk_blend_in(runner, result, value->lanes, value->at, runner->active.threads.occupied);
    }
}

void lk_assign(lk_runner *runner, lk_operand result, uint64_t value)
{
    lk_assign_line(runner, result, value, NULL, 0);
}

LK_WIDEST_VECTORS static void pack(const lk_value *value, uint32_t warps, lk_threads *out)
{
    *out = lk_no_threads;
    EACH_LANE (warp, warps)
        out->lanes[warp] = true_lanes(warp_lanes(value, warp));
}

SPECIALISED uint32_t lanes_within(const unsigned char *lanes, size_t bytes, uint64_t first,
                                  uint64_t count)
{
    uint64_t within = 0;
    ALL_LANES (lane)
        within |= (lk_word_at(lanes + lane * bytes, bytes) - first < count ? UINT64_MAX : 0) &
                  lk_wide_lane_bits[lane];
    return (uint32_t)within;
}

LK_WIDEST_VECTORS static lk_threads threads_within(const lk_threads *threads, const lk_value *value,
                                                   bool wide, uint64_t first, uint64_t count)
{
    lk_threads found = lk_no_threads;
    EACH_LANE (warp, threads->occupied) {
        const unsigned char *lanes = warp_lanes(value, warp);
        add_lanes(
            &found, warp,
            (wide ? lanes_within(lanes, 8, first, count) : lanes_within(lanes, 4, first, count)) &
                threads->lanes[warp]);
    }
    return found;
}

lk_threads lk_threads_within(const lk_threads *threads, const lk_value *value, bool wide,
                             uint64_t first, uint64_t count)
{
    return threads_within(threads, value, wide, first, count);
}

/* A predicate that was computed from data is as it was, for the threads that count. */
typedef struct {
    lk_value predicate;
    uint32_t warps;
    uint32_t counting[LK_BLOCK_WARPS], recorded[LK_BLOCK_WARPS];
} mask_check;

static bool run_mask_check(lk_runner *runner, const void *arguments)
{
    const mask_check *step = arguments;
    lk_threads mask;
    uint32_t differences = 0;
    (void)runner;
    pack(&step->predicate, step->warps, &mask);
    ALL_LANES (warp)
        differences |= (mask.lanes[warp] ^ step->recorded[warp]) & step->counting[warp];
    return !differences;
}

static void tape_mask_check(const lk_runner *runner, const lk_value *value, uint32_t warps,
                            bool of_active, const lk_threads *mask)
{
    mask_check step = {*value, warps, {0}, {0}};
    ALL_LANES (warp) {
        step.counting[warp] = runner->active.threads.lanes[warp] ^ (of_active ? 0 : UINT32_MAX);
        step.recorded[warp] = mask->lanes[warp];
    }
    lk_tape_may_end(runner->tape);
    LK_ADD_STEP(runner->tape, run_mask_check, step, {&step.predicate.lanes, drift_of_lanes(value)});
}

/* Right for the active threads, or else for all the others. */
static const lk_threads *mask_for(const lk_runner *runner, int32_t predicate, bool of_active,
                                  lk_threads *spare)
{
    const lk_value *value = value_at(runner, predicate);
    if (value->shape == SHAPE_MASK)
        return (const lk_threads *)value->room;
    if (value->shape == SHAPE_UNIFORM)
        return memset(spare, (uint32_t)value->base ? 0xff : 0, sizeof *spare);
    const uint32_t warps = lanes_of(runner, (lk_operand){predicate, false, TYPE_PRED})->warps &
                           (of_active ? runner->active.threads.occupied : UINT32_MAX);
    pack(value, warps, spare);
    if (runner->tape && !is_fixed(value))
        tape_mask_check(runner, value, warps, of_active, spare);
    return spare;
}

const lk_threads *lk_mask_of(const lk_runner *runner, int32_t predicate, lk_threads *spare)
{
    return mask_for(runner, predicate, true, spare);
}

LK_WIDEST_VECTORS static void assign_mask(const lk_runner *runner, lk_operand result,
                                          const lk_threads *mask)
{
    lk_value *value = value_at(runner, result.at);
    const bool keeps = must_keep(runner, result);
    lk_threads spare;
    const uint32_t *old =
                       (keeps ? mask_for(runner, result.at, false, &spare) : &lk_no_threads)->lanes,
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
    expand_mask(mask->lanes, runner->scratch, runner->tiling->warps);
    lk_assign_lanes(runner, result, lk_warps_in_line[false]);
}
