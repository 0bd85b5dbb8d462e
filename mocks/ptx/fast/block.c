/* Threads that part at a branch wait in groups. The group at the lowest address goes first, so that
 * they meet again where the branches join. */
#include "ptx/fast/block.h"

#include "ptx/fast/access.h"
#include "ptx/fast/across.h"
#include "ptx/fast/area.h"
#include "ptx/fast/visits.h"

enum { MOST_LOCAL_BYTES = 16 << 20, LOCAL_ALIGNMENT = 64 };

static lk_fast_frame *make_frame(lk_runner *runner, const lk_ptx_function *function)
{
    const lk_code *code = &function->code;
    const size_t constants = code->constant_bytes / NARROW_BYTES,
                 places = code->register_bytes / NARROW_BYTES + 1;
    const size_t words = (size_t)(code->frame_bytes + 3) / 4 * runner->warps;
    if (!function->body || function->has_register_params || code->unset_register_count ||
        !code->liveness.sets || words * NARROW_BYTES > MOST_LOCAL_BYTES)
        return NULL;
    lk_fast_frame *frame = lk_runner_take(runner, sizeof *frame, false);
    lk_value *values = lk_runner_take(runner, (constants + places) * sizeof *values, false);
    /* The odd size keeps registers from meeting in the cache. */
    const size_t each = (size_t)runner->warps * NARROW_BYTES + WIDE_BYTES + 64;
    unsigned char *room = lk_runner_take(runner, (places + 1) * each, false);
    uint64_t *held = lk_runner_take(runner, code->liveness.words * sizeof *held, false);
    uint32_t *local = lk_runner_take(runner, words * (NARROW_BYTES + 4), false);
    if (runner->gave_up)
        return NULL;
    for (size_t i = 0; i < constants; i++) {
        const unsigned char *lanes = code->constants + i * NARROW_BYTES;
        values[i] = (lk_value){.base = *(const uint64_t *)lanes, .lanes = lanes};
    }
    for (size_t i = 0; i < places; i++)
        values[constants + i] = (lk_value){.room = room + i * each};
    memset(frame, 0, offsetof(lk_fast_frame, waiting));
    frame->next = runner->frames;
    frame->function = function;
    frame->values = values + constants;
    frame->held = held;
    frame->words = local;
    frame->written = local + words * WARP_SIZE;
    runner->frames = frame;
    return frame;
}

/* NULL, having given up, for a function that the fast path cannot run. */
static lk_fast_frame *enter(lk_runner *runner, const lk_ptx_function *function,
                            lk_fast_frame *caller)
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
    frame->caller = caller;
    frame->local_base = base;
    if (function->code.frame_bytes)
        memset(frame->written, 0,
               (size_t)(function->code.frame_bytes + 3) / 4 * runner->warps *
                   sizeof *frame->written);
    return frame;
}

static bool has_row(const lk_threads *threads, unsigned first, unsigned count)
{
    for (unsigned part; count > 0; first += part, count -= part) {
        part = count < WARP_SIZE - first % WARP_SIZE ? count : WARP_SIZE - first % WARP_SIZE;
        if (~(lanes_in(threads, first / WARP_SIZE) >> first % WARP_SIZE) & (uint32_t)low_bits(part))
            return false;
    }
    return true;
}

LK_WIDEST_VECTORS static void activate(lk_runner *runner, const lk_threads *threads)
{
    lk_active *active = &runner->active;
    unsigned count = 0;
    EACH_LANE (warp, threads->occupied)
        count += (unsigned)__builtin_popcount(threads->lanes[warp]);
    if (count == runner->threads) {
        *active = runner->team->all;
        return;
    }
    copy_threads(&active->threads, threads);
    active->whole = false;
    active->warps = (uint32_t)__builtin_popcount(threads->occupied);
    const unsigned top = 31 - (unsigned)__builtin_clz(threads->occupied),
                   first = first_thread(threads),
                   last = top * WARP_SIZE + 31 - (unsigned)__builtin_clz(threads->lanes[top]);
    uint64_t volume = 1;
    for (unsigned axis = 0; axis < AXES; axis++) {
        const uint32_t *coordinate = runner->team->coordinates[axis];
        active->first[axis] = coordinate[first];
        active->count[axis] =
            coordinate[last] < coordinate[first] ? 0 : coordinate[last] + 1 - coordinate[first];
        volume *= active->count[axis];
    }
    active->fills_box = volume == count;
    if (active->fills_box && last + 1 - first != count) {
        EACH_ROW(active, y, z)
        {
            const unsigned row = (z * runner->shape[1] + y) * runner->shape[0];
            active->fills_box =
                active->fills_box && has_row(threads, row + active->first[0], active->count[0]);
        }
    }
    for (unsigned axis = 0; !active->fills_box && axis < AXES; axis++) {
        active->first[axis] = 0;
        active->count[axis] = runner->shape[axis];
    }
}

