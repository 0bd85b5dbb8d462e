#include "recorder/graphs.h"

#include "recorder/callers.h"
#include "recorder/contexts.h"
#include "recorder/graph_memory.h"
#include "recorder/graph_nodes.h"
#include "recorder/order.h"
#include "recorder/watch.h"

struct lk_gpu_graph {
    lk_gpu_nodes nodes;
    lk_table places; /* of the nodes, from 1, by their handles */
    bool is_taken_over;
    const char *why_not;
};

static lk_table graphs;

#define EACH_NODE(node, graph)                                                                     \
    for (lk_gpu_node * (node) = (graph)->nodes.items;                                              \
         (node) && (node) < (graph)->nodes.items + (graph)->nodes.count; (node)++)

static lk_gpu_graph *graph_of(CUgraphExec exec)
{
    return (lk_gpu_graph *)(uintptr_t)*lk_slot_of(&graphs, exec);
}

static lk_gpu_node *node_of(CUgraphExec exec, CUgraphNode handle)
{
    lk_gpu_graph *graph = graph_of(exec);
    const uint64_t place = graph ? *lk_slot_of(&graph->places, handle) : 0;
    if (!place)
        lk_recorder_cannot_judge("the program changed a node of a graph that the recorder lacks");
    return place ? &graph->nodes.items[place - 1] : NULL;
}

void lk_gpu_graph_reserve(CUgraphNode node)
{
    *lk_slot_of(&lk_graph_buffer_numbers, node) =
        lk_calling_library() ? 0 : lk_gpu_buffer_next_number();
}

static void do_nothing(void *unused)
{
    (void)unused;
}

static const CUDA_HOST_NODE_PARAMS muted = {do_nothing, NULL};

static bool can_be_disabled(const lk_gpu_node *node)
{
    return node->work.type <= CU_GRAPH_NODE_TYPE_MEMSET;
}

static bool has_memory_node(const lk_gpu_node *from, const lk_gpu_node *end, CUgraphNodeType type,
                            CUdeviceptr address)
{
    while (from < end && !(from->work.type == type && from->work.memory.address == address))
        from++;
    return from < end;
}

static const char *obstacle(const lk_gpu_graph *graph)
{
    EACH_NODE(node, graph)
    {
        const CUgraphNodeType type = node->work.type;
        if (type == CU_GRAPH_NODE_TYPE_MEM_FREE &&
            !has_memory_node(graph->nodes.items, node, CU_GRAPH_NODE_TYPE_MEM_ALLOC,
                             node->work.memory.address))
            return "its graph frees another's memory, and so cannot be run a node at a time";
        if (type > CU_GRAPH_NODE_TYPE_EVENT_RECORD && type != CU_GRAPH_NODE_TYPE_MEM_ALLOC &&
            type != CU_GRAPH_NODE_TYPE_MEM_FREE)
            return "its graph has a node that cannot be run by itself";
    }
    return NULL;
}

/* A host node cannot be disabled, so the driver is shown one that does nothing. */
static void mute_hosts(const lk_gpu_graph *graph, bool mutes)
{
    EACH_NODE(node, graph)
    if (graph->is_taken_over && node->work.type == CU_GRAPH_NODE_TYPE_HOST)
        (void)cuGraphHostNodeSetParams(node->handle, mutes ? &muted : &node->work.host);
}

lk_gpu_graph *lk_gpu_graph_read(CUgraph graph, CUgraphExec updated)
{
    lk_gpu_graph *read = lk_zeroed(sizeof *read);
    lk_gpu_nodes_read(graph, &read->nodes);
    read->why_not = obstacle(read);
    const lk_gpu_graph *old = updated ? graph_of(updated) : NULL;
    read->is_taken_over = old ? old->is_taken_over : lk_recorder.watches && !read->why_not;
    mute_hosts(read, true);
    return read;
}

static void destroy(lk_gpu_graph *graph)
{
    EACH_NODE(node, graph)
    lk_gpu_work_free(&node->work);
    LK_LIST_FREE(graph->nodes);
    lk_table_clear(&graph->places);
    free(graph);
}

static void take_over(lk_gpu_graph *graph, CUgraphExec exec)
{
    EACH_NODE(node, graph)
    if (graph->is_taken_over && can_be_disabled(node))
        graph->is_taken_over = cuGraphNodeSetEnabled(exec, node->handle, 0) == CUDA_SUCCESS;
    if (graph->is_taken_over)
        return;
    graph->why_not = "the driver does not let its graph be run a node at a time";
    EACH_NODE(node, graph)
    {
        if (can_be_disabled(node))
            (void)cuGraphNodeSetEnabled(exec, node->handle, 1);
        else if (node->work.type == CU_GRAPH_NODE_TYPE_HOST)
            (void)cuGraphExecHostNodeSetParams(exec, node->handle, &node->work.host);
    }
}

