/* Executable graphs. */
#include "recorder/calls/calls.h"
#include "recorder/order.h"
#include "recorder/watch.h"

static void read_new(lk_api_call *call)
{
    PARAMS(cuGraphInstantiateWithFlags);
    call->graph = lk_gpu_graph_read(p->hGraph, NULL);
}

static void instantiate(lk_api_call *call)
{
    PARAMS(cuGraphInstantiateWithFlags);
    if (call->succeeded) {
        lk_gpu_graph_destroy(*p->phGraphExec); /* one that went with its context */
        lk_gpu_object_create(LK_GPU_EXEC, *p->phGraphExec);
    }
    lk_gpu_graph_commit(call->graph, call->succeeded ? *p->phGraphExec : NULL, NULL);
}

static void read_update(lk_api_call *call)
{
    PARAMS(cuGraphExecUpdate_v2);
    call->graph = lk_gpu_graph_read(p->hGraph, p->hGraphExec);
}

static void update(lk_api_call *call)
{
    PARAMS(cuGraphExecUpdate_v2);
    lk_gpu_graph_commit(call->graph, call->succeeded ? p->hGraphExec : NULL, NULL);
}

static void read_child(lk_api_call *call)
{
    PARAMS(cuGraphExecChildGraphNodeSetParams);
    call->graph = lk_gpu_graph_read(p->childGraph, p->hGraphExec);
}

static void set_child(lk_api_call *call)
{
    PARAMS(cuGraphExecChildGraphNodeSetParams);
    lk_gpu_graph_commit(call->graph, call->succeeded ? p->hGraphExec : NULL, p->hNode);
}

static void set_launch(CUgraphExec exec, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *params)
{
    lk_gpu_work work;
    if (lk_gpu_describe_launch(params, &work)) {
        lk_gpu_graph_set_work(exec, node, &work);
    } else {
        lk_gpu_work_free(&work);
        lk_recorder_cannot_judge("the recorder cannot tell the new kernel of a graph's node");
    }
}

static void set_kernel(lk_api_call *call)
{
    PARAMS(cuGraphExecKernelNodeSetParams_v2);
    set_launch(p->hGraphExec, p->hNode, p->nodeParams);
}

#define SET(handler, name, kind, ...)                                                              \
    static void handler(lk_api_call *call)                                                         \
    {                                                                                              \
        PARAMS(name);                                                                              \
        lk_gpu_graph_set_work(p->hGraphExec, p->hNode,                                             \
                              &(lk_gpu_work){.type = CU_GRAPH_NODE_TYPE_##kind, __VA_ARGS__});     \
    }
SET(set_copy, cuGraphExecMemcpyNodeSetParams, MEMCPY, .copy = *p->copyParams)
SET(set_fill, cuGraphExecMemsetNodeSetParams, MEMSET, .fill = *p->memsetParams)
SET(set_host, cuGraphExecHostNodeSetParams, HOST, .host = *p->nodeParams)
SET(set_record, cuGraphExecEventRecordNodeSetEvent, EVENT_RECORD, .event = p->event)
SET(set_wait, cuGraphExecEventWaitNodeSetEvent, WAIT_EVENT, .event = p->event)

static void read_any(lk_api_call *call)
{
    PARAMS(cuGraphExecNodeSetParams);
    if (p->nodeParams && p->nodeParams->type == CU_GRAPH_NODE_TYPE_GRAPH)
        call->graph = lk_gpu_graph_read(p->nodeParams->graph.graph, p->hGraphExec);
}

/* Each member of the union begins as the structure of the older call does. */
static void set_any(lk_api_call *call)
{
    PARAMS(cuGraphExecNodeSetParams);
    if (call->graph) {
        set_child(call);
    } else if (call->succeeded && p->nodeParams->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        CUDA_KERNEL_NODE_PARAMS params;
        memcpy(&params, &p->nodeParams->kernel, sizeof params);
        set_launch(p->hGraphExec, p->hNode, &params);
    } else if (call->succeeded) {
        lk_gpu_work work = {.type = p->nodeParams->type, .copy = p->nodeParams->memcpy.copyParams};
        if (work.type != CU_GRAPH_NODE_TYPE_MEMCPY)
            memcpy(&work.fill, &p->nodeParams->memset, sizeof work.fill);
        lk_gpu_graph_set_work(p->hGraphExec, p->hNode, &work);
    }
}

static void enable(lk_api_call *call)
{
    PARAMS(cuGraphNodeSetEnabled);
    lk_gpu_graph_enable(p->hGraphExec, p->hNode, p->isEnabled);
}

static void tell_enabled(lk_api_call *call)
{
    PARAMS(cuGraphNodeGetEnabled);
    lk_gpu_graph_tell_enabled(p->hGraphExec, p->hNode, p->isEnabled);
}

static void add_node(lk_api_call *call)
{
    PARAMS(cuGraphAddMemAllocNode);
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    if (cuGraphNodeGetType(*p->phGraphNode, &type) == CUDA_SUCCESS &&
        type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        lk_gpu_graph_reserve(*p->phGraphNode);
}

static void launch(lk_api_call *call)
{
    PARAMS(cuGraphLaunch);
    lk_gpu_graph_launch(p->hGraph, lk_call_stream(call, p->hStream));
}

static void destroy(lk_api_call *call)
{
    PARAMS(cuGraphExecDestroy);
    lk_gpu_graph_destroy(p->hGraphExec);
    lk_gpu_object_destroy(LK_GPU_EXEC, p->hGraphExec);
}

const lk_call_handler lk_graph_calls[] = {
    {"cuGraphInstantiate", .after = instantiate, .before = read_new},
    {"cuGraphInstantiateWithFlags", .after = instantiate, .before = read_new},
    {"cuGraphInstantiateWithParams", .after = instantiate, .before = read_new},
    {"cuGraphExecUpdate", .after = update, .before = read_update},
    {"cuGraphExecChildGraphNodeSetParams", .after = set_child, .before = read_child, .asks = true},
    {"cuGraphExecNodeSetParams", .after = set_any, .before = read_any, .asks = true},
    {"cuGraphExecKernelNodeSetParams", .after = set_kernel, .asks = true},
    {"cuGraphExecMemcpyNodeSetParams", .after = set_copy, .asks = true},
    {"cuGraphExecMemsetNodeSetParams", .after = set_fill, .asks = true},
    {"cuGraphExecHostNodeSetParams", .after = set_host, .asks = true},
    {"cuGraphExecEventRecordNodeSetEvent", .after = set_record, .asks = true},
    {"cuGraphExecEventWaitNodeSetEvent", .after = set_wait, .asks = true},
    {"cuGraphNodeSetEnabled", .after = enable, .asks = true},
    {"cuGraphNodeGetEnabled", .after = tell_enabled, .asks = true},
    {"cuGraphAddMemAllocNode", .after = add_node},
    {"cuGraphAddNode", .after = add_node},
    {"cuGraphLaunch", .after = launch},
    {"cuGraphExecDestroy", .after = destroy},
    {0}};
