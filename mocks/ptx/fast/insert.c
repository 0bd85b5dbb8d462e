#include "ptx/fast/insert.h"

#include "ptx/semantics/vector.h"

/* A copy is several times faster than the way that the compiler clears so many bytes. */
static void make_step(lk_op *step, lk_vector_function *vector, lk_linearity linearity,
                      const lk_operand operands[3])
{
    static const lk_op model = {.kind = OP_VECTOR, .type = TYPE_B32, .results = 1, .sources = 2};
    lk_copy_short((unsigned char *)step, (const unsigned char *)&model, sizeof model);
    step->vector = vector;
    step->linearity = (uint8_t)linearity;
    memcpy(step->operand, operands, 3 * sizeof *operands);
    step->operand[3] = operands[2];
}

static lk_operand spare_with(const lk_runner *runner, unsigned spare, uint64_t value)
{
    const lk_operand operand = lk_spare_register(&runner->frame->function->code, spare);
    set_uniform(value_at(runner, operand.at), (uint32_t)value);
    return operand;
}

unsigned lk_expand_insertion(const lk_runner *runner, const lk_op *op,
                             lk_op steps[MOST_INSERTION_STEPS])
{
    if (op->scalar != lk_scalar_insert || op->operand[0].wide || op->operand[3].at >= 0 ||
        op->operand[4].at >= 0)
        return 0;
    const unsigned position = value_at(runner, op->operand[3].at)->base & 0xff,
                   length = value_at(runner, op->operand[4].at)->base & 0xff;
    if (position >= 32)
        return 0;
    /* The first two start as the masks that make them. */
    const lk_operand field = spare_with(runner, 0, low_bits(length)),
                     rest = spare_with(runner, 1, ~(low_bits(length) << position)),
                     shift = spare_with(runner, 2, position);
    const bool is_cut = position + length < 32;
    unsigned count = 0;
    if (is_cut)
        make_step(&steps[count++], lk_vector_and, LINEAR_AND,
                  (lk_operand[]){field, op->operand[1], field});
    make_step(&steps[count++], lk_vector_shift_left, LINEAR_SHIFT,
              (lk_operand[]){field, is_cut ? field : op->operand[1], shift});
    make_step(&steps[count++], lk_vector_and, LINEAR_AND,
              (lk_operand[]){rest, op->operand[2], rest});
    make_step(&steps[count++], lk_vector_or, LINEAR_OR,
              (lk_operand[]){op->operand[0], field, rest});
    return count;
}
