/* OpenBLAS and LAPACKE, each loaded when it is first needed. */
#pragma once

#include "libraries/common/work.h"

enum { LK_COLUMN_MAJOR = 102 };

/* The function of that name. Without its library the run cannot be judged, and the task ends. */
void *lk_cpu_function(lk_task *task, const char *name);

/* Returns the number before. The bits of a result must not depend on the number of cores, and the
 * program may use OpenBLAS too, so its own number must be put back. */
int lk_cpu_set_threads(lk_task *task, int count);
