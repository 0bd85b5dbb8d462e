/* Fences, flags and atomic operations on buffers.
 *
 * Flags and atomic operations never race with each other. They take effect in the order of their
 * groups, which take turns. They order other accesses in just one case that the fast path knows:
 * every block fences all that it wrote and draws a ticket, and the last then reads the results. */
#pragma once

#include "ptx/fast/runner.h"

/* For a group of whole blocks, while all its threads are active. */
void lk_start_fences(lk_runner *runner);

void lk_fast_fence(lk_runner *runner, const lk_op *op);

/* A barrier, or __syncwarp, passes one thread's fence on to the others. */
void lk_fence_by_barrier(lk_runner *runner);
void lk_fence_by_lanes(lk_runner *runner, uint32_t warps, uint32_t lanes);

/* Whether atomic operations are logged with the other accesses, and take effect in their order. */
static inline bool lk_logs_atomics(const lk_runner *runner)
{
    const unsigned needed = LESSON_OWN_ATOMICS | LESSON_CELLS;
    return (runner->lessons & (needed | LESSON_UNWRITTEN)) == needed;
}

/* Returns what use an access to a buffer is, and waits for the turn if it needs that. What follows
 * the last ticket is moved to the area's twin. */
lk_use lk_follow_signals(lk_runner *runner, lk_touch *touch);

/* Gives up on threads that seem to wait for others, which cannot run before they end. */
void lk_count_poll(lk_runner *runner, const lk_touch *touch);
