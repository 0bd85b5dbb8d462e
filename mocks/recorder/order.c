#include "recorder/order.h"

#include "recorder/callers.h"
#include "trace/lines.h"

/* A query has a line only if it may have told the host something new. Moments count work. */
typedef struct {
    int stream;
    uint64_t moment;
} event_mark;

static struct {
    lk_table numbers[LK_GPU_OBJECTS];
    unsigned last[LK_GPU_OBJECTS];
    uint64_t now, all_waited;
    LK_LIST(uint64_t) waited;  /* by stream */
    LK_LIST(event_mark) marks; /* by event */
} order;

static const char *const kinds[] = {"stream", "event", "graph", "graph-exec"};

unsigned lk_gpu_object_number(lk_gpu_object kind, const void *handle)
{
    return (unsigned)*lk_slot_of(&order.numbers[kind], handle);
}

void lk_gpu_object_create(lk_gpu_object kind, const void *handle)
{
    const unsigned number = lk_calling_library() ? 0 : ++order.last[kind];
    *lk_slot_of(&order.numbers[kind], handle) = number;
    if (!number)
        return;
    lk_line_object(&lk_recorder.line, LK_OP_CREATE, kinds[kind], number);
    lk_recorder_end_line();
}

void lk_gpu_object_destroy(lk_gpu_object kind, const void *handle)
{
    const unsigned number = lk_gpu_object_number(kind, handle);
    if (!number)
        return;
    *lk_slot_of(&order.numbers[kind], handle) = 0;
    lk_line_object(&lk_recorder.line, LK_OP_DESTROY, kinds[kind], number);
    lk_recorder_end_line();
}

int lk_gpu_stream_number(CUstream stream)
{
    static _Thread_local unsigned own;
    if (stream != CU_STREAM_PER_THREAD)
        return (int)lk_gpu_object_number(LK_GPU_STREAM, stream);
    own = own ? own : ++order.last[LK_GPU_STREAM];
    return (int)own;
}

void lk_gpu_note_work(void)
{
    order.now++;
}

static event_mark *mark_of(unsigned event)
{
    while (order.marks.count <= event)
        LK_PUSH(order.marks, (event_mark){0});
    return &order.marks.items[event];
}

/* Returns whether that is news. */
static bool note_wait(int stream, uint64_t moment)
{
    while (order.waited.count <= (size_t)stream)
        LK_PUSH(order.waited, 0);
    if (moment <= order.all_waited || moment <= order.waited.items[stream])
        return false;
    order.waited.items[stream] = moment;
    return true;
}

static void trace(lk_mock_op_kind op, int stream, unsigned object, bool asked)
{
    if (lk_calling_library())
        return;
    lk_line_order(&lk_recorder.line, op, stream, object);
    if (asked)
        lk_line_words(&lk_recorder.line, LK_TRACE_QUERY);
    lk_recorder_end_line();
}

void lk_gpu_trace_order(lk_mock_op_kind op, CUstream stream, const void *object)
{
    const int on = lk_gpu_stream_number(stream);
    const unsigned number =
        lk_gpu_object_number(op == LK_OP_GRAPH_LAUNCH ? LK_GPU_EXEC : LK_GPU_EVENT, object);
    if (op == LK_OP_EVENT_RECORD)
        *mark_of(number) = (event_mark){on, order.now};
    else
        lk_gpu_note_work();
    trace(op, on, number, false);
}

void lk_gpu_trace_context_wait(void)
{
    order.all_waited = order.now;
    trace(LK_OP_SYNC, LK_MOCK_NO_STREAM, 0, false);
}

void lk_gpu_trace_stream_wait(CUstream stream, bool asked)
{
    const int number = lk_gpu_stream_number(stream);
    if (note_wait(number, order.now) || !asked)
        trace(LK_OP_SYNC, number, 0, asked);
}

void lk_gpu_trace_event_wait(CUevent event, bool asked)
{
    const unsigned number = lk_gpu_object_number(LK_GPU_EVENT, event);
    const event_mark mark = *mark_of(number);
    if (note_wait(mark.stream, mark.moment) || !asked)
        trace(LK_OP_SYNC, LK_MOCK_NO_STREAM, number, asked);
}
