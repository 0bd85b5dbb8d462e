#include "driver/api/conditions.h"

#include "driver/api/enter.h"
#include "driver/work/queue.h"

/* What a handle points to. */
typedef struct {
    uint32_t value, as_read, initial;
} condition;

static const char symbol[] = "condition";

static lk_buffer *find_condition(CUgraphConditionalHandle handle)
{
    lk_buffer *buffer = lk_buffer_live_at(handle);
    return buffer && buffer->region.address == handle && buffer->symbol == lk_intern(symbol) &&
                   buffer->region.size == sizeof(condition)
               ? buffer
               : NULL;
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle *out, CUgraph handle,
                                        CUcontext context_handle, unsigned initial, unsigned flags)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    lk_graph_object *graph = NULL;
    lk_context *context = NULL;
    lk_buffer *buffer = NULL;
    LK_VALID(out && !(flags & ~(unsigned)CU_GRAPH_COND_ASSIGN_DEFAULT));
    LK_CHECK(lk_graph_find(handle, LK_GRAPH, &graph));
    LK_CHECK(lk_context_find(context_handle, &context));
    LK_CHECK(lk_buffer_reserve(context, LK_BUFFER_DEVICE, sizeof(condition), 0, &buffer));
    lk_buffer_name_symbol(buffer, symbol);
    LK_CHECK(lk_buffer_map(buffer));
    buffer->flags = flags;
    *(condition *)buffer->region.data = (condition){.value = initial, .initial = initial};
    lk_must(lk_byte_set_add(&buffer->region.written, 0, sizeof(condition)));
    *out = buffer->region.address;
    return CUDA_SUCCESS;
}

CUresult lk_condition_add_node(lk_graph_object *graph, const CUgraphNode *before, size_t count,
                               CUDA_CONDITIONAL_NODE_PARAMS *params, CUgraphNode *out)
{
    enum { MOST_CASES = 1 << 16 };
    static const unsigned most_bodies[] = {[CU_GRAPH_COND_TYPE_IF] = 2,
                                           [CU_GRAPH_COND_TYPE_WHILE] = 1,
                                           [CU_GRAPH_COND_TYPE_SWITCH] = MOST_CASES};
    LK_VALID(find_condition(params->handle) && params->type < LK_COUNT(most_bodies) &&
             params->size > 0 && params->size <= most_bodies[params->type]);
    const lk_work work = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL,
                          .call = lk_call.name,
                          .address = params->handle,
                          .payload = &params->type,
                          .payload_bytes = sizeof params->type};
    lk_node *node = lk_graph_add(graph, &work, before, count);
    node->child = lk_graph_create(LK_GRAPH, NULL);
    for (unsigned i = 0; i < params->size; i++) {
        lk_node *body =
            lk_graph_add(node->child, &(lk_work){.type = CU_GRAPH_NODE_TYPE_GRAPH}, NULL, 0);
        body->child = lk_graph_create(LK_GRAPH, NULL);
        LK_PUSH(node->arguments, body->child->object.handle);
    }
    params->phGraph_out = (CUgraph *)node->arguments.items;
    *out = node->object.handle;
    return CUDA_SUCCESS;
}

/* Copies one member of the node's condition to another, as work of the graph. */
static void copy_member(const lk_node *node, size_t to, size_t from, const lk_stream *stream,
                        lk_timeline *timeline)
{
    const CUDA_MEMCPY3D word = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                .srcDevice = node->work.address + from,
                                .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                .dstDevice = node->work.address + to,
                                .WidthInBytes = sizeof(uint32_t),
                                .Height = 1,
                                .Depth = 1};
    lk_work work;
    if (lk_copy_describe(&word, &work) == CUDA_SUCCESS)
        lk_queue_add(stream, timeline, &work);
}

void lk_conditions_reset(const lk_graph_object *graph, lk_stream *stream)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const lk_node *node = graph->nodes.items[i];
        if (!node->child)
            continue;
        const lk_buffer *buffer = node->work.type == CU_GRAPH_NODE_TYPE_CONDITIONAL
                                      ? find_condition(node->work.address)
                                      : NULL;
        if (buffer && buffer->flags & CU_GRAPH_COND_ASSIGN_DEFAULT)
            copy_member(node, offsetof(condition, value), offsetof(condition, initial), stream,
                        &stream->timeline);
        lk_conditions_reset(node->child, stream);
    }
}

const lk_graph_object *lk_condition_next_body(const lk_node *node, size_t runs,
                                              const lk_stream *stream, lk_timeline *timeline)
{
    const CUgraphConditionalNodeType type = *(const CUgraphConditionalNodeType *)node->work.payload;
    const lk_buffer *buffer = find_condition(node->work.address);
    if (!buffer || (runs > 0 && type != CU_GRAPH_COND_TYPE_WHILE) || stream->object.context->fault)
        return NULL;
    copy_member(node, offsetof(condition, as_read), offsetof(condition, value), stream, timeline);
    if (lk_driver.settings.no_exec || lk_queue_holds(&timeline->clock)) {
        lk_cannot_judge("the mock cannot evaluate a conditional node %s",
                        lk_driver.settings.no_exec
                            ? "with --no-exec"
                            : "behind a host function; synchronise before the graph's launch");
        return NULL;
    }
    const uint32_t value = ((const condition *)buffer->region.data)->as_read;
    const size_t chosen = type == CU_GRAPH_COND_TYPE_SWITCH ? value : !value;
    return chosen < node->child->nodes.count ? node->child->nodes.items[chosen]->child : NULL;
}
