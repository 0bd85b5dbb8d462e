/* Compilers test several numbers at once for their signs, or for whether they fit 32 bits, in the
 * high bits of their `or`. Those tend to be the same in all threads. */
#include "ptx/fast/compute.h"

/* The low bits of its first source that an instruction ignores. */
static unsigned ignored_bits(const lk_runner *runner, const lk_op *test)
{
    const unsigned width = type_bits(test->type);
    const uint64_t constant = value_at(runner, test->operand[2].at)->base & low_bits(width);
    const unsigned apart = constant ? IS_GREATER : IS_LESS,
                   holds = test->compare & (IS_LESS | IS_EQUAL | IS_GREATER);
    if (test->linearity == LINEAR_AND)
        return constant ? (unsigned)__builtin_ctzll(constant) : 0;
    return type_is_signed(test->type) && (!constant || constant == low_bits(width)) &&
                   (holds == apart || holds == ((IS_LESS | IS_EQUAL | IS_GREATER) ^ apart))
               ? width - 1
               : 0;
}

/* Returns whether a source has the same high bits in all threads. It is then kept so. */
static bool find_high_bits(const lk_runner *runner, lk_operand source, unsigned ignored,
                           uint64_t *bits)
{
    const lk_value *value = value_at(runner, source.at);
    const unsigned shift = ignored < 61 ? ignored : 61;
    lk_range range;
    if (value->shape & SHAPE_VARYING || !lk_range_of(runner, value, source.wide, true, &range) ||
        range.low >> shift != range.high >> shift)
        return false;
    *bits = (uint64_t)range.low & ~low_bits(shift);
    if (runner->tape)
        lk_limit_drift(runner->tape, value->drift, (int64_t)*bits - range.low,
                       (int64_t)(*bits | low_bits(shift)) - range.high);
    return true;
}

bool lk_compute_high_bits(const lk_runner *runner, const lk_op *op)
{
    const unsigned ignored = ignored_bits(runner, op + runner->note->tested_after);
    uint64_t bits[2];
    if (!ignored || must_keep(runner, op->operand[0]))
        return false;
    const bool known[2] = {find_high_bits(runner, op->operand[1], ignored, &bits[0]),
                           find_high_bits(runner, op->operand[2], ignored, &bits[1])};
    lk_value *result = value_at(runner, op->operand[0].at);
    if (known[0] && known[1]) {
        set_uniform(result, bits[0] | bits[1]);
        return true;
    }
    if (known[0] == known[1])
        return false;
    const uint64_t own = bits[known[1]] >> ignored << ignored;
    if (!own && !runner->pending.function)
        return lk_pass_source_on(runner, op, known[0]);
    if (own != UINT64_MAX << ignored)
        return false;
    set_uniform(result, own);
    return true;
}
