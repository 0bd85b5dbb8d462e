/* The host threads of a launch. */
#pragma once

#include "ptx/execute/machine.h"

/* A guess, from the kernel's last launch or its length. */
double lk_instructions_per_warp(const lk_attempt *attempt);

/* How many repay their start, if each warp's work repays so large a part of one. */
unsigned lk_threads_worth_starting(const lk_attempt *attempt, double threads_per_warp);

/* Threads that each go all over a buffer each keep records of its pages. This adds `bytes` to those
 * of one, which are `*own` since it last told the others. Returns whether all together have more
 * than `per_page` for each page of the device, so that the launch should run on one thread. */
bool lk_records_are_too_many(lk_attempt *attempt, uint64_t *own, size_t bytes, size_t per_page);

/* For the states before `middle` and those from there on, each of which has been merged. */
typedef void lk_merge_function(void *const *states, unsigned middle, unsigned count);

/* Runs work(states[i]) on a thread for each, the first on this one, and waits for them. One that
 * is late runs on another's thread, after that. They merge in pairs, unless `merge` is NULL. */
void lk_run_on_threads(void *(*work)(void *), lk_merge_function *merge, void *const *states,
                       unsigned count);
