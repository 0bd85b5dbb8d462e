/* What the recorder does round each piece of work. Where it watches memory, the lock is held from
 * the one function to the other. */
#pragma once

#include "recorder/work.h"

/* False if the driver is going to refuse the launch. Either way the work is to be freed. */
bool lk_gpu_describe_launch(const CUDA_KERNEL_NODE_PARAMS *params, lk_gpu_work *work);

void lk_gpu_before_work(const lk_gpu_work *work, CUstream stream);
void lk_gpu_after_work(const lk_gpu_work *work, CUstream stream, bool submitted);

/* For work that the GPU has done unwatched, and `why`. */
void lk_gpu_missed_work(const lk_gpu_work *work, CUstream stream, const char *why);
