/* What nodes do. Every typed call is put in terms of CUgraphNodeParams. */
#include "driver/api/conditions.h"
#include "driver/api/enter.h"
#include "driver/state/graph.h"
#include "driver/state/library.h"
#include "driver/state/pool.h"
#include "driver/work/graph_update.h"
#include "driver/work/queue.h"

_Static_assert(sizeof(CUDA_KERNEL_NODE_PARAMS) == sizeof(CUDA_KERNEL_NODE_PARAMS_v3),
               "same members");

static CUresult describe_kernel(const CUDA_KERNEL_NODE_PARAMS_v3 *given, lk_work *out)
{
    CUDA_KERNEL_NODE_PARAMS params;
    memcpy(&params, given, sizeof params);
    lk_context *context = NULL;
    if (!params.func && params.ctx)
        LK_CHECK(lk_context_find(params.ctx, &context));
    LK_VALID(params.func || params.kern);
    return lk_launch_describe(context, &params, false, NULL, out);
}

static CUresult describe_child(const CUDA_CHILD_GRAPH_NODE_PARAMS *params, lk_graph_object **child)
{
    LK_CHECK(lk_graph_find(params->graph, LK_GRAPH, child));
    if (params->ownership != CU_GRAPH_CHILD_GRAPH_OWNERSHIP_CLONE)
        return lk_refuse_unsupported("a child graph that is moved");
    if (lk_graph_depth(*child) >= LK_MAX_GRAPH_DEPTH)
        return lk_refuse_unsupported("child graphs more than 64 deep");
    LK_REQUIRE(!lk_graph_owns_memory(*child), CUDA_ERROR_NOT_SUPPORTED);
    return CUDA_SUCCESS;
}

static CUresult describe(CUgraphNodeParams *params, lk_work *out, lk_graph_object **child)
{
    const CUDA_MEMSET_NODE_PARAMS_v2 *fill = &params->memset;
    *out = (lk_work){.type = params->type, .call = lk_call.name};
    switch (params->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return describe_kernel(&params->kernel, out);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        LK_CHECK(lk_copy_describe(&params->memcpy.copyParams, out));
        lk_copy_keep_addresses(out);
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return lk_fill_describe(&(CUDA_MEMSET_NODE_PARAMS){fill->dst, fill->pitch, fill->value,
                                                           fill->elementSize, fill->width,
                                                           fill->height},
                                NULL, out);
    case CU_GRAPH_NODE_TYPE_HOST:
        out->host.plain = (CUDA_HOST_NODE_PARAMS){params->host.fn, params->host.userData};
        LK_VALID(params->host.fn);
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return describe_child(&params->graph, child);
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        out->event = params->eventRecord.event;
        LK_VALID(lk_object_find(out->event, LK_EVENT));
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        LK_CHECK(lk_graph_alloc_describe(lk_context_current(), params->alloc.bytesize, out));
        params->alloc.dptr = out->address;
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return lk_graph_free_describe(params->free.dptr, out);
    default:
        return lk_refuse_unsupported("semaphore or batch nodes, or a change to a conditional one");
    }
}

CUresult cuGraphAddNode_v2(CUgraphNode *out, CUgraph handle, const CUgraphNode *before,
                           const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *params)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    lk_graph_object *graph = NULL;
    lk_graph_object *child = NULL;
    lk_work work;
    LK_VALID(out && params);
    LK_CHECK(lk_graph_find(handle, LK_GRAPH, &graph));
    LK_CHECK(lk_graph_check_nodes(graph, before, count));
    LK_CHECK(lk_graph_check_edges(edges, count));
    if (params->type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
        return lk_condition_add_node(graph, before, count, &params->conditional, out);
    LK_CHECK(describe(params, &work, &child));
    LK_VALID(child != graph);
    if (work.type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
        lk_buffer *freed = lk_buffer_at(work.address);
        LK_VALID(freed->freeing_graph != handle);
        freed->freeing_graph = handle;
    }
    lk_node *node = lk_graph_add(graph, &work, before, count);
    if (child)
        lk_node_set_child(node, child);
    *out = node->object.handle;
    return CUDA_SUCCESS;
}

static CUresult update_child(lk_node *node, const lk_graph_object *child)
{
    lk_graph_object *update = lk_graph_clone(child, LK_GRAPH, NULL);
    CUgraphNode culprit = NULL;
    const bool fits = lk_graph_sort(update) && lk_graph_compare(node->child, update, &culprit) ==
                                                   CU_GRAPH_EXEC_UPDATE_SUCCESS;
    lk_graph_destroy(fits ? node->child : update);
    LK_REQUIRE(fits, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    node->child = update;
    return CUDA_SUCCESS;
}

static CUresult change(lk_node *node, CUgraphNodeParams *params)
{
    lk_graph_object *child = NULL;
    lk_work work;
    LK_VALID(node && params && params->type == node->work.type &&
             params->type != CU_GRAPH_NODE_TYPE_MEM_ALLOC &&
             params->type != CU_GRAPH_NODE_TYPE_MEM_FREE);
    LK_CHECK(describe(params, &work, &child));
    LK_VALID(node->graph->object.kind != LK_GRAPH_EXEC ||
             lk_transfer_may_change(&node->work, &work));
    if (child && node->graph->object.kind == LK_GRAPH_EXEC)
        return update_child(node, child);
    if (params->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        work.launch.cooperative = node->work.launch.cooperative;
        work.launch.priority = node->work.launch.priority;
        work.launch.starts_early = node->work.launch.starts_early;
    }
    lk_node_set_work(node, &work);
    if (child)
        lk_node_set_child(node, child);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams *params)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    return change(lk_object_find(node, LK_NODE), params);
}

