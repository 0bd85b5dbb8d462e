/* Which groups are recorded, and which are replayed. That changes their speed, and nothing else. */
#pragma once

#include "ptx/fast/runner.h"

/* For the group that has just been made active. Returns whether a tape has run it. If not, the
 * runner may have a new one to record it. */
bool lk_replay_group(lk_runner *runner);

/* Before each instruction of a runner with a tape. Takes the tape away if it is spoiled. */
void lk_tape_instruction(lk_runner *runner, const lk_op *op);

/* After a group that was not replayed. */
void lk_end_recording(lk_runner *runner);

/* Marks what the replayed groups have touched. */
void lk_close_tapes(lk_runner *runner);
