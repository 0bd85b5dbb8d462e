#include "ptx/execute/unwritten.h"

#include "ptx/execute/target.h"

#include <inttypes.h>

enum { MOST_SOURCES = 4 };

void lk_clear_marks(lk_frame *frame, int32_t at, uint32_t lanes)
{
    if (!(lk_marked_lanes(frame, at) & lanes))
        return;
    lk_register_marks *place = &frame->marks[at / NARROW_BYTES];
    place->lanes &= ~lanes;
    frame->marked -= place->lanes == 0;
}

lk_mark *lk_place_mark(lk_worker *worker, lk_frame *frame, lk_operand operand, unsigned lane)
{
    if (!frame->marks) /* it goes on to serve any function of its size class */
        frame->marks = lk_arena_take_zeroed(
            worker->arena,
            (2 * frame->function->code.register_bytes / NARROW_BYTES + 4) * sizeof *frame->marks);
    if (!frame->marks) {
        lk_out_of_memory(worker);
        return NULL;
    }
    lk_register_marks *place = &frame->marks[operand.at / NARROW_BYTES];
    frame->marked += place->lanes == 0;
    place->lanes |= lk_lane_bits[lane];
    return &place->marks[lane];
}

void lk_report_use(const lk_step *step, unsigned lane, lk_mark mark, const char *use)
{
    const bool located =
        mark.origin == ORIGIN_MEMORY && mark.address >> 32 != WINDOW_OF(SPACE_LOCAL) >> 32;
    const lk_target at = located ? lk_locate(step, lane, mark.address) : (lk_target){0};
    if (!lk_needs_report(step, mark.origin == ORIGIN_SHUFFLE ? "divergence" : "uninitialized",
                         lk_target_key(&at)))
        return;
    char place[200];
    lk_module_place(step->worker->attempt->kernel->module, mark.site, place, sizeof place);
    if (mark.origin == ORIGIN_SHUFFLE) {
        lk_report(step, lane, "divergence", 0,
                  "%s a value that was shuffled at %s from lane %" PRIu64
                  ", which is outside the mask or has gone",
                  use, place, mark.address);
    } else if (mark.origin == ORIGIN_REGISTER) {
        lk_report(step, lane, "uninitialized", 0, "%s a variable that nothing has written", use);
    } else if (mark.origin == ORIGIN_FORGOTTEN) {
        lk_report(step, lane, "uninitialized", 0, "%s a value that nothing has written", use);
    } else if (!located) {
        lk_report(step, lane, "uninitialized", 0,
                  "%s a value that was read at %s from a local variable, which nothing has written",
                  use, place);
    } else {
        lk_point_at(lk_report(step, lane, "uninitialized", lk_target_key(&at),
                              "%s a value that was read at %s from %s, which nothing has written",
                              use, place, lk_describe_target(step, &at).text),
                    &at);
    }
}

static void check_use(const lk_step *step, lk_operand operand, const char *use)
{
    EACH_LANE (lane, lk_marked_lanes(step->frame, operand.at) & step->mask) {
        const lk_mark mark = lk_mark_of(step->frame, operand, lane);
        if (mark.bits)
            lk_report_use(step, lane, mark, use);
    }
}

/* Compilers take the test of a parameter out of a loop, even one that the loop never reaches. */
static bool may_be_premature(const lk_step *step, lk_operand guard)
{
    const uint32_t lanes = lk_marked_lanes(step->frame, guard.at) & step->mask;
    if (!lanes || lk_mark_of(step->frame, guard, first_lane(lanes)).address >> 32 !=
                      WINDOW_OF(SPACE_PARAM) >> 32)
        return false;
    const lk_code *code = &step->frame->function->code;
    for (const lk_op *op = step->op; op < code->ops + code->op_count; op++)
        if (op->kind == OP_BRANCH && op->offset > step->op - code->ops &&
            op->offset <= op - code->ops)
            return true;
    return false;
}

void lk_track_guard(const lk_step *step)
{
    const lk_operand guard = {step->op->guard_at, false, TYPE_PRED};
    if (!may_be_premature(step, guard))
        check_use(step, guard, "decides a branch with");
}

/* One lane's sources, with their unwritten bits all clear and all set. */
typedef struct {
    uint64_t low[MOST_SOURCES], high[MOST_SOURCES], bits[MOST_SOURCES];
    const lk_mark *blamed; /* NULL if no source has unwritten bits */
    bool steered;          /* by an unwritten value */
} sources;

static void read_sources(const lk_step *step, unsigned lane, sources *in)
{
    const lk_op *op = step->op;
    const lk_operand *operands = op->operand + op->results;
    const bool chooses = op->flow == FLOW_MOVED && op->sources == 3 &&
                         operands[2].type == TYPE_PRED &&
                         !lk_mark_of(step->frame, operands[2], lane).bits;
    in->blamed = NULL;
    in->steered = false;
    for (unsigned i = 0; i < op->sources; i++) {
        const uint64_t value = extend(read_lane(step->frame, operands[i], lane), operands[i].type);
        const bool passed_over = chooses && i == (read_lane(step->frame, operands[2], lane) != 0);
        in->bits[i] =
            passed_over ? 0
                        : extend(lk_mark_of(step->frame, operands[i], lane).bits, operands[i].type);
        in->low[i] = value & ~in->bits[i];
        in->high[i] = value | in->bits[i];
        if (!in->bits[i])
            continue;
        const lk_mark *mark = lk_kept_mark(step->frame, operands[i], lane);
        in->steered |= op->controls >> i & 1;
        if (!in->blamed || mark->computed > in->blamed->computed)
            in->blamed = mark;
    }
}

