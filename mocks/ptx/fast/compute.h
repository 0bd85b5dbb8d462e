/* Arithmetic on the fast path. */
#pragma once

#include "ptx/fast/values.h"

void lk_compute(lk_runner *runner, const lk_op *op);

/* These compute the instruction without lanes if they can, and return whether they did: linear.c on
 * its sources' few numbers, and listed.c where it makes an address of an index. */
bool lk_compute_linear(const lk_runner *runner, const lk_op *op);
bool lk_compute_listed(const lk_runner *runner, const lk_op *op);
