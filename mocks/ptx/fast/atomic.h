/* Atomic operations, from their instruction's lanes to memory and back. */
#pragma once

#include "ptx/fast/values.h"

void lk_update_touch(lk_runner *runner, const lk_touch *touch);

/* Whether the runner can do without its turn for an operation whose results are used. */
static inline bool lk_may_foretell(const lk_runner *runner, const lk_op *op)
{
    return runner->lessons & LESSON_TICKETS && op->mode != MODE_CAS &&
           runner->group + 1 < runner->tiling->groups;
}
