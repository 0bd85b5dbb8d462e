/* What the user has asked for a kernel. */
#pragma once

#include "recorder/parity/bounds.h"

typedef struct {
    bool is_chosen;
    lk_kernel_tolerance tolerance;
    lk_survey survey;
    bool is_given_up; /* its verdict cannot get worse, or the CPU cannot run it */
} lk_kernel_plan;

lk_kernel_plan *lk_kernel_plan_of(const lk_gpu_kernel *kernel);

/* Whether a launch is to be repeated that follows so many of its kernel. */
bool lk_launch_is_chosen(const lk_kernel_plan *plan, uint64_t earlier);
