/* Streams, events, captures and waits. */
#include "recorder/order.h"

#include "recorder/calls/calls.h"
#include "recorder/contexts.h"

/* Each of these calls has the handle, or the place for it, as its first parameter. */
#define LIFE(noun, kind)                                                                           \
    static void create_##noun(lk_api_call *call)                                                   \
    {                                                                                              \
        lk_gpu_object_create(kind, **(void **const *)call->params);                                \
    }                                                                                              \
    static void destroy_##noun(lk_api_call *call)                                                  \
    {                                                                                              \
        lk_gpu_object_destroy(kind, *(void *const *)call->params);                                 \
    }
LIFE(stream, LK_GPU_STREAM)
LIFE(event, LK_GPU_EVENT)
LIFE(graph, LK_GPU_GRAPH)

static void begin_capture(lk_api_call *call)
{
    (void)call;
    if (lk_recorder.watches && !lk_open_captures)
        (void)lk_settle(NULL);
}

static void count_capture(lk_api_call *call)
{
    lk_open_captures += call->succeeded;
}

static void look_at_capture(lk_api_call *call)
{
    PARAMS(cuStreamEndCapture);
    call->stream = lk_call_stream(call, p->hStream);
    call->work.in_graph = lk_is_captured(call->stream);
}

/* It ends even if it has failed. */
static void end_capture(lk_api_call *call)
{
    PARAMS(cuStreamEndCapture);
    lk_open_captures -= call->work.in_graph && !lk_is_captured(call->stream);
    if (call->succeeded && p->phGraph && !lk_gpu_object_number(LK_GPU_GRAPH, *p->phGraph))
        lk_gpu_object_create(LK_GPU_GRAPH, *p->phGraph);
}

static void wait_for_context(lk_api_call *call)
{
    (void)call;
    lk_gpu_trace_context_wait();
}

static void wait_for_stream(lk_api_call *call)
{
    PARAMS(cuStreamSynchronize);
    lk_gpu_trace_stream_wait(lk_call_stream(call, p->hStream), false);
}

static void ask_stream(lk_api_call *call)
{
    PARAMS(cuStreamQuery);
    lk_gpu_trace_stream_wait(lk_call_stream(call, p->hStream), true);
}

static void wait_for_event(lk_api_call *call)
{
    PARAMS(cuEventSynchronize);
    lk_gpu_trace_event_wait(p->hEvent, false);
}

static void ask_event(lk_api_call *call)
{
    PARAMS(cuEventQuery);
    lk_gpu_trace_event_wait(p->hEvent, true);
}

static void ask_time(lk_api_call *call)
{
    PARAMS(cuEventElapsedTime);
    lk_gpu_trace_event_wait(p->hEnd, true);
    lk_gpu_trace_event_wait(p->hStart, true);
}

#define PROFILER(action)                                                                           \
    static void action##_profiler(lk_api_call *call)                                               \
    {                                                                                              \
        (void)call;                                                                                \
        lk_line_profiler(&lk_recorder.line, #action);                                              \
        lk_recorder_end_line();                                                                    \
    }
PROFILER(start)
PROFILER(stop)

const lk_call_handler lk_order_calls[] = {
    {"cuStreamCreate", .after = create_stream},
    {"cuStreamCreateWithPriority", .after = create_stream},
    {"cuStreamDestroy", .after = destroy_stream},
    {"cuEventCreate", .after = create_event},
    {"cuIpcOpenEventHandle", .after = create_event},
    {"cuEventDestroy", .after = destroy_event},
    {"cuGraphCreate", .after = create_graph},
    {"cuGraphClone", .after = create_graph},
    {"cuGraphDestroy", .after = destroy_graph},
    {"cuStreamBeginCapture", .after = count_capture, .before = begin_capture},
    {"cuStreamBeginCaptureToGraph", .after = count_capture, .before = begin_capture},
    {"cuStreamEndCapture", .after = end_capture, .before = look_at_capture},
    {"cuCtxSynchronize", .after = wait_for_context, .waits = true},
    {"cuStreamSynchronize", .after = wait_for_stream, .waits = true},
    {"cuEventSynchronize", .after = wait_for_event, .waits = true},
    {"cuStreamQuery", .after = ask_stream, .asks = true},
    {"cuEventQuery", .after = ask_event, .asks = true},
    {"cuEventElapsedTime", .after = ask_time, .asks = true},
    {"cuProfilerStart", .after = start_profiler},
    {"cuProfilerStop", .after = stop_profiler},
    {0}};
