#include "driver/state/call.h"

lk_driver_state lk_driver = {.counts = &lk_driver.report.own_counts,
                             .lock = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER},
                             .report = {.process = 1, .generation = 1},
                             .queue.entries = TAILQ_HEAD_INITIALIZER(lk_driver.queue.entries)};

_Thread_local lk_call_state lk_call;
