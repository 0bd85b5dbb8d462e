/* Frames: entering a kernel, calls, returns and exits. */
#include "ptx/execute/divergence.h"
#include "ptx/execute/unwritten.h"

#include <inttypes.h>

enum {
    MAX_STACK_BYTES = 512 * 1024,
    MAX_CALL_DEPTH = 4096,
    FRAME_ALIGNMENT = 64,
    RETURN_ADDRESS_BYTES = 8
};

/* Whole-warp functions read a wide register's worth of each source, even of one they lack. */
static unsigned size_class(const lk_ptx_function *function)
{
    return 64 - (unsigned)__builtin_clzll(function->code.register_bytes + WIDE_BYTES - 1);
}

static lk_frame *take_frame(lk_worker *worker, const lk_ptx_function *function)
{
    lk_frame **spare = &worker->spare_frames[size_class(function)];
    lk_frame *frame = *spare;
    if (frame) {
        *spare = frame->parent;
        return frame;
    }
    frame = lk_arena_take_zeroed(worker->arena, sizeof *frame);
    if (frame)
        frame->registers = lk_arena_take(worker->arena, (size_t)1 << size_class(function));
    return frame && frame->registers ? frame : NULL;
}

static bool reserve_stack(lk_worker *worker, lk_warp *warp, uint32_t bytes)
{
    if (bytes <= warp->stack_bytes)
        return true;
    const uint32_t larger = (uint32_t)round_up(bytes + warp->stack_bytes, 16);
    unsigned char *stack = lk_arena_take(worker->arena, (size_t)larger * 2 * WARP_SIZE);
    if (!stack)
        return false;
    for (size_t lane = 0; warp->stack && lane < (size_t)2 * WARP_SIZE; lane++)
        memcpy(stack + lane * larger, warp->stack + lane * warp->stack_bytes, warp->stack_bytes);
    warp->stack = stack;
    warp->stack_bytes = larger;
    return true;
}

static uint32_t stack_top(const lk_frame *frame)
{
    return frame ? (uint32_t)round_up(frame->local_base + frame->function->code.frame_bytes + 1,
                                      FRAME_ALIGNMENT)
                 : 0;
}

lk_frame *lk_enter_frame(lk_worker *worker, lk_warp *warp, const lk_ptx_function *function,
                         lk_frame *parent, uint32_t lanes)
{
    const lk_code *code = &function->code;
    lk_frame *frame = take_frame(worker, function);
    if (!frame || !reserve_stack(worker, warp, stack_top(parent) + code->frame_bytes)) {
        lk_out_of_memory(worker);
        return NULL;
    }
    *frame = (lk_frame){frame->registers,
                        code->constants + code->constant_bytes,
                        frame->marks,
                        0,
                        function,
                        parent,
                        .lanes = lanes,
                        .depth = parent ? parent->depth + 1 : 0,
                        .local_base = stack_top(parent),
                        .constant_marks = parent ? NULL : worker->attempt->constant_marks};
    frame->marked = frame->constant_marks != NULL;
    /* What an earlier warp left must not show, or results would depend on the host threads. */
    memset(frame->registers, 0, code->lasting_bytes);
    EACH_LANE (lane, code->frame_bytes ? lanes : 0) {
        memset(frame_memory(warp, frame, lane), LK_MARK_FRESH, code->frame_bytes);
        memset(frame_marks(warp, frame, lane), LK_MARK_FRESH, code->frame_bytes);
    }
    /* CUB leaves the items past the end of a tile unset, and computes on them to no effect. */
    for (size_t i = 0;
         !(worker->attempt->kernel->traits & TRAIT_OF_TOOLKIT) && i < code->doubtful_register_count;
         i++)
        EACH_LANE (lane, lanes)
            lk_set_mark(worker, frame, code->unset_registers[i], lane,
                        (lk_mark){UINT64_MAX, .site = code->ops->site, .origin = ORIGIN_REGISTER});
    return frame;
}

static void leave_frame(lk_worker *worker, lk_frame *frame, uint32_t lanes)
{
    frame->lanes &= ~lanes;
    if (frame->lanes)
        return;
    frame->marked -= frame->constant_marks != NULL;
    for (int32_t at = 0; frame->marked; at += NARROW_BYTES)
        lk_clear_marks(frame, at, UINT32_MAX);
    lk_frame **spare = &worker->spare_frames[size_class(frame->function)];
    frame->parent = *spare;
    *spare = frame;
}

static void pass(const lk_warp *warp, uint32_t lanes, const lk_frame *to, lk_extent target,
                 const lk_frame *from, lk_extent source)
{
    const size_t size = target.size < source.size ? target.size : source.size;
    EACH_LANE (lane, size ? lanes : 0) {
        lk_copy_short(frame_memory(warp, to, lane) + target.offset,
                      frame_memory(warp, from, lane) + source.offset, size);
        lk_copy_short(frame_marks(warp, to, lane) + target.offset,
                      frame_marks(warp, from, lane) + source.offset, size);
    }
}

