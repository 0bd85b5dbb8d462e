/* Arithmetic on the fast path. */
#pragma once

#include "ptx/fast/values.h"

/* These compute the instruction without lanes if they can, and return whether they did. linear.c
 * does so on its sources' few numbers, or moves a register's lanes whole. */
typedef bool lk_on_lines(const lk_runner *runner, const lk_op *op);
extern lk_on_lines *const lk_linear_functions[LINEAR_SELECT];
lk_on_lines lk_pass_on;

/* listed.c: where it makes an address of an index. */
lk_on_lines lk_compute_listed;

void lk_compute_otherwise(lk_runner *runner, const lk_op *op);

SPECIALISED void lk_compute(lk_runner *runner, const lk_op *op)
{
    const lk_operand *sources = op->operand + 1;
    if (!runner->note->may_be_linear ||
        (value_at(runner, sources[0].at)->shape |
         value_at(runner, sources[op->sources / 2].at)->shape |
         value_at(runner, sources[op->sources - 1].at)->shape) &
            SHAPE_VARYING ||
        (op->linearity != LINEAR_COMPARE && must_keep(runner, op->operand[0])) ||
        !lk_linear_functions[op->linearity](runner, op))
        lk_compute_otherwise(runner, op);
}
