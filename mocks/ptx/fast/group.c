/* Threads that part at a branch wait. Those at the lowest address go first, so that they meet again
 * where the branches join. */
#include "ptx/fast/group.h"

#include "ptx/execute/observer.h"
#include "ptx/fast/access.h"
#include "ptx/fast/across.h"
#include "ptx/fast/active.h"
#include "ptx/fast/compute.h"
#include "ptx/fast/copies.h"
#include "ptx/fast/doubts.h"
#include "ptx/fast/flights.h"
#include "ptx/fast/frames.h"
#include "ptx/fast/grid_barrier.h"
#include "ptx/fast/local.h"
#include "ptx/fast/log.h"
#include "ptx/fast/lookup.h"
#include "ptx/fast/move.h"
#include "ptx/fast/panels.h"
#include "ptx/fast/parts.h"
#include "ptx/fast/prefetch.h"
#include "ptx/fast/replay.h"
#include "ptx/fast/rounds.h"
#include "ptx/fast/signals.h"
#include "ptx/fast/texture.h"
#include "ptx/fast/visits.h"

static bool run_from(lk_runner *runner, const lk_op *op);

static void call_one(lk_runner *runner, const lk_call *call, const lk_ptx_function *callee)
{
    lk_fast_frame *caller = runner->frame,
                  *frame = callee && !callee->is_kernel ? lk_enter(runner, callee, caller) : NULL;
    if (!frame) {
        runner->frame = caller;
        lk_give_up(runner);
        return;
    }
    const lk_ptx_signature *signature = &callee->signature;
    for (uint32_t i = 0; i < call->argument_count && i < signature->param_count; i++)
        lk_pass_words(runner, frame,
                      (lk_extent){signature->params[i].offset, signature->params[i].size}, caller,
                      caller->function->code.arguments[call->first_argument + i]);
    const lk_active active = runner->active;
    run_from(runner, callee->code.ops);
    runner->frame = caller;
    runner->active = active;
    lk_pass_words(runner, caller, call->result, frame, callee->result);
}

/* Threads that call by address go function by function. */
static void call(lk_runner *runner, const lk_op *op)
{
    const lk_ptx_function *caller = runner->frame->function;
    const lk_call *call = &caller->code.calls[op->offset];
    runner->partial = false;
    if (call->callee || !op->operand[0].wide) {
        call_one(runner, call, call->callee);
        return;
    }
    const lk_active all = runner->active;
    const lk_value *targets = lanes_of(runner, op->operand[0]);
    for (lk_threads left = all.threads; left.occupied && !runner->gave_up;) {
        const uint64_t address = thread_value(targets, true, first_thread(&left));
        const lk_threads part = lk_threads_within(&left, targets, true, address, 1);
        lk_activate(runner, &part);
        call_one(runner, call, lk_module_function_at(caller->module, address));
        remove_threads(&left, &part);
    }
    runner->active = all;
}

static void run_rarer(lk_runner *runner, const lk_op *op)
{
    switch (op->kind) {
    case OP_LOAD_PARAM:
        lk_load_uniform(runner, op,
                        (const unsigned char *)runner->attempt->launch->params + op->offset);
        break;
    case OP_SPECIAL:
    case OP_LOCAL_ADDRESS:
    case OP_ACTIVE_MASK:
        lk_fast_special(runner, op);
        break;
    case OP_TEXTURE:
        lk_fast_texture(runner, op);
        break;
    case OP_COPY:
        lk_fast_copy(runner, op);
        break;
    case OP_COPY_GROUP:
        lk_fast_copy_group(runner, op);
        break;
    case OP_FENCE:
        lk_fast_fence(runner, op);
        break;
    case OP_CALL:
        call(runner, op);
        break;
    case OP_AWAIT_KERNEL:
        runner->awaited_kernel |= holds_threads(&runner->active.threads, &runner->live);
        break;
    case OP_NOTHING:
        break;
    default:
        if (is_collective(op))
            lk_fast_collective(runner, op);
        else
            lk_give_up(runner);
    }
}

