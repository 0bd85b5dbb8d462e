#include "driver/work/queue.h"

#include "driver/state/capture.h"
#include "driver/work/host_flags.h"
#include "driver/work/mutant_calls.h"

/* So many queries fail in a row at most, though new work comes before each. */
enum { POLL_LIMIT = 64 };

/* Returns whether anything is left to perform: the time of a record. */
static bool order_by_event(const lk_stream *stream, lk_timeline *timeline, const lk_work *work)
{
    lk_event *event = lk_object_find(work->event, LK_EVENT);
    if (!event)
        return false;
    const bool records = work->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD;
    if (records) {
        lk_event_mark(event, lk_timeline_share(timeline));
    } else {
        lk_vclock_join(&timeline->clock, &event->clock);
        lk_share_follow(&event->share);
    }
    lk_record_order(records ? LK_OP_EVENT_RECORD : LK_OP_EVENT_WAIT, lk_stream_number(stream),
                    event->object.number);
    return records;
}

static void add(const lk_stream *stream, lk_timeline *timeline, const lk_work *work, bool in_graph)
{
    const bool is_kernel = work->type == CU_GRAPH_NODE_TYPE_KERNEL;
    lk_vclock before = {0};
    lk_job job = {.work = work,
                  .context = stream->object.context,
                  .clock = &timeline->clock,
                  .own_clock = &timeline->clock,
                  .timeline = timeline,
                  .in_graph = in_graph,
                  .overlaps = is_kernel && work->launch.starts_early ? timeline->last_launch : 0,
                  .stream = lk_stream_number(stream)};
    timeline->last_launch = 0;
    if (work->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD ||
        work->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT) {
        if (!order_by_event(stream, timeline, work)) /* it has no moment: nothing waits for it */
            return;
    } else if (work->type == CU_GRAPH_NODE_TYPE_HOST) {
        lk_vclock_assign(&before, lk_timeline_share(timeline));
        job.before = &before;
        job.moment = lk_timeline_step(timeline);
        lk_timeline_share(timeline);
        lk_record_order(LK_OP_HOST_FUNCTION, job.stream, 0);
    } else {
        job.moment = lk_timeline_step(timeline);
        job.operation = lk_record_reserve();
        timeline->last_launch = is_kernel ? job.operation : 0;
    }
    if (in_graph && work->type == CU_GRAPH_NODE_TYPE_MEMCPY && !lk_copy_addresses_are_alive(work))
        lk_record_lost(&job);
    else
        lk_queue_perform(&job);
    lk_vclock_free(&before);
}

void lk_queue_add(const lk_stream *stream, lk_timeline *timeline, const lk_work *work)
{
    const char *labels = lk_call.labels;
    lk_call.labels = work->labels ? work->labels : labels;
    add(stream, timeline, work, true);
    lk_call.labels = labels;
}

CUresult lk_submit(lk_stream *stream, const lk_work *work)
{
    lk_work mutant;
    work = lk_mutant_work(&stream, work, &mutant);
    if (!work)
        return CUDA_SUCCESS;
    if (stream->capture)
        return lk_capture_add(stream, work, NULL);
    LK_CHECK(work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC ? lk_stream_advance_alone(stream)
                                                        : lk_stream_advance(stream));
    add(stream, &stream->timeline, work, false);
    return CUDA_SUCCESS;
}

CUresult lk_host_wait(lk_context *context, const lk_vclock *clock)
{
    if (lk_mutant_drops_wait())
        return CUDA_SUCCESS;
    lk_vclock own = {0};
    lk_flags_check_peeks();
    if (lk_queue_holds(clock)) {
        lk_vclock_assign(&own, clock);
        clock = &own;
        lk_queue_await(clock);
    }
    lk_host_learns(clock);
    lk_vclock_free(&own);
    lk_launch_flush_output();
    if (context->fault == CUDA_SUCCESS)
        return CUDA_SUCCESS;
    context->sticky = context->fault;
    return lk_refuse(context->fault);
}

CUresult lk_host_poll(lk_context *context, const lk_vclock *clock, lk_polls *polls)
{
    const uint64_t tick = lk_vclock_pending(clock);
    const bool is_over = !tick || tick == polls->tick || polls->refused >= POLL_LIMIT;
    lk_flags_forget_peeks(); /* a loop that asks may look at a flag only once */
    if (!is_over || lk_queue_holds(clock)) {
        if (is_over)
            lk_queue_want(clock);
        *polls = (lk_polls){tick, polls->refused + 1};
        return CUDA_ERROR_NOT_READY;
    }
    *polls = (lk_polls){0};
    return lk_host_wait(context, clock);
}

CUresult lk_stream_wait(lk_stream *stream)
{
    LK_CHECK(lk_capture_check_outside(stream));
    return lk_host_wait(stream->object.context, lk_stream_end(stream));
}
