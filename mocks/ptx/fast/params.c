#include "ptx/fast/params.h"

#include "ptx/fast/compute.h"
#include "ptx/fast/move.h"

/* The addresses at which the access lies within one parameter. */
typedef struct {
    uint64_t first, count;
    const unsigned char *bytes;
} window;

static window window_round(const lk_runner *runner, const lk_op *op, uint64_t address)
{
    const lk_ptx_signature *signature = &runner->attempt->kernel->signature;
    const uint32_t index = (uint32_t)address >> PARAM_SLOT_SHIFT,
                   size = op->elements * type_bytes(op->type);
    if (op->kind != OP_LOAD || index >= signature->param_count ||
        size > signature->params[index].size)
        return (window){0};
    const lk_ptx_param *param = &signature->params[index];
    return (window){WINDOW_OF(SPACE_PARAM) + (index << PARAM_SLOT_SHIFT) + PARAM_START +
                        param->offset,
                    param->size - size + 1,
                    (const unsigned char *)runner->attempt->launch->params + param->offset};
}

/* Gives each active thread's offset in the window. False if any lies outside or is misaligned. */
static bool find_offsets(const lk_runner *runner, const lk_op *op, const lk_value *base,
                         window within, uint32_t *offsets)
{
    const bool wide = op->operand[op->results].wide;
    const uint64_t misaligned = op->elements * type_bytes(op->type) - 1;
    bool fit = true;
    EACH_THREAD(&runner->active.threads, warp, lane)
    {
        const unsigned thread = warp * WARP_SIZE + lane;
        const uint64_t address = generic_address(op, thread_value(base, wide, thread), wide);
        fit &= address - within.first < within.count && !(address & misaligned);
        offsets[thread] = (uint32_t)(address - within.first);
    }
    return fit;
}

SPECIALISED void gather(const lk_runner *runner, lk_ptx_type type, size_t bytes, size_t width,
                        const unsigned char *from, const uint32_t *offsets)
{
    EACH_THREAD(&runner->active.threads, warp, lane)
    {
        const unsigned thread = warp * WARP_SIZE + lane;
        uint64_t value = 0;
        lk_copy_word(&value, from + offsets[thread], bytes);
        lk_set_word(runner->scratch + thread * width, width,
                    bytes == width ? value : extend(value, type));
    }
}

static void load_for_each(lk_runner *runner, const lk_op *op, const lk_value *base, bool is_same)
{
    const bool wide = op->operand[op->results].wide;
    const size_t bytes = type_bytes(op->type);
    const uint64_t first = thread_value(base, wide, first_thread(&runner->active.threads));
    const window within = window_round(runner, op, generic_address(op, first, wide));
    uint32_t offsets[LK_BLOCK_THREADS];
    runner->gave_up |= !find_offsets(runner, op, base, within, offsets);
    for (unsigned i = 0; i < op->elements && !runner->gave_up; i++) {
        const lk_operand result = op->operand[i];
        const size_t width = result.wide ? 8 : 4;
        if (bytes == 4 && width == 4)
            gather(runner, op->type, 4, 4, within.bytes + i * bytes, offsets);
        else
            gather(runner, op->type, bytes, width, within.bytes + i * bytes, offsets);
        if (is_same)
            lk_assign_fixed_lanes(runner, result);
        else
            lk_assign_lanes(runner, result, lk_warps_in_line[result.wide]);
    }
}

/* Parameters are the same for all groups, so a tape needs no step where the addresses are too. */
void lk_load_params(lk_runner *runner, const lk_op *op)
{
    const lk_operand operand = op->operand[op->results];
    const lk_value *value = value_at(runner, operand.at);
    const bool is_same = runner->tape && is_foldable(value);
    if (is_same)
        lk_pin(runner->tape, value->drift);
    if (value->shape != SHAPE_UNIFORM) {
        lk_lane_room room;
        lk_finish_pending(runner);
        const lk_value base =
            is_same ? lk_peek(runner, operand, &room) : *lanes_of(runner, operand);
        load_for_each(runner, op, &base, is_same);
        return;
    }
    const uint64_t address = generic_address(op, value->base, operand.wide);
    const window within = window_round(runner, op, address);
    if (address - within.first >= within.count || address % (op->elements * type_bytes(op->type)))
        lk_give_up(runner);
    else
        lk_load_uniform(runner, op, within.bytes + (address - within.first));
}
