/* The kernels and variables that nvcc's start-up code registers, by their host addresses. A binary
 * reaches the driver when one of them is first used. Call these inside an entry point. */
#pragma once

#include "call.h"

/* `entry` is a kernel's host stub, or a cudaKernel_t. */
int lk_runtime_kernel(const void *entry, CUkernel *kernel);

/* The same kernel in the current context. */
int lk_runtime_function(const void *entry, CUfunction *function);

/* The inverse: the host stub, or `function` itself if it was not registered. */
void *lk_runtime_entry(CUfunction function);

/* The kernel as findings call it. */
const char *lk_runtime_kernel_name(const void *entry);

/* The device address of `bytes` bytes at `offset` in a __device__, __constant__ or __managed__
 * variable. `size`, which may be NULL, receives the size of the whole. */
int lk_runtime_variable(const void *host, size_t offset, size_t bytes, void **address,
                        size_t *size);
