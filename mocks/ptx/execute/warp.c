/* Runs one warp. Of its ready paths the one in the deepest call, and there at the lowest address,
 * goes first, so lanes that parted at a branch meet again where the branches join. */
#include "ptx/execute/observer.h"
#include "ptx/execute/report.h"
#include "ptx/execute/texture.h"
#include "ptx/execute/unwritten.h"

#include <inttypes.h>

enum {
    TIME_SLICE = 1 << 18, /* instructions after which a path lets others run */
    WAITING_COST = 256    /* of the budget, for each poll in vain, which takes about that long */
};

/* Also joins the paths that have met it, and finds where the next one ahead of it waits. */
static lk_lane_group *next_path(lk_warp *warp, uint32_t *meeting_pc)
{
    const lk_lane_group *best = NULL;
    for (const lk_lane_group *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->state == PATH_READY && path->mask &&
            (!best || path->frame->depth > best->frame->depth ||
             (path->frame == best->frame && path->pc < best->pc)))
            best = path;
    if (!best)
        return NULL;
    lk_lane_group chosen = *best;
    unsigned kept = 0;
    *meeting_pc = (uint32_t)chosen.frame->function->code.op_count;
    for (unsigned i = 0; i < warp->path_count; i++) {
        const lk_lane_group path = warp->paths[i];
        const bool beside = path.mask && path.state == PATH_READY && path.frame == chosen.frame;
        if (beside && path.pc == chosen.pc)
            chosen.mask |= path.mask;
        else if (path.mask)
            warp->paths[kept++] = path;
        if (beside && path.pc > chosen.pc && path.pc < *meeting_pc)
            *meeting_pc = path.pc;
    }
    warp->paths[kept] = chosen;
    warp->path_count = kept + 1;
    return &warp->paths[kept];
}

static inline void run_vector(const lk_op *op, const lk_frame *frame, void *result)
{
    op->vector(result, operand_lanes(frame, op->operand[1].at),
               operand_lanes(frame, op->operand[2].at), operand_lanes(frame, op->operand[3].at),
               &lk_one_warp);
}

static inline void run_in_line(const lk_step *step)
{
    switch (step->op->kind) {
    case OP_SCALAR:
        lk_run_scalar(step);
        break;
    case OP_LOAD_PARAM:
        lk_load_param(step);
        if (step->frame->constant_marks)
            lk_load_param_marks(step);
        break;
    case OP_LOAD:
        lk_load(step);
        break;
    case OP_STORE:
        lk_store(step);
        break;
    case OP_ATOMIC:
        lk_atomic(step);
        break;
    case OP_FENCE:
        lk_fence(step);
        break;
    case OP_TEXTURE:
        lk_run_texture(step);
        break;
    case OP_AWAIT_KERNEL:
        step->warp->early &= ~step->mask;
        break;
    case OP_COPY:
    case OP_COPY_BULK:
        lk_begin_copies(step);
        break;
    case OP_COPY_GROUP:
        lk_group_copies(step);
        break;
    case OP_COPY_ARRIVE:
    case OP_PHASED_BARRIER:
        lk_phased_barrier(step);
        break;
    case OP_NOTHING:
        break;
    default:
        lk_read_special(step);
    }
}

SPECIALISED void observe_before(const lk_step *step, uint32_t reached)
{
    const lk_observation *const first = step->worker->observations;
    uint32_t holding = step->mask;
    if (lk_is_selection(step->op))
        holding &= true_lanes(operand_lanes(step->frame, step->op->operand[3].at));
    if (!lk_observations_count(first, step->frame->function, step->op,
                               (uint32_t)__builtin_popcount(reached),
                               (uint32_t)__builtin_popcount(holding)))
        lk_out_of_memory(step->worker);
    for (const lk_observation *each = first; each && step->mask; each = each->next)
        if (each->observer->before)
            each->observer->before(each->state, step);
}

SPECIALISED void observe_after(const lk_step *step)
{
    for (const lk_observation *each = step->worker->observations;
         each && step->worker->stop == STOP_NONE; each = each->next)
        if (each->observer->after)
            each->observer->after(each->state, step);
}

