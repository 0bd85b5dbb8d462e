/* Unwritten values. The fast path follows which threads may hold one, and gives up if they use it.
 * Only a plain copy of one may be stored to a buffer, since it must then know just which bytes. */
#pragma once

#include "ptx/fast/values.h"

/* For a frame that has just been entered. */
void lk_start_doubts(lk_runner *runner);

/* NULL if the active threads all hold a value there. */
static inline const lk_doubt *lk_doubt_in(const lk_runner *runner, lk_operand operand)
{
    if (!runner->frame->doubt_count || operand.at < 0)
        return NULL;
    const lk_doubt *doubt = &runner->frame->doubts[operand.at >> NARROW_SHIFT];
    return doubt->threads.occupied && extend(doubt->bits, operand.type) &&
                   threads_meet(&doubt->threads, &runner->active.threads)
               ? doubt
               : NULL;
}

static inline void lk_use_value(lk_runner *runner, lk_operand operand)
{
    runner->gave_up |= lk_doubt_in(runner, operand) != NULL;
}

/* Of the active threads. NULL stands for none. */
void lk_set_doubt(lk_runner *runner, lk_operand result, const lk_doubt *doubt);

/* Before an instruction, in a frame that has doubts. Those that a load brings, or a warp-wide
 * operation passes on, are left to them. Returns whether the runner goes on. */
bool lk_follow_doubts(lk_runner *runner, const lk_op *op);

/* unwritten.c: before an access that is checked, under LESSON_UNWRITTEN. */
void lk_follow_memory(lk_runner *runner, const lk_touch *touch, lk_use use);
