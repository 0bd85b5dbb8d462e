/* Compilers make bfi of an index such as 64 * row + lane. As masks, a shift and an `or`, that stays
 * linear; and data has whole-warp versions of those. */
#pragma once

#include "ptx/fast/values.h"

enum { MOST_INSERTION_STEPS = 4 };

/* For bfi of 32 bits at a fixed place: returns how many instructions do its work, and sets up their
 * spare registers. For anything else, 0. */
unsigned lk_expand_insertion(const lk_runner *runner, const lk_op *op,
                             lk_op steps[MOST_INSERTION_STEPS]);