static void hold_registers(lk_fast_frame *frame, uint32_t pc, bool anew)
{
    const lk_liveness *liveness = &frame->function->code.liveness;
    const uint64_t *live = liveness->sets + liveness->run_at[pc] * liveness->words;
    for (size_t word = 0; word < liveness->words; word++)
        frame->held[word] = (anew ? 0 : frame->held[word]) | live[word];
}

static void leave(lk_runner *runner, const lk_threads *threads)
{
    remove_threads(&runner->live, threads);
    runner->left_after_work |= runner->had_barrier || runner->stored;
}

static bool is_end(const lk_fast_frame *frame, const lk_op *op)
{
    return !op->guard && !frame->caller && (op->kind == OP_RETURN || op->kind == OP_EXIT);
}

static void wait_at(lk_runner *runner, uint32_t pc, const lk_threads *threads, bool at_barrier)
{
    lk_fast_frame *frame = runner->frame;
    if (is_end(frame, &frame->function->code.ops[pc])) {
        leave(runner, threads);
        return;
    }
    for (lk_waiting *each = frame->waiting; each < frame->waiting + frame->waiting_count; each++) {
        if (each->pc == pc) {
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
    added->at_barrier = at_barrier;
    copy_threads(&added->threads, threads);
}

/* Makes the first waiting group active, and returns its place; or NULL if there is none. */
static const lk_op *resume(lk_runner *runner)
{
    lk_fast_frame *frame = runner->frame;
    lk_waiting *best = frame->waiting;
    for (lk_waiting *each = best; each < frame->waiting + frame->waiting_count; each++)
        if (each->at_barrier != best->at_barrier ? best->at_barrier : each->pc < best->pc)
            best = each;
    runner->gave_up |= frame->waiting_count > 1 && best->at_barrier;
    if (frame->waiting_count == 0 || runner->gave_up)
        return NULL;
    const uint32_t pc = best->pc;
    activate(runner, &best->threads);
    if (best != &frame->waiting[--frame->waiting_count])
        *best = frame->waiting[frame->waiting_count];
    for (unsigned i = 0; i < frame->waiting_count; i++)
        hold_registers(frame, frame->waiting[i].pc, i == 0);
    return frame->function->code.ops + pc;
}

/* Where the next group that is free to go waits. */
static const lk_op *next_meeting(const lk_fast_frame *frame)
{
    uint32_t pc = (uint32_t)frame->function->code.op_count;
    for (const lk_waiting *each = frame->waiting; each < frame->waiting + frame->waiting_count;
         each++)
        pc = !each->at_barrier && each->pc < pc ? each->pc : pc;
    return frame->function->code.ops + pc;
}

static void run_function(lk_runner *runner, lk_fast_frame *frame);

static void call(lk_runner *runner, const lk_op *op)
{
    lk_fast_frame *caller = runner->frame;
    const lk_call *call = &caller->function->code.calls[op->offset];
    lk_fast_frame *frame =
        call->callee && !call->callee->is_kernel ? enter(runner, call->callee, caller) : NULL;
    if (!frame) {
        lk_give_up(runner);
        return;
    }
    const lk_ptx_signature *signature = &call->callee->signature;
    for (uint32_t i = 0; i < call->argument_count && i < signature->param_count; i++)
        lk_pass_words(runner, frame,
                      (lk_extent){signature->params[i].offset, signature->params[i].size}, caller,
                      caller->function->code.arguments[call->first_argument + i]);
    const lk_active active = runner->active;
    runner->partial = false;
    run_function(runner, frame);
    runner->frame = caller;
    runner->active = active;
    lk_pass_words(runner, caller, call->result, frame, call->callee->result);
}

/* An instruction after which its threads all go on to the next. */
SPECIALISED void run_in_line(lk_runner *runner, const lk_op *op)
{
    switch (op->kind) {
    case OP_VECTOR:
    case OP_SCALAR:
        lk_compute(runner, op);
        break;
    case OP_LOAD:
    case OP_STORE:
    case OP_ATOMIC:
        lk_fast_access(runner, op);
        break;
    case OP_LOAD_PARAM:
        lk_load_pattern(runner, op,
                        &(lk_area){.data = (unsigned char *)runner->attempt->launch->params},
                        &(lk_pattern){.offset = (uint64_t)op->offset});
        break;
    case OP_SPECIAL:
    case OP_LOCAL_ADDRESS:
    case OP_ACTIVE_MASK:
        lk_fast_special(runner, op);
        break;
    case OP_CALL:
        call(runner, op);
        break;
    case OP_AWAIT_KERNEL:
        runner->awaited_kernel |= runner->active.whole;
        break;
    case OP_NOTHING:
        break;
    default:
        if (op->kind >= OP_WARP_SYNC && op->kind < OP_UNSUPPORTED)
            lk_fast_collective(runner, op);
        else
            lk_give_up(runner);
    }
}

static bool transfers_control(const lk_op *op)
{
    return op->kind == OP_BRANCH || op->kind == OP_RETURN || op->kind == OP_EXIT ||
           op->kind == OP_BARRIER;
}

/* Sends some of the active threads on their way. */
static void send(lk_runner *runner, const lk_op *op, const lk_threads *threads)
{
    const lk_op *ops = runner->frame->function->code.ops;
    if (op->kind == OP_BRANCH)
        wait_at(runner, (uint32_t)op->offset, threads, false);
    else if (op->kind == OP_BARRIER && runner->frame->waiting_count > 0 && !op->guard)
        wait_at(runner, (uint32_t)(op - ops), threads, true);
    else if (op->kind == OP_BARRIER || (op->kind == OP_EXIT && runner->frame->caller))
        lk_give_up(runner);
    else if (!runner->frame->caller)
        leave(runner, threads);
}

/* A guard holds for `chosen`, some of the active threads. Returns the next instruction, or NULL. */
static const lk_op *part_ways(lk_runner *runner, const lk_op *op, const lk_threads *chosen)
{
    if (!transfers_control(op)) {
        const lk_active all = runner->active;
        activate(runner, chosen);
        runner->partial = true;
        run_in_line(runner, op);
        runner->partial = false;
        runner->active = all;
        return op + 1;
    }
    lk_threads rest;
    copy_threads(&rest, &runner->active.threads);
    remove_threads(&rest, chosen);
    send(runner, op, chosen);
    if (op->kind == OP_BRANCH && op->offset <= op - runner->frame->function->code.ops) {
        wait_at(runner, (uint32_t)(op + 1 - runner->frame->function->code.ops), &rest, false);
        return NULL;
    }
    activate(runner, &rest);
    return op + 1;
}

/* Runs the active threads until they part, end, or come to where others wait. */
static void run_group(lk_runner *runner, const lk_op *op)
{
    const lk_op *const ops = runner->frame->function->code.ops,
                       *meeting = next_meeting(runner->frame);
    while (op && op < meeting && !runner->gave_up) {
        runner->spent += runner->active.warps;
        if (op->guard) {
            const lk_value *guard = value_at(runner, op->guard_at);
            lk_threads chosen;
            chosen.occupied = ((uint32_t)guard->base != 0) == (op->guard == GUARD_IF);
            if (guard->shape != SHAPE_UNIFORM)
                lk_select_threads(runner, op->guard_at, op->guard == GUARD_IF, &chosen);
            if (!chosen.occupied || (guard->shape != SHAPE_UNIFORM &&
                                     !holds_threads(&chosen, &runner->active.threads))) {
                op = chosen.occupied ? part_ways(runner, op, &chosen) : op + 1;
                meeting = chosen.occupied ? next_meeting(runner->frame) : meeting;
                continue;
            }
        }
        if (op->kind < OP_BRANCH || !transfers_control(op)) {
            run_in_line(runner, op++);
        } else if (op->kind == OP_BRANCH) {
            op = ops + op->offset;
            runner->gave_up |=
                runner->spent > runner->attempt->budget ||
                atomic_load_explicit(&runner->attempt->abandoned, memory_order_relaxed);
        } else if (op->kind == OP_BARRIER &&
                   (runner->active.whole ||
                    holds_threads(&runner->active.threads, &runner->live))) {
            lk_fast_barrier(runner, op++);
        } else {
            send(runner, op, &runner->active.threads);
            return;
        }
    }
    if (op && !runner->gave_up)
        wait_at(runner, (uint32_t)(op - ops), &runner->active.threads, false);
}

static void run_function(lk_runner *runner, lk_fast_frame *frame)
{
    runner->frame = frame;
    frame->running = true;
    for (const lk_op *op = frame->function->code.ops; op; op = resume(runner))
        run_group(runner, op);
    frame->running = false;
}

void lk_fast_block(lk_runner *runner, uint64_t index)
{
    const lk_attempt *attempt = runner->attempt;
    if (index == runner->block + 1 && runner->coordinates[0] + 1 < runner->team->grid[0])
        runner->coordinates[0]++;
    else
        unravel(index, runner->team->grid, runner->coordinates);
    runner->block = index;
    runner->active = runner->team->all;
    const uint32_t layers = attempt->launch->grid[runner->team->axis] -
                            runner->coordinates[runner->team->axis] * runner->team->layers;
    if (layers < runner->team->layers) {
        runner->active.threads.occupied = (uint32_t)low_bits(layers * attempt->warps);
        runner->active.whole = false;
        runner->active.count[2] = layers;
    }
    runner->live = runner->active.threads;
    runner->had_barrier = runner->stored = runner->left_after_work = false;
    runner->awaited_kernel =
        !attempt->starts_early || !(attempt->kernel->traits & TRAIT_AWAITS_KERNEL);
    runner->shared_warps = runner->sole_warp = 0;
    lk_reset_variables(runner);
    lk_fast_frame *frame = enter(runner, attempt->kernel, NULL);
    if (frame)
        run_function(runner, frame);
    lk_settle_visits(runner, true);
    runner->instructions += runner->spent;
    runner->spent = 0;
}
