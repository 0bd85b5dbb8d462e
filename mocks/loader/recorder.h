/* The changes to its environment that lead a process on a real GPU to the recorder. */
#pragma once

#include "control/recording.h"
#include "environment.h"

/* Keeps the settings in `folder`. With no recorder or no CUPTI it is LK_ERR_UNAVAILABLE, with the
 * remedy. `needs_ptx` has frameworks keep the PTX of what they compile, as they do on the mock. */
lk_status lk_recorder_environment_create(lk_loader_environment *changes,
                                         const lk_recording *recording, bool needs_ptx,
                                         const char *folder, lk_error *err);
