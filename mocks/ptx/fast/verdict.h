/* Holds what the runners did against each other, and against what the buffers held. */
#pragma once

#include "ptx/fast/runner.h"

/* On a runner's own thread, once it has no more groups. */
void lk_close_areas(lk_runner *runner);

/* Returns whether the launch is clean, and then fills the footprint. The sets of what was changed
 * stay with the runners if they have saved pages. */
bool lk_judge(lk_runner *const *runners, unsigned count, lk_footprint *footprint);

/* An lk_merge_function: the sets of a buffer go to the first runner that touched it. */
void lk_merge_runners(void *const *states, unsigned middle, unsigned count);