CUresult cuGraphExecNodeSetParams(CUgraphExec handle, CUgraphNode original,
                                  CUgraphNodeParams *params)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    lk_graph_object *exec = NULL;
    LK_CHECK(lk_graph_find(handle, LK_GRAPH_EXEC, &exec));
    return change(lk_graph_counterpart(exec, original), params);
}

/* Each of these fills `general` and returns it, or NULL for a null argument. */
static CUgraphNodeParams *wrap(CUgraphNodeParams *general, CUgraphNodeType type, size_t offset,
                               const void *params, size_t bytes)
{
    if (!params)
        return NULL;
    general->type = type;
    memcpy((char *)general + offset, params, bytes);
    return general;
}

/* The typed parameters `pointer`, which begin as `member` does, as a CUgraphNodeParams *. */
#define AS(kind, member, pointer)                                                                  \
    wrap(&(CUgraphNodeParams){.reserved2 = 0}, CU_GRAPH_NODE_TYPE_##kind,                          \
         offsetof(CUgraphNodeParams, member), (const void *)(pointer),                             \
         sizeof(__typeof__(*(pointer))))

#define ADD(name, params, ...)                                                                     \
    CUresult name(CUgraphNode *out, CUgraph graph, const CUgraphNode *before, size_t count,        \
                  __VA_ARGS__)                                                                     \
    {                                                                                              \
        LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);                                                   \
        return cuGraphAddNode_v2(out, graph, before, NULL, count, params);                         \
    }

#define SET(name, params, ...)                                                                     \
    CUresult name(CUgraphNode node, __VA_ARGS__)                                                   \
    {                                                                                              \
        LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);                                                   \
        return cuGraphNodeSetParams(node, params);                                                 \
    }

#define SET_IN_EXEC(name, params, ...)                                                             \
    CUresult name(CUgraphExec exec, CUgraphNode node, __VA_ARGS__)                                 \
    {                                                                                              \
        LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);                                                   \
        return cuGraphExecNodeSetParams(exec, node, params);                                       \
    }

/* Memory is one address space, so a node's context makes no difference. */
#define ANY_CONTEXT __attribute__((unused)) CUcontext context

/* clang-format off */
ADD(cuGraphAddKernelNode_v2, AS(KERNEL, kernel, p), const CUDA_KERNEL_NODE_PARAMS *p)
SET(cuGraphKernelNodeSetParams_v2, AS(KERNEL, kernel, p), const CUDA_KERNEL_NODE_PARAMS *p)
SET_IN_EXEC(cuGraphExecKernelNodeSetParams_v2, AS(KERNEL, kernel, p),
            const CUDA_KERNEL_NODE_PARAMS *p)
ADD(cuGraphAddMemcpyNode, AS(MEMCPY, memcpy.copyParams, p), const CUDA_MEMCPY3D *p, ANY_CONTEXT)
SET(cuGraphMemcpyNodeSetParams, AS(MEMCPY, memcpy.copyParams, p), const CUDA_MEMCPY3D *p)
SET_IN_EXEC(cuGraphExecMemcpyNodeSetParams, AS(MEMCPY, memcpy.copyParams, p),
            const CUDA_MEMCPY3D *p, ANY_CONTEXT)
ADD(cuGraphAddMemsetNode, AS(MEMSET, memset, p), const CUDA_MEMSET_NODE_PARAMS *p, ANY_CONTEXT)
SET(cuGraphMemsetNodeSetParams, AS(MEMSET, memset, p), const CUDA_MEMSET_NODE_PARAMS *p)
SET_IN_EXEC(cuGraphExecMemsetNodeSetParams, AS(MEMSET, memset, p),
            const CUDA_MEMSET_NODE_PARAMS *p, ANY_CONTEXT)
