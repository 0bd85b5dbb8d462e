/* Mutants of calls, for `lockstep mutate`. Outside such a run these change nothing. */
#pragma once

#include "driver/work/job.h"

/* The work to do in place of that which a call submits: the same, `room`, or NULL for none. It may
 * also change the stream. */
const lk_work *lk_mutant_work(lk_stream **stream, const lk_work *work, lk_work *room);

/* Whether the host is to go on without the wait that it has asked for. */
bool lk_mutant_drops_wait(void);
