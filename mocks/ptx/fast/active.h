/* Which threads run. The same few sets come up in group after group, so they are remembered. */
#pragma once

#include "ptx/fast/runner.h"

/* False, having given up, without memory. */
bool lk_start_sets(lk_runner *runner);

/* The set must not be empty. */
void lk_activate(lk_runner *runner, const lk_threads *threads);

/* Makes all the threads of a group active. False if it has none. */
bool lk_activate_group(lk_runner *runner, uint64_t group);

/* All threads, active or not, for which a line in the integers is below zero. The set lasts until
 * the next call. */
const lk_threads *lk_threads_below_zero(const lk_runner *runner, const lk_line *line);
