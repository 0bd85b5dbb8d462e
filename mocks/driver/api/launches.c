/* Launches of kernels and host functions. */
#include "driver/api/enter.h"
#include "driver/api/launch_attributes.h"
#include "driver/work/queue.h"

static CUresult submit_launch(const CUDA_KERNEL_NODE_PARAMS *params, lk_launch manner,
                              CUstream handle)
{
    lk_stream *stream = NULL;
    lk_work work;
    LK_CHECK(lk_stream_find(handle, &stream));
    LK_CHECK(lk_launch_describe(stream->object.context, params, manner.cooperative, stream->capture,
                                &work));
    work.launch.starts_early = manner.starts_early;
    work.launch.priority = manner.priority;
    LK_CHECK(lk_submit(stream, &work));
    return lk_driver.launches.block && !stream->capture ? lk_stream_wait(stream) : CUDA_SUCCESS;
}

/* Without LK_ENTER, because a failure that was injected must be seen here too. The runtime follows
 * its own launches, through the last error. */
static CUresult launch(const char *call, const CUDA_KERNEL_NODE_PARAMS *params, bool cooperative,
                       CUstream stream)
{
    CUresult result = lk_call_begin(call, LK_CALL_LAUNCH, LK_NEEDS_INIT);
    if (result == CUDA_SUCCESS)
        result = submit_launch(params, (lk_launch){.cooperative = cooperative}, stream);
    if (result != CUDA_SUCCESS && lk_call.depth == 1)
        lk_launch_missed(params);
    return (CUresult)lockstep_mock_leave((int)lk_refuse(result));
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **values, void **extra)
{
    const CUDA_KERNEL_NODE_PARAMS params = {function, grid_x,  grid_y,  grid_z,
                                            block_x,  block_y, block_z, shared_bytes,
                                            values,   extra,   NULL,    NULL};
    return launch(__func__, &params, false, stream);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void **values)
{
    const CUDA_KERNEL_NODE_PARAMS params = {function, grid_x,  grid_y,  grid_z,
                                            block_x,  block_y, block_z, shared_bytes,
                                            values,   NULL,    NULL,    NULL};
    return launch(__func__, &params, true, stream);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **values,
                          void **extra)
{
    LK_ENTER(LK_CALL_LAUNCH, LK_NEEDS_INIT);
    LK_VALID(config && (config->attrs || config->numAttrs == 0));
    lk_launch manner = {0};
    for (unsigned i = 0; i < config->numAttrs; i++)
        LK_CHECK(lk_launch_take_attribute(&manner, config->attrs[i].id, &config->attrs[i].value));
    const CUDA_KERNEL_NODE_PARAMS params = {function,
                                            config->gridDimX,
                                            config->gridDimY,
                                            config->gridDimZ,
                                            config->blockDimX,
                                            config->blockDimY,
                                            config->blockDimZ,
                                            config->sharedMemBytes,
                                            values,
                                            extra,
                                            NULL,
                                            NULL};
    return submit_launch(&params, manner, config->hStream);
}

static CUresult submit_host_call(CUstream handle, lk_host_call call)
{
    lk_stream *stream = NULL;
    LK_CHECK(lk_stream_find(handle, &stream));
    LK_VALID(call.plain.fn || call.callback);
    if (call.callback) /* which cannot be captured */
        LK_CHECK(lk_stream_advance(stream));
    return lk_submit(
        stream, &(lk_work){.type = CU_GRAPH_NODE_TYPE_HOST, .call = lk_call.name, .host = call});
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data)
{
    LK_ENTER(LK_CALL_LAUNCH, LK_NEEDS_INIT);
    return submit_host_call(stream, (lk_host_call){.plain = {function, data}});
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void *data, unsigned flags)
{
    LK_ENTER(LK_CALL_LAUNCH, LK_NEEDS_INIT);
    LK_VALID(flags == 0);
    return submit_host_call(stream, (lk_host_call){{NULL, data}, callback, stream});
}
