#include "ptx/fast/parts.h"

#include "ptx/fast/active.h"
#include "ptx/read/liveness.h"

enum { MOST_STRETCHES = 32, MOST_WORDS = 32, LONGEST_STRETCH = 4096, DEEPEST_PARTS = 3 };
enum { MOST_COPIES = 4 };

typedef struct lk_stretches {
    unsigned count;
    lk_stretch all[MOST_STRETCHES];
    lk_lane_room copies[DEEPEST_PARTS][MOST_COPIES];
} stretches;

static void set_place(uint64_t *set, int32_t at, bool member)
{
    const uint32_t place = (uint32_t)at >> NARROW_SHIFT;
    if (at >= 0)
        set[place / 64] = (set[place / 64] & ~(UINT64_C(1) << place % 64)) | (uint64_t)member
                                                                                 << place % 64;
}

/* A place is only ever used at one width. */
static void find_wide(const lk_code *code, lk_live_list *list)
{
    uint64_t wide[MOST_WORDS] = {0};
    for (const lk_op *op = code->ops; op < code->ops + code->op_count; op++)
        for (unsigned i = 0; i < op->results; i++)
            set_place(wide, op->operand[i].at, op->operand[i].wide);
    list->wide = 0;
    for (unsigned i = 0; i < list->count; i++)
        list->wide |= (uint32_t)lk_has_register(wide, list->places[i], 0) << i;
}

/* False if there are too many. */
static bool list_live(const lk_code *code, size_t pc, lk_live_list *list)
{
    const lk_liveness *liveness = &code->liveness;
    uint64_t live[MOST_WORDS] = {0};
    size_t at = pc;
    while (at < code->op_count && liveness->run_at[at] == LK_NO_RUN)
        at++;
    if (at < code->op_count)
        memcpy(live, lk_live_in_run(liveness, at), liveness->words * sizeof *live);
    while (at-- > pc)
        lk_liveness_step(code, at, NARROW_SHIFT, NULL, liveness, live);
    list->count = 0;
    for (size_t word = 0; word < liveness->words; word++) {
        for (uint64_t left = live[word]; left; left &= left - 1) {
            if (list->count == MOST_SAVED)
                return false;
            list->places[list->count++] = (uint16_t)(64 * word + (size_t)__builtin_ctzll(left));
        }
    }
    find_wide(code, list);
    return true;
}

/* `own` has the registers in which parts may differ. */
static void follow_own(const lk_op *op, const lk_note *note, bool is_conditional, uint64_t *own)
{
    bool differs =
        is_conditional || op->guard || !note->may_be_linear || op->linearity > LINEAR_SHIFT;
    for (unsigned i = 0; i < op->sources; i++)
        differs |= lk_has_register(own, op->operand[op->results + i].at, NARROW_SHIFT);
    for (unsigned i = 0; i < op->sources && i < 8; i++)
        if (note->dying >> i & 1)
            set_place(own, op->operand[op->results + i].at, false);
    for (unsigned i = 0; i < op->results; i++)
        set_place(own, op->operand[i].at, differs);
}

/* No branch leaves the stretch, so that all threads come to its end or end the kernel. */
static const lk_op *find_end(const lk_code *code, size_t first)
{
    const lk_liveness *liveness = &code->liveness;
    uint64_t own[MOST_WORDS] = {0};
    for (size_t at = first, reach = first; at < code->op_count && at < first + LONGEST_STRETCH;
         at++) {
        const lk_op *op = &code->ops[at];
        uint64_t any = 0;
        for (size_t word = 0; word < liveness->words; word++)
            any |= own[word] &=
                liveness->run_at[at] == LK_NO_RUN ? UINT64_MAX : lk_live_in_run(liveness, at)[word];
        if (at > first && at >= reach && !any)
            return op;
        if (op->kind == OP_BRANCH_TABLE || (op->kind == OP_BRANCH && (size_t)op->offset <= first))
            break;
        follow_own(op, &code->plan->notes[at], at < reach, own);
        reach = op->kind == OP_BRANCH && (size_t)op->offset > reach ? (size_t)op->offset : reach;
    }
    return NULL;
}

static const lk_stretch *stretch_from(lk_runner *runner, const lk_op *division)
{
    const lk_code *code = &runner->frame->function->code;
    stretches *known = runner->stretches =
        lk_runner_part(runner, runner->stretches, sizeof *known, offsetof(stretches, all));
    for (unsigned i = 0; known && i < known->count; i++)
        if (known->all[i].division == division)
            return &known->all[i];
    if (!known || known->count == MOST_STRETCHES || code->liveness.words > MOST_WORDS)
        return NULL;
    lk_stretch *added = &known->all[known->count++];
    const size_t first = (size_t)(division - code->ops);
    added->division = division;
    added->has_before = list_live(code, first, &added->before);
    added->end = added->has_before ? find_end(code, first) : NULL;
    if (added->end && !list_live(code, (size_t)(added->end - code->ops), &added->after))
        added->end = NULL;
    return added;
}

const lk_live_list *lk_live_before(lk_runner *runner, const lk_op *division)
{
    const lk_stretch *stretch = stretch_from(runner, division);
    return stretch && stretch->has_before ? &stretch->before : NULL;
}

/* Whether a register has lanes that a part could overwrite. */
static bool needs_copy(const lk_value *value)
{
    return value->shape & SHAPE_VARYING && value->shape != SHAPE_PRODUCT &&
           !(value->shape == SHAPE_VARYING && value->loan == LOAN_LASTING);
}