/* An instruction after which its threads all go on to the next. */
SPECIALISED void run_in_line(lk_runner *runner, const lk_op *op)
{
    if (__builtin_expect(runner->frame->doubt_count != 0, 0) && !lk_follow_doubts(runner, op))
        return;
    if (op->kind == OP_VECTOR || op->kind == OP_SCALAR) {
        if (!runner->skips || runner->note->steers)
            lk_compute(runner, op);
    } else if (is_access(op)) {
        lk_fast_access(runner, op);
    } else {
        run_rarer(runner, op);
    }
}

static bool transfers_control(const lk_op *op)
{
    return op->kind == OP_BRANCH || op->kind == OP_BRANCH_TABLE || op->kind == OP_RETURN ||
           op->kind == OP_EXIT || op->kind == OP_BARRIER;
}

/* Threads go straight to where their entries lead. An observer would miss those. */
static void branch_by_table(lk_runner *runner, const lk_op *op, lk_threads left)
{
    const lk_code *code = &runner->frame->function->code;
    const lk_operand index = op->operand[0];
    runner->gave_up |= index.wide || runner->observations;
    lk_use_value(runner, index);
    if (value_at(runner, index.at)->shape != SHAPE_UNIFORM)
        lk_spoil_tape(runner);
    lk_finish_pending(runner);
    while (left.occupied && !runner->gave_up) {
        const lk_value *entries = lanes_of(runner, index);
        const uint64_t entry = thread_value(entries, false, first_thread(&left));
        if (op->offset + (int64_t)entry >= lk_end_of_targets(code, op)) {
            lk_give_up(runner);
            return;
        }
        const uint32_t target = (uint32_t)code->ops[op->offset + (int64_t)entry].offset;
        const lk_threads part = lk_threads_within(&left, entries, false, entry, 1);
        lk_wait(runner, target, target, false, &part);
        remove_threads(&left, &part);
    }
}

/* Sends some of the active threads on their way. Of many that try to swap one word, one succeeds in
 * each round of their loop, so they then go round it a warp at a time. */
static void send(lk_runner *runner, const lk_op *op, const lk_threads *threads)
{
    const uint32_t pc = (uint32_t)(op - runner->frame->function->code.ops),
                   target = (uint32_t)op->offset;
    if (op->kind == OP_BRANCH) {
        lk_wait(runner, target, runner->contended && target <= pc ? pc + 1 : target, false,
                threads);
        runner->contended &= target > pc;
    } else if (op->kind == OP_BRANCH_TABLE) {
        branch_by_table(runner, op, *threads);
    } else if (op->kind == OP_BARRIER && runner->frame->waiting_count > 0 && !op->guard) {
        lk_wait(runner, pc, pc, true, threads);
    } else if (op->kind == OP_BARRIER) {
        lk_miss_barrier(runner);
    } else if (!runner->frame->caller) {
        lk_leave(runner, threads);
    } else if (op->kind == OP_EXIT) {
        lk_give_up(runner);
    }
}

/* A guard holds for `chosen`, and not for the `rest`. Returns the next instruction, or NULL. */
static const lk_op *part_ways(lk_runner *runner, const lk_op *op, const lk_threads *chosen,
                              const lk_threads *rest)
{
    if (!transfers_control(op)) {
        const lk_active all = runner->active;
        lk_activate(runner, chosen);
        runner->partial = true;
        run_in_line(runner, op);
        runner->partial = false;
        runner->active = all;
        return op + 1;
    }
    const uint32_t next = (uint32_t)(op + 1 - runner->frame->function->code.ops);
    send(runner, op, chosen);
    if ((op->kind == OP_BRANCH && op->offset < next) || op->kind == OP_BRANCH_TABLE) {
        lk_wait(runner, next, next, false, rest);
        return NULL;
    }
    lk_activate(runner, rest);
    return op + 1;
}

/* Into those for which a predicate is false, and true. */
LK_WIDEST_VECTORS static void divide_threads(const lk_runner *runner, int32_t predicate,
                                             lk_threads parts[2])
{
    lk_threads spare;
    const lk_threads *mask = lk_mask_of(runner, predicate, &spare);
    choose_threads(&parts[0], &runner->active.threads, mask, false);
    choose_threads(&parts[1], &runner->active.threads, mask, true);
}

