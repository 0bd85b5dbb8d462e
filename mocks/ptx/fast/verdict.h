/* Holds what the runners did against each other, and against what the buffers held. */
#pragma once

#include "ptx/fast/runner.h"

/* On a runner's own thread, once it has no more groups. */
void lk_close_areas(lk_runner *runner);

/* Returns whether the launch is clean, and then fills the team's footprint. The sets of what was
 * changed stay with the runners if they have saved pages. */
bool lk_judge(lk_runner *const *runners, unsigned count);

/* Both of those for a lone runner, whose accesses so far all come before those to follow. */
bool lk_judge_so_far(lk_runner *runner);

/* An lk_merge_function: the sets of a buffer go to the first runner that touched it. */
void lk_merge_runners(void *const *states, unsigned middle, unsigned count);
