/* Which lines and branches of device code have run. */
#pragma once

#include "ptx/launch.h"

/* Counts all the code of a PTX text as there, though not yet run. */
void lk_coverage_describe(const lk_text *ptx, unsigned capability);

/* Of one loaded module. It starts as NULL, and is made by its first launch. */
typedef struct lk_module_coverage lk_module_coverage;
void lk_coverage_free(lk_module_coverage *coverage);

void lk_coverage_attach(lk_module_coverage **coverage, lk_ptx_launch *launch);
