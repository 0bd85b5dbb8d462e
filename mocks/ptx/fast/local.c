/* Local memory and the parameters of calls, in whole words that lie thread by thread. */
#include "ptx/fast/access.h"

static uint32_t *words_at(const lk_runner *runner, const lk_fast_frame *frame, uint32_t offset)
{
    return frame->words + (size_t)offset / 4 * runner->warps * WARP_SIZE;
}

static uint32_t *written_at(const lk_runner *runner, const lk_fast_frame *frame, uint32_t offset)
{
    return frame->written + (size_t)offset / 4 * runner->warps;
}

/* Moves one word of a register for some lanes of a warp. */
SPECIALISED void move_word(lk_runner *runner, const lk_fast_frame *frame, uint32_t offset,
                           unsigned warp, uint32_t lanes, bool loads, uint32_t *values,
                           unsigned stride)
{
    uint32_t *words = words_at(runner, frame, offset) + warp * WARP_SIZE,
             *written = written_at(runner, frame, offset) + warp;
    runner->gave_up |= loads && lanes & ~*written;
    *written |= lanes;
    if (lanes == UINT32_MAX && loads) {
        ALL_LANES (lane)
            values[lane * stride] = words[lane];
    } else if (lanes == UINT32_MAX) {
        ALL_LANES (lane)
            words[lane] = values[lane * stride];
    } else {
        EACH_LANE (lane, lanes)
            *(loads ? &values[lane * stride] : &words[lane]) =
                *(loads ? &words[lane] : &values[lane * stride]);
    }
}

/* The frame that holds a thread's local address, and the offset in it. NULL if it may not go there.
 */
static const lk_fast_frame *locate(const lk_runner *runner, const lk_op *op, unsigned thread,
                                   uint64_t base, uint32_t *offset)
{
    const uint64_t address = generic_address(op, base, op->operand[op->results].wide);
    const uint32_t own =
        (uint32_t)(runner->block * LK_BLOCK_THREADS + thread) << LOCAL_SLOT_SHIFT | LOCAL_START;
    const uint32_t size = op->elements * type_bytes(op->type);
    const uint64_t in_stack = address - (WINDOW_OF(SPACE_LOCAL) | own);
    const lk_fast_frame *frame = runner->frame;
    while (frame->caller && in_stack < frame->local_base)
        frame = frame->caller;
    *offset = (uint32_t)(in_stack - frame->local_base);
    const bool strays =
        op->variable_end && (frame != runner->frame || *offset < op->variable_begin ||
                             *offset + size > op->variable_end);
    return in_stack < LOCAL_START && in_stack % size == 0 && !strays &&
                   *offset + size <= frame->function->code.addressable_bytes
               ? frame
               : NULL;
}

LK_WIDEST_VECTORS static void move_lanes(lk_runner *runner, const lk_op *op,
                                         const lk_fast_frame *frame, uint32_t offset, unsigned warp,
                                         uint32_t lanes, const lk_value *registers)
{
    const bool loads = op->kind == OP_LOAD, wide = type_bytes(op->type) == 8;
    for (unsigned i = 0; i < op->elements; i++) {
        uint32_t *values = (uint32_t *)warp_lanes(&registers[i], warp);
        if (wide) {
            move_word(runner, frame, offset + 8 * i, warp, lanes, loads, values, 2);
            move_word(runner, frame, offset + 8 * i + 4, warp, lanes, loads, values + 1, 2);
        } else {
            move_word(runner, frame, offset + 4 * i, warp, lanes, loads, values, 1);
        }
    }
}

/* Whether each thread has the same offset in its own memory. */
static bool is_alike(const lk_runner *runner, const lk_value *base)
{
    int64_t slope = 1 << LOCAL_SLOT_SHIFT;
    bool alike = base->shape == SHAPE_LINEAR;
    for (unsigned axis = 0; axis < AXES; slope *= runner->shape[axis++])
        alike &= base->slope[axis] == (runner->shape[axis] > 1 ? slope : 0);
    return alike;
}

void lk_access_local(lk_runner *runner, const lk_op *op)
{
    const lk_threads *active = &runner->active.threads;
    const lk_operand address = op->operand[op->results],
                     *operands = op->kind == OP_LOAD ? op->operand : op->operand + 1;
    const bool alike = op->space == SPACE_FRAME || is_alike(runner, value_at(runner, address.at));
    const lk_value base = alike ? *value_at(runner, address.at) : *lanes_of(runner, address);
    uint32_t offset = (uint32_t)op->offset;
    const lk_fast_frame *frame = op->space == SPACE_FRAME || !alike
                                     ? runner->frame
                                     : locate(runner, op, 0, base.base, &offset);
    lk_value registers[MAX_ELEMENTS];
    runner->gave_up |= !frame || op->kind == OP_ATOMIC || (alike && offset % 4);
    for (unsigned i = 0; !runner->gave_up && i < op->elements; i++) {
        runner->gave_up |= type_bytes(op->type) != (operands[i].wide ? 8 : 4);
        if (op->kind == OP_LOAD)
            lk_open_result(runner, operands[i]);
        registers[i] = *lanes_of(runner, operands[i]);
    }
    EACH_LANE (warp, runner->gave_up ? 0 : active->occupied) {
        if (alike)
            move_lanes(runner, op, frame, offset, warp, active->lanes[warp], registers);
        EACH_LANE (lane, alike ? 0 : active->lanes[warp]) {
            const unsigned thread = warp * WARP_SIZE + lane;
            frame = locate(runner, op, thread, thread_value(&base, address.wide, thread), &offset);
            if (frame)
                move_lanes(runner, op, frame, offset, warp, lk_lane_bits[lane], registers);
            runner->gave_up |= !frame;
        }
    }
}

void lk_pass_words(lk_runner *runner, lk_fast_frame *to, lk_extent target,
                   const lk_fast_frame *from, lk_extent source)
{
    const lk_threads *active = &runner->active.threads;
    const uint32_t size = target.size < source.size ? target.size : source.size;
    const size_t threads = (size_t)runner->warps * WARP_SIZE;
    runner->gave_up |= size && (target.offset | source.offset | size) % 4;
    for (uint32_t at = 0; !runner->gave_up && at < size; at += 4) {
        uint32_t *words = words_at(runner, to, target.offset + at),
                 *written = written_at(runner, to, target.offset + at);
        const uint32_t *given = words_at(runner, from, source.offset + at),
                       *valid = written_at(runner, from, source.offset + at);
        if (runner->active.whole)
            memcpy(words, given, threads * sizeof *words);
        EACH_LANE (warp, active->occupied) {
            if (!runner->active.whole)
                blend(words + warp * WARP_SIZE, given + warp * WARP_SIZE, false,
                      active->lanes[warp]);
            written[warp] =
                (written[warp] & ~active->lanes[warp]) | (valid[warp] & active->lanes[warp]);
        }
    }
}
