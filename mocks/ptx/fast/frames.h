/* The frames of functions, and the threads that wait in them. */
#pragma once

#include "ptx/fast/values.h"

/* Makes it the runner's frame. NULL, having given up, for a function that the fast path cannot run.
 */
lk_fast_frame *lk_enter(lk_runner *runner, const lk_ptx_function *function, lk_fast_frame *caller);

/* The threads have ended the kernel. */
void lk_leave(lk_runner *runner, const lk_threads *threads);

void lk_wait(lk_runner *runner, uint32_t pc, uint32_t rank, bool at_barrier,
             const lk_threads *threads);

/* Makes the first waiting threads active, and returns their place; or NULL if there are none. */
const lk_op *lk_resume(lk_runner *runner);

/* Where the running threads must let others go first. */
static inline const lk_op *lk_next_meeting(const lk_fast_frame *frame)
{
    uint32_t pc = frame->end;
    for (const lk_waiting *each = frame->waiting; each < frame->waiting + frame->waiting_count;
         each++)
        pc = !each->at_barrier && each->rank < pc ? each->rank : pc;
    return frame->function->code.ops + pc;
}

/* The blocks of a group have come to different barriers, or a block's threads have. */
static inline void lk_miss_barrier(lk_runner *runner)
{
    lk_learn(runner, runner->tiling->layers > 1 ? LESSON_SINGLE_BLOCKS : 0);
}
