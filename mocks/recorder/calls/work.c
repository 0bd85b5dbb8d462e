/* The calls that put work on a stream. */
#include "recorder/calls/calls.h"
#include "recorder/watch.h"

static bool on(lk_api_call *call, CUstream stream, lk_gpu_work work)
{
    call->stream = lk_call_stream(call, stream);
    call->work = work;
    return true;
}

static bool launch_on(lk_api_call *call, CUstream stream, const CUDA_KERNEL_NODE_PARAMS *params,
                      bool cooperative)
{
    call->stream = lk_call_stream(call, stream);
    const bool sound = lk_gpu_describe_launch(params, &call->work);
    call->work.launch.cooperative = cooperative;
    return sound;
}

#define SHAPE(from)                                                                                \
    (from)->gridDimX, (from)->gridDimY, (from)->gridDimZ, (from)->blockDimX, (from)->blockDimY,    \
        (from)->blockDimZ, (from)->sharedMemBytes

static bool launch(lk_api_call *call)
{
    PARAMS(cuLaunchKernel);
    return launch_on(call, p->hStream,
                     &(CUDA_KERNEL_NODE_PARAMS){p->f, SHAPE(p), p->kernelParams, .extra = p->extra},
                     false);
}

static bool launch_cooperative(lk_api_call *call)
{
    PARAMS(cuLaunchCooperativeKernel);
    return launch_on(call, p->hStream,
                     &(CUDA_KERNEL_NODE_PARAMS){p->f, SHAPE(p), .kernelParams = p->kernelParams},
                     true);
}

