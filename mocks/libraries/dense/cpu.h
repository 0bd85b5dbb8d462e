/* Calls of BLAS and LAPACK with the fields of a request. */
#pragma once

#include "libraries/dense/routine.h"

/* Calls the function `name`, spelt as in lk_routine, with those of these fields that it knows. The
 * operands are on the host. What it returns goes to `result`, or to `info` or `status`. */
void lk_blas(lk_task *task, lk_request *request, const char *name, const lk_argument *arguments);
void lk_lapack(lk_task *task, lk_request *request, const char *name, const lk_argument *arguments);
