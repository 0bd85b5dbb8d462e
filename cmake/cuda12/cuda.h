/* Lockstep is written for CUDA 13. With a toolkit of CUDA 12 this comes first on the include path,
 * and gives each name the form that it has in 13. */
#pragma once

#include_next <cuda.h>

CUresult CUDAAPI cuCtxGetDevice_v2(CUdevice *device, CUcontext context);
CUresult CUDAAPI cuCtxSynchronize_v2(CUcontext context);
typedef CUresult(CUDAAPI *PFN_cuCtxGetDevice_v13000)(CUdevice *device, CUcontext context);
typedef CUresult(CUDAAPI *PFN_cuCtxSynchronize_v13000)(CUcontext context);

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
#undef cuMemPrefetchAsync
#define cuMemPrefetchAsync cuMemPrefetchAsync_v2
#undef cuStreamGetCaptureInfo
#define cuStreamGetCaptureInfo cuStreamGetCaptureInfo_v3
#undef cuStreamUpdateCaptureDependencies
#define cuStreamUpdateCaptureDependencies cuStreamUpdateCaptureDependencies_v2
#endif
