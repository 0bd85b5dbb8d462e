/* Repeats a launch on the CPU, from the bytes that the GPU is about to read, and judges the GPU's
 * results by it. */
#pragma once

#include "recorder/work.h"

void lk_parity_before(const lk_gpu_launch *launch, CUstream stream);
void lk_parity_after(CUstream stream, bool submitted);

/* A launch that could not be watched. */
void lk_parity_missed(const lk_gpu_kernel *kernel, const char *why);
