/* Adding nodes to a graph and changing their parameters. */
#include "channels.h"
#include "describe.h"
#include "registry.h"

/* Where parameters go: into a new node, into a node of a graph, or into an executable graph. */
typedef struct {
    enum { TO_NEW_NODE, TO_NODE, TO_EXEC } kind;
    cudaGraphNode_t *added;
    cudaGraph_t graph;
    const cudaGraphNode_t *after;
    size_t count;
    cudaGraphExec_t exec;
    cudaGraphNode_t node;
} destination;

/* The leading parameters of each family of entry points, and the destination that they name. */
#define NEW_NODE                                                                                   \
    cudaGraphNode_t *added, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count
#define EXEC_NODE cudaGraphExec_t exec, cudaGraphNode_t node
#define INTO_NEW_NODE ((destination){TO_NEW_NODE, added, graph, after, count, NULL, NULL})
#define INTO_NODE ((destination){.kind = TO_NODE, .node = node})
#define INTO_EXEC ((destination){.kind = TO_EXEC, .exec = exec, .node = node})

static CUcontext current_context(void)
{
    CUcontext context = NULL;
    cuCtxGetCurrent(&context);
    return context;
}

static int put_kernel(destination to, const struct cudaKernelNodeParams *kernel)
{
    CUDA_KERNEL_NODE_PARAMS params;
    TRY(lk_runtime_describe_kernel(kernel, &params));
    if (to.kind == TO_NEW_NODE)
        return (int)cuGraphAddKernelNode(to.added, to.graph, to.after, to.count, &params);
    return (int)(to.kind == TO_NODE ? cuGraphKernelNodeSetParams(to.node, &params)
                                    : cuGraphExecKernelNodeSetParams(to.exec, to.node, &params));
}

static int put_copy(destination to, const struct cudaMemcpy3DParms *copy)
{
    CUDA_MEMCPY3D box;
    TRY(lk_runtime_describe_copy(copy, &box));
    if (to.kind == TO_NODE)
        return (int)cuGraphMemcpyNodeSetParams(to.node, &box);
    if (to.kind == TO_EXEC)
        return (int)cuGraphExecMemcpyNodeSetParams(to.exec, to.node, &box, current_context());
    return (int)cuGraphAddMemcpyNode(to.added, to.graph, to.after, to.count, &box,
                                     current_context());
}

static int put_bytes(destination where, void *to, const void *from, size_t bytes,
                     enum cudaMemcpyKind kind)
{
    const struct cudaMemcpy3DParms row = lk_runtime_rows(to, bytes, from, bytes, bytes, 1, kind);
    return put_copy(where, &row);
}

static int put_to_symbol(destination where, const void *symbol, const void *from, size_t bytes,
                         size_t offset, enum cudaMemcpyKind kind)
{
    void *to;
    TRY(lk_runtime_symbol_end(symbol, offset, bytes, kind, true, &to));
    return put_bytes(where, to, from, bytes, kind);
}

static int put_from_symbol(destination where, void *to, const void *symbol, size_t bytes,
                           size_t offset, enum cudaMemcpyKind kind)
{
    void *from;
    TRY(lk_runtime_symbol_end(symbol, offset, bytes, kind, false, &from));
    return put_bytes(where, to, from, bytes, kind);
}

static int put_memset(destination to, const struct cudaMemsetParams *fill)
{
    const CUDA_MEMSET_NODE_PARAMS *params = (const CUDA_MEMSET_NODE_PARAMS *)fill;
    if (to.kind == TO_NODE)
        return (int)cuGraphMemsetNodeSetParams(to.node, params);
    if (to.kind == TO_EXEC)
        return (int)cuGraphExecMemsetNodeSetParams(to.exec, to.node, params, current_context());
    return (int)cuGraphAddMemsetNode(to.added, to.graph, to.after, to.count, params,
                                     current_context());
}

