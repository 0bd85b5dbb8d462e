#include "driver/work/queue.h"

#include "driver/state/capture.h"
#include "driver/state/guard.h"

#include <lockstep/clock.h>

/* A call that finds the queue this long waits, as it does on a GPU far sooner. */
enum { QUEUE_LIMIT = 16384 };

/* So many queries fail in a row at most, though new work comes before each. */
enum { POLL_LIMIT = 64 };

static const double settle_seconds = 0.05;
static const double exit_seconds = 2;
static const double long_wait = 60;

typedef struct lk_waiting {
    lk_job job;
    lk_work work;
    lk_vclock clock;
    lk_call_stack stack;
    TAILQ_ENTRY(lk_waiting) link;
} waiting;

static _Thread_local bool started_host_function;

static void perform(const lk_job *job)
{
    switch (job->work->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        (job->work->launch.routine ? lk_library_call_perform : lk_launch_perform)(job);
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        lk_copy_perform(job);
        break;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        lk_fill_perform(job);
        break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        lk_alloc_perform(job);
        break;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        lk_free_perform(job);
        break;
    default: {
        lk_event *event = lk_object_peek(job->work->event, LK_EVENT);
        if (event)
            event->seconds = lk_clock_seconds();
    }
    }
}

static void call_host_function(const lk_job *job)
{
    const lk_host_call *host = &job->work->host;
    const CUresult fault = job->context->fault;
    lk_vclock_join(&lk_driver.host_view, job->clock);
    lk_guard_review();
    lk_launch_flush_output();
    lk_unlock();
    if (host->callback)
        host->callback(host->stream, fault, host->plain.userData);
    else if (fault == CUDA_SUCCESS)
        host->plain.fn(host->plain.userData);
    lk_lock();
}

static bool is_held_up(const lk_vclock *clock, const waiting *end)
{
    for (const waiting *each = TAILQ_FIRST(&lk_driver.queue.entries); each != end;
         each = TAILQ_NEXT(each, link))
        if (lk_vclock_covers(clock, each->job.moment))
            return true;
    return false;
}

bool lk_queue_holds(const lk_vclock *clock)
{
    return is_held_up(clock, NULL);
}

static void drop(waiting *entry)
{
    TAILQ_REMOVE(&lk_driver.queue.entries, entry, link);
    lk_driver.queue.length--;
    lk_vclock_free(&entry->clock);
    free(entry->work.payload);
    free(entry);
}

/* Before the next host function starts, since that one may block. */
static void perform_what_is_ready(void)
{
    for (waiting *each = TAILQ_FIRST(&lk_driver.queue.entries), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->work.type == CU_GRAPH_NODE_TYPE_HOST || is_held_up(&each->clock, each))
            continue;
        lk_call.name = each->work.call;
        lk_call.labels = each->work.labels;
        lk_call.origin = &each->stack;
        perform(&each->job);
        lk_call.labels = NULL;
        lk_call.origin = NULL;
        drop(each);
    }
}

/* The head of the queue is always a host function. */
static void *serve(void *unused)
{
    lk_call.in_host_function = true;
    lk_call.type = LK_CALL_QUERY;
    lk_lock();
    while (lk_driver.queue.has_thread) {
        if (lk_queue_is_empty()) {
            lk_lock_wait(long_wait);
            continue;
        }
        call_host_function(&TAILQ_FIRST(&lk_driver.queue.entries)->job);
        drop(TAILQ_FIRST(&lk_driver.queue.entries));
        perform_what_is_ready();
        lk_lock_notify();
    }
    lk_unlock();
    return unused;
}

static void defer(const lk_job *job, bool stage)
{
    waiting *entry = lk_zeroed(sizeof *entry);
    entry->work = lk_work_clone(job->work);
    entry->work.labels = lk_call.labels;
    entry->stack = lk_call_stack_here();
    if (stage)
        lk_copy_stage(&entry->work);
    lk_vclock_assign(&entry->clock, job->clock);
    entry->job = *job;
    entry->job.work = &entry->work;
    entry->job.clock = &entry->clock;
    started_host_function |= lk_queue_is_empty();
    TAILQ_INSERT_TAIL(&lk_driver.queue.entries, entry, link);
    lk_driver.queue.length++;
    if (!lk_driver.queue.has_thread) {
        pthread_t thread;
        lk_driver.queue.has_thread = true;
        lk_must(pthread_create(&thread, NULL, serve, NULL) == 0);
        pthread_detach(thread);
    }
    lk_lock_notify();
}

