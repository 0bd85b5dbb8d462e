/* Whether a kernel's device may reach the memory that it has touched. */
#pragma once

#include "driver/work/job.h"

void lk_check_device_access(const lk_job *job, const lk_footprint *footprint);
