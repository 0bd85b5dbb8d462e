#include "ptx/execute/nan_origins.h"

#include "ptx/execute/non_finite.h"

#include <math.h>

static inline uint64_t lane_of(const void *lanes, lk_operand operand, unsigned lane)
{
    return operand.wide ? ((const uint64_t *)lanes)[lane] : ((const uint32_t *)lanes)[lane];
}

static uint32_t non_finite_lanes(const lk_frame *frame, lk_operand operand, unsigned type)
{
    const void *lanes = operand_lanes(frame, operand.at);
    uint32_t found = 0;
    ALL_LANES (lane)
        found |= (uint32_t)!is_finite(lane_of(lanes, operand, lane), type) << lane;
    return found;
}

static bool computes_reals(const lk_op *op)
{
    return op->kind == OP_ATOMIC
               ? op->results && type_is_float(op->type) && op->mode == MODE_ADD
               : op->kind <= OP_SCALAR && op->results && op->sources <= MOST_SOURCES &&
                     (type_is_float(op->operand[0].type) || op->operand[0].type == TYPE_B32);
}

static inline void keep(void *copy, const lk_step *step, lk_operand operand)
{
    if (operand.wide)
        memcpy(copy, operand_lanes(step->frame, operand.at), WIDE_BYTES);
    else
        memcpy(copy, operand_lanes(step->frame, operand.at), NARROW_BYTES);
}

static const lk_nan_idiom *idiom_at(lk_origin_finder *self, const lk_step *step)
{
    const size_t slot = (uintptr_t)step->op / sizeof *step->op % KNOWN_IDIOMS;
    if (self->known[slot].op != step->op) {
        self->known[slot].op = step->op;
        self->known[slot].idiom = lk_nan_idiom_at(step->frame->function, step->op);
    }
    return &self->known[slot].idiom;
}

static bool is_excused(const lk_origin_finder *self, const lk_op *op, unsigned lane)
{
    return self->excused.lanes >> lane & 1 && op >= self->excused.first && op <= self->excused.last;
}

static size_t slot_of_test(const lk_op *op)
{
    return (uintptr_t)op / sizeof *op % KNOWN_TESTS;
}

static void look_at_comparison(lk_origin_finder *self, const lk_step *step)
{
    const lk_op *op = step->op;
    const lk_operand tested = op->operand[op->results];
    self->tested[slot_of_test(op)].op = op;
    keep(self->tested[slot_of_test(op)].lanes, step, tested);
    const uint32_t lanes = tested.type == TYPE_F32 || tested.type == TYPE_U32
                               ? non_finite_lanes(step->frame, tested, TYPE_F32) & step->mask
                               : 0;
    if (op == self->excused.first)
        self->excused.lanes = 0;
    if (lanes && idiom_at(self, step)->kind == IDIOM_HIDES_ARGUMENT) {
        self->excused.first = op;
        self->excused.last = op + idiom_at(self, step)->extent;
        self->excused.lanes = lanes;
    }
}

void lk_keep_sources(lk_origin_finder *self, const lk_step *step)
{
    const lk_op *op = step->op;
    if (op->kind <= OP_SCALAR && op->compare && op->operand[0].type == TYPE_PRED)
        look_at_comparison(self, step);
    if (!computes_reals(op))
        return;
    for (unsigned i = 0; i < op->sources && i < MOST_SOURCES; i++)
        keep(self->sources[i], step, op->operand[op->results + i]);
}

/* False if it is not finite. */
static bool add_operand(origin *made, uint64_t bits, unsigned type)
{
    made->types[made->count] = (uint8_t)type;
    made->operands[made->count++] = bits;
    return is_finite(bits, type);
}

/* Whether it is a move or a selection of a register, or arithmetic on a NaN. */
static bool carries(const lk_origin_finder *self, const lk_step *step, unsigned lane)
{
    const lk_op *op = step->op;
    const lk_operand *sources = op->operand + op->results;
    if (op->linearity == LINEAR_SELECT)
        return sources[!lane_of(self->sources[2], sources[2], lane)].at >= 0;
    if (op->linearity == LINEAR_MOVE)
        return sources[0].at >= 0;
    return is_nan(lane_of(self->sources[0], sources[0], lane), sources[0].type);
}

