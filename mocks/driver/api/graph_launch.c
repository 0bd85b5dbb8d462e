/* Executable graphs. Their nodes are ordered by their edges alone, so a missing edge is a race. */
#include "driver/api/conditions.h"
#include "driver/api/enter.h"
#include "driver/state/capture.h"
#include "driver/state/record.h"
#include "driver/state/shutdown.h"
#include "driver/work/graph_update.h"
#include "driver/work/queue.h"

enum {
    KNOWN_FLAGS = CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH |
                  CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD | CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH |
                  CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY
};

static CUresult sorted_copy(const lk_graph_object *graph, lk_graph_object **out)
{
    *out = lk_graph_clone(graph, LK_GRAPH_EXEC, lk_context_current());
    if (lk_graph_sort(*out))
        return CUDA_SUCCESS;
    lk_graph_destroy(*out);
    lk_explain("the graph has a cycle");
    return lk_refuse(CUDA_ERROR_INVALID_VALUE);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *out, CUgraph handle, unsigned long long flags)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    lk_graph_object *graph = NULL;
    lk_graph_object *exec = NULL;
    LK_CHECK(lk_graph_find(handle, LK_GRAPH, &graph));
    LK_VALID(out && !(flags & ~(unsigned long long)KNOWN_FLAGS));
    if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
        return lk_refuse_unsupported("launches from the device");
    LK_REQUIRE(!lk_graph_owns_memory(graph) || !lk_object_peek(graph->instance, LK_GRAPH_EXEC),
               CUDA_ERROR_NOT_SUPPORTED);
    LK_CHECK(sorted_copy(graph, &exec));
    exec->flags = flags;
    lk_object_hand_over(&exec->object);
    *out = graph->instance = exec->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *out, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS *params)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    LK_VALID(params);
    const CUresult result = cuGraphInstantiateWithFlags(out, graph, params->flags);
    params->hErrNode_out = NULL;
    params->result_out = result ? CUDA_GRAPH_INSTANTIATE_ERROR : CUDA_GRAPH_INSTANTIATE_SUCCESS;
    return result;
}

/* Opens a call on the executable graph `handle`, and declares `exec`. */
#define ENTER_EXEC(type)                                                                           \
    LK_ENTER(type, LK_NEEDS_INIT);                                                                 \
    lk_graph_object *exec = NULL;                                                                  \
    LK_CHECK(lk_graph_find(handle, LK_GRAPH_EXEC, &exec))

CUresult cuGraphExecDestroy(CUgraphExec handle)
{
    ENTER_EXEC(LK_CALL_RELEASE);
    lk_object_release(&exec->object);
    return lk_shutdown_check();
}

CUresult cuGraphExecGetFlags(CUgraphExec handle, cuuint64_t *flags)
{
    ENTER_EXEC(LK_CALL_QUERY);
    LK_VALID(flags);
    *flags = exec->flags & ~(unsigned long long)CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    return CUDA_SUCCESS;
}

CUresult cuGraphUpload(CUgraphExec handle, CUstream stream_handle)
{
    ENTER_EXEC(LK_CALL_QUERY);
    lk_stream *stream = NULL;
    LK_CHECK(lk_stream_find(stream_handle, &stream));
    return lk_stream_advance_alone(stream);
}

