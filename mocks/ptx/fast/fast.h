/* The fast path. It runs all the threads of a block through each instruction together, keeps values
 * that are linear in a thread's coordinates as a few numbers, and checks their accesses as
 * intervals.
 *
 * It reports nothing. It either proves that a launch has no finding, by showing that no byte passes
 * between threads but through shared memory and a barrier, or gives up. */
#pragma once

#include "ptx/execute/machine.h"

typedef struct {
    bool proved;
    bool joined_barriers; /* of several blocks, which may be why it gave up */
    struct lk_runner *runners[LK_MAX_HOST_THREADS];
    unsigned count;
} lk_fast_run;

/* If the launch is `proved`, *outcome has its footprint, not yet committed. End the run in any
 * case. */
lk_status lk_fast_try(lk_attempt *attempt, lk_fast_run *run, lk_ptx_outcome *outcome,
                      lk_error *err);

/* Puts back every byte that was changed and that the launch could read. */
void lk_fast_undo(lk_fast_run *run);

void lk_fast_end(lk_fast_run *run);
