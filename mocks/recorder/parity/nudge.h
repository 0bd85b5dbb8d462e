/* Shows how far a kernel's results may move on a GPU, by moving them.
 *
 * In nudged PTX, each instruction whose result a GPU is free to change gives one that is off by a
 * little more than that freedom: a product that may be fused, an approximation, and the term of an
 * atomic sum. Whether it is too high or too low depends on its bits, its place and a seed. */
#pragma once

#include <lockstep/text.h>

/* An odd 64-bit constant, of which each file of the nudged text has its own. */
#define LK_NUDGE_SEED "lockstep_nudge_seed"

void lk_nudge_ptx(const char *ptx, lk_text *nudged);
