/* Streams and their capture. */
#include "driver/api/enter.h"
#include "driver/state/capture.h"
#include "driver/state/device.h"
#include "driver/state/pool.h"
#include "driver/state/record.h"
#include "driver/state/shutdown.h"
#include "driver/work/queue.h"

/* Opens a call on the stream `handle`, and declares `stream`. */
#define ENTER_STREAM(type)                                                                         \
    LK_ENTER(type, LK_NEEDS_INIT);                                                                 \
    lk_stream *stream = NULL;                                                                      \
    LK_CHECK(lk_stream_find(handle, &stream))

CUresult cuStreamCreateWithPriority(CUstream *out, unsigned flags, int priority)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    LK_VALID(out && flags <= CU_STREAM_NON_BLOCKING);
    lk_stream *stream = lk_stream_create(lk_context_current(), flags);
    stream->priority = priority > 0                      ? 0
                       : priority < LK_GREATEST_PRIORITY ? LK_GREATEST_PRIORITY
                                                         : priority;
    lk_object_hand_over(&stream->object);
    *out = stream->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *out, unsigned flags)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    return cuStreamCreateWithPriority(out, flags, 0);
}

CUresult cuStreamDestroy_v2(CUstream handle)
{
    ENTER_STREAM(LK_CALL_RELEASE);
    LK_REQUIRE(stream->object.handle == handle, CUDA_ERROR_INVALID_HANDLE);
    lk_object_release(&stream->object);
    return lk_shutdown_check();
}

CUresult cuStreamSynchronize(CUstream handle)
{
    ENTER_STREAM(LK_CALL_SYNC);
    const int number = lk_stream_number(stream);
    LK_CHECK(lk_capture_check_outside(stream));
    LK_CHECK(lk_capture_check_unsafe());
    LK_CHECK(lk_stream_wait(stream));
    lk_pools_release();
    lk_record_order(LK_OP_SYNC, number, 0);
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream handle)
{
    ENTER_STREAM(LK_CALL_QUERY);
    LK_CHECK(lk_capture_check_outside(stream));
    LK_CHECK(lk_capture_check_unsafe());
    const lk_vclock *clock = lk_stream_end(stream);
    const bool is_news = lk_vclock_pending(clock);
    LK_CHECK(lk_host_poll(stream->object.context, clock, &stream->polls));
    if (is_news)
        lk_record_order(LK_OP_SYNC, lk_stream_number(stream), 0);
    return CUDA_SUCCESS;
}

CUresult cuStreamGetFlags(CUstream handle, unsigned *flags)
{
    ENTER_STREAM(LK_CALL_QUERY);
    LK_VALID(flags);
    *flags = stream->flags;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetPriority(CUstream handle, int *priority)
{
    ENTER_STREAM(LK_CALL_QUERY);
    LK_VALID(priority);
    *priority = stream->priority;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetId(CUstream handle, unsigned long long *id)
{
    ENTER_STREAM(LK_CALL_QUERY);
    LK_VALID(id);
    *id = stream->id;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetDevice(CUstream handle, CUdevice *device)
{
    ENTER_STREAM(LK_CALL_QUERY);
    LK_VALID(device);
    *device = stream->object.context->device;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx_v2(CUstream handle, CUcontext *context, CUgreenCtx *green)
{
    ENTER_STREAM(LK_CALL_QUERY);
    LK_VALID(context);
    *context = stream->object.context->object.handle;
    if (green)
        *green = NULL;
    return CUDA_SUCCESS;
}

/* Attributes are hints, which are kept only to be read back. */
CUresult cuStreamSetAttribute(CUstream handle, CUstreamAttrID attribute,
                              const CUstreamAttrValue *value)
{
    ENTER_STREAM(LK_CALL_QUERY);
    LK_VALID(value && attribute < CU_LAUNCH_ATTRIBUTE_MAX);
    stream->attributes[attribute] = *value;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetAttribute(CUstream handle, CUstreamAttrID attribute, CUstreamAttrValue *value)
{
    ENTER_STREAM(LK_CALL_QUERY);
    LK_VALID(value && attribute < CU_LAUNCH_ATTRIBUTE_MAX);
    *value = stream->attributes[attribute];
    if (attribute == CU_LAUNCH_ATTRIBUTE_PRIORITY)
        value->priority = stream->priority;
    return CUDA_SUCCESS;
}

CUresult cuStreamCopyAttributes(CUstream handle, CUstream source_handle)
{
    ENTER_STREAM(LK_CALL_QUERY);
    lk_stream *source = NULL;
    LK_CHECK(lk_stream_find(source_handle, &source));
    memmove(stream->attributes, source->attributes, sizeof stream->attributes);
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode)
{
    ENTER_STREAM(LK_CALL_CREATE);
    return lk_capture_begin(stream, mode, NULL);
}

CUresult cuStreamBeginCaptureToGraph(CUstream handle, CUgraph graph_handle,
                                     const CUgraphNode *before, const CUgraphEdgeData *edges,
                                     size_t count, CUstreamCaptureMode mode)
{
    ENTER_STREAM(LK_CALL_CREATE);
    lk_graph_object *graph = NULL;
    LK_CHECK(lk_graph_find(graph_handle, LK_GRAPH, &graph));
    if (!graph->object.number && lk_capture_uses(graph))
        return lk_refuse_unsupported("a graph that is still being captured");
    LK_CHECK(lk_graph_check_nodes(graph, before, count));
    LK_CHECK(lk_graph_check_edges(edges, count));
    LK_CHECK(lk_capture_begin(stream, mode, graph));
    lk_capture_extend(stream, before, count);
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph)
{
    ENTER_STREAM(LK_CALL_CREATE);
    return lk_capture_end(stream, graph);
}

CUresult cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **nodes,
                                   const CUgraphEdgeData **edges, size_t *count)
{
    ENTER_STREAM(LK_CALL_QUERY);
    LK_VALID(status);
    LK_REQUIRE(!lk_capture_blocks_legacy(stream), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    const lk_capture *capture = stream->capture;
    *status = !capture           ? CU_STREAM_CAPTURE_STATUS_NONE
              : capture->invalid ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                 : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return CUDA_SUCCESS;
    if (id)
        *id = capture->id;
    if (graph)
        *graph = capture->graph->object.handle;
    if (nodes)
        *nodes = stream->frontier.items;
    if (edges) {
        free(stream->plain_edges);
        *edges = stream->plain_edges = lk_zeroed(stream->frontier.count * sizeof **edges);
    }
    if (count)
        *count = stream->frontier.count;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    return cuStreamGetCaptureInfo_v3(stream, status, NULL, NULL, NULL, NULL, NULL);
}

CUresult cuStreamUpdateCaptureDependencies_v2(CUstream handle, CUgraphNode *nodes,
                                              const CUgraphEdgeData *edges, size_t count,
                                              unsigned flags)
{
    ENTER_STREAM(LK_CALL_QUERY);
    LK_REQUIRE(stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    LK_VALID(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    LK_CHECK(lk_graph_check_nodes(stream->capture->graph, nodes, count));
    LK_CHECK(lk_graph_check_edges(edges, count));
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES)
        stream->frontier.count = 0;
    lk_capture_extend(stream, nodes, count);
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_VALID(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    *mode = lk_capture_exchange_mode(*mode);
    return CUDA_SUCCESS;
}
