/* Calls on a stream that exists: order, capture, attributes and stream-ordered memory. */
#include "call.h"

static int allocate_in_order(void **pointer, size_t bytes, const cudaMemPool_t *pool,
                             cudaStream_t stream)
{
    if (!pointer)
        return cudaErrorInvalidValue;
    *pointer = NULL;
    CUdeviceptr *d_pointer = (CUdeviceptr *)pointer;
    return (int)(pool ? cuMemAllocFromPoolAsync(d_pointer, bytes, *pool, stream)
                      : cuMemAllocAsync(d_pointer, bytes, stream));
}

static unsigned own_version(void)
{
    int version = 0;
    cuDriverGetVersion(&version);
    return (unsigned)version;
}

static int find_entry_point(const char *name, void **function, unsigned version,
                            unsigned long long flags, enum cudaDriverEntryPointQueryResult *status)
{
    if (flags == cudaEnableDefault)
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
        flags = cudaEnablePerThreadDefaultStream;
#else
        flags = cudaEnableLegacyStream;
#endif
    return (int)cuGetProcAddress(name, function, (int)version, flags,
                                 (CUdriverProcAddressQueryResult *)status);
}

ENTRY(SYNC, cudaStreamSynchronize, (cudaStream_t stream), cuStreamSynchronize(stream))
ENTRY(QUERY, cudaStreamQuery, (cudaStream_t stream), cuStreamQuery(stream))
ENTRY(SYNC, cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
      cuStreamWaitEvent(stream, event, flags))
ENTRY(SYNC, cudaEventRecord, (cudaEvent_t event, cudaStream_t stream), cuEventRecord(event, stream))
ENTRY(SYNC, cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream, unsigned flags),
      cuEventRecordWithFlags(event, stream, flags))

ENTRY(QUERY, cudaStreamGetDevice, (cudaStream_t stream, int *device),
      cuStreamGetDevice(stream, device))
ENTRY(QUERY, cudaStreamGetFlags, (cudaStream_t stream, unsigned *flags),
      cuStreamGetFlags(stream, flags))
ENTRY(QUERY, cudaStreamGetId, (cudaStream_t stream, unsigned long long *id),
      cuStreamGetId(stream, id))
ENTRY(QUERY, cudaStreamGetPriority, (cudaStream_t stream, int *priority),
      cuStreamGetPriority(stream, priority))
ENTRY(QUERY, cudaStreamCopyAttributes, (cudaStream_t to, cudaStream_t from),
      cuStreamCopyAttributes(to, from))
ENTRY(QUERY, cudaStreamGetAttribute,
      (cudaStream_t stream, cudaStreamAttrID id, cudaStreamAttrValue *value),
      cuStreamGetAttribute(stream, (CUstreamAttrID)id, (CUstreamAttrValue *)value))
ENTRY(QUERY, cudaStreamSetAttribute,
      (cudaStream_t stream, cudaStreamAttrID id, const cudaStreamAttrValue *value),
      cuStreamSetAttribute(stream, (CUstreamAttrID)id, (const CUstreamAttrValue *)value))

ENTRY(CREATE, cudaStreamBeginCapture, (cudaStream_t stream, enum cudaStreamCaptureMode mode),
      cuStreamBeginCapture(stream, (CUstreamCaptureMode)mode))
ENTRY(CREATE, cudaStreamBeginCaptureToGraph,
      (cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t *after,
       const cudaGraphEdgeData *edges, size_t count, enum cudaStreamCaptureMode mode),
      cuStreamBeginCaptureToGraph(stream, graph, after, (const CUgraphEdgeData *)edges, count,
                                  (CUstreamCaptureMode)mode))
/* Never failed: a capture that cannot be ended could not be cleaned up either. */
ENTRY(QUERY, cudaStreamEndCapture, (cudaStream_t stream, cudaGraph_t *graph),
      cuStreamEndCapture(stream, graph))
ENTRY(QUERY, cudaStreamIsCapturing, (cudaStream_t stream, enum cudaStreamCaptureStatus *status),
      cuStreamIsCapturing(stream, (CUstreamCaptureStatus *)status))
ENTRY(QUERY, cudaStreamGetCaptureInfo,
      (cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id,
       cudaGraph_t *graph, const cudaGraphNode_t **after, const cudaGraphEdgeData **edges,
       size_t *count),
      cuStreamGetCaptureInfo(stream, (CUstreamCaptureStatus *)status, (cuuint64_t *)id, graph,
                             after, (const CUgraphEdgeData **)edges, count))
ENTRY(QUERY, cudaStreamUpdateCaptureDependencies,
      (cudaStream_t stream, cudaGraphNode_t *after, const cudaGraphEdgeData *edges, size_t count,
       unsigned flags),
      cuStreamUpdateCaptureDependencies(stream, after, (const CUgraphEdgeData *)edges, count,
                                        flags))

ENTRY(ALLOC, cudaMallocAsync, (void **pointer, size_t bytes, cudaStream_t stream),
      allocate_in_order(pointer, bytes, NULL, stream))
ENTRY(ALLOC, cudaMallocFromPoolAsync,
      (void **pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream),
      allocate_in_order(pointer, bytes, &pool, stream))
ENTRY(RELEASE, cudaFreeAsync, (void *pointer, cudaStream_t stream),
      pointer ? cuMemFreeAsync(address_of(pointer), stream) : CUDA_SUCCESS)
ENTRY(QUERY, cudaStreamAttachMemAsync,
      (cudaStream_t stream, void *pointer, size_t bytes, unsigned flags),
      cuStreamAttachMemAsync(stream, address_of(pointer), bytes, flags))
ENTRY(QUERY, cudaMemPrefetchAsync,
      (const void *pointer, size_t bytes, struct cudaMemLocation place, unsigned flags,
       cudaStream_t stream),
      cuMemPrefetchAsync(address_of(pointer), bytes, location_of(place), flags, stream))

DEVICE_ENTRY(cudaGetDriverEntryPoint,
             (const char *name, void **function, unsigned long long flags,
              enum cudaDriverEntryPointQueryResult *status),
             find_entry_point(name, function, own_version(), flags, status))
DEVICE_ENTRY(cudaGetDriverEntryPointByVersion,
             (const char *name, void **function, unsigned version, unsigned long long flags,
              enum cudaDriverEntryPointQueryResult *status),
             find_entry_point(name, function, version, flags, status))
