#include "driver/state/graph.h"

#include "driver/state/capture.h"

void lk_user_object_release(lk_user_object *object, uint64_t count)
{
    object->references -= count;
    if (object->references > 0)
        return;
    LK_PUSH(lk_driver.queue.destructors, (CUDA_HOST_NODE_PARAMS){object->destroy, object->data});
    lk_object_free(&object->object);
}

static void free_node(lk_node *node)
{
    if (node->child)
        lk_graph_destroy(node->child);
    if (node->memory)
        lk_buffer_let_go(node->memory);
    free(node->work.payload);
    LK_LIST_FREE(node->arguments);
    LK_LIST_FREE(node->before);
    lk_object_free(&node->object);
}

void lk_graph_destroy(lk_graph_object *graph)
{
    /* A child graph that is being captured to lasts until that capture has failed. */
    for (size_t i = 0; i < lk_driver.streams.captures.count; i++) {
        lk_capture *capture = lk_driver.streams.captures.items[i];
        if (capture->graph == graph) {
            capture->owns_graph = capture->invalid = true;
            return;
        }
    }
    for (size_t i = 0; i < graph->nodes.count; i++)
        free_node(graph->nodes.items[i]);
    for (size_t i = 0; i < graph->user_objects.count; i++)
        lk_user_object_release(graph->user_objects.items[i], 1);
    LK_LIST_FREE(graph->user_objects);
    LK_LIST_FREE(graph->nodes);
    lk_vclock_free(&graph->last_launch);
    lk_object_free(&graph->object);
}

static void destroy_object(lk_object *object)
{
    lk_graph_destroy((lk_graph_object *)object);
}

lk_graph_object *lk_graph_create(lk_object_kind kind, lk_context *context)
{
    return lk_object_create(kind, sizeof(lk_graph_object), context, destroy_object);
}

lk_graph_object *lk_graph_clone(const lk_graph_object *graph, lk_object_kind kind,
                                lk_context *context)
{
    lk_graph_object *clone = lk_graph_create(kind, context);
    clone->original = graph->object.handle;
    for (size_t i = 0; i < graph->user_objects.count; i++) {
        graph->user_objects.items[i]->references++;
        LK_PUSH(clone->user_objects, graph->user_objects.items[i]);
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const lk_node *node = graph->nodes.items[i];
        lk_node *copy = lk_graph_add(clone, &node->work, NULL, 0);
        copy->original = node->object.handle;
        if (node->child)
            lk_node_set_child(copy, node->child);
    }
    for (size_t i = 0; i < clone->nodes.count; i++) {
        const lk_node *node = graph->nodes.items[i];
        for (size_t edge = 0; edge < node->before.count; edge++)
            LK_PUSH(clone->nodes.items[i]->before,
                    clone->nodes.items[node->before.items[edge]->index]);
    }
    return clone;
}

CUresult lk_graph_find(const void *handle, lk_object_kind kind, lk_graph_object **out)
{
    *out = lk_object_find(handle, kind);
    LK_VALID(*out);
    return CUDA_SUCCESS;
}

CUresult lk_node_find(CUgraphNode handle, lk_node **out)
{
    *out = lk_object_find(handle, LK_NODE);
    LK_VALID(*out);
    return CUDA_SUCCESS;
}

CUresult lk_graph_check_nodes(const lk_graph_object *graph, const CUgraphNode *nodes, size_t count)
{
    static uint64_t check;
    check++;
    LK_VALID(nodes || count == 0);
    for (size_t i = 0; i < count; i++) {
        lk_node *node = NULL;
        LK_CHECK(lk_node_find(nodes[i], &node));
        LK_VALID(node->graph == graph);
        LK_VALID(node->last_check != check);
        node->last_check = check;
    }
    return CUDA_SUCCESS;
}

CUresult lk_graph_check_edges(const CUgraphEdgeData *edges, size_t count)
{
    for (size_t i = 0; edges && i < count; i++)
        if (edges[i].from_port || edges[i].to_port || edges[i].type)
            return lk_refuse_unsupported("programmatic edges");
    return CUDA_SUCCESS;
}

lk_node *lk_graph_add(lk_graph_object *graph, const lk_work *work, const CUgraphNode *before,
                      size_t count)
{
    lk_node *node = lk_object_create(LK_NODE, sizeof *node, NULL, NULL);
    node->graph = graph;
    node->index = graph->nodes.count;
    node->work = lk_work_clone(work);
    graph->memory_nodes +=
        work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || work->type == CU_GRAPH_NODE_TYPE_MEM_FREE;
    if (work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
        node->memory = lk_buffer_at(work->address);
        node->memory->holders++;
    }
    for (size_t i = 0; i < count; i++) {
        lk_node *earlier = lk_object_peek(before[i], LK_NODE);
        if (earlier)
            LK_PUSH(node->before, earlier);
    }
    LK_PUSH(graph->nodes, node);
    return node;
}

