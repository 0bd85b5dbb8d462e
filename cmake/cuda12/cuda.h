/* Lockstep is written for CUDA 13. With a toolkit of CUDA 12 this comes first on the include path,
 * and gives each name the form that it has in 13. */
#pragma once

#include_next <cuda.h>

#define CU_MEM_ALLOCATION_TYPE_MANAGED ((CUmemAllocationType)2)

/* The generator of the driver's entry points finds each function by its date, written out. */
typedef CUresult (*PFN_cuCtxGetDevice_v13000)(void);
typedef CUresult (*PFN_cuCtxSynchronize_v13000)(void);
typedef CUresult (*PFN_cuMemGetDefaultMemPool_v13000)(void);
typedef CUresult (*PFN_cuMemGetMemPool_v13000)(void);
typedef CUresult (*PFN_cuMemSetMemPool_v13000)(void);
typedef CUresult (*PFN_cuMemcpyBatchAsync_v13000)(void);
typedef CUresult (*PFN_cuMemcpy3DBatchAsync_v13000)(void);
typedef CUresult (*PFN_cuMemPrefetchBatchAsync_v13000)(void);

CUresult cuCtxGetDevice_v2(CUdevice *device, CUcontext context);
CUresult cuCtxSynchronize_v2(CUcontext context);
CUresult cuMemGetDefaultMemPool(CUmemoryPool *out, CUmemLocation *place, CUmemAllocationType type);
CUresult cuMemGetMemPool(CUmemoryPool *out, CUmemLocation *place, CUmemAllocationType type);
CUresult cuMemSetMemPool(CUmemLocation *place, CUmemAllocationType type, CUmemoryPool pool);

#define LK_ON_STREAM(name, ...)                                                                    \
    CUresult name(__VA_ARGS__, CUstream stream);                                                   \
    CUresult name##_ptsz(__VA_ARGS__, CUstream stream)
LK_ON_STREAM(cuMemcpyBatchAsync_v2, CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count,
             CUmemcpyAttributes *attributes, size_t *firsts, size_t runs);
LK_ON_STREAM(cuMemcpy3DBatchAsync_v2, size_t count, CUDA_MEMCPY3D_BATCH_OP *boxes,
             unsigned long long flags);
LK_ON_STREAM(cuMemPrefetchBatchAsync, CUdeviceptr *addresses, size_t *sizes, size_t count,
             CUmemLocation *locations, size_t *firsts, size_t runs, unsigned long long flags);

#ifndef __CUDA_API_VERSION_INTERNAL
#undef cuCtxCreate
#define cuCtxCreate cuCtxCreate_v4
#undef cuDeviceGetUuid
#define cuDeviceGetUuid cuDeviceGetUuid_v2
#undef cuGraphAddDependencies
#define cuGraphAddDependencies cuGraphAddDependencies_v2
#undef cuGraphAddNode
#define cuGraphAddNode cuGraphAddNode_v2
#undef cuGraphGetEdges
#define cuGraphGetEdges cuGraphGetEdges_v2
#undef cuGraphNodeGetDependencies
#define cuGraphNodeGetDependencies cuGraphNodeGetDependencies_v2
#undef cuGraphNodeGetDependentNodes
#define cuGraphNodeGetDependentNodes cuGraphNodeGetDependentNodes_v2
#undef cuGraphRemoveDependencies
#define cuGraphRemoveDependencies cuGraphRemoveDependencies_v2
#undef cuMemAdvise
#define cuMemAdvise cuMemAdvise_v2
#undef cuMemcpyBatchAsync
#define cuMemcpyBatchAsync __CUDA_API_PTSZ(cuMemcpyBatchAsync_v2)
#undef cuMemcpy3DBatchAsync
#define cuMemcpy3DBatchAsync __CUDA_API_PTSZ(cuMemcpy3DBatchAsync_v2)
#define cuMemPrefetchBatchAsync __CUDA_API_PTSZ(cuMemPrefetchBatchAsync)
#undef cuMemPrefetchAsync
#define cuMemPrefetchAsync cuMemPrefetchAsync_v2
#undef cuStreamGetCaptureInfo
#define cuStreamGetCaptureInfo cuStreamGetCaptureInfo_v3
#undef cuStreamUpdateCaptureDependencies
#define cuStreamUpdateCaptureDependencies cuStreamUpdateCaptureDependencies_v2
#endif