/* Returns whether anything is left to perform: the time of a record. */
static bool order_by_event(const lk_stream *stream, lk_timeline *timeline, const lk_work *work)
{
    lk_event *event = lk_object_find(work->event, LK_EVENT);
    if (!event)
        return false;
    const bool records = work->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD;
    if (records)
        lk_event_mark(event, lk_timeline_share(timeline));
    else
        lk_vclock_join(&timeline->clock, &event->clock);
    lk_record_order(records ? LK_OP_EVENT_RECORD : LK_OP_EVENT_WAIT, lk_stream_number(stream),
                    event->object.number);
    return records;
}

static void add(const lk_stream *stream, lk_timeline *timeline, const lk_work *work, bool in_graph)
{
    lk_job job = {.work = work,
                  .context = stream->object.context,
                  .clock = &timeline->clock,
                  .moment = {timeline->lane, UINT64_MAX}, /* nothing waits for an event's time */
                  .stream = lk_stream_number(stream)};
    if (work->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD ||
        work->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT) {
        if (!order_by_event(stream, timeline, work))
            return;
    } else if (work->type == CU_GRAPH_NODE_TYPE_HOST) {
        job.moment = lk_timeline_step(timeline);
        job.clock = lk_timeline_share(timeline); /* the host's view takes it */
        lk_record_order(LK_OP_HOST_FUNCTION, job.stream, 0);
    } else {
        job.moment = lk_timeline_step(timeline);
        job.operation = lk_record_reserve();
    }
    if (work->type == CU_GRAPH_NODE_TYPE_HOST || lk_queue_holds(job.clock))
        defer(&job, work->type == CU_GRAPH_NODE_TYPE_MEMCPY && !in_graph);
    else
        perform(&job);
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
    if (stream->capture)
        return lk_capture_add(stream, work, NULL);
    LK_CHECK(work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC ? lk_stream_advance_alone(stream)
                                                        : lk_stream_advance(stream));
    add(stream, &stream->timeline, work, false);
    return CUDA_SUCCESS;
}

static void wait_while_it_moves(double seconds)
{
    while (!lk_queue_is_empty() && !lk_call.in_host_function && lk_lock_wait(seconds))
        continue;
}

void lk_queue_settle(void)
{
    if (lk_queue_is_empty())
        return;
    if (started_host_function)
        wait_while_it_moves(settle_seconds);
    started_host_function = false;
    while (lk_driver.queue.length > QUEUE_LIMIT && !lk_call.in_host_function)
        lk_lock_wait(long_wait);
}

void lk_queue_finish(void)
{
    wait_while_it_moves(exit_seconds);
    if (lk_driver.queue.length > 1)
        lk_cannot_judge("the program ended while work still waited for a host function, so that "
                        "work was not checked; synchronise before the end");
}

void lk_queue_forget_process(void)
{
    for (waiting *each = TAILQ_FIRST(&lk_driver.queue.entries), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        drop(each);
    }
    lk_driver.queue.has_thread = false;
}

CUresult lk_host_wait(lk_context *context, const lk_vclock *clock)
{
    lk_vclock own = {0};
    if (lk_queue_holds(clock)) {
        lk_vclock_assign(&own, clock);
        clock = &own;
        while (lk_queue_holds(clock))
            lk_lock_wait(long_wait);
    }
    lk_vclock_join(&lk_driver.host_clock, clock);
    lk_vclock_join(&lk_driver.host_view, clock);
    lk_vclock_free(&own);
    lk_guard_review();
    lk_launch_flush_output();
    if (context->fault == CUDA_SUCCESS)
        return CUDA_SUCCESS;
    context->sticky = context->fault;
    return lk_refuse(context->fault);
}

CUresult lk_host_poll(lk_context *context, const lk_vclock *clock, lk_polls *polls)
{
    uint64_t ticks = 0;
    for (size_t lane = 0; lane < clock->lanes; lane++)
        ticks += clock->ticks[lane];
    const bool is_over = lk_vclock_includes(&lk_driver.host_view, clock) || ticks == polls->ticks ||
                         polls->refused >= POLL_LIMIT;
    if (!is_over || lk_queue_holds(clock)) {
        *polls = (lk_polls){ticks, polls->refused + 1};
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