ADD(cuGraphAddHostNode, AS(HOST, host, p), const CUDA_HOST_NODE_PARAMS *p)
SET(cuGraphHostNodeSetParams, AS(HOST, host, p), const CUDA_HOST_NODE_PARAMS *p)
SET_IN_EXEC(cuGraphExecHostNodeSetParams, AS(HOST, host, p), const CUDA_HOST_NODE_PARAMS *p)
ADD(cuGraphAddChildGraphNode, AS(GRAPH, graph, &child), CUgraph child)
SET_IN_EXEC(cuGraphExecChildGraphNodeSetParams, AS(GRAPH, graph, &child), CUgraph child)
ADD(cuGraphAddEventRecordNode, AS(EVENT_RECORD, eventRecord, &event), CUevent event)
SET(cuGraphEventRecordNodeSetEvent, AS(EVENT_RECORD, eventRecord, &event), CUevent event)
SET_IN_EXEC(cuGraphExecEventRecordNodeSetEvent, AS(EVENT_RECORD, eventRecord, &event),
            CUevent event)
ADD(cuGraphAddEventWaitNode, AS(WAIT_EVENT, eventWait, &event), CUevent event)
SET(cuGraphEventWaitNodeSetEvent, AS(WAIT_EVENT, eventWait, &event), CUevent event)
SET_IN_EXEC(cuGraphExecEventWaitNodeSetEvent, AS(WAIT_EVENT, eventWait, &event), CUevent event)
ADD(cuGraphAddMemFreeNode, AS(MEM_FREE, free, &address), CUdeviceptr address)
/* clang-format on */

CUresult cuGraphAddEmptyNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *before,
                             size_t count)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    return cuGraphAddNode_v2(out, graph, before, NULL, count,
                             &(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_EMPTY});
}

CUresult cuGraphAddMemAllocNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *before,
                                size_t count, CUDA_MEM_ALLOC_NODE_PARAMS *params)
{
    LK_ENTER(LK_CALL_ALLOC, LK_NEEDS_INIT);
    LK_VALID(params);
    CUgraphNodeParams general = {.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
                                 .alloc.bytesize = params->bytesize};
    LK_CHECK(cuGraphAddNode_v2(out, graph, before, NULL, count, &general));
    params->dptr = general.alloc.dptr;
    return CUDA_SUCCESS;
}

static CUresult find_typed(CUgraphNode handle, CUgraphNodeType type, const void *result,
                           lk_node **out)
{
    LK_CHECK(lk_node_find(handle, out));
    LK_VALID(result && (*out)->work.type == type);
    return CUDA_SUCCESS;
}

#define GET(name, kind, pointer_type, value)                                                       \
    CUresult name(CUgraphNode handle, pointer_type out)                                            \
    {                                                                                              \
        LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);                                                    \
        lk_node *node = NULL;                                                                      \
        LK_CHECK(find_typed(handle, CU_GRAPH_NODE_TYPE_##kind, (void *)out, &node));               \
        *out = node->value;                                                                        \
        return CUDA_SUCCESS;                                                                       \
    }

GET(cuGraphMemcpyNodeGetParams, MEMCPY, CUDA_MEMCPY3D *, work.copy)
GET(cuGraphMemsetNodeGetParams, MEMSET, CUDA_MEMSET_NODE_PARAMS *, work.fill)
GET(cuGraphHostNodeGetParams, HOST, CUDA_HOST_NODE_PARAMS *, work.host.plain)
GET(cuGraphChildGraphNodeGetGraph, GRAPH, CUgraph *, child->object.handle)
GET(cuGraphEventRecordNodeGetEvent, EVENT_RECORD, CUevent *, work.event)
GET(cuGraphEventWaitNodeGetEvent, WAIT_EVENT, CUevent *, work.event)
GET(cuGraphMemFreeNodeGetParams, MEM_FREE, CUdeviceptr *, work.address)

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode handle, CUDA_MEM_ALLOC_NODE_PARAMS *out)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_node *node = NULL;
    LK_CHECK(find_typed(handle, CU_GRAPH_NODE_TYPE_MEM_ALLOC, out, &node));
    *out =
        (CUDA_MEM_ALLOC_NODE_PARAMS){.poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                                   .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE,
                                                                .id = node->memory->device}},
                                     .bytesize = node->memory->region.size,
                                     .dptr = node->work.address};
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS *out)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_node *node = NULL;
    lk_function *function = NULL;
    LK_CHECK(find_typed(handle, CU_GRAPH_NODE_TYPE_KERNEL, out, &node));
    const lk_launch *launch = &node->work.launch;
    if (launch->routine)
        return lk_refuse_unsupported("the node of a library's call");
    LK_CHECK(lk_function_find(launch->function, NULL, &function));
    const lk_ptx_signature *signature = function->signature;
    node->arguments.count = 0;
    for (uint32_t i = 0; i < signature->param_count; i++)
        LK_PUSH(node->arguments, (char *)node->work.payload + signature->params[i].offset);
    *out = (CUDA_KERNEL_NODE_PARAMS){launch->function,
                                     launch->grid[0],
                                     launch->grid[1],
                                     launch->grid[2],
                                     launch->block[0],
                                     launch->block[1],
                                     launch->block[2],
                                     launch->shared_bytes,
                                     node->arguments.items,
                                     NULL,
                                     NULL,
                                     NULL};
    return CUDA_SUCCESS;
}