static bool launch_configured(lk_api_call *call)
{
    PARAMS(cuLaunchKernelEx);
    const CUlaunchConfig *config = p->config;
    bool cooperative = false;
    for (unsigned i = 0; config && config->attrs && i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            cooperative = config->attrs[i].value.cooperative;
    return config && launch_on(call, config->hStream,
                               &(CUDA_KERNEL_NODE_PARAMS){p->f, SHAPE(config), p->kernelParams,
                                                          .extra = p->extra},
                               cooperative);
}

static bool call_host(lk_api_call *call)
{
    PARAMS(cuLaunchHostFunc);
    return on(call, p->hStream, (lk_gpu_work){.type = CU_GRAPH_NODE_TYPE_HOST});
}

static bool record_event(lk_api_call *call)
{
    PARAMS(cuEventRecord);
    return on(call, p->hStream,
              (lk_gpu_work){.type = CU_GRAPH_NODE_TYPE_EVENT_RECORD, .event = p->hEvent});
}

static bool wait_for_event(lk_api_call *call)
{
    PARAMS(cuStreamWaitEvent);
    return on(call, p->hStream,
              (lk_gpu_work){.type = CU_GRAPH_NODE_TYPE_WAIT_EVENT, .event = p->hEvent});
}

/* Defines the handlers of a call and of its "Async" form, which has a stream as well. */
#define TRANSFER(handler, async, is_sound, ...)                                                    \
    static bool handler##_async(lk_api_call *call)                                                 \
    {                                                                                              \
        PARAMS(async);                                                                             \
        return (is_sound) && on(call, p->hStream, (lk_gpu_work){__VA_ARGS__});                     \
    }                                                                                              \
    static bool handler(lk_api_call *call)                                                         \
    {                                                                                              \
        PARAMS(async);                                                                             \
        return (is_sound) && on(call, NULL, (lk_gpu_work){.blocks = true, __VA_ARGS__});           \
    }

#define COPY(...) .type = CU_GRAPH_NODE_TYPE_MEMCPY, .copy = {__VA_ARGS__}
#define FLAT(to, from)                                                                             \
    COPY(.srcMemoryType = CU_MEMORYTYPE_UNIFIED, .dstMemoryType = CU_MEMORYTYPE_UNIFIED,           \
         .srcDevice = p->from, .dstDevice = p->to, .WidthInBytes = p->ByteCount, .Height = 1,      \
         .Depth = 1)
#define END(end)                                                                                   \
    .end##XInBytes = p->pCopy->end##XInBytes, .end##Y = p->pCopy->end##Y,                          \
    .end##MemoryType = p->pCopy->end##MemoryType, .end##Host = p->pCopy->end##Host,                \
    .end##Device = p->pCopy->end##Device, .end##Pitch = p->pCopy->end##Pitch
#define ROWS END(src), END(dst), .WidthInBytes = p->pCopy->WidthInBytes, .Height = p->pCopy->Height
#define BOX                                                                                        \
    COPY(ROWS, .srcZ = p->pCopy->srcZ, .srcHeight = p->pCopy->srcHeight, .dstZ = p->pCopy->dstZ,   \
         .dstHeight = p->pCopy->dstHeight, .Depth = p->pCopy->Depth)
#define FILL(pitch, value, width, height)                                                          \
    .type = CU_GRAPH_NODE_TYPE_MEMSET,                                                             \
    .fill = {p->dstDevice, pitch, p->value, sizeof p->value, width, height}

TRANSFER(copy, cuMemcpyAsync, true, FLAT(dst, src))
TRANSFER(copy_peer, cuMemcpyPeerAsync, true, FLAT(dstDevice, srcDevice))
TRANSFER(copy_rows, cuMemcpy2DAsync_v2, p->pCopy, COPY(ROWS, .Depth = 1))
TRANSFER(copy_box, cuMemcpy3DAsync_v2, p->pCopy, BOX)
TRANSFER(copy_peer_box, cuMemcpy3DPeerAsync, p->pCopy, BOX)
TRANSFER(fill8, cuMemsetD8Async, true, FILL(0, uc, p->N, 1))
TRANSFER(fill16, cuMemsetD16Async, true, FILL(0, us, p->N, 1))
TRANSFER(fill32, cuMemsetD32Async, true, FILL(0, ui, p->N, 1))
TRANSFER(fill_rows8, cuMemsetD2D8Async, true, FILL(p->dstPitch, uc, p->Width, p->Height))
TRANSFER(fill_rows16, cuMemsetD2D16Async, true, FILL(p->dstPitch, us, p->Width, p->Height))
TRANSFER(fill_rows32, cuMemsetD2D32Async, true, FILL(p->dstPitch, ui, p->Width, p->Height))

static void refuse(lk_api_call *call)
{
    (void)call;
    if (lk_recorder.options.record)
        lk_recorder_cannot_judge(
            "a trace from a GPU cannot hold batched copies, CUDA arrays or textures");
}

static void refuse_launch(lk_api_call *call)
{
    (void)call;
    lk_recorder_cannot_judge("the recorder cannot follow cuLaunchGrid and its kin; use "
                             "cuLaunchKernel");
}

/* clang-format off */
#define BOTH(name, handler) {name, .describe = (handler)}, {name "Async", .describe = handler##_async}
/* clang-format on */

const lk_call_handler lk_work_calls[] = {
    {"cuLaunchKernel", .describe = launch},
    {"cuLaunchCooperativeKernel", .describe = launch_cooperative},
    {"cuLaunchKernelEx", .describe = launch_configured},
    {"cuLaunchHostFunc", .describe = call_host},
    {"cuStreamAddCallback", .describe = call_host},
    {"cuEventRecord", .describe = record_event},
    {"cuEventRecordWithFlags", .describe = record_event},
    {"cuStreamWaitEvent", .describe = wait_for_event},
    BOTH("cuMemcpy", copy),
    BOTH("cuMemcpyHtoD", copy),
    BOTH("cuMemcpyDtoH", copy),
    BOTH("cuMemcpyDtoD", copy),
    BOTH("cuMemcpyPeer", copy_peer),
    BOTH("cuMemcpy2D", copy_rows),
    {"cuMemcpy2DUnaligned", .describe = copy_rows},
    BOTH("cuMemcpy3D", copy_box),
    BOTH("cuMemcpy3DPeer", copy_peer_box),
    BOTH("cuMemsetD8", fill8),
    BOTH("cuMemsetD16", fill16),
    BOTH("cuMemsetD32", fill32),
    BOTH("cuMemsetD2D8", fill_rows8),
    BOTH("cuMemsetD2D16", fill_rows16),
    BOTH("cuMemsetD2D32", fill_rows32),
    {"cuLaunch", .after = refuse_launch},
    {"cuLaunchGrid", .after = refuse_launch},
    {"cuLaunchGridAsync", .after = refuse_launch},
    {"cuLaunchCooperativeKernelMultiDevice", .after = refuse_launch},
    {"cuMemcpyBatchAsync", .after = refuse},
    {"cuMemcpy3DBatchAsync", .after = refuse},
    {"cuArrayCreate", .after = refuse},
    {"cuArray3DCreate", .after = refuse},
    {"cuMipmappedArrayCreate", .after = refuse},
    {"cuTexObjectCreate", .after = refuse},
    {0}};
