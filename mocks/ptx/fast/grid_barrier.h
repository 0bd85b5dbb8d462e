/* grid.sync(): after a barrier, one thread of each block adds to a word of the grid's workspace and
 * polls it, and another barrier follows. Each group stops at the addition. Once all have, what they
 * did is judged as a launch would be, and they go on. */
#pragma once

#include "ptx/fast/values.h"

/* An access to the workspace. At the addition the runner seems to give up, and has arrived. */
void lk_use_grid_barrier(lk_runner *runner, const lk_op *op, uint64_t address);

/* Keeps a group that has arrived, and gives the runner a blank state. */
void lk_set_group_aside(lk_runner *runner);

/* Returns whether groups were set aside, and may now be taken up again. */
bool lk_open_grid_barrier(lk_runner *runner);

void lk_take_group_up(lk_runner *runner, uint64_t group);
