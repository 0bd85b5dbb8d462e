#include "ptx/execute/nan_watch.h"

#include "ptx/execute/nan_idioms.h"
#include "ptx/execute/observer.h"
#include "ptx/execute/report.h"

#include <internal/convert.h>
#include <math.h>
#include <stdio.h>

enum {
    MOST_SOURCES = 3,
    MOST_REPORTS = 64,
    KNOWN_IDIOMS = 127,
    KNOWN_TESTS = 32,
    GUARD_REACH = 32
};

/* Where a value was made. */
typedef struct {
    const lk_op *op;
    const char *words; /* for a maths function */
    bool is_nan;
    uint8_t count, types[MOST_SOURCES];
    uint64_t operands[MOST_SOURCES];
} origin;

typedef struct {
    uint32_t lanes;
    origin origins[WARP_SIZE];
} taint;

typedef struct tainted_frame {
    struct tainted_frame *next;
    const unsigned char *registers;
    const lk_ptx_function *function;
    taint *places[]; /* made when needed */
} tainted_frame;

/* A value on its way through memory, which is known again by its bits. */
typedef struct {
    origin from;
    uint64_t bits;
} parcel;

typedef struct {
    const lk_site *site;
    size_t finding, length; /* of its message, up to where the value went */
    int reach;              /* 0: used; 1: in shared or local memory; 2: in global memory */
} report;

typedef struct {
    lk_arena *arena;
    tainted_frame *frames;
    _Alignas(8) unsigned char sources[MOST_SOURCES][WIDE_BYTES];
    parcel passed[WARP_SIZE], stored;
    struct {
        const lk_op *first, *last;
        uint32_t lanes;
    } excused; /* in a maths function whose argument was not finite */
    struct {
        const lk_op *op;
        _Alignas(8) unsigned char lanes[WIDE_BYTES];
    } tested[KNOWN_TESTS]; /* the first sources of the latest comparisons */
    struct {
        const lk_op *op;
        lk_nan_idiom idiom;
    } known[KNOWN_IDIOMS];
    report reports[MOST_REPORTS];
    size_t report_count;
} watcher;

/* The exponent's bits in each part of a floating-point value; the second may be 0. */
static const uint64_t exponents[TYPE_COUNT][2] = {
    [TYPE_F16] = {0x7c00},
    [TYPE_BF16] = {0x7f80},
    [TYPE_F16X2] = {0x7c00, 0x7c000000},
    [TYPE_BF16X2] = {0x7f80, 0x7f800000},
    [TYPE_F32] = {0x7f800000},
    [TYPE_F32X2] = {0x7f800000, UINT64_C(0x7f80000000000000)},
    [TYPE_F64] = {UINT64_C(0x7ff0000000000000)}};

static inline bool is_finite(uint64_t bits, unsigned type)
{
    const uint64_t *parts = exponents[type];
    return !parts[0] || ((~bits & parts[0]) && (!parts[1] || (~bits & parts[1])));
}

static bool is_nan(uint64_t bits, unsigned type)
{
    const uint64_t *parts = exponents[type];
    const uint64_t fraction = (parts[0] & -parts[0]) - 1;
    return !(~bits & parts[0]) ? bits & fraction : bits >> type_bits(type) / 2 & fraction;
}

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

/* ---- What depends on such a value ---- */

static tainted_frame *frame_of(watcher *self, const lk_step *step, bool makes)
{
    const lk_frame *frame = step->frame;
    for (tainted_frame **link = &self->frames, *each; (each = *link); link = &each->next)
        if (each->registers == frame->registers && each->function == frame->function) {
            *link = each->next;
            each->next = self->frames;
            return self->frames = each;
        }
    const size_t places = frame->function->code.register_bytes / NARROW_BYTES + 1;
    tainted_frame *made =
        makes ? lk_arena_take_zeroed(self->arena, sizeof *made + places * sizeof(taint *)) : NULL;
    if (!made)
        return NULL;
    *made = (tainted_frame){self->frames, frame->registers, frame->function};
    return self->frames = made;
}

static const origin *origin_in(const tainted_frame *frame, lk_operand operand, unsigned lane)
{
    const taint *place = operand.at < 0 ? NULL : frame->places[operand.at / NARROW_BYTES];
    return place && place->lanes >> lane & 1 ? &place->origins[lane] : NULL;
}

