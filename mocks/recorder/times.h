/* The times of kernels, as the GPU takes them. CUPTI's other way costs large grids less, but misses
 * the kernels of graphs, and hangs a kernel that waits for another. */
#pragma once

void lk_times_start(void);
void lk_times_finish(void);
