/* OpenBLAS and LAPACKE, each loaded when it is first needed. */
#pragma once

#include "libraries/common/work.h"

enum { LK_COLUMN_MAJOR = 102 };

/* The function of that name. Without its library the run cannot be judged, and the task ends. */
void *lk_cpu_function(lk_task *task, const char *name);
