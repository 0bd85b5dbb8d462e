/* The earlier forms of calls, which programs built with earlier toolkits import. Those that took
 * 32-bit addresses are left unsupported. */
#include "driver/api/enter.h"

/* The newer form has the same name once its version is cut off, and so opens the call. */
#define OLDER(name, parameters, call)                                                              \
    CUresult name parameters                                                                       \
    {                                                                                              \
        return call;                                                                               \
    }

static CUmemLocation location_of(CUdevice device)
{
    return device == CU_DEVICE_CPU
               ? (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST, .id = 0}
               : (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device};
}

static CUresult instantiate(CUgraphExec *out, CUgraph graph, CUgraphNode *culprit, char *log,
                            size_t log_bytes)
{
    if (culprit)
        *culprit = NULL;
    if (log && log_bytes)
        *log = '\0';
    return cuGraphInstantiateWithFlags(out, graph, 0);
}

CUresult cuGraphExecUpdate(CUgraphExec exec, CUgraph graph, CUgraphNode *culprit,
                           CUgraphExecUpdateResult *outcome)
{
    CUgraphExecUpdateResultInfo info = {.result = CU_GRAPH_EXEC_UPDATE_ERROR};
    const CUresult result = cuGraphExecUpdate_v2(exec, graph, &info);
    if (culprit)
        *culprit = info.errorNode;
    if (outcome)
        *outcome = info.result;
    return result;
}

/* The first form is the second without its last members. */
static const CUDA_KERNEL_NODE_PARAMS *widen(const CUDA_KERNEL_NODE_PARAMS_v1 *old,
                                            CUDA_KERNEL_NODE_PARAMS *wide)
{
    return old ? memcpy(wide, old, sizeof *old) : NULL;
}

#define WIDE(params) widen(params, &(CUDA_KERNEL_NODE_PARAMS){0})

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v1 *out)
{
    CUDA_KERNEL_NODE_PARAMS wide;
    const CUresult result = cuGraphKernelNodeGetParams_v2(node, out ? &wide : NULL);
    if (out && result == CUDA_SUCCESS)
        memcpy(out, &wide, sizeof *out);
    return result;
}

/* clang-format off */
OLDER(cuGetProcAddress, (const char *name, void **out, int version, cuuint64_t flags),
      cuGetProcAddress_v2(name, out, version, flags, NULL))
OLDER(cuDeviceGetUuid, (CUuuid *uuid, CUdevice device), cuDeviceGetUuid_v2(uuid, device))
OLDER(cuDevicePrimaryCtxRelease, (CUdevice device), cuDevicePrimaryCtxRelease_v2(device))
OLDER(cuDevicePrimaryCtxReset, (CUdevice device), cuDevicePrimaryCtxReset_v2(device))
OLDER(cuDevicePrimaryCtxSetFlags, (CUdevice device, unsigned flags),
      cuDevicePrimaryCtxSetFlags_v2(device, flags))
OLDER(cuCtxCreate_v2, (CUcontext *out, unsigned flags, CUdevice device),
      cuCtxCreate_v4(out, NULL, flags, device))
OLDER(cuCtxCreate_v3,
      (CUcontext *out, CUexecAffinityParam *affinity, int count, unsigned flags, CUdevice device),
      cuCtxCreate_v4(out, &(CUctxCreateParams){affinity, count, NULL}, flags, device))
OLDER(cuCtxDestroy, (CUcontext context), cuCtxDestroy_v2(context))
OLDER(cuCtxPushCurrent, (CUcontext context), cuCtxPushCurrent_v2(context))
OLDER(cuCtxPopCurrent, (CUcontext *out), cuCtxPopCurrent_v2(out))
OLDER(cuCtxGetDevice, (CUdevice *device), cuCtxGetDevice_v2(device, NULL))
OLDER(cuCtxSynchronize, (void), cuCtxSynchronize_v2(NULL))
OLDER(cuMemHostRegister, (void *pointer, size_t bytes, unsigned flags),
      cuMemHostRegister_v2(pointer, bytes, flags))
