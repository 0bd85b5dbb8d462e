/* How many host threads a launch gets, and which groups each of them runs. */
#pragma once

#include "ptx/fast/runner.h"

/* Groups that wait for their turn go one by one, so that the work before it overlaps. */
static inline bool lk_goes_singly(unsigned lessons)
{
    return (lessons & (LESSON_TURNS | LESSON_TICKETS)) == LESSON_TURNS;
}

unsigned lk_threads_for(const lk_attempt *attempt, const lk_plan *plan, unsigned lessons,
                        bool performs);

/* After a pass, for the next choice of threads. */
void lk_note_times(lk_plan *plan, const lk_team *team);

/* Before the team's runners start. */
void lk_share_out(lk_team *team);

/* Sets the runner's batch. Returns whether it has any more to do. */
bool lk_take_batch(lk_runner *runner);
