/* Special registers, and operations across the lanes of each warp or the threads of a block. */
#pragma once

#include "ptx/fast/runner.h"

void lk_fast_special(lk_runner *runner, const lk_op *op);
void lk_fast_collective(lk_runner *runner, const lk_op *op);

/* All live threads are active. */
void lk_fast_barrier(lk_runner *runner, const lk_op *op);
