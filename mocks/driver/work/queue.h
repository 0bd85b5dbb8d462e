/* When work is performed, and what the host knows to be over.
 *
 * Work is performed at once, in the call that submits it; the clocks say what a GPU could have
 * reordered. Only host functions, which may block, run on a thread of their own, and what comes
 * after one waits in a queue until it returns: see work/backlog.h. */
#pragma once

#include "driver/work/backlog.h"

/* Puts work on a stream, or into the graph that the stream is captured to. */
CUresult lk_submit(lk_stream *stream, const lk_work *work);

/* Puts work next on a timeline, which is that of `stream` or a branch of a graph launched there. */
void lk_queue_add(const lk_stream *stream, lk_timeline *timeline, const lk_work *work);

/* Waits for `clock`, and returns the fault of the context if it has one. Other threads may make
 * calls meanwhile, so objects found before it must be looked up again. */
CUresult lk_host_wait(lk_context *context, const lk_vclock *clock);

CUresult lk_stream_wait(lk_stream *stream);

/* A query. Work that nobody has waited for is not ready the first time, so that an answer which
 * the program ignores orders nothing; `polls` remembers that. */
CUresult lk_host_poll(lk_context *context, const lk_vclock *clock, lk_polls *polls);
