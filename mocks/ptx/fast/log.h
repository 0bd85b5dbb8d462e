/* The accesses that cells must judge, from one barrier to the next. A log that has been found clean
 * is not judged again. */
#pragma once

#include "ptx/fast/runner.h"

void lk_log_access(lk_runner *runner, const lk_touch *touch);

/* __syncwarp, of the same lanes in each of the warps. All lanes stands for all that are live. */
void lk_log_warps(lk_runner *runner, uint32_t warps, uint32_t lanes);

/* A loop goes round, so that a word that has been read is unlikely to be written next. */
void lk_log_loop(lk_runner *runner);

void lk_log_barrier(lk_runner *runner);

/* At the end of a group, even if the runner has given up. */
void lk_end_log(lk_runner *runner);
