/* How the uniform and linear values of a recorded group change in other groups. Where no rule
 * tells, a source is pinned: the tape is then only for groups in which it is the same. */
#include "ptx/fast/compute.h"
#include "ptx/fast/tape.h"

#include <stdlib.h>

enum { LARGEST_PERIODIC_DIVISOR = 1 << 29 };

/* Of a tape's periods multiplied; and how often each must fit along its way. */
enum { LONGEST_PERIOD = 12, LEAST_PERIODS = 4 };

/* An instruction that has just been computed on lines, or is being folded. */
typedef struct {
    lk_tape *tape;
    const lk_runner *runner;
    const lk_op *op;
    bool folds;
    lk_value sources[4];
} computed;

static lk_drift drift_with(lk_tape *tape, const int64_t gain[WAYS])
{
    unsigned known = 0;
    while (known < tape->drift_count &&
           memcmp(tape->drifts[known].gain, gain, sizeof tape->drifts->gain) != 0)
        known++;
    tape->is_spoiled |= known == MOST_DRIFTS;
    if (known == tape->drift_count && known < MOST_DRIFTS)
        tape->drifts[tape->drift_count++] =
            (lk_drift_rule){{gain[0], gain[1], gain[2]}, INT64_MIN, INT64_MAX};
    return (lk_drift)(known % MOST_DRIFTS);
}

/* Of a * factor + b, in a register of that width. */
static lk_drift combine(lk_tape *tape, lk_drift a, uint64_t factor, lk_drift b, bool wide)
{
    int64_t gain[WAYS];
    for (unsigned way = 0; way < WAYS; way++) {
        const uint64_t sum =
            (uint64_t)tape->drifts[a].gain[way] * factor + (uint64_t)tape->drifts[b].gain[way];
        gain[way] = wide ? (int64_t)sum : (int32_t)sum;
    }
    return drift_with(tape, gain);
}

lk_drift lk_drift_of_digit(lk_tape *tape, unsigned digit)
{
    const lk_tiling *tiling = tape->runner->tiling;
    int64_t gain[WAYS] = {0};
    for (unsigned way = 0; way < tiling->way_count; way++) {
        const lk_dimension *dimension = &tiling->dimensions[tiling->ways[way]];
        gain[way] =
            dimension->digit == digit ? tape->period[way] * dimension->tile * dimension->unit : 0;
    }
    return drift_with(tape, gain);
}

lk_drift lk_scale_drift(lk_tape *tape, lk_drift drift, uint64_t factor)
{
    return combine(tape, drift, factor, 0, true);
}

void lk_pin_difference(lk_tape *tape, lk_drift a, lk_drift b, bool wide)
{
    lk_pin(tape, combine(tape, a, UINT64_MAX, b, wide));
}

void lk_pin_sources(lk_tape *tape, const lk_op *op, unsigned first)
{
    for (unsigned i = first; i < op->sources; i++) {
        const lk_value *source = value_at(tape->runner, op->operand[op->results + i].at);
        lk_pin(tape, source->shape & SHAPE_VARYING ? 0 : source->drift);
    }
}

/* The low bits that no group changes. */
static uint64_t steady_bits(const lk_tape *tape, lk_drift drift)
{
    const int64_t *gain = tape->drifts[drift].gain;
    return lk_bits_below((uint64_t)(gain[0] | gain[1] | gain[2]));
}

/* Shared memory is judged only in the recorded group. */
lk_drift lk_drift_of_access(lk_tape *tape, const lk_touch *touch, lk_drift drift)
{
    const lk_op *op = touch->op;
    if (!touch->area->region || !op->operand[op->results].wide || op->space >= SPACE_SHARED ||
        touch->pattern.size - 1 > steady_bits(tape, drift)) {
        lk_pin(tape, drift);
        return 0;
    }
    lk_limit_drift(tape, drift, -(int64_t)touch->low, (int64_t)(touch->area->size - touch->high));
    return drift;
}

static lk_drift pin_all(const computed *one)
{
    for (unsigned i = 0; i < one->op->sources; i++)
        lk_pin(one->tape, one->sources[i].drift);
    return 0;
}

