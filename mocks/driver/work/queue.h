/* When work is performed, and what the host knows to be over.
 *
 * Work is performed at once, in the call that submits it; the clocks say what a GPU could have
 * reordered. Only host functions, which may block, run on a thread of their own, and what comes
 * after one waits in a queue until it returns. */
#pragma once

#include "driver/work/job.h"

/* Puts work on a stream, or into the graph that the stream is captured to. */
CUresult lk_submit(lk_stream *stream, const lk_work *work);

/* Puts work next on a timeline, which is that of `stream` or a branch of a graph launched there. */
void lk_queue_add(const lk_stream *stream, lk_timeline *timeline, const lk_work *work);

static inline bool lk_queue_is_empty(void)
{
    return lk_driver.queue.length == 0;
}

/* Whether some of what `clock` covers has not been performed yet. */
bool lk_queue_holds(const lk_vclock *clock);

/* At the end of a call: gives a host function that it started a moment to return, so that a run
 * without blocking ones takes the same course every time. */
void lk_queue_settle(void);

/* At exit: waits a little for the queue, and leaves the run unjudged if work remains. */
void lk_queue_finish(void);

/* In a forked child, which has no thread for host functions. */
void lk_queue_forget_process(void);

/* Waits for `clock`, and returns the fault of the context if it has one. Other threads may make
 * calls meanwhile, so objects found before it must be looked up again. */
CUresult lk_host_wait(lk_context *context, const lk_vclock *clock);

CUresult lk_stream_wait(lk_stream *stream);

/* A query. Work that nobody has waited for is not ready the first time, so that an answer which
 * the program ignores orders nothing; `polls` remembers that. */
CUresult lk_host_poll(lk_context *context, const lk_vclock *clock, lk_polls *polls);
