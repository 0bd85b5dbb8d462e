/* Graphs and their edges. */
#include "driver/api/enter.h"
#include "driver/state/capture.h"
#include "driver/state/shutdown.h"

#include <stdio.h>

/* Fills the caller's array as all these calls do: with no array only the count, and NULL in the
 * places that are left over. */
static CUresult hand_out(lk_node_handles *found, CUgraphNode *nodes, CUgraphEdgeData *edges,
                         size_t *count)
{
    const bool sound = count && (nodes || !edges);
    for (size_t i = 0; sound && nodes && i < *count; i++)
        nodes[i] = i < found->count ? found->items[i] : NULL;
    if (sound && edges)
        memset(edges, 0, *count * sizeof *edges);
    if (sound && (!nodes || found->count < *count))
        *count = found->count;
    LK_LIST_FREE(*found);
    LK_VALID(sound);
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *out, unsigned flags)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    LK_VALID(out && flags == 0);
    lk_graph_object *graph = lk_graph_create(LK_GRAPH, lk_context_current());
    lk_object_hand_over(&graph->object);
    *out = graph->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *out, CUgraph handle)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    lk_graph_object *graph = NULL;
    LK_VALID(out);
    LK_CHECK(lk_graph_find(handle, LK_GRAPH, &graph));
    LK_REQUIRE(!lk_graph_owns_memory(graph), CUDA_ERROR_NOT_SUPPORTED);
    lk_graph_object *clone = lk_graph_clone(graph, LK_GRAPH, lk_context_current());
    lk_object_hand_over(&clone->object);
    *out = clone->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph handle)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    lk_graph_object *graph = NULL;
    LK_CHECK(lk_graph_find(handle, LK_GRAPH, &graph));
    LK_VALID(graph->object.number && !lk_capture_uses(graph));
    lk_object_release(&graph->object);
    return lk_shutdown_check();
}

CUresult cuGraphDestroyNode(CUgraphNode handle)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    lk_node *node = NULL;
    LK_CHECK(lk_node_find(handle, &node));
    LK_REQUIRE(!lk_graph_owns_memory(node->graph), CUDA_ERROR_NOT_SUPPORTED);
    lk_graph_remove(node);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeFindInClone(CUgraphNode *out, CUgraphNode original, CUgraph handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_graph_object *clone = NULL;
    LK_CHECK(lk_graph_find(handle, LK_GRAPH, &clone));
    const lk_node *node = lk_graph_counterpart(clone, original);
    LK_VALID(out && node);
    *out = node->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode handle, CUgraphNodeType *type)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_node *node = NULL;
    LK_CHECK(lk_node_find(handle, &node));
    LK_VALID(type);
    *type = node->work.type;
    return CUDA_SUCCESS;
}

static CUresult list_nodes(CUgraph handle, bool roots_only, CUgraphNode *nodes, size_t *count)
{
    lk_graph_object *graph = NULL;
    lk_node_handles found = {0};
    LK_CHECK(lk_graph_find(handle, LK_GRAPH, &graph));
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (!roots_only || graph->nodes.items[i]->before.count == 0)
            LK_PUSH(found, graph->nodes.items[i]->object.handle);
    return hand_out(&found, nodes, NULL, count);
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    return list_nodes(graph, false, nodes, count);
}

CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    return list_nodes(graph, true, nodes, count);
}

CUresult cuGraphGetEdges_v2(CUgraph handle, CUgraphNode *from, CUgraphNode *to,
                            CUgraphEdgeData *edges, size_t *count)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_graph_object *graph = NULL;
    lk_node_handles sources = {0};
    lk_node_handles targets = {0};
    LK_CHECK(lk_graph_find(handle, LK_GRAPH, &graph));
    LK_VALID(count && !from == !to);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const lk_node *node = graph->nodes.items[i];
        for (size_t edge = 0; edge < node->before.count; edge++) {
            LK_PUSH(sources, node->before.items[edge]->object.handle);
            LK_PUSH(targets, node->object.handle);
        }
    }
    (void)hand_out(&sources, from, NULL, &(size_t){*count});
    return hand_out(&targets, to, edges, count);
}

