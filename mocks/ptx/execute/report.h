/* How a worker reports a finding or a fault, and stops. */
#pragma once

#include "ptx/execute/step.h"

/* Only the first reason to stop counts. `lane` is the thread that the message names. */
void lk_stop_worker(lk_worker *worker, lk_stop reason);
void lk_stop_to_watch(lk_worker *worker, const lk_region *region, lk_watch needed);
void lk_out_of_memory(lk_worker *worker);
void lk_unsupported(const lk_step *step, const char *what, const char *name, size_t length);
void lk_fault(const lk_step *step, unsigned lane, lk_ptx_fault fault, const char *format, ...)
    LK_PRINTF(4, 5);

/* "thread (1,0,0) of block (2,0,0) at file.cu:12" */
typedef struct {
    char text[320];
} lk_thread_name;
lk_thread_name lk_describe_thread(const lk_attempt *attempt, uint64_t block, unsigned thread,
                                  uint32_t site);
lk_thread_name lk_describe_lane(const lk_step *step, unsigned lane);

/* A finding whose message is the lane's name and then the formatted text. Returns NULL if it was
 * folded or the worker stopped. `buffer` is any number that tells buffers apart. */
lk_ptx_finding *lk_report(const lk_step *step, unsigned lane, const char *kind, uint64_t buffer,
                          const char *format, ...) LK_PRINTF(5, 6);

/* Whether this is the only host thread. If not, it stops, and the launch starts again with one. */
static inline bool lk_require_one_thread(lk_worker *worker)
{
    if (worker->attempt->worker_count > 1)
        lk_stop_worker(worker, STOP_FOR_ONE_THREAD);
    return worker->stop == STOP_NONE;
}

/* False for a repeat, which it counts `times` over. Asked first, it spares the cost of a message's
 * words. */
bool lk_needs_reports(const lk_step *step, const char *kind, uint64_t buffer, unsigned times);

static inline bool lk_needs_report(const lk_step *step, const char *kind, uint64_t buffer)
{
    return lk_needs_reports(step, kind, buffer, 1);
}