static uint32_t tainted_lanes(const tainted_frame *frame, lk_operand operand)
{
    const taint *place = operand.at < 0 ? NULL : frame->places[operand.at / NARROW_BYTES];
    return place ? place->lanes : 0;
}

static void set_origin(watcher *self, const lk_step *step, lk_operand result, unsigned lane,
                       const origin *from)
{
    tainted_frame *frame = frame_of(self, step, true);
    taint **place = frame ? &frame->places[result.at / NARROW_BYTES] : NULL;
    if (place && !*place)
        *place = lk_arena_take_zeroed(self->arena, sizeof **place);
    if (!place || !*place) {
        lk_out_of_memory(step->worker);
        return;
    }
    (*place)->lanes |= lk_lane_bits[lane];
    (*place)->origins[lane] = *from;
}

/* ---- Findings ---- */

static void describe_operand(lk_text *text, uint64_t bits, unsigned type)
{
    char number[LK_REAL_TEXT];
    if (type == TYPE_F32 || type == TYPE_F64)
        lk_format_real(number, type == TYPE_F32 ? f32_from_bits(bits) : f64_from_bits(bits),
                       type == TYPE_F32);
    else
        (void)snprintf(number, sizeof number, "0x%llx",
                       (unsigned long long)(bits & low_bits(type_bits(type))));
    lk_text_printf(text, "%s", number);
}

static report *report_of(watcher *self, const lk_step *step, unsigned lane, const origin *from)
{
    const lk_site *site = lk_module_site(step->frame->function->module, from->op->site);
    for (report *each = self->reports; each < self->reports + self->report_count; each++)
        if (each->site->file == site->file && each->site->line == site->line)
            return each;
    if (self->report_count == MOST_REPORTS)
        return NULL;
    lk_text how = {0};
    if (from->words)
        lk_text_printf(&how, "%s", from->words);
    else
        lk_text_printf(&how, "%.*s", (int)strcspn(site->text, " \t"), site->text);
    for (unsigned i = 0; i < from->count; i++) {
        lk_text_printf(&how, i == 0 ? " from " : i + 1 < from->count ? ", " : " and ");
        describe_operand(&how, from->operands[i], from->types[i]);
    }
    lk_step there = *step;
    there.op = from->op;
    const lk_ptx_finding *finding =
        lk_report(&there, lane, "nan", 0, "makes %s in %s", from->is_nan ? "a NaN" : "an infinity",
                  lk_text_string(&how));
    lk_text_free(&how);
    if (!finding)
        return NULL;
    self->reports[self->report_count] = (report){
        site, (size_t)(finding - step->worker->outcome.findings), strlen(finding->message), -1};
    return &self->reports[self->report_count++];
}

static void note_use(watcher *self, const lk_step *step, unsigned lane, const origin *from,
                     int reach)
{
    static const char *const fates[] = {"does not reach memory, but decides a result",
                                        "does not reach global memory, but is stored in shared or "
                                        "local memory",
                                        "reaches memory"};
    report *known = report_of(self, step, lane, from);
    if (!known || known->reach >= reach)
        return;
    known->reach = reach;
    char place[200];
    lk_module_place(step->frame->function->module, step->op->site, place, sizeof place);
    lk_ptx_finding *finding = &step->worker->outcome.findings[known->finding];
    (void)snprintf(finding->message + known->length, sizeof finding->message - known->length,
                   "; it %s at %s", fates[reach], place);
}

static int reach_of(const lk_step *step)
{
    return lk_first_address(step) < WINDOW_BASE || lk_first_address(step) >= HEAP_WINDOW ? 2 : 1;
}

static void note_store(watcher *self, const lk_step *step, lk_operand source, unsigned lane,
                       const origin *from)
{
    const unsigned bytes = type_bytes(source.type);
    const uint64_t bits = read_lane(step->frame, source, lane) & low_bits(8 * bytes);
    if (step->op->space == SPACE_FRAME) {
        self->passed[lane] = (parcel){*from, bits};
        return;
    }
    const unsigned type = type_is_float(source.type) ? source.type
                          : bytes == 8               ? TYPE_F64
                          : bytes == 4               ? TYPE_F32
                                                     : TYPE_F16;
    const int reach = is_finite(bits, type) ? 0 : reach_of(step);
    if (reach == 1)
        self->stored = (parcel){*from, bits};
    note_use(self, step, lane, from, reach);
}

/* ---- The observer ---- */

/* An instruction whose guard stops every lane is not observed, so this looks ahead. The toolkit's
 * own functions branch on results that their callers throw away. */
