#include "driver/state/stream.h"

#include "driver/state/capture.h"

static _Thread_local CUstream own_stream; /* the per-thread default stream last used */

static void account_for(lk_stream *stream)
{
    lk_context *context = stream->object.context;
    lk_vclock_join(&context->work, lk_timeline_share(&stream->timeline));
    if (!(stream->flags & CU_STREAM_NON_BLOCKING))
        lk_vclock_join(&context->blocking_work, &stream->timeline.clock);
    stream->busy = false;
}

static void destroy_stream(lk_object *object)
{
    lk_stream *stream = (lk_stream *)object;
    lk_capture_leave(stream);
    account_for(stream); /* its work goes on */
    LK_LIST_FREE(stream->frontier);
    lk_vclock_free(&stream->timeline.clock);
    free(stream->plain_edges);
    lk_object_free(object);
}

lk_stream *lk_stream_create(lk_context *context, unsigned flags)
{
    lk_stream *stream = lk_object_create(LK_STREAM, sizeof *stream, context, destroy_stream);
    stream->flags = flags;
    stream->id = ++lk_driver.streams.last_id;
    return stream;
}

static void end_streams_of(void *thread)
{
    lk_lock();
    for (lk_stream *stream = lk_object_first(LK_STREAM), *next; stream; stream = next) {
        next = lk_object_next(stream);
        if (stream->thread == thread)
            destroy_stream(&stream->object);
    }
    lk_unlock();
}

__attribute__((constructor)) static void watch_threads(void)
{
    lk_must(pthread_key_create(&lk_driver.streams.thread_end, end_streams_of) == 0);
}

static lk_stream *per_thread_stream(lk_context *context)
{
    const void *thread = (const void *)&own_stream;
    lk_stream *stream = lk_object_peek(own_stream, LK_STREAM);
    if (!stream || stream->object.context != context) {
        stream = lk_object_first(LK_STREAM);
        while (stream && (stream->thread != thread || stream->object.context != context))
            stream = lk_object_next(stream);
    }
    if (!stream) {
        stream = lk_stream_create(context, CU_STREAM_DEFAULT);
        stream->thread = thread;
        lk_object_number(&stream->object);
        pthread_setspecific(lk_driver.streams.thread_end, thread);
    }
    own_stream = stream->object.handle;
    return stream;
}

CUresult lk_stream_find(CUstream handle, lk_stream **out)
{
    if (!handle)
        handle = lk_call.per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    if (handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD) {
        lk_context *context = lk_context_current();
        LK_CHECK(lk_context_check(context));
        *out = handle == CU_STREAM_LEGACY ? context->legacy : per_thread_stream(context);
        return CUDA_SUCCESS;
    }
    *out = lk_object_find(handle, LK_STREAM);
    LK_REQUIRE(*out, CUDA_ERROR_INVALID_HANDLE);
    return lk_context_check((*out)->object.context);
}

CUresult lk_event_find(CUevent handle, lk_event **out)
{
    *out = lk_object_find(handle, LK_EVENT);
    LK_REQUIRE(*out, CUDA_ERROR_INVALID_HANDLE);
    return lk_context_check((*out)->object.context);
}

const lk_vclock *lk_streams_work(lk_context *context, bool blocking_only)
{
    for (size_t i = 0; i < context->busy.count; i++) {
        lk_stream *stream = lk_object_peek(context->busy.items[i], LK_STREAM);
        if (stream)
            account_for(stream);
    }
    context->busy.count = 0;
    return blocking_only ? &context->blocking_work : &context->work;
}

CUresult lk_stream_advance_alone(lk_stream *stream)
{
    LK_CHECK(lk_capture_check_outside(stream));
    if (!stream->busy)
        LK_PUSH(stream->object.context->busy, stream->object.handle);
    stream->busy = true;
    return CUDA_SUCCESS;
}

CUresult lk_stream_advance(lk_stream *stream)
{
    lk_context *context = stream->object.context;
    lk_vclock *clock = &stream->timeline.clock;
    LK_CHECK(lk_capture_check_outside(stream));
    /* Where it alone is busy, its tick need not move on. */
    if (stream == context->legacy && !(stream->busy && context->busy.count == 1))
        lk_vclock_join(clock, lk_streams_work(context, true));
    else if (stream == context->legacy)
        lk_vclock_join(clock, &context->blocking_work);
    else if (!(stream->flags & CU_STREAM_NON_BLOCKING))
        lk_vclock_join(clock, lk_timeline_share(&context->legacy->timeline));
    return lk_stream_advance_alone(stream);
}

const lk_vclock *lk_stream_end(lk_stream *stream)
{
    return stream == stream->object.context->legacy ? lk_streams_work(stream->object.context, true)
                                                    : lk_timeline_share(&stream->timeline);
}

void lk_event_mark(lk_event *event, const lk_vclock *clock)
{
    lk_vclock_assign(&event->clock, clock);
    event->recorded = true;
    event->capture_id = 0;
}
