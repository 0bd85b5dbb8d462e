#pragma once

#include <internal/solver.h>

/* The solver that a case file names. */
lk_status lk_solver_of_case(const char *path, const lk_solver **out, lk_error *err);
