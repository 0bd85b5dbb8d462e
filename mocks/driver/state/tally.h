/* This process's part of control/tallies.h. It needs the lock, but no CUDA call to have been made.
 */
#pragma once

#include "control/tallies.h"

/* The `count` counters of a key: zeros at first, and in the same place from then on. */
uint64_t *lk_tally(size_t count, const char *format, ...) LK_PRINTF(2, 3);
