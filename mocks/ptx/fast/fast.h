/* The fast path. It runs up to 1024 threads through each instruction together, keeps values that
 * are linear in a thread's coordinates as a few numbers, and checks their accesses as intervals.
 *
 * It reports nothing. It either proves that a launch has no finding, or gives up. */
#pragma once

#include "ptx/execute/machine.h"

/* Returns whether the launch must run again all the same. The footprint is not yet committed. */
typedef bool lk_second_thoughts(lk_attempt *attempt, const lk_ptx_outcome *outcome);

/* Sets the outcome's `took_fast_path`, and then its footprint. Where *again is set, every byte that
 * the launch could read is as it was. */
lk_status lk_fast_launch(lk_attempt *attempt, lk_second_thoughts *reconsider, bool *again,
                         lk_ptx_outcome *outcome, lk_error *err);