static bool becomes_a_guard(const lk_step *step, lk_operand result)
{
    const lk_ptx_function *function = step->frame->function;
    const lk_op *end = function->code.ops + function->code.op_count;
    if (result.type != TYPE_PRED || lk_starts_with(function->signature.name, "__internal_"))
        return false;
    for (const lk_op *op = step->op + 1; op < end && op - step->op < GUARD_REACH; op++) {
        if (op->guard && op->guard_at == result.at)
            return true;
        if (op->results && op->operand[0].at == result.at)
            break;
    }
    return false;
}

static bool is_passed_over(const lk_step *step, unsigned source, unsigned lane)
{
    const lk_op *op = step->op;
    return op->sources == 3 && source < 2 && op->operand[0].type != TYPE_PRED &&
           op->operand[3].type == TYPE_PRED &&
           (read_lane(step->frame, op->operand[3], lane) != 0) == (source == 1);
}

/* A test for a NaN comes out the same for an infinity as for any finite value. */
static bool tests_for_nan_in_vain(const lk_step *step, unsigned lane)
{
    const lk_op *op = step->op;
    if (op->kind > OP_SCALAR || op->operand[0].type != TYPE_PRED || op->sources != 2)
        return false;
    const lk_operand tested = op->operand[op->results], limit = op->operand[op->results + 1];
    if (tested.type != TYPE_F32 && tested.type != TYPE_F64)
        return false;
    const unsigned ordered = op->compare & ~(unsigned)IS_UNORDERED;
    const uint64_t a = read_lane(step->frame, tested, lane),
                   b = read_lane(step->frame, limit, lane);
    const bool against_infinity = limit.at < 0 && b == exponents[tested.type][0];
    const bool tests_for_nan =
        ordered == 0 || ordered == (IS_LESS | IS_EQUAL | IS_GREATER) ||
        (against_infinity && (ordered == IS_GREATER || ordered == (IS_LESS | IS_EQUAL)));
    const bool has_nan = (!is_finite(a, tested.type) && is_nan(a, tested.type)) ||
                         (!is_finite(b, tested.type) && is_nan(b, tested.type));
    return tests_for_nan && !has_nan && !is_finite(a, tested.type);
}

static void follow_lane(watcher *self, const lk_step *step, const tainted_frame *frame,
                        unsigned lane, origin *out)
{
    const lk_op *op = step->op;
    for (unsigned i = 0; i < op->sources; i++) {
        const lk_operand source = op->operand[op->results + i];
        const origin *from = origin_in(frame, source, lane);
        if (!from || is_passed_over(step, i, lane))
            continue;
        if (i > 0 && (op->kind == OP_STORE || op->kind == OP_ATOMIC))
            note_store(self, step, source, lane, from);
        else if (op->kind >= OP_BRANCH || (op->results && becomes_a_guard(step, op->operand[0])))
            note_use(self, step, lane, from, 0);
        if (!out->op)
            *out = *from;
    }
}