size_t lk_node_dependency(const lk_node *node, const lk_node *earlier)
{
    size_t edge = 0;
    while (edge < node->before.count && node->before.items[edge] != earlier)
        edge++;
    return edge;
}

void lk_graph_remove(lk_node *node)
{
    lk_graph_object *graph = node->graph;
    LK_REMOVE(graph->nodes, node->index);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        lk_node *other = graph->nodes.items[i];
        const size_t edge = lk_node_dependency(other, node);
        if (edge < other->before.count)
            LK_REMOVE(other->before, edge);
        other->index = i;
    }
    free_node(node);
}

lk_node *lk_graph_counterpart(const lk_graph_object *copy, CUgraphNode original)
{
    const lk_node *known = lk_object_peek(original, LK_NODE);
    if (known && known->index < copy->nodes.count &&
        copy->nodes.items[known->index]->original == original)
        return copy->nodes.items[known->index];
    for (size_t i = 0; original && i < copy->nodes.count; i++)
        if (copy->nodes.items[i]->original == original)
            return copy->nodes.items[i];
    return NULL;
}

void lk_node_set_work(lk_node *node, const lk_work *work)
{
    void *old = node->work.payload;
    node->work = lk_work_clone(work);
    free(old);
}

void lk_node_set_child(lk_node *node, const lk_graph_object *child)
{
    lk_graph_object *old = node->child;
    node->child = lk_graph_clone(child, LK_GRAPH, NULL);
    if (old)
        lk_graph_destroy(old);
}

bool lk_graph_owns_memory(const lk_graph_object *graph)
{
    return graph->memory_nodes > 0;
}

unsigned lk_graph_depth(const lk_graph_object *graph)
{
    unsigned below = 0;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const lk_graph_object *child = graph->nodes.items[i]->child;
        const unsigned depth = child ? lk_graph_depth(child) : 0;
        below = depth > below ? depth : below;
    }
    return below + 1;
}

/* Sweeps over the nodes in order of creation would each place those whose dependencies are placed.
 * This gives each node the number of its sweep, from 1. False if there is a cycle. */
static bool number_sweeps(const lk_graph_object *graph)
{
    typedef struct {
        lk_node *node;
        size_t edge, sweep;
    } visit;
    const size_t open = SIZE_MAX;
    LK_LIST(visit) path = {0};
    bool acyclic = true;
    for (size_t i = 0; i < graph->nodes.count; i++)
        graph->nodes.items[i]->sweep = 0;
    for (size_t i = 0; i < graph->nodes.count && acyclic; i++) {
        if (!graph->nodes.items[i]->sweep)
            LK_PUSH(path, (visit){graph->nodes.items[i], 0, 1});
        while (path.count > 0 && acyclic) {
            visit *top = &path.items[path.count - 1];
            const bool done = top->edge == top->node->before.count;
            top->node->sweep = done ? top->sweep : open;
            if (done) {
                path.count--;
                continue;
            }
            lk_node *earlier = top->node->before.items[top->edge];
            acyclic = earlier->sweep != open;
            if (!earlier->sweep) {
                LK_PUSH(path, (visit){earlier, 0, 1});
                continue;
            }
            const size_t least = earlier->sweep + (earlier->index > top->node->index);
            top->sweep = top->sweep > least ? top->sweep : least;
            top->edge++;
        }
    }
    LK_LIST_FREE(path);
    return acyclic;
}

static int by_sweep(const void *left, const void *right)
{
    const lk_node *a = *(const lk_node *const *)left;
    const lk_node *b = *(const lk_node *const *)right;
    if (a->sweep != b->sweep)
        return a->sweep > b->sweep ? 1 : -1;
    return (a->index > b->index) - (a->index < b->index);
}

bool lk_graph_sort(lk_graph_object *graph)
{
    lk_node **nodes = graph->nodes.items;
    if (!number_sweeps(graph))
        return false;
    if (graph->nodes.count > 1)
        qsort((void *)nodes, graph->nodes.count, sizeof *nodes, by_sweep);
    for (size_t i = 0; i < graph->nodes.count; i++)
        nodes[i]->index = i;
    graph->is_chain = true;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        graph->is_chain &=
            i == 0 || lk_node_dependency(nodes[i], nodes[i - 1]) < nodes[i]->before.count;
        if (nodes[i]->child && !lk_graph_sort(nodes[i]->child))
            return false;
    }
    return true;
}