static void count_for_observers(lk_runner *runner, const lk_op *op)
{
    uint32_t holding = runner->active.total;
    if (op->kind == OP_BARRIER && !op->guard &&
        !holds_threads(&runner->active.threads, &runner->live))
        return; /* they come here again with the others */
    if (op->guard || lk_is_selection(op)) {
        lk_threads parts[2];
        divide_threads(runner, op->guard ? op->guard_at : op->operand[3].at, parts);
        holding = count_threads(&parts[op->guard != GUARD_UNLESS]);
    }
    runner->gave_up |= !lk_observations_count(runner->observations, runner->frame->function, op,
                                              runner->active.total, holding);
}

/* Returns the instruction if all the active threads are to run it. Otherwise it has been dealt
 * with. */
SPECIALISED const lk_op *pass_guard(lk_runner *runner, const lk_op *op, const lk_op **meeting)
{
    const lk_value *guard = value_at(runner, op->guard_at);
    const bool wanted = op->guard == GUARD_IF;
    if (runner->frame->doubt_count)
        lk_use_value(runner, (lk_operand){op->guard_at, false, TYPE_PRED});
    if (guard->shape == SHAPE_UNIFORM)
        return ((uint32_t)guard->base != 0) == wanted ? op : op + 1;
    lk_threads parts[2];
    divide_threads(runner, op->guard_at, parts);
    if (!parts[0].occupied || !parts[1].occupied)
        return parts[wanted].occupied ? op : op + 1;
    op = part_ways(runner, op, &parts[wanted], &parts[!wanted]);
    *meeting = lk_next_meeting(runner->frame);
    return op;
}

/* A read and a write of one word that are marked apart look like a race. */
static void make_room(lk_runner *runner, const lk_op *op)
{
    if (op->kind != OP_BRANCH || op->offset > op - runner->frame->function->code.ops)
        return;
    lk_settle_visits(runner);
    lk_log_loop(runner);
    runner->is_crowded = false;
}

/* Returns where the threads go on, or NULL if they have all ended. */
static const lk_op *run_in_parts(lk_runner *runner)
{
    const lk_stretch *stretch = runner->stretch;
    lk_fast_frame *frame = runner->frame;
    const uint32_t outer_end = frame->end;
    lk_threads parts[2] = {runner->first_part}, arrived = lk_no_threads;
    lk_saved_values before, after;
    choose_threads(&parts[1], &runner->active.threads, &parts[0], false);
    lk_save_values(runner, &stretch->before, &before);
    runner->stretch = NULL;
    runner->part_depth++;
    for (unsigned i = 0; i < 2 && !runner->gave_up; i++) {
        frame->end = (uint32_t)(stretch->end - frame->function->code.ops);
        lk_restore_values(runner, &stretch->before, &before);
        lk_activate(runner, &parts[i]);
        if (!run_from(runner, stretch->division))
            continue;
        if (!arrived.occupied)
            lk_save_values(runner, &stretch->after, &after);
        frame->end = (uint32_t)frame->function->code.op_count;
        if (lk_has_values(runner, &stretch->after, &after))
            add_threads(&arrived, &runner->active.threads);
        else
            run_from(runner, stretch->end);
    }
    frame->end = outer_end;
    runner->part_depth--;
    if (!arrived.occupied || runner->gave_up)
        return NULL;
    lk_restore_values(runner, &stretch->after, &after);
    lk_activate(runner, &arrived);
    return stretch->end;
}

/* The budget is a block's. That of a few is enough for a group, which would else be slow to hang.
 */
static bool is_over_budget(const lk_runner *runner)
{
    enum { MOST_BUDGETS = 8 };
    return runner->spent_by_block > runner->attempt->budget ||
           runner->spent / MOST_BUDGETS > runner->attempt->budget;
}

/* Runs the active threads until they part, end, or come to where others wait. Returns that place,
 * or NULL. */