CUresult cuGraphNodeGetDependencies_v2(CUgraphNode handle, CUgraphNode *nodes,
                                       CUgraphEdgeData *edges, size_t *count)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_node *node = NULL;
    lk_node_handles found = {0};
    LK_CHECK(lk_node_find(handle, &node));
    for (size_t edge = 0; edge < node->before.count; edge++)
        LK_PUSH(found, node->before.items[edge]->object.handle);
    return hand_out(&found, nodes, edges, count);
}

CUresult cuGraphNodeGetDependentNodes_v2(CUgraphNode handle, CUgraphNode *nodes,
                                         CUgraphEdgeData *edges, size_t *count)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_node *node = NULL;
    lk_node_handles found = {0};
    LK_CHECK(lk_node_find(handle, &node));
    for (size_t i = 0; i < node->graph->nodes.count; i++) {
        const lk_node *other = node->graph->nodes.items[i];
        if (lk_node_dependency(other, node) < other->before.count)
            LK_PUSH(found, other->object.handle);
    }
    return hand_out(&found, nodes, edges, count);
}

static CUresult change_edges(CUgraph handle, const CUgraphNode *from, const CUgraphNode *to,
                             const CUgraphEdgeData *edges, size_t count, bool add)
{
    lk_graph_object *graph = NULL;
    LK_CHECK(lk_graph_find(handle, LK_GRAPH, &graph));
    LK_VALID(count == 0 || (from && to));
    LK_CHECK(lk_graph_check_edges(edges, count));
    LK_REQUIRE(add || !lk_graph_owns_memory(graph), CUDA_ERROR_NOT_SUPPORTED);
    for (size_t i = 0; i < count; i++) {
        LK_CHECK(lk_graph_check_nodes(graph, (CUgraphNode[]){from[i], to[i]}, 2));
        lk_node *earlier = lk_object_peek(from[i], LK_NODE);
        lk_node *later = lk_object_peek(to[i], LK_NODE);
        const size_t edge = lk_node_dependency(later, earlier);
        LK_VALID(add == (edge == later->before.count));
        if (add)
            LK_PUSH(later->before, earlier);
        else
            LK_REMOVE(later->before, edge);
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *edges, size_t count)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    return change_edges(graph, from, to, edges, count, true);
}

CUresult cuGraphRemoveDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                      const CUgraphEdgeData *edges, size_t count)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    return change_edges(graph, from, to, edges, count, false);
}

/* Each node with the call that made it; the flags ask for detail that is left out. */
static void print_node(FILE *file, const lk_node *node, unsigned flags)
{
    const lk_launch *launch = &node->work.launch;
    const lk_function *function = node->work.type == CU_GRAPH_NODE_TYPE_KERNEL
                                      ? lk_object_peek(launch->function, LK_FUNCTION)
                                      : NULL;
    (void)fprintf(file, "  %zu [label=\"%s", node->index,
                  function ? function->name : node->work.call);
    if (function &&
        flags & (CU_GRAPH_DEBUG_DOT_FLAGS_VERBOSE | CU_GRAPH_DEBUG_DOT_FLAGS_KERNEL_NODE_PARAMS))
        (void)fprintf(file, "\\ngrid %ux%ux%u, block %ux%ux%u", launch->grid[0], launch->grid[1],
                      launch->grid[2], launch->block[0], launch->block[1], launch->block[2]);
    (void)fputs("\"];\n", file);
}

CUresult cuGraphDebugDotPrint(CUgraph handle, const char *path, unsigned flags)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_graph_object *graph = NULL;
    LK_CHECK(lk_graph_find(handle, LK_GRAPH, &graph));
    LK_VALID(path);
    FILE *file = fopen(path, "we");
    LK_REQUIRE(file, CUDA_ERROR_OPERATING_SYSTEM);
    (void)fputs("digraph {\n", file);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const lk_node *node = graph->nodes.items[i];
        print_node(file, node, flags);
        for (size_t edge = 0; edge < node->before.count; edge++)
            (void)fprintf(file, "  %zu -> %zu;\n", node->before.items[edge]->index, i);
    }
    (void)fputs("}\n", file);
    LK_REQUIRE(fclose(file) == 0, CUDA_ERROR_OPERATING_SYSTEM);
    return CUDA_SUCCESS;
}
