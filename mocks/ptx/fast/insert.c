/* Compilers make bfi of an index such as 64 * row + lane. As masks, a shift and an `or`, that stays
 * linear; and data has whole-warp versions of those. */
#include "ptx/fast/compute.h"

#include "ptx/semantics/vector.h"

static void compute(lk_runner *runner, lk_vector_function *vector, lk_linearity linearity,
                    lk_operand result, lk_operand a, lk_operand b)
{
    const lk_note *const own = runner->note;
    runner->note = &(const lk_note){.vector = vector,
                                    .steers = own->steers,
                                    .may_widen = own->may_widen,
                                    .may_be_linear = true};
    lk_compute(runner, &(const lk_op){.kind = OP_VECTOR,
                                      .vector = vector,
                                      .type = TYPE_B32,
                                      .linearity = (uint8_t)linearity,
                                      .results = 1,
                                      .sources = 2,
                                      .operand = {result, a, b, b}});
    runner->note = own;
}

static lk_operand spare_with(const lk_runner *runner, unsigned spare, uint64_t value)
{
    const lk_operand operand = lk_spare_register(&runner->frame->function->code, spare);
    set_uniform(value_at(runner, operand.at), value);
    return operand;
}

bool lk_compute_insertion(lk_runner *runner, const lk_op *op)
{
    if (op->scalar != lk_scalar_insert || op->operand[0].wide || op->operand[3].at >= 0 ||
        op->operand[4].at >= 0)
        return false;
    const unsigned position = value_at(runner, op->operand[3].at)->base & 0xff,
                   length = value_at(runner, op->operand[4].at)->base & 0xff;
    if (position >= 32)
        return false;
    const lk_operand field = spare_with(runner, 0, 0), rest = spare_with(runner, 1, 0);
    lk_operand inserted = op->operand[1];
    if (position + length < 32) {
        compute(runner, lk_vector_and, LINEAR_AND, field, inserted,
                spare_with(runner, 2, low_bits(length)));
        inserted = field;
    }
    compute(runner, lk_vector_shift_left, LINEAR_SHIFT, field, inserted,
            spare_with(runner, 2, position));
    compute(runner, lk_vector_and, LINEAR_AND, rest, op->operand[2],
            spare_with(runner, 2, (uint32_t)~(low_bits(length) << position)));
    compute(runner, lk_vector_or, LINEAR_OR, op->operand[0], field, rest);
    return true;
}