static void follow(watcher *self, const lk_step *step, tainted_frame *frame)
{
    const lk_op *op = step->op;
    uint32_t lanes = 0;
    for (unsigned i = 0; i < op->sources; i++)
        lanes |= tainted_lanes(frame, op->operand[op->results + i]) & step->mask;
    origin found[WARP_SIZE];
    EACH_LANE (lane, lanes) {
        found[lane].op = NULL;
        if (!tests_for_nan_in_vain(step, lane))
            follow_lane(self, step, frame, lane, &found[lane]);
    }
    for (const lk_operand *result = op->operand; result < op->operand + op->results; result++) {
        if (tainted_lanes(frame, *result))
            frame->places[result->at / NARROW_BYTES]->lanes &= ~step->mask;
        /* A shuffle may take it to any lane. It has been reported by then. */
        EACH_LANE (lane, lanes && op->kind == OP_SHUFFLE ? step->mask : lanes) {
            const origin *from = &found[lanes >> lane & 1 ? lane : first_lane(lanes)];
            if (from->op && result->at >= 0)
                set_origin(self, step, *result, lane, from);
        }
    }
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

static const lk_nan_idiom *idiom_at(watcher *self, const lk_step *step)
{
    const size_t slot = (uintptr_t)step->op / sizeof *step->op % KNOWN_IDIOMS;
    if (self->known[slot].op != step->op) {
        self->known[slot].op = step->op;
        self->known[slot].idiom = lk_nan_idiom_at(step->frame->function, step->op);
    }
    return &self->known[slot].idiom;
}

static bool is_excused(const watcher *self, const lk_op *op, unsigned lane)
{
    return self->excused.lanes >> lane & 1 && op >= self->excused.first && op <= self->excused.last;
}

static size_t slot_of_test(const lk_op *op)
{
    return (uintptr_t)op / sizeof *op % KNOWN_TESTS;
}

static void look_at_comparison(watcher *self, const lk_step *step)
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

static void before(void *state, const lk_step *step)
{
    watcher *self = state;
    const lk_op *op = step->op;
    tainted_frame *frame = self->frames ? frame_of(self, step, false) : NULL;
    if (frame)
        follow(self, step, frame);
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
static bool carries(const watcher *self, const lk_step *step, unsigned lane)
{
    const lk_op *op = step->op;
    const lk_operand *sources = op->operand + op->results;
    if (op->linearity == LINEAR_SELECT)
        return sources[!lane_of(self->sources[2], sources[2], lane)].at >= 0;
    if (op->linearity == LINEAR_MOVE)
        return sources[0].at >= 0;
    const uint64_t first = lane_of(self->sources[0], sources[0], lane);
    return !is_finite(first, sources[0].type) && is_nan(first, sources[0].type);
}

static bool has_finite_arguments(const watcher *self, const lk_nan_idiom *idiom, unsigned lane)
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

static bool is_made_here(watcher *self, const lk_step *step, unsigned lane, origin *made)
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

static void look_at_results(watcher *self, const lk_step *step)
{
    const lk_op *op = step->op;
    const lk_operand result = op->operand[0];
    const unsigned type = result.type == TYPE_B32 ? TYPE_F32 : result.type;
    const uint32_t lanes = type_is_float(type) && op->sources
                               ? non_finite_lanes(step->frame, result, type) & step->mask
                               : 0;
    EACH_LANE (lane, lanes) {
        origin made = {.op = op};
        made.is_nan = result.type != TYPE_B32 && is_nan(read_lane(step->frame, result, lane), type);
        if (is_made_here(self, step, lane, &made))
            set_origin(self, step, result, lane, &made);
    }
}

static void look_at_sum(watcher *self, const lk_step *step)
{
    const lk_op *op = step->op;
    if (op->type != TYPE_F32 && op->type != TYPE_F64)
        return;
    EACH_LANE (lane, step->mask) {
        const uint64_t a = read_lane(step->frame, op->operand[0], lane);
        const uint64_t b = lane_of(self->sources[1], op->operand[2], lane);
        const double sum = op->type == TYPE_F32 ? f32_from_bits(a) + f32_from_bits(b)
                                                : f64_from_bits(a) + f64_from_bits(b);
        origin made = {.op = op};
        if (!isfinite(sum) && add_operand(&made, a, op->type) && add_operand(&made, b, op->type))
            note_use(self, step, lane, &made, 2);
    }
}

static void look_at_load(watcher *self, const lk_step *step)
{
    const lk_op *op = step->op;
    const bool is_passed = op->space == SPACE_FRAME;
    if (!is_passed && (!self->stored.from.op || op->space == SPACE_GLOBAL))
        return;
    for (const lk_operand *result = op->operand; result < op->operand + op->results; result++)
        EACH_LANE (lane, step->mask) {
            parcel *sent = is_passed ? &self->passed[lane] : &self->stored;
            if (!sent->from.op || sent->bits != (read_lane(step->frame, *result, lane) &
                                                 low_bits(type_bits(result->type))))
                continue;
            set_origin(self, step, *result, lane, &sent->from);
            if (is_passed)
                sent->from.op = NULL;
        }
}

static void after(void *state, const lk_step *step)
{
    const lk_op *op = step->op;
    if (op->kind == OP_LOAD)
        look_at_load(state, step);
    else if (computes_reals(op))
        (op->kind == OP_ATOMIC ? look_at_sum : look_at_results)(state, step);
}

static void start(void *context, void *state, lk_arena *arena)
{
    (void)context;
    ((watcher *)state)->arena = arena;
}

void lk_nan_watch_attach(lk_ptx_launch *launch)
{
    static _Thread_local lk_observer observer;
    observer = (lk_observer){.next = launch->observers,
                             .state_bytes = sizeof(watcher),
                             .start = start,
                             .before = before,
                             .after = after};
    launch->observers = &observer;
}
