/* Launches on different streams may update one buffer atomically. What each leaves there depends on
 * their order even if the end does not, so under a seeded order only the end is compared. */
#pragma once

#include "driver/work/job.h"

/* For each launch that was held back, and when they have all been performed. */
void lk_joint_updates_note(const lk_job *job, const lk_footprint *footprint);
void lk_joint_updates_end(void);