/* The nodes keep their handles, and whether they are enabled. */
static void update(lk_gpu_node *nodes, size_t count, lk_gpu_graph *read)
{
    for (size_t i = 0; i < count && count == read->nodes.count; i++) {
        const lk_gpu_work old = nodes[i].work;
        nodes[i].work = read->nodes.items[i].work;
        read->nodes.items[i].work = old;
    }
    if (count != read->nodes.count)
        lk_recorder_cannot_judge("the recorder cannot follow the update of a graph");
}

void lk_gpu_graph_commit(lk_gpu_graph *read, CUgraphExec exec, CUgraphNode child)
{
    mute_hosts(read, false);
    lk_gpu_graph *old = exec ? graph_of(exec) : NULL;
    if (exec && !old) {
        EACH_NODE(node, read)
        *lk_slot_of(&read->places, node->handle) = (uint64_t)(node - read->nodes.items) + 1;
        if (read->is_taken_over)
            take_over(read, exec);
        *lk_slot_of(&graphs, exec) = (uintptr_t)read;
        return;
    }
    lk_gpu_node *parent = old && child ? node_of(exec, child) : NULL;
    if (parent)
        update(parent + 1, parent->descendants, read);
    else if (old && !child)
        update(old->nodes.items, old->nodes.count, read);
    destroy(read);
}

void lk_gpu_graph_set_work(CUgraphExec exec, CUgraphNode handle, lk_gpu_work *work)
{
    lk_gpu_node *node = node_of(exec, handle);
    if (!node || node->work.type != work->type) {
        lk_gpu_work_free(work);
        return;
    }
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        work->launch.cooperative = node->work.launch.cooperative;
        memcpy(work->launch.cluster, node->work.launch.cluster, sizeof work->launch.cluster);
    }
    lk_gpu_work_free(&node->work);
    node->work = *work;
    node->work.in_graph = true;
    if (graph_of(exec)->is_taken_over && work->type == CU_GRAPH_NODE_TYPE_HOST)
        (void)cuGraphExecHostNodeSetParams(exec, handle, &muted);
}

void lk_gpu_graph_enable(CUgraphExec exec, CUgraphNode handle, bool enabled)
{
    lk_gpu_node *node = node_of(exec, handle);
    if (node)
        node->disabled = !enabled;
    if (node && graph_of(exec)->is_taken_over)
        (void)cuGraphNodeSetEnabled(exec, handle, 0);
}

void lk_gpu_graph_tell_enabled(CUgraphExec exec, CUgraphNode handle, unsigned *enabled)
{
    const lk_gpu_node *node = node_of(exec, handle);
    if (node)
        *enabled = !node->disabled;
}

static void run(const lk_gpu_graph *graph, const lk_gpu_node *node, lk_graph_moves *moves,
                CUstream stream)
{
    const lk_gpu_work *given = &node->work;
    CUresult result = CUDA_SUCCESS;
    if (given->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC &&
        has_memory_node(node, graph->nodes.items + graph->nodes.count, CU_GRAPH_NODE_TYPE_MEM_FREE,
                        given->memory.address))
        result = lk_graph_move_begin(moves, given);
    lk_gpu_work work = lk_graph_moved_work(moves, given);
    lk_gpu_before_work(&work, stream);
    result = result ? result : lk_gpu_work_submit(&work, stream);
    lk_gpu_after_work(&work, stream, result == CUDA_SUCCESS);
    lk_gpu_work_free(&work);
    if (given->type == CU_GRAPH_NODE_TYPE_MEM_FREE)
        lk_graph_move_end(moves, given->memory.address, stream);
    /* After a kernel's fault the program is about to learn that all else fails too. */
    if (result != CUDA_SUCCESS && cuStreamSynchronize(stream) == CUDA_SUCCESS)
        lk_recorder_cannot_judge("a node of a graph cannot be run by itself: %s",
                                 lk_gpu_error_name(result));
}

void lk_gpu_graph_launch(CUgraphExec exec, CUstream stream)
{
    const lk_gpu_graph *graph = graph_of(exec);
    if (!graph || lk_is_captured(stream)) {
        lk_recorder_cannot_judge("the recorder cannot follow the launch of a graph");
        return;
    }
    EACH_NODE(node, graph) /* what the last launch left has been freed by now */
    if (node->work.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC &&
        lk_gpu_buffer_at(node->work.memory.address))
        lk_gpu_missed_work(&(lk_gpu_work){.type = CU_GRAPH_NODE_TYPE_MEM_FREE,
                                          .memory.address = node->work.memory.address},
                           stream, NULL);
    lk_gpu_trace_order(LK_OP_GRAPH_LAUNCH, stream, exec);
    lk_graph_moves moves = {0};
    EACH_NODE(node, graph)
    {
        if (node->disabled)
            continue;
        if (graph->is_taken_over)
            run(graph, node, &moves, stream);
        else
            lk_gpu_missed_work(&node->work, stream, graph->why_not);
    }
    LK_LIST_FREE(moves);
}

void lk_gpu_graph_destroy(CUgraphExec exec)
{
    if (graph_of(exec))
        destroy(graph_of(exec));
    *lk_slot_of(&graphs, exec) = 0;
}
