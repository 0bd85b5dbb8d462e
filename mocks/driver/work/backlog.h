/* Host functions, and the work that waits behind them.
 *
 * A host function may tell any thread that the work before it is over, so from its start that work
 * counts as waited for. It is therefore started as late as it can be: when the host waits for it,
 * sleeps or spins. A program that does not wait for it has shown its races by then. */
#pragma once

#include "driver/work/job.h"

/* Performs a job, now or once the host functions before it have returned. */
void lk_queue_perform(const lk_job *job);

/* Whether some of what `clock` covers has not been performed yet. */
bool lk_queue_holds(const lk_vclock *clock);

/* Has it performed; the second also waits for that. */
void lk_queue_want(const lk_vclock *clock);
void lk_queue_await(const lk_vclock *clock);

/* The host touches a buffer that queued work will use. That work is performed first, unless it
 * turns out to wait for the host, which is then free to go on. */
void lk_queue_catch_up(const lk_buffer *buffer);

/* At the end of a call: keeps the queue short, and has the destructors of user objects run. */
void lk_queue_settle(void);

/* At exit: waits a little for the queue, and leaves the run unjudged if work remains. */
void lk_queue_finish(void);

/* In a forked child, which has no thread for host functions. */
void lk_queue_forget_process(void);
