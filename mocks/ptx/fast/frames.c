#include "ptx/fast/frames.h"

#include "ptx/execute/observer.h"
#include "ptx/fast/active.h"
#include "ptx/fast/doubts.h"
#include "ptx/fast/local.h"

enum { MOST_LOCAL_BYTES = 16 << 20, LOCAL_ALIGNMENT = 64 };

static lk_value *make_values(lk_runner *runner, const lk_code *code)
{
    const size_t constants = code->constant_bytes / NARROW_BYTES, places = lk_place_count(code);
    /* The odd size keeps registers from meeting in the cache. */
    const size_t each = (size_t)runner->tiling->warps * NARROW_BYTES + WIDE_BYTES + 64;
    lk_value *values = lk_runner_take(runner, (constants + places) * sizeof *values, false);
    unsigned char *room = lk_runner_take(runner, (places + 1) * each, false);
    if (!values || !room)
        return NULL;
    for (size_t i = 0; i < constants; i++) {
        const unsigned char *lanes = code->constants + i * NARROW_BYTES;
        values[i] = (lk_value){*(const uint64_t *)lanes, .lanes = lanes, .at = lk_warps_alike,
                               .warps = all_warps(runner)};
    }
    for (size_t i = 0; i < places; i++)
        values[constants + i] = (lk_value){.room = room + i * each};
    return values + constants;
}

static lk_fast_frame *make_frame(lk_runner *runner, const lk_ptx_function *function)
{
    const lk_code *code = &function->code;
    const lk_plan *plan = lk_plan_for(function);
    const size_t local_bytes = round_up(code->frame_bytes, 4) * runner->tiling->warps * WARP_SIZE;
    lk_fast_frame *frame = plan && local_bytes <= MOST_LOCAL_BYTES
                               ? lk_runner_take(runner, sizeof *frame, false)
                               : NULL;
    if (!frame)
        return NULL;
    memset(frame, 0, offsetof(lk_fast_frame, waiting));
    frame->function = function;
    frame->plan = plan;
    frame->end = (uint32_t)code->op_count;
    frame->values = make_values(runner, code);
    frame->sites = lk_runner_take(runner, plan->site_count * sizeof *frame->sites, true);
    frame->held = lk_runner_take(runner, (code->liveness.words + 1) * sizeof *frame->held, true);
    frame->words = lk_runner_take(runner, local_bytes, false);
    frame->written = lk_runner_take(runner, lk_written_bytes(runner, code), false);
    if (runner->lessons & LESSON_UNSET)
        frame->doubts = lk_runner_take(runner, lk_place_count(code) * sizeof *frame->doubts, true);
    if (runner->gave_up)
        return NULL;
    frame->next = runner->frames;
    runner->frames = frame;
    return frame;
}

lk_fast_frame *lk_enter(lk_runner *runner, const lk_ptx_function *function, lk_fast_frame *caller)
{
    lk_fast_frame *frame = runner->frames;
    while (frame && frame->function != function)
        frame = frame->next;
    frame = frame ? frame : make_frame(runner, function);
    const uint32_t base =
        caller ? (uint32_t)round_up(caller->local_base + caller->function->code.frame_bytes + 1,
                                    LOCAL_ALIGNMENT)
               : 0;
    if (!frame || frame->running || base + function->code.frame_bytes > LOCAL_START / 2) {
        lk_give_up(runner);
        return NULL;
    }
    runner->frame = frame;
    frame->caller = caller;
    frame->local_base = base;
    if (function->code.frame_bytes)
        memset(frame->written, 0, lk_written_bytes(runner, &function->code));
    if (frame->doubt_count || function->code.unset_register_count)
        lk_start_doubts(runner);
    return runner->gave_up ? NULL : frame;
}

void lk_leave(lk_runner *runner, const lk_threads *threads)
{
    if (!runner->tiling->whole_blocks)
        return;
    lk_threads late = *threads;
    remove_threads(&runner->live, threads);
    if (!runner->had_barrier)
        choose_threads(&late, threads, &runner->worked, true);
    add_threads(&runner->left_after_work, &late);
}

static void hold_registers(lk_fast_frame *frame, uint32_t pc, bool anew)
{
    const lk_liveness *liveness = &frame->function->code.liveness;
    const uint64_t *live = lk_live_in_run(liveness, pc);
    for (size_t word = 0; word < liveness->words; word++)
        frame->held[word] = (anew ? 0 : frame->held[word]) | live[word];
}

static void count_leaving(lk_runner *runner, const lk_op *op, const lk_threads *threads)
{
    const uint32_t count = count_threads(threads);
    runner->gave_up |=
        !lk_observations_count(runner->observations, runner->frame->function, op, count, count);
}

void lk_wait(lk_runner *runner, uint32_t pc, uint32_t rank, bool at_barrier,
             const lk_threads *threads)
{
    lk_fast_frame *frame = runner->frame;
    const lk_op *op = &frame->function->code.ops[pc];
    if (!op->guard && !frame->caller && (op->kind == OP_RETURN || op->kind == OP_EXIT)) {
        if (runner->observations)
            count_leaving(runner, op, threads);
        lk_leave(runner, threads);
        return;
    }
    for (lk_waiting *each = frame->waiting; each < frame->waiting + frame->waiting_count; each++) {
        if (each->pc == pc && each->rank == rank) {
            add_threads(&each->threads, threads);
            return;
        }
    }
    if (frame->waiting_count == MOST_WAITING) {
        lk_give_up(runner);
        return;
    }
    hold_registers(frame, pc, frame->waiting_count == 0);
    lk_waiting *added = &frame->waiting[frame->waiting_count++];
    added->pc = pc;
    added->rank = rank;
    added->at_barrier = at_barrier;
    added->threads = *threads;
}

static bool goes_before(const lk_waiting *a, const lk_waiting *b)
{
    return a->at_barrier != b->at_barrier ? b->at_barrier
           : a->rank != b->rank           ? a->rank < b->rank
                                          : a->pc < b->pc;
}

const lk_op *lk_resume(lk_runner *runner)
{
    lk_fast_frame *frame = runner->frame;
    if (frame->waiting_count == 0)
        return NULL;
    lk_waiting *best = frame->waiting;
    for (lk_waiting *each = best + 1; each < frame->waiting + frame->waiting_count; each++)
        best = goes_before(each, best) ? each : best;
    if (frame->waiting_count > 1 && best->at_barrier)
        lk_miss_barrier(runner);
    if (runner->gave_up)
        return NULL;
    const lk_op *op = frame->function->code.ops + best->pc;
    if (best->rank != best->pc && best->threads.occupied & (best->threads.occupied - 1)) {
        lk_threads one = lk_no_threads;
        const unsigned warp = first_lane(best->threads.occupied);
        add_lanes(&one, warp, best->threads.lanes[warp]);
        remove_threads(&best->threads, &one);
        lk_activate(runner, &one);
        return op;
    }
    lk_activate(runner, &best->threads);
    if (best != &frame->waiting[--frame->waiting_count])
        *best = frame->waiting[frame->waiting_count];
    for (unsigned i = 0; i < frame->waiting_count; i++)
        hold_registers(frame, frame->waiting[i].pc, i == 0);
    return op;
}
