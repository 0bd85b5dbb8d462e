/* LU factors, which both cuBLAS and cuSOLVER also offer without pivots. */
#pragma once

#include "libraries/dense/routine.h"

/* As lk_routine's `compute`. The matrix is square if the function takes no m. */
void lk_lu_factor(lk_task *task, lk_request *request);
void lk_lu_solve(lk_task *task, lk_request *request);

/* Gives the request pivots if it has none, and makes a finding of any that is no row. */
void lk_lu_prepare_pivots(lk_task *task, lk_request *request);
