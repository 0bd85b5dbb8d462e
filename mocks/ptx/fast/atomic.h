/* Atomic operations. Those on buffers take effect in the order of their groups, so that results do
 * not depend on the host threads: each batch of groups has its turn. */
#pragma once

#include "ptx/fast/values.h"

void lk_update_touch(lk_runner *runner, const lk_touch *touch);

/* Returns once all earlier batches have had theirs, or the runner has given up. */
void lk_take_turn(lk_runner *runner);

/* If no thread of the batch can need it again after this instruction. */
void lk_pass_turn_early(lk_runner *runner);

void lk_end_batch(lk_runner *runner);
