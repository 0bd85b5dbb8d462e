/* The Driver API's form of the Runtime API's descriptions of copies and kernels. */
#pragma once

#include "call.h"

int lk_runtime_memory_types(enum cudaMemcpyKind kind, CUmemorytype *from, CUmemorytype *to);
int lk_runtime_describe_copy(const struct cudaMemcpy3DParms *copy, CUDA_MEMCPY3D *out);
int lk_runtime_describe_kernel(const struct cudaKernelNodeParams *kernel,
                               CUDA_KERNEL_NODE_PARAMS *out);

/* A copy of `height` rows of `width` bytes. */
struct cudaMemcpy3DParms lk_runtime_rows(void *to, size_t to_pitch, const void *from,
                                         size_t from_pitch, size_t width, size_t height,
                                         enum cudaMemcpyKind kind);

/* The device's end of a copy to or from a variable, if `kind` can go that way. */
int lk_runtime_symbol_end(const void *symbol, size_t offset, size_t bytes, enum cudaMemcpyKind kind,
                          bool to_symbol, void **address);
