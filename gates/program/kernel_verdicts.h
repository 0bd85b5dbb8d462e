/* Parity's verdict on each kernel of a program. */
#pragma once

#include "control/recording.h"

#include <lockstep/result.h>

bool lk_any_launch_compared(const lk_kernel_tallies *tallies);

/* Adds a check for each kernel that was chosen, and a table of all. LK_ERR_UNAVAILABLE if one could
 * not be judged or none was chosen; LK_ERR_ARGUMENT if a rule names none. */
lk_status lk_judge_kernels(const lk_kernel_tallies *tallies, const lk_recording *asked,
                           lk_result *result, lk_error *err);