static bool has_finite_arguments(const lk_origin_finder *self, const lk_nan_idiom *idiom,
                                 unsigned lane)
{
    for (unsigned i = 0; i < LK_MOST_TESTS && idiom->tests[i].op; i++) {
        const lk_op *test = idiom->tests[i].op;
        const uint64_t exponent = idiom->tests[i].exponent;
        if (exponent && self->tested[slot_of_test(test)].op == test &&
            !(exponent &
              ~lane_of(self->tested[slot_of_test(test)].lanes, test->operand[test->results], lane)))
            return false;
    }
    return true;
}

static bool is_made_here(lk_origin_finder *self, const lk_step *step, unsigned lane, origin *made)
{
    const lk_op *op = step->op;
    if (carries(self, step, lane) || is_excused(self, op, lane))
        return false;
    const lk_nan_idiom *idiom = idiom_at(self, step);
    if (idiom->kind == IDIOM_HARMLESS ||
        (idiom->kind == IDIOM_VANISHES &&
         f32_from_bits(read_lane(step->frame, op->operand[0], lane)) < 0))
        return false;
    made->words = idiom->words;
    const lk_operand *sources = op->operand + op->results;
    if (idiom->words && (op->linearity == LINEAR_SELECT || op->linearity == LINEAR_MOVE))
        return has_finite_arguments(self, idiom, lane);
    for (unsigned i = idiom->argument; i < (idiom->words ? idiom->argument + 1 : op->sources); i++)
        if (!add_operand(made, lane_of(self->sources[i], sources[i], lane), sources[i].type))
            return false;
    made->count = idiom->words && !idiom->shows_argument ? 0 : made->count;
    return idiom->words || type_is_float(op->operand[0].type);
}

static uint32_t look_at_results(lk_origin_finder *self, const lk_step *step, origin made[WARP_SIZE])
{
    const lk_op *op = step->op;
    const lk_operand result = op->operand[0];
    const unsigned type = result.type == TYPE_B32 ? TYPE_F32 : result.type;
    const uint32_t lanes = type_is_float(type) && op->sources
                               ? non_finite_lanes(step->frame, result, type) & step->mask
                               : 0;
    uint32_t found = 0;
    EACH_LANE (lane, lanes) {
        made[lane] = (origin){.op = op};
        made[lane].is_nan =
            result.type != TYPE_B32 && is_nan(read_lane(step->frame, result, lane), type);
        if (is_made_here(self, step, lane, &made[lane]))
            found |= lk_lane_bits[lane];
    }
    return found;
}

static uint32_t look_at_sum(const lk_origin_finder *self, const lk_step *step,
                            origin made[WARP_SIZE])
{
    const lk_op *op = step->op;
    if (op->type != TYPE_F32 && op->type != TYPE_F64)
        return 0;
    uint32_t found = 0;
    EACH_LANE (lane, step->mask) {
        const uint64_t a = read_lane(step->frame, op->operand[0], lane);
        const uint64_t b = lane_of(self->sources[1], op->operand[2], lane);
        const double sum = op->type == TYPE_F32 ? f32_from_bits(a) + f32_from_bits(b)
                                                : f64_from_bits(a) + f64_from_bits(b);
        made[lane] = (origin){.op = op};
        if (!isfinite(sum) && add_operand(&made[lane], a, op->type) &&
            add_operand(&made[lane], b, op->type))
            found |= lk_lane_bits[lane];
    }
    return found;
}

uint32_t lk_find_origins(lk_origin_finder *self, const lk_step *step, origin made[WARP_SIZE])
{
    if (!computes_reals(step->op))
        return 0;
    return step->op->kind == OP_ATOMIC ? look_at_sum(self, step, made)
                                       : look_at_results(self, step, made);
}
