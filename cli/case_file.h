#ifndef LOCKSTEP_CLI_CASE_FILE_H
#define LOCKSTEP_CLI_CASE_FILE_H

#include <internal/solver.h>

/* The solver that a case file names. */
lk_status lk_solver_of_case(const char *path, const lk_solver **out, lk_error *err);

#endif
