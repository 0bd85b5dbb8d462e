/* What `lockstep mutate` learns of work: which instructions it ran, and what it wrote. Outside such
 * a run these do nothing. */
#pragma once

#include "driver/work/job.h"

/* Before and after a launch runs. */
void lk_effects_attend(const lk_function *function, lk_ptx_launch *launch);
void lk_effects_note_launch(const lk_function *function, const lk_ptx_outcome *outcome);

void lk_effects_note_library_call(const lk_job *job, const lk_footprint *footprint);

/* After a copy or a memset. */
void lk_effects_note_transfer(const lk_job *job);