/* The interpreter's inner loop. It goes on while all the path's lanes stay together, and then
 * leaves in `step` the instruction that it stopped before: with no lanes if they just have to wait
 * there. Returns how many instructions it ran. */
SPECIALISED uint64_t run_together(lk_step *step, const lk_op *meeting, uint64_t slice,
                                  bool observed)
{
    const lk_frame frame = *step->frame;
    const uint32_t *const marked = &step->frame->marked;
    const lk_op *const ops = frame.function->code.ops;
    const lk_op *op = step->op;
    const uint32_t lanes = step->mask;
    uint64_t count = 0;
    uint32_t stopped_lanes = 0;
    while (op < meeting) {
        uint32_t mask = lanes;
        count++;
        if (op->guard) {
            if (*marked)
                lk_track_guard(&(lk_step){step->worker, step->warp, step->frame, op, lanes});
            const uint32_t holds = true_lanes((const uint32_t *)(frame.registers + op->guard_at));
            mask &= op->guard == GUARD_IF ? holds : ~holds;
            if (!mask) {
                if (observed)
                    observe_before(&(lk_step){step->worker, step->warp, step->frame, op, 0}, lanes);
                op++;
                continue;
            }
        }
        if (observed) {
            if (op->kind >= OP_BRANCH && count >= slice) /* it is seen when the path resumes */
                break;
            observe_before(&(lk_step){step->worker, step->warp, step->frame, op, mask}, lanes);
        }
        if (__builtin_expect(*marked != 0, 0))
            lk_track(&(lk_step){step->worker, step->warp, step->frame, op, mask});
        if (op->kind == OP_VECTOR) {
            void *result = frame.registers + op->operand[0].at;
            void *target = may_write_all_lanes(op, mask, &frame) ? result : step->worker->scratch;
            run_vector(op, &frame, target);
            if (target != result)
                blend(result, target, op->operand[0].wide, mask);
            if (observed)
                observe_after(&(lk_step){step->worker, step->warp, step->frame, op, mask});
            op++;
            continue;
        }
        if (op->kind == OP_BRANCH && mask == lanes && count < slice) {
            op = ops + op->offset;
            continue;
        }
        step->op = op;
        step->mask = mask;
        if (op->kind < OP_BRANCH) {
            run_in_line(step);
            if (observed)
                observe_after(step);
        } else if (op->kind < OP_WARP_SYNC || op->kind == OP_UNSUPPORTED ||
                   !lk_try_collective(step)) {
            stopped_lanes = mask;
            break;
        }
        op++;
        if (step->worker->stop != STOP_NONE || step->warp->gives_way)
            break;
    }
    step->op = op;
    step->mask = stopped_lanes;
    return count;
}

LK_WIDEST_VECTORS static uint64_t run_unobserved(lk_step *step, const lk_op *meeting,
                                                 uint64_t slice)
{
    return run_together(step, meeting, slice, false);
}

LK_WIDEST_VECTORS static uint64_t run_observed(lk_step *step, const lk_op *meeting, uint64_t slice)
{
    return run_together(step, meeting, slice, true);
}

static void branch_by_table(const lk_step *step, lk_lane_group *path)
{
    const lk_operand index = step->op->operand[0];
    const uint32_t size = (uint32_t)read_lane(step->frame, step->op->operand[1], 0);
    for (uint32_t left = step->mask; left;) {
        const uint32_t entry = (uint32_t)read_lane(step->frame, index, first_lane(left));
        if (entry >= size) {
            lk_fault(step, first_lane(left), LK_FAULT_TRAP, "takes branch %u of %u", entry, size);
            return;
        }
        uint32_t lanes = 0;
        EACH_LANE (lane, left)
            lanes |=
                (uint32_t)read_lane(step->frame, index, lane) == entry ? lk_lane_bits[lane] : 0;
        lk_split_path(step->warp, path, lanes)->pc = (uint32_t)step->op->offset + entry;
        left &= ~lanes;
    }
}

