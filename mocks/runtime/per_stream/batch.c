/* Batches of copies and of prefetches. Their structures are laid out as the driver's. */
#include "call.h"

ENTRY(COPY, cudaMemcpyBatchAsync,
      (void *const *to, const void *const *from, const size_t *sizes, size_t count,
       struct cudaMemcpyAttributes *attributes, size_t *firsts, size_t runs, cudaStream_t stream),
      cuMemcpyBatchAsync((CUdeviceptr *)to, (CUdeviceptr *)from, (size_t *)sizes, count,
                         (CUmemcpyAttributes *)attributes, firsts, runs, stream))
ENTRY(COPY, cudaMemcpy3DBatchAsync,
      (size_t count, struct cudaMemcpy3DBatchOp *boxes, unsigned long long flags,
       cudaStream_t stream),
      cuMemcpy3DBatchAsync(count, (CUDA_MEMCPY3D_BATCH_OP *)boxes, flags, stream))
ENTRY(QUERY, cudaMemPrefetchBatchAsync,
      (void **pointers, size_t *sizes, size_t count, struct cudaMemLocation *places, size_t *firsts,
       size_t runs, unsigned long long flags, cudaStream_t stream),
      cuMemPrefetchBatchAsync((CUdeviceptr *)pointers, sizes, count, (CUmemLocation *)places,
                              firsts, runs, flags, stream))
