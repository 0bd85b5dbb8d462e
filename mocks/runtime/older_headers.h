/* With the headers of CUDA 12, declares the entry points that have another form in CUDA 13. Each
 * gets a private name in C, and its public one as a symbol. */
#pragma once

#define AS_IN_13(name, type, symbol) __typeof__(type) lk_13_##name __asm__(symbol)

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define ON_STREAM(name) #name "_ptsz"
#else
#define ON_STREAM(name) #name
#endif

typedef cudaError_t lk_copy_batch(void *const *, const void *const *, const size_t *, size_t,
                                  struct cudaMemcpyAttributes *, size_t *, size_t, cudaStream_t);
typedef cudaError_t lk_copy_3d_batch(size_t, struct cudaMemcpy3DBatchOp *, unsigned long long,
                                     cudaStream_t);

typedef cudaError_t lk_prefetch_batch(void **, size_t *, size_t, struct cudaMemLocation *, size_t *,
                                      size_t, unsigned long long, cudaStream_t);
typedef cudaError_t lk_get_pool(cudaMemPool_t *, struct cudaMemLocation *,
                                enum cudaMemAllocationType);

lk_get_pool cudaMemGetDefaultMemPool, cudaMemGetMemPool;
cudaError_t cudaMemSetMemPool(struct cudaMemLocation *, enum cudaMemAllocationType, cudaMemPool_t);
lk_prefetch_batch cudaMemPrefetchBatchAsync __asm__(ON_STREAM(cudaMemPrefetchBatchAsync));

AS_IN_13(cudaGetDeviceProperties, cudaGetDeviceProperties_v2, "cudaGetDeviceProperties");
AS_IN_13(cudaGraphAddDependencies, cudaGraphAddDependencies_v2, "cudaGraphAddDependencies");
AS_IN_13(cudaGraphAddNode, cudaGraphAddNode_v2, "cudaGraphAddNode");
AS_IN_13(cudaGraphGetEdges, cudaGraphGetEdges_v2, "cudaGraphGetEdges");
AS_IN_13(cudaGraphNodeGetDependencies, cudaGraphNodeGetDependencies_v2,
         "cudaGraphNodeGetDependencies");
AS_IN_13(cudaGraphNodeGetDependentNodes, cudaGraphNodeGetDependentNodes_v2,
         "cudaGraphNodeGetDependentNodes");
AS_IN_13(cudaGraphRemoveDependencies, cudaGraphRemoveDependencies_v2,
         "cudaGraphRemoveDependencies");
AS_IN_13(cudaMemAdvise, cudaMemAdvise_v2, "cudaMemAdvise");
AS_IN_13(cudaMemPrefetchAsync, cudaMemPrefetchAsync_v2, ON_STREAM(cudaMemPrefetchAsync));
AS_IN_13(cudaStreamGetCaptureInfo, cudaStreamGetCaptureInfo_v3,
         ON_STREAM(cudaStreamGetCaptureInfo));
AS_IN_13(cudaStreamUpdateCaptureDependencies, cudaStreamUpdateCaptureDependencies_v2,
         ON_STREAM(cudaStreamUpdateCaptureDependencies));
AS_IN_13(cudaMemcpyBatchAsync, lk_copy_batch, ON_STREAM(cudaMemcpyBatchAsync));
AS_IN_13(cudaMemcpy3DBatchAsync, lk_copy_3d_batch, ON_STREAM(cudaMemcpy3DBatchAsync));

#undef cudaGetDeviceProperties
#define cudaGetDeviceProperties lk_13_cudaGetDeviceProperties
#undef cudaGraphAddDependencies
#define cudaGraphAddDependencies lk_13_cudaGraphAddDependencies
#undef cudaGraphAddNode
#define cudaGraphAddNode lk_13_cudaGraphAddNode
#undef cudaGraphGetEdges
#define cudaGraphGetEdges lk_13_cudaGraphGetEdges
#undef cudaGraphNodeGetDependencies
#define cudaGraphNodeGetDependencies lk_13_cudaGraphNodeGetDependencies
#undef cudaGraphNodeGetDependentNodes
#define cudaGraphNodeGetDependentNodes lk_13_cudaGraphNodeGetDependentNodes
#undef cudaGraphRemoveDependencies
#define cudaGraphRemoveDependencies lk_13_cudaGraphRemoveDependencies
#undef cudaMemAdvise
#define cudaMemAdvise lk_13_cudaMemAdvise
#undef cudaMemPrefetchAsync
#define cudaMemPrefetchAsync lk_13_cudaMemPrefetchAsync
#undef cudaStreamGetCaptureInfo
#define cudaStreamGetCaptureInfo lk_13_cudaStreamGetCaptureInfo
#undef cudaStreamUpdateCaptureDependencies
#define cudaStreamUpdateCaptureDependencies lk_13_cudaStreamUpdateCaptureDependencies
#undef cudaMemcpyBatchAsync
#define cudaMemcpyBatchAsync lk_13_cudaMemcpyBatchAsync
#undef cudaMemcpy3DBatchAsync
#define cudaMemcpy3DBatchAsync lk_13_cudaMemcpy3DBatchAsync
