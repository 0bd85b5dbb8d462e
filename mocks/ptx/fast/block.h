/* Runs one block on the fast path. */
#pragma once

#include "ptx/fast/runner.h"

/* To its end, unless the runner gives up. */
void lk_fast_block(lk_runner *runner, uint64_t index);