SPECIALISED lk_range range_of_lanes_as(const lk_threads *active, const lk_value *value,
                                       lk_ptx_type type)
{
    const size_t bytes = type_bytes(type);
    const int64_t idle =
        (int64_t)extend(thread_value(value, bytes == 8, first_thread(active)), type);
    int64_t low = idle, high = idle;
    EACH_LANE (warp, active->occupied) {
        const unsigned char *lanes = warp_lanes(value, warp);
        const uint64_t mask = active->lanes[warp];
        ALL_LANES (lane) {
            const int64_t word = type == TYPE_S32
                                     ? ((const int32_t *)lanes)[lane]
                                     : (int64_t)lk_word_at(lanes + lane * bytes, bytes),
                          own = mask & lk_wide_lane_bits[lane] ? word : idle;
            low = own < low ? own : low;
            high = own > high ? own : high;
        }
    }
    return (lk_range){0, low, high};
}

LK_WIDEST_VECTORS static bool range_of_lanes(const lk_threads *active, const lk_value *value,
                                             lk_operand operand, lk_range *range)
{
    const bool is_signed = type_is_signed(operand.type);
    *range = operand.wide ? range_of_lanes_as(active, value, TYPE_S64)
             : is_signed  ? range_of_lanes_as(active, value, TYPE_S32)
                          : range_of_lanes_as(active, value, TYPE_U32);
    return range->low >= (is_signed ? -LK_LARGEST : 0) && range->high <= LK_LARGEST;
}

/* Returns whether the source overflows for no active thread, and keeps it so. */
static bool keep_in_range(const computed *one, unsigned source, lk_range *range)
{
    const lk_operand operand = one->op->operand[1 + source];
    const bool is_signed = type_is_signed(operand.type);
    const lk_value *value = &one->sources[source];
    if (!(value->shape == SHAPE_FOLDED
              ? range_of_lanes(&one->runner->active.threads, value, operand, range)
              : lk_range_of(one->runner, value, operand.wide, is_signed, range)))
        return false;
    const int64_t least = !is_signed     ? 0
                          : operand.wide ? -LK_LARGEST
                                         : INT32_MIN,
                  most = operand.wide ? LK_LARGEST
                         : is_signed  ? INT32_MAX
                                      : (int64_t)UINT32_MAX;
    lk_limit_drift(one->tape, one->sources[source].drift, least - range->low, most - range->high);
    return true;
}

static lk_drift of_product(const computed *one)
{
    const lk_op *op = one->op;
    const lk_value *in = one->sources;
    lk_range ranges[2] = {{in[0].base, 0, 0}, {in[1].base, 0, 0}};
    if (op->mode == MODE_WIDE &&
        (!keep_in_range(one, 0, &ranges[0]) || !keep_in_range(one, 1, &ranges[1])))
        return pin_all(one);
    const unsigned factor =
        in[1].shape == SHAPE_UNIFORM && (in[0].shape != SHAPE_UNIFORM || in[0].drift);
    lk_pin(one->tape, in[factor].drift);
    if (in[factor].shape != SHAPE_UNIFORM) {
        lk_pin(one->tape, in[!factor].drift);
        return op->sources > 2 ? in[2].drift : 0;
    }
    return combine(one->tape, in[!factor].drift, ranges[factor].base,
                   op->sources > 2 ? in[2].drift : 0, op->operand[0].wide);
}

/* The range of the first source less `factor` times a value with this base. */
static bool range_of_difference(const computed *one, const lk_range *first, const lk_value *other,
                                uint64_t base, int64_t factor, lk_range *range)
{
    lk_value difference = {first->base - base * (uint64_t)factor, .shape = SHAPE_LINEAR};
    for (unsigned axis = 0; axis < AXES; axis++)
        difference.slope[axis] = (int64_t)((uint64_t)one->sources[0].slope[axis] -
                                           (uint64_t)other->slope[axis] * (uint64_t)factor);
    return lk_range_of(one->runner, &difference, true, true, range);
}

/* Keeps the first source on its side of the second, which it may reach if `touches` says so for
 * below and for above. Returns IS_LESS or IS_GREATER, or 0 if the threads differ. */
static unsigned keep_side(const computed *one, const bool touches[2])
{
    lk_range a, b, difference;
    if (!keep_in_range(one, 0, &a) || !keep_in_range(one, 1, &b))
        return pin_all(one);
    if (one->folds || !range_of_difference(one, &a, &one->sources[1], b.base, 1, &difference))
        difference = (lk_range){0, a.low - b.high, a.high - b.low};
    const lk_drift drift =
        combine(one->tape, one->sources[1].drift, UINT64_MAX, one->sources[0].drift, true);
    const int64_t below = -difference.high - !touches[0], above = !touches[1] - difference.low;
    lk_limit_drift(one->tape, drift,
                   below >= 0   ? INT64_MIN
                   : above <= 0 ? above
                                : 0,
                   below >= 0   ? below
                   : above <= 0 ? INT64_MAX
                                : 0);
    return below >= 0 ? IS_LESS : above <= 0 ? IS_GREATER : 0;
}