static int put_host(destination to, const struct cudaHostNodeParams *host)
{
    const CUDA_HOST_NODE_PARAMS *params = (const CUDA_HOST_NODE_PARAMS *)host;
    if (to.kind == TO_NEW_NODE)
        return (int)cuGraphAddHostNode(to.added, to.graph, to.after, to.count, params);
    return (int)(to.kind == TO_NODE ? cuGraphHostNodeSetParams(to.node, params)
                                    : cuGraphExecHostNodeSetParams(to.exec, to.node, params));
}

/* The newer form of each kind's parameters begins as the older does. */
static int put_any(destination to, const struct cudaGraphNodeParams *params)
{
    if (!params)
        return cudaErrorInvalidValue;
    switch (params->type) {
    case cudaGraphNodeTypeKernel:
        return put_kernel(to, (const struct cudaKernelNodeParams *)&params->kernel);
    case cudaGraphNodeTypeMemcpy:
        return put_copy(to, &params->memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
        return put_memset(to, (const struct cudaMemsetParams *)&params->memset);
    case cudaGraphNodeTypeHost:
        return put_host(to, (const struct cudaHostNodeParams *)&params->host);
    default:
        break;
    }
    CUgraphNodeParams *same = (CUgraphNodeParams *)params;
    if (to.kind == TO_NEW_NODE)
        return (int)cuGraphAddNode(to.added, to.graph, to.after, NULL, to.count, same);
    return (int)(to.kind == TO_NODE ? cuGraphNodeSetParams(to.node, same)
                                    : cuGraphExecNodeSetParams(to.exec, to.node, same));
}

static int add_any(destination to, const cudaGraphEdgeData *edges,
                   const struct cudaGraphNodeParams *params)
{
    for (size_t i = 0; edges && i < to.count; i++)
        if (edges[i].type || edges[i].from_port || edges[i].to_port)
            return lk_runtime_unsupported("cudaGraphAddNode with programmatic dependencies is not "
                                          "supported by the mock; use plain edges");
    return put_any(to, params);
}

static int get_kernel(cudaGraphNode_t node, struct cudaKernelNodeParams *out)
{
    CUDA_KERNEL_NODE_PARAMS params;
    if (!out)
        return cudaErrorInvalidValue;
    TRY(cuGraphKernelNodeGetParams(node, &params));
    *out = (struct cudaKernelNodeParams){lk_runtime_entry(params.func),
                                         {params.gridDimX, params.gridDimY, params.gridDimZ},
                                         {params.blockDimX, params.blockDimY, params.blockDimZ},
                                         params.sharedMemBytes,
                                         params.kernelParams,
                                         params.extra};
    return cudaSuccess;
}

static int show_array(CUarray array, cudaArray_t *shown, struct cudaPitchedPtr *rows, size_t *x,
                      size_t *texel)
{
    *shown = (cudaArray_t)array;
    *rows = (struct cudaPitchedPtr){0};
    TRY(lk_runtime_texel_bytes(*shown, texel, NULL));
    *x /= *texel;
    return cudaSuccess;
}

static int get_copy(cudaGraphNode_t node, struct cudaMemcpy3DParms *out)
{
    static const enum cudaMemcpyKind kinds[2][2] = {
        {cudaMemcpyDeviceToDevice, cudaMemcpyDeviceToHost},
        {cudaMemcpyHostToDevice, cudaMemcpyHostToHost}};
    CUDA_MEMCPY3D box;
    if (!out)
        return cudaErrorInvalidValue;
    TRY(cuGraphMemcpyNodeGetParams(node, &box));
    const bool from_host = box.srcMemoryType == CU_MEMORYTYPE_HOST;
    const bool to_host = box.dstMemoryType == CU_MEMORYTYPE_HOST;
    const bool unified =
        box.srcMemoryType == CU_MEMORYTYPE_UNIFIED || box.dstMemoryType == CU_MEMORYTYPE_UNIFIED;
    *out = (struct cudaMemcpy3DParms){
        .srcPos = {box.srcXInBytes, box.srcY, box.srcZ},
        .srcPtr = {from_host ? (void *)box.srcHost : (void *)box.srcDevice, box.srcPitch,
                   box.WidthInBytes, box.srcHeight},
        .dstPos = {box.dstXInBytes, box.dstY, box.dstZ},
        .dstPtr = {to_host ? box.dstHost : (void *)box.dstDevice, box.dstPitch, box.WidthInBytes,
                   box.dstHeight},
        .extent = {box.WidthInBytes, box.Height, box.Depth},
        .kind = unified ? cudaMemcpyDefault : kinds[from_host][to_host]};
    size_t texel = 1;
    if (box.srcMemoryType == CU_MEMORYTYPE_ARRAY)
        TRY(show_array(box.srcArray, &out->srcArray, &out->srcPtr, &out->srcPos.x, &texel));
    if (box.dstMemoryType == CU_MEMORYTYPE_ARRAY)
        TRY(show_array(box.dstArray, &out->dstArray, &out->dstPtr, &out->dstPos.x, &texel));
    out->extent.width /= texel;
    return cudaSuccess;
}

/* Defines the three entry points that put one kind of parameters, given after `put` as a list of
 * declarations and a list of their names. */
#define LIST(...) __VA_ARGS__
#define NODE_ENTRIES(add, set, set_in_exec, put, declarations, names)                              \
    ENTRY(CREATE, add, (NEW_NODE, LIST declarations), put(INTO_NEW_NODE, LIST names))              \
    ENTRY(QUERY, set, (cudaGraphNode_t node, LIST declarations), put(INTO_NODE, LIST names))       \
    ENTRY(QUERY, set_in_exec, (EXEC_NODE, LIST declarations), put(INTO_EXEC, LIST names))

NODE_ENTRIES(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams,
             put_kernel, (const struct cudaKernelNodeParams *kernel), (kernel))
NODE_ENTRIES(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams,
             put_copy, (const struct cudaMemcpy3DParms *copy), (copy))
NODE_ENTRIES(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D,
             cudaGraphExecMemcpyNodeSetParams1D, put_bytes,
             (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind),
             (to, from, bytes, kind))
NODE_ENTRIES(cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol,
             cudaGraphExecMemcpyNodeSetParamsToSymbol, put_to_symbol,
             (const void *symbol, const void *from, size_t bytes, size_t offset,
              enum cudaMemcpyKind kind),
             (symbol, from, bytes, offset, kind))
NODE_ENTRIES(cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol,
             cudaGraphExecMemcpyNodeSetParamsFromSymbol, put_from_symbol,
             (void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
             (to, symbol, bytes, offset, kind))
NODE_ENTRIES(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams,
             put_memset, (const struct cudaMemsetParams *fill), (fill))
NODE_ENTRIES(cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams,
             put_host, (const struct cudaHostNodeParams *host), (host))

ENTRY(CREATE, cudaGraphAddNode,
      (cudaGraphNode_t * added, cudaGraph_t graph, const cudaGraphNode_t *after,
       const cudaGraphEdgeData *edges, size_t count, struct cudaGraphNodeParams *params),
      add_any(INTO_NEW_NODE, edges, params))
ENTRY(QUERY, cudaGraphNodeSetParams, (cudaGraphNode_t node, struct cudaGraphNodeParams *params),
      put_any(INTO_NODE, params))
ENTRY(QUERY, cudaGraphExecNodeSetParams, (EXEC_NODE, struct cudaGraphNodeParams *params),
      put_any(INTO_EXEC, params))

ENTRY(CREATE, cudaGraphAddEmptyNode, (NEW_NODE), cuGraphAddEmptyNode(added, graph, after, count))
ENTRY(CREATE, cudaGraphAddChildGraphNode, (NEW_NODE, cudaGraph_t child),
      cuGraphAddChildGraphNode(added, graph, after, count, child))
ENTRY(CREATE, cudaGraphAddEventRecordNode, (NEW_NODE, cudaEvent_t event),
      cuGraphAddEventRecordNode(added, graph, after, count, event))
ENTRY(CREATE, cudaGraphAddEventWaitNode, (NEW_NODE, cudaEvent_t event),
      cuGraphAddEventWaitNode(added, graph, after, count, event))
ENTRY(ALLOC, cudaGraphAddMemAllocNode, (NEW_NODE, struct cudaMemAllocNodeParams *params),
      cuGraphAddMemAllocNode(added, graph, after, count, (CUDA_MEM_ALLOC_NODE_PARAMS *)params))
ENTRY(RELEASE, cudaGraphAddMemFreeNode, (NEW_NODE, void *pointer),
      cuGraphAddMemFreeNode(added, graph, after, count, address_of(pointer)))

ENTRY(QUERY, cudaGraphEventRecordNodeSetEvent, (cudaGraphNode_t node, cudaEvent_t event),
      cuGraphEventRecordNodeSetEvent(node, event))
ENTRY(QUERY, cudaGraphEventWaitNodeSetEvent, (cudaGraphNode_t node, cudaEvent_t event),
      cuGraphEventWaitNodeSetEvent(node, event))
ENTRY(QUERY, cudaGraphExecEventRecordNodeSetEvent, (EXEC_NODE, cudaEvent_t event),
      cuGraphExecEventRecordNodeSetEvent(exec, node, event))
ENTRY(QUERY, cudaGraphExecEventWaitNodeSetEvent, (EXEC_NODE, cudaEvent_t event),
      cuGraphExecEventWaitNodeSetEvent(exec, node, event))
ENTRY(QUERY, cudaGraphExecChildGraphNodeSetParams, (EXEC_NODE, cudaGraph_t child),
      cuGraphExecChildGraphNodeSetParams(exec, node, child))

ENTRY(QUERY, cudaGraphKernelNodeGetParams, (cudaGraphNode_t node, struct cudaKernelNodeParams *out),
      get_kernel(node, out))
ENTRY(QUERY, cudaGraphMemcpyNodeGetParams, (cudaGraphNode_t node, struct cudaMemcpy3DParms *out),
      get_copy(node, out))
ENTRY(QUERY, cudaGraphMemsetNodeGetParams, (cudaGraphNode_t node, struct cudaMemsetParams *out),
      cuGraphMemsetNodeGetParams(node, (CUDA_MEMSET_NODE_PARAMS *)out))
ENTRY(QUERY, cudaGraphHostNodeGetParams, (cudaGraphNode_t node, struct cudaHostNodeParams *out),
      cuGraphHostNodeGetParams(node, (CUDA_HOST_NODE_PARAMS *)out))
ENTRY(QUERY, cudaGraphMemAllocNodeGetParams,
      (cudaGraphNode_t node, struct cudaMemAllocNodeParams *out),
      cuGraphMemAllocNodeGetParams(node, (CUDA_MEM_ALLOC_NODE_PARAMS *)out))
ENTRY(QUERY, cudaGraphMemFreeNodeGetParams, (cudaGraphNode_t node, void *pointer),
      cuGraphMemFreeNodeGetParams(node, pointer))
ENTRY(QUERY, cudaGraphEventRecordNodeGetEvent, (cudaGraphNode_t node, cudaEvent_t *event),
      cuGraphEventRecordNodeGetEvent(node, event))
ENTRY(QUERY, cudaGraphEventWaitNodeGetEvent, (cudaGraphNode_t node, cudaEvent_t *event),
      cuGraphEventWaitNodeGetEvent(node, event))
ENTRY(QUERY, cudaGraphChildGraphNodeGetGraph, (cudaGraphNode_t node, cudaGraph_t *child),
      cuGraphChildGraphNodeGetGraph(node, child))
