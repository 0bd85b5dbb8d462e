/* Events. The time between two is that which the mock took. */
#include "driver/api/enter.h"
#include "driver/state/capture.h"
#include "driver/state/pool.h"
#include "driver/state/record.h"
#include "driver/state/shutdown.h"
#include "driver/work/queue.h"

enum { EVENT_FLAGS = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS };

static void destroy_event(lk_object *object)
{
    lk_event *event = (lk_event *)object;
    lk_vclock_free(&event->clock);
    LK_LIST_FREE(event->frontier);
    lk_share_close(&event->share);
    lk_object_free(object);
}

CUresult cuEventCreate(CUevent *out, unsigned flags)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    LK_VALID(out && !(flags & ~(unsigned)EVENT_FLAGS));
    LK_VALID(!(flags & CU_EVENT_INTERPROCESS) || flags & CU_EVENT_DISABLE_TIMING);
    lk_event *event =
        lk_object_create(LK_EVENT, sizeof *event, lk_context_current(), destroy_event);
    event->flags = flags;
    lk_object_hand_over(&event->object);
    *out = event->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent handle)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    lk_event *event = NULL;
    LK_CHECK(lk_event_find(handle, &event));
    lk_object_release(&event->object);
    return lk_shutdown_check();
}

/* `external` makes it a node of its own in a capture, and is refused outside one. */
static CUresult submit_event(CUgraphNodeType type, CUevent handle, CUstream stream_handle,
                             unsigned external)
{
    lk_stream *stream = NULL;
    lk_event *event = NULL;
    LK_CHECK(lk_stream_find(stream_handle, &stream));
    LK_CHECK(lk_event_find(handle, &event));
    LK_VALID(external <= 1);
    const bool records = type == CU_GRAPH_NODE_TYPE_EVENT_RECORD;
    LK_REQUIRE(!records || event->object.context == stream->object.context,
               CUDA_ERROR_INVALID_HANDLE);
    LK_REQUIRE(!external || stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    if (!external && records && stream->capture)
        return lk_capture_record(stream, event);
    if (!external && !records && (stream->capture || event->capture_id))
        return lk_capture_wait(stream, event);
    LK_CHECK(lk_submit(stream, &(lk_work){.type = type, .call = lk_call.name, .event = handle}));
    if (records && event->share.header && !stream->capture) {
        lk_share_mark(&event->share);
        lk_vclock ahead = {0}; /* other processes take the work before it to be done */
        lk_vclock_assign(&ahead, &event->clock);
        lk_queue_await(&ahead);
        lk_vclock_free(&ahead);
    }
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    LK_ENTER(LK_CALL_SYNC, LK_NEEDS_INIT);
    return submit_event(CU_GRAPH_NODE_TYPE_EVENT_RECORD, event, stream, 0);
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags)
{
    LK_ENTER(LK_CALL_SYNC, LK_NEEDS_INIT);
    return submit_event(CU_GRAPH_NODE_TYPE_EVENT_RECORD, event, stream, flags);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    LK_ENTER(LK_CALL_SYNC, LK_NEEDS_INIT);
    return submit_event(CU_GRAPH_NODE_TYPE_WAIT_EVENT, event, stream, flags);
}

static CUresult find_real_event(CUevent handle, lk_event **out)
{
    LK_CHECK(lk_event_find(handle, out));
    LK_CHECK(lk_capture_check_event(*out));
    lk_share_follow(&(*out)->share);
    return lk_capture_check_unsafe();
}

CUresult cuEventSynchronize(CUevent handle)
{
    LK_ENTER(LK_CALL_SYNC, LK_NEEDS_INIT);
    lk_event *event = NULL;
    LK_CHECK(find_real_event(handle, &event));
    const unsigned number = event->object.number;
    LK_CHECK(lk_host_wait(event->object.context, &event->clock));
    lk_pools_release();
    lk_record_order(LK_OP_SYNC, LK_MOCK_NO_STREAM, number);
    return CUDA_SUCCESS;
}

static CUresult poll(lk_event *event)
{
    const bool is_news = lk_vclock_pending(&event->clock);
    LK_CHECK(lk_host_poll(event->object.context, &event->clock, &event->polls));
    if (is_news)
        lk_record_order(LK_OP_SYNC, LK_MOCK_NO_STREAM, event->object.number);
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_event *event = NULL;
    LK_CHECK(find_real_event(handle, &event));
    return poll(event);
}

CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start_handle, CUevent end_handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_event *start = NULL;
    lk_event *end = NULL;
    LK_REQUIRE(milliseconds, CUDA_ERROR_INVALID_HANDLE);
    LK_CHECK(lk_event_find(start_handle, &start));
    LK_CHECK(lk_event_find(end_handle, &end));
    LK_CHECK(lk_capture_check_event(start));
    LK_CHECK(lk_capture_check_event(end));
    LK_REQUIRE(start->recorded && end->recorded &&
                   !((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING),
               CUDA_ERROR_INVALID_HANDLE);
    LK_REQUIRE(start->object.context->device == end->object.context->device,
               CUDA_ERROR_INVALID_HANDLE);
    LK_CHECK(poll(end));
    LK_CHECK(poll(start));
    *milliseconds = (float)(1000 * (end->seconds - start->seconds));
    return CUDA_SUCCESS;
}