static lk_drift of_comparison(const computed *one)
{
    const unsigned holds = one->op->compare;
    const bool if_equal = holds & IS_EQUAL;
    keep_side(one, (const bool[]){(holds & IS_LESS) ? if_equal : !if_equal,
                                  (holds & IS_GREATER) ? if_equal : !if_equal});
    return 0;
}

static lk_drift of_extreme(const computed *one)
{
    const unsigned side = keep_side(one, (const bool[]){true, true});
    return side ? one->sources[(side == IS_LESS) != (one->op->linearity == LINEAR_MINIMUM)].drift
                : pin_all(one);
}

/* Where a few steps along a way gain a multiple of the divisor, the tape takes them at once. */
static void lengthen_periods(lk_tape *tape, lk_drift drift, int64_t divisor)
{
    const lk_tiling *tiling = tape->runner->tiling;
    for (unsigned way = 0; way < tiling->way_count; way++) {
        const int64_t rest = tape->drifts[drift].gain[way] % divisor,
                      all = tape->period[0] * tape->period[1] * tape->period[2];
        int64_t steps = 1;
        while (steps * all <= LONGEST_PERIOD && divisor < LARGEST_PERIODIC_DIVISOR &&
               steps * rest % divisor)
            steps++;
        if (steps * all > LONGEST_PERIOD ||
            steps * tape->period[way] * LEAST_PERIODS > tiling->dimensions[tiling->ways[way]].tiles)
            continue;
        tape->period[way] *= steps;
        for (unsigned i = 0; i < tape->drift_count; i++)
            tape->drifts[i].gain[way] =
                (int64_t)((uint64_t)tape->drifts[i].gain[way] * (uint64_t)steps);
    }
}

/* The quotient takes the whole multiples of the gain, and the remainder must hold the rest. */
static lk_drift of_division(const computed *one, int64_t divisor, bool remainder)
{
    const lk_value *result = value_at(one->runner, one->op->operand[0].at);
    const bool wide = one->op->operand[0].wide;
    const lk_drift drift = one->sources[0].drift;
    lk_range whole, part = {0, 0, divisor - 1}, rest = part;
    int64_t gain[WAYS];
    bool follows = divisor > 0 && keep_in_range(one, 0, &whole) && whole.low >= 0 &&
                   (one->folds || lk_range_of(one->runner, result, wide, false, &part));
    if (follows)
        lengthen_periods(one->tape, drift, divisor);
    for (unsigned way = 0; follows && way < WAYS; way++) {
        const int64_t own = one->tape->drifts[drift].gain[way],
                      most = LK_LARGEST / lk_tiles_along(one->runner->tiling, way);
        follows = own > -most && own < most; /* or it could overflow in some group */
        gain[way] = own / divisor;
    }
    if (!follows || (!remainder && !one->folds &&
                     !range_of_difference(one, &whole, result, part.base, divisor, &rest)))
        return pin_all(one);
    rest = remainder ? part : rest;
    const lk_drift of_quotient = drift_with(one->tape, gain),
                   of_rest = combine(one->tape, of_quotient, 0 - (uint64_t)divisor, drift, true);
    lk_limit_drift(one->tape, drift, -whole.low, INT64_MAX);
    lk_limit_drift(one->tape, of_rest, -rest.low, divisor - 1 - rest.high);
    return remainder ? of_rest : of_quotient;
}

static lk_drift of_and(const computed *one)
{
    const lk_drift drift = one->sources[0].drift;
    const uint64_t all = low_bits(one->op->operand[0].wide ? 64 : 32),
                   bits = one->sources[1].base & all, steady = steady_bits(one->tape, drift) & all;
    if (!(bits & ~steady))
        return 0;
    if ((bits | steady) == all)
        return drift;
    return bits & (bits + 1) ? pin_all(one) : of_division(one, (int64_t)(bits + 1), true);
}

/* Also of an exclusive or. */
static lk_drift of_or(const computed *one)
{
    const unsigned fixed = one->sources[0].drift != 0;
    const lk_value *bits = &one->sources[fixed];
    const lk_drift drift = one->sources[!fixed].drift;
    const uint64_t steady = steady_bits(one->tape, drift),
                   all = low_bits(one->op->operand[0].wide ? 64 : 32);
    lk_range low;
    if (bits->drift)
        return pin_all(one);
    if (one->op->linearity == LINEAR_OR && bits->shape == SHAPE_UNIFORM &&
        (bits->base & all) > steady) {
        if ((~bits->base & all) < LONGEST_PERIOD)
            lengthen_periods(one->tape, drift, (int64_t)(~bits->base & all) + 1);
        return ~bits->base & all & ~steady_bits(one->tape, drift) ? pin_all(one) : 0;
    }
    return keep_in_range(one, fixed, &low) && low.low >= 0 && (uint64_t)low.high <= steady
               ? drift
               : pin_all(one);
}

