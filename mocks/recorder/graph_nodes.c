#include "recorder/graph_nodes.h"

#include "recorder/watch.h"

lk_table lk_graph_buffer_numbers;

static bool read_launch(CUgraphNode node, lk_gpu_work *work)
{
    CUDA_KERNEL_NODE_PARAMS params = {0};
    if (cuGraphKernelNodeGetParams(node, &params) != CUDA_SUCCESS)
        return false;
    (void)lk_gpu_kernel_of(params.kern); /* only this tells the library */
    if (!lk_gpu_describe_launch(&params, work)) {
        lk_gpu_work_free(work);
        return false;
    }
    CUkernelNodeAttrValue value = {0};
    if (cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value) == 0)
        work->launch.cooperative = value.cooperative;
    if (cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value) == 0)
        memcpy(work->launch.cluster, &value.clusterDim, sizeof work->launch.cluster);
    return true;
}

static bool read_allocation(CUgraphNode node, lk_gpu_work *work)
{
    CUDA_MEM_ALLOC_NODE_PARAMS params = {0};
    const CUresult result = cuGraphMemAllocNodeGetParams(node, &params);
    work->memory.address = params.dptr;
    work->memory.size = params.bytesize;
    work->memory.number = (unsigned)*lk_slot_of(&lk_graph_buffer_numbers, node);
    return result == CUDA_SUCCESS;
}

static bool read_work(CUgraphNode node, lk_gpu_work *work)
{
    if (cuGraphNodeGetType(node, &work->type) != CUDA_SUCCESS)
        return false;
    switch (work->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return read_launch(node, work);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return cuGraphMemcpyNodeGetParams(node, &work->copy) == CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return cuGraphMemsetNodeGetParams(node, &work->fill) == CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_HOST:
        return cuGraphHostNodeGetParams(node, &work->host) == CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return cuGraphEventRecordNodeGetEvent(node, &work->event) == CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return cuGraphEventWaitNodeGetEvent(node, &work->event) == CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return read_allocation(node, work);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return cuGraphMemFreeNodeGetParams(node, &work->memory.address) == CUDA_SUCCESS;
    default:
        return true;
    }
}

static void add_node(CUgraphNode handle, lk_gpu_nodes *nodes)
{
    lk_gpu_node node = {.handle = handle};
    if (!read_work(handle, &node.work))
        node.work.type = CU_GRAPH_NODE_TYPE_CONDITIONAL; /* of which as little is known */
    node.work.in_graph = true;
    const size_t place = nodes->count;
    LK_PUSH(*nodes, node);
    CUgraph child = NULL;
    if (node.work.type == CU_GRAPH_NODE_TYPE_GRAPH &&
        cuGraphChildGraphNodeGetGraph(handle, &child) == CUDA_SUCCESS)
        lk_gpu_nodes_read(child, nodes);
    nodes->items[place].descendants = nodes->count - place - 1;
}

static bool is_ready(CUgraphNode node, lk_table *placed)
{
    size_t count = 0;
    if (cuGraphNodeGetDependencies_v2(node, NULL, NULL, &count) != CUDA_SUCCESS || count == 0)
        return true;
    CUgraphNode *earlier = (CUgraphNode *)lk_zeroed(count * sizeof(CUgraphNode));
    CUgraphEdgeData *edges = lk_zeroed(count * sizeof *edges);
    (void)cuGraphNodeGetDependencies_v2(node, earlier, edges, &count);
    while (count > 0 && *lk_slot_of(placed, earlier[count - 1]))
        count--;
    free((void *)earlier);
    free(edges);
    return count == 0;
}

void lk_gpu_nodes_read(CUgraph graph, lk_gpu_nodes *nodes)
{
    size_t count = 0;
    if (cuGraphGetNodes(graph, NULL, &count) != CUDA_SUCCESS || count == 0)
        return;
    CUgraphNode *waiting = (CUgraphNode *)lk_zeroed(count * sizeof(CUgraphNode));
    (void)cuGraphGetNodes(graph, waiting, &count);
    lk_table placed = {0};
    for (size_t before = 0; count != before;) { /* a cycle is the driver's to refuse */
        before = count;
        count = 0;
        for (size_t i = 0; i < before; i++)
            if (is_ready(waiting[i], &placed)) {
                *lk_slot_of(&placed, waiting[i]) = 1;
                add_node(waiting[i], nodes);
            } else {
                waiting[count++] = waiting[i];
            }
    }
    lk_table_clear(&placed);
    free((void *)waiting);
}

static CUresult submit_launch(const lk_gpu_launch *launch, CUstream stream)
{
    const lk_ptx_signature *signature = &launch->kernel->signature;
    void **values = (void **)lk_zeroed((signature->param_count + 1) * sizeof(void *));
    for (uint32_t i = 0; i < signature->param_count; i++)
        values[i] = launch->params + signature->params[i].offset;
    const unsigned *grid = launch->grid, *block = launch->block, *cluster = launch->cluster;
    CUlaunchAttribute attributes[] = {
        {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = launch->cooperative},
        {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
         .value.clusterDim = {cluster[0], cluster[1], cluster[2]}}};
    const CUresult result = cuLaunchKernelEx(
        &(CUlaunchConfig){grid[0], grid[1], grid[2], block[0], block[1], block[2],
                          launch->shared_bytes, stream, attributes, cluster[0] ? 2 : 1},
        launch->kernel->handle, values, NULL);
    free((void *)values);
    return result;
}

static CUresult submit_fill(const CUDA_MEMSET_NODE_PARAMS *fill, CUstream stream)
{
    const size_t pitch = fill->height > 1 ? fill->pitch : fill->width * fill->elementSize;
    if (fill->elementSize == 1)
        return cuMemsetD2D8Async(fill->dst, pitch, (unsigned char)fill->value, fill->width,
                                 fill->height, stream);
    if (fill->elementSize == 2)
        return cuMemsetD2D16Async(fill->dst, pitch, (unsigned short)fill->value, fill->width,
                                  fill->height, stream);
    return cuMemsetD2D32Async(fill->dst, pitch, fill->value, fill->width, fill->height, stream);
}

CUresult lk_gpu_work_submit(const lk_gpu_work *work, CUstream stream)
{
    switch (work->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return submit_launch(&work->launch, stream);
    case CU_GRAPH_NODE_TYPE_MEMCPY: /* a call reads pageable memory at once, and a node in turn */
        return cuStreamSynchronize(stream) ?: cuMemcpy3DAsync(&work->copy, stream);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return submit_fill(&work->fill, stream);
    case CU_GRAPH_NODE_TYPE_HOST:
        return cuLaunchHostFunc(stream, work->host.fn, work->host.userData);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return cuEventRecord(work->event, stream);
    default: /* the graph itself has waited and allocated */
        return CUDA_SUCCESS;
    }
}
