/* Flags and atomic operations on buffers take effect in the order of their groups, so that results
 * do not depend on the host threads: each batch of groups has its turn. Until then its operations
 * wait in the runner's backlog, if their results are not used or can be foretold. */
#pragma once

#include "ptx/fast/runner.h"
#include "ptx/fast/updates.h"

/* Does what the runner may by now, without waiting. Returns whether its batch has the turn. */
bool lk_catch_up(lk_runner *runner);

/* Both return once all earlier batches have had theirs, or the runner has given up. The second is
 * also a step of the runner's tape. */
void lk_await_turn(lk_runner *runner);
void lk_take_turn(lk_runner *runner);

/* If no thread of the batch can need it again after this instruction. */
void lk_pass_turn_early(lk_runner *runner);

/* Adds operations to the backlog, with room for their offsets, first operands and any results,
 * which the caller fills. The launch is given up if the results turn out otherwise. NULL if it is
 * full. */
lk_updates *lk_defer(lk_runner *runner, const lk_updates *all);

/* The most groups that a batch should have, by what the runner's earlier ones did. */
uint64_t lk_longest_batch(const lk_runner *runner);

void lk_end_batch(lk_runner *runner);

/* Waits until the runner's last batch has had its turn. */
void lk_end_turns(lk_runner *runner);