/* An instruction that sends the step's lanes, now `path`, their own way. */
static void part_ways(const lk_step *step, lk_lane_group *path)
{
    const lk_op *op = step->op;
    switch (op->kind) {
    case OP_BRANCH:
        path->pc = (uint32_t)op->offset;
        break;
    case OP_BRANCH_TABLE:
        branch_by_table(step, path);
        break;
    case OP_CALL:
        lk_call_function(step, path);
        break;
    case OP_RETURN:
        lk_return(step, path);
        break;
    case OP_EXIT:
        lk_exit(step, path);
        break;
    case OP_TRAP:
        lk_fault(step, first_lane(step->mask), LK_FAULT_TRAP, "executes a trap");
        break;
    case OP_BARRIER:
        path->state = PATH_AT_BARRIER;
        lk_settle_barriers(step->worker, step->warp);
        break;
    case OP_UNSUPPORTED: {
        const char *text = lk_module_site(step->frame->function->module, op->site)->text;
        lk_unsupported(step, "instruction", text, strcspn(text, ";"));
        break;
    }
    default:
        path->state = PATH_AT_RENDEZVOUS;
        lk_settle_rendezvous(step->worker, step->warp);
    }
}

/* Returns whether the path may go on. */
static bool charge(const lk_step *step, const lk_lane_group *path, uint64_t count)
{
    lk_worker *worker = step->worker;
    worker->outcome.instructions += count;
    worker->spent += count + (step->warp->gives_way ? WAITING_COST : 0);
    if (worker->spent > worker->attempt->budget)
        lk_fault(step, first_lane(path->mask), LK_FAULT_BUDGET,
                 "is still running after %" PRIu64 " warp instructions in which no block finished",
                 worker->attempt->budget);
    if (atomic_load_explicit(&worker->attempt->abandoned, memory_order_relaxed))
        lk_stop_worker(worker, STOP_ABANDONED);
    return worker->stop == STOP_NONE;
}

void lk_run_hoisted(lk_attempt *attempt)
{
    const lk_code *code = &attempt->kernel->code;
    lk_worker worker; /* these instructions need no more of it */
    worker.attempt = attempt;
    unsigned char *constants_end = code->constants + code->constant_bytes;
    lk_frame frame = {constants_end, constants_end, attempt->constant_marks, .lanes = UINT32_MAX,
                      .constant_marks = attempt->constant_marks};
    static lk_warp no_warp;
    for (size_t i = 0; i < code->hoisted_count; i++) {
        const lk_op *op = &code->hoisted[i];
        if (frame.marked)
            lk_track(&(lk_step){&worker, &no_warp, &frame, op, UINT32_MAX});
        if (op->kind == OP_VECTOR)
            run_vector(op, &frame, operand_lanes(&frame, op->operand[0].at));
        else
            run_in_line(&(lk_step){&worker, &no_warp, &frame, op, UINT32_MAX});
    }
}

void lk_run_warp(lk_worker *worker, lk_warp *warp)
{
    uint64_t slice = TIME_SLICE;
    uint32_t meeting_pc = 0;
    warp->polled = false;
    for (lk_lane_group *path; worker->stop == STOP_NONE && (path = next_path(warp, &meeting_pc));) {
        const lk_op *ops = path->frame->function->code.ops;
        lk_step step = {worker, warp, path->frame, ops + path->pc, path->mask};
        const uint64_t count =
            (worker->observations ? run_observed : run_unobserved)(&step, ops + meeting_pc, slice);
        if (!charge(&step, path, count))
            return;
        path->pc = (uint32_t)(step.op - ops);
        slice -= count < slice ? count : slice;
        if (warp->gives_way || slice == 0) {
            worker->waiting |= warp->gives_way || warp->polled;
            warp->gives_way = false;
            slice = TIME_SLICE;
            path->state = PATH_PARKED;
        } else if (step.mask) {
            lk_lane_group *leaving = lk_split_path(warp, path, step.mask);
            path->pc += leaving != path;
            part_ways(&step, leaving);
        }
    }
}
