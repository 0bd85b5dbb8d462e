/* Runs another program on a real GPU under the recorder, and judges the run. */
#pragma once

#include "control/recording.h"

#include <lockstep/mock_run.h>

typedef struct {
    lk_mock_run run; /* the program and its traces; see lk_launcher_open_on_gpu for the options */
    lk_recording recording;
    const char *kernel_table; /* NULL, or where to store the times of kernels */
    const char *device;       /* its name */
} lk_gpu_run;

/* What is wrong with the options or the files, which needs no GPU to tell. */
lk_status lk_gpu_run_check(const lk_gpu_run *run, lk_error *err);

/* As lk_mock_run_program. With parity there is a check for each kernel, and one that cannot be
 * judged is LK_ERR_UNAVAILABLE. */
lk_status lk_gpu_run_program(const lk_gpu_run *run, lk_result *result, lk_error *err);