static const lk_op *run_together(lk_runner *runner, const lk_op *op)
{
    const lk_op *const ops = runner->frame->function->code.ops,
                       *meeting = lk_next_meeting(runner->frame);
    const lk_note *const notes = runner->frame->plan->notes;
    const unsigned block_warps = runner->attempt->warps;
    while (op && op < meeting && !runner->gave_up) {
        const lk_op *const reached = op;
        runner->note = notes + (op - ops);
        lk_spend(runner, block_warps);
        if (__builtin_expect(runner->is_crowded, 0))
            make_room(runner, op);
        lk_prefetch_some(&runner->prefetches);
        if (__builtin_expect(runner->observations != NULL, 0))
            count_for_observers(runner, op);
        if (__builtin_expect(runner->tape != NULL, 0))
            lk_tape_instruction(runner, op);
        op = op->guard ? pass_guard(runner, op, &meeting) : op;
        if (op != reached)
            continue;
        if (runner->note->divides && lk_put_off(runner, op))
            return NULL;
        if (runner->note->shuffles_double && lk_shuffle_double(runner, op)) {
            op += DOUBLE_SHUFFLE;
        } else if (op->kind < OP_BRANCH || !transfers_control(op)) {
            run_in_line(runner, op++);
            op = __builtin_expect(runner->stretch != NULL, 0) ? run_in_parts(runner) : op;
        } else if (op->kind == OP_BRANCH && !runner->contended) {
            op = ops + op->offset;
        } else if (op->kind == OP_BARRIER &&
                   holds_threads(&runner->active.threads, &runner->live)) {
            lk_fast_barrier(runner, op++);
        } else {
            send(runner, op, &runner->active.threads);
            return NULL;
        }
        if (reached->kind == OP_BRANCH &&
            (is_over_budget(runner) ||
             atomic_load_explicit(&runner->attempt->abandoned, memory_order_relaxed)))
            lk_give_up(runner);
    }
    return runner->gave_up ? NULL : op;
}

/* Returns whether any threads have come to the frame's end. They are then the active ones. */
static bool run_from(lk_runner *runner, const lk_op *op)
{
    lk_fast_frame *frame = runner->frame;
    const bool was_running = frame->running;
    frame->running = true;
    for (; op; op = lk_resume(runner)) {
        op = run_together(runner, op);
        const uint32_t pc = op ? (uint32_t)(op - frame->function->code.ops) : 0;
        if (op && pc == frame->end && !frame->waiting_count)
            break;
        if (op)
            lk_wait(runner, pc, pc, false, &runner->active.threads);
        runner->gave_up |= is_over_budget(runner);
    }
    frame->running = was_running;
    return op;
}

static void end_group(lk_runner *runner)
{
    const bool has_arrived = runner->has_arrived;
    runner->gave_up = !has_arrived && (runner->gave_up || runner->grid_wait == GRID_WAIT_POLL ||
                                       runner->grid_wait == GRID_WAIT_OPENING);
    runner->has_arrived = false;
    runner->grid_wait = GRID_WAIT_NONE;
    lk_forget_foreseen(&runner->prefetches);
    lk_drop_flights(runner);
    lk_drop_panels(runner);
    lk_settle_visits(runner);
    lk_end_log(runner);
    lk_end_recording(runner);
    if (has_arrived)
        lk_set_group_aside(runner);
    runner->instructions += runner->spent;
    runner->spent = runner->spent_by_block = 0;
}

static void start_polls(lk_runner *runner)
{
    runner->has_ticket = runner->contended = false;
    runner->polls = runner->idle_polls = 0;
}

void lk_run_group(lk_runner *runner, uint64_t group)
{
    const lk_attempt *attempt = runner->attempt;
    start_polls(runner);
    if (!lk_activate_group(runner, group) || (runner->team->uses_tapes && lk_replay_group(runner)))
        return;
    runner->live = runner->active.threads;
    runner->awaited_kernel =
        !attempt->starts_early || !(attempt->kernel->traits & TRAIT_AWAITS_KERNEL);
    if (runner->tiling->whole_blocks) {
        runner->worked = runner->left_after_work = lk_no_threads;
        runner->had_barrier = false;
        runner->furthest_store = 0;
        runner->shared_ahead = AHEAD_IN_SHARED;
        if (!runner->variables)
            lk_add_variables(runner);
        lk_reset_variables(runner);
        lk_start_fences(runner);
    }
    if (!runner->gave_up && lk_enter(runner, attempt->kernel, NULL))
        run_from(runner, runner->round.id ? lk_restore_round(runner) : attempt->kernel->code.ops);
    end_group(runner);
}

void lk_resume_groups(lk_runner *runner)
{
    while (lk_open_grid_barrier(runner)) {
        for (uint64_t group = 0; group < runner->tiling->groups && !runner->gave_up; group++) {
            start_polls(runner);
            lk_activate_group(runner, group);
            lk_take_group_up(runner, group);
            run_from(runner, lk_resume(runner));
            end_group(runner);
        }
    }
}
