/* As cuda.h beside it, for programs that use the Runtime API. It is read before their first line.
 */
#pragma once

#include <cuda_runtime.h>

#undef cudaGraphAddDependencies
#define cudaGraphAddDependencies cudaGraphAddDependencies_v2
#undef cudaGraphAddNode
#define cudaGraphAddNode cudaGraphAddNode_v2
#undef cudaGraphGetEdges
#define cudaGraphGetEdges cudaGraphGetEdges_v2
#undef cudaGraphNodeGetDependencies
#define cudaGraphNodeGetDependencies cudaGraphNodeGetDependencies_v2
#undef cudaGraphNodeGetDependentNodes
#define cudaGraphNodeGetDependentNodes cudaGraphNodeGetDependentNodes_v2
#undef cudaGraphRemoveDependencies
#define cudaGraphRemoveDependencies cudaGraphRemoveDependencies_v2
#undef cudaMemAdvise
#define cudaMemAdvise cudaMemAdvise_v2
#undef cudaMemPrefetchAsync
#define cudaMemPrefetchAsync cudaMemPrefetchAsync_v2
#undef cudaStreamGetCaptureInfo
#define cudaStreamGetCaptureInfo cudaStreamGetCaptureInfo_v3
#undef cudaStreamUpdateCaptureDependencies
#define cudaStreamUpdateCaptureDependencies cudaStreamUpdateCaptureDependencies_v2
