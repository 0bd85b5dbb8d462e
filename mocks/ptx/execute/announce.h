/* Tells the caller of a launch which regions it is about to use. */
#pragma once

#include "ptx/launch.h"

/* Calls the launch's first_use, unless that has been done for this region and way. */
void lk_announce_use(const lk_ptx_launch *launch, const lk_memory *memory, lk_region *region,
                     bool writes);
