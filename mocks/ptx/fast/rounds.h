/* In a grid-stride loop, a flat index starts its rows somewhere else in each round. Where such
 * threads come to divide it and have only linear registers, a few numbers describe them all. They
 * are put off, and later make new groups that follow the rows of that round's index.
 *
 * Each thread still runs its instructions in order. What it does in two rounds is judged as if two
 * threads had done it, and a conflict then teaches LESSON_SAME_GROUPS. */
#pragma once

#include "ptx/fast/parts.h"

/* Returns whether the active threads are to run the instruction later, in other groups. */
bool lk_put_off(lk_runner *runner, const lk_op *division);

/* Makes the oldest threads that were put off the runner's `round`, and their groups its batch.
 * False if there are none. */
bool lk_take_round(lk_runner *runner);

/* Gives the active threads of such a group their registers. Returns where they go on. */
const lk_op *lk_restore_round(lk_runner *runner);
