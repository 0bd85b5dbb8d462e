/* What each source line of a kernel costs. */
#pragma once

#include "ptx/launch.h"

/* Of one loaded module. It starts as NULL, and is made by its first launch. */
typedef struct lk_module_cost lk_module_cost;
void lk_cost_free(lk_module_cost *cost);

/* Observes a launch of a decoded kernel, which ends before the module's next. */
void lk_cost_attach(lk_module_cost **cost, lk_ptx_launch *launch);

/* The tally of a decoded kernel as a whole. */
uint64_t *lk_cost_kernel_tally(const lk_ptx_kernel *kernel, const char *name);
