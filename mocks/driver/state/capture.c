#include "driver/state/capture.h"

static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUstreamCaptureMode lk_capture_exchange_mode(CUstreamCaptureMode mode)
{
    const CUstreamCaptureMode old = thread_mode;
    thread_mode = mode;
    return old;
}

CUresult lk_capture_spoil(lk_capture *capture, CUresult error)
{
    capture->invalid = true;
    return lk_refuse(error);
}

CUresult lk_capture_begin(lk_stream *stream, CUstreamCaptureMode mode, lk_graph_object *graph)
{
    LK_VALID(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    LK_REQUIRE(stream != stream->object.context->legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    LK_REQUIRE(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    lk_capture *capture = stream->capture = lk_zeroed(sizeof *capture);
    *capture =
        (lk_capture){.id = ++lk_driver.streams.last_capture_id,
                     .graph = graph ? graph : lk_graph_create(LK_GRAPH, stream->object.context),
                     .owns_graph = !graph,
                     .origin = stream,
                     .mode = mode,
                     .thread = pthread_self()};
    LK_PUSH(lk_driver.streams.captures, capture);
    return CUDA_SUCCESS;
}

static void dissolve(lk_capture *capture)
{
    for (lk_stream *each = lk_object_first(LK_STREAM); each; each = lk_object_next(each))
        if (each->capture == capture) {
            each->capture = NULL;
            each->frontier.count = 0;
        }
    for (size_t i = lk_driver.streams.captures.count; i-- > 0;)
        if (lk_driver.streams.captures.items[i] == capture)
            LK_REMOVE(lk_driver.streams.captures, i);
    if (capture->owns_graph)
        lk_graph_destroy(capture->graph);
    free(capture);
}

/* Marks, by index, the nodes that a frontier comes after, and its own. */
static void mark_ancestors(const lk_node_handles *frontier, bool *marked)
{
    LK_LIST(const lk_node *) open = {0};
    for (size_t i = 0; i < frontier->count; i++)
        LK_PUSH(open, lk_object_peek(frontier->items[i], LK_NODE));
    while (open.count > 0) {
        const lk_node *node = open.items[--open.count];
        if (!node || marked[node->index])
            continue;
        marked[node->index] = true;
        for (size_t edge = 0; edge < node->before.count; edge++)
            LK_PUSH(open, node->before.items[edge]);
    }
    LK_LIST_FREE(open);
}

static bool is_joined(const lk_capture *capture)
{
    bool *joined = lk_zeroed(capture->graph->nodes.count);
    bool all = true;
    mark_ancestors(&capture->origin->frontier, joined);
    for (const lk_stream *each = lk_object_first(LK_STREAM); each; each = lk_object_next(each))
        for (size_t i = 0; each->capture == capture && i < each->frontier.count; i++) {
            const lk_node *node = lk_object_peek(each->frontier.items[i], LK_NODE);
            all &= !node || joined[node->index];
        }
    free(joined);
    return all;
}

CUresult lk_capture_end(lk_stream *stream, CUgraph *out)
{
    lk_capture *capture = stream->capture;
    if (out)
        *out = NULL;
    LK_REQUIRE(capture, CUDA_ERROR_ILLEGAL_STATE);
    if (capture->origin != stream)
        return lk_capture_spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    CUresult result = CUDA_SUCCESS;
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
        !pthread_equal(capture->thread, pthread_self()))
        result = lk_refuse(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    else if (capture->invalid)
        result = lk_refuse(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    else if (!is_joined(capture))
        result = lk_refuse(CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    if (result == CUDA_SUCCESS && out) {
        if (capture->owns_graph)
            lk_object_hand_over(&capture->graph->object);
        capture->owns_graph = false;
        *out = capture->graph->object.handle;
    }
    dissolve(capture);
    return result;
}

CUresult lk_capture_add(lk_stream *stream, const lk_work *work, const lk_graph_object *child)
{
    LK_REQUIRE(!stream->capture->invalid, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    lk_node *node =
        lk_graph_add(stream->capture->graph, work, stream->frontier.items, stream->frontier.count);
    node->work.labels = lk_call.labels;
    if (child)
        lk_node_set_child(node, child);
    stream->frontier.count = 0;
    LK_PUSH(stream->frontier, node->object.handle);
    return CUDA_SUCCESS;
}

CUresult lk_capture_record(lk_stream *stream, lk_event *event)
{
    LK_REQUIRE(!stream->capture->invalid, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    event->capture_id = stream->capture->id;
    event->frontier.count = 0;
    for (size_t i = 0; i < stream->frontier.count; i++)
        LK_PUSH(event->frontier, stream->frontier.items[i]);
    return CUDA_SUCCESS;
}

void lk_capture_extend(lk_stream *stream, const CUgraphNode *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool known = false;
        for (size_t at = 0; at < stream->frontier.count; at++)
            known |= stream->frontier.items[at] == nodes[i];
        if (!known)
            LK_PUSH(stream->frontier, nodes[i]);
    }
}

static lk_capture *capture_of(const lk_event *event)
{
    for (size_t i = 0; i < lk_driver.streams.captures.count; i++)
        if (lk_driver.streams.captures.items[i]->id == event->capture_id)
            return lk_driver.streams.captures.items[i];
    return NULL;
}

CUresult lk_capture_wait(lk_stream *stream, const lk_event *event)
{
    if (!event->capture_id)
        return event->recorded
                   ? lk_capture_spoil(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION)
                   : CUDA_SUCCESS;
    lk_capture *capture = capture_of(event);
    LK_VALID(capture);
    LK_REQUIRE(!capture->invalid, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    if (stream == stream->object.context->legacy)
        return lk_capture_spoil(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (stream->capture && stream->capture != capture) {
        stream->capture->invalid = true;
        return lk_capture_spoil(capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    }
    stream->capture = capture;
    lk_capture_extend(stream, event->frontier.items, event->frontier.count);
    return CUDA_SUCCESS;
}

static bool holds_up(const lk_stream *stream, const lk_stream *legacy)
{
    return stream->capture && stream->object.context->legacy == legacy &&
           !(stream->flags & CU_STREAM_NON_BLOCKING);
}

bool lk_capture_blocks_legacy(const lk_stream *stream)
{
    for (const lk_stream *each = lk_object_first(LK_STREAM);
         each && lk_driver.streams.captures.count; each = lk_object_next(each))
        if (holds_up(each, stream))
            return true;
    return false;
}

CUresult lk_capture_check_outside(const lk_stream *stream)
{
    if (stream->capture)
        return lk_capture_spoil(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    CUresult result = CUDA_SUCCESS;
    for (lk_stream *each = lk_object_first(LK_STREAM); each && lk_driver.streams.captures.count;
         each = lk_object_next(each))
        if (holds_up(each, stream))
            result = lk_capture_spoil(each->capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    return result;
}

CUresult lk_capture_check_event(const lk_event *event)
{
    lk_capture *capture = capture_of(event);
    if (capture)
        return lk_capture_spoil(capture, CUDA_ERROR_CAPTURED_EVENT);
    LK_VALID(!event->capture_id);
    return CUDA_SUCCESS;
}

CUresult lk_capture_check_context(const lk_context *context)
{
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < lk_driver.streams.captures.count; i++)
        if (lk_driver.streams.captures.items[i]->origin->object.context == context)
            result = lk_capture_spoil(lk_driver.streams.captures.items[i],
                                      CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

CUresult lk_capture_check_unsafe(void)
{
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0;
         i < lk_driver.streams.captures.count && thread_mode != CU_STREAM_CAPTURE_MODE_RELAXED;
         i++) {
        lk_capture *capture = lk_driver.streams.captures.items[i];
        const bool forbids = pthread_equal(capture->thread, pthread_self())
                                 ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED
                                 : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                                       thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
        if (forbids)
            result = lk_capture_spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return result;
}

void lk_capture_abandon(void)
{
    for (size_t i = lk_driver.streams.captures.count; i-- > 0;)
        if (pthread_equal(lk_driver.streams.captures.items[i]->thread, pthread_self())) {
            dissolve(lk_driver.streams.captures.items[i]);
            return;
        }
}

void lk_capture_leave(lk_stream *stream)
{
    if (stream->capture && stream->capture->origin == stream)
        dissolve(stream->capture);
}

void lk_captures_end_with(const lk_context *context)
{
    for (size_t i = lk_driver.streams.captures.count; i-- > 0;)
        if (lk_driver.streams.captures.items[i]->origin->object.context == context ||
            lk_driver.streams.captures.items[i]->graph->object.context == context)
            dissolve(lk_driver.streams.captures.items[i]);
}

bool lk_capture_uses(const lk_graph_object *graph)
{
    for (size_t i = 0; i < lk_driver.streams.captures.count; i++)
        if (lk_driver.streams.captures.items[i]->graph == graph)
            return true;
    return false;
}