static lk_drift of_reduction(const computed *one)
{
    const lk_op *op = one->op;
    const uint32_t amount = (uint32_t)one->sources[1].base;
    if (one->sources[1].shape != SHAPE_UNIFORM ||
        (op->linearity == LINEAR_SHIFT && amount >= type_bits(op->type)))
        return pin_all(one);
    lk_pin(one->tape, one->sources[1].drift);
    switch (op->linearity) {
    case LINEAR_SHIFT:
        return combine(one->tape, one->sources[0].drift, UINT64_C(1) << amount % 64, 0,
                       op->operand[0].wide);
    case LINEAR_SHIFT_RIGHT:
        return of_division(one, amount < 62 ? INT64_C(1) << amount : 0, false);
    case LINEAR_AND:
        return of_and(one);
    default:
        return of_division(one, (int64_t)extend(one->sources[1].base, op->type),
                           op->linearity == LINEAR_REMAINDER);
    }
}

static lk_drift of_result(const computed *one)
{
    const lk_op *op = one->op;
    const lk_drift a = one->sources[0].drift, b = one->sources[1].drift;
    const bool wide = op->operand[0].wide;
    lk_range range;
    switch (op->linearity) {
    case LINEAR_NOT:
        return combine(one->tape, a, UINT64_MAX, 0, wide);
    case LINEAR_MOVE:
        return wide && !op->operand[1].wide && !keep_in_range(one, 0, &range)
                   ? pin_all(one)
                   : combine(one->tape, a, 1, 0, wide);
    case LINEAR_ADD:
    case LINEAR_SUBTRACT:
        return combine(one->tape, b, op->linearity == LINEAR_ADD ? 1 : UINT64_MAX, a, wide);
    case LINEAR_MULTIPLY:
        return of_product(one);
    case LINEAR_COMPARE:
        return of_comparison(one);
    case LINEAR_MINIMUM:
    case LINEAR_MAXIMUM:
        return of_extreme(one);
    case LINEAR_OR:
        return of_or(one);
    default:
        return of_reduction(one);
    }
}

bool lk_compute_drifting(const lk_runner *runner, const lk_op *op)
{
    unsigned drifts = 0;
    for (unsigned i = 0; runner->note->may_be_linear && i < op->sources; i++) {
        const lk_value *source = value_at(runner, op->operand[1 + i].at);
        if (source->shape & SHAPE_VARYING)
            return false;
        drifts |= source->drift;
    }
    if (!drifts)
        return lk_compute_on_lines(runner, op);
    computed one; /* to clear it would take as long as the rest */
    one.tape = runner->tape;
    one.runner = runner;
    one.op = op;
    one.folds = false;
    for (unsigned i = 0; i < 3; i++)
        one.sources[i] = *value_at(runner, op->operand[i < op->sources ? 1 + i : 1].at);
    if (!lk_compute_on_lines(runner, op))
        return false;
    value_at(runner, op->operand[0].at)->drift = of_result(&one);
    return true;
}

lk_drift lk_drift_of_fold(const lk_runner *runner, const lk_op *op, const lk_value *sources)
{
    computed one = {runner->tape, runner, op, true, {{0}}};
    bool drifts = false;
    for (unsigned i = 0; i < op->sources; i++) {
        one.sources[i] = sources[i];
        drifts |= sources[i].drift != 0;
    }
    if (drifts && op->flow == FLOW_XOR && op->sources == 2 && type_bytes(op->type) >= 4)
        return of_or(&one);
    if (!drifts || op->linearity != LINEAR_SELECT)
        return drifts && runner->note->may_be_linear ? of_result(&one) : pin_all(&one);
    lk_pin_difference(one.tape, sources[0].drift, sources[1].drift, op->operand[0].wide);
    return sources[0].drift;
}

void lk_follow_quotient(const lk_runner *runner, const lk_op *op, const lk_value *line,
                        int64_t divisor)
{
    lk_value *result = value_at(runner, op->operand[0].at);
    const computed one = {runner->tape, runner, op, result->shape == SHAPE_FOLDED, {*line}};
    result->drift = of_division(&one, divisor, false);
}
