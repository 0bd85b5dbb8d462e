/* The host threads of a launch. */
#pragma once

#include "ptx/execute/machine.h"

/* How many repay their start. */
unsigned lk_threads_worth_starting(const lk_attempt *attempt, uint64_t instructions_each);

/* For the states before `middle` and those from there on, each of which has been merged. */
typedef void lk_merge_function(void *const *states, unsigned middle, unsigned count);

/* Runs work(states[i]) on a thread for each, the first on this one, and waits for them. One that
 * is late runs on another's thread, after that. They merge in pairs, unless `merge` is NULL. */
void lk_run_on_threads(void *(*work)(void *), lk_merge_function *merge, void *const *states,
                       unsigned count);
