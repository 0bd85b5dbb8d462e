/* --ulp, --rtol, --atol and --ignore, for each command that compares values. */
#pragma once

#include <internal/command.h>
#include <lockstep/compare_files.h>

extern const lk_option lk_tolerance_options[];

/* Sets the tolerance and the rules that they give. */
lk_status lk_tolerances_from_options(lk_compare_files_options *chosen, lk_error *err);