OLDER(cuMemPrefetchAsync, (CUdeviceptr address, size_t bytes, CUdevice device, CUstream stream),
      cuMemPrefetchAsync_v2(address, bytes, location_of(device), 0, stream))
OLDER(cuMemAdvise, (CUdeviceptr address, size_t bytes, CUmem_advise advice, CUdevice device),
      cuMemAdvise_v2(address, bytes, advice, location_of(device)))
OLDER(cuStreamDestroy, (CUstream stream), cuStreamDestroy_v2(stream))
OLDER(cuStreamGetCtx, (CUstream stream, CUcontext *out), cuStreamGetCtx_v2(stream, out, NULL))
OLDER(cuStreamBeginCapture, (CUstream stream),
      cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL))
OLDER(cuStreamGetCaptureInfo, (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id),
      cuStreamGetCaptureInfo_v3(stream, status, id, NULL, NULL, NULL, NULL))
OLDER(cuStreamGetCaptureInfo_v2,
      (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
       const CUgraphNode **nodes, size_t *count),
      cuStreamGetCaptureInfo_v3(stream, status, id, graph, nodes, NULL, count))
OLDER(cuStreamUpdateCaptureDependencies,
      (CUstream stream, CUgraphNode *nodes, size_t count, unsigned flags),
      cuStreamUpdateCaptureDependencies_v2(stream, nodes, NULL, count, flags))
OLDER(cuEventDestroy, (CUevent event), cuEventDestroy_v2(event))
OLDER(cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end),
      cuEventElapsedTime_v2(milliseconds, start, end))
OLDER(cuGraphInstantiate,
      (CUgraphExec *out, CUgraph graph, CUgraphNode *culprit, char *log, size_t log_bytes),
      instantiate(out, graph, culprit, log, log_bytes))
OLDER(cuGraphInstantiate_v2,
      (CUgraphExec *out, CUgraph graph, CUgraphNode *culprit, char *log, size_t log_bytes),
      instantiate(out, graph, culprit, log, log_bytes))
OLDER(cuGraphAddNode,
      (CUgraphNode *out, CUgraph graph, const CUgraphNode *before, size_t count,
       CUgraphNodeParams *params),
      cuGraphAddNode_v2(out, graph, before, NULL, count, params))
OLDER(cuGraphAddKernelNode,
      (CUgraphNode *out, CUgraph graph, const CUgraphNode *before, size_t count,
       const CUDA_KERNEL_NODE_PARAMS_v1 *params),
      cuGraphAddKernelNode_v2(out, graph, before, count, WIDE(params)))
OLDER(cuGraphKernelNodeSetParams, (CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v1 *params),
      cuGraphKernelNodeSetParams_v2(node, WIDE(params)))
OLDER(cuGraphExecKernelNodeSetParams,
      (CUgraphExec exec, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v1 *params),
      cuGraphExecKernelNodeSetParams_v2(exec, node, WIDE(params)))
OLDER(cuGraphGetEdges, (CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count),
      cuGraphGetEdges_v2(graph, from, to, NULL, count))
OLDER(cuGraphNodeGetDependencies, (CUgraphNode node, CUgraphNode *nodes, size_t *count),
      cuGraphNodeGetDependencies_v2(node, nodes, NULL, count))
OLDER(cuGraphNodeGetDependentNodes, (CUgraphNode node, CUgraphNode *nodes, size_t *count),
      cuGraphNodeGetDependentNodes_v2(node, nodes, NULL, count))
OLDER(cuGraphAddDependencies,
      (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count),
      cuGraphAddDependencies_v2(graph, from, to, NULL, count))
OLDER(cuGraphRemoveDependencies,
      (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count),
      cuGraphRemoveDependencies_v2(graph, from, to, NULL, count))
/* clang-format on */
