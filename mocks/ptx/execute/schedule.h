/* Seeded orders of blocks and warps. */
#pragma once

#include "ptx/module.h"

/* Which of `count` things comes at `place`. Seed 0 keeps their order and seed 1 reverses it; with
 * any other, each `salt` gives another order. */
uint64_t lk_schedule_pick(uint64_t seed, uint64_t salt, uint64_t place, uint64_t count);

/* Whether a decoded kernel can see the order of its threads without racing. */
bool lk_schedule_can_matter(const lk_ptx_kernel *kernel);