/* Each value that is used after the call takes four bytes of the stack at least. */
static uint32_t saved_bytes(const lk_frame *caller, uint32_t pc)
{
    const lk_liveness *liveness = &caller->function->code.liveness;
    uint32_t values = 0;
    for (size_t i = 0; liveness->sets && i < liveness->words; i++)
        values += (uint32_t)__builtin_popcountll(lk_live_in_run(liveness, pc + 1)[i]);
    return 4 * values;
}

/* The driver makes room for calls whose depth it can tell, so the limit holds only for recursion.
 * Such a call keeps its local variables, its return address and its caller's values on the stack.
 */
static uint32_t stack_needed(const lk_frame *caller, uint32_t pc, const lk_ptx_function *callee)
{
    const lk_frame *earlier = caller;
    while (earlier && earlier->function != callee)
        earlier = earlier->parent;
    if (!earlier)
        return caller->stack_used;
    return caller->stack_used + callee->code.addressable_bytes - callee->signature.param_bytes +
           RETURN_ADDRESS_BYTES + saved_bytes(caller, pc);
}

static void call_one(const lk_step *step, lk_lane_group *path, const lk_call *call,
                     const lk_ptx_function *callee)
{
    const char *name = callee->signature.name;
    if (!callee->body || callee->has_register_params) {
        path->pc++;
        if (callee->body || !lk_call_builtin(step, call, name))
            lk_unsupported(step, "function", name, strlen(name));
        return;
    }
    lk_frame *caller = step->frame;
    const uint64_t limit = step->worker->attempt->launch->stack_bytes;
    const uint32_t needed = stack_needed(caller, path->pc, callee);
    if (limit && needed > limit) {
        lk_fault(step, first_lane(step->mask), LK_FAULT_STACK_OVERFLOW,
                 "overflows its stack of %" PRIu64
                 " bytes, %u calls deep; raise cudaLimitStackSize",
                 limit, caller->depth + 1);
        return;
    }
    if (caller->depth >= MAX_CALL_DEPTH ||
        stack_top(caller) + callee->code.frame_bytes > MAX_STACK_BYTES) {
        lk_fault(step, first_lane(step->mask), LK_FAULT_STACK_OVERFLOW,
                 "overflows its stack, %u calls deep", caller->depth + 1);
        return;
    }
    lk_frame *frame = lk_enter_frame(step->worker, step->warp, callee, caller, step->mask);
    if (!frame)
        return;
    frame->call = call;
    frame->stack_used = needed;
    frame->return_pc = path->pc + 1;
    for (uint32_t i = 0; i < call->argument_count && i < callee->signature.param_count; i++) {
        const lk_ptx_param *param = &callee->signature.params[i];
        pass(step->warp, step->mask, frame, (lk_extent){param->offset, param->size}, caller,
             caller->function->code.arguments[call->first_argument + i]);
    }
    path->frame = frame;
    path->pc = 0;
}

void lk_call_function(const lk_step *step, lk_lane_group *path)
{
    const lk_ptx_function *caller = step->frame->function;
    const lk_call *call = &caller->code.calls[step->op->offset];
    for (uint32_t left = step->mask; left && step->worker->stop == STOP_NONE;) {
        lk_step part = *step;
        const lk_ptx_function *callee = call->callee;
        uint64_t address = 0;
        if (!callee) {
            address = read_lane(step->frame, step->op->operand[0], first_lane(left));
            callee = lk_module_function_at(caller->module, address);
            part.mask = 0;
            EACH_LANE (lane, left)
                if (read_lane(step->frame, step->op->operand[0], lane) == address)
                    part.mask |= lk_lane_bits[lane];
        }
        if (callee && !callee->is_kernel)
            call_one(&part, lk_split_path(step->warp, path, part.mask), call, callee);
        else
            lk_fault(step, first_lane(left), LK_FAULT_TRAP,
                     "calls address 0x%" PRIx64 ", which is no device function of its module",
                     address);
        left &= ~part.mask;
    }
}

void lk_return(const lk_step *step, lk_lane_group *path)
{
    lk_frame *frame = step->frame;
    if (!frame->parent) {
        lk_exit(step, path);
        return;
    }
    pass(step->warp, path->mask, frame->parent, frame->call->result, frame,
         frame->function->result);
    path->frame = frame->parent;
    path->pc = frame->return_pc;
    leave_frame(step->worker, frame, path->mask);
}

void lk_exit(const lk_step *step, lk_lane_group *path)
{
    lk_warp *warp = step->warp;
    lk_note_exit(step, path->mask);
    for (lk_frame *frame = step->frame, *parent; frame; frame = parent) {
        parent = frame->parent;
        leave_frame(step->worker, frame, path->mask);
    }
    warp->live &= ~path->mask;
    *path = warp->paths[--warp->path_count];
    /* Nothing waits for a thread that has gone. */
    if (warp->live)
        lk_settle_rendezvous(step->worker, warp);
    else
        warp->block->live_warps--;
    lk_settle_barriers(step->worker, warp);
}
