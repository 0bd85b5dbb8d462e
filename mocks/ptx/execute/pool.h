/* Host threads that stay for a moment after their job, since the next launch tends to follow at
 * once and a new thread takes long to start. None is left when the program forks or ends. */
#pragma once

#include <semaphore.h>
#include <stdbool.h>

typedef struct {
    void (*run)(void *argument);
    void *argument;
    unsigned thread; /* below LK_MAX_HOST_THREADS */
    bool is_posted;
    sem_t done;
} lk_pool_job;

/* The thread may be busy, or unable to start. */
void lk_pool_post(lk_pool_job *job);

/* Waits for the job and returns true; or takes it back, if it has not begun. */
bool lk_pool_collect(lk_pool_job *job);
