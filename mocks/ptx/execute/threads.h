/* The host threads of a launch. */
#pragma once

#include "ptx/execute/machine.h"

/* How many repay their start. */
unsigned lk_threads_worth_starting(const lk_attempt *attempt, uint64_t instructions_each);

/* Runs work(states[i]) on a thread for each, the first on this one, and waits for them. If one
 * cannot start, the others must take its share. */
void lk_run_on_threads(void *(*work)(void *), void *const *states, unsigned count);
