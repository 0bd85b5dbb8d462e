/* Stream capture: turning what is put on streams into a graph, and what is forbidden meanwhile. A
 * forbidden call invalidates the captures that forbid it. */
#pragma once

#include "driver/state/graph.h"

typedef struct lk_capture {
    uint64_t id;
    lk_graph_object *graph;
    bool owns_graph;
    lk_stream *origin;
    CUstreamCaptureMode mode;
    pthread_t thread;
    bool invalid;
} lk_capture;

/* Into a new graph if `graph` is NULL. */
CUresult lk_capture_begin(lk_stream *stream, CUstreamCaptureMode mode, lk_graph_object *graph);
CUresult lk_capture_end(lk_stream *stream, CUgraph *out);

/* Adds a node after the stream's frontier. `child` is that of a child graph node, else NULL. */
CUresult lk_capture_add(lk_stream *stream, const lk_work *work, const lk_graph_object *child);

/* An event as an edge of the graph. Waiting for one draws a stream into its capture. */
CUresult lk_capture_record(lk_stream *stream, lk_event *event);
CUresult lk_capture_wait(lk_stream *stream, const lk_event *event);

/* Adds to a stream's frontier the nodes that it lacks. */
void lk_capture_extend(lk_stream *stream, const CUgraphNode *nodes, size_t count);

/* Invalidates the capture and refuses the call. */
CUresult lk_capture_spoil(lk_capture *capture, CUresult error);

/* Refuse: real work on, or a wait for, a stream that is captured or would wait for one that is; a
 * wait for a captured event; a wait for a whole context; and a call that the thread's mode deems
 * unsafe. */
CUresult lk_capture_check_outside(const lk_stream *stream);
CUresult lk_capture_check_event(const lk_event *event);
CUresult lk_capture_check_context(const lk_context *context);
CUresult lk_capture_check_unsafe(void);

/* Whether using the legacy stream now would be such a call. */
bool lk_capture_blocks_legacy(const lk_stream *stream);

CUstreamCaptureMode lk_capture_exchange_mode(CUstreamCaptureMode mode);

/* Ends the latest capture that this thread began, with no graph. */
void lk_capture_abandon(void);

/* The stream, the context or the graph is going away. */
void lk_capture_leave(lk_stream *stream);
void lk_captures_end_with(const lk_context *context);
bool lk_capture_uses(const lk_graph_object *graph);
