#include "ptx/fast/atomic.h"

#include "ptx/fast/patterns.h"
#include "ptx/fast/turns.h"

/* An instruction takes as much of a backlog as so many threads' operations. */
enum { INSTRUCTION_UPDATES = 16 };

/* Puts the active threads' words side by side. */
LK_WIDEST_VECTORS static void *pack(const lk_threads *active, const void *words, const int32_t *at,
                                    size_t width, void *packed)
{
    unsigned char *to = packed;
    EACH_LANE (warp, active->occupied) {
        const unsigned char *own = (const unsigned char *)words + at[warp];
        const uint32_t lanes = active->lanes[warp];
        if (lanes == UINT32_MAX) {
            lk_copy_short(to, own, WARP_SIZE * width);
            to += WARP_SIZE * width;
        }
        EACH_LANE (lane, lanes == UINT32_MAX ? 0 : lanes) {
            lk_copy_word(to, own + lane * width, width);
            to += width;
        }
    }
    return packed;
}

/* Whether the active threads are the first ones, so that their lanes lie side by side already. */
static bool are_packed(const lk_active *active)
{
    return active->full == active->threads.occupied && !(active->full & (active->full + 1));
}

/* The results if every group draws as many tickets from a counter that starts at zero. */
static void *number_tickets(const lk_runner *runner, const lk_updates *all, void *results)
{
    const size_t width = all->wide ? 8 : 4;
    for (size_t i = 0; i < all->count; i++)
        lk_copy_word((unsigned char *)results + i * width,
                     &(uint64_t){runner->group * all->count + i}, width);
    return results;
}

static void note_tickets(lk_runner *runner, const lk_updates *all)
{
    uint64_t foretold[LK_BLOCK_THREADS];
    if (runner->group + 1 == runner->tiling->groups)
        return;
    runner->has_ticket = true;
    runner->needs_results =
        runner->needs_results || memcmp(all->results, number_tickets(runner, all, foretold),
                                        all->count * (all->wide ? 8 : 4)) != 0;
}

static void deliver(lk_runner *runner, const lk_updates *all, size_t changes)
{
    const lk_op *op = all->op;
    const size_t width = all->wide ? 8 : 4;
    size_t failures = 0, at = 0;
    for (size_t i = 0; op->mode == MODE_CAS && i < all->count; i++)
        failures +=
            all->wide
                ? ((const uint64_t *)all->results)[i] != ((const uint64_t *)all->operands[0])[i]
                : ((const uint32_t *)all->results)[i] != ((const uint32_t *)all->operands[0])[i];
    runner->contended = failures > WARP_SIZE;
    if (changes)
        runner->polls = runner->idle_polls = 0;
    unsigned char *lanes = lk_open_result(runner, op, 0);
    if (are_packed(&runner->active)) {
        memcpy(lanes, all->results, all->count * width);
        return;
    }
    EACH_THREAD(&runner->active.threads, warp, lane)
    lk_copy_word(lanes + (warp * WARP_SIZE + lane) * width,
                 (const unsigned char *)all->results + at++ * width, width);
}

/* One instruction, with its list and its operands as the warps have them. */
typedef struct {
    lk_updates all;
    const lk_active *active;
    lk_value operands[2];
} updating;

static bool defer(lk_runner *runner, const updating *step, const lk_updates *all)
{
    const lk_threads *active = &step->active->threads;
    lk_updates *late = (all->results ? lk_may_foretell(runner, all->op) : all->op->mode != MODE_CAS)
                           ? lk_defer(runner, all)
                           : NULL;
    if (!late)
        return false;
    pack(active, all->offsets, lk_warps_in_line[0], 4, (void *)late->offsets);
    pack(active, step->operands[0].lanes, step->operands[0].at, all->wide ? 8 : 4,
         (void *)late->operands[0]);
    if (late->results) {
        runner->has_ticket = true;
        number_tickets(runner, late, late->results);
        deliver(runner, late, late->count);
    }
    return true;
}

static bool run_updating(lk_runner *runner, const void *arguments)
{
    const updating *step = arguments;
    const lk_threads *active = &step->active->threads;
    const lk_op *op = step->all.op;
    uint64_t operands[2][LK_BLOCK_THREADS], results[LK_BLOCK_THREADS];
    uint32_t offsets[LK_BLOCK_THREADS];
    lk_updates all = step->all;
    all.results = op->flags & FLAG_RESULT_UNUSED ? NULL : results;
    runner->updates += all.global ? all.count + INSTRUCTION_UPDATES : 0;
    if (all.global && !lk_catch_up(runner)) {
        if (!runner->passed_turn && defer(runner, step, &all))
            return true;
        lk_await_turn(runner);
    }
    if (runner->gave_up)
        return false;
    const bool packed = are_packed(step->active);
    all.offsets = packed ? all.offsets : pack(active, all.offsets, lk_warps_in_line[0], 4, offsets);
    for (unsigned i = 0; i < (op->mode == MODE_CAS ? 2U : 1U); i++) {
        const lk_value *value = &step->operands[i];
        all.operands[i] =
            packed && value->at == lk_warps_in_line[all.wide]
                ? value->lanes
                : pack(active, value->lanes, value->at, all.wide ? 8 : 4, operands[i]);
    }
    const size_t changes = lk_apply_updates(&all);
    if (all.results && all.global)
        note_tickets(runner, &all);
    if (all.results)
        deliver(runner, &all, changes);
    return true;
}

/* All go to the word at the step's data. */
static bool run_combining(lk_runner *runner, const void *arguments)
{
    static const lk_active first = {{{1}, 1}, .warps = 1, .total = 1};
    static const uint32_t offset;
    updating step = *(const updating *)arguments;
    const uint64_t operand = lk_combine_operands(step.all.op, &step.active->threads,
                                                 step.operands[0].lanes, step.operands[0].at);
    step.all.count = 1;
    step.all.offsets = &offset;
    step.active = &first;
    set_lanes(&step.operands[0], (const unsigned char *)&operand, lk_warps_alike, 1);
    return run_updating(runner, &step);
}

void lk_update_touch(lk_runner *runner, const lk_touch *touch)
{
    const lk_op *op = touch->op;
    const lk_operand *sources = op->operand + op->results + 1;
    const bool combines =
        runner->active.total >= WARP_SIZE && lk_is_point(&touch->pattern) && lk_may_combine(op);
    lk_step_function *run = combines ? run_combining : run_updating;
    lk_pattern list =
        combines ? touch->pattern
                 : lk_as_list(runner, &touch->pattern, &runner->active.threads, runner->list);
    lk_tape *tape = runner->tape;
    if (tape)
        lk_tape_keep_list(tape, &list);
    const updating step = {
        {op, touch->area->region != NULL, sources[0].wide, touch->area->data + (int64_t)list.offset,
         runner->active.total, list.list, .results = NULL},
        tape ? lk_tape_keep_active(tape, &runner->active) : &runner->active,
        {*lanes_of(runner, sources[0]), *lanes_of(runner, sources[op->mode == MODE_CAS])}};
    if (tape)
        LK_ADD_STEP(tape, run, step, {&step.all.data, touch->pattern.drift},
                    {&step.operands[0].lanes, drift_of_lanes(&step.operands[0])});
    if (run(runner, &step) && step.all.global && !runner->partial)
        lk_pass_turn_early(runner);
}
