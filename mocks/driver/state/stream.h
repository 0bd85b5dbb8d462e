/* Streams and events, and the order that they put on work. */
#pragma once

#include "driver/state/context.h"
#include "driver/state/share.h"

typedef LK_LIST(CUgraphNode) lk_node_handles;

/* The queries of a stream or event that have been answered "not ready" since one succeeded. */
typedef struct {
    uint64_t tick; /* of the latest work that the last asked about */
    uint64_t refused;
} lk_polls;

typedef struct lk_stream {
    lk_object object; /* the legacy stream has number 0 */
    unsigned flags;
    int priority;
    uint64_t id;
    const void *thread; /* set in a per-thread default stream */
    lk_timeline timeline;
    bool busy; /* see lk_context */
    lk_polls polls;
    struct lk_capture *capture;
    lk_node_handles frontier;     /* in a capture, what the next node depends on */
    CUgraphEdgeData *plain_edges; /* as last handed out with the frontier */
    CUstreamAttrValue attributes[CU_LAUNCH_ATTRIBUTE_MAX];
} lk_stream;

typedef struct {
    lk_object object;
    unsigned flags;
    bool recorded;
    lk_polls polls;
    double seconds;
    lk_vclock clock;
    uint64_t capture_id; /* if it was last recorded in a capture */
    lk_node_handles frontier;
    lk_share share; /* if other processes may use it */
} lk_event;

lk_stream *lk_stream_create(lk_context *context, unsigned flags);

/* Also resolves the default streams, and refuses one whose context has failed. */
CUresult lk_stream_find(CUstream handle, lk_stream **out);
CUresult lk_event_find(CUevent handle, lk_event **out);

static inline int lk_stream_number(const lk_stream *stream)
{
    return (int)stream->object.number;
}

/* The work of a context's streams: all of them, or the blocking ones. */
const lk_vclock *lk_streams_work(lk_context *context, bool blocking_only);

/* Makes the stream ready for an operation outside any capture. */
CUresult lk_stream_advance(lk_stream *stream);

/* Likewise for one that gives the device nothing to do, and so meets no default stream. */
CUresult lk_stream_advance_alone(lk_stream *stream);

/* What is over once the stream is idle. For the legacy stream that includes the blocking ones.
 * It lasts until the next call. */
const lk_vclock *lk_stream_end(lk_stream *stream);

/* Records an event at the present end of a timeline. */
void lk_event_mark(lk_event *event, const lk_vclock *clock);
