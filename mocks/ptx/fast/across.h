/* Instructions that know of other threads. */
#pragma once

#include "ptx/fast/values.h"

/* special.c: special registers, local addresses and the active mask. */
void lk_fast_special(lk_runner *runner, const lk_op *op);

/* collective.c: all the lanes that a mask names must be active, or have left. */
void lk_fast_collective(lk_runner *runner, const lk_op *op);

static inline bool lk_is_among_whole_warps(const lk_runner *runner, const lk_op *op)
{
    const lk_value *members = value_at(runner, op->operand[op->results + op->sources - 1].at);
    return members->shape == SHAPE_UNIFORM && (uint32_t)members->base == UINT32_MAX &&
           runner->active.full == runner->active.threads.occupied;
}

/* permute.c: these return whether every warp shuffles the same way, and they have done so. The
 * first shuffles idle lanes too, and the second takes all the instructions of a note's
 * `shuffles_double`. */
bool lk_shuffle_alike(lk_runner *runner, const lk_op *op);
bool lk_shuffle_double(lk_runner *runner, const lk_op *ops);

/* barrier.c: all the live threads are active. */
void lk_fast_barrier(lk_runner *runner, const lk_op *op);
