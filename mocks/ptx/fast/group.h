#pragma once

#include "ptx/fast/runner.h"

/* Runs a group of threads to its end, or until the runner gives up. */
void lk_run_group(lk_runner *runner, uint64_t group);

/* Runs all groups on from the grid's barrier, for as long as they come to it again. */
void lk_resume_groups(lk_runner *runner);