/* Returns whether all such lanes are now borrowed from copies. */
static bool copy_lanes(lk_runner *runner, const lk_live_list *live)
{
    lk_value *copied[MOST_COPIES];
    unsigned count = 0;
    for (unsigned i = 0; i < live->count; i++) {
        lk_value *value = &runner->frame->values[live->places[i]];
        if (!needs_copy(value))
            continue;
        if (count == MOST_COPIES || value->shape != SHAPE_VARYING ||
            (value->at != lk_warps_in_line[false] && value->at != lk_warps_in_line[true]))
            return false;
        copied[count++] = value;
    }
    for (unsigned i = 0; i < count; i++) {
        unsigned char *copy = runner->stretches->copies[runner->part_depth][i].bytes;
        const uint32_t warps = copied[i]->warps & runner->active.threads.occupied;
        lk_line_up(runner, copied[i], copied[i]->at == lk_warps_in_line[true], warps, copy);
        set_varying(copied[i], copy, copied[i]->at, warps);
        copied[i]->loan = LOAN_LASTING;
    }
    return true;
}

bool lk_may_run_apart(const lk_runner *runner)
{
    return !runner->tiling->whole_blocks &&
           !(runner->attempt->kernel->traits & TRAIT_GLOBAL_ATOMICS) &&
           !(runner->lessons & (LESSON_TURNS | LESSON_UNSET)) && !runner->observations &&
           !runner->partial && !runner->frame->caller;
}

static bool may_part(const lk_runner *runner, const lk_value *dividend)
{
    const lk_tiling *tiling = runner->tiling;
    const lk_dimension *dimensions = tiling->dimensions;
    const bool is_row_number = dividend->slope[0] == 0 && dividend->slope[1] == 1;
    return lk_may_run_apart(runner) && tiling->dimension_count > 1 &&
           dimensions[0].digit == dimensions[1].digit && dimensions[0].extent > WARP_SIZE &&
           !runner->frame->waiting_count && runner->active.fills_box &&
           runner->part_depth < DEEPEST_PARTS &&
           (runner->part_depth || is_row_number ||
            memcmp(dividend->slope, tiling->gain[dimensions[0].digit], sizeof dividend->slope) ==
                0);
}

/* The line that is below zero before the first place where a box's quotient is not linear; or one
 * with no slope, if its rows have more than one such place. */
static lk_line find_cut(const lk_active *active, const lk_value *dividend, int64_t low,
                        int64_t divisor)
{
    int64_t rest = low % divisor;
    for (unsigned axis = 0; axis < AXES; axis++) {
        const int64_t gain = dividend->slope[axis] % divisor, steps = active->count[axis] - 1;
        if (dividend->slope[axis] < 0 || rest + gain * steps >= 2 * divisor)
            break;
        if (rest + gain * steps >= divisor) {
            lk_line cut = {(uint64_t)(-active->first[axis] - (divisor - rest - 1) / gain - 1), {0}};
            cut.slope[axis] = 1;
            return cut;
        }
        rest += gain * steps;
    }
    return (lk_line){0};
}

bool lk_plan_parts(lk_runner *runner, const lk_op *op, const lk_value *dividend, int64_t low,
                   int64_t divisor)
{
    if (divisor <= 0 || divisor > INT32_MAX || low < 0 || !may_part(runner, dividend))
        return false;
    const lk_line cut = find_cut(&runner->active, dividend, low, divisor);
    const lk_stretch *stretch = cut.base ? stretch_from(runner, op) : NULL;
    if (!stretch || !stretch->end ||
        stretch->end > runner->frame->function->code.ops + runner->frame->end ||
        !copy_lanes(runner, &stretch->before))
        return false;
    runner->stretch = stretch;
    choose_threads(&runner->first_part, &runner->active.threads,
                   lk_threads_below_zero(runner, &cut), true);
    return true;
}

void lk_save_values(const lk_runner *runner, const lk_live_list *live, lk_saved_values *saved)
{
    for (unsigned i = 0; i < live->count; i++) {
        const lk_value *value = &runner->frame->values[live->places[i]];
        saved->values[i] = *value;
        if (value->shape == SHAPE_PRODUCT)
            saved->products[i] = *product_in(value);
    }
}

/* Registers swap their rooms. */
void lk_restore_values(const lk_runner *runner, const lk_live_list *live,
                       const lk_saved_values *saved)
{
    for (unsigned i = 0; i < live->count; i++) {
        lk_value *value = &runner->frame->values[live->places[i]];
        unsigned char *room = value->room;
        *value = saved->values[i];
        value->room = room;
        value->lanes = value->shape == SHAPE_VARYING ? value->lanes : NULL;
        if (value->shape == SHAPE_PRODUCT)
            *product_in(value) = saved->products[i];
    }
}

bool lk_has_values(const lk_runner *runner, const lk_live_list *live, const lk_saved_values *saved)
{
    bool same = true;
    for (unsigned i = 0; i < live->count; i++) {
        const lk_value *now = &runner->frame->values[live->places[i]], *then = &saved->values[i];
        same &= now->shape == then->shape && now->shape <= SHAPE_LINEAR &&
                now->base == then->base && (!runner->tape || now->drift == then->drift) &&
                memcmp(now->slope, then->slope, sizeof now->slope) == 0;
    }
    return same;
}
