/* Adds bytes to an area's sets, and gives up if another use of them is in conflict. It adds them
 * all the same, so that what was changed can be put back. */
#pragma once

#include "ptx/fast/runner.h"

/* For a linear pattern, the threads must fill their box. */
void lk_mark_pattern(lk_runner *runner, lk_area *area, lk_use use, const lk_pattern *pattern,
                     const lk_active *active);

/* Marks what is still open: boxes, and at the end of the launch also maps. */
void lk_close_boxes(lk_runner *runner, lk_area *area);
void lk_close_maps(lk_runner *runner, lk_area *area);
