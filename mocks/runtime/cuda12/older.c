/* The calls that CUDA 13 changed or dropped, each as the call that took its place. */
#include "call.h"
#include "forward.h"

/* Defines `function` under the name `symbol`. That is a string, since the headers may know the name
 * in another sense, or as a macro. Its body sees the function `target` of CUDA 13, which has the
 * type of `like`, as `current`. */
#define OLDER_AS(function, symbol, like, target, parameters, body)                                 \
    EXPORTED cudaError_t function parameters __asm__(symbol);                                      \
    cudaError_t function parameters                                                                \
    {                                                                                              \
        static __typeof__(like) *known;                                                            \
        __typeof__(like) *current = __atomic_load_n(&known, __ATOMIC_RELAXED);                     \
        if (!current) {                                                                            \
            current = (__typeof__(like) *)lk_current_function(target);                             \
            __atomic_store_n(&known, current, __ATOMIC_RELAXED);                                   \
        }                                                                                          \
        return body;                                                                               \
    }

#define OLDER(symbol, successor, parameters, body)                                                 \
    OLDER_AS(older_##symbol, #symbol, successor, #successor, parameters, body)

/* The same, along with its form for the per-thread default stream. */
#define OLDER_ON_STREAM(symbol, successor, parameters, body)                                       \
    OLDER_AS(older_##symbol, #symbol, successor, #successor, parameters, body)                     \
    OLDER_AS(older_##symbol##_ptsz, #symbol "_ptsz", successor, #successor "_ptsz", parameters,    \
             body)

enum { NEWEST_12 = 12090 };

static cudaError_t own_version(cudaError_t result, int *version)
{
    if (result == cudaSuccess)
        *version = NEWEST_12;
    return result;
}

static struct cudaMemLocation place_of(int device)
{
    if (device == cudaCpuDeviceId)
        return (struct cudaMemLocation){.type = cudaMemLocationTypeHost};
    return (struct cudaMemLocation){.type = cudaMemLocationTypeDevice, .id = device};
}

OLDER(cudaRuntimeGetVersion, cudaRuntimeGetVersion, (int *version),
      own_version(current(version), version))
OLDER_AS(older_properties, "cudaGetDeviceProperties", cudaGetDeviceProperties,
         "cudaGetDeviceProperties_v2", (struct cudaDeviceProp * out, int device),
         current(out, device))
OLDER_ON_STREAM(cudaGetDriverEntryPoint, cudaGetDriverEntryPointByVersion,
                (const char *name, void **function, unsigned long long flags,
                 enum cudaDriverEntryPointQueryResult *status),
                current(name, function, NEWEST_12, flags, status))

OLDER(cudaThreadExit, cudaDeviceReset, (void), current())
OLDER(cudaThreadSynchronize, cudaDeviceSynchronize, (void), current())
OLDER(cudaThreadGetLimit, cudaDeviceGetLimit, (size_t *value, enum cudaLimit id),
      current(value, id))
OLDER(cudaThreadSetLimit, cudaDeviceSetLimit, (enum cudaLimit id, size_t value), current(id, value))
OLDER(cudaThreadGetCacheConfig, cudaDeviceGetCacheConfig, (enum cudaFuncCache * choice),
      current(choice))
OLDER(cudaThreadSetCacheConfig, cudaDeviceSetCacheConfig, (enum cudaFuncCache choice),
      current(choice))

OLDER(cudaMemAdvise, cudaMemAdvise,
      (const void *pointer, size_t bytes, enum cudaMemoryAdvise advice, int device),
      current(pointer, bytes, advice, place_of(device)))
OLDER_ON_STREAM(cudaMemPrefetchAsync, cudaMemPrefetchAsync,
                (const void *pointer, size_t bytes, int device, cudaStream_t stream),
                current(pointer, bytes, place_of(device), 0, stream))
OLDER_ON_STREAM(cudaMemcpyBatchAsync, cudaMemcpyBatchAsync,
                (void **to, const void **from, size_t *sizes, size_t count,
                 struct cudaMemcpyAttributes *attributes, size_t *firsts, size_t attribute_count,
                 const size_t *failed, cudaStream_t stream),
                ((void)failed,
                 current(to, from, sizes, count, attributes, firsts, attribute_count, stream)))
OLDER_ON_STREAM(cudaMemcpy3DBatchAsync, cudaMemcpy3DBatchAsync,
                (size_t count, struct cudaMemcpy3DBatchOp *copies, const size_t *failed,
                 unsigned long long flags, cudaStream_t stream),
                ((void)failed, current(count, copies, flags, stream)))

OLDER_ON_STREAM(cudaStreamGetCaptureInfo, cudaStreamGetCaptureInfo,
                (cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id),
                current(stream, status, id, NULL, NULL, NULL, NULL))
OLDER_ON_STREAM(cudaStreamGetCaptureInfo_v2, cudaStreamGetCaptureInfo,
                (cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id,
                 cudaGraph_t *graph, const cudaGraphNode_t **after, size_t *count),
                current(stream, status, id, graph, after, NULL, count))
OLDER_ON_STREAM(cudaStreamUpdateCaptureDependencies, cudaStreamUpdateCaptureDependencies,
                (cudaStream_t stream, cudaGraphNode_t *after, size_t count, unsigned flags),
                current(stream, after, NULL, count, flags))

OLDER(cudaGraphAddDependencies, cudaGraphAddDependencies,
      (cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count),
      current(graph, from, to, NULL, count))
OLDER(cudaGraphRemoveDependencies, cudaGraphRemoveDependencies,
      (cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count),
      current(graph, from, to, NULL, count))
OLDER(cudaGraphGetEdges, cudaGraphGetEdges,
      (cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, size_t *count),
      current(graph, from, to, NULL, count))
OLDER(cudaGraphNodeGetDependencies, cudaGraphNodeGetDependencies,
      (cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count),
      current(node, nodes, NULL, count))
OLDER(cudaGraphNodeGetDependentNodes, cudaGraphNodeGetDependentNodes,
      (cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count),
      current(node, nodes, NULL, count))
OLDER(cudaGraphAddNode, cudaGraphAddNode,
      (cudaGraphNode_t * added, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
       struct cudaGraphNodeParams *params),
      current(added, graph, after, NULL, count, params))