static CUresult find_switchable(const lk_graph_object *exec, CUgraphNode original, lk_node **out)
{
    *out = lk_graph_counterpart(exec, original);
    LK_VALID(*out && (*out)->work.type <= CU_GRAPH_NODE_TYPE_MEMSET);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec handle, CUgraphNode original, unsigned enabled)
{
    ENTER_EXEC(LK_CALL_QUERY);
    lk_node *node = NULL;
    LK_CHECK(find_switchable(exec, original, &node));
    node->disabled = !enabled;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetEnabled(CUgraphExec handle, CUgraphNode original, unsigned *enabled)
{
    ENTER_EXEC(LK_CALL_QUERY);
    lk_node *node = NULL;
    LK_CHECK(find_switchable(exec, original, &node));
    LK_VALID(enabled);
    *enabled = !node->disabled;
    return CUDA_SUCCESS;
}

/* The executable graph takes the new nodes, under the identities of its old ones. */
static void exchange_nodes(lk_graph_object *exec, lk_graph_object *update)
{
    for (size_t i = 0; i < exec->nodes.count; i++) {
        lk_node *was = exec->nodes.items[i];
        lk_node *now = update->nodes.items[i];
        now->original = was->original;
        now->disabled = was->disabled;
        now->graph = exec;
        exec->nodes.items[i] = now;
        update->nodes.items[i] = was;
    }
    const __typeof__(exec->user_objects) held = exec->user_objects;
    exec->user_objects = update->user_objects;
    update->user_objects = held;
}

CUresult cuGraphExecUpdate_v2(CUgraphExec handle, CUgraph graph_handle,
                              CUgraphExecUpdateResultInfo *info)
{
    ENTER_EXEC(LK_CALL_CREATE);
    lk_graph_object *graph = NULL;
    lk_graph_object *update = NULL;
    LK_VALID(info);
    *info = (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_ERROR};
    LK_CHECK(lk_graph_find(graph_handle, LK_GRAPH, &graph));
    LK_CHECK(sorted_copy(graph, &update));
    info->result = lk_graph_compare(exec, update, &info->errorNode);
    if (info->result == CU_GRAPH_EXEC_UPDATE_SUCCESS)
        exchange_nodes(exec, update);
    lk_graph_destroy(update);
    LK_REQUIRE(info->result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    return CUDA_SUCCESS;
}

static void run_graph(const lk_graph_object *graph, const lk_stream *stream, lk_timeline *timeline);

static void run_node(const lk_node *node, const lk_stream *stream, lk_timeline *timeline)
{
    const lk_graph_object *body = NULL;
    if (node->work.type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
        for (size_t runs = 0; (body = lk_condition_next_body(node, runs, stream, timeline)); runs++)
            run_graph(body, stream, timeline);
    else if (node->child)
        run_graph(node->child, stream, timeline);
    else if (!node->disabled && node->work.type != CU_GRAPH_NODE_TYPE_EMPTY)
        lk_queue_add(stream, timeline, &node->work);
}

/* Each node gets a timeline that starts after its dependencies, and so goes on in one's lane. */
static void run_branches(const lk_graph_object *graph, const lk_stream *stream,
                         lk_timeline *timeline)
{
    lk_timeline *after = lk_zeroed(graph->nodes.count * sizeof *after);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const lk_node *node = graph->nodes.items[i];
        if (node->before.count == 0)
            lk_vclock_join(&after[i].clock, lk_timeline_share(timeline));
        for (size_t edge = 0; edge < node->before.count; edge++) {
            lk_timeline *earlier = &after[node->before.items[edge]->index];
            lk_vclock_join(&after[i].clock, lk_timeline_share(earlier));
            after[i].last_launch = node->before.count == 1 ? earlier->last_launch : 0;
        }
        run_node(node, stream, &after[i]);
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        lk_vclock_join(&timeline->clock, &after[i].clock);
        lk_vclock_free(&after[i].clock);
    }
    free(after);
}

static void run_graph(const lk_graph_object *graph, const lk_stream *stream, lk_timeline *timeline)
{
    if (!graph->is_chain)
        run_branches(graph, stream, timeline);
    for (size_t i = 0; graph->is_chain && i < graph->nodes.count; i++)
        run_node(graph->nodes.items[i], stream, timeline);
}

static bool frees(const lk_graph_object *exec, const lk_buffer *memory)
{
    for (size_t i = 0; i < exec->nodes.count; i++) {
        const lk_work *work = &exec->nodes.items[i]->work;
        if (work->type == CU_GRAPH_NODE_TYPE_MEM_FREE && work->address == memory->region.address)
            return true;
    }
    return false;
}

/* Memory that an earlier launch allocated must be freed first, by the program or by the flag. */
static CUresult free_earlier_memory(const lk_graph_object *exec, lk_stream *stream)
{
    for (size_t i = 0; i < exec->nodes.count; i++) {
        const lk_buffer *memory = exec->nodes.items[i]->memory;
        if (!memory || memory->region.freed || memory->freed_by || frees(exec, memory))
            continue;
        LK_VALID(exec->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
        lk_queue_add(stream, &stream->timeline,
                     &(lk_work){.type = CU_GRAPH_NODE_TYPE_MEM_FREE,
                                .call = lk_call.name,
                                .address = memory->region.address});
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream_handle)
{
    ENTER_EXEC(LK_CALL_LAUNCH);
    lk_stream *stream = NULL;
    LK_CHECK(lk_stream_find(stream_handle, &stream));
    LK_CHECK(exec->nodes.count ? lk_stream_advance(stream) : lk_stream_advance_alone(stream));
    lk_vclock_join(&stream->timeline.clock, &exec->last_launch);
    LK_CHECK(free_earlier_memory(exec, stream));
    lk_record_order(LK_OP_GRAPH_LAUNCH, lk_stream_number(stream), exec->object.number);
    lk_conditions_reset(exec, stream);
    stream->timeline.last_launch = 0;
    run_graph(exec, stream, &stream->timeline);
    stream->timeline.last_launch = 0;
    lk_vclock_assign(&exec->last_launch, lk_timeline_share(&stream->timeline));
    return CUDA_SUCCESS;
}
