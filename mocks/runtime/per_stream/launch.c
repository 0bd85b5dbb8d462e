/* Launches of kernels, host functions and graphs. */
#include "function.h"
#include "registry.h"

#include <limits.h>

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __cudaLaunchKernel __cudaLaunchKernel_ptsz
#endif

/* A size that does not fit the driver's type must stay too large. */
static unsigned shared_bytes(size_t bytes)
{
    return bytes > INT_MAX ? INT_MAX : (unsigned)bytes;
}

static int launch(const void *entry, dim3 grid, dim3 block, void **args, size_t shared,
                  cudaStream_t stream)
{
    CUfunction function;
    TRY(lk_runtime_function(entry, &function));
    return (int)cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                               shared_bytes(shared), stream, args, NULL);
}

static int launch_cooperative(const void *entry, dim3 grid, dim3 block, void **args, size_t shared,
                              cudaStream_t stream)
{
    CUfunction function;
    TRY(lk_runtime_function(entry, &function));
    return (int)cuLaunchCooperativeKernel(function, grid.x, grid.y, grid.z, block.x, block.y,
                                          block.z, shared_bytes(shared), stream, args);
}

static int launch_configured(const cudaLaunchConfig_t *config, const void *entry, void **args)
{
    if (!config)
        return cudaErrorInvalidValue;
    CUfunction function;
    TRY(lk_runtime_function(entry, &function));
    const dim3 grid = config->gridDim, block = config->blockDim;
    return (int)cuLaunchKernelEx(
        &(CUlaunchConfig){grid.x, grid.y, grid.z, block.x, block.y, block.z,
                          shared_bytes(config->dynamicSmemBytes), config->stream,
                          (CUlaunchAttribute *)config->attrs, config->numAttrs},
        function, args, NULL);
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream)
{
    const bool result_is_dropped = lk_runtime_launch_is_of_stub();
    int result = lk_runtime_enter("cudaLaunchKernel", LK_CALL_LAUNCH, true);
    if (result == cudaSuccess)
        result = launch(func, gridDim, blockDim, args, sharedMem, stream);
    if (result != cudaSuccess && result_is_dropped)
        lk_runtime_launch_failed(lk_runtime_kernel_name(func), result);
    return lk_runtime_leave(result);
}

/* What <<<>>> becomes from CUDA 13 on. `kernel` is what __cudaGetKernel gave. */
EXPORTED cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **args,
                                        size_t shared, cudaStream_t stream)
{
    return cudaLaunchKernel(kernel, grid, block, args, shared, stream);
}

ENTRY(LAUNCH, cudaLaunchCooperativeKernel,
      (const void *entry, dim3 grid, dim3 block, void **args, size_t shared, cudaStream_t stream),
      launch_cooperative(entry, grid, block, args, shared, stream))
ENTRY(LAUNCH, cudaLaunchKernelExC,
      (const cudaLaunchConfig_t *config, const void *entry, void **args),
      launch_configured(config, entry, args))
ENTRY(LAUNCH, cudaLaunchHostFunc, (cudaStream_t stream, cudaHostFn_t function, void *data),
      cuLaunchHostFunc(stream, function, data))
ENTRY(LAUNCH, cudaStreamAddCallback,
      (cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned flags),
      cuStreamAddCallback(stream, (CUstreamCallback)(void (*)(void))callback, data, flags))
ENTRY(LAUNCH, cudaGraphLaunch, (cudaGraphExec_t graph, cudaStream_t stream),
      cuGraphLaunch(graph, stream))
ENTRY(QUERY, cudaGraphUpload, (cudaGraphExec_t graph, cudaStream_t stream),
      cuGraphUpload(graph, stream))
ENTRY(CREATE, cudaGraphInstantiateWithParams,
      (cudaGraphExec_t * out, cudaGraph_t graph, cudaGraphInstantiateParams *params),
      cuGraphInstantiateWithParams(out, graph, (CUDA_GRAPH_INSTANTIATE_PARAMS *)params))