/* Filling in a bit field masks and merges too, but with a constant, and into bits that it has
 * cleared. */
static bool is_arithmetic(const lk_op *op, const sources *in)
{
    const lk_operand *operands = op->operand + op->results;
    switch (op->flow) {
    case FLOW_MOVED:
        return false;
    case FLOW_SHIFTED:
        return in->low[1] % 8 != 0;
    case FLOW_AND:
        return operands[0].at >= 0 && operands[1].at >= 0;
    case FLOW_OR:
        return (operands[0].at >= 0 && in->high[0] & in->bits[1]) ||
               (operands[1].at >= 0 && in->high[1] & in->bits[0]);
    default:
        return true;
    }
}

static void find_unwritten_bits(const lk_op *op, const sources *in, uint64_t out[MOST_SOURCES])
{
    const bool times_zero = op->linearity == LINEAR_MULTIPLY && (!in->high[0] || !in->high[1]);
    const uint64_t any = (times_zero ? 0 : in->bits[0] | in->bits[1]) | in->bits[2] | in->bits[3];
    const unsigned flow = in->steered ? FLOW_MIXED : op->flow;
    uint64_t all = any ? UINT64_MAX : 0;
    if (flow == FLOW_XOR)
        all = any;
    else if (flow == FLOW_CARRIED)
        all = any | (0 - any);
    else if (flow == FLOW_EQUALITY &&
             (op->compare == IS_EQUAL || op->compare == (IS_LESS | IS_GREATER)))
        all = (in->low[0] ^ in->low[1]) & ~any ? 0 : all;
    for (unsigned i = 0; i < MOST_SOURCES; i++)
        out[i] = all;
    if (flow < FLOW_MOVED || flow > FLOW_OR)
        return;
    /* These never turn a bit over, so the two extremes show which bits can differ. */
    uint64_t low[MOST_SOURCES] = {0}, high[MOST_SOURCES] = {0};
    op->scalar(op, in->low, low);
    op->scalar(op, in->high, high);
    for (unsigned i = 0; i < MOST_SOURCES; i++)
        out[i] = low[i] ^ high[i];
}

static bool merges(const lk_op *op)
{
    unsigned variables = 0;
    for (unsigned i = op->results; i < op->results + op->sources; i++)
        variables += op->operand[i].at >= 0;
    return variables > 1 && op->linearity != LINEAR_SELECT;
}

static void track_arithmetic(const lk_step *step, uint32_t lanes)
{
    const lk_op *op = step->op;
    const bool merged = merges(op);
    sources in = {0};
    EACH_LANE (lane, lanes) {
        read_sources(step, lane, &in);
        uint64_t bits[MOST_SOURCES];
        find_unwritten_bits(op, &in, bits);
        const lk_mark blamed = in.blamed ? *in.blamed : (lk_mark){0};
        const bool computed = blamed.computed || in.steered || is_arithmetic(op, &in);
        for (unsigned i = 0; i < op->results; i++)
            lk_set_mark(step->worker, step->frame, op->operand[i], lane,
                        (lk_mark){extend(bits[i], op->operand[i].type), blamed.address, blamed.site,
                                  blamed.origin, computed, merged ? 0 : blamed.home});
    }
}

static void check_sources(const lk_step *step)
{
    const lk_op *op = step->op;
    const lk_operand *operands = op->operand + op->results;
    const bool addresses = op->kind >= OP_LOAD && op->kind < OP_NOTHING;
    if (op->kind >= OP_WARP_SYNC) {
        check_use(step, operands[op->sources - 1], "names the lanes of a warp-wide operation with");
        return;
    }
    for (unsigned i = 0; op->kind != OP_NOTHING && i < (op->kind == OP_STORE ? 1U : op->sources);
         i++) {
        lk_operand operand = operands[i];
        if (op->kind == OP_LOAD || op->kind == OP_STORE || (i == 0 && addresses))
            operand.type = operand.wide && op->space < SPACE_SHARED ? TYPE_U64 : TYPE_U32;
        check_use(step, operand,
                  op->kind == OP_ATOMIC && i > 0 ? "gives an atomic operation"
                  : addresses                    ? "computes an address from"
                                                 : "decides a branch with");
    }
}

void lk_track(const lk_step *step)
{
    const lk_op *op = step->op;
    uint32_t lanes = 0;
    for (unsigned i = op->results; i < op->results + op->sources; i++)
        lanes |= lk_marked_lanes(step->frame, op->operand[i].at) & step->mask;
    const bool computes = op->kind == OP_VECTOR || op->kind == OP_SCALAR;
    if (lanes && computes)
        track_arithmetic(step, lanes);
    else if (lanes)
        check_sources(step);
    for (unsigned i = 0; op->kind < OP_WARP_SYNC && i < op->results; i++)
        lk_clear_marks(step->frame, op->operand[i].at, computes ? step->mask & ~lanes : step->mask);
}
