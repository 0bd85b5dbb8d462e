#include "ptx/execute/nan_watch.h"

#include "ptx/execute/nan_origins.h"
#include "ptx/execute/non_finite.h"
#include "ptx/execute/observer.h"
#include "ptx/execute/report.h"

#include <internal/convert.h>
#include <stdio.h>

enum { MOST_REPORTS = 64, GUARD_REACH = 32 };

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
    lk_origin_finder finder;
    parcel passed[WARP_SIZE], stored;
    report reports[MOST_REPORTS];
    size_t report_count;
} watcher;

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
    return tests_for_nan && !is_finite(a, tested.type) && !is_nan(a, tested.type) &&
           !is_nan(b, tested.type);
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

static void before(void *state, const lk_step *step)
{
    watcher *self = state;
    tainted_frame *frame = self->frames ? frame_of(self, step, false) : NULL;
    if (frame)
        follow(self, step, frame);
    lk_keep_sources(&self->finder, step);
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
    watcher *self = state;
    const lk_op *op = step->op;
    if (op->kind == OP_LOAD) {
        look_at_load(self, step);
        return;
    }
    origin made[WARP_SIZE];
    const uint32_t lanes = lk_find_origins(&self->finder, step, made);
    EACH_LANE (lane, lanes)
        if (op->kind == OP_ATOMIC)
            note_use(self, step, lane, &made[lane], 2);
        else
            set_origin(self, step, op->operand[0], lane, &made[lane]);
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
