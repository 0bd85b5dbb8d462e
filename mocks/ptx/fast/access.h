/* Loads, stores and atomic operations on the fast path. */
#pragma once

#include "ptx/fast/values.h"

void lk_fast_access(lk_runner *runner, const lk_op *op);

/* touch.c: records the access, and makes it. */
void lk_touch_area(lk_runner *runner, lk_touch *touch);
