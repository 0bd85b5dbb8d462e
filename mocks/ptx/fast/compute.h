/* Arithmetic on the fast path. */
#pragma once

#include "ptx/fast/values.h"

/* These compute the instruction without lanes if they can, and return whether they did. linear.c
 * does so on its sources' few numbers, or moves a register's lanes whole. */
typedef bool lk_on_lines(const lk_runner *runner, const lk_op *op);
extern lk_on_lines *const lk_linear_functions[LINEAR_SELECT];
lk_on_lines lk_pass_on;

/* Makes a source the result, unless that needs a copy of lanes. */
bool lk_pass_source_on(const lk_runner *runner, const lk_op *op, unsigned source);

/* high_bits.c: for a note's `tested_after`. */
lk_on_lines lk_compute_high_bits;

/* Ranges are kept far from where 64 bits overflow. */
#define LK_LARGEST (INT64_C(1) << 61)

/* Of a line in the integers, over the active threads. */
typedef struct {
    uint64_t base;
    int64_t low, high;
} lk_range;

/* Returns whether a uniform or linear value overflows for no active thread. */
bool lk_range_of(const lk_runner *runner, const lk_value *value, bool wide, bool is_signed,
                 lk_range *range);

/* The bits below the lowest that is set. */
SPECIALISED uint64_t lk_bits_below(uint64_t bits)
{
    return (bits & (0 - bits)) - 1;
}

/* Gives the instruction the quotient of a linear value that has 64 bits, if that is linear. */
bool lk_divide_line(const lk_runner *runner, const lk_op *op, const lk_value *line,
                    int64_t divisor);

/* reciprocal.c: where it is part of a division. */
bool lk_compute_by_reciprocal(lk_runner *runner, const lk_op *op);

/* listed.c: where it makes an address of an index. */
lk_on_lines lk_compute_listed;

/* fold.c: for a runner with a tape. The second is for a quotient that lk_divide_line refused. */
lk_on_lines lk_fold;
void lk_fold_quotient(const lk_runner *runner, const lk_op *op, const lk_value *line,
                      int64_t divisor);

/* As lk_assign_lanes, for lanes in line that are the same in all groups. */
void lk_assign_fixed_lanes(const lk_runner *runner, lk_operand result);

/* scalar.c: the second computes to lanes that lie in line. */
void lk_compute_scalar(lk_runner *runner, const lk_op *op);
void lk_compute_each(const lk_runner *runner, const lk_op *op, const lk_value *const *values,
                     unsigned char *const *results);

void lk_compute_vectors(lk_runner *runner, const lk_op *op);
void lk_compute_otherwise(lk_runner *runner, const lk_op *op);

SPECIALISED bool lk_compute_on_lines(const lk_runner *runner, const lk_op *op)
{
    const lk_operand *sources = op->operand + 1;
    return runner->note->may_be_linear &&
           !((value_at(runner, sources[0].at)->shape |
              value_at(runner, sources[op->sources / 2].at)->shape |
              value_at(runner, sources[op->sources - 1].at)->shape) &
             SHAPE_VARYING) &&
           (op->linearity == LINEAR_COMPARE || !must_keep(runner, op->operand[0])) &&
           lk_linear_functions[op->linearity](runner, op);
}

SPECIALISED void lk_compute(lk_runner *runner, const lk_op *op)
{
    if (runner->note->needs_lanes && !runner->tape) {
        lk_compute_vectors(runner, op);
        return;
    }
    if (__builtin_expect(runner->note->tested_after, 0) && lk_compute_high_bits(runner, op))
        return;
    if (!(__builtin_expect(runner->tape != NULL, 0) ? lk_compute_drifting(runner, op)
                                                    : lk_compute_on_lines(runner, op)))
        lk_compute_otherwise(runner, op);
}
